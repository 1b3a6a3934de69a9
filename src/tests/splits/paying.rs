//! Paying a split.

use serde_json::json;

use super::{LARGEST, TRANSFERS, balances, leg_id, legs_of, open_market, order, record, split};
use crate::testing::{TestApp, on_every_store, usd};

async fn each_leg_is_a_record_with_its_own_note_or_the_transfer_s(app: TestApp) {
    open_market(&app).await;
    let mut body = split("buyer", &[("bob", 300), ("ann", 500), ("fees", 40)]);
    (body["description"], body["metadata"]) = (json!("Order 7"), json!({"order": "7"}));
    body["legs"][1]["description"] = json!("A lamp");
    body["legs"][2]["metadata"] = json!({"rate": "5%"});

    let paid = app.post(TRANSFERS, "order", body.clone()).await.expect(201);

    assert_eq!((&paid.body["kind"], &paid.body["amount"]), (&json!("transfer_out"), &json!(840)));
    assert_eq!(legs_of(&paid.body), [("bob", 300), ("ann", 500), ("fees", 40)]);
    assert_eq!(paid.body.get("counterparty"), None);
    let notes = [
        json!(["Order 7", {"order": "7"}]),
        json!(["A lamp", {"order": "7"}]),
        json!(["Order 7", {"rate": "5%"}]),
    ];
    for (place, note) in notes.into_iter().enumerate() {
        let leg = record(&app, leg_id(&paid, place)).await;
        assert_eq!([&leg["kind"], &leg["counterparty"]], ["transfer_in", "buyer"]);
        assert_eq!(leg["parent"], paid.id());
        assert_eq!(json!([leg["description"], leg["metadata"]]), note);
    }
    let again = app.post(TRANSFERS, "order", body).await.expect(201);
    assert!(again.is_replay() && again.body == paid.body);
    assert_eq!(balances(&app).await, [160, 500, 300, 40]);
    app.expect_clean_audit().await;
}

async fn a_leg_that_cannot_be_paid_is_named_and_leaves_the_key_free(app: TestApp) {
    open_market(&app).await;
    app.open(json!({"id": "euro", "currency": "EUR"})).await.expect(201);

    for (from, to, status, code, field) in [
        ("buyer", "nobody", 404, "account_not_found", json!("legs.1.to")),
        ("buyer", "euro", 400, "currency_mismatch", json!("legs.1.to")),
        ("buyer", "buyer", 400, "invalid_request", json!("legs.1.to")),
        ("nobody", "bob", 404, "account_not_found", json!(null)),
        ("euro", "bob", 400, "currency_mismatch", json!("currency")),
    ] {
        let body = split(from, &[("ann", 10), (to, 20), ("fees", 1)]);
        let refused = app.post(TRANSFERS, "order", body).await.expect_problem(status, code);
        assert_eq!(refused.body["field"], field, "{from} to {to}");
    }
    assert_eq!(balances(&app).await, [1_000, 0, 0, 0]);

    app.post(TRANSFERS, "order", split("buyer", &[("ann", 10), ("bob", 20)])).await.expect(201);
}

async fn a_malformed_list_of_legs_is_refused_by_field(app: TestApp) {
    open_market(&app).await;
    let with = |field: &str, value| {
        let mut body = split("buyer", &[("ann", 1)]);
        body[field] = value;
        body
    };
    let second_leg = |leg| with("legs", json!([{"to": "ann", "amount": 1}, leg]));

    for (body, field) in [
        (split("buyer", &[("ann", LARGEST), ("bob", 1)]), "legs"),
        (split("buyer", &[]), "legs"),
        (split("buyer", &[("ann", 1); 21]), "legs"),
        (with("to", json!("bob")), "to"),
        (with("amount", json!(1)), "amount"),
        (second_leg(json!({"to": "bob", "amount": 0})), "legs.1.amount"),
        (second_leg(json!({"amount": 1})), "legs.1.to"),
        (second_leg(json!({"to": "bob", "amount": 1, "currency": "USD"})), "legs.1.currency"),
        (second_leg(json!(null)), "legs.1"),
    ] {
        let refused = app.post(TRANSFERS, "k", body).await.expect_problem(400, "invalid_request");
        assert_eq!(refused.body["field"], field);
    }
    app.post(TRANSFERS, "k", split("buyer", &[("ann", 1); 20])).await.expect(201);
}

