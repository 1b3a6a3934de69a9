//! The keys of the single requests that this process is working on.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::ledger::RecordId;

#[derive(Default)]
pub(super) struct RunningKeys(Mutex<HashSet<RecordId>>);

/// Its key is running until it is dropped.
pub(super) struct RunningKey<'a>(&'a RunningKeys, RecordId);

impl RunningKeys {
    /// `None` if the key is running already.
    pub(super) fn start(&self, id: RecordId) -> Option<RunningKey<'_>> {
        self.ids().insert(id).then(|| RunningKey(self, id))
    }

    pub(super) fn contains(&self, id: RecordId) -> bool {
        self.ids().contains(&id)
    }

    fn ids(&self) -> MutexGuard<'_, HashSet<RecordId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for RunningKey<'_> {
    fn drop(&mut self) {
        self.0.ids().remove(&self.1);
    }
}
