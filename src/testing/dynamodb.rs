//! The DynamoDB store that the suite runs on.

use std::sync::Arc;

use aws_config::BehaviorVersion;
use aws_sdk_dynamodb::config::{Credentials, Region};

use crate::store::dynamodb::{DynamoStore, LIMITS, TablePrefix};
use crate::store::embedded::{Engine, store_over};
use crate::store::{Limits, Store};

/// Points the suite at DynamoDB Local, moto or the like, in place of the embedded engine.
const ENDPOINT_VARIABLE: &str = "PAYONCE_TEST_DYNAMODB";

pub(crate) async fn fresh_store() -> Arc<dyn Store> {
    Arc::new(fresh_dynamodb().await)
}

/// The same, but never one that keeps its claims in memory.
pub(crate) async fn fresh_store_with_claims() -> Arc<dyn Store> {
    match std::env::var_os(ENDPOINT_VARIABLE) {
        Some(_) => fresh_store().await,
        None => super::Tap::new().await.store(),
    }
}

pub(crate) async fn fresh_dynamodb() -> DynamoStore {
    match std::env::var_os(ENDPOINT_VARIABLE) {
        Some(endpoint) => fresh_tables_at(endpoint.to_str().unwrap()).await,
        None => store_over(Arc::new(fresh_engine().await), &TablePrefix::default()),
    }
}

/// In memory, with empty tables under the default prefix.
pub(crate) async fn fresh_engine() -> Engine {
    let engine = Engine::in_memory().unwrap();
    store_over(Arc::new(engine.clone()), &TablePrefix::default()).create_tables().await.unwrap();
    engine
}

/// With dummy credentials, so that no mistake in the variable can create tables in an account.
async fn fresh_tables_at(endpoint: &str) -> DynamoStore {
    let config = aws_sdk_dynamodb::Config::builder()
        .behavior_version(BehaviorVersion::v2026_12_14())
        .region(Region::from_static("us-east-1"))
        .endpoint_url(endpoint)
        .credentials_provider(Credentials::new("local", "local", None, None, "tests"));
    let prefix = format!("test-{}", uuid::Uuid::new_v4().simple());
    // moto answers one call at a time, and a sweep's calls would time out waiting for each other.
    let limits = Limits { spare_calls: 1, ..LIMITS };
    let store = DynamoStore::new(config, &prefix.parse().unwrap(), limits);
    if let Err(error) = store.create_tables().await {
        panic!("cannot create tables at {endpoint}, which {ENDPOINT_VARIABLE} names: {error}");
    }
    store
}
