//! Reading the rows that requests are planned on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Budget, Protocol};
use crate::ledger::operations::Stamp;
use crate::ledger::plan::{Commit, accounts_of, shortcut};
use crate::ledger::{ReadSet, RowKey, Versioned};
use crate::store::StoreError;

const ROWS_PER_READ: usize = 100;

/// The rows that the request needs next, given those that have been read.
pub(super) fn unread_by(stamp: &Stamp<'_>, rows: &ReadSet, with_accounts: bool) -> Vec<RowKey> {
    let mut keys = stamp.reads(rows);
    if with_accounts {
        keys.extend(accounts_of(stamp, rows).into_iter().map(RowKey::Account));
        keys.extend(stamp.counters(rows));
    }
    keys.into_iter().filter(|key| !rows.has_read(key)).collect()
}

impl Protocol {
    /// The commit that needs no read, unless this process knows that an account would refuse it.
    pub(super) fn shortcut(&self, stamps: &[Stamp<'_>]) -> Option<Commit> {
        let limits = self.store.limits();
        if !limits.has_shortcut {
            return None;
        }
        shortcut(stamps, limits.capacity).filter(|commit| {
            commit.plain_payments.iter().all(|it| {
                let known = self.recent.get(&RowKey::Account(it.account.clone()));
                known.as_ref().and_then(Versioned::account).is_none_or(|account| it.suit(account))
            })
        })
    }

    /// Whether to read a request's accounts before it is queued. Where there are claims, that takes
    /// no more time than the claim does, and a refused commit costs as much as a written one.
    pub(super) fn reads_accounts_ahead(&self, stamp: &Stamp<'_>) -> bool {
        self.store.claims().is_some() && self.shortcut(&[*stamp]).is_none()
    }

    /// One try.
    pub(super) async fn read(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        self.store.read(keys).await.inspect(|rows| self.recent.saw(rows.found()))
    }

    /// Reads for many requests at once. A row that is damaged or too new must not fail the other
    /// requests, so its key is returned with its error.
    pub(super) async fn read_each(
        &self,
        keys: BTreeSet<RowKey>,
        budget: Budget,
    ) -> Result<(ReadSet, BTreeMap<RowKey, StoreError>), StoreError> {
        let (mut rows, mut unreadable) = (ReadSet::default(), BTreeMap::new());
        for some in Vec::from_iter(keys).chunks(ROWS_PER_READ) {
            match self.retrying(budget, || self.read(some)).await {
                Err(StoreError::Fatal(_)) => {}
                found => {
                    rows.update(found?);
                    continue;
                }
            }
            for key in some {
                match self.retrying(budget, || self.read(std::slice::from_ref(key))).await {
                    Err(error @ StoreError::Fatal(_)) => {
                        drop(unreadable.insert(key.clone(), error))
                    }
                    found => rows.update(found?),
                }
            }
        }
        Ok((rows, unreadable))
    }
}
