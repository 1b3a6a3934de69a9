//! The accounts as this process last read or wrote them.
//!
//! A plan on these saves a read. Its commit checks their versions, so one that is out of date costs
//! a refusal, and nothing else.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;

use crate::ledger::plan::Commit;
use crate::ledger::{Account, AccountId, ReadSet, RowKey, Versioned};

/// With a few grants each, this is about four megabytes.
const MOST_ACCOUNTS: usize = 4_096;

pub(super) struct RecentAccounts(Mutex<LruCache<AccountId, Arc<Account>>>);

impl RecentAccounts {
    pub(super) fn new() -> Self {
        Self(Mutex::new(LruCache::new(MOST_ACCOUNTS)))
    }

    pub(super) fn get(&self, id: &AccountId) -> Option<Arc<Account>> {
        self.accounts().get(id).cloned()
    }

    /// A read may have been overtaken by a commit, so the higher version is kept.
    pub(super) fn saw<'a>(&self, rows: impl Iterator<Item = &'a Versioned>) {
        let mut accounts = self.accounts();
        for row in rows {
            if let Versioned::Account(account) = row
                && accounts.peek(&account.id).is_none_or(|known| known.version <= account.version)
            {
                accounts.insert(account.id.clone(), Arc::clone(account));
            }
        }
    }

    /// A refusal's rows replace whatever is here, since a failover can lower a version.
    pub(super) fn corrected_by(&self, rows: &ReadSet) {
        for key in rows.keys() {
            if let RowKey::Account(id) = key {
                self.accounts().remove(id);
            }
        }
        self.saw(rows.found());
    }

    pub(super) fn committed(&self, commit: &Commit) {
        for payments in &commit.plain_payments {
            self.accounts().remove(&payments.account);
        }
        self.saw(commit.written());
    }

    fn accounts(&self) -> MutexGuard<'_, LruCache<AccountId, Arc<Account>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
