//! Which money each operation moves.

use serde_json::json;

use super::{Alice, HOUR, changes, granting};
use crate::testing::{TestApp, on_every_store, usd};
use crate::tests::batches::{operation, settled};

async fn grants_pay_by_priority_then_expiry_then_age_whatever_order_they_came_in(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let never = alice.grant(10, json!({})).await;
    let last = alice.grant(10, json!({"priority": 51, "expires_in": 60})).await;
    let late = alice.grant(10, json!({"expires_at": "2027-06-01T00:00:00Z"})).await;
    let as_late = alice.grant(10, json!({"expires_at": "2027-06-01T02:00:00+02:00"})).await;
    let soon = alice.grant(10, json!({"expires_in": 3_600})).await;
    let first = alice.grant(10, json!({"priority": 0})).await;
    let order = [&first, &soon, &late, &as_late, &never, &last];
    assert_eq!(alice.grants().await, json!(order.map(|id| json!([id, 10, 0]))));

    assert_eq!(changes(&alice.pay(4).await), json!([[first, -4, 0]]));
    assert_eq!(
        changes(&alice.pay(21).await),
        json!([[first, -6, 0], [soon, -10, 0], [late, -5, 0]])
    );
    let rest = json!([[late, -5, 0], [as_late, -10, 0], [never, -10, 0], [last, -10, 0]]);
    assert_eq!(changes(&alice.pay(40).await), rest);
    assert_eq!(changes(&alice.pay(1).await), json!([]));
    assert_eq!((alice.sums().await, alice.grants().await), ([94, 0, 94], json!([])));
    alice.expect_clean_audit().await;
}

async fn a_capture_takes_what_its_hold_reserved_and_spends_an_excess_in_order(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let older = alice.grant(10, json!({})).await;
    let (small, large) = (alice.hold(6).await, alice.hold(10).await);
    let preferred = alice.grant(50, json!({"priority": 1})).await;
    let capture = async |hold: &str, body| {
        changes(&alice.post(&format!("/api/holds/{hold}/capture"), body).await.expect(201))
    };

    let over = json!({"amount": 13, "overdraw": true});
    assert_eq!(capture(&large, over).await, json!([[older, -4, -4], [preferred, -3, 0]]));
    assert_eq!(capture(&small, json!({"amount": 1})).await, json!([[older, -1, -6]]));

    assert_eq!(alice.grants().await, json!([[preferred, 47, 0], [older, 5, 0]]));
    assert_eq!(alice.sums().await, [146, 0, 146]);
    alice.expect_clean_audit().await;
}

async fn a_refund_undoes_its_debit_from_the_end_and_brings_grants_back(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let first = alice.grant(10, json!({"priority": 1, "label": "promo"})).await;
    let second = alice.grant_for_an_hour(20).await;
    let before = alice.app.account("alice").await;
    let payment = alice.pay(35).await;
    let refund = async |body| changes(&alice.refund(&payment, body).await);

    assert_eq!(refund(json!({"amount": 4})).await, json!([]));
    assert_eq!(refund(json!({"amount": 6})).await, json!([[second, 5, 0]]));
    assert_eq!(refund(json!({})).await, json!([[second, 15, 0], [first, 10, 0]]));

    assert_eq!(alice.app.account("alice").await, before);
    alice.expect_clean_audit().await;
}

async fn a_new_grant_pays_a_debt_once(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let incurred = json!({"account": "alice", "amount": 30, "currency": "USD", "overdraw": true});
    alice.succeeds("/api/payments", incurred).await;

    let allowance = alice.post("/api/deposits", granting(100, json!({"expires_in": 60}))).await;
    assert_eq!(changes(&allowance), json!([[allowance.id(), 70, 0]]));
    alice.pay(70).await.expect(201);
    alice.app.clock.advance(HOUR);
    alice.sweep().await;
    assert_eq!(alice.sums().await, [0, 0, 0]);

    let next = alice.grant_for_an_hour(100).await;
    assert_eq!(alice.grants().await, json!([[next, 100, 0]]));
    alice.expect_clean_audit().await;
}

async fn an_adjustment_moves_cash_and_grants_pay_only_its_overage(app: TestApp) {
    let alice = Alice::with(app, 10).await;
    let grant = alice.grant(50, json!({})).await;
    let hold = alice.hold(45).await;
    let adjust = async |amount: i64| {
        let body =
            json!({"account": "alice", "amount": amount, "currency": "USD", "description": "Fee"});
        changes(&alice.post("/api/adjustments", body).await.expect(201))
    };

    assert_eq!((adjust(5).await, adjust(-15).await), (json!([]), json!([])));
    assert_eq!(adjust(-8).await, json!([[grant, -5, 0]]));
    let release = alice.post(&format!("/api/holds/{hold}/release"), json!({})).await;
    assert_eq!(changes(&release), json!([[grant, -3, -45]]));
    assert_eq!((alice.sums().await, alice.grants().await), ([42, 0, 42], json!([[grant, 42, 0]])));
    alice.expect_clean_audit().await;
}

