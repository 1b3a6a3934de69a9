//! Stripe's subscriptions: each paid period is credited once, under its payment's key.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{
    dispute, in_older_shape, invoice, invoice_payment, payment, refund, subscribed,
};
use super::payloads::with;
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

/// 2027-01-24T09:30:00Z, thirty days after the tests' clock starts.
const PERIOD_END: i64 = 1_798_191_000 + 30 * 86_400;
const PERIOD: Duration = Duration::from_secs(30 * 86_400);

fn plan() -> Value {
    json!({"account": "alice", "credits": "1000"})
}

fn period(id: &str, price: i64) -> Value {
    invoice(id, plan(), price, PERIOD_END)
}

fn changed(event: Value, fields: Value) -> Value {
    let set = |event, (name, value): (&String, &Value)| {
        with(event, &format!("/data/object/{name}"), value.clone())
    };
    fields.as_object().unwrap().iter().fold(event, set)
}

async fn crediting(app: &TestApp, extra: Value) -> Hook {
    Hook::for_alice(app, "stripe", with(extra, "/subscriptions", true)).await
}

async fn packs(app: &TestApp) -> Hook {
    crediting(app, json!({"prices": {"price_plan": {"credits": 1000, "per": "month"}}})).await
}

async fn a_period_is_credited_once_in_any_order_and_its_refund_finds_it(app: TestApp) {
    let hook = packs(&app).await;
    let (paid, link) = (period("in_#", 2_000), invoice_payment("in_#", "pi_#", 2_000));
    let (intent, session) =
        (payment("pi_#", None, 2_000), subscribed("cs_#", "in_#", plan(), 2_000));
    let (older, quarter) =
        (in_older_shape(paid.clone(), "pi_#"), refund("re_#", "pi_#", 500, "succeeded"));

    hook.in_every_order(&[paid.clone(), link.clone(), intent.clone(), session.clone()], 1_000, 0)
        .await;
    hook.in_every_order(&[older.clone(), intent, session], 1_000, 0).await;
    hook.in_every_order(&[paid.clone(), link, quarter], 750, 0).await;
    // Two endpoints with different API versions.
    hook.in_every_order(&[paid, older, dispute("dp_#", "pi_#", 2_000, "withdrawn")], 0, 0).await;
    hook.expect_clean_audit().await;
}

async fn a_refund_of_a_period_that_has_expired_takes_only_what_was_spent(app: TestApp) {
    let hook = crediting(&app, json!({"subscription_grant": {"grace": 0}})).await;
    hook.settle(&[period("in_1", 2_000), invoice_payment("in_1", "pi_1", 2_000)]).await;
    app.pay("usage", "alice", 400).await.expect(201);
    app.clock.advance(PERIOD);
    assert_eq!((hook.sweep().await.grants_expired, hook.balance().await), (1, 0));

    hook.expect(&refund("re_1", "pi_1", 2_000, "succeeded"), "applied").await;
    assert_eq!(hook.balance().await, -400);
    hook.expect_clean_audit().await;
}

async fn a_period_that_ended_before_its_invoice_came_lasts_three_days(app: TestApp) {
    let hook = crediting(&app, json!({"subscription_grant": {}})).await;
    app.clock.advance(2 * PERIOD);
    hook.expect(&in_older_shape(period("in_1", 2_000), "pi_1"), "applied").await;
    for (hours, available) in [(71, 2_000), (1, 0)] {
        app.clock.advance(Duration::from_secs(hours * 3_600));
        assert_eq!(app.account("alice").await["available"], available);
    }

    hook.sweep().await;
    hook.expect(&refund("re_1", "pi_1", 2_000, "succeeded"), "applied").await;
    assert_eq!(hook.balance().await, 0);
    hook.expect_clean_audit().await;
}

