//! The events table.

use async_trait::async_trait;
use futures_util::future::try_join_all;

use super::DynamoStore;
use super::errors::conditional;
use super::expression::{names_in, values};
use super::items::{ID, attribute, number, read_event, text};
use super::lists::{Span, between};
use super::tables::{BY_ACCOUNT, BY_TIME};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, EventId, Position};
use crate::store::{Direction, Events, Outgoing, Page, StoreError};

const IS_UNCHANGED: &str = "#version = :from_version";
/// Few, because each delete is a request of its own, and all share one store call's time limit.
const EVENTS_PER_DELETE: usize = 32;
/// Larger, so that a long run of pending events takes few reads.
const EVENTS_PER_SKIP: usize = 1_000;

#[async_trait]
impl Events for DynamoStore {
    async fn events_by_id(&self, ids: &[EventId]) -> Result<Vec<Outgoing>, StoreError> {
        let items = try_join_all(ids.iter().map(|id| self.get(&self.tables.events, *id))).await?;
        items.into_iter().flatten().map(read_event).collect()
    }

    async fn save_dispatches(&self, events: &[&Outgoing]) -> Result<Vec<EventId>, StoreError> {
        let saved = try_join_all(events.iter().map(|it| self.save_dispatch(it))).await?;
        Ok(saved.into_iter().flatten().collect())
    }

    async fn events(
        &self,
        account: Option<&AccountId>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Outgoing, Position>, StoreError> {
        let last = after.map_or(Some(Position::last_at(Timestamp::MAX)), Position::previous);
        let positions = last.map(|last| Position::first_at(Timestamp::EPOCH)..=last);
        let (table, direction) = (&self.tables.events, Direction::NewestFirst);
        let Some(account) = account else {
            // Well above a shard's even share, so that a page is seldom short.
            let all = Span { table, index: &BY_TIME, positions, direction };
            return self.query_shards(all, limit / 10 + 5, limit, read_event).await;
        };
        let span = Span { table, index: &BY_ACCOUNT, positions, direction };
        self.query(span, text(account), limit, read_event).await
    }

    async fn due_events(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<EventId, Position>, StoreError> {
        self.due(&self.tables.events, now, after, limit).await
    }

    /// Not left to a TTL, which would also take events that have yet to be sent, and which the
    /// embedded engine does not run.
    async fn delete_old_events(&self, until: Timestamp) -> Result<usize, StoreError> {
        let settled = self.oldest_settled(until).await?;
        let deleted = try_join_all(settled.iter().map(|it| self.delete_event(it))).await?;
        Ok(deleted.into_iter().filter(|is_deleted| *is_deleted).count())
    }
}

impl DynamoStore {
    async fn save_dispatch(&self, outgoing: &Outgoing) -> Result<Option<EventId>, StoreError> {
        let id = outgoing.event.id;
        let due = outgoing.due_at().map(|at| (":due", text(id.at(at))));
        let expression = match due {
            Some(_) => "SET #dispatch = :dispatch, #version = :version, #due = :due",
            None => "SET #dispatch = :dispatch, #version = :version REMOVE #due",
        };
        let bound = [
            (":dispatch", attribute(&outgoing.dispatch)?),
            (":version", number(outgoing.version)),
            (":from_version", number(outgoing.version.saturating_sub(1))),
        ];
        let update = self
            .client
            .update_item()
            .table_name(&self.tables.events)
            .key(ID, text(id))
            .update_expression(expression)
            .condition_expression(IS_UNCHANGED)
            .set_expression_attribute_names(names_in(&[expression, IS_UNCHANGED]))
            .set_expression_attribute_values(values(bound.into_iter().chain(due)));
        Ok(conditional(update.send().await)?.is_written().then_some(id))
    }

    /// Pages past those that are still to be sent. Empty only if nothing else was made by `until`.
    async fn oldest_settled(&self, until: Timestamp) -> Result<Vec<Outgoing>, StoreError> {
        let (mut after, mut limit) = (None, EVENTS_PER_DELETE);
        loop {
            let (positions, direction) = (between(after, until), Direction::OldestFirst);
            let old = Span { table: &self.tables.events, index: &BY_TIME, positions, direction };
            let Page { items, next } = self.query_shards(old, limit / 4, limit, read_event).await?;
            let settled = items.into_iter().filter(|outgoing| outgoing.due_at().is_none());
            let settled = Vec::from_iter(settled.take(EVENTS_PER_DELETE));
            if !settled.is_empty() || next.is_none() {
                return Ok(settled);
            }
            (after, limit) = (next, EVENTS_PER_SKIP);
        }
    }

    /// Leaves an event that has been resent since the index showed it.
    async fn delete_event(&self, outgoing: &Outgoing) -> Result<bool, StoreError> {
        let delete = self
            .client
            .delete_item()
            .table_name(&self.tables.events)
            .key(ID, text(outgoing.event.id))
            .condition_expression(IS_UNCHANGED)
            .set_expression_attribute_names(names_in(&[IS_UNCHANGED]))
            .set_expression_attribute_values(values([(":from_version", number(outgoing.version))]));
        Ok(conditional(delete.send().await)?.is_written())
    }
}
