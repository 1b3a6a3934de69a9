//! The `outgoing_events` table.

use async_trait::async_trait;
use tokio_postgres::types::{Json, Type};

use super::lists::at;
use super::{PostgresStore, Statement, Transaction, rows, sql, writes};
use crate::clock::Timestamp;
use crate::ledger::plan::Reminders;
use crate::ledger::{AccountId, EventId, Position};
use crate::store::{Events, Nudges, Outgoing, Page, StoreError};

const EVENTS_PER_DELETE: usize = 1_000;

#[async_trait]
impl Events for PostgresStore {
    fn nudges(&self) -> &Nudges {
        &self.nudges
    }

    async fn remind(&self, account: &AccountId, now: Timestamp) -> Result<usize, StoreError> {
        let mut transaction = Transaction::begin(&self.pool, sql::BEGIN_WRITE).await?;
        let lock = Statement::new(sql::LOCK_ONE_ACCOUNT).text(account);
        let found = transaction.send(vec![lock]).await?;
        let account = found.iter().flatten().next().map(rows::account).transpose()?;
        let Some(Reminders { change, events }) = account.and_then(|it| Reminders::due(&it, now))
        else {
            transaction.roll_back().await?;
            return Ok(0);
        };
        let writes =
            [writes::change_grants_and_thresholds(&[change]), writes::insert_events(&events)];
        let replies = transaction.commit(writes.into_iter().flatten().collect()).await?;
        self.nudges.committed(&events);
        // Only the insert gives rows, one for each event that is new.
        Ok(replies.iter().flatten().count())
    }

    async fn event(&self, id: EventId) -> Result<Option<Outgoing>, StoreError> {
        self.find(Statement::new(sql::EVENT).text(id), rows::event).await
    }

    async fn save_dispatch(&self, outgoing: &Outgoing) -> Result<bool, StoreError> {
        let update = Statement::new(sql::SAVE_DISPATCH)
            .text(outgoing.event.id)
            .bind(Json(outgoing.dispatch.clone()), Type::JSONB)
            .time(outgoing.due_at())
            .count(outgoing.version);
        Ok(!self.run(sql::BEGIN_WRITE, update).await?.is_empty())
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
