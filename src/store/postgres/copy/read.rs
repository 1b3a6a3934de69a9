//! Reading rows, as they are now or as they were at one instant.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;

use super::sql as copy_sql;
use crate::store::copy::{ReadRows, Receipt, Row, Snapshot, Table, side_key_of};
use crate::store::postgres::pool::PostgresStore;
use crate::store::postgres::reads::{side_rows_after, some_side_rows};
use crate::store::postgres::statement::Statement;
use crate::store::postgres::transaction::Transaction;
use crate::store::postgres::{rows, sql};
use crate::store::{Page, StoreError};

type Found = Vec<tokio_postgres::Row>;

#[async_trait]
trait Session: Send + Sync {
    async fn query(&self, query: Statement) -> Result<Found, StoreError>;
}

#[async_trait]
impl Session for PostgresStore {
    async fn query(&self, query: Statement) -> Result<Found, StoreError> {
        self.run(sql::BEGIN_READ, query).await
    }
}

/// One read-only transaction, which ends when it is dropped. It locks no row.
struct SnapshotSession(Mutex<Transaction>);

#[async_trait]
impl Session for SnapshotSession {
    async fn query(&self, query: Statement) -> Result<Found, StoreError> {
        // Any failure ends the transaction, so another try could not see the same instant.
        self.0.lock().await.query(query).await.map_err(|failure| {
            StoreError::Fatal(format!("its snapshot was lost: {}", StoreError::from(failure)))
        })
    }
}

impl PostgresStore {
    /// It keeps one of the pool's connections.
    pub(crate) async fn snapshot(&self) -> Result<Snapshot, StoreError> {
        let mut transaction = Transaction::begin(&self.pool, sql::BEGIN_SNAPSHOT).await?;
        // The first query fixes the instant.
        let first = Statement::new(copy_sql::HAS_A_LEDGER);
        transaction.send(vec![Statement::script(copy_sql::WAIT_WITHOUT_LIMIT), first]).await?;
        Ok(Arc::new(SnapshotSession(Mutex::new(transaction))))
    }
}

#[async_trait]
impl<S: Session> ReadRows for S {
    async fn rows(
        &self,
        table: Table,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<Row, String>, StoreError> {
        let by_id = |sql| Statement::new(sql).after(after);
        let query = match table {
            Table::Accounts => by_id(sql::ALL_ACCOUNTS),
            Table::Records => by_id(sql::ALL_RECORDS),
            Table::SideRows => side_rows_after(after.map(side_key_of).transpose()?.as_ref()),
            Table::Parked => by_id(sql::ALL_PARKED),
            Table::Events => by_id(copy_sql::EVENTS_BY_ID),
        };
        let found = self.query(query.count(limit)).await?;
        let items = rows_of(table, &found)?;
        let next = items.last().filter(|_| items.len() == limit).map(|last| last.id().id);
        Ok(Page { items, next })
    }

    async fn rows_with_ids(&self, table: Table, ids: &[&str]) -> Result<Vec<Row>, StoreError> {
        let by_id = |sql| Statement::new(sql).texts(ids);
        let query = match table {
            Table::Accounts => by_id(sql::SOME_ACCOUNTS),
            Table::Records => by_id(sql::SOME_RECORDS),
            Table::SideRows => {
                let keys: Vec<_> =
                    ids.iter().map(|id| side_key_of(id)).collect::<Result<_, _>>()?;
                some_side_rows(&Vec::from_iter(&keys))
            }
            Table::Parked => by_id(copy_sql::SOME_PARKED),
            Table::Events => by_id(sql::SOME_EVENTS),
        };
        rows_of(table, &self.query(query).await?)
    }

    async fn receipt(&self) -> Result<Option<Receipt>, StoreError> {
        if self.query(Statement::new(copy_sql::HAS_RECEIPT_TABLE)).await?.is_empty() {
            return Ok(None);
        }
        let found = self.query(Statement::new(copy_sql::RECEIPT)).await?;
        rows::first_value::<String>(&found)?.as_deref().map(Receipt::from_text).transpose()
    }
}

fn rows_of(table: Table, found: &Found) -> Result<Vec<Row>, StoreError> {
    let read = |row| match table {
        Table::Accounts => rows::account(row).map(Row::from),
        Table::Records => rows::record(row).map(Row::from),
        Table::SideRows => rows::side_row(row).map(Row::from),
        Table::Parked => rows::parked(row).map(Row::from),
        Table::Events => rows::event(row).map(Row::from),
    };
    found.iter().map(read).collect()
}
