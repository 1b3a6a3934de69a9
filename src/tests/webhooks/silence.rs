//! An event about money that names an account is never ignored, whatever the settings.

use std::time::Duration;

use serde_json::json;

use super::payloads::{adyen, paddle, razorpay, stripe, with};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

async fn under_ignore_it_is_parked_with_what_to_change_and_is_never_dropped(app: TestApp) {
    app.fund("alice", 0).await;
    let named = || json!({"account": "alice"});
    let charge = json!({"id": "ch_1", "amount": 100, "currency": "usd", "metadata": named()});
    let invoice = |id| stripe::invoice(id, named(), 100, 1_900_000_000);
    let anonymous = with(paddle::transaction("paid", "txn_1", 100, 0), "/data/custom_data", ());
    let refund = razorpay::refund("rfnd_1", "pay_1", 100, "processed");
    let cases = [
        ("stripe", stripe::event("charge.succeeded", charge.clone()), "through PaymentIntents"),
        (
            "stripe",
            with(stripe::payment("pi_1", None, 100), "/data/object/latest_charge", charge),
            "`/data/object/latest_charge`",
        ),
        ("stripe", invoice("in_1"), "set `subscriptions`"),
        ("stripe", stripe::subscribed("cs_3", "in_3", named(), 100), "set `subscriptions`"),
        ("stripe", stripe::thin("evt_1", "refund.updated", "re_1"), "snapshot events"),
        (
            "stripe",
            with(stripe::session("pi_2", ALICE, 100), "/data/object/payment_status", "part"),
            "unknown payment status",
        ),
        (
            "stripe",
            with(stripe::payment("pi_3", ALICE, 100), "/data/object/status", "part"),
            "unknown status",
        ),
        (
            "stripe",
            with(
                stripe::refund("re_2", "pi_old", 100, "pending"),
                "/data/object/metadata",
                named(),
            ),
            "has not been applied",
        ),
        ("adyen", adyen::event("REFUND", "R1", "P1", 100), "has not been applied"),
        (
            "razorpay",
            razorpay::of_product("virtual_account.credited", "pay_2", "alice", 100),
            "`products`",
        ),
        (
            "razorpay",
            with(refund.clone(), "/payload/payment", json!({"entity": {"notes": named()}})),
            "has not been applied",
        ),
        ("razorpay", with(refund, "/payload/refund/entity/status", "reversed"), "unknown status"),
        (
            "paddle",
            with(anonymous, "/data/customer", json!({"custom_data": named()})),
            "`/data/customer`",
        ),
        (
            "paddle",
            with(paddle::transaction("paid", "txn_2", 100, 0), "/data/status", "part"),
            "unknown status",
        ),
    ];
    for (provider, event, reason) in &cases {
        Hook::on(&app, provider, json!({"unreferenced": "ignore"}))
            .expect_parked(event, reason)
            .await;
    }
    let packs =
        Hook::on(&app, "stripe", json!({"unreferenced": "ignore", "credit_field": "credits"}));
    let row = packs.expect_parked(&stripe::payment("pi_4", ALICE, 100), "no `credits`").await;
    assert!(!row.reason.contains("names no account"), "{}", row.reason);

    app.clock.advance(Duration::from_secs(100 * 24 * 60 * 60));
    let report = packs.sweep().await;
    assert_eq!((report.events_stuck, packs.balance().await), (cases.len() as u64 + 1, 0));
}

async fn a_thin_event_is_cleared_by_its_snapshot_and_its_dismissal_parks_that(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let thin = |id| stripe::thin(&format!("evt_{id}"), "payment_intent.succeeded", id);
    hook.expect(&stripe::thin("evt_0", "customer.created", "cus_1"), "ignored").await;
    hook.expect_parked(&thin("pi_1"), "thin").await;
    hook.dismiss(&hook.expect_parked(&thin("pi_2"), "thin").await).await;

    hook.settle(&["pi_1", "pi_2"].map(|id| stripe::payment(id, ALICE, 100))).await;

    let [snapshot] = &hook.parked().await[..] else { panic!() };
    assert!(snapshot.reason.contains("was dismissed"), "{snapshot:?}");
    hook.retry(snapshot, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 200);
}

async fn a_reversal_is_quiet_only_while_its_payment_may_be_foreign(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"unreferenced": "ignore"})).await;
    hook.expect(&paddle::transaction("paid", "txn_ours", 100, 0), "applied").await;
    for of in ["txn_ours", "txn_shop"] {
        hook.expect(&paddle::adjustment("chargeback_reverse", of, of, 100, "approved"), "parked")
            .await;
    }
    app.clock.advance(Duration::from_secs(90 * 24 * 60 * 60));

    let report = hook.sweep().await;
    assert_eq!((report.events_stuck, report.events_dropped), (1, 1));
    assert!(hook.parked().await[0].body.contains("txn_ours"));
}

on_every_store!(
    under_ignore_it_is_parked_with_what_to_change_and_is_never_dropped,
    a_thin_event_is_cleared_by_its_snapshot_and_its_dismissal_parks_that,
    a_reversal_is_quiet_only_while_its_payment_may_be_foreign,
);
