//! The rows that a plan works on, as they were read.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Account, AccountId, Record, RecordId, SideKey, SideRow};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RowKey {
    Account(AccountId),
    Record(RecordId),
    Side(SideKey),
}

/// A row whose version rises with each change, so that a commit can tell if it is still as read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Versioned {
    Account(Arc<Account>),
    Record(Arc<Record>),
    Side(Arc<SideRow>),
}

impl Versioned {
    pub(crate) fn key(&self) -> RowKey {
        match self {
            Self::Account(account) => RowKey::Account(account.id.clone()),
            Self::Record(record) => RowKey::Record(record.entry.id),
            Self::Side(row) => RowKey::Side(row.key.clone()),
        }
    }

    pub(crate) fn version(&self) -> u64 {
        match self {
            Self::Account(account) => account.version,
            Self::Record(record) => record.progress.version,
            Self::Side(row) => row.version,
        }
    }

    pub(crate) fn account(&self) -> Option<&Account> {
        if let Self::Account(account) = self { Some(account) } else { None }
    }

    pub(crate) fn record(&self) -> Option<&Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    pub(crate) fn side_row(&self) -> Option<&SideRow> {
        if let Self::Side(row) = self { Some(row) } else { None }
    }
}

impl From<Account> for Versioned {
    fn from(account: Account) -> Self {
        Self::Account(Arc::new(account))
    }
}

impl From<Record> for Versioned {
    fn from(record: Record) -> Self {
        Self::Record(Arc::new(record))
    }
}

impl From<SideRow> for Versioned {
    fn from(row: SideRow) -> Self {
        Self::Side(Arc::new(row))
    }
}

/// What was found under each key that has been read. `None` is a row that does not exist.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadSet(BTreeMap<RowKey, Option<Versioned>>);

impl ReadSet {
    /// `keys` were read, and only `found` exist.
    pub(crate) fn of(keys: &[RowKey], found: impl IntoIterator<Item = Versioned>) -> Self {
        let mut rows = Self(keys.iter().map(|key| (key.clone(), None)).collect());
        found.into_iter().for_each(|row| rows.put(row));
        rows
    }

    pub(crate) fn has_read(&self, key: &RowKey) -> bool {
        self.0.contains_key(key)
    }

    pub(crate) fn row(&self, key: &RowKey) -> Option<&Versioned> {
        self.0.get(key)?.as_ref()
    }

    pub(crate) fn account(&self, id: &AccountId) -> Option<&Account> {
        self.row(&RowKey::Account(id.clone()))?.account()
    }

    pub(crate) fn record(&self, id: RecordId) -> Option<&Record> {
        self.row(&RowKey::Record(id))?.record()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &RowKey> {
        self.0.keys()
    }

    /// The rows that exist.
    pub(crate) fn found(&self) -> impl Iterator<Item = &Versioned> {
        self.0.values().flatten()
    }

    pub(crate) fn put(&mut self, row: Versioned) {
        self.0.insert(row.key(), Some(row));
    }

    /// Leaves these rows to be read again.
    pub(crate) fn forget(&mut self, is_outdated: impl Fn(&Versioned) -> bool) {
        self.0.retain(|_, row| !row.as_ref().is_some_and(&is_outdated));
    }

    /// Takes the rows of a later reading in place of its own.
    pub(crate) fn update(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// Takes the rows of a reading that may be older or newer, and keeps the newer of each.
    pub(crate) fn merge(&mut self, other: Self) {
        for (key, row) in other.0 {
            let own = self.0.entry(key).or_default();
            if row.as_ref().map(Versioned::version) > own.as_ref().map(Versioned::version) {
                *own = row;
            }
        }
    }
}
