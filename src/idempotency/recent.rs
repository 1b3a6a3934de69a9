//! Accounts and their spenders' counters, as this process last read or wrote them.
//!
//! A plan on these saves a read. Its commit checks their versions, so one that is out of date costs
//! a refusal, and nothing else.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;

use crate::ledger::plan::Commit;
use crate::ledger::{Counter, ReadSet, RowKey, Versioned};

/// With a few grants to an account, this is about four megabytes.
const MOST_ROWS: usize = 4_096;

pub(super) struct RecentRows(Mutex<LruCache<RowKey, Versioned>>);

fn is_kept(key: &RowKey) -> bool {
    match key {
        RowKey::Account(_) => true,
        RowKey::Side(key) => Counter::is_at(key),
        RowKey::Record(_) => false,
    }
}

impl RecentRows {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::new(MOST_ROWS)))
    }

    pub(super) fn get(&self, key: &RowKey) -> Option<Versioned> {
        self.rows().get(key).cloned()
    }

    /// A read may have been overtaken by a commit, so the higher version is kept.
    pub(super) fn saw<'a>(&self, seen: impl Iterator<Item = &'a Versioned>) {
        let mut rows = self.rows();
        for (key, row) in seen.map(|row| (row.key(), row)).filter(|(key, _)| is_kept(key)) {
            if rows.peek(&key).is_none_or(|known| known.version() <= row.version()) {
                rows.insert(key, row.clone());
            }
        }
    }

    /// A refusal's rows replace whatever is here, since a failover can lower a version.
    pub(super) fn corrected_by(&self, rows: &ReadSet) {
        rows.keys().for_each(|key| drop(self.rows().remove(key)));
        self.saw(rows.found());
    }

    pub(super) fn committed(&self, commit: &Commit) {
        for payments in &commit.plain_payments {
            self.rows().remove(&RowKey::Account(payments.account.clone()));
        }
        self.saw(commit.written());
    }

    fn rows(&self) -> MutexGuard<'_, LruCache<RowKey, Versioned>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
