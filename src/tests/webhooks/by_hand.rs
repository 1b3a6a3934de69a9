//! What an operator has settled counts once, and the rest of its payment still follows the provider.

use serde_json::{Value, json};

use super::payloads::stripe::{
    in_older_shape, invoice, invoice_payment, payment, refund, refunded, session, thin,
};
use super::payloads::{adyen, dated, square, with};
use super::support::Hook;
use crate::inbox::operator::OperatorError::{StaysParked, Unfit};
use crate::testing::{TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

fn period(id: &str, amount: i64) -> Value {
    invoice(id, json!({"account": "alice"}), amount, 1_900_000_000)
}

async fn dismiss(hook: &Hook, event: &Value) -> String {
    hook.dismiss(&hook.expect_parked(event, "").await).await.record.unwrap().id.to_string()
}

async fn retry_for_alice(hook: &Hook, event: &Value, amount: Option<i64>) {
    hook.retry(&hook.expect_parked(event, "").await, ALICE, amount).await.unwrap();
}

async fn a_total_leaves_out_the_refunds_that_an_operator_has_settled(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    dismiss(&hook, &refund("re_a", "pi_1", 300, "succeeded")).await;
    retry_for_alice(&hook, &refund("re_b", "pi_1", 200, "succeeded"), Some(50)).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    hook.settle([&dated(refunded("pi_1", 500), 1)]).await;
    assert_eq!((hook.balance().await, hook.parked().await), (950, vec![]));

    dismiss(&hook, &dated(refunded("pi_1", 600), 2)).await;
    retry_for_alice(&hook, &dated(refunded("pi_1", 640), 3), None).await;
    assert_eq!(hook.balance().await, 910);
    hook.expect_clean_audit().await;
}

async fn a_refund_that_a_total_has_taken_is_settled_and_not_dismissed(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row = hook.expect_parked(&refund("re_a", "pi_1", 800, "succeeded"), "").await;
    hook.expect(&payment("pi_1", ALICE, 2_000), "applied").await;
    hook.expect(&dated(refunded("pi_1", 800), 1), "applied").await;

    assert!(!hook.dismiss(&row).await.is_new);

    hook.settle([&refund("re_b", "pi_1", 400, "succeeded"), &dated(refunded("pi_1", 1_200), 2)])
        .await;
    assert_eq!((hook.balance().await, hook.parked().await), (800, vec![]));
    hook.expect_clean_audit().await;
}

async fn a_refund_that_was_posted_ahead_of_its_pack_takes_its_share_in_the_end(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"credit_field": "credits"})).await;
    retry_for_alice(&hook, &refund("re_1", "pi_1", 1_000, "succeeded"), None).await;
    let pack = with(payment("pi_1", ALICE, 1_000), "/data/object/metadata/credits", "6000");
    hook.expect(&pack, "applied").await;
    assert_eq!(hook.balance().await, 0);
}

async fn a_dispute_that_was_taken_elsewhere_can_be_won_and_then_lost(app: TestApp) {
    let hook = Hook::for_alice(&app, "square", json!({})).await;
    let said =
        |id: &str, state, at| dated(square::dispute(id, &format!("of_{id}"), 1_000, state), at);
    retry_for_alice(&hook, &said("a", "WON", 1), None).await;
    assert_eq!(hook.balance().await, 1_000);
    hook.expect(&said("a", "LOST", 2), "applied").await;
    assert_eq!(hook.balance().await, 0);

    dismiss(&hook, &said("b", "PROCESSING", 0)).await;
    retry_for_alice(&hook, &said("b", "WON", 1), None).await;
    retry_for_alice(&hook, &said("b", "LOST", 2), None).await;
    assert_eq!(hook.balance().await, 0);
    hook.expect_clean_audit().await;
}

