//! The DynamoDB store that the suite runs on.

use std::sync::Arc;

use crate::store::Store;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::{Engine, store_over};

pub(crate) async fn fresh_store() -> Arc<dyn Store> {
    Arc::new(store_over(Arc::new(fresh_engine().await), &TablePrefix::default()))
}

/// In memory, with empty tables under the default prefix.
pub(crate) async fn fresh_engine() -> Engine {
    let engine = Engine::in_memory().unwrap();
    store_over(Arc::new(engine.clone()), &TablePrefix::default()).create_tables().await.unwrap();
    engine
}
