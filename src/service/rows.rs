//! A ledger's rows, for a copy. Each call has a job's budget, and is retried while that lasts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Service;
use super::pages::ITEMS_PER_PAGE;
use crate::ledger::SideRow;
use crate::store::copy::{CopyStep, Fence, ReadRows, Receipt, Row, RowId, Table, WriteRows};
use crate::store::{StateRow, StoreError};

#[derive(Clone)]
pub(crate) struct Rows {
    service: Service,
    store: Arc<dyn ReadRows>,
}

#[derive(Clone)]
pub(crate) struct WritableRows {
    pub(crate) rows: Rows,
    store: Arc<dyn WriteRows>,
}

/// Every row of every table, a page at a time.
pub(crate) struct Scan<'a> {
    rows: &'a Rows,
    tables: &'static [Table],
    after: Option<String>,
}

impl Service {
    /// `store` is this service's own, or a snapshot of it.
    pub(crate) fn rows(&self, store: Arc<dyn ReadRows>) -> Rows {
        Rows { service: self.clone(), store }
    }

    pub(crate) fn writable_rows(&self, store: Arc<dyn WriteRows>) -> WritableRows {
        WritableRows { rows: self.rows(store.clone()), store }
    }
}

impl Rows {
    pub(crate) fn service(&self) -> &Service {
        &self.service
    }

    pub(crate) fn scan(&self) -> Scan<'_> {
        Scan { rows: self, tables: &Table::ALL, after: None }
    }

    /// Those of the rows that exist.
    pub(crate) async fn find(
        &self,
        ids: impl IntoIterator<Item = RowId>,
    ) -> Result<BTreeMap<RowId, Row>, StoreError> {
        let ids: BTreeSet<_> = ids.into_iter().collect();
        let mut found = BTreeMap::new();
        for table in Table::ALL {
            let in_table = ids.iter().filter(|row| row.table == table).map(|row| row.id.as_str());
            for ids in in_table.collect::<Vec<_>>().chunks(ITEMS_PER_PAGE) {
                let rows = self.service.ask(|_| self.store.rows_with_ids(table, ids)).await?;
                found.extend(rows.into_iter().map(|row| (row.id(), row)));
            }
        }
        Ok(found)
    }

    /// From these rows, since a snapshot may hold the service's only connection.
    pub(crate) async fn state_row(&self) -> Result<Option<StateRow>, StoreError> {
        let id = RowId { table: Table::SideRows, id: StateRow::key().to_string() };
        match self.find([id]).await?.into_values().next() {
            Some(Row::Side(row)) => StateRow::read(&row).map(Some),
            _ => Ok(None),
        }
    }

    pub(crate) async fn receipt(&self) -> Result<Option<Receipt>, StoreError> {
        self.service.ask(|_| self.store.receipt()).await
    }
}

impl Scan<'_> {
    /// Rows of one table, perhaps none. Only `None` ends the scan.
    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Row>>, StoreError> {
        let Some((table, later)) = self.tables.split_first() else { return Ok(None) };
        let (Rows { service, store }, after) = (self.rows, self.after.as_deref());
        let mut page = service.ask(|_| store.rows(*table, after, ITEMS_PER_PAGE)).await?;
        if page.next.is_none() {
            self.tables = later;
        }
        self.after = page.next;
        // Each store has a state of its own.
        let state = StateRow::key();
        page.items.retain(|row| !matches!(row, Row::Side(side) if side.key == state));
        Ok(Some(page.items))
    }
}

impl WritableRows {
    pub(crate) fn writes_per_step(&self) -> usize {
        self.store.writes_per_step()
    }

    pub(crate) async fn put_state(&self, state: &StateRow) -> Result<(), StoreError> {
        let service = &self.rows.service;
        let version = service.clock().now().micros().unsigned_abs();
        let row = SideRow { key: StateRow::key(), version, body: state.body() };
        service.ask(|_| self.store.put_state(&row)).await
    }

    pub(crate) fn fences_at_once(&self) -> bool {
        self.store.fences_at_once()
    }

    pub(crate) async fn fence(&self, fence: Fence) -> Result<(), StoreError> {
        let mut after: Option<String> = None;
        loop {
            after = self.rows.service.ask(|_| self.store.fence(fence, after.as_deref())).await?;
            if after.is_none() {
                return Ok(());
            }
        }
    }

    /// Says whether the step is done. If not, something else has written to the ledger.
    pub(crate) async fn write(&self, step: CopyStep<'_>) -> Result<bool, StoreError> {
        if self.rows.service.ask(|_| self.store.write_rows(step)).await? {
            return Ok(true);
        }
        // It may have met its own earlier try, whose reply was lost.
        Ok(self.rows.receipt().await?.as_ref() == step.new_receipt)
    }
}
