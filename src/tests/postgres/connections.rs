//! Connections that break, fall silent or are abandoned.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::ledger::operations::{AmendAccount, Request};
use crate::ledger::{KeySpace, Note};
use crate::testing::postgres::{Cut, Relay, Schema, app_at, store_at};
use crate::testing::{API_KEY, TestApp};

/// A deferred trigger runs inside COMMIT, which leaves time to cut the connection there.
const SLOW_COMMIT: &str = "
    CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep(0.2); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER slow_commit AFTER INSERT ON payments INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION dawdle()";

async fn relayed() -> (TestApp, Relay, Schema) {
    let schema = Schema::applied().await;
    let relay = Relay::to(&schema.url).await;
    let app = app_at(&relay.url);
    app.fund("alice", 1_000).await;
    (app, relay, schema)
}

/// The database stays out of reach, so the client hears a 503 and has to ask again.
async fn retry_after(cut: Cut, balance_meanwhile: &str) {
    let (app, relay, schema) = relayed().await;
    schema.sql(SLOW_COMMIT).await;
    relay.cut(cut, true);

    app.pay("order-1", "alice", 300).await.expect_problem(503, "unavailable");
    assert!(relay.heal());
    assert_eq!(schema.sql("SELECT balance FROM accounts").await, [balance_meanwhile]);

    let retry = app.pay("order-1", "alice", 300).await.expect(201);
    assert_eq!(retry.is_replay(), cut != Cut::Before);
    assert_eq!(app.list("/api/payments?account=alice&kind=debit").await, [retry.body]);
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_retry_after_a_cut_before_commit_gives_one_debit() {
    retry_after(Cut::Before, "1000").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_retry_after_a_cut_during_commit_gives_one_debit() {
    retry_after(Cut::During, "700").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_retry_after_a_cut_after_commit_gives_one_debit() {
    retry_after(Cut::After, "700").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_request_that_can_reconnect_settles_a_cut_by_itself() {
    let (app, relay, schema) = relayed().await;
    schema.sql(SLOW_COMMIT).await;
    for (cut, left) in [(Cut::Before, 700), (Cut::During, 400), (Cut::After, 100)] {
        relay.cut(cut, false);
        assert!(!app.pay(&format!("{cut:?}"), "alice", 300).await.expect(201).is_replay());
        assert!(relay.heal());
        assert_eq!(app.balance("alice").await, left);
    }
}

/// The unfreeze commits and its reply is lost. While its server cannot reach the database, another
/// freezes the account, and then the first tries the unfreeze again.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_server_s_own_retry_of_an_unfreeze_does_not_undo_a_later_freeze() {
    let (app, relay, schema) = relayed().await;
    // The shared clock keeps the two servers' request ids apart.
    let store = Arc::new(store_at(&schema.url));
    let other = TestApp::new(store, app.clock.clone(), &json!({"api_key": API_KEY}));
    other.amend("alice", json!({"frozen": true})).await.expect(200);
    relay.cut(Cut::After, true);

    let (unfreeze, ()) = tokio::join!(app.amend("alice", json!({"frozen": false})), async {
        let has_thawed = async { while other.account("alice").await["frozen"] == true {} };
        timeout(Duration::from_secs(10), has_thawed).await.unwrap();
        other.amend("alice", json!({"frozen": true})).await.expect(200);
        assert!(relay.heal());
    });

    assert_eq!(unfreeze.expect(200).body["frozen"], true);
    assert_eq!(app.list("/api/accounts/alice/changes?").await.len(), 3);
    app.pay("order-1", "alice", 300).await.expect_problem(402, "account_frozen");
}

/// Trying each dead connection in turn would take longer than the request has.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_pool_full_of_silent_connections_fails_no_request() {
    let (app, relay, _schema) = relayed().await;
    join_all((0..32).map(|_| app.balance("alice"))).await;
    assert!(relay.silence_open_connections() > 4);

    app.pay("order-1", "alice", 300).await.expect(201);
}

/// The amendment is dropped while it waits for the account. Were its connection used again, the
/// next call would run inside that transaction, or behind it.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_call_dropped_inside_its_transaction_leaves_the_pool_clean() {
    let schema = Schema::applied().await;
    let app = app_at(&format!("{}&pool_size=1", schema.url));
    app.fund("alice", 1_000).await;
    let backends = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid() \
        AND application_name = current_setting('application_name') ORDER BY backend_start DESC";
    let abandoned = schema.sql(backends).await.remove(0);

    schema.sql("BEGIN; SELECT id FROM accounts FOR UPDATE").await;
    let alice = "alice".parse().unwrap();
    let amendment = AmendAccount { account: alice, amendment: Default::default() };
    let request = Request {
        key: KeySpace::system().key("dropped"),
        operation: &amendment,
        note: Note::default(),
        created_by: "test",
        request_id: "test",
        max_amount: None,
    };
    let is_waiting = async {
        let blocked =
            "SELECT pid FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))";
        while schema.sql(blocked).await.is_empty() {}
    };
    tokio::select! {
        settled = app.service.settle(&request) => panic!("it never waited: {settled:?}"),
        () = is_waiting => {}
    }
    schema.sql("COMMIT").await;

    app.pay("order-1", "alice", 300).await.expect(201);
    let has_ended = async {
        while schema.sql(backends).await.contains(&abandoned) {
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(Duration::from_secs(10), has_ended).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn an_account_locked_by_someone_else_is_busy_and_the_key_stays_free() {
    let schema = Schema::applied().await;
    let app = schema.app();
    app.fund("alice", 1_000).await;

    schema.sql("BEGIN; SELECT id FROM accounts FOR UPDATE").await;
    let freeze = app.amend("alice", json!({"frozen": true})).await;
    freeze.expect_problem(503, "unavailable");
    app.pay("order-1", "alice", 300).await.expect_problem(503, "unavailable");
    // The last try outlasts its request, and would land if it got the lock.
    tokio::time::sleep(Duration::from_secs(1)).await;
    schema.sql("COMMIT").await;

    assert!(!app.pay("order-1", "alice", 300).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_payment_is_durable_and_read_committed_whatever_the_defaults() {
    let schema = Schema::applied().await;
    schema
        .sql(
            "ALTER TABLE payments ADD COLUMN seen text DEFAULT \
             current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation')",
        )
        .await;
    for (default, used) in [("off", "on"), ("remote_apply", "remote_apply")] {
        let defaults = format!(
            "options=-csynchronous_commit%3D{default}%20\
             -cdefault_transaction_isolation%3Dserializable%20"
        );
        app_at(&schema.url.replace("options=", &defaults)).fund(default, 1).await;
        let seen =
            schema.sql(&format!("SELECT seen FROM payments WHERE account = '{default}'")).await;
        assert_eq!(seen, [format!("{used}, read committed")]);
    }
}
