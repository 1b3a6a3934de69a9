//! The queue of holds whose time is up.

use std::fmt;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use super::Sweep;
use super::queue::{Due, Listing, Work};
use super::turn::{Chore, Task};
use crate::ledger::operations::Expiry;
use crate::ledger::{ReadSet, RecordId, RowKey, Status};
use crate::service::Service;
use crate::store::StoreError;

pub(super) fn list(sweep: &Sweep) -> BoxFuture<'_, Listing> {
    Box::pin(Listing::of(sweep, sweep.service.due_holds(), DueHold))
}

struct DueHold(RecordId);

#[async_trait]
impl Due for DueHold {
    fn row(&self) -> Option<RowKey> {
        Some(RowKey::Record(self.0))
    }

    async fn look_up(&self, _: &Service, rows: &ReadSet) -> Result<Work, StoreError> {
        let hold = rows.record(self.0);
        let hold = hold.ok_or_else(|| StoreError::unreadable("hold", "only its index has it"))?;
        if hold.progress.status != Status::Held {
            return Ok(Work::Nothing);
        }
        let held = hold.entry.movement.as_ref();
        let held = held.ok_or_else(|| StoreError::unreadable("hold", "it names no account"))?;

        let expiry = Expiry { hold: self.0 };
        let task = Task::Settle(Chore {
            key: expiry.key(),
            operation: Box::new(expiry),
            count: |report| report.holds_expired += 1,
        });
        Ok(Work::Tasks(held.account.clone(), vec![task]))
    }
}

impl fmt::Display for DueHold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hold {}", self.0)
    }
}
