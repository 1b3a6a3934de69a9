//! Cash that leaves the ledger, and that a bank can send back.

use futures_util::future::join_all;
use serde_json::json;

use super::batches::{operation, settled, statuses};
use super::webhooks::payloads::with;
use crate::testing::{TestApp, on_every_store, usd};

const WITHDRAWALS: &str = "/api/withdrawals";

on_every_store!(
    a_withdrawal_takes_only_unheld_cash,
    a_withdrawal_is_refunded_up_to_its_amount_and_only_at_its_own_route,
    racing_withdrawals_never_overdraw,
    a_batch_withdraws_and_refunds,
);

async fn a_withdrawal_takes_only_unheld_cash(app: TestApp) {
    app.fund("ann", 500).await;
    app.amend("ann", json!({"overdraft_limit": 1_000})).await.expect(200);
    app.post("/api/holds", "hold", usd("ann", 100)).await.expect(201);
    app.post("/api/deposits", "promo", with(usd("ann", 1_000), "/grant", json!({})))
        .await
        .expect(201);
    assert_eq!(app.account("ann").await["withdrawable"], 400);

    let declined =
        app.post(WITHDRAWALS, "a", usd("ann", 401)).await.expect_problem(402, "insufficient_funds");
    assert!(declined.body["detail"].as_str().unwrap().contains("grants cannot leave the account"));
    assert_eq!(app.post(WITHDRAWALS, "a", usd("ann", 401)).await.body, declined.body);
    let paid = app.post(WITHDRAWALS, "b", usd("ann", 399)).await.expect(201).body;
    assert_eq!(
        json!([paid["kind"], paid["balance_change"], paid["grant_changes"]]),
        json!(["withdrawal", -399, []])
    );
    app.amend("ann", json!({"frozen": true})).await.expect(200);
    app.post(WITHDRAWALS, "c", usd("ann", 1)).await.expect_problem(402, "account_frozen");

    let ann = app.account("ann").await;
    assert_eq!(json!([ann["balance"], ann["withdrawable"]]), json!([1_101, 1]));
    app.expect_clean_audit().await;
}

async fn a_withdrawal_is_refunded_up_to_its_amount_and_only_at_its_own_route(app: TestApp) {
    app.fund("ann", 500).await;
    let payout = with(usd("ann", 500), "/metadata", json!({"bank": "first"}));
    let paid = app.post(WITHDRAWALS, "payout", payout).await.expect(201);
    let declined = app.post(WITHDRAWALS, "again", usd("ann", 1)).await.expect(402).body;
    let refunds = |id: &str| format!("{WITHDRAWALS}/{id}/refunds");
    app.amend("ann", json!({"frozen": true})).await.expect(200);

    let as_payment =
        app.post(&format!("/api/payments/{}/refunds", paid.id()), "a", json!({})).await;
    assert!(as_payment.expect(404).body["detail"].as_str().unwrap().contains("/api/withdrawals/"));
    let part = app.post(&refunds(paid.id()), "a", json!({"amount": 200})).await.expect(201).body;
    assert_eq!(
        json!([part["kind"], part["metadata"]]),
        json!(["withdrawal_refund", {"bank": "first"}])
    );
    app.post(&refunds(paid.id()), "b", json!({"amount": 301}))
        .await
        .expect_problem(402, "refund_exceeds_payment");
    app.post(&refunds(paid.id()), "c", json!({})).await.expect(201);
    let of_decline = refunds(declined["payment"]["id"].as_str().unwrap());
    app.post(&of_decline, "d", json!({})).await.expect_problem(402, "not_refundable");

    assert_eq!(app.get(&format!("/api/payments/{}", paid.id())).await.body["amount_refunded"], 500);
    assert_eq!(app.account("ann").await["withdrawable"], 500);
    app.expect_clean_audit().await;
}

async fn racing_withdrawals_never_overdraw(app: TestApp) {
    app.fund("ann", 700).await;
    let keys = ["a", "b", "c", "d", "e", "f"];

    let answers = join_all(keys.map(|key| app.settle(WITHDRAWALS, key, usd("ann", 300)))).await;

    assert_eq!(
        (answers.iter().filter(|it| it.status == 201).count(), app.balance("ann").await),
        (2, 100)
    );
}

async fn a_batch_withdraws_and_refunds(app: TestApp) {
    app.fund("ann", 500).await;
    let paid = app.post(WITHDRAWALS, "payout", usd("ann", 500)).await.expect(201);
    let part = json!({"withdrawal": paid.id(), "amount": 100});
    let batch = [
        operation("withdrawal", "a", usd("ann", 150)),
        operation("refund", "b", part.clone()),
        operation("withdrawal_refund", "c", part),
        operation("withdrawal", "d", usd("ann", 150)),
    ];

    assert_eq!(statuses(&settled(&app, &batch).await), [402, 201, 201, 201]);
    assert_eq!(app.balance("ann").await, 50);
}
