//! `top_up.due`: when the application is asked to charge a card, and when it must not be.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{DAY, HOUR, watched};
use crate::testing::{TestApp, on_every_store, usd};
use crate::tests::webhooks::payloads::stripe::{dispute, payment};
use crate::tests::webhooks::payloads::with;
use crate::tests::webhooks::support::Hook;

on_every_store!(
    it_asks_once_and_then_waits_for_a_purchase,
    without_a_purchase_it_waits_a_day_and_then_twice_as_long,
    a_decline_asks_and_above_the_threshold_only_once_a_day,
    it_never_asks_after_a_chargeback_or_during_a_freeze,
    racing_payments_and_declines_ask_once,
);

/// Newest first.
async fn asked(app: &TestApp) -> Vec<Value> {
    app.list("/api/events?type=top_up.due").await
}

/// Whether this request made the account ask.
async fn asks(app: &TestApp, path: &str, body: Value) -> bool {
    let before = asked(app).await.len();
    let answer = app.post(&format!("/api/{path}"), &app.service.new_request_id("key"), body).await;
    assert!([201, 402].contains(&answer.status), "{}", answer.body);
    asked(app).await.len() > before
}

async fn paying_asks(app: &TestApp, amount: i64) -> bool {
    asks(app, "payments", usd("alice", amount)).await
}

async fn it_asks_once_and_then_waits_for_a_purchase(app: TestApp) {
    watched(&app, "alice", 1_000, 500).await;
    assert!(!paying_asks(&app, 499).await);
    let hold = app.post("/api/holds", "hold", usd("alice", 1)).await.expect(201);
    let data = json!({"account": "alice", "currency": "USD", "available": 500, "low_balance": 500, "payment": hold.body});
    assert_eq!(Vec::from_iter(asked(&app).await.iter().map(|it| &it["data"])), [&data]);

    // A gift and a correction are no purchases, though they take the account above its threshold.
    asks(&app, "deposits", with(usd("alice", 100), "/grant", json!({}))).await;
    asks(&app, "adjustments", with(usd("alice", 100), "/description", "Sorry")).await;
    assert!(!paying_asks(&app, 300).await);

    // A purchase that leaves it below is enough, but only its use asks.
    for (path, body) in [("extend", json!({"amount": 5})), ("capture", json!({}))] {
        assert!(!asks(&app, "deposits", usd("alice", 10)).await);
        assert!(!asks(&app, "withdrawals", usd("alice", 1)).await);
        assert!(asks(&app, &format!("holds/{}/{path}", hold.id()), body).await, "{path}");
    }
    app.expect_clean_audit().await;
}

async fn without_a_purchase_it_waits_a_day_and_then_twice_as_long(app: TestApp) {
    watched(&app, "alice", 100, 500).await;
    assert!(paying_asks(&app, 1).await);
    for days in [1, 2, 4] {
        app.clock.advance(days * DAY - HOUR);
        assert!(!paying_asks(&app, 1).await, "{days}");
        app.clock.advance(HOUR);
        assert!(paying_asks(&app, 1).await, "{days}");
    }
    asks(&app, "deposits", usd("alice", 1)).await;
    assert!(paying_asks(&app, 1).await);
    app.clock.advance(DAY);
    assert!(paying_asks(&app, 1).await);
}

async fn a_decline_asks_and_above_the_threshold_only_once_a_day(app: TestApp) {
    watched(&app, "alice", 1_000, 500).await;
    assert!(asks(&app, "holds", usd("alice", 5_000)).await);
    let data = &asked(&app).await[0]["data"];
    assert_eq!(
        json!([data["available"], data["payment"]["decline_code"]]),
        json!([1_000, "insufficient_funds"])
    );

    asks(&app, "deposits", usd("alice", 1_000)).await;
    assert!(!paying_asks(&app, 5_000).await);
    app.clock.advance(DAY);
    assert!(paying_asks(&app, 5_000).await);

    asks(&app, "deposits", usd("alice", 1_000)).await;
    asks(&app, "withdrawals", usd("alice", 2_900)).await;
    assert!(paying_asks(&app, 5_000).await);
    app.expect_clean_audit().await;
}

async fn it_never_asks_after_a_chargeback_or_during_a_freeze(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"grant": {}})).await;
    hook.expect(&payment("pi_1", Some("alice"), 1_000), "applied").await;
    hook.expect(&dispute("dp_1", "pi_1", 900, "withdrawn"), "applied").await;
    app.amend("alice", json!({"low_balance": 500})).await.expect(200);
    app.clock.advance(30 * DAY);
    assert!(!paying_asks(&app, 1).await && !paying_asks(&app, 5_000).await);

    hook.expect(&payment("pi_2", Some("alice"), 1_000), "applied").await;
    let hold = app.post("/api/holds", "hold", usd("alice", 10)).await.expect(201);
    asks(&app, "adjustments", with(usd("alice", -900), "/description", "Fraud")).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);
    assert!(!asks(&app, &format!("holds/{}/capture", hold.id()), json!({})).await);

    app.amend("alice", json!({"frozen": false})).await.expect(200);
    assert!(paying_asks(&app, 1).await);
}

async fn racing_payments_and_declines_ask_once(app: TestApp) {
    watched(&app, "alice", 100, 500).await;
    let (keys, other) = (Vec::from_iter((0..12).map(|it| it.to_string())), app.grouping());

    join_all(
        keys.iter()
            .zip([&app, &other, &app].into_iter().cycle())
            .zip([1, 999].into_iter().cycle())
            .map(|((key, server), amount)| {
                server.settle("/api/payments", key, usd("alice", amount))
            }),
    )
    .await;

    assert_eq!((asked(&app).await.len(), app.balance("alice").await), (1, 94));
}

#[tokio::test(start_paused = true)]
async fn an_account_that_an_earlier_release_left_low_waits_for_a_purchase() {
    let (app, tap) = TestApp::tapped().await;
    watched(&app, "alice", 100, 500).await;
    let mut item = tap.items("accounts").remove(0);
    item.as_object_mut().unwrap().remove("details");
    tap.put("accounts", &item);
    let app = TestApp::on(tap.store());
    app.clock.advance(DAY);

    for (key, amount) in [("declined", 999), ("paid", 1)] {
        app.pay(key, "alice", amount).await;
    }
    assert_eq!(asked(&app).await, [""; 0]);
    app.post("/api/deposits", "purchase", usd("alice", 1)).await.expect(201);
    app.pay("later", "alice", 1).await.expect(201);
    assert_eq!(asked(&app).await.len(), 1);
}
