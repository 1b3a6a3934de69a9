//! What a record implies about its account, its parent and its legs.
//!
//! Each of those was written before the record or with it, and nothing here can be undone by a
//! later payment, so consistent reads by id decide it.

use std::collections::HashMap;

use super::grants::changes::fit_the_parent;
use super::legs;
use super::relatives::Relatives;
use super::report::Discrepancy;
use crate::jobs::is_posted;
use crate::ledger::{AccountId, Currency, Entry, Kind, Movement, Record, RecordId, Status};
use crate::service::Service;
use crate::store::StoreError;

const MISSING_ACCOUNT: &str = "it has records, but does not exist";

/// The records that [`check`] reads.
pub(super) fn relatives_of(Record { entry, .. }: &Record) -> impl Iterator<Item = RecordId> {
    entry.legs().into_iter().map(|(id, _)| id).chain(entry.parent).chain(entry.details.refund)
}

pub(super) async fn check(
    relatives: &Relatives<'_>,
    currencies: &HashMap<AccountId, Currency>,
    record: &Record,
) -> Result<Vec<Discrepancy>, StoreError> {
    let (service, entry) = (relatives.service, &record.entry);
    if let Some(amended) = &entry.details.amended
        && !currencies.contains_key(&amended.account)
        && service.account(&amended.account).await?.is_none()
    {
        return Ok(vec![Discrepancy::in_account(&amended.account, MISSING_ACCOUNT)]);
    }
    let Some(moved) = &entry.movement else { return Ok(Vec::new()) };
    let currency = match currencies.get(&moved.account) {
        Some(currency) => Some(currency.clone()),
        None => service.account(&moved.account).await?.map(|account| account.currency),
    };
    let mut found = Vec::from_iter(against_account(moved, currency));

    if let Some(id) = entry.parent {
        match relatives.record(id).await? {
            Some(parent) if is_posted(entry) => {
                let mut problem = against_parent(entry, moved, &parent);
                if entry.kind == Kind::Reversal && problem.is_none() {
                    problem = reversed_too_far(service, &parent.entry).await?;
                }
                found.extend(problem.map(|problem| Discrepancy::in_record(entry, problem)));
            }
            Some(_) => {}
            None if entry.kind == Kind::TransferIn => found.push(missing_half(entry)),
            None => {
                found.push(Discrepancy::in_record(entry, format!("its parent {id} is missing")));
            }
        }
    }
    if is_posted(entry) {
        let problems = legs::problems(relatives, record).await?;
        found.extend(problems.into_iter().map(|problem| Discrepancy::in_record(entry, problem)));
    }
    Ok(found)
}

/// The list may lag, but what it does hold can never add up to more than the return.
async fn reversed_too_far(service: &Service, undone: &Entry) -> Result<Option<String>, StoreError> {
    let share = |entry: &Entry| i128::from(entry.share().unwrap_or_default().get());
    let reversals = service.children(undone.id).collect().await?;
    let given: i128 = reversals.iter().map(|reversal| share(&reversal.entry)).sum();
    let Entry { kind, id, .. } = undone;
    Ok((given > share(undone))
        .then(|| format!("the reversals of the {kind} {id} give back more than it took")))
}

/// It names no record, so that an account with a million of them is reported once.
fn against_account(moved: &Movement, currency: Option<Currency>) -> Option<Discrepancy> {
    let problem = match currency {
        Some(currency) if currency == moved.currency => return None,
        Some(currency) => format!("it is in {currency}, but has records in {}", moved.currency),
        None => MISSING_ACCOUNT.to_owned(),
    };
    Some(Discrepancy::in_account(&moved.account, problem))
}

fn missing_half(entry: &Entry) -> Discrepancy {
    let other = entry.counterparty.as_ref().map_or("the other account", AccountId::as_str);
    Discrepancy::in_record(
        entry,
        format!("the other half of this transfer, on {other}, is missing"),
    )
}

fn against_parent(child: &Entry, moved: &Movement, parent: &Record) -> Option<String> {
    let Record { entry: first, progress: now } = parent;
    let fits = first.movement.as_ref().filter(|_| is_posted(first)).is_some_and(|theirs| {
        let same_account = theirs.account == moved.account;
        let is_escrow = first.details.cash_only;
        // The hold's own totals show whether its children add up.
        let has_moved_the_hold = same_account && now.version > 0;
        match (child.kind, first.kind) {
            (Kind::Refund, Kind::Debit | Kind::Adjustment)
            | (Kind::WithdrawalRefund, Kind::Withdrawal)
            | (Kind::TransferRefundIn, Kind::TransferOut)
            | (Kind::TransferRefundOut, Kind::TransferIn) => {
                same_account && moved.amount <= now.amount_refunded
            }
            (Kind::HoldExtension, Kind::Hold) => {
                has_moved_the_hold && child.expires_at <= parent.expires_at()
            }
            (Kind::Debit | Kind::TransferOut, Kind::Hold) => {
                let may_be_partial =
                    now.details.reservation.is_some() && moved.held_change == moved.balance_change;
                has_moved_the_hold
                    && is_escrow == (child.kind == Kind::TransferOut)
                    && (may_be_partial || now.status == Status::Captured)
            }
            (Kind::Release, Kind::Hold) => {
                has_moved_the_hold && matches!(now.status, Status::Released | Status::Expired)
            }
            (Kind::TransferIn, Kind::TransferOut) => legs::is_listed_by(first, child),
            // An allowance's grant is cut without ending.
            (Kind::Expiration, Kind::Deposit) => {
                let is_of_an_allowance =
                    first.details.grant.as_ref().is_some_and(|it| it.period.is_some());
                same_account
                    && (is_of_an_allowance || now.expired_at.is_some())
                    && moved.amount <= now.amount_expired
            }
            // The provider has already taken this money back, so it may exceed the deposit.
            (Kind::ProviderRefund | Kind::Chargeback, Kind::Deposit) => same_account,
            (Kind::Reversal, Kind::ProviderRefund | Kind::Chargeback) => {
                same_account && child.share() <= first.share()
            }
            _ => false,
        }
    });
    (!fits || !fit_the_parent(child, parent)).then(|| {
        let Entry { kind, id, .. } = first;
        let of_transfer =
            first.leg_of().map(|it| format!(" of the transfer {it}")).unwrap_or_default();
        let status = now.status;
        format!(
            "this {} disagrees with its parent, the {status} {kind} {id}{of_transfer}",
            child.kind
        )
    })
}
