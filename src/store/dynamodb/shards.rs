//! Reads a sharded index as one list. It has 16 partitions, so that no single one takes every
//! hold's or every event's write.

use std::cmp::Ordering;

use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;

use super::DynamoStore;
use super::items::{ID, Item, number, read_attribute};
use super::lists::{Span, between};
use super::tables::BY_DUE;
use crate::clock::Timestamp;
use crate::ledger::Position;
use crate::store::{Direction, Page, StoreError};

const SHARDS: u8 = 16;

impl DynamoStore {
    pub(super) async fn due<Id: DeserializeOwned>(
        &self,
        table: &str,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Id, Position>, StoreError> {
        let (positions, direction) = (between(after, now), Direction::OldestFirst);
        let queue = Span { table, index: &BY_DUE, positions, direction };
        // Ids spread evenly, so asking each shard for a whole page would read everything 16 times.
        let per_shard = limit.div_ceil(SHARDS.into());
        self.query_shards(queue, per_shard, limit, |item| read_attribute(&item, ID)).await
    }

    /// Up to `limit` items in order, from up to `per_shard` of each partition.
    pub(super) async fn query_shards<T>(
        &self,
        span: Span<'_>,
        per_shard: usize,
        limit: usize,
        read: impl Fn(Item) -> Result<T, StoreError> + Copy,
    ) -> Result<Page<T, Position>, StoreError> {
        let Span { index, direction, .. } = span;
        let shards = try_join_all((0..SHARDS).map(|shard| {
            self.query(span.clone(), number(shard), per_shard, move |item| {
                Ok((read_attribute::<Position>(&item, index.sort)?, read(item)?))
            })
        }))
        .await?;
        let order = |one: &Position, other: &Position| match direction {
            Direction::OldestFirst => one.cmp(other),
            Direction::NewestFirst => other.cmp(one),
        };

        // Past the point where any shard stopped, the merged list would have gaps.
        let mut next = shards.iter().filter_map(|shard| shard.next).min_by(order);
        let mut found: Vec<_> = shards.into_iter().flat_map(|shard| shard.items).collect();
        found.retain(|(at, _)| next.is_none_or(|stop| order(at, &stop) != Ordering::Greater));
        found.sort_unstable_by(|(one, _), (other, _)| order(one, other));
        if found.len() > limit {
            found.truncate(limit);
            next = found.last().map(|(position, _)| *position);
        }
        Ok(Page { items: found.into_iter().map(|(_, item)| item).collect(), next })
    }
}
