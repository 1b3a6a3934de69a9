//! Creating the tables and indexes that are missing, for `payonce init` and the embedded store.
//! Safe to repeat, to run twice at once, and to run while payments go on.

use std::collections::BTreeSet;
use std::time::Duration;

use aws_sdk_dynamodb::error::ProvideErrorMetadata;
use aws_sdk_dynamodb::types::{
    AttributeDefinition, BillingMode, CreateGlobalSecondaryIndexAction, GlobalSecondaryIndex,
    GlobalSecondaryIndexUpdate, IndexStatus, KeySchemaElement, KeyType, Projection, ProjectionType,
    ScalarAttributeType, TableDescription, TableStatus, TimeToLiveSpecification, TimeToLiveStatus,
};

use super::DynamoStore;
use super::items::{ID, SORT, TTL, key as item_key, number, side_key, text};
use super::tables::{
    BY_ACCOUNT, BY_DUE, BY_PARENT, BY_PROVIDER_ID, BY_REFERENCE, BY_TIME, Index, PARKED_BY_ACCOUNT,
};
use crate::ledger::SideKey;
use crate::store::StoreError;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// DynamoDB takes seconds to create a table, and now and then minutes.
const MAX_TABLE_POLLS: u32 = 300;
/// An index on an existing table takes minutes even if it stays empty, and longer on a large table.
const MAX_INDEX_POLLS: u32 = 3_600;

impl DynamoStore {
    pub(crate) async fn create_tables(&self) -> Result<(), StoreError> {
        let tables: [(&str, &[Index]); 6] = [
            (&self.tables.payments, &[BY_ACCOUNT, BY_PARENT, BY_DUE, BY_PROVIDER_ID, BY_REFERENCE]),
            (&self.tables.idempotency, &[]),
            (&self.tables.parked, &[BY_DUE, PARKED_BY_ACCOUNT]),
            (&self.tables.events, &[BY_ACCOUNT, BY_TIME, BY_DUE]),
            (&self.tables.accounts, &[BY_DUE]),
            // Last, because `check_tables` takes it as the sign that all are up to date.
            (&self.tables.side_rows, &[]),
        ];
        for (table, indexes) in tables {
            if self.create_table(table, indexes).await? {
                self.await_table(table).await?;
            }
            for index in indexes {
                if !self.can_query(table, index).await? {
                    self.add_index(table, index).await?;
                }
            }
        }
        self.enable_ttl().await
    }

    /// Fails if the tables cannot be reached, or are as an earlier release made them.
    pub(crate) async fn check_tables(&self) -> Result<(), StoreError> {
        self.probe().await?;
        // A stack's update does not wait for an index to be built.
        if self.has_side_rows().await? && self.can_query(&self.tables.accounts, &BY_DUE).await? {
            return Ok(());
        }
        Err(StoreError::Fatal(
            "the tables are those of an earlier payonce, or are still being made; run `payonce \
             init`, or `sam deploy` if they belong to a stack"
                .to_owned(),
        ))
    }

    pub(crate) async fn has_a_ledger(&self) -> Result<bool, StoreError> {
        self.has_table(&self.tables.accounts).await
    }

    pub(crate) async fn has_side_rows(&self) -> Result<bool, StoreError> {
        self.has_table(&self.tables.side_rows).await
    }

    /// A read is quick however large the table is, which describing it is not.
    pub(super) async fn has_table(&self, table: &str) -> Result<bool, StoreError> {
        let nothing = SideKey { partition: "-".to_owned(), sort: "-".to_owned() };
        let key = if table == self.tables.side_rows { side_key(&nothing) } else { item_key("-") };
        match self.client.get_item().table_name(table).set_key(Some(key)).send().await {
            Err(error) if error.code() == Some("ResourceNotFoundException") => Ok(false),
            reply => Ok(reply.map(|_| true)?),
        }
    }

    /// Says whether the table may still be unusable.
    async fn create_table(&self, table: &str, indexes: &[Index]) -> Result<bool, StoreError> {
        if self.has_table(table).await? {
            return Ok(false);
        }
        let mut create = self
            .client
            .create_table()
            .table_name(table)
            .billing_mode(BillingMode::PayPerRequest)
            .key_schema(key(ID, KeyType::Hash)?);
        let sort = (table == self.tables.side_rows).then_some(SORT);
        if let Some(sort) = sort {
            create = create.key_schema(key(sort, KeyType::Range)?);
        }
        let index_keys = indexes.iter().flat_map(|index| [index.partition, index.sort]);
        for name in index_keys.chain([ID]).chain(sort).collect::<BTreeSet<_>>() {
            create = create.attribute_definitions(attribute(name)?);
        }
        for index in indexes {
            let index = GlobalSecondaryIndex::builder()
                .index_name(index.name)
                .set_key_schema(Some(keys_of(index)?))
                .projection(projection_of(index));
            create = create.global_secondary_indexes(index.build()?);
        }
        match create.send().await {
            Err(error) if error.code() != Some("ResourceInUseException") => Err(error.into()),
            _ => Ok(true),
        }
    }

