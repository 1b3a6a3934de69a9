//! Scans of a table, and queries of an index by position.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use aws_sdk_dynamodb::types::AttributeValue;
use serde::de::DeserializeOwned;

use super::DynamoStore;
use super::expression::{names_in, values};
use super::items::{
    ID, Item, SORT, amendments_partition, inspect_account, key, read_account, read_attribute,
    read_record, read_side_key, read_side_row, side_key, text,
};
use super::tables::{BY_ACCOUNT, BY_PARENT, BY_PROVIDER_ID, BY_REFERENCE, Index};
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountId, Group, Grouping, Position, ProviderId, Record, RecordId, Reference,
    SideKey, SideRow, Total, Totals,
};
use crate::store::{Direction, History, Inspected, Lists, Page, StoreError};

/// About half of the megabyte at which DynamoDB ends a page. Tests get short stretches, so that
/// each of them crosses a few.
const RECORDS_PER_STRETCH: usize = if cfg!(test) { 7 } else { 500 };

/// A run of positions in an index.
#[derive(Clone)]
pub(super) struct Span<'a> {
    pub(super) table: &'a str,
    pub(super) index: &'a Index,
    /// `None` when nothing is left to read.
    pub(super) positions: Option<RangeInclusive<Position>>,
    pub(super) direction: Direction,
}

/// From just past a cursor up to and including a time.
pub(super) fn between(
    after: Option<Position>,
    until: Timestamp,
) -> Option<RangeInclusive<Position>> {
    let first = after.map_or(Some(Position::first_at(Timestamp::EPOCH)), Position::next)?;
    Some(first..=Position::last_at(until)).filter(|range| !range.is_empty())
}

impl DynamoStore {
    pub(super) async fn scan<T, Id: DeserializeOwned + ToString>(
        &self,
        table: &str,
        after: Option<Id>,
        limit: usize,
        read: impl Fn(Item) -> Result<T, StoreError>,
    ) -> Result<Page<T, Id>, StoreError> {
        self.scan_from(table, after.map(key), limit, read, |key| read_attribute(key, ID)).await
    }

    async fn scan_from<T, Cursor>(
        &self,
        table: &str,
        after: Option<Item>,
        limit: usize,
        read: impl Fn(Item) -> Result<T, StoreError>,
        cursor_in: fn(&Item) -> Result<Cursor, StoreError>,
    ) -> Result<Page<T, Cursor>, StoreError> {
        let scan = self
            .client
            .scan()
            .table_name(table)
            .consistent_read(true)
            .limit(limit.try_into().unwrap_or(i32::MAX))
            .set_exclusive_start_key(after);
        let reply = scan.send().await?;
        page(reply.items, reply.last_evaluated_key, read, cursor_in)
    }

    pub(super) async fn query<T>(
        &self,
        span: Span<'_>,
        partition: AttributeValue,
        limit: usize,
        read: impl Fn(Item) -> Result<T, StoreError>,
    ) -> Result<Page<T, Position>, StoreError> {
        let Some(positions) = span.positions else {
            return Ok(Page::empty());
        };
        let Index { name, partition: partition_key, sort, .. } = span.index;
        let condition =
            format!("#{partition_key} = :partition AND #{sort} BETWEEN :first AND :last");
        let query = self
            .client
            .query()
            .table_name(span.table)
            .index_name(*name)
            .set_expression_attribute_names(names_in(&[&condition]))
            .key_condition_expression(condition)
            .set_expression_attribute_values(values([
                (":partition", partition),
                (":first", text(positions.start())),
                (":last", text(positions.end())),
            ]))
            .scan_index_forward(span.direction == Direction::OldestFirst)
            .limit(limit.try_into().unwrap_or(i32::MAX));
        let reply = query.send().await?;
        page(reply.items, reply.last_evaluated_key, read, |key| read_attribute(key, sort))
    }

    /// The records in one partition of an index, oldest first.
    async fn records_under(
        &self,
        index: &Index,
        partition: AttributeValue,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let (positions, direction) = (between(after, Timestamp::MAX), Direction::OldestFirst);
        let span = Span { table: &self.tables.payments, index, positions, direction };
        self.query(span, partition, limit, read_record).await
    }
}