async fn a_transfer_takes_cash_and_the_overdraft_and_no_grant(app: TestApp) {
    let alice = Alice::with(app, 20).await;
    alice.app.fund("bob", 0).await;
    alice.app.amend("alice", json!({"overdraft_limit": 500})).await.expect(200);
    let grant = alice.grant_for_an_hour(100).await;
    let transfer = |amount: i64| {
        let body = json!({"from": "alice", "to": "bob", "amount": amount, "currency": "USD"});
        alice.post("/api/transfers", body)
    };

    let declined = transfer(521).await.expect_problem(402, "insufficient_funds").body;
    assert!(declined["detail"].as_str().unwrap().contains("grants cannot leave the account"));
    assert_eq!(declined["account"], "alice");
    assert_eq!(changes(&transfer(520).await.expect(201)), json!([]));

    assert_eq!(alice.sums().await, [-400, 0, 100]);
    assert_eq!(alice.grants().await, json!([[grant, 100, 0]]));
    alice.expect_clean_audit().await;
}

async fn give_fifty_grants(alice: &Alice) {
    for _ in 0..50 {
        alice.grant(1, json!({"label": "é".repeat(40)})).await;
    }
}

async fn the_fifty_first_grant_is_declined_but_a_refund_may_bring_more_back(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    give_fifty_grants(&alice).await;
    alice.post("/api/deposits", granting(1, json!({}))).await.expect_problem(402, "grant_limit");
    alice.succeeds("/api/deposits", usd("alice", 1)).await;

    let uses_one_up = alice.pay(1).await.expect(201);
    alice.grant(1, json!({})).await;
    alice.refund(&uses_one_up, json!({})).await;
    assert_eq!(alice.grants().await.as_array().unwrap().len(), 51);
}

#[tokio::test(start_paused = true)]
async fn expired_grants_count_only_towards_the_two_hundred_that_an_account_can_list() {
    let alice = Alice::with(TestApp::tapped().await.0, 0).await;
    let allowance = || granting(1, json!({"expires_in": HOUR.as_secs()}));
    for hour in 0..4 {
        let deposit = |n| operation("deposit", &format!("{hour}-{n}"), allowance());
        settled(&alice.app, &Vec::from_iter((0..50).map(deposit))).await;
        assert_eq!(alice.sums().await, [50 * (hour + 1), 0, 50]);
        alice.app.clock.advance(HOUR);
    }
    alice.post("/api/deposits", allowance()).await.expect_problem(402, "grant_limit");
}

/// This is not in the suite that moto runs, since moto cannot read and write 90 items in the time
/// that a request has.
async fn a_refund_goes_back_into_ninety_grants_at_most(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    give_fifty_grants(&alice).await;
    let fifty = alice.pay(50).await.expect(201);
    give_fifty_grants(&alice).await;
    alice.refund(&fifty, json!({})).await;
    assert_eq!(alice.grants().await.as_array().unwrap().len(), 100);

    let hundred = alice.pay(100).await.expect(201);
    let whole = alice.post(&format!("/api/payments/{}/refunds", hundred.id()), json!({})).await;
    assert_eq!(whole.expect_problem(400, "invalid_request").body["field"], "amount");
    alice.refund(&hundred, json!({"amount": 90})).await;
    alice.refund(&hundred, json!({})).await;
    assert_eq!(alice.sums().await, [100, 0, 100]);
}

#[tokio::test(start_paused = true)]
async fn a_refund_into_many_grants_on_the_embedded_engine() {
    a_refund_goes_back_into_ninety_grants_at_most(TestApp::tapped().await.0).await;
}

#[cfg(feature = "postgres")]
mod postgres {
    use crate::testing::postgres::Schema;

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_refund_into_many_grants() {
        super::a_refund_goes_back_into_ninety_grants_at_most(Schema::applied().await.app()).await;
    }
}

on_every_store!(
    grants_pay_by_priority_then_expiry_then_age_whatever_order_they_came_in,
    a_capture_takes_what_its_hold_reserved_and_spends_an_excess_in_order,
    a_refund_undoes_its_debit_from_the_end_and_brings_grants_back,
    a_new_grant_pays_a_debt_once,
    an_adjustment_moves_cash_and_grants_pay_only_its_overage,
    a_transfer_takes_cash_and_the_overdraft_and_no_grant,
    the_fifty_first_grant_is_declined_but_a_refund_may_bring_more_back,
);
