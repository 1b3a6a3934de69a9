//! A ledger in memory that applies commits, so that plans can be compared with no store.

use std::collections::BTreeMap;

use crate::ledger::operations::Stamp;
use crate::ledger::plan::{Capacity, Change, Commit, Unread, Verdict, plan};
use crate::ledger::{
    Account, AccountId, ReadSet, Record, RecordId, RowKey, SideKey, SideRow, Versioned,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Books {
    pub(crate) accounts: BTreeMap<AccountId, Account>,
    pub(crate) records: BTreeMap<RecordId, Record>,
    pub(crate) side_rows: BTreeMap<SideKey, SideRow>,
}

impl Books {
    fn row(&self, key: &RowKey) -> Option<Versioned> {
        match key {
            RowKey::Account(id) => self.accounts.get(id).cloned().map(Versioned::from),
            RowKey::Record(id) => self.records.get(id).cloned().map(Versioned::from),
            RowKey::Side(key) => self.side_rows.get(key).cloned().map(Versioned::from),
        }
    }

    pub(crate) fn read(&self, keys: &[RowKey]) -> ReadSet {
        ReadSet::of(keys, keys.iter().filter_map(|key| self.row(key)))
    }

    pub(crate) fn plan(&self, requests: &[Stamp<'_>], capacity: Capacity) -> Commit {
        let mut rows = ReadSet::default();
        for request in requests {
            while let Err(Unread(keys)) = plan(&[*request], &rows, capacity) {
                rows.update(self.read(&keys));
            }
        }
        plan(requests, &rows, capacity).unwrap()
    }

    /// The rows that are not as the commit needs them.
    pub(crate) fn stale_for(&self, commit: &Commit) -> Vec<RowKey> {
        let taken = commit.outcomes().map(|entry| RowKey::Record(entry.id));
        let has_changed = |change: &&Change| self.row(&change.key) != change.read;
        let changed = commit.changes.iter().filter(has_changed).map(|change| change.key.clone());
        taken.filter(|key| self.row(key).is_some()).chain(changed).collect()
    }

    pub(crate) fn apply(&mut self, commit: &Commit) {
        assert_eq!((self.stale_for(commit), commit.plain_payments.len()), (vec![], 0));
        let accounts = commit.written().filter_map(Versioned::account);
        self.accounts.extend(accounts.map(|account| (account.id.clone(), account.clone())));
        let side_rows = commit.written().filter_map(Versioned::side_row);
        self.side_rows.extend(side_rows.map(|row| (row.key.clone(), row.clone())));
        let new = commit.new_records().cloned().map(Record::from);
        let records = commit.written().filter_map(Versioned::record).cloned().chain(new);
        self.records.extend(records.map(|record| (record.entry.id, record)));
    }

    /// Plans and applies one request by itself.
    pub(crate) fn run(&mut self, request: Stamp<'_>) -> Verdict {
        let mut commit = self.plan(&[request], Capacity::UNLIMITED);
        self.apply(&commit);
        commit.verdicts.remove(0)
    }

    /// An account's version differs with how the requests were grouped.
    pub(crate) fn without_versions(mut self) -> Self {
        self.accounts.values_mut().for_each(|account| account.version = 0);
        self
    }
}
