//! What a ledger is for, which decides whether it takes writes and published keys.
//!
//! It is kept in a side row, which a copy leaves out. The `serde` names are permanent.

use serde::{Deserialize, Serialize};

use super::StoreError;
use crate::clock::Timestamp;
use crate::ledger::{SideKey, SideRow};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum LedgerState {
    /// Its money is made up, so the keys in the docs may move it.
    Development,
    /// Also a ledger that has no state, such as one from an earlier release.
    #[default]
    Live,
    Copy,
    /// It has been moved to another store.
    Retired,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StateRow {
    pub(crate) state: LedgerState,
    /// Of a copy: when its rows were those of the live ledger.
    pub(crate) since: Timestamp,
    /// A random token that both ends of one move have, by which it knows its own destination again.
    pub(crate) move_id: Option<String>,
}

impl LedgerState {
    pub(crate) fn takes_writes(self) -> bool {
        matches!(self, Self::Development | Self::Live)
    }

    pub(crate) fn admit_write(self) -> Result<(), StoreError> {
        if self.takes_writes() { Ok(()) } else { Err(self.refusal()) }
    }

    pub(crate) fn refusal(self) -> StoreError {
        let what = if self == Self::Retired { "has been retired by a move" } else { "is a copy" };
        StoreError::Closed(format!(
            "this ledger {what}, and takes no writes; use the live one, let `payonce move` finish, \
             or run `payonce promote` if the live one is gone"
        ))
    }
}

impl StateRow {
    pub(crate) fn key() -> SideKey {
        SideKey { partition: "ledger".to_owned(), sort: "state".to_owned() }
    }

    pub(crate) fn new(state: LedgerState, since: Timestamp) -> Self {
        Self { state, since, move_id: None }
    }

    pub(crate) fn read(row: &SideRow) -> Result<Self, StoreError> {
        Self::deserialize(&row.body).map_err(|cause| StoreError::unreadable("ledger state", cause))
    }

    pub(crate) fn state_of(row: Option<&Self>) -> LedgerState {
        row.map(|row| row.state).unwrap_or_default()
    }

    /// Whether the move that retired this ledger has made that one live.
    pub(crate) fn has_moved_to(&self, other: Option<&Self>) -> bool {
        other.is_some_and(|other| other.state == LedgerState::Live && other.move_id == self.move_id)
    }

    pub(crate) fn body(&self) -> serde_json::Value {
        serde_json::json!(self)
    }
}
