//! Holds with `cash_only`, and their captures into legs.

use serde_json::{Value, json};

use super::{balances, open_market};
use crate::testing::{Answer, TestApp, on_every_store, usd};
use crate::tests::batches::{operation, settled, statuses};
use crate::tests::webhooks::payloads::with;

on_every_store!(
    an_order_ships_in_two_parts_and_each_is_refunded_as_a_split,
    escrow_reserves_as_a_transfer_would_take,
    only_escrow_takes_legs_and_it_takes_nothing_else,
    a_capture_that_its_hold_declines_may_name_a_payee_who_does_not_exist,
);

fn in_cash(amount: i64) -> Value {
    with(usd("buyer", amount), "/cash_only", true)
}

fn legs(seller: &str, amount: i64) -> Value {
    json!({"legs": [{"to": seller, "amount": amount}, {"to": "fees", "amount": amount / 10}]})
}

async fn on(app: &TestApp, hold: &Answer, action: &str, key: &str, body: Value) -> Answer {
    app.settle(&format!("/api/holds/{}/{action}", hold.id()), key, body).await
}

async fn an_order_ships_in_two_parts_and_each_is_refunded_as_a_split(app: TestApp) {
    open_market(&app).await;
    let order = with(in_cash(900), "/metadata", json!({"order": "7"}));
    let hold = app.post("/api/holds", "order", order).await.expect(201);

    let first = on(&app, &hold, "capture", "lamp", with(legs("ann", 500), "/final", false)).await;
    let first = first.expect(201);
    assert_eq!(
        (&first.body["kind"], &first.body["parent"]),
        (&json!("transfer_out"), &json!(hold.id()))
    );
    assert_eq!(app.account("buyer").await["held"], 350);
    let of_hold = |key, body| operation("capture", key, with(body, "/hold", hold.id()));
    let batch = [of_hold("too much", legs("bob", 400)), of_hold("rug", legs("bob", 300))];
    assert_eq!(statuses(&settled(&app, &batch).await), [402, 201]);
    assert_eq!(
        (balances(&app).await, &app.account("buyer").await["held"]),
        ([120, 500, 300, 80], &json!(0))
    );

    let refunds = format!("/api/transfers/{}/refunds", first.id());
    app.post(&refunds, "return", json!({})).await.expect(201);

    assert_eq!(balances(&app).await, [670, 0, 300, 30]);
    let of_ann = app.list("/api/payments?account=ann").await;
    assert!(
        of_ann.len() == 2 && of_ann.iter().all(|it| it["metadata"]["order"] == "7"),
        "{of_ann:?}"
    );
    app.expect_clean_audit().await;
}

async fn escrow_reserves_as_a_transfer_would_take(app: TestApp) {
    open_market(&app).await;
    app.post("/api/deposits", "promo", with(usd("buyer", 500), "/grant", json!({})))
        .await
        .expect(201);
    app.amend("buyer", json!({"overdraft_limit": 100, "low_balance": 900})).await.expect(200);

    let declined =
        app.post("/api/holds", "a", in_cash(1_101)).await.expect_problem(402, "insufficient_funds");
    assert!(declined.body["detail"].as_str().unwrap().contains("grants cannot leave"));
    let hold = app.post("/api/holds", "b", in_cash(1_000)).await.expect(201);
    on(&app, &hold, "extend", "c", json!({"amount": 101}))
        .await
        .expect_problem(402, "insufficient_funds");
    on(&app, &hold, "extend", "d", json!({"amount": 100})).await.expect(201);

    app.amend("buyer", json!({"frozen": true})).await.expect(200);
    let stopped = on(&app, &hold, "capture", "e", legs("ann", 1_000)).await;
    assert_eq!(stopped.expect_problem(402, "account_frozen").body["account"], "buyer");
    app.amend("buyer", json!({"frozen": false})).await.expect(200);
    on(&app, &hold, "capture", "f", legs("ann", 1_000)).await.expect(201);

    let buyer = app.account("buyer").await;
    assert_eq!(
        json!([buyer["balance"], buyer["overage"], buyer["grants"][0]["balance"]]),
        json!([400, 0, 500])
    );
    assert_eq!(app.list("/api/events?type=top_up.due").await, [""; 0]);
    app.expect_clean_audit().await;
}

async fn only_escrow_takes_legs_and_it_takes_nothing_else(app: TestApp) {
    open_market(&app).await;
    let payer = app.allowing(&["pay"]);
    payer.post("/api/holds", "escrow", in_cash(200)).await.expect_problem(403, "forbidden");
    let escrow = app.post("/api/holds", "escrow", in_cash(200)).await.expect(201);
    let plain = app.post("/api/holds", "plain", usd("buyer", 200)).await.expect(201);
    app.post("/api/holds", "plain", in_cash(200)).await.expect(422);

    on(&payer, &escrow, "capture", "key", legs("ann", 100)).await.expect_problem(403, "forbidden");
    for (hold, body, status, field) in [
        (&escrow, json!({}), 400, "legs"),
        (&escrow, json!({"amount": 100}), 400, "legs"),
        (&escrow, with(legs("ann", 100), "/amount", 110), 400, "amount"),
        (&escrow, legs("buyer", 100), 400, "legs.0.to"),
        (&escrow, legs("nobody", 100), 404, "legs.0.to"),
        (&plain, legs("ann", 100), 400, "legs"),
    ] {
        assert_eq!(
            on(&app, hold, "capture", "key", body).await.expect(status).body["field"],
            field
        );
    }
    on(&app, &escrow, "release", "key", json!({})).await.expect(201);
    assert_eq!(
        (balances(&app).await, &app.account("buyer").await["held"]),
        ([1_000, 0, 0, 0], &json!(200))
    );
}

#[tokio::test(start_paused = true)]
async fn more_inherited_metadata_than_a_transaction_holds_is_refused() {
    let (app, _) = TestApp::tapped().await;
    open_market(&app).await;
    let largest = |name: &str| {
        Value::from_iter((0..20).map(|number| (format!("{name}{number}"), "💶".repeat(500))))
    };
    let hold = app.post("/api/holds", "order", with(in_cash(20), "/metadata", largest("a"))).await;
    let capture =
        json!({"legs": vec![json!({"to": "ann", "amount": 1}); 20], "metadata": largest("b")});
    let paid = on(&app, &hold, "capture", "ship", capture).await.expect(201);
    let refunds = format!("/api/transfers/{}/refunds", paid.id());

    let refused = app.post(&refunds, "return", json!({"metadata": largest("c")})).await;

    assert_eq!(refused.expect(400).body["field"], "metadata");
    app.post(&refunds, "return", json!({})).await.expect(201);
}

async fn a_capture_that_its_hold_declines_may_name_a_payee_who_does_not_exist(app: TestApp) {
    open_market(&app).await;
    let hold = app.post("/api/holds", "escrow", in_cash(200)).await.expect(201);
    let to_nobody = |amount| json!({"legs": [{"to": "nobody", "amount": amount}]});

    on(&app, &hold, "capture", "much", to_nobody(201))
        .await
        .expect_problem(402, "capture_exceeds_hold");
    on(&app, &hold, "release", "release", json!({})).await.expect(201);
    on(&app, &hold, "capture", "late", to_nobody(1)).await.expect_problem(402, "hold_not_open");

    app.expect_clean_audit().await;
}
