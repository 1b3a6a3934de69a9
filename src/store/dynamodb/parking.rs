//! The parked table.

use async_trait::async_trait;

use super::DynamoStore;
use super::errors::conditional;
use super::expression::{IS_ABSENT, names_in};
use super::items::{ID, parked_item, read_attribute, read_parked, text};
use super::lists::{Span, between};
use super::tables::PARKED_BY_ACCOUNT;
use crate::clock::Timestamp;
use crate::ledger::{AccountId, ParkedId, Position};
use crate::store::{Direction, Page, Parked, Parking, StoreError};

impl DynamoStore {
    async fn put_parked(&self, parked: &Parked, condition: &str) -> Result<bool, StoreError> {
        let put = self
            .client
            .put_item()
            .table_name(&self.tables.parked)
            .set_item(Some(parked_item(parked)?))
            .condition_expression(condition)
            .set_expression_attribute_names(names_in(&[condition]));
        Ok(conditional(put.send().await)?.is_written())
    }
}

#[async_trait]
impl Parking for DynamoStore {
    async fn park(&self, parked: &Parked) -> Result<bool, StoreError> {
        self.put_parked(parked, IS_ABSENT).await
    }

    async fn repark(&self, parked: &Parked) -> Result<(), StoreError> {
        self.put_parked(parked, "attribute_exists(#id)").await.map(drop)
    }

    async fn unpark(&self, id: ParkedId) -> Result<(), StoreError> {
        self.client.delete_item().table_name(&self.tables.parked).key(ID, text(id)).send().await?;
        Ok(())
    }

    async fn parked(&self, id: ParkedId) -> Result<Option<Parked>, StoreError> {
        self.get(&self.tables.parked, id).await?.map(read_parked).transpose()
    }

    async fn all_parked(
        &self,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<Parked, ParkedId>, StoreError> {
        self.scan(&self.tables.parked, after, limit, read_parked).await
    }

    async fn parked_on(
        &self,
        account: &AccountId,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<ParkedId, ParkedId>, StoreError> {
        let span = Span {
            table: &self.tables.parked,
            index: &PARKED_BY_ACCOUNT,
            positions: between(after.map(|id| id.at(Timestamp::EPOCH)), Timestamp::EPOCH),
            direction: Direction::OldestFirst,
        };
        let Page { items, next } =
            self.query(span, text(account), limit, |item| read_attribute(&item, ID)).await?;
        Ok(Page { items, next: next.map(ParkedId::from) })
    }

    async fn due_parked(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<ParkedId, Position>, StoreError> {
        self.due(&self.tables.parked, now, after, limit).await
    }
}