async fn a_capture_is_not_lost_behind_a_dismissal(app: TestApp) {
    let hook = Hook::on(&app, "adyen", json!({}));
    for id in ["P1", "P2"] {
        dismiss(&hook, &adyen::event("AUTHORISATION", id, "", 1_000)).await;
    }
    app.fund("alice", 0).await;
    retry_for_alice(&hook, &adyen::event("CAPTURE", "C1", "P1", 600), None).await;
    assert_eq!(hook.balance().await, -400);

    let dismissal = dismiss(&hook, &adyen::event("CAPTURE_FAILED", "C2", "P2", 1_000)).await;
    let row = hook.expect_parked(&adyen::event("CAPTURE", "D2", "P2", 1_000), &dismissal).await;
    hook.retry_despite_conflict(true, &row, ALICE, Some(1_000)).await.unwrap();
    assert_eq!(hook.balance().await, 600);
}

async fn a_dismissed_event_that_said_little_is_named_when_its_payment_shows(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let unreadable = with(payment("pi_1", ALICE, 900), "/data/object/amount_received", "?");
    let dismissal = dismiss(&hook, &unreadable).await;
    hook.expect_parked(&with(session("pi_1", ALICE, 900), "/data/object/id", "cs_0"), &dismissal)
        .await;

    let dismissal = dismiss(&hook, &thin("evt_2", "checkout.session.completed", "cs_1")).await;
    hook.expect(&payment("pi_2", ALICE, 900), "applied").await;
    hook.expect_parked(&session("pi_2", ALICE, 900), &dismissal).await;
}

async fn an_invoice_or_a_charge_is_its_own_payment_only_if_the_operator_insists(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    for (event, id) in
        [(period("in_1", 900), "in_1"), (thin("evt_1", "charge.succeeded", "ch_1"), "ch_1")]
    {
        let row = hook.expect_parked(&event, "`provider_id`").await;
        let refusal = hook.retry_under(id, &row, ALICE, Some(900)).await;
        assert!(matches!(refusal, Err(Unfit(why)) if why.contains("despite_conflict")));
        hook.insist_on(id, &row, "alice", 900).await.unwrap();
    }
    assert_eq!((hook.balance().await, hook.parked().await), (1_800, vec![]));
}

async fn a_deposit_is_taken_back_only_if_its_period_can_be_posted(app: TestApp) {
    let settings = json!({"subscriptions": true, "subscription_grant": {}});
    let hook = Hook::for_alice(&app, "stripe", settings).await;
    let in_euros = |event| with(event, "/data/object/currency", "eur");
    retry_for_alice(&hook, &in_euros(payment("pi_1", None, 900)), Some(1_000)).await;
    let row = hook
        .expect_parked(&in_euros(in_older_shape(period("in_1", 900), "pi_1")), "retry this")
        .await;

    assert!(matches!(hook.retry(&row, None, None).await, Err(StaysParked(_))));
    assert_eq!(app.account("alice").await["withdrawable"], 1_000);
    hook.retry(&row, None, Some(1_000)).await.unwrap();
    assert_eq!(hook.balance().await, 1_000);

    let story = [
        period("in_#", 900),
        invoice_payment("in_#", "pi_#", 900),
        payment("pi_#", ALICE, 900),
        refund("re_#", "pi_#", 300, "succeeded"),
    ];
    hook.in_every_order(&story, 600, 0).await;
    assert_eq!(app.account("alice").await["withdrawable"], 0);
    hook.expect_clean_audit().await;
}

on_every_store!(
    a_refund_that_a_total_has_taken_is_settled_and_not_dismissed,
    a_total_leaves_out_the_refunds_that_an_operator_has_settled,
    a_refund_that_was_posted_ahead_of_its_pack_takes_its_share_in_the_end,
    a_dispute_that_was_taken_elsewhere_can_be_won_and_then_lost,
    a_capture_is_not_lost_behind_a_dismissal,
    a_dismissed_event_that_said_little_is_named_when_its_payment_shows,
    an_invoice_or_a_charge_is_its_own_payment_only_if_the_operator_insists,
    a_deposit_is_taken_back_only_if_its_period_can_be_posted,
);
