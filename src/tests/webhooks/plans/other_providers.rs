//! Paddle's prices and Razorpay's plans.

use serde_json::json;

use super::*;
use crate::testing::on_every_store;
use crate::tests::webhooks::payloads::{paddle, razorpay};

fn span(period: [&str; 2]) -> Value {
    json!({"starts_at": time(period[0]).to_string(), "ends_at": time(period[1]).to_string()})
}

/// Each line is a price, a quantity and its total. `period` is prorated if it is not a whole month's.
fn transaction(id: &str, lines: &[(&str, i64, i64)], period: [&str; 2]) -> Value {
    let total: i64 = lines.iter().map(|(.., total)| total).sum();
    let mut event = paddle::transaction("completed", id, total.max(0), 0);
    let proration = (period == LAST_TEN_DAYS).then(|| json!({"billing_period": span(period)}));
    let item = |(price, ..): &(&str, i64, i64)| {
        let cycle = (*price != "pack").then(|| json!({"interval": "month"}));
        json!({"quantity": 1, "price": {"id": price, "billing_cycle": cycle}})
    };
    let line = |(price, quantity, total): &(&str, i64, i64)| {
        let totals = json!({"subtotal": total.to_string(), "total": total.to_string()});
        json!({"price_id": price, "quantity": quantity, "proration": proration, "totals": totals})
    };
    let data = &mut event["data"];
    (data["subscription_id"], data["billing_period"]) = ("sub_#".into(), span(period));
    data["items"] = lines.iter().map(item).collect();
    data["details"]["line_items"] = lines.iter().map(line).collect();
    event
}

fn charged(id: &str, plan: &str, period: [&str; 2]) -> Value {
    let [start, end] = period.map(|day| time(day).seconds());
    let subscription = json!({"id": "sub_#", "plan_id": plan, "quantity": 2, "current_start": start,
        "current_end": end, "notes": {"account": "alice"}});
    let event = razorpay::payment("subscription.charged", id, None, 4000);
    with(event, "/payload/subscription", json!({"entity": subscription}))
}

async fn paddle_sells_packs_and_plans_by_their_prices(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"prices": prices()})).await;
    let month = transaction("txn_a#", &[("small", 1, 2000), ("pack", 2, 1800)], DECEMBER);
    let early = with(
        with(month.clone(), "/event_type", "transaction.paid"),
        "/data/subscription_id",
        json!(null),
    );
    let upgrade = transaction("txn_b#", &[("small", -1, -645), ("large", 1, 1935)], LAST_TEN_DAYS);
    hook.in_every_order(&[early, month.clone(), upgrade], 4100 - 1000 + 3000, 0).await;

    let credit = paddle::adjustment("credit", "adj_#", "txn_a#", 1900, "approved");
    hook.in_every_order(&[month.clone(), credit.clone()], 4100, 0).await;
    hook.in_every_order(&[month, with(credit, "/data/credit_applied_to_balance", true)], 2050, 0)
        .await;

    let new_card = transaction("txn_#", &[("hobby", 1, 0)], DECEMBER);
    hook.expect(&with(new_card, "/data/origin", "subscription_payment_method_change"), "ignored")
        .await;
    hook.expect(&transaction("txn_trial", &[("small", 1, 0)], DECEMBER), "ignored").await;
    hook.expect_parked(&transaction("txn_1", &[("new", 1, 5)], DECEMBER), "`new` is not in").await;
    hook.expect_clean_audit().await;
}

async fn a_free_paddle_plan_waits_for_its_subscription_and_ends_with_its_period(app: TestApp) {
    let settings = json!({"prices": prices(), "subscription_grant": {}});
    let hook = Hook::for_alice(&app, "paddle", settings).await;
    let month = transaction("txn_1", &[("hobby", 1, 0)], DECEMBER);
    let early = with(month.clone(), "/event_type", "transaction.paid");

    hook.settle(&[with(early, "/data/subscription_id", json!(null)), month]).await;

    assert_eq!(hook.parked().await, vec![]);
    hook.expect_days(&[("2027-01-27", 310), ("2027-01-28", 0)]).await;
}

async fn a_paddle_line_at_the_rate_of_one_is_a_whole_period(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"prices": prices()})).await;
    let february = ["2027-01-31", "2027-02-28"];
    let month = transaction("txn_1", &[("small", 1, 2000)], february);
    let whole = json!({"rate": "1", "billing_period": span(february)});

    hook.expect(&with(month, "/data/details/line_items/0/proration", whole), "applied").await;

    assert_eq!(hook.balance().await, 3100);
}

async fn a_paddle_year_is_given_by_the_month_and_its_pack_stays(app: TestApp) {
    let hook =
        Hook::for_alice(&app, "paddle", json!({"prices": prices(), "subscription_grant": {}}))
            .await;

    hook.expect(&transaction("txn_1", &[("small", 1, 20_000), ("pack", 1, 900)], YEAR), "applied")
        .await;

    hook.expect_days(&[("2026-12-26", 3600), ("2027-06-01", 3600), ("2027-12-28", 500)]).await;
}

async fn razorpay_sells_a_plan_whichever_of_its_events_comes_first(app: TestApp) {
    let settings = json!({"subscriptions": true, "prices": prices(), "subscription_grant": {}});
    let hook = Hook::for_alice(&app, "razorpay", settings).await;
    let captured = razorpay::payment("payment.captured", "pay_#", Some("alice"), 4000);
    let captured = with(captured, "/payload/payment/entity/invoice_id", "inv_#");
    let story = [
        charged("pay_#", "small", DECEMBER),
        captured,
        razorpay::refund("rfnd_#", "pay_#", 1000, "processed"),
    ];

    hook.in_every_order(&story, 4650, 0).await;

    hook.expect_parked(&charged("pay_1", "new", DECEMBER), "`new` is not in").await;
    hook.expect_days(&[("2027-01-27", 6 * 4650), ("2027-01-28", 0)]).await;
}

on_every_store!(
    paddle_sells_packs_and_plans_by_their_prices,
    a_free_paddle_plan_waits_for_its_subscription_and_ends_with_its_period,
    a_paddle_line_at_the_rate_of_one_is_a_whole_period,
    a_paddle_year_is_given_by_the_month_and_its_pack_stays,
    razorpay_sells_a_plan_whichever_of_its_events_comes_first,
);
