//! What an account gets, if that is not simply what was collected.

use serde_json::{Value, json};

use super::payloads::{instruction, paddle, razorpay, square, stripe, with};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

async fn shares_are_rounded_on_the_running_total(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"credit_field": "credits"})).await;
    let pack = with(stripe::payment("pi_#", ALICE, 1_000), "/data/object/metadata/credits", "1");
    let half = |id| stripe::refund(id, "pi_#", 500, "succeeded");

    hook.in_every_order(&[pack.clone(), half("a#")], 1, 0).await;
    hook.in_every_order(&[pack.clone(), half("a#"), half("b#")], 0, 0).await;
    hook.in_every_order(
        &[pack, half("a#"), stripe::dispute("dp_#", "pi_#", 500, "withdrawn")],
        0,
        0,
    )
    .await;
    hook.expect_clean_audit().await;
}

async fn a_tip_or_a_fee_is_not_credited_and_need_not_be_refunded(app: TestApp) {
    app.fund("alice", 0).await;
    let tipped = square::payment("p#", ALICE, 6_000, "COMPLETED");
    let tipped = with(tipped, "/data/object/payment/tip_money", json!({"amount": 1_000}));
    let with_fee = |event| with(event, "/payload/payment/entity/fee", 1_000);
    let borne = with_fee(razorpay::payment("payment.captured", "p#", ALICE, 6_000));
    let ordered = with(
        with_fee(razorpay::order("p#", "alice", 6_000)),
        "/payload/order/entity/amount",
        5_000,
    );

    for (refunded, kept) in [(3_000, 2_500), (5_000, 0), (6_000, 0)] {
        let of_razorpay = razorpay::refund("r#", "p#", refunded, "processed");
        for (provider, story) in [
            ("square", [tipped.clone(), square::refund("r#", "p#", refunded, "COMPLETED")]),
            (
                "razorpay",
                [
                    with(borne.clone(), "/payload/payment/entity/fee_bearer", "customer"),
                    of_razorpay.clone(),
                ],
            ),
            ("razorpay", [ordered.clone(), of_razorpay.clone()]),
        ] {
            Hook::on(&app, provider, json!({})).in_every_order(&story, kept, 0).await;
        }
        // Only the order shows whose fee it is.
        let story = [borne.clone(), ordered.clone(), of_razorpay];
        Hook::on(&app, "razorpay", json!({})).in_every_order(&story, kept, 0).await;
    }
    Hook::on(&app, "razorpay", json!({})).in_every_order(&[borne], 6_000, 0).await;
}

async fn a_session_in_the_buyers_currency_gives_the_sellers_sum(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let in_euros = |event| with(event, "/data/object/currency", "eur");
    let sellers = json!({"amount_total": 2_000, "source_currency": "usd"});
    let session = with(
        in_euros(stripe::session("pi_#", ALICE, 1_800)),
        "/data/object/currency_conversion",
        sellers,
    );
    let half = in_euros(stripe::refund("re_#", "pi_#", 900, "succeeded"));

    hook.in_every_order(
        &[session.clone(), in_euros(stripe::payment("pi_#", ALICE, 1_800)), half],
        1_000,
        0,
    )
    .await;
    let in_dollars = stripe::refund("re_#", "pi_#", 500, "succeeded");
    hook.in_every_order(&[session, stripe::payment("pi_#", ALICE, 2_000), in_dollars], 1_500, 0)
        .await;
}

async fn a_converted_paddle_transaction_gives_its_listed_price(app: TestApp) {
    app.fund("alice", 0).await;
    let in_pounds = |event| with(event, "/data/currency_code", "GBP");
    let bought = |price: Value| {
        let price = with(price, "/unit_price", json!({"amount": "1000", "currency_code": "USD"}));
        let paid = in_pounds(paddle::transaction("paid", "txn_#", 1_920, 320));
        let paid = with(
            with(paid, "/data/details/totals/subtotal", "1600"),
            "/data/details/totals/tax",
            "320",
        );
        with(paid, "/data/items", json!([{"quantity": 2, "price": price}]))
    };
    let half = in_pounds(paddle::adjustment("refund", "adj_#", "txn_#", 960, "approved"));
    for (amount, tax_mode, gets) in [
        ("before_tax", "external", 2_000),
        ("before_tax", "internal", 1_666),
        ("total", "external", 2_400),
        ("total", "account_setting", 2_000),
    ] {
        let story = [bought(json!({"tax_mode": tax_mode})), half.clone()];
        Hook::on(&app, "paddle", json!({"amount": amount}))
            .in_every_order(&story, gets / 2, 0)
            .await;
    }
    let regional = bought(json!({"unit_price_overrides": [{"country_codes": ["GB"]}]}));
    Hook::on(&app, "paddle", json!({})).expect_parked(&regional, "no exact equal").await;
}

async fn an_operators_amount_posts_an_instruction_in_another_currency(app: TestApp) {
    let hook = Hook::for_alice(&app, "standard", json!({"allow": ["deposit"]})).await;
    let event = with(instruction("deposit", "top-up", "alice", 500), "/data/currency", "EUR");
    let row = hook.expect_parked(&event, "is in USD").await;

    assert!(hook.retry(&row, None, None).await.is_err());
    hook.retry(&row, None, Some(540)).await.unwrap();

    hook.expect(&event, "duplicate").await;
    assert_eq!(hook.balance().await, 540);
}

on_every_store!(
    shares_are_rounded_on_the_running_total,
    a_tip_or_a_fee_is_not_credited_and_need_not_be_refunded,
    a_session_in_the_buyers_currency_gives_the_sellers_sum,
    a_converted_paddle_transaction_gives_its_listed_price,
    an_operators_amount_posts_an_instruction_in_another_currency,
);
