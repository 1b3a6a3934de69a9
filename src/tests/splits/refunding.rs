//! Refunding a transfer, whole or in parts.

use serde_json::json;

use super::{
    LARGEST, TRANSFERS, balances, leg_id, legs_of, open_market, order, record, refund, split,
};
use crate::testing::{TestApp, on_every_store, usd};

const EXCEEDS: &str = "refund_exceeds_payment";

async fn two_legs_to_one_seller_are_each_refunded_alone(app: TestApp) {
    let paid = order(&app, &[("ann", 100), ("ann", 50), ("fees", 9)]).await;
    let [first, second] = [0, 1].map(|place| leg_id(&paid, place));
    assert_eq!(app.list("/api/payments?account=ann").await.len(), 2);

    let body = json!({"legs": [{"id": second}], "description": "Returned"});
    let back = refund(&app, &paid, "second", body.clone()).await.expect(201);

    assert_eq!([&back.body["kind"], &back.body["account"]], ["transfer_refund_in", "buyer"]);
    assert_eq!((&back.body["parent"], legs_of(&back.body)), (&paid.body["id"], vec![("ann", 50)]));
    let taken = record(&app, leg_id(&back, 0)).await;
    assert_eq!(
        ["kind", "parent", "refund", "counterparty", "description"].map(|field| &taken[field]),
        ["transfer_refund_out", second, back.id(), "buyer", "Returned"]
    );
    assert_eq!(refund(&app, &paid, "second", body.clone()).await.body, back.body);
    refund(&app, &paid, "again", body).await.expect_problem(402, EXCEEDS);
    let of_first = |amount| json!({"legs": [{"id": first, "amount": amount}]});
    refund(&app, &paid, "second", of_first(30)).await.expect(422);
    refund(&app, &paid, "part", of_first(30)).await.expect(201);
    // The transfer has 79 left, but this leg has not.
    refund(&app, &paid, "beyond", of_first(71)).await.expect_problem(402, EXCEEDS);

    for (id, refunded) in [(paid.id(), 80), (first, 30), (second, 50), (leg_id(&paid, 2), 0)] {
        assert_eq!(record(&app, id).await["amount_refunded"], refunded);
    }
    let rest = refund(&app, &paid, "rest", json!({})).await.expect(201);
    assert_eq!(legs_of(&rest.body), [("ann", 70), ("fees", 9)]);
    refund(&app, &paid, "nothing", json!({})).await.expect_problem(402, EXCEEDS);
    assert_eq!(balances(&app).await, [1_000, 0, 0, 0]);
    app.expect_clean_audit().await;
}

async fn an_amount_is_shared_by_what_is_left_and_spare_units_by_remainder(app: TestApp) {
    let paid = order(&app, &[("ann", 10), ("bob", 10), ("fees", 5)]).await;

    for (key, amount, legs) in [
        ("a tie goes to the earlier leg", 1, vec![("ann", 1)]),
        ("2.625 and 2.917 and 1.458", 7, vec![("ann", 3), ("bob", 3), ("fees", 1)]),
        ("0.353 and 0.412 and 0.235", 1, vec![("bob", 1)]),
    ] {
        let back = refund(&app, &paid, key, json!({"amount": amount})).await.expect(201);
        assert_eq!(legs_of(&back.body), legs, "{key}");
    }
    let excess = refund(&app, &paid, "excess", json!({"amount": 17})).await;
    let body = excess.expect_problem(402, EXCEEDS).body;
    assert_eq!((&body["payment"]["amount"], body.get("account")), (&json!(17), None));
    assert_eq!(balances(&app).await, [984, 6, 6, 4]);
}

async fn the_largest_amounts_are_shared_exactly(app: TestApp) {
    open_market(&app).await;
    app.fund("rich", LARGEST).await;
    let legs = split("rich", &[("ann", LARGEST - 1), ("bob", 1)]);
    let paid = app.post(TRANSFERS, "order", legs).await.expect(201);

    let too_much = json!([{"id": leg_id(&paid, 0)}, {"id": leg_id(&paid, 1), "amount": LARGEST}]);
    refund(&app, &paid, "a", json!({"legs": too_much})).await.expect_problem(402, EXCEEDS);
    let back = refund(&app, &paid, "b", json!({"amount": LARGEST - 1})).await.expect(201);

    assert_eq!(legs_of(&back.body), [("ann", LARGEST - 2), ("bob", 1)]);
}

async fn refunded_one_unit_at_a_time_every_payee_ends_where_it_began(app: TestApp) {
    let paid = order(&app, &[("ann", 7), ("bob", 3), ("ann", 2), ("fees", 1)]).await;

    for unit in 0..13 {
        refund(&app, &paid, &unit.to_string(), json!({"amount": 1})).await.expect(201);
    }

    refund(&app, &paid, "13", json!({"amount": 1})).await.expect_problem(402, EXCEEDS);
    assert_eq!(balances(&app).await, [1_000, 0, 0, 0]);
    app.expect_clean_audit().await;
}

