//! The running totals that accounts and records keep, and what each record adds to them.

use super::grants::sums::{ByGrant, Checksum};
use crate::jobs::is_posted;
use crate::ledger::{
    Account, AccountId, Currency, Entry, Grants, Kind, Position, Record, RecordId, Status,
};
use crate::service::Service;
use crate::store::StoreError;

/// Something that keeps running totals of records: an account, or a record that its children move.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Account(AccountId),
    Parent(RecordId),
}

impl Subject {
    /// The subjects whose totals include this record.
    pub(super) fn counting(entry: &Entry) -> impl Iterator<Item = Self> {
        let account = entry.movement.as_ref().map(|moved| Self::Account(moved.account.clone()));
        let parent = match entry.kind {
            // These move their deposit only when they meet what has expired of it.
            Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal => {
                entry.details.expired_part.map(|part| part.grant)
            }
            // A leg is a child of its transfer, but does not move it.
            Kind::TransferIn => None,
            _ => entry.parent,
        };
        account.into_iter().chain(parent.map(Self::Parent))
    }

    pub(super) async fn snapshot(&self, service: &Service) -> Result<Option<Snapshot>, StoreError> {
        Ok(match self {
            Self::Account(id) => service.account(id).await?.as_ref().map(Snapshot::of_account),
            Self::Parent(id) => service.record(*id).await?.as_ref().and_then(Snapshot::of_parent),
        })
    }
}

/// Wide enough that no number of records can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Totals {
    pub(super) records: u64,
    balance: i128,
    held: i128,
    overage: i128,
    escrow: i128,
    grants: Checksum,
    refunded: i128,
    expired: i128,
}

impl Totals {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            records: self.records.saturating_add(other.records),
            balance: self.balance + other.balance,
            held: self.held + other.held,
            overage: self.overage + other.overage,
            escrow: self.escrow + other.escrow,
            grants: self.grants.plus(other.grants),
            refunded: self.refunded + other.refunded,
            expired: self.expired + other.expired,
        }
    }

    pub(super) fn add(&mut self, subject: &Subject, entry: &Entry) {
        let Some(moved) = entry.movement.as_ref().filter(|_| is_posted(entry)) else { return };
        self.records += 1;
        match subject {
            Subject::Account(_) => {
                self.balance += i128::from(moved.balance_change.get());
                self.held += i128::from(moved.held_change.get());
                if entry.details.cash_only {
                    self.escrow += i128::from(moved.held_change.get());
                }
                self.overage += i128::from(entry.details.overage_change.get());
                entry.details.grant_changes.iter().for_each(|change| self.grants.add(change));
            }
            Subject::Parent(_) if moves_a_hold(entry.kind) => {
                self.held += i128::from(moved.held_change.get());
                for change in &entry.details.grant_changes {
                    self.grants.add_sums(change.id, 0, change.held_change.get());
                }
            }
            Subject::Parent(_) if is_refund(entry.kind) => {
                self.refunded += i128::from(moved.amount.get());
            }
            Subject::Parent(_) if entry.kind == Kind::Expiration => {
                self.expired += i128::from(moved.amount.get());
            }
            Subject::Parent(_) => {
                let part = entry.details.expired_part.map_or(0, |part| part.amount.get());
                let is_undone = entry.kind == Kind::Reversal;
                self.refunded += i128::from(if is_undone { -part } else { part });
            }
        }
    }
}

fn is_refund(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Refund | Kind::TransferRefundIn | Kind::TransferRefundOut | Kind::WithdrawalRefund
    )
}

/// For a record that has a parent.
fn moves_a_hold(kind: Kind) -> bool {
    matches!(kind, Kind::HoldExtension | Kind::Debit | Kind::TransferOut | Kind::Release)
}