fn page<T, Cursor>(
    items: Option<Vec<Item>>,
    last_key: Option<Item>,
    read: impl Fn(Item) -> Result<T, StoreError>,
    cursor_in: impl Fn(&Item) -> Result<Cursor, StoreError>,
) -> Result<Page<T, Cursor>, StoreError> {
    let last_key = last_key.filter(|key| !key.is_empty());
    Ok(Page {
        items: items.into_iter().flatten().map(read).collect::<Result<_, _>>()?,
        next: last_key.as_ref().map(cursor_in).transpose()?,
    })
}

#[async_trait]
impl Lists for DynamoStore {
    async fn all_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError> {
        self.scan(&self.tables.accounts, after.cloned(), limit, read_account).await
    }

    async fn inspect_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Inspected, AccountId>, StoreError> {
        self.scan(&self.tables.accounts, after.cloned(), limit, inspect_account).await
    }

    async fn all_records(
        &self,
        after: Option<RecordId>,
        limit: usize,
    ) -> Result<Page<Record, RecordId>, StoreError> {
        self.scan(&self.tables.payments, after, limit, read_record).await
    }

    async fn all_side_rows(
        &self,
        after: Option<&SideKey>,
        limit: usize,
    ) -> Result<Page<SideRow, SideKey>, StoreError> {
        let (table, after) = (&self.tables.side_rows, after.map(side_key));
        self.scan_from(table, after, limit, read_side_row, read_side_key).await
    }

    async fn side_rows_in(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<SideRow, String>, StoreError> {
        let condition = "#id = :partition";
        let start = after.map(|sort| SideKey { partition: partition.into(), sort: sort.into() });
        let query = self
            .client
            .query()
            .table_name(&self.tables.side_rows)
            .consistent_read(true)
            .set_expression_attribute_names(names_in(&[condition]))
            .key_condition_expression(condition)
            .set_expression_attribute_values(values([(":partition", text(partition))]))
            .set_exclusive_start_key(start.as_ref().map(side_key))
            .limit(limit.try_into().unwrap_or(i32::MAX));
        let reply = query.send().await?;
        page(reply.items, reply.last_evaluated_key, read_side_row, |key| read_attribute(key, SORT))
    }

    async fn history(
        &self,
        history: &History,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let span = Span {
            table: &self.tables.payments,
            index: &BY_ACCOUNT,
            positions: history.remaining(after),
            direction: history.direction,
        };
        self.query(span, text(&history.account), limit, read_record).await
    }

    async fn amendments(
        &self,
        account: &AccountId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let span = Span {
            table: &self.tables.payments,
            index: &BY_ACCOUNT,
            positions: History::whole(account.clone(), Direction::NewestFirst).remaining(after),
            direction: Direction::NewestFirst,
        };
        self.query(span, text(amendments_partition(account)), limit, read_record).await
    }

    async fn children(
        &self,
        parent: RecordId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.records_under(&BY_PARENT, text(parent), after, limit).await
    }

    async fn records_of_provider_id(
        &self,
        id: &ProviderId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.records_under(&BY_PROVIDER_ID, text(id), after, limit).await
    }

    async fn records_of_reference(
        &self,
        reference: &Reference,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.records_under(&BY_REFERENCE, text(reference), after, limit).await
    }

    /// DynamoDB cannot add, so the records come here.
    async fn totals(
        &self,
        history: &History,
        by: &Grouping,
        after: Option<Position>,
    ) -> Result<Page<(Group, Total), Position>, StoreError> {
        let Page { items, next } = self.history(history, after, RECORDS_PER_STRETCH).await?;
        let totals = Totals::of(items.iter().map(|record| &record.entry), by);
        Ok(Page { items: totals.into_rows(), next })
    }

    async fn due_holds(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<RecordId, Position>, StoreError> {
        self.due(&self.tables.payments, now, after, limit).await
    }

    async fn due_accounts(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<AccountId, Position>, StoreError> {
        self.due(&self.tables.accounts, now, after, limit).await
    }
}