async fn a_seller_who_was_paid_out_declines_the_refund_unless_it_overdraws(app: TestApp) {
    let paid = order(&app, &[("ann", 100), ("bob", 30), ("bob", 30), ("fees", 9)]).await;
    // What is left would cover either of Bob's legs, but not both.
    app.pay("payout", "bob", 20).await.expect(201);

    for is_replay in [false, true] {
        let declined = refund(&app, &paid, "a", json!({})).await;
        assert_eq!((declined.is_replay(), &declined.body["account"]), (is_replay, &json!("bob")));
        declined.expect_problem(402, "insufficient_funds");
    }
    assert_eq!(balances(&app).await, [831, 100, 40, 9]);
    assert_eq!(record(&app, paid.id()).await["amount_refunded"], 0);

    let overdraw = || json!({"overdraw": true});
    refund(&app.allowing(&["transfer"]), &paid, "b", overdraw()).await.expect(403);
    refund(&app, &paid, "b", overdraw()).await.expect(201);
    assert_eq!(balances(&app).await, [1_000, 0, -20, 0]);
    app.expect_clean_audit().await;
}

async fn a_refund_takes_from_a_payee_as_a_transfer_would(app: TestApp) {
    let paid = order(&app, &[("ann", 100), ("bob", 50), ("fees", 9)]).await;
    app.pay("payout", "ann", 1).await.expect(201);
    let mut grant = usd("ann", 500);
    grant["grant"] = json!({});
    app.post("/api/deposits", "promo", grant).await.expect(201);
    for frozen in ["bob", "buyer"] {
        app.amend(frozen, json!({"frozen": true})).await.expect(200);
    }
    let of_leg = |place| json!({"legs": [{"id": leg_id(&paid, place)}], "overdraw": place > 0});

    for (place, code, account) in [(0, "insufficient_funds", "ann"), (1, "account_frozen", "bob")] {
        let declined = refund(&app, &paid, code, of_leg(place)).await.expect_problem(402, code);
        assert_eq!(declined.body["account"], account);
    }
    // A frozen payer still receives.
    refund(&app, &paid, "fee", of_leg(2)).await.expect(201);
    assert_eq!(balances(&app).await, [850, 599, 50, 0]);
}

async fn a_refund_of_the_wrong_thing_says_so(app: TestApp) {
    let paid = order(&app, &[("ann", 100), ("bob", 50)]).await;
    let other = app.post(TRANSFERS, "other", split("buyer", &[("ann", 5)])).await.expect(201);
    let debit = app.pay("debit", "buyer", 1).await.expect(201);
    let (own, foreign) = (json!({"id": leg_id(&paid, 0)}), json!({"id": leg_id(&other, 0)}));
    let largest = |place| json!({"id": leg_id(&paid, place), "amount": LARGEST});

    for (body, field) in [
        (json!({"legs": [own, foreign]}), "legs.1.id"),
        (json!({"legs": [own, own]}), "legs.1.id"),
        (json!({"legs": [{"id": "ann"}]}), "legs.0.id"),
        (json!({"legs": [own], "amount": 1}), "amount"),
        (json!({"legs": [largest(0), largest(1)]}), "legs"),
        (json!({"legs": []}), "legs"),
    ] {
        assert_eq!(refund(&app, &paid, "k", body).await.expect(400).body["field"], field);
    }
    for id in [debit.id(), leg_id(&paid, 0), "nothing"] {
        let refused = app.post(&format!("{TRANSFERS}/{id}/refunds"), "k", json!({})).await;
        refused.expect_problem(404, "not_found");
    }
    let as_debit = app.post(&format!("/api/payments/{}/refunds", paid.id()), "k", json!({})).await;
    let detail = as_debit.expect_problem(404, "not_found").body["detail"].to_string();
    assert!(detail.contains("/api/transfers/{id}/refunds"), "{detail}");
    refund(&app, &paid, "order", json!({})).await.expect(422);

    let declined =
        app.post(TRANSFERS, "large", split("buyer", &[("ann", 5_000), ("bob", 1)])).await;
    let id = declined.body["payment"]["id"].as_str().unwrap();
    let refused = app.post(&format!("{TRANSFERS}/{id}/refunds"), "k", json!({})).await;
    refused.expect_problem(402, "not_refundable");
    app.expect_clean_audit().await;
}

on_every_store!(
    two_legs_to_one_seller_are_each_refunded_alone,
    an_amount_is_shared_by_what_is_left_and_spare_units_by_remainder,
    the_largest_amounts_are_shared_exactly,
    refunded_one_unit_at_a_time_every_payee_ends_where_it_began,
    a_seller_who_was_paid_out_declines_the_refund_unless_it_overdraws,
    a_refund_takes_from_a_payee_as_a_transfer_would,
    a_refund_of_the_wrong_thing_says_so,
);
