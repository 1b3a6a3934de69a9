//! Deleting expired claims where no TTL does, as on the embedded engine.
//!
//! The table has no index by expiry, which every payment would pay for. So sweeps walk through the
//! table, a page in each call, and rest for a day when they have reached its end.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{Delete, TransactWriteItem};

use super::DynamoStore;
use super::expression::{names_in, values};
use super::items::{ID, Item, TTL, number, read_attribute, text};
use crate::clock::Timestamp;
use crate::store::{Deleted, Page, StoreError};

/// They fit one transaction, and a payment that waits behind it is not held up for long.
const ROWS_PER_CALL: usize = 100;
const REST: Duration = Duration::from_secs(24 * 60 * 60);
/// A request may have claimed the key again since the row was read.
const HAS_EXPIRED: &str = "#ttl <= :now_seconds";

#[derive(Default)]
pub(super) struct Walk(Mutex<Place>);

#[derive(Clone, Default)]
enum Place {
    #[default]
    Start,
    After(String),
    RestingSince(Timestamp),
}

impl Walk {
    fn place(&self) -> MutexGuard<'_, Place> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl DynamoStore {
    /// For an engine that runs no TTL.
    pub(crate) fn deleting_expired_claims(self) -> Self {
        Self { expired_claims: Some(Walk::default()), ..self }
    }

    /// Deletes the expired rows of the next page.
    pub(super) async fn walk_on(&self, walk: &Walk, now: Timestamp) -> Result<Deleted, StoreError> {
        let after = match walk.place().clone() {
            Place::RestingSince(then) if now.since(then) < REST => return Ok(Deleted::default()),
            Place::Start | Place::RestingSince(_) => None,
            Place::After(id) => Some(id),
        };
        let id_if_expired = |item: Item| {
            let ttl =
                read_attribute::<Option<i64>>(&item, TTL)?.filter(|ttl| *ttl <= now.seconds());
            ttl.map(|_| read_attribute::<String>(&item, ID)).transpose()
        };
        let table = &self.tables.idempotency;
        let Page { items, next } = self.scan(table, after, ROWS_PER_CALL, id_if_expired).await?;
        let expired: Vec<_> = items.into_iter().flatten().collect();
        if !expired.is_empty() {
            self.delete_claims(&expired, now).await?;
        }
        let has_more = next.is_some();
        *walk.place() = next.map_or(Place::RestingSince(now), Place::After);
        Ok(Deleted { count: expired.len(), has_more })
    }

    async fn delete_claims(&self, ids: &[String], now: Timestamp) -> Result<(), StoreError> {
        let mut transaction = self.client.transact_write_items();
        for id in ids {
            let delete = Delete::builder()
                .table_name(&self.tables.idempotency)
                .key(ID, text(id))
                .condition_expression(HAS_EXPIRED)
                .set_expression_attribute_names(names_in(&[HAS_EXPIRED]))
                .set_expression_attribute_values(values([(":now_seconds", number(now.seconds()))]));
            transaction = transaction
                .transact_items(TransactWriteItem::builder().delete(delete.build()?).build());
        }
        transaction.send().await.map(drop).map_err(|error| match error.as_service_error() {
            // The next try reads the page again.
            Some(TransactWriteItemsError::TransactionCanceledException(_)) => StoreError::Busy,
            _ => error.into(),
        })
    }
}
