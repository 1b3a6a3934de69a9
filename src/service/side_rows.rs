//! Listing side rows, and changing them without a record.

use super::{Pages, Service};
use crate::ledger::operations::SideChange;
use crate::ledger::plan::{Change, Commit};
use crate::ledger::{ReadSet, RowKey, SideKey, SideRow};
use crate::store::StoreError;

impl Service {
    /// Every side row, in the store's own order.
    pub(crate) fn side_rows(&self) -> Pages<SideRow, SideKey> {
        Pages::new(self, |store, after: Option<SideKey>, size| {
            Box::pin(async move { store.all_side_rows(after.as_ref(), size).await })
        })
    }

    /// Says whether they were written, which they are only if all are still as in `read`. After a
    /// lost reply it may say no, though they were.
    pub(crate) async fn change_side_rows(
        &self,
        read: &ReadSet,
        changes: Vec<SideChange>,
    ) -> Result<bool, StoreError> {
        let now = self.clock().now();
        let change = |SideChange { key, written, .. }| {
            let row_key = RowKey::Side(key.clone());
            let read = read.row(&row_key).cloned();
            match written {
                Some(body) => Change::writing(read, SideRow { key, version: 0, body }.into(), now),
                None => Change { key: row_key, read, written: None },
            }
        };
        let mut commit =
            Commit { changes: changes.into_iter().map(change).collect(), ..Commit::default() };
        commit.changes.sort_by(|one, other| one.key.cmp(&other.key));
        self.ask(|_| self.protocol.write_if_unchanged(&commit)).await
    }
}
