//! Compares running totals with the records behind them, when both may be moving.
//!
//! An account counts its posted records, a debit or hold its posted children, and a grant the
//! records that move its expired part, in the commit that writes each. Records are never changed or
//! removed. So any list that is read between two snapshots holds no more records than the second
//! counts, and a consistent scan holds no fewer than the first does. When the two count the same, a
//! list of that many records is exactly the set behind them. Every verdict of damage here rests on
//! one of those three facts.

use super::cash::NetCash;
use super::grants::sums::ByGrant;
use super::totals::{Snapshot, Subject, Totals};
use super::watch::Watch;
use crate::jobs::{Tick, is_posted};
use crate::ledger::{Entry, Kind, Record};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Sound,
    Damaged(Vec<String>),
    Vanished,
    /// Payments in flight or a lagging index could explain the mismatch.
    Undecided,
}

/// The sums of a list of records that is read after some snapshots.
#[derive(Debug)]
pub(super) struct Tally {
    pub(super) subject: Subject,
    /// Oldest first, each beside the sums of the records that it probably includes.
    snapshots: Vec<(Snapshot, Totals)>,
    all: Totals,
    by_grant: ByGrant,
    /// The list is from a consistent read, and not from an index that may lag.
    pub(super) is_consistent: bool,
    /// Of a busy account, from before the snapshots.
    pub(super) watch: Option<Watch>,
    /// Of an account whose records come oldest first.
    pub(super) net_cash: Option<NetCash>,
    /// Some record is in a spender's counter.
    pub(super) is_in_a_counter: bool,
}

impl Tally {
    pub(super) fn new(subject: Subject, snapshots: Vec<Snapshot>) -> Self {
        let snapshots = snapshots.into_iter().map(|taken| (taken, Totals::default())).collect();
        Self {
            subject,
            snapshots,
            all: Totals::default(),
            by_grant: ByGrant::default(),
            is_consistent: false,
            watch: None,
            net_cash: None,
            is_in_a_counter: false,
        }
    }

    pub(super) fn add(&mut self, entry: &Entry) {
        let subject = &self.subject;
        self.all.add(subject, entry);
        self.is_in_a_counter |= entry.details.counted.is_some();
        if matches!(subject, Subject::Account(_)) && is_posted(entry) {
            entry.details.grant_changes.iter().for_each(|change| self.by_grant.add(change));
        }
        if let Some(net_cash) = &mut self.net_cash {
            net_cash.add(entry);
        }
        if let Some(watch) = &mut self.watch {
            watch.add(subject, entry);
        }
        for (snapshot, included) in &mut self.snapshots {
            // This is only a guess, because records can commit out of the order of their times. So
            // a match may clear the subject, but a mismatch never counts as damage.
            let is_included = match snapshot.last {
                Some(last) => entry.position() <= last,
                None => included.records < snapshot.totals.records,
            };
            if is_included {
                included.add(subject, entry);
            }
        }
    }

    /// Adds the subject's records, as its index lists them.
    pub(super) async fn add_from_index(
        &mut self,
        service: &Service,
        tick: Tick<'_>,
    ) -> Result<(), StoreError> {
        let mut pages = match &self.subject {
            Subject::Account(id) => {
                service.history(History::whole(id.clone(), Direction::OldestFirst))
            }
            Subject::Parent(id) => service.children(*id),
        };
        while let Some(records) = pages.next().await? {
            let records = self.add_listed(service, records).await?;
            tick(records.len());
            // A busy account could grow as fast as it is read.
            if records.last().is_some_and(|last| self.is_past_its_snapshots(&last.entry))
                && self.has_moved(self.subject.snapshot(service).await?.as_ref())
            {
                break;
            }
        }
        Ok(())
    }

    /// Adds a part of the subject's list. Returns its records, with the reversals of any returns.
    pub(super) async fn add_listed(
        &mut self,
        service: &Service,
        mut records: Vec<Record>,
    ) -> Result<Vec<Record>, StoreError> {
        if matches!(self.subject, Subject::Parent(_)) {
            records = with_their_reversals(service, records).await?;
        }
        for Record { entry, .. } in &records {
            // DynamoDB indexes a copy of the account and of the parent, which could differ.
            if Subject::counting(entry).any(|counting| counting == self.subject) {
                self.add(entry);
            }
        }
        Ok(records)
    }

    /// Whether a list in the order of time has nothing more for any snapshot.
    fn is_past_its_snapshots(&self, entry: &Entry) -> bool {
        let is_past = |(taken, _): &(Snapshot, Totals)| {
            self.all.records > taken.totals.records && Some(entry.position()) > taken.last
        };
        self.snapshots.iter().all(is_past)
            && self.watch.as_ref().is_none_or(|watch| entry.position() > watch.until)
    }

    pub(super) fn has_moved(&self, after: Option<&Snapshot>) -> bool {
        let both = self.snapshots.first().zip(after);
        both.is_some_and(|((first, _), after)| first.totals.records != after.totals.records)
    }

    pub(super) fn matches_outright(&self) -> bool {
        self.snapshots.last().is_some_and(|(before, _)| before.totals == self.all)
    }

    /// `after` is a snapshot from after the list was read.
    pub(super) fn judge(&self, after: Option<&Snapshot>) -> Verdict {
        let (Some((before, _)), Some(after)) = (self.snapshots.last(), after) else {
            return Verdict::Vanished;
        };
        let found = self.all.records;
        let stood_still = before.totals.records == after.totals.records;
        if self.matches_outright() || after.totals == self.all {
            Verdict::Sound
        } else if stood_still && (self.is_consistent || found >= after.totals.records) {
            Verdict::Damaged(after.differences_from(self.all, &self.by_grant))
        } else if found > after.totals.records {
            Verdict::Damaged(vec![after.miscount(found)])
        } else if self.is_consistent && found < before.totals.records {
            Verdict::Damaged(vec![before.miscount(found)])
        } else if self.snapshots.iter().any(|(taken, included)| taken.totals == *included) {
            Verdict::Sound
        } else {
            Verdict::Undecided
        }
    }
}

/// A reversal that moves a grant is a child of the return, and not of the grant's deposit.
async fn with_their_reversals(
    service: &Service,
    children: Vec<Record>,
) -> Result<Vec<Record>, StoreError> {
    let mut all = Vec::new();
    for child in children {
        let is_return = matches!(child.entry.kind, Kind::ProviderRefund | Kind::Chargeback);
        let id = child.entry.id;
        all.push(child);
        if is_return {
            all.extend(service.children(id).collect().await?);
        }
    }
    Ok(all)
}