/// What a hold's children have changed of what it reserves, in all and of each grant.
fn change_of_hold(hold: &Record) -> Totals {
    let mut change = Totals::default();
    let first = Record::from(hold.entry.clone()).reservation().map(|first| (first, -1));
    let now = hold.reservation().filter(|_| hold.progress.status == Status::Held);
    for (reserved, sign) in first.into_iter().chain(now.map(|now| (now, 1))) {
        change.held += i128::from(sign * reserved.amount.get());
        for (grant, sum) in reserved.grants {
            change.grants.add_sums(grant, 0, sign * sum.get());
        }
    }
    change
}

/// A subject's totals at one moment.
#[derive(Clone, Debug)]
pub(super) struct Snapshot {
    pub(super) account: AccountId,
    currency: Currency,
    pub(super) totals: Totals,
    grants: Grants,
    /// The position of the record that was committed last. A parent does not keep it.
    pub(super) last: Option<Position>,
    /// For a leg: its transfer, which is what users know it by.
    transfer: Option<RecordId>,
    is_of_hold: bool,
}

impl Snapshot {
    pub(super) fn of_account(account: &Account) -> Self {
        Self {
            account: account.id.clone(),
            currency: account.currency.clone(),
            totals: Totals {
                records: account.posted,
                balance: account.balance.get().into(),
                held: account.held.get().into(),
                overage: account.details.overage.get().into(),
                escrow: account.details.escrow.get().into(),
                grants: Checksum::of(&account.grants),
                ..Totals::default()
            },
            grants: account.grants.clone(),
            last: account.last_posted,
            transfer: None,
            is_of_hold: false,
        }
    }

    /// `None` for a record that its children do not move.
    pub(super) fn of_parent(record: &Record) -> Option<Self> {
        let Record { entry, progress } = record;
        let is_hold = entry.status == Status::Held;
        let is_moved_by_children = is_hold
            || entry.status == Status::Succeeded
                && (entry.refundable().is_some() || entry.details.grant.is_some());
        entry.movement.as_ref().filter(|_| is_moved_by_children).map(|moved| Self {
            account: moved.account.clone(),
            currency: moved.currency.clone(),
            totals: Totals {
                records: progress.changes_by_children(),
                refunded: progress.amount_refunded.get().into(),
                expired: progress.amount_expired.get().into(),
                ..if is_hold { change_of_hold(record) } else { Totals::default() }
            },
            grants: Grants::default(),
            last: None,
            transfer: entry.leg_of(),
            is_of_hold: is_hold,
        })
    }

    pub(super) fn claims_children(&self) -> bool {
        self.totals != Totals::default()
    }

    pub(super) fn miscount(&self, found: u64) -> String {
        format!("it counts {} posted record(s), but {found} exist", self.totals.records)
    }

    pub(super) fn differences_from(&self, found: Totals, by_grant: &ByGrant) -> Vec<String> {
        let stored = self.totals;
        let held = if self.is_of_hold { "the change in what it holds" } else { "held" };
        let sums = [
            ("the balance", stored.balance, found.balance),
            (held, stored.held, found.held),
            ("the escrow", stored.escrow, found.escrow),
            ("the overage", stored.overage, found.overage),
            ("the amount refunded", stored.refunded, found.refunded),
            ("the amount expired", stored.expired, found.expired),
        ];
        let major = |sum: i128| self.currency.in_major_units(sum);
        let wrong = sums.into_iter().filter(|(_, stored, found)| stored != found);
        let wrong = wrong.map(|(name, stored, found)| {
            format!("{name} is {}, but its records add up to {}", major(stored), major(found))
        });
        let miscount = (stored.records != found.records).then(|| self.miscount(found.records));
        let of_grants = (stored.grants != found.grants)
            .then(|| by_grant.differences_from(&self.grants, &self.currency));
        let problems = wrong.chain(miscount).chain(of_grants.into_iter().flatten());
        let place = self.transfer.map(|id| format!(", in a leg of the transfer {id}"));
        problems.map(|problem| problem + place.as_deref().unwrap_or_default()).collect()
    }
}
