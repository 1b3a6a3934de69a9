//! The queue of parked events whose next try is due.

use std::fmt;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use super::Sweep;
use super::queue::{Due, Listing, Work};
use super::turn::Task;
use crate::inbox::lookup::account_of;
use crate::ledger::{ParkedId, ReadSet, RowKey};
use crate::service::Service;
use crate::store::StoreError;

pub(super) fn list(sweep: &Sweep) -> BoxFuture<'_, Listing> {
    Box::pin(Listing::of(sweep, sweep.service.due_parked_events(), DueEvent))
}

struct DueEvent(ParkedId);

#[async_trait]
impl Due for DueEvent {
    fn row(&self) -> Option<RowKey> {
        None
    }

    async fn look_up(&self, service: &Service, _: &ReadSet) -> Result<Work, StoreError> {
        let Some(row) = service.parked_event(self.0).await? else { return Ok(Work::Nothing) };
        // The task reads the row again, because rows are too large to keep thousands in memory.
        let task = Task::Retry(self.0);
        Ok(match account_of(service, &row).await? {
            Some(account) => Work::Tasks(account, vec![task]),
            None => Work::WithoutAccount(task),
        })
    }
}

impl fmt::Display for DueEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "parked event {}", self.0)
    }
}
