//! The records that the checks of a page will ask for, read in a few calls and not one by one.

use std::collections::BTreeSet;

use crate::jobs::concurrently;
use crate::ledger::{ReadSet, Record, RecordId, RowKey};
use crate::service::Service;
use crate::store::StoreError;

/// What DynamoDB reads in one call.
const RECORDS_PER_READ: usize = 100;

pub(super) struct Relatives<'a> {
    pub(super) service: &'a Service,
    rows: ReadSet,
}

impl<'a> Relatives<'a> {
    /// Each is read when it is asked for.
    pub(super) fn unread(service: &'a Service) -> Self {
        Self { service, rows: ReadSet::default() }
    }

    pub(super) async fn read(
        service: &'a Service,
        ids: impl Iterator<Item = RecordId>,
    ) -> Result<Self, StoreError> {
        let keys = Vec::from_iter(BTreeSet::from_iter(ids).into_iter().map(RowKey::Record));
        let lists = Vec::from_iter(keys.chunks(RECORDS_PER_READ));
        let mut all = Self::unread(service);
        for rows in concurrently::each(&lists, |keys| service.read(keys.to_vec())).await? {
            all.rows.update(rows);
        }
        Ok(all)
    }

    pub(super) async fn record(&self, id: RecordId) -> Result<Option<Record>, StoreError> {
        Ok(self.some_records(&[id]).await?.pop())
    }

    /// Those that exist, in any order.
    pub(super) async fn some_records(&self, ids: &[RecordId]) -> Result<Vec<Record>, StoreError> {
        if ids.iter().all(|id| self.rows.has_read(&RowKey::Record(*id))) {
            return Ok(ids.iter().filter_map(|id| self.rows.record(*id)).cloned().collect());
        }
        self.service.some_records(ids).await
    }
}
