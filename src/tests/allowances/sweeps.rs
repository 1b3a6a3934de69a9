//! The sweep renews a quiet account, and nothing depends on when it does.

use serde_json::json;

use super::{Customer, daily};
use crate::testing::{TestApp, on_every_store};

async fn the_sweep_renews_a_quiet_account_once(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 30)).await;
    assert_eq!(alice.sweep().await.allowances_renewed, 0);
    alice.wait(1);

    let report = alice.sweep().await;

    assert_eq!((report.allowances_renewed, report.grants_expired), (1, 1));
    assert_eq!(alice.shown("/balance").await, 130);
    assert_eq!(alice.sweep().await, Default::default());
    let events = app.list("/api/events?account=alice&type=grant.expired").await;
    assert_eq!(events.len(), 1);
}

async fn missed_periods_leave_what_they_would_have_in_a_few_records(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 1200)).await;
    alice.pay(40).await.expect(201);

    alice.wait(3);
    alice.sweep().await;
    assert_eq!(alice.shown("/balance").await, 360);

    alice.wait(3 * 365);
    alice.expect_to_have(1300).await;
    assert_eq!(alice.shown("/balance").await, 1300);
    assert_eq!(alice.records("deposit").await.len(), 5);
}

async fn ten_allowances_that_are_all_due_take_several_commits(app: TestApp) {
    let alice = Customer::new(&app, "alice", 0).await;
    for name in 0..10 {
        alice.call("PUT", &name.to_string(), daily(10, 60).to_string()).await.expect(200);
    }
    for _ in 0..6 {
        alice.wait(1);
        alice.sweep().await;
    }
    alice.wait(30);

    let batch = json!({"operations": [
        {"type": "payment", "idempotency_key": "a", "account": "alice", "amount": 699, "currency": "USD"},
        {"type": "payment", "idempotency_key": "b", "account": "alice", "amount": 2, "currency": "USD"},
    ]});
    let results = app.call("POST", "/api/batches", &[], batch.to_string()).await.expect(200).body;

    assert_eq!(
        json!([results["results"][0]["status"], results["results"][1]["status"]]),
        json!([201, 402])
    );
    alice.expect_to_have(1).await;
}

on_every_store!(
    the_sweep_renews_a_quiet_account_once,
    missed_periods_leave_what_they_would_have_in_a_few_records,
    ten_allowances_that_are_all_due_take_several_commits,
);
