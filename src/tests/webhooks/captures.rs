//! Payments of which not all is captured.

use serde_json::{Value, json};

use super::payloads::{adyen, dated, razorpay, stripe, with};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

fn authorised() -> Value {
    adyen::event("AUTHORISATION", "P#", "", 1_000)
}

fn then(code: &str, id: &str, amount: i64) -> Value {
    adyen::event(code, id, "P#", amount)
}

fn refused(id: &str) -> Value {
    adyen::batch([with(adyen::item("CAPTURE", id, "P#", 1_000), "/success", "false")])
}

async fn an_account_keeps_what_adyen_has_captured(app: TestApp) {
    let hook = Hook::for_alice(&app, "adyen", json!({})).await;
    let (captured, failed) = (then("CAPTURE", "C#", 1_000), then("CAPTURE_FAILED", "C#", 1_000));
    for (later, kept) in [
        (vec![then("CAPTURE", "C#", 600)], 600),
        (vec![then("CAPTURE", "C#", 600), then("CAPTURE", "D#", 400)], 1_000),
        (
            vec![
                then("CAPTURE", "C#", 600),
                then("CANCELLATION", "X#", 400),
                then("REFUND", "R#", 100),
            ],
            500,
        ),
        (vec![then("CAPTURE", "C#", 600), then("EXPIRE", "E#", 400)], 600),
        (vec![captured.clone(), failed.clone()], 0),
        (vec![failed.clone(), then("CANCELLATION", "X#", 1_000)], 0),
        (vec![captured, failed, then("CAPTURE", "D#", 1_000)], 1_000),
        (vec![refused("C#"), then("CAPTURE", "D#", 1_000)], 1_000),
        (vec![refused("C#"), then("CANCELLATION", "X#", 1_000)], 0),
    ] {
        hook.in_every_order(&[vec![authorised()], later].concat(), kept, 0).await;
    }
    hook.expect_clean_audit().await;
}

async fn a_refused_capture_waits_for_an_operator_and_a_later_one_undoes_the_retry(app: TestApp) {
    let hook = Hook::for_alice(&app, "adyen", json!({})).await;
    hook.in_every_order(&[authorised(), refused("C#")], 1_000, 1).await;

    hook.expect(&authorised(), "applied").await;
    hook.retry(&hook.expect_parked(&refused("C#"), "refused").await, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 2_000);
    hook.expect(&then("CAPTURE", "D#", 700), "applied").await;
    assert_eq!(hook.balance().await, 2_700);
}

async fn on_an_older_api_version_the_uncaptured_rest_is_no_refund(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let of = |version: &str, event| with(event, "/api_version", version);
    let paid = with(stripe::payment("pi_#", Some("alice"), 600), "/data/object/amount", 1_000);
    let rest = stripe::refund("re_#", "pi_#", 400, "succeeded");
    let real = with(
        stripe::refund("real_#", "pi_#", 400, "succeeded"),
        "/data/object/balance_transaction",
        "txn_1",
    );
    let alike = |status, at| dated(stripe::refund("alike_#", "pi_#", 400, status), at);
    let total = |sum| {
        let charge = with(stripe::refunded("pi_#", sum), "/data/object/amount", 1_000);
        with(charge, "/data/object/amount_captured", 600)
    };
    for (version, later, kept) in [
        ("2024-06-20", vec![rest.clone(), total(400)], 600),
        ("2024-06-20", vec![rest.clone(), real, total(800)], 200),
        ("2024-06-20", vec![rest.clone(), stripe::session("pi_#", Some("alice"), 600)], 600),
        ("2024-06-20", vec![rest.clone(), alike("succeeded", 1), alike("failed", 2)], 600),
        ("2025-03-31.basil", vec![rest, total(400)], 200),
    ] {
        let story =
            Vec::from_iter([paid.clone()].into_iter().chain(later).map(|event| of(version, event)));
        hook.in_every_order(&story, kept, 0).await;
    }
}

async fn the_refund_of_a_payment_that_was_never_captured_needs_nobody(app: TestApp) {
    app.fund("alice", 0).await;
    let uncaptured =
        json!({"entity": {"id": "pay_#", "captured": false, "notes": {"account": "alice"}}});
    let refund = |stage| razorpay::refund("rfnd_#", "pay_#", 500, stage);
    let of_razorpay =
        [refund("created"), with(refund("processed"), "/payload/payment", uncaptured)];
    let of_stripe = [
        stripe::refund("re_#", "pi_#", 500, "succeeded"),
        with(stripe::refunded("pi_#", 500), "/data/object/captured", false),
    ];
    for (provider, story) in [("razorpay", of_razorpay), ("stripe", of_stripe)] {
        Hook::on(&app, provider, json!({})).in_every_order(&story, 0, 0).await;
    }
}

on_every_store!(
    an_account_keeps_what_adyen_has_captured,
    a_refused_capture_waits_for_an_operator_and_a_later_one_undoes_the_retry,
    on_an_older_api_version_the_uncaptured_rest_is_no_refund,
    the_refund_of_a_payment_that_was_never_captured_needs_nobody,
);
