//! Finding records by a provider's id.
//!
//! Two ways add up. An index has every record that names the id, but it may lag, and on DynamoDB
//! it lacks records in format 1. The keys that are made from the id are read consistently in
//! any format, and also find a dismissal, which names no id.

use super::Service;
use crate::ledger::{Key, Position, ProviderId, Record, RecordId};
use crate::providers::{self, keys};
use crate::store::{Page, StoreError};

impl Service {
    /// One page of the records of a provider's payment, invoice, refund or dispute, oldest first.
    pub(crate) async fn records_of_provider_id(
        &self,
        id: &ProviderId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let indexed = self.ask(|store| store.records_of_provider_id(id, after, limit)).await?;
        let Page { mut items, mut next } = indexed;
        let is_on_this_page = |record: &Record| {
            let position = record.entry.position();
            after.is_none_or(|seen| seen < position) && next.is_none_or(|last| position <= last)
        };
        // These come first, so that a record which is found twice is shown as it is now.
        items.splice(..0, self.under_keys_of(id).await?.into_iter().filter(is_on_this_page));
        items.sort_by_key(|record| record.entry.position());
        items.dedup_by_key(|record| record.entry.id);
        if items.len() > limit {
            items.truncate(limit);
            next = items.last().map(|record| record.entry.position());
        }
        Ok(Page { items, next })
    }

    async fn under_keys_of(&self, id: &ProviderId) -> Result<Vec<Record>, StoreError> {
        let ids: Vec<RecordId> =
            providers::keys_for(id.as_str()).iter().map(Key::record_id).collect();
        let mut found = self.some_records(&ids).await?;
        let payments: Vec<_> = found.iter().filter_map(payment_of_invoice).collect();
        // Paddle's chargebacks are keyed by their payment's id, and have ids of their own.
        found.retain(|record| {
            record.entry.provider.as_ref().is_none_or(|said| said.id == id.as_str())
                || payment_of_invoice(record).is_some()
        });
        for payment in payments {
            found.extend(self.record(payment).await?);
        }
        Ok(found)
    }
}

/// The void under an invoice's key names the payment, under whose key the deposit is.
fn payment_of_invoice(Record { entry, .. }: &Record) -> Option<RecordId> {
    let key = entry.key.as_ref().filter(|key| keys::topic(key) == Some("invoice"))?;
    Some(keys::paid(&key.space, &entry.provider.as_ref()?.id).record_id())
}
