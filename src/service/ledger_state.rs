//! Reading the ledger's state, and changing it between development and live.

use super::Service;
use crate::idempotency::Budget;
use crate::ledger::operations::SideChange;
use crate::ledger::{RowKey, Versioned};
use crate::store::{LedgerState, StateRow, StoreError};

impl Service {
    /// As it was less than a minute ago.
    pub(crate) async fn ledger_state(&self) -> Result<LedgerState, StoreError> {
        self.ask(|_| self.protocol.ledger_state()).await
    }

    /// One try, for a process that is starting.
    pub(crate) async fn read_state_ahead(&self) -> Result<LedgerState, StoreError> {
        Budget::request().limit(self.protocol.ledger_state()).await
    }

    /// Without asking the store.
    pub(crate) fn was_in_development(&self) -> bool {
        self.protocol.state.last() == Some(LedgerState::Development)
    }

    pub(crate) async fn state_row(&self) -> Result<Option<StateRow>, StoreError> {
        self.ask(|_| self.protocol.read_state()).await
    }

    /// Refuses a ledger that is a copy or is retired.
    pub(crate) async fn enter_state(&self, state: LedgerState) -> Result<(), StoreError> {
        let key = RowKey::Side(StateRow::key());
        let read = self.read([key.clone()]).await?;
        let old = read.row(&key).and_then(Versioned::side_row).map(StateRow::read).transpose()?;
        StateRow::state_of(old.as_ref()).admit_write()?;
        if old.is_none_or(|old| old.state != state) {
            let written = Some(StateRow::new(state, self.clock().now()).body());
            let change = SideChange { key: StateRow::key(), read: None, written };
            // Another process may have been quicker, so what counts is what is there afterwards.
            self.change_side_rows(&read, vec![change]).await?;
        }
        let has_entered = self.state_row().await?.is_some_and(|row| row.state == state);
        if has_entered { Ok(()) } else { Err(StoreError::Busy) }
    }

    /// Whether it has no account, no record and no parked event.
    #[cfg(feature = "cli")]
    pub(crate) async fn is_empty(&self) -> Result<bool, StoreError> {
        Ok(self.accounts().page(1).await?.items.is_empty()
            && self.records_and_amendments().page(1).await?.items.is_empty()
            && self.parked_events().page(1).await?.items.is_empty())
    }
}
