//! The parked table.

use async_trait::async_trait;

use super::DynamoStore;
use super::errors::{Conditional, conditional};
use super::expression::{IS_ABSENT, names_in, values};
use super::items::{ID, number, parked_item, read_parked, text};
use crate::clock::Timestamp;
use crate::ledger::{ParkedId, Position};
use crate::store::{Page, Parked, Parking, StoreError};

#[async_trait]
impl Parking for DynamoStore {
    async fn park(&self, parked: &Parked) -> Result<bool, StoreError> {
        let put = self
            .client
            .put_item()
            .table_name(&self.tables.parked)
            .set_item(Some(parked_item(parked)?))
            .condition_expression(IS_ABSENT)
            .set_expression_attribute_names(names_in(&[IS_ABSENT]));
        Ok(matches!(conditional(put.send().await)?, Conditional::Written(_)))
    }

    async fn reschedule(&self, parked: &Parked) -> Result<(), StoreError> {
        const IS_PRESENT: &str = "attribute_exists(#id)";
        const RESCHEDULE: &str =
            "SET #reason = :reason, #tries = :tries, #next_try = :next_try, #due = :due";
        let update = self
            .client
            .update_item()
            .table_name(&self.tables.parked)
            .key(ID, text(parked.id))
            .update_expression(RESCHEDULE)
            .condition_expression(IS_PRESENT)
            .set_expression_attribute_names(names_in(&[RESCHEDULE, IS_PRESENT]))
            .set_expression_attribute_values(values([
                (":reason", text(&parked.reason)),
                (":tries", number(parked.tries)),
                (":next_try", number(parked.next_try.micros())),
                (":due", text(parked.id.at(parked.next_try))),
            ]));
        conditional(update.send().await).map(drop)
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

    async fn due_parked(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<ParkedId, Position>, StoreError> {
        self.due(&self.tables.parked, now, after, limit).await
    }
}
