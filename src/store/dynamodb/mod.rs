//! The ledger on DynamoDB, through the official SDK.
//!
//! A fresh payment is two calls, a conditional put and a transaction. A replay is the put and a read.
//! Every read of a table is consistent. Only the indexes lag.

mod action;
mod cancellation;
mod claims;
mod commit;
#[cfg(feature = "cli")]
mod copy;
#[cfg(feature = "cli")]
mod create;
mod credentials;
mod errors;
mod events;
mod expression;
#[cfg(feature = "cli")]
mod fence;
mod items;
mod lean;
mod lists;
mod parking;
mod reads;
mod shards;
mod tables;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::config::retry::RetryConfig;
use aws_sdk_dynamodb::config::{Builder, StalledStreamProtectionConfig};

pub(crate) use credentials::with_lasting_refreshes;
pub(crate) use tables::{TablePrefix, Tables};

use super::{Limits, StoreError};
use crate::ledger::plan::Capacity;
#[cfg(feature = "cli")]
use crate::store::copy::Fence;

/// DynamoDB takes any number of calls at once, and a transaction holds an account and 99 records.
pub(crate) const LIMITS: Limits = Limits {
    requests: 128,
    waiting: 2_048,
    // Some hundreds of commits a second. Many more could get a table throttled.
    spare_calls: 32,
    groups: 32,
    group_size: 99,
    slow_group: Some(Duration::from_millis(250)),
    // Of a transaction's 4 MB, most is left for accounts with many grants.
    capacity: Capacity { items: 100, text_bytes: 1_250_000 },
    has_shortcut: true,
    prefers_few_calls: false,
    lists_lag: true,
    // Together they last longer than a transaction, and cost less than one that fails.
    reads_after_a_conflict: 8,
};

/// The error codes of an engine in this process, whose messages are whole and name its file.
pub(super) const FILE_FAULT: &str = "PayonceFileFault";
pub(super) const FENCED: &str = "PayonceFenced";

/// What an engine in this process can do beyond DynamoDB's protocol.
#[async_trait]
pub(crate) trait LocalFiles: Send + Sync {
    async fn check_room(&self) -> Result<(), StoreError>;

    #[cfg(feature = "cli")]
    async fn fence(&self, fence: Fence) -> Result<(), StoreError>;
}

pub(crate) struct DynamoStore {
    client: Client,
    tables: Tables,
    limits: Limits,
    pub(super) keeps_claims: bool,
    pub(super) files: Option<Arc<dyn LocalFiles>>,
}

impl DynamoStore {
    pub(crate) fn new(config: Builder, prefix: &TablePrefix, limits: Limits) -> Self {
        // The budget is the one retry layer: the SDK would hide an attempt whose fate is unknown.
        let config = config
            .retry_config(RetryConfig::disabled())
            .interceptor(lean::LeanHeaders)
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        Self {
            client: Client::from_conf(config.build()),
            tables: Tables::named(prefix),
            limits,
            keeps_claims: true,
            files: None,
        }
    }

    /// Fails if the tables cannot be reached.
    #[cfg(feature = "cli")]
    pub(crate) async fn probe(&self) -> Result<(), StoreError> {
        self.holds_unfinished_copy().await.map(drop)
    }

    /// It also opens the connection for later calls.
    pub(crate) async fn holds_unfinished_copy(&self) -> Result<bool, StoreError> {
        Ok(self.get(&self.tables.accounts, tables::LOCK_ID).await?.is_some())
    }
}
