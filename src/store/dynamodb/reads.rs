//! Consistent reads of items by their keys.

use std::collections::HashMap;
use std::time::Duration;

use aws_sdk_dynamodb::types::KeysAndAttributes;
use futures_util::future::try_join_all;

use super::DynamoStore;
use super::items::{Item, key, read_versioned, side_key};
use crate::ledger::{ReadSet, RowKey};
use crate::store::StoreError;

const KEYS_PER_CALL: usize = 100;
/// A reply may leave keys for later, which is throttling. Each pause is twice the last.
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(80);

/// A table, and the key of an item in it.
pub(super) type Address<'a> = (&'a str, Item);

impl DynamoStore {
    pub(super) fn address_of(&self, row: &RowKey) -> Address<'_> {
        match row {
            RowKey::Account(id) => (&self.tables.accounts, key(id)),
            RowKey::Record(id) => (&self.tables.payments, key(id)),
            RowKey::Side(side) => (&self.tables.side_rows, side_key(side)),
        }
    }

    pub(super) async fn read_rows(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        let addresses = Vec::from_iter(keys.iter().map(|key| self.address_of(key)));
        let items = self.get_all(&addresses).await?;
        let rows = std::iter::zip(keys, items).filter_map(|(key, item)| Some((key, item?)));
        let rows: Vec<_> =
            rows.map(|(key, it)| read_versioned(key, it)).collect::<Result<_, _>>()?;
        Ok(ReadSet::of(keys, rows))
    }

    pub(super) async fn get(
        &self,
        table: &str,
        id: impl ToString,
    ) -> Result<Option<Item>, StoreError> {
        self.get_one(&(table, key(id))).await
    }

    /// What is at each address, in order.
    pub(super) async fn get_all(
        &self,
        addresses: &[Address<'_>],
    ) -> Result<Vec<Option<Item>>, StoreError> {
        if let [only] = addresses {
            return Ok(vec![self.get_one(only).await?]);
        }
        let calls = addresses.chunks(KEYS_PER_CALL).map(|some| self.get_batch(some));
        Ok(try_join_all(calls).await?.into_iter().flatten().collect())
    }

    async fn get_one(&self, (table, key): &Address<'_>) -> Result<Option<Item>, StoreError> {
        let read = self.client.get_item().table_name(*table).set_key(Some(key.clone()));
        Ok(read.consistent_read(true).send().await?.item)
    }

    async fn get_batch(&self, addresses: &[Address<'_>]) -> Result<Vec<Option<Item>>, StoreError> {
        let mut wanted: HashMap<String, Vec<Item>> = HashMap::new();
        for (table, key) in addresses {
            wanted.entry((*table).to_owned()).or_default().push(key.clone());
        }
        let mut found = vec![None; addresses.len()];
        let mut pause = FIRST_PAUSE;
        loop {
            let asked: usize = wanted.values().map(Vec::len).sum();
            let mut read = self.client.batch_get_item();
            for (table, keys) in wanted {
                let keys = KeysAndAttributes::builder().set_keys(Some(keys)).consistent_read(true);
                read = read.request_items(table, keys.build()?);
            }
            let reply = read.send().await?;
            for (table, items) in reply.responses.unwrap_or_default() {
                for item in items {
                    let is_its = |(its_table, key): &Address<'_>| {
                        *its_table == table
                            && key.iter().all(|(name, it)| item.get(name) == Some(it))
                    };
                    let stray = || StoreError::Fatal(format!("{table} gave an item unasked"));
                    let index = addresses.iter().position(is_its).ok_or_else(stray)?;
                    found[index] = Some(item);
                }
            }
            let left = reply.unprocessed_keys.unwrap_or_default().into_iter();
            wanted = left.map(|(table, left)| (table, left.keys)).collect();
            wanted.retain(|_, keys| !keys.is_empty());
            match wanted.values().map(Vec::len).sum::<usize>() {
                0 => return Ok(found),
                // To start again after any progress would throw it away.
                left if left == asked => return Err(StoreError::Busy),
                _ => tokio::time::sleep(pause).await,
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}
