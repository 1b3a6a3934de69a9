//! Events that leave a sum in doubt: partial reversals, and payments of unknown worth.

use serde_json::json;

use super::payloads::{adyen, paddle, razorpay, square, stripe, with};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

fn paddles(action: &str, id: &str, total: i64) -> serde_json::Value {
    paddle::adjustment(action, id, "txn_#", total, "approved")
}

async fn each_part_of_a_reversal_gives_back_its_share_in_any_order(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"amount": "before_tax"})).await;
    let story = [
        paddle::transaction("paid", "txn_#", 1_000, 1),
        paddles("chargeback", "a1", 1_000),
        paddles("chargeback_reverse", "a2", 400),
        paddles("chargeback_reverse", "a3", 600),
    ];
    hook.in_every_order(&story[..3], 400, 0).await;
    hook.in_every_order(&story, 999, 0).await;
    hook.expect_clean_audit().await;
}

async fn adyens_parts_share_a_reference_and_never_exceed_their_chargeback(app: TestApp) {
    let hook = Hook::for_alice(&app, "adyen", json!({})).await;
    let reversed = |amount| adyen::event("CHARGEBACK_REVERSED", "C1", "P1", amount);
    hook.expect(&adyen::event("AUTHORISATION", "P1", "", 1_000), "applied").await;
    hook.expect(&adyen::event("CHARGEBACK", "C1", "P1", 1_000), "applied").await;

    hook.expect(&reversed(400), "applied").await;
    hook.expect_parked(&reversed(1_000), "10.00 USD came back of the 6.00 USD that is left").await;
    tokio::join!(async { hook.outcome(&reversed(600)).await }, async {
        hook.outcome(&reversed(500)).await
    });

    let (balance, parked) = (hook.balance().await, hook.parked().await.len());
    assert!([900, 1_000].contains(&balance) && parked == 2, "{balance}, with {parked} parked");
    hook.expect(&reversed(400), "duplicate").await;
    hook.expect_clean_audit().await;
}

async fn stripe_reports_a_running_total_of_what_came_back(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let start = [
        stripe::payment("pi_#", Some("alice"), 1_000),
        stripe::dispute("dp_#", "pi_#", 1_000, "withdrawn"),
        stripe::partly_reinstated("dp_#", "pi_#", 1_000, &[300]),
    ];
    for (last, left) in [
        (stripe::partly_reinstated("dp_#", "pi_#", 1_000, &[300, 150]), 450),
        (stripe::dispute("dp_#", "pi_#", 1_000, "reinstated"), 1_000),
    ] {
        hook.in_every_order(&[&start[..], &[last]].concat(), left, 0).await;
    }
    hook.expect_clean_audit().await;
}

async fn a_lost_dispute_gives_back_what_had_been_refunded(app: TestApp) {
    let story = [
        stripe::payment("pi_#", Some("alice"), 1_000),
        stripe::refund("re_#", "pi_#", 250, "succeeded"),
        stripe::dispute("dp_#", "pi_#", 1_000, "withdrawn"),
        stripe::partly_reinstated("dp_#", "pi_#", 1_000, &[250]),
    ];
    Hook::for_alice(&app, "stripe", json!({})).await.in_every_order(&story, 0, 0).await;
}

async fn a_second_chargeback_with_the_schemes_fees_is_parked(app: TestApp) {
    let of = |code, amount| adyen::event(code, "D#", "P#", amount);
    let story = [
        adyen::event("AUTHORISATION", "P#", "", 600),
        of("CHARGEBACK", 600),
        of("CHARGEBACK_REVERSED", 600),
        of("SECOND_CHARGEBACK", 50_600),
    ];
    Hook::for_alice(&app, "adyen", json!({})).await.in_every_order(&story, 600, 1).await;
}

