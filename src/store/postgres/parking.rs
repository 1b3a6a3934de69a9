//! The `parked` table.

use async_trait::async_trait;
use tokio_postgres::types::Type;

use super::pool::PostgresStore;
use super::statement::Statement;
use super::{rows, sql};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, ParkedId, Position};
use crate::store::{Page, Parked, Parking, StoreError};

/// A statement that starts with the event's id and what each try changes.
fn with_changes(sql: &'static str, parked: &Parked) -> Statement {
    Statement::new(sql)
        .text(parked.id)
        .text(&parked.reason)
        .time(parked.next_try)
        .count(parked.tries)
        .bind(parked.account.as_ref().map(AccountId::to_string), Type::TEXT)
        .text(&parked.event)
        .format()
}

#[async_trait]
impl Parking for PostgresStore {
    async fn park(&self, parked: &Parked) -> Result<bool, StoreError> {
        let insert = with_changes(sql::PARK, parked)
            .text(&parked.source)
            .text(&parked.body)
            .time(parked.parked_at);
        Ok(!self.run(sql::BEGIN_WRITE, insert).await?.is_empty())
    }

    async fn repark(&self, parked: &Parked) -> Result<(), StoreError> {
        self.run(sql::BEGIN_WRITE, with_changes(sql::REPARK, parked)).await.map(drop)
    }

    async fn unpark(&self, id: ParkedId) -> Result<(), StoreError> {
        self.run(sql::BEGIN_WRITE, Statement::new(sql::UNPARK).text(id)).await.map(drop)
    }

    async fn parked(&self, id: ParkedId) -> Result<Option<Parked>, StoreError> {
        let found = self.run(sql::BEGIN_READ, Statement::new(sql::PARKED).text(id)).await?;
        found.first().map(rows::parked).transpose()
    }

    async fn all_parked(
        &self,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<Parked, ParkedId>, StoreError> {
        let query = Statement::new(sql::ALL_PARKED).after(after);
        self.page(query, limit, rows::parked, |parked| parked.id).await
    }

    async fn parked_on(
        &self,
        account: &AccountId,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<ParkedId, ParkedId>, StoreError> {
        let query = Statement::new(sql::PARKED_ON).text(account).after(after);
        self.page(query, limit, rows::parked_id, |id| *id).await
    }

    async fn due_parked(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<ParkedId, Position>, StoreError> {
        self.due(sql::DUE_PARKED, ParkedId::at, now, after, limit).await
    }
}
