//! A ledger in memory that applies commits, so that plans can be compared with no store.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::clock::Timestamp;
use crate::ledger::operations::Stamp;
use crate::ledger::plan::{Capacity, Change, Commit, Unread, Verdict, plan, upkeep};
use crate::ledger::{
    Account, AccountId, Entry, ReadSet, Record, RecordId, RowKey, SideKey, SideRow, Versioned,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Books {
    pub(crate) accounts: BTreeMap<AccountId, Account>,
    pub(crate) records: BTreeMap<RecordId, Record>,
    pub(crate) side_rows: BTreeMap<SideKey, SideRow>,
}

/// Far longer than the ticks that one request's renewals take, and shorter than any gap between requests.
const MOMENT: Duration = Duration::from_millis(100);

pub(super) fn is_of_an_allowance(entry: &Entry) -> bool {
    entry.created_by == "allowance"
}

impl Books {
    /// A clock moves on, so what is planned again after some renewals comes after them.
    fn after_renewals(&self, at: Timestamp) -> Timestamp {
        let entries = self.records.values().map(|record| &record.entry);
        let times = entries.filter(|entry| is_of_an_allowance(entry)).map(|it| it.created_at);
        let last = times.filter(|time| (at..at.plus(MOMENT)).contains(time)).max();
        last.map_or(at, |last| last.plus(Timestamp::TICK))
    }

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
        let (mut rows, mut requests) = (ReadSet::default(), requests.to_vec());
        if let Some(first) = requests.first_mut() {
            first.at = self.after_renewals(first.at);
        }
        for request in &requests {
            while let Err(Unread(keys)) = plan(&[*request], &rows, capacity) {
                rows.update(self.read(&keys));
            }
        }
        plan(&requests, &rows, capacity).unwrap()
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
        loop {
            let mut commit = self.plan(&[request], Capacity::UNLIMITED);
            self.apply(&commit);
            if let Some(verdict) = commit.verdicts.pop() {
                return verdict;
            }
        }
    }

    /// Does all that the account's allowances have due, as the sweep would.
    pub(super) fn keep_up(&mut self, id: &AccountId, now: Timestamp) {
        let mut rows = self.read(&[RowKey::Account(id.clone())]);
        while self.accounts[id].needs_upkeep(now) {
            match upkeep(id, (now, "sweep"), &rows, Capacity::UNLIMITED) {
                Ok(commit) => {
                    let commit = commit.unwrap();
                    assert!(!commit.is_empty(), "{:?} stays due", self.accounts[id]);
                    self.apply(&commit);
                    commit.apply_to(&mut rows);
                }
                Err(Unread(keys)) => rows.update(self.read(&keys)),
            }
        }
    }

    /// The version of an account or a counter differs with how the requests were grouped.
    pub(crate) fn without_versions(mut self) -> Self {
        self.accounts.values_mut().for_each(|account| account.version = 0);
        self.side_rows.values_mut().for_each(|row| row.version = 0);
        self
    }
}
