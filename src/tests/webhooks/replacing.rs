//! A payment that was credited before its invoice came is taken back, and posted as its period. It
//! must not be lost between the two.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{in_older_shape, invoice, invoice_payment, payment};
use super::support::Hook;
use crate::testing::{Fault, TestApp, on_every_store, usd};

const ALICE: Option<&str> = Some("alice");

fn period(id: &str, amount: i64) -> Value {
    invoice(id, json!({"account": "alice"}), amount, 1_900_000_000)
}

async fn subscribing(app: &TestApp) -> Hook {
    Hook::for_alice(app, "stripe", json!({"subscriptions": true, "subscription_grant": {}})).await
}

async fn a_late_replacement_is_not_doubted_for_another_deposit(app: TestApp) {
    let hook = subscribing(&app).await;
    app.settle("/api/deposits", "other", usd("alice", 5_000)).await.expect(201);
    hook.expect(&payment("pi_1", ALICE, 2_000), "applied").await;
    hook.expect(&period("in_1", 2_000), "parked").await;
    app.clock.advance(Duration::from_secs(20 * 60));

    hook.settle([&invoice_payment("in_1", "pi_1", 2_000)]).await;

    assert_eq!((hook.balance().await, hook.parked().await), (7_000, vec![]));
    assert_eq!(app.account("alice").await["withdrawable"], 5_000);
    hook.expect_clean_audit().await;
}

on_every_store!(a_late_replacement_is_not_doubted_for_another_deposit);

#[tokio::test]
async fn nothing_is_taken_back_while_the_account_has_no_room_for_the_period() {
    let hook = subscribing(&TestApp::tapped().await.0).await;
    let paid = |n, sum| in_older_shape(period(&format!("in_{n}"), sum), &format!("pi_{n}"));
    for n in 0..100 {
        hook.expect(&paid(n, 10), "applied").await;
    }
    hook.expect(&payment("pi_100", ALICE, 2_000), "applied").await;

    let row = hook.expect_parked(&paid(100, 2_000), "as many grants").await;
    hook.dismiss(&row).await;

    assert_eq!(hook.balance().await, 3_000);
}

#[tokio::test]
async fn a_replacement_that_was_cut_short_cannot_be_dismissed() {
    let (app, tap) = TestApp::tapped().await;
    let hook = subscribing(&app).await;
    hook.expect(&payment("pi_1", ALICE, 2_000), "applied").await;
    app.settle("/api/deposits", "other", usd("alice", 1)).await.expect(201);
    let paid = in_older_shape(period("in_1", 2_000), "pi_1");
    let row = hook.expect_parked(&paid, "retry this").await;
    tap.always_with("TransactWriteItems", "expires_at", Fault::error(400, "AccessDeniedException"));
    assert!(hook.retry(&row, None, None).await.is_err());
    tap.heal();
    assert_eq!(hook.balance().await, 1);

    let path = format!("/api/parked/{}/dismiss", row.id);
    let refusal = app.post(&path, "k", json!({"description": "Credited"})).await.expect(400).body;

    assert!(refusal["detail"].as_str().unwrap().contains("so retry it"), "{refusal}");
    assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (1, 2_001));
    hook.expect_clean_audit().await;
}