async fn expires_in_outlasts_the_period_and_without_it_the_period_must_be_known(app: TestApp) {
    let hook = crediting(&app, json!({"subscription_grant": {"expires_in": 90 * 86_400}})).await;
    let lineless = |id| changed(in_older_shape(period(id, 2_000), id), json!({"lines": null}));
    hook.settle(&[in_older_shape(period("in_1", 2_000), "pi_1"), lineless("in_2")]).await;
    app.clock.advance(2 * PERIOD);
    assert_eq!(app.account("alice").await["available"], 4_000);

    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true, "subscription_grant": {}}));
    hook.expect_parked(&lineless("in_3"), "when its period ends").await;
}

async fn a_free_trial_gets_nothing_and_a_coupon_gets_its_period_once(app: TestApp) {
    let hook = packs(&app).await;
    let (trial, session) = (period("in_#", 0), subscribed("cs_#", "in_#", plan(), 0));
    hook.in_every_order(&[trial, session.clone()], 0, 0).await;

    let coupon =
        changed(period("in_#", 2_000), json!({"total": 0, "amount_due": 0, "amount_paid": 0}));
    let free = changed(session.clone(), json!({"amount_subtotal": 2_000}));
    hook.in_every_order(&[coupon, free], 1_000, 0).await;

    let without_subscriptions = Hook::on(&app, "stripe", json!({"credit_field": "credits"}));
    without_subscriptions.expect_parked(&session, "free trial").await;
}

