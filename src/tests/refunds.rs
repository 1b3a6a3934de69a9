//! Refunds.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::testing::{Answer, TestApp, on_every_store, usd};

async fn refund(app: &TestApp, of: &str, key: &str, body: Value) -> Answer {
    app.settle(&format!("/api/payments/{of}/refunds"), key, body).await
}

async fn six_racing_refunds_of_30_on_a_payment_of_100_give_three(app: TestApp) {
    app.fund("alice", 100).await;
    let paid = app.pay("order-1", "alice", 100).await;

    let keys = ["a", "b", "c", "d", "e", "f"];
    let answers =
        join_all(keys.map(|key| refund(&app, paid.id(), key, json!({"amount": 30})))).await;

    let (given, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(|a| a.status == 201);
    assert_eq!(given.len(), 3);
    assert!(given.iter().all(|a| a.body["kind"] == "refund" && a.body["parent"] == paid.id()));
    for answer in refused {
        let answer = answer.expect_problem(402, "refund_exceeds_payment");
        assert_eq!(answer.body["payment"]["balance_change"], 0);
    }
    assert_eq!(app.balance("alice").await, 90);
    assert_eq!(app.get(&format!("/api/payments/{}", paid.id())).await.body["amount_refunded"], 90);
}

async fn a_refund_of_all_that_is_left_replays_its_first_amount(app: TestApp) {
    app.fund("alice", 100).await;
    let paid = app.pay("order-1", "alice", 100).await;
    refund(&app, paid.id(), "part", json!({"amount": 30})).await.expect(201);
    let path = format!("/api/payments/{}/refunds", paid.id());
    let with_no_body = || app.call("POST", &path, &[("idempotency-key", "rest")], ());

    let rest = with_no_body().await.expect(201);

    assert_eq!(rest.body["amount"], 70);
    assert_eq!(with_no_body().await.expect(201).body, rest.body);
    refund(&app, paid.id(), "more", json!({})).await.expect_problem(402, "refund_exceeds_payment");
    assert_eq!(app.balance("alice").await, 100);
}

async fn only_a_debit_that_succeeded_can_be_refunded(app: TestApp) {
    app.fund("alice", 0).await;
    let deposit = app.post("/api/deposits", "in", usd("alice", 100)).await;
    let paid = app.pay("paid", "alice", 50).await;
    let refunded = refund(&app, paid.id(), "back", json!({"amount": 10})).await;
    let declined = app.pay("declined", "alice", 500).await.body["payment"]["id"].clone();

    for id in [deposit.id(), refunded.id(), &format!("pay_{:032}", 0), "nonsense"] {
        refund(&app, id, "again", json!({})).await.expect_problem(404, "not_found");
    }
    let refused = refund(&app, declined.as_str().unwrap(), "again", json!({})).await;
    refused.expect_problem(402, "not_refundable");
    assert_eq!(app.balance("alice").await, 60);
}

async fn a_refund_that_the_account_refuses_leaves_the_payment_refundable(app: TestApp) {
    app.fund("alice", 100).await;
    let paid = app.pay("order-1", "alice", 100).await;
    app.post("/api/deposits", "brim", usd("alice", 999_999_999_999_999)).await.expect(201);

    refund(&app, paid.id(), "a", json!({})).await.expect_problem(402, "balance_limit");

    app.pay("order-2", "alice", 100).await.expect(201);
    assert_eq!(refund(&app, paid.id(), "b", json!({})).await.expect(201).body["amount"], 100);
}

on_every_store!(
    six_racing_refunds_of_30_on_a_payment_of_100_give_three,
    a_refund_of_all_that_is_left_replays_its_first_amount,
    only_a_debit_that_succeeded_can_be_refunded,
    a_refund_that_the_account_refuses_leaves_the_payment_refundable,
);
