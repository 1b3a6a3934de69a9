//! What a plan gives a store to write, in one transaction.

use std::sync::Arc;

use crate::clock::Timestamp;
use crate::ledger::operations::Rejection;
use crate::ledger::{
    AccountId, Currency, Entry, Event, Minor, Position, ReadSet, Record, RowKey, Versioned,
};

/// It is written only if none of its new records exists, and every row in `changes` is as it was
/// read. No row appears in it twice.
#[derive(Clone, Debug, Default)]
pub(crate) struct Commit {
    /// One for each request, in order. If there are fewer, the last requests need another commit.
    pub(crate) verdicts: Vec<Verdict>,
    /// New records that no request has a key for: the legs of a transfer, and what allowances have due.
    pub(crate) keyless: Vec<Entry>,
    /// One for each row that the plan used, in the order of their keys.
    pub(crate) changes: Vec<Change>,
    /// Only from the shortcut, and then in place of `changes`.
    pub(crate) plain_payments: Vec<PlainPayments>,
    pub(crate) events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The record to store under the request's key, which may be a decline.
    New(Entry),
    /// The key has this record already, or gets it from an earlier request of the same commit.
    Taken(Entry),
    Rejected(Rejection),
}

#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) key: RowKey,
    /// `None` if there was no such row.
    pub(crate) read: Option<Versioned>,
    /// `None` if the row is only checked.
    pub(crate) written: Option<Versioned>,
}

/// All that a commit takes from one account that it has not read. The store does so only if the
/// account has this currency, and at least `total` in [`crate::ledger::Account::plain_funds`].
#[derive(Clone, Debug)]
pub(crate) struct PlainPayments {
    pub(crate) account: AccountId,
    pub(crate) currency: Currency,
    pub(crate) total: Minor,
    pub(crate) count: u64,
    pub(crate) last_posted: Position,
}

/// How much one transaction can hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// New records, events, and rows that are changed or checked.
    pub(crate) items: usize,
    /// Of descriptions and metadata, the only parts of a record that can be large.
    pub(crate) text_bytes: usize,
}

impl Capacity {
    pub(crate) const UNLIMITED: Self = Self { items: usize::MAX, text_bytes: usize::MAX };
    /// The first step always goes in.
    pub(crate) const ONE_STEP: Self = Self { items: 0, text_bytes: 0 };

    pub(super) fn holds(self, items: usize, text_bytes: usize) -> bool {
        items <= self.items && text_bytes <= self.text_bytes
    }
}

impl Verdict {
    pub(crate) fn new_record(&self) -> Option<&Entry> {
        if let Self::New(entry) = self { Some(entry) } else { None }
    }
}

impl Commit {
    /// Adds one that uses none of its rows.
    pub(crate) fn append(
        &mut self,
        Self { verdicts, keyless, events, changes, plain_payments }: Self,
    ) {
        self.verdicts.extend(verdicts);
        self.keyless.extend(keyless);
        self.events.extend(events);
        self.changes.extend(changes);
        self.changes.sort_by(|one, other| one.key.cmp(&other.key));
        self.plain_payments.extend(plain_payments);
    }

    /// The new records that have keys.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Entry> {
        self.verdicts.iter().filter_map(Verdict::new_record)
    }

    pub(crate) fn new_records(&self) -> impl Iterator<Item = &Entry> {
        self.outcomes().chain(&self.keyless)
    }

    /// The rows that it opens or changes, as they are afterwards.
    pub(crate) fn written(&self) -> impl Iterator<Item = &Versioned> {
        self.changes.iter().filter_map(|change| change.written.as_ref())
    }

    /// Makes the rows what they would be once it is written.
    pub(crate) fn apply_to(&self, rows: &mut ReadSet) {
        let created = self.new_records().cloned().map(Record::from).map(Versioned::from);
        created.chain(self.written().cloned()).for_each(|row| rows.put(row));
    }

    /// For a plan on rows that were read while its requests were waiting. If it rests on only one,
    /// and leaves that as it is, its refusals were true at that moment. So on a busy account a
    /// decline need not win a race.
    pub(crate) fn skip_lone_check(&mut self, now: Timestamp) {
        let is_free_key = |it: &Change| matches!((&it.key, &it.read), (RowKey::Record(_), None));
        let mut rows = self.changes.iter().filter(|change| !is_free_key(change));
        let (Some(Change { read, written: None, .. }), None) = (rows.next(), rows.next()) else {
            return;
        };
        // A grant may have expired since the read, and another have been added just before.
        let account = read.as_ref().and_then(Versioned::account);
        if account.is_none_or(|account| account.grants.due_by(now).next().is_none()) {
            self.changes.retain(is_free_key);
        }
    }

    /// Whether it leaves the store nothing to write or to check.
    pub(crate) fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.outcomes().next().is_none()
    }
}

impl Change {
    /// Writes `row` in place of `read`, under a higher version.
    ///
    /// A process plans on rows that it remembers, and a failover can take a store back to earlier
    /// versions. Those of accounts and side rows follow the clock, so that none is then used twice.
    pub(crate) fn writing(read: Option<Versioned>, mut row: Versioned, now: Timestamp) -> Self {
        let next = read.as_ref().map_or(0, Versioned::version).saturating_add(1);
        let version = next.max(now.micros().unsigned_abs());
        match &mut row {
            Versioned::Account(account) => Arc::make_mut(account).version = version,
            Versioned::Side(side_row) => Arc::make_mut(side_row).version = version,
            // Its progress counts its own changes.
            Versioned::Record(_) => {}
        }
        Self { key: row.key(), read, written: Some(row) }
    }
}
