//! The `parked` table.

use async_trait::async_trait;

use super::pool::PostgresStore;
use super::statement::Statement;
use super::{rows, sql};
use crate::clock::Timestamp;
use crate::ledger::{ParkedId, Position};
use crate::store::{Page, Parked, Parking, StoreError};

/// A statement that starts with the event's id and what each try changes.
fn with_schedule(sql: &'static str, parked: &Parked) -> Statement {
    Statement::new(sql)
        .text(parked.id)
        .text(&parked.reason)
        .time(parked.next_try)
        .count(parked.tries)
}

#[async_trait]
impl Parking for PostgresStore {
    async fn park(&self, parked: &Parked) -> Result<bool, StoreError> {
        let insert = with_schedule(sql::PARK, parked)
            .text(&parked.source)
            .text(&parked.event)
            .text(&parked.body)
            .time(parked.parked_at)
            .format();
        Ok(!self.run(sql::BEGIN_WRITE, insert).await?.is_empty())
    }

    async fn reschedule(&self, parked: &Parked) -> Result<(), StoreError> {
        self.run(sql::BEGIN_WRITE, with_schedule(sql::RESCHEDULE, parked)).await.map(drop)
    }

    async fn unpark(&self, id: ParkedId) -> Result<(), StoreError> {
        self.run(sql::BEGIN_WRITE, Statement::new(sql::UNPARK).text(id)).await.map(drop)
    }

    async fn parked(&self, id: ParkedId) -> Result<Option<Parked>, StoreError> {
        self.find(Statement::new(sql::PARKED).text(id), rows::parked).await
    }

    async fn all_parked(
        &self,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<Parked, ParkedId>, StoreError> {
        let query = Statement::new(sql::ALL_PARKED).after(after);
        self.page(query, limit, rows::parked, |parked| parked.id).await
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
