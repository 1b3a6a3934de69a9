//! Creating the tables, for `payonce init` and the embedded store. Safe to repeat.

use std::collections::BTreeSet;
use std::time::Duration;

use aws_sdk_dynamodb::error::ProvideErrorMetadata;
use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, GlobalSecondaryIndex, KeySchemaElement, KeyType, Projection,
    ProjectionType, ScalarAttributeType, TableStatus, TimeToLiveSpecification, TimeToLiveStatus,
};

use super::DynamoStore;
use super::items::{ID, TTL};
use super::tables::{BY_ACCOUNT, BY_DUE, BY_PARENT, Index};
use crate::store::StoreError;

/// DynamoDB takes seconds to create a table, and now and then minutes.
const MAX_POLLS: u32 = 300;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

impl DynamoStore {
    pub(crate) async fn create_tables(&self) -> Result<(), StoreError> {
        let tables: [(&str, &[Index]); 4] = [
            (&self.tables.payments, &[BY_ACCOUNT, BY_PARENT, BY_DUE]),
            (&self.tables.idempotency, &[]),
            (&self.tables.parked, &[BY_DUE]),
            // Last, because `probe` takes this table as the sign that all exist.
            (&self.tables.accounts, &[]),
        ];
        for (table, indexes) in tables {
            if self.create_table(table, indexes).await? {
                self.await_table(table).await?;
            }
        }
        self.enable_ttl().await
    }

    /// Says whether the table may still be unusable.
    async fn create_table(&self, table: &str, indexes: &[Index]) -> Result<bool, StoreError> {
        // A read is quick however large the table is, which describing it is not.
        if self.get(table, "-").await.is_ok() {
            return Ok(false);
        }
        let mut create = self
            .client
            .create_table()
            .table_name(table)
            .billing_mode(BillingMode::PayPerRequest)
            .key_schema(key(ID, KeyType::Hash)?);
        let index_keys = indexes.iter().flat_map(|index| [index.partition, index.sort]);
        for name in index_keys.chain([ID]).collect::<BTreeSet<_>>() {
            let is_number = name == BY_DUE.partition;
            let kind = if is_number { ScalarAttributeType::N } else { ScalarAttributeType::S };
            let attribute = AttributeDefinition::builder().attribute_name(name);
            create = create.attribute_definitions(attribute.attribute_type(kind).build()?);
        }
        for index in indexes {
            create = create.global_secondary_indexes(secondary_index(index)?);
        }
        match create.send().await {
            Err(error) if error.code() != Some("ResourceInUseException") => Err(error.into()),
            _ => Ok(true),
        }
    }

    async fn await_table(&self, table: &str) -> Result<(), StoreError> {
        for _ in 0..MAX_POLLS {
            let status = match self.client.describe_table().table_name(table).send().await {
                Ok(reply) => reply.table.and_then(|table| table.table_status),
                // A new table can be unknown for a moment.
                Err(error) if error.code() == Some("ResourceNotFoundException") => None,
                Err(error) => return Err(error.into()),
            };
            if matches!(status, Some(TableStatus::Active | TableStatus::Updating)) {
                return Ok(());
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Err(StoreError::Unknown(format!("{table} is not ready yet; run `payonce init` again")))
    }

    /// Describes first, because turning TTL on twice is an error.
    async fn enable_ttl(&self) -> Result<(), StoreError> {
        let table = &self.tables.idempotency;
        let reply = self.client.describe_time_to_live().table_name(table).send().await?;
        let status = reply.time_to_live_description.and_then(|ttl| ttl.time_to_live_status);
        if !matches!(status, Some(TimeToLiveStatus::Enabled | TimeToLiveStatus::Enabling)) {
            let ttl =
                TimeToLiveSpecification::builder().attribute_name(TTL).enabled(true).build()?;
            let update = self.client.update_time_to_live().table_name(table);
            update.time_to_live_specification(ttl).send().await?;
        }
        Ok(())
    }
}

fn key(name: &str, role: KeyType) -> Result<KeySchemaElement, StoreError> {
    Ok(KeySchemaElement::builder().attribute_name(name).key_type(role).build()?)
}

fn secondary_index(index: &Index) -> Result<GlobalSecondaryIndex, StoreError> {
    let keys_only = index.name == BY_DUE.name;
    let projected = if keys_only { ProjectionType::KeysOnly } else { ProjectionType::All };
    let index = GlobalSecondaryIndex::builder()
        .index_name(index.name)
        .key_schema(key(index.partition, KeyType::Hash)?)
        .key_schema(key(index.sort, KeyType::Range)?)
        .projection(Projection::builder().projection_type(projected).build());
    Ok(index.build()?)
}