async fn a_key_is_reused_by_any_change_to_the_legs_or_their_order(app: TestApp) {
    order(&app, &[("ann", 10), ("bob", 20)]).await;

    for legs in [[("bob", 20), ("ann", 10)], [("ann", 20), ("bob", 10)]] {
        let reused = app.post(TRANSFERS, "order", split("buyer", &legs)).await;
        assert_eq!(reused.expect_problem(422, "idempotency_key_reused").body["field"], "legs");
    }
    let mut noted = split("buyer", &[("ann", 10), ("bob", 20)]);
    noted["legs"][1]["description"] = json!("A lamp");
    app.post(TRANSFERS, "order", noted).await.expect(422);
    assert_eq!(balances(&app).await, [970, 10, 20, 0]);
}

async fn a_declined_split_pays_no_leg_and_names_the_account(app: TestApp) {
    open_market(&app).await;
    app.fund("full", LARGEST - 1).await;

    for (legs, code, account) in [
        ([("ann", 600), ("bob", 401), ("fees", 1)], "insufficient_funds", "buyer"),
        ([("ann", 1), ("full", 1), ("full", 1)], "balance_limit", "full"),
    ] {
        let declined = app.post(TRANSFERS, code, split("buyer", &legs)).await;
        let body = declined.expect_problem(402, code).body;
        assert_eq!((&body["account"], legs_of(&body["payment"])), (&json!(account), legs.into()));
        assert_eq!(body["payment"]["legs"][0]["id"], json!(null));
    }
    assert_eq!(balances(&app).await, [1_000, 0, 0, 0]);
    app.expect_clean_audit().await;
}

async fn overdraw_skips_the_funds_check_but_no_freeze_and_spends_no_grant(app: TestApp) {
    open_market(&app).await;
    let overdrawing = |from| {
        let mut body = split(from, &[("bob", 1_000), ("fees", 1)]);
        body["overdraw"] = json!(true);
        body
    };
    let mut grant = usd("ann", 5_000);
    grant["grant"] = json!({});
    app.post("/api/deposits", "promo", grant).await.expect(201);

    let limited = app.allowing(&["transfer"]);
    limited.post(TRANSFERS, "a", overdrawing("buyer")).await.expect_problem(403, "forbidden");
    app.post(TRANSFERS, "a", overdrawing("buyer")).await.expect(201);
    app.post(TRANSFERS, "b", overdrawing("ann")).await.expect(201);
    app.amend("buyer", json!({"frozen": true})).await.expect(200);
    app.post(TRANSFERS, "c", overdrawing("buyer")).await.expect_problem(402, "account_frozen");

    assert_eq!(balances(&app).await, [-1, 3_999, 2_000, 2]);
    assert_eq!(app.account("ann").await["grants"][0]["balance"], 5_000);
}

async fn one_leg_is_a_plain_transfer(app: TestApp) {
    let paid = order(&app, &[("ann", 10)]).await;

    let plain = json!({"from": "buyer", "to": "ann", "amount": 10, "currency": "USD"});
    let again = app.post(TRANSFERS, "order", plain).await.expect(201);

    assert!(again.is_replay() && again.body == paid.body);
    assert_eq!(
        (&paid.body["counterparty"], legs_of(&paid.body)),
        (&json!("ann"), vec![("ann", 10)])
    );
    assert_eq!(record(&app, leg_id(&paid, 0)).await["account"], "ann");
}

on_every_store!(
    each_leg_is_a_record_with_its_own_note_or_the_transfer_s,
    a_leg_that_cannot_be_paid_is_named_and_leaves_the_key_free,
    a_malformed_list_of_legs_is_refused_by_field,
    a_key_is_reused_by_any_change_to_the_legs_or_their_order,
    a_declined_split_pays_no_leg_and_names_the_account,
    overdraw_skips_the_funds_check_but_no_freeze_and_spends_no_grant,
    one_leg_is_a_plain_transfer,
);