    async fn await_table(&self, table: &str) -> Result<(), StoreError> {
        for _ in 0..MAX_TABLE_POLLS {
            let status = self.describe(table).await?.and_then(|table| table.table_status);
            if matches!(status, Some(TableStatus::Active | TableStatus::Updating)) {
                return Ok(());
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Err(StoreError::Unknown(format!("{table} is not ready yet; run `payonce init` again")))
    }

    /// `None` is no error, since a new table can be unknown for a moment.
    async fn describe(&self, table: &str) -> Result<Option<TableDescription>, StoreError> {
        match self.client.describe_table().table_name(table).send().await {
            Ok(reply) => Ok(reply.table),
            Err(error) if error.code() == Some("ResourceNotFoundException") => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// DynamoDB refuses to query an index that is missing or still being built.
    async fn can_query(&self, table: &str, index: &Index) -> Result<bool, StoreError> {
        let nothing = if is_number(index.partition) { number(-1) } else { text("-") };
        let query = self
            .client
            .query()
            .table_name(table)
            .index_name(index.name)
            .key_condition_expression("#partition = :nothing")
            .expression_attribute_names("#partition", index.partition)
            .expression_attribute_values(":nothing", nothing);
        let Err(error) = query.limit(1).send().await else { return Ok(true) };
        match error.code() {
            Some("ValidationException" | "ResourceNotFoundException") => Ok(false),
            _ => Err(error.into()),
        }
    }

    /// Returns once the index is built. A table takes one change at a time, so it first waits for
    /// any that is under way.
    async fn add_index(&self, table: &str, index: &Index) -> Result<(), StoreError> {
        let name = index.name;
        tracing::info!("adding the index {name} to {table}");
        let mut asked = false;
        for _ in 0..MAX_INDEX_POLLS {
            let described = self.describe(table).await?;
            match described.as_ref().and_then(|table| status_of(index, table)) {
                Some(IndexStatus::Active) => return Ok(()),
                // A description can lag behind the request, which must not be sent twice.
                None if !asked && described.as_ref().is_some_and(is_at_rest) => {
                    asked = self.ask_for_index(table, index).await?;
                    if asked {
                        continue;
                    }
                }
                _ => {}
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Err(StoreError::Fatal(format!(
            "the index {name} of {table} is not built yet; run `payonce init` again to keep waiting"
        )))
    }

    /// Says whether the index is on its way. If not, another change to the table came first.
    async fn ask_for_index(&self, table: &str, index: &Index) -> Result<bool, StoreError> {
        let create = CreateGlobalSecondaryIndexAction::builder()
            .index_name(index.name)
            .set_key_schema(Some(keys_of(index)?))
            .projection(projection_of(index));
        let update = self
            .client
            .update_table()
            .table_name(table)
            .attribute_definitions(attribute(index.partition)?)
            .attribute_definitions(attribute(index.sort)?)
            .global_secondary_index_updates(
                GlobalSecondaryIndexUpdate::builder().create(create.build()?).build(),
            );
        let Err(error) = update.send().await else { return Ok(true) };
        if error.code() == Some("ResourceInUseException") {
            return Ok(false);
        }
        // Another `init` may have asked first. Only the table tells that from a real refusal.
        match self.describe(table).await? {
            Some(table) if status_of(index, &table).is_some() => Ok(true),
            _ => Err(error.into()),
        }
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

fn status_of(index: &Index, table: &TableDescription) -> Option<IndexStatus> {
    let mut indexes = table.global_secondary_indexes().iter();
    indexes.find(|found| found.index_name() == Some(index.name))?.index_status.clone()
}

fn is_at_rest(table: &TableDescription) -> bool {
    let mut indexes = table.global_secondary_indexes().iter();
    table.table_status == Some(TableStatus::Active)
        && indexes.all(|index| index.index_status == Some(IndexStatus::Active))
}

fn is_number(attribute: &str) -> bool {
    attribute == BY_DUE.partition
}

fn attribute(name: &str) -> Result<AttributeDefinition, StoreError> {
    let kind = if is_number(name) { ScalarAttributeType::N } else { ScalarAttributeType::S };
    Ok(AttributeDefinition::builder().attribute_name(name).attribute_type(kind).build()?)
}

fn key(name: &str, role: KeyType) -> Result<KeySchemaElement, StoreError> {
    Ok(KeySchemaElement::builder().attribute_name(name).key_type(role).build()?)
}

fn keys_of(index: &Index) -> Result<Vec<KeySchemaElement>, StoreError> {
    Ok(vec![key(index.partition, KeyType::Hash)?, key(index.sort, KeyType::Range)?])
}

fn projection_of(index: &Index) -> Projection {
    let projected = if index.has_items { ProjectionType::All } else { ProjectionType::KeysOnly };
    Projection::builder().projection_type(projected).build()
}
