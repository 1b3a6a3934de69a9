//! What one server remembers, beside other servers and people with a SQL prompt.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;

use crate::testing::postgres::{Relay, Schema, store_at};
use crate::testing::{API_KEY, TestApp, usd};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

/// The shared clock keeps the servers' request ids apart.
fn server_beside(app: &TestApp, url: &str) -> TestApp {
    TestApp::new(Arc::new(store_at(url)), app.clock.clone(), &json!({"api_key": API_KEY}))
        .grouping()
}

async fn funded() -> (TestApp, Schema) {
    let schema = Schema::applied().await;
    let app = schema.app().grouping();
    app.fund("alice", 1_000).await;
    (app, schema)
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_warm_payment_is_one_round_trip() {
    let (other, schema) = funded().await;
    let relay = Relay::to(&schema.url).await;
    let app = server_beside(&other, &relay.url);
    let round_trips = async |key| {
        relay.take_round_trips();
        app.pay(key, "alice", 1).await.expect(201);
        relay.take_round_trips()
    };
    round_trips("connects and reads the account").await;

    assert_eq!(round_trips("warm").await, 1);
    other.pay("by another server", "alice", 1).await.expect(201);
    assert!(round_trips("finds the account changed").await > 1);
    assert_eq!(round_trips("warm again").await, 1);
    assert_eq!(app.balance("alice").await, 995);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_duplicate_at_another_server_gets_409_during_the_commit_and_then_the_replay() {
    let (other, schema) = funded().await;
    let relay = Relay::to(&schema.url).await;
    let app = server_beside(&other, &relay.url);
    relay.stall_commits(|| Duration::from_millis(700));
    other.account("alice").await;

    let duplicate = async {
        let key_locks = "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
            WHERE locktype = 'advisory' AND application_name = current_schema()";
        while schema.sql(key_locks).await.is_empty() {}
        other.pay("order-1", "alice", 300).await
    };
    let (first, duplicate) = tokio::join!(app.pay("order-1", "alice", 300), duplicate);

    duplicate.expect_problem(409, "request_in_progress");
    assert_eq!(other.pay("order-1", "alice", 300).await.body, first.expect(201).body);
    assert_eq!(other.balance("alice").await, 700);
}

/// Each round's first plans are all stale but one.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn servers_that_share_an_account_all_get_their_turns() {
    let (app, schema) = funded().await;
    let url = format!("{}&pool_size=1", schema.url);
    let keep_paying = async |number: usize| {
        let server = server_beside(&app, &url);
        for round in 0..20 {
            server.pay(&format!("{number}-{round}"), "alice", 1).await.expect(201);
        }
    };

    join_all((0..5).map(keep_paying)).await;

    assert_eq!(app.balance("alice").await, 900);
    app.expect_clean_audit().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_change_made_by_hand_is_neither_overwritten_nor_missed() {
    let (app, schema) = funded().await;

    schema.sql("UPDATE accounts SET frozen = true").await;
    app.pay("order-1", "alice", 300).await.expect_problem(402, "account_frozen");
    schema.sql("UPDATE accounts SET frozen = false, overdraft_limit = 5").await;
    app.pay("order-2", "alice", 1_005).await.expect(201);

    assert_eq!(app.account("alice").await["overdraft_limit"], 5);
}

/// A failover loses the first server's last payment, and another server then makes as many changes
/// as were lost. Counted versions would be equal again.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_server_that_remembers_a_lost_commit_does_not_write_it_back() {
    let (app, schema) = funded().await;
    schema.sql("CREATE TABLE replica AS SELECT * FROM accounts").await;
    app.pay("lost", "alice", 300).await.expect(201);
    let fail_over = "SET session_replication_role = replica;
        DELETE FROM payments WHERE idempotency_key = 'lost';
        UPDATE accounts a SET (balance, posted, last_posted_at, last_posted_id, version)
            = (r.balance, r.posted, r.last_posted_at, r.last_posted_id, r.version) FROM replica r";
    schema.sql(fail_over).await;

    let other = server_beside(&app, &schema.url);
    other.post("/api/deposits", "after", usd("alice", 50)).await.expect(201);
    app.pay("later", "alice", 1).await.expect(201);

    assert_eq!(app.balance("alice").await, 1_049);
    app.expect_clean_audit().await;
}

/// A migration and a copy both leave version 0, whatever the balance.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_server_that_remembers_a_migrated_account_does_not_write_it_over_a_restored_one() {
    let (first, schema) = funded().await;
    let unversion = "SET session_replication_role = replica; UPDATE accounts SET version = 0";
    schema.sql(unversion).await;
    let app = server_beside(&first, &schema.url);
    app.pay("too much", "alice", 5_000).await.expect(402);
    first.pay("elsewhere", "alice", 300).await.expect(201);
    schema.sql(unversion).await;

    app.pay("later", "alice", 1).await.expect(201);

    assert_eq!(app.balance("alice").await, 699);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_providers_payment_is_posted_after_another_server_has_adjusted_its_account() {
    let (app, schema) = funded().await;
    let hook = Hook::on(&app, "stripe", json!({}));
    hook.expect(&stripe::payment("pi_1", Some("alice"), 100), "applied").await;
    let mut adjustment = usd("alice", 5);
    adjustment["description"] = "By hand".into();
    server_beside(&app, &schema.url).post("/api/adjustments", "it", adjustment).await.expect(201);

    hook.expect(&stripe::payment("pi_2", Some("alice"), 100), "applied").await;

    assert_eq!(app.balance("alice").await, 1_205);
}

/// The rejection writes nothing, but its check locks the key, and outlasts the second that a call has.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_request_does_not_take_its_own_slow_commit_for_a_duplicate() {
    let (other, schema) = funded().await;
    let relay = Relay::to(&schema.url).await;
    let app = server_beside(&other, &relay.url);
    relay.stall_commits(|| Duration::from_millis(1_500));

    let answer = app.pay("order-1", "nobody", 1).await;

    assert!([404, 503].contains(&answer.status), "{}", answer.body);
}