async fn a_part_that_came_back_in_another_currency_needs_an_amount(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&stripe::payment("pi_1", Some("alice"), 1_000), "applied").await;
    hook.expect(&stripe::dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    let moved = json!([{"amount": -900, "currency": "eur"}, {"amount": 275, "currency": "eur"}]);
    let part = stripe::partly_reinstated("dp_1", "pi_1", 1_000, &[]);
    let part = with(part, "/data/object/balance_transactions", moved);
    let row = hook.expect_parked(&part, "another currency").await;

    let too_much = hook.retry(&row, None, Some(1_001)).await.unwrap_err().to_string();
    assert!(too_much.contains("only 1000 is left"), "{too_much}");
    hook.retry(&row, None, Some(300)).await.unwrap();
    hook.expect(&part, "duplicate").await;
    assert_eq!(hook.balance().await, 300);

    hook.expect(&with(part, "/data/object/status", "won"), "applied").await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn a_running_total_that_was_posted_without_its_dispute_hides_no_later_one(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let so_far = |parts| stripe::partly_reinstated("dp_1", "pi_old", 1_000, parts);
    hook.retry(&hook.expect_parked(&so_far(&[300]), "not been applied").await, Some("alice"), None)
        .await
        .unwrap();
    hook.expect(&so_far(&[300]), "duplicate").await;
    hook.expect(&so_far(&[300, 150]), "applied").await;
    assert_eq!(hook.balance().await, 450);

    let withdrawn = stripe::dispute("dp_1", "pi_old", 1_000, "withdrawn");
    hook.retry(&hook.expect_parked(&withdrawn, "taken elsewhere").await, None, None).await.unwrap();
    assert_eq!(hook.balance().await, -550);
    hook.expect(&stripe::dispute("dp_1", "pi_old", 1_000, "reinstated"), "applied").await;
    assert_eq!((hook.balance().await, hook.parked().await), (0, vec![]));
    hook.expect_clean_audit().await;
}

async fn dismissing_one_part_does_not_hide_the_other(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let (first, rest) =
        (paddles("chargeback_reverse", "a2", 400), paddles("chargeback_reverse", "a3", 600));
    hook.expect(&paddle::transaction("paid", "txn_#", 1_000, 0), "applied").await;
    hook.dismiss(&hook.expect_parked(&first, "matches no chargeback").await).await;
    hook.expect(&paddles("chargeback", "a1", 1_000), "applied").await;

    hook.expect(&first, "duplicate: an operator dismissed it").await;
    let row = hook.expect_parked(&rest, "was dismissed").await;
    hook.retry(&row, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 600);
}

async fn a_chargeback_can_come_back_in_many_parts(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    hook.settle(&[
        paddle::transaction("paid", "txn_#", 1_000, 0),
        paddles("chargeback", "a", 1_000),
    ])
    .await;
    for number in 0..20 {
        hook.expect(&paddles("chargeback_reverse", &format!("a{number}"), 10), "applied").await;
    }
    assert_eq!(hook.balance().await, 200);
}

async fn a_return_above_its_payment_is_parked_whatever_the_provider(app: TestApp) {
    app.fund("alice", 0).await;
    let alice = Some("alice");
    for (provider, payment, returned) in [
        ("stripe", stripe::payment("p#", alice, 400), stripe::refund("r#", "p#", 401, "succeeded")),
        (
            "adyen",
            adyen::event("AUTHORISATION", "p#", "", 400),
            adyen::event("CHARGEBACK", "r#", "p#", 401),
        ),
        (
            "square",
            square::payment("p#", alice, 400, "COMPLETED"),
            square::dispute("r#", "p#", 401, "LOST"),
        ),
        (
            "razorpay",
            razorpay::order("p#", "alice", 400),
            razorpay::dispute("r#", "p#", 401, "lost"),
        ),
        ("paddle", paddle::transaction("paid", "txn_#", 400, 0), paddles("refund", "r#", 401)),
    ] {
        Hook::on(&app, provider, json!({})).in_every_order(&[payment, returned], 400, 1).await;
    }
}

async fn a_pack_whose_price_was_partly_collected_needs_an_amount(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"credit_field": "credits"})).await;
    let event = with(stripe::payment("pi_1", Some("alice"), 500), "/data/object/amount", 2_000);
    let event = with(event, "/data/object/metadata/credits", "6000");
    let row = hook.expect_parked(&event, "only 5.00 USD of the pack's 20.00 USD").await;

    assert!(hook.retry(&row, None, None).await.is_err());
    hook.retry(&row, None, Some(1_500)).await.unwrap();
    hook.expect(&event, "duplicate").await;
    assert_eq!(hook.balance().await, 1_500);
}

async fn a_payment_of_unknown_worth_is_retried_only_with_an_amount(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"credit_field": "credits"})).await;
    let metadata = json!({"account": "alice", "credits": "6,000"});
    let event = with(stripe::payment("pi_1", None, 5_000), "/data/object/metadata", metadata);
    let row = hook.expect_parked(&event, "whole number").await;

    let bare = hook.retry(&row, None, None).await;
    assert!(bare.unwrap_err().to_string().contains("needs an amount"));

    hook.retry(&row, None, Some(6_000)).await.unwrap();
    assert_eq!(hook.balance().await, 6_000);
}

async fn a_dismissed_partial_reinstatement_stays_dismissed_when_its_bytes_change(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let event = stripe::dispute("dp_1", "pi_1", 700, "reinstated");
    let mut event = with(event, "/data/object/status", json!("lost"));
    let row = hook.expect_parked(&event, "only a part").await;
    hook.dismiss(&row).await;

    event["pending_webhooks"] = json!(1);

    hook.expect(&event, "duplicate").await;
}

on_every_store!(
    each_part_of_a_reversal_gives_back_its_share_in_any_order,
    adyens_parts_share_a_reference_and_never_exceed_their_chargeback,
    stripe_reports_a_running_total_of_what_came_back,
    a_lost_dispute_gives_back_what_had_been_refunded,
    a_second_chargeback_with_the_schemes_fees_is_parked,
    a_part_that_came_back_in_another_currency_needs_an_amount,
    a_running_total_that_was_posted_without_its_dispute_hides_no_later_one,
    dismissing_one_part_does_not_hide_the_other,
    a_chargeback_can_come_back_in_many_parts,
    a_return_above_its_payment_is_parked_whatever_the_provider,
    a_pack_whose_price_was_partly_collected_needs_an_amount,
    a_payment_of_unknown_worth_is_retried_only_with_an_amount,
    a_dismissed_partial_reinstatement_stays_dismissed_when_its_bytes_change,
);
