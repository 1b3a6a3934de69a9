//! The `outgoing_events` table.

use async_trait::async_trait;

use super::arrays::Arrays;
use super::pool::PostgresStore;
use super::positions::at;
use super::statement::Statement;
use super::{rows, sql};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, EventId, Position};
use crate::store::{Events, Outgoing, Page, StoreError};

const EVENTS_PER_DELETE: usize = 1_000;

#[async_trait]
impl Events for PostgresStore {
    async fn events_by_id(&self, ids: &[EventId]) -> Result<Vec<Outgoing>, StoreError> {
        let found = self.run(sql::BEGIN_READ, Statement::new(sql::SOME_EVENTS).texts(ids)).await?;
        found.iter().map(rows::event).collect()
    }

    async fn save_dispatches(&self, events: &[&Outgoing]) -> Result<Vec<EventId>, StoreError> {
        let update = Arrays::new(Statement::new(sql::SAVE_DISPATCHES), events)
            .text(|outgoing| outgoing.event.id)
            .json(|outgoing| Some(&outgoing.dispatch))
            .time(|outgoing| outgoing.due_at())
            .count(|outgoing| outgoing.version)
            .end();
        self.run(sql::BEGIN_WRITE, update).await?.iter().map(rows::event_id).collect()
    }

    async fn events(
        &self,
        account: Option<&AccountId>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Outgoing, Position>, StoreError> {
        let query = match account {
            Some(account) => Statement::new(sql::EVENTS_OF_ACCOUNT).text(account),
            None => Statement::new(sql::ALL_EVENTS),
        };
        let query = at::<EventId>(query, after.or(Some(Position::last_at(Timestamp::MAX))));
        self.page(query, limit, rows::event, |outgoing| outgoing.event.position()).await
    }

    async fn due_events(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<EventId, Position>, StoreError> {
        self.due(sql::DUE_EVENTS, EventId::at, now, after, limit).await
    }

    async fn delete_old_events(&self, until: Timestamp) -> Result<usize, StoreError> {
        let delete = Statement::new(sql::DELETE_OLD_EVENTS).time(until).count(EVENTS_PER_DELETE);
        Ok(self.run(sql::BEGIN_WRITE, delete).await?.len())
    }
}