async fn before_tax_an_invoice_gives_its_total_without_tax(app: TestApp) {
    let hook = crediting(&app, json!({"amount": "before_tax"})).await;
    let taxed =
        |id| changed(in_older_shape(period(id, 1_200), id), json!({"total_excluding_tax": 1_000}));
    hook.expect(&taxed("in_1"), "applied").await;
    let from_balance = changed(taxed("in_2"), json!({"amount_due": 700, "amount_paid": 700}));
    hook.expect_parked(&from_balance, "before tax is unknown").await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn an_invoice_is_shared_among_its_payments_or_parked_if_they_do_not_cover_it(app: TestApp) {
    let hook = packs(&app).await;
    let paid = period("in_#", 2_000);
    let parts = [invoice_payment("in_#", "pi_a#", 500), invoice_payment("in_#", "pi_b#", 1_500)];
    let recorded =
        changed(invoice_payment("in_#", "", 2_000), json!({"payment": {"type": "payment_record"}}));
    let outside = json!({"paid_out_of_band": true, "amount_paid": 0});

    hook.in_every_order(
        &[
            paid.clone(),
            parts[0].clone(),
            parts[1].clone(),
            refund("re_#", "pi_a#", 500, "succeeded"),
        ],
        750,
        0,
    )
    .await;
    hook.in_every_order(&[paid.clone(), parts[0].clone()], 0, 1).await;
    hook.in_every_order(&[paid.clone(), recorded], 0, 1).await;
    hook.in_every_order(&[changed(in_older_shape(paid, "pi_#"), outside)], 0, 1).await;
}

async fn an_invoice_that_an_operator_settles_early_is_not_credited_when_its_link_comes(
    app: TestApp,
) {
    let hook = packs(&app).await;
    let rows = [
        hook.expect_parked(&period("in_1", 2_000), "`invoice_payment.paid`").await,
        hook.expect_parked(&period("in_2", 2_000), "").await,
        hook.expect_parked(&period("in_3", 2_000), "").await,
    ];
    hook.retry_under("pi_1", &rows[0], None, None).await.unwrap();
    hook.dismiss(&rows[1]).await;
    assert!(hook.retry_under("pi_mistyped", &rows[2], Some("nobody"), None).await.is_err());

    for number in 1..=3 {
        let (id, intent) = (format!("in_{number}"), format!("pi_{number}"));
        let older = in_older_shape(period(&id, 2_000), &intent);
        hook.settle(&[invoice_payment(&id, &intent, 2_000), period(&id, 2_000), older]).await;
    }
    assert_eq!((hook.balance().await, hook.parked().await), (2_000, vec![]));
    hook.expect(&refund("re_3", "pi_3", 2_000, "succeeded"), "applied").await;
}

async fn a_session_stays_parked_until_its_invoice_comes(app: TestApp) {
    let hook = crediting(&app, json!({})).await;
    let link = hook.expect(&invoice_payment("in_1", "pi_1", 2_000), "applied").await;
    assert!(link.contains("moves no money"), "{link}");

    let row =
        hook.expect_parked(&subscribed("cs_1", "in_1", plan(), 2_000), "`invoice.paid`").await;
    let posted = hook.retry(&row, None, None).await.unwrap().record.unwrap();
    assert_eq!((posted.key.unwrap().name.as_str(), hook.balance().await), ("paid:pi_1", 2_000));
}

async fn the_payment_of_an_invoice_that_was_posted_early_is_not_credited_too(app: TestApp) {
    let hook = crediting(&app, json!({})).await;
    let older = in_older_shape(period("in_2", 2_000), "pi_2");
    for (early, late, invoice, intent) in [
        (period("in_1", 2_000), invoice_payment("in_1", "pi_1", 2_000), "in_1", "pi_1"),
        (subscribed("cs_2", "in_2", plan(), 2_000), older, "in_2", "pi_2"),
    ] {
        hook.expect_parked(&payment(intent, None, 2_000), "names no account").await;
        hook.insist_on(invoice, &hook.expect_parked(&early, "").await, "alice", 2_000)
            .await
            .unwrap();
        hook.settle([&late]).await;
        assert_eq!(hook.parked().await, vec![]);
        hook.expect(&payment(intent, Some("alice"), 2_000), "duplicate").await;
    }
    let row = hook.expect_parked(&refund("re_1", "pi_1", 500, "succeeded"), "another id").await;
    hook.retry(&row, Some("alice"), None).await.unwrap();
    assert_eq!(hook.balance().await, 3_500);
    hook.expect_clean_audit().await;
}

async fn a_deposit_is_not_taken_back_for_an_invoice_that_was_dismissed(app: TestApp) {
    let hook = crediting(&app, json!({"subscription_grant": {}})).await;
    let intent = hook.expect_parked(&payment("pi_1", None, 2_000), "names no account").await;
    hook.retry(&intent, Some("alice"), None).await.unwrap();
    hook.dismiss(&hook.expect_parked(&subscribed("cs_1", "in_1", plan(), 2_000), "").await).await;
    let row = hook.expect_parked(&in_older_shape(period("in_1", 2_000), "pi_1"), "").await;

    let retried = hook.retry(&row, None, None).await;

    assert_eq!(hook.balance().await, 2_000);
    assert!(retried.unwrap_err().to_string().contains("so dismiss this"));
    hook.dismiss(&row).await;
    hook.expect(&refund("re_1", "pi_1", 500, "succeeded"), "applied").await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_500, vec![]));
}

on_every_store!(
    a_deposit_is_not_taken_back_for_an_invoice_that_was_dismissed,
    the_payment_of_an_invoice_that_was_posted_early_is_not_credited_too,
    a_period_is_credited_once_in_any_order_and_its_refund_finds_it,
    a_refund_of_a_period_that_has_expired_takes_only_what_was_spent,
    a_period_that_ended_before_its_invoice_came_lasts_three_days,
    expires_in_outlasts_the_period_and_without_it_the_period_must_be_known,
    a_free_trial_gets_nothing_and_a_coupon_gets_its_period_once,
    before_tax_an_invoice_gives_its_total_without_tax,
    an_invoice_is_shared_among_its_payments_or_parked_if_they_do_not_cover_it,
    an_invoice_that_an_operator_settles_early_is_not_credited_when_its_link_comes,
    a_session_stays_parked_until_its_invoice_comes,
);
