//! The ledger's state as this process last read it. Every write asks here first.
//!
//! Whoever asks does the reading, because nothing can run between Lambda invocations.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Protocol;
use crate::clock::Timestamp;
use crate::ledger::{RowKey, Versioned};
use crate::store::{LedgerState, StateRow, StoreError};

/// No process starts a write on a state that it read longer ago than this.
pub(crate) const STATE_MAX_AGE: Duration = Duration::from_secs(50);
/// So that a ledger is of use, and takes no published key, as soon as it is made live.
const MAX_AGE_UNTIL_LIVE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(crate) enum StateWatch {
    /// For a ledger that no other process can move.
    Fixed(LedgerState),
    Following(Arc<Mutex<Option<(LedgerState, Timestamp)>>>),
}

impl StateWatch {
    pub(crate) fn following() -> Self {
        Self::Following(Arc::default())
    }

    /// However long ago it was read.
    pub(crate) fn last(&self) -> Option<LedgerState> {
        match self {
            Self::Fixed(state) => Some(*state),
            Self::Following(last) => lock(last).map(|(state, _)| state),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Protocol {
    /// Makes one store call if the last is too long ago.
    pub(crate) async fn ledger_state(&self) -> Result<LedgerState, StoreError> {
        let last = match &self.state {
            StateWatch::Fixed(state) => return Ok(*state),
            StateWatch::Following(last) => *lock(last),
        };
        // The wall clock keeps running while a process is frozen. It can also be set back.
        let now = self.clock.now();
        let is_recent = |(state, at): &(LedgerState, Timestamp)| {
            let max_age =
                if *state == LedgerState::Live { STATE_MAX_AGE } else { MAX_AGE_UNTIL_LIVE };
            now.since(*at).max(at.since(now)) < max_age
        };
        match last.filter(is_recent) {
            Some((state, _)) => Ok(state),
            None => Ok(StateRow::state_of(self.read_state().await?.as_ref())),
        }
    }

    /// `None` for a ledger that has no state.
    pub(crate) async fn read_state(&self) -> Result<Option<StateRow>, StoreError> {
        let (asked_at, key) = (self.clock.now(), RowKey::Side(StateRow::key()));
        let rows = self.store.read(std::slice::from_ref(&key)).await?;
        let row = rows.row(&key).and_then(Versioned::side_row).map(StateRow::read).transpose()?;
        if let StateWatch::Following(last) = &self.state {
            *lock(last) = Some((StateRow::state_of(row.as_ref()), asked_at));
        }
        Ok(row)
    }
}
