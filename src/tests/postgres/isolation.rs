//! A locked account holds up only its own requests. Each test keeps its locks until the other
//! requests have been answered, so the only time limit is each request's own deadline.

use futures_util::future::join_all;
use serde_json::json;

use crate::testing::postgres::{Schema, app_at};
use crate::testing::{TestApp, usd};
use crate::tests::batches::{operation, payment, payments, results, statuses};
use crate::tests::groups::pay_together;

/// With a pool so small that a few waiters would fill it.
async fn server_with_locked(locked: &[&str]) -> (TestApp, Schema) {
    let schema = Schema::applied().await;
    let app = app_at(&format!("{}&pool_size=4", schema.url));
    for account in locked.iter().chain(&["free"]) {
        app.fund(account, 1_000).await;
    }
    schema.sql("BEGIN; SELECT id FROM accounts WHERE id <> 'free' FOR UPDATE").await;
    (app.grouping(), schema)
}

/// Pays from the free account many times, all before any request for a locked one has given up.
async fn others_go_on_beside<T>(
    app: &TestApp,
    schema: &Schema,
    stuck: impl Future<Output = T>,
) -> T {
    let mut stuck = std::pin::pin!(stuck);
    let others = async {
        let waits = "SELECT pid FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))";
        while schema.sql(waits).await.is_empty() {}
        for n in 0..12 {
            app.pay(&format!("beside-{n}"), "free", 1).await.expect(201);
        }
    };
    tokio::select! {
        _ = &mut stuck => panic!("the others were held up"),
        () = others => {}
    }
    schema.sql("COMMIT").await;
    stuck.await
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn payments_that_wait_for_locked_accounts_leave_the_pool_to_others() {
    let locked = ["a", "b", "c", "d", "e", "f"];
    let (app, schema) = server_with_locked(&locked).await;

    let stuck = join_all(locked.map(|account| pay_together(&app, account, 10)));
    let answers = others_go_on_beside(&app, &schema, stuck).await;

    assert!(answers.iter().flatten().all(|answer| answer.status == 201));
    assert_eq!((app.balance("a").await, app.balance("free").await), (990, 988));
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_transfer_that_waits_for_its_payee_does_not_hold_its_payer() {
    let (app, schema) = server_with_locked(&["locked"]).await;
    let transfer = json!({"from": "free", "to": "locked", "amount": 100, "currency": "USD"});

    others_go_on_beside(&app, &schema, app.post("/api/transfers", "t", transfer)).await.expect(201);

    assert_eq!(app.balance("free").await, 888);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn in_a_batch_only_what_must_follow_a_locked_account_waits_for_it() {
    let (app, schema) = server_with_locked(&["locked"]).await;
    let transfer = json!({"from": "locked", "to": "free", "amount": 500, "currency": "USD"});
    let batch = [
        payment("before", "free", 1_000),
        operation("transfer", "funds", transfer),
        payment("after", "free", 500),
    ];

    assert_eq!(statuses(&results(&app, &batch).await), [201, 503, 503]);
    schema.sql("COMMIT").await;
    assert_eq!(statuses(&results(&app, &batch).await), [201, 201, 201]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_decline_on_a_locked_account_or_a_locked_hold_fails_nothing_beside_it() {
    let schema = Schema::applied().await;
    let app = schema.app().grouping();
    let mut batch = Vec::new();
    for account in ["locked", "other"] {
        app.fund(account, 100).await;
        let hold = app.post("/api/holds", account, usd(account, 10)).await;
        batch.push(operation("capture", &format!("capture-{account}"), json!({"hold": hold.id()})));
    }
    let release = format!("/api/holds/{}/release", batch[0]["hold"].as_str().unwrap());
    app.post(&release, "release", json!({})).await.expect(201);
    app.fund("free", 100).await;
    batch.push(payment("beside", "free", 1));
    schema.sql("BEGIN; SELECT id FROM accounts WHERE id = 'locked' FOR UPDATE").await;
    schema.sql("SELECT id FROM payments WHERE idempotency_key = 'other' FOR UPDATE").await;

    assert_eq!(statuses(&results(&app, &batch).await), [503, 503, 201]);
    schema.sql("COMMIT").await;
    assert_eq!(statuses(&results(&app, &batch).await), [402, 201, 201]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_settled_batch_replays_while_its_account_is_locked() {
    let schema = Schema::applied().await;
    let app = schema.app().grouping();
    app.fund("alice", 100).await;
    let batch = payments(3, "alice", 1);
    results(&app, &batch).await;
    schema.sql("BEGIN; SELECT id FROM accounts FOR UPDATE").await;

    assert_eq!(statuses(&results(&app, &batch).await), [201; 3]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn captures_that_share_a_read_get_their_own_holds_and_only_the_damaged_one_fails() {
    let schema = Schema::applied().await;
    let (app, mut holds) = (schema.app().grouping(), Vec::new());
    app.fund("alice", 1_000).await;
    for amount in 1..=12 {
        let hold = app.post("/api/holds", &format!("hold-{amount}"), usd("alice", amount)).await;
        holds.push(format!("/api/holds/{}/capture", hold.id()));
    }
    let damage = r#"SET progress_details = '{"reservation": 1}', version = 1 WHERE amount = 5"#;
    schema.sql(&format!("UPDATE payments {damage}")).await;

    let answers = join_all(holds.iter().map(|path| app.post(path, path, json!({})))).await;

    for (amount, answer) in (1..).zip(answers) {
        let due = if amount == 5 { (500, None) } else { (201, Some(amount)) };
        assert_eq!((answer.status, answer.body["amount"].as_i64()), due);
    }
}
