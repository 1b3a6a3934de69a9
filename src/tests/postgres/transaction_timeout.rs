//! The limit that PostgreSQL 17 can put on a transaction. These tests fail on an older server.

use std::time::Duration;

use crate::store::copy::Table;
use crate::testing::postgres::{Schema, app_at, store_at};

/// Under `lock_timeout`, so that it is what ends a wait for a lock.
const LIMIT: Duration = Duration::from_millis(300);

/// A schema in which `alice` has 100, and a URL for it that has the limit.
async fn limited() -> (Schema, String) {
    let schema = Schema::applied().await;
    schema.app().fund("alice", 100).await;
    let limit = format!("options=-ctransaction_timeout%3D{}%20", LIMIT.as_millis());
    let url = schema.url.replace("options=", &limit);
    (schema, url)
}

#[tokio::test]
#[ignore = "needs PostgreSQL 17: .ci/run postgres-versions"]
async fn a_payment_whose_session_it_ends_can_be_retried_and_pays_once() {
    let (schema, url) = limited().await;
    let app = app_at(&url);
    schema.sql("BEGIN; SELECT id FROM accounts FOR UPDATE").await;

    app.pay("k", "alice", 10).await.expect(503);
    schema.sql("COMMIT").await;

    app.pay("k", "alice", 10).await.expect(201);
    assert_eq!(app.balance("alice").await, 90);
}

#[tokio::test]
#[ignore = "needs PostgreSQL 17: .ci/run postgres-versions"]
async fn a_snapshot_outlasts_it() {
    let (_schema, url) = limited().await;
    let store = store_at(&url);
    let snapshot = store.snapshot().await.unwrap();

    tokio::time::sleep(2 * LIMIT).await;

    snapshot.rows(Table::Accounts, None, 1).await.unwrap();
}
