//! Credit is not cash: after every record, an account's cash is at most its *net cash*. That is all
//! the cash that came in, less all that went out other than as spending.

use std::time::Duration;

use super::report::Discrepancy;
use crate::clock::Timestamp;
use crate::jobs::is_posted;
use crate::ledger::{Account, Entry, Kind, Minor, RecordId};

/// Servers' clocks differ, so a record can be listed this much before one that it followed.
const OUT_OF_ORDER: Duration = Duration::from_secs(10 * 60);

/// Follows an account's records, oldest first.
#[derive(Debug)]
pub(super) struct NetCash {
    audited_from: Option<Timestamp>,
    /// Net cash less cash, which is the cash that has been spent.
    spent: i128,
    /// The record since which that has been below zero.
    excess: Option<Excess>,
    /// It has lasted for longer than clocks can explain.
    is_certain: bool,
}

#[derive(Debug)]
struct Excess {
    record: RecordId,
    at: Timestamp,
    amount: i128,
}

impl NetCash {
    pub(super) fn of(account: &Account) -> Self {
        Self {
            audited_from: account.details.audited_from,
            spent: 0,
            excess: None,
            is_certain: false,
        }
    }

    pub(super) fn add(&mut self, entry: &Entry) {
        let Some(moved) = entry.movement.as_ref().filter(|_| is_posted(entry)) else { return };
        let at = entry.created_at;
        self.is_certain |= self.excess.as_ref().is_some_and(|it| at.since(it.at) > OUT_OF_ORDER);
        if self.is_certain {
            return;
        }
        let balance = i128::from(moved.balance_change.get());
        let net_cash = if moves_net_cash(entry, moved.amount) { balance } else { 0 };
        let spent = net_cash - (balance - entry.details.grant_balance_change());
        // What an earlier format spent may still be refunded, and what it got wrong is let stand.
        self.spent +=
            if self.audited_from.is_some_and(|from| from <= at) { spent } else { spent.max(0) };
        if self.spent >= 0 {
            self.excess = None;
        } else if self.excess.is_none() {
            self.excess = Some(Excess { record: entry.id, at, amount: -self.spent });
        }
    }

    /// `is_whole` if the records were exactly those behind the account.
    pub(super) fn discrepancy(&self, account: &Account, is_whole: bool) -> Option<Discrepancy> {
        let excess = self.excess.as_ref().filter(|_| self.is_certain || is_whole)?;
        let amount = account.currency.in_major_units(excess.amount);
        Some(Discrepancy {
            account: Some(account.id.clone()),
            record: Some(excess.record),
            problem: format!(
                "after this record, the account had {amount} more cash than had come in"
            ),
        })
    }
}

fn moves_net_cash(entry: &Entry, amount: Minor) -> bool {
    match entry.kind {
        Kind::Deposit => entry.details.grant.is_none(),
        Kind::Adjustment => amount > Minor::ZERO,
        Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal => !entry.details.returns_a_grant,
        Kind::Opening
        | Kind::TransferOut
        | Kind::TransferIn
        | Kind::TransferRefundIn
        | Kind::TransferRefundOut
        | Kind::Withdrawal
        | Kind::WithdrawalRefund => true,
        Kind::Debit
        | Kind::Refund
        | Kind::Hold
        | Kind::HoldExtension
        | Kind::Release
        | Kind::Expiration
        | Kind::Amendment => false,
    }
}
