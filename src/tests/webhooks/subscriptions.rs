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
    crediting(app, json!({"credit_field": "credits"})).await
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

async fn an_allowance_expires_with_its_period_and_a_refund_takes_only_what_was_spent(app: TestApp) {
    let grant = json!({"label": "plan", "priority": 10});
    let hook =
        crediting(&app, json!({"credit_field": "credits", "subscription_grant": grant})).await;
    // Usage is billed for the period that has ended, and a one-off item has its own.
    let mut paid = period("in_1", 2_000);
    let lines = paid["data"]["object"]["lines"]["data"].as_array_mut().unwrap();
    let (usage, fee) = (
        with(lines[0].clone(), "/period/end", 1),
        with(lines[0].clone(), "/period/end", 2 * PERIOD_END),
    );
    lines.extend([usage, with(fee, "/parent/type", "invoice_item_details")]);
    hook.settle(&[paid, invoice_payment("in_1", "pi_1", 2_000)]).await;

    let granted = &app.account("alice").await["grants"][0];
    let shown = json!([granted["label"], granted["priority"], granted["expires_at"]]);
    assert_eq!(shown, json!(["plan", 10, "2027-01-24T09:30:00.000Z"]));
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
    let first = |event| changed(event, json!({"billing_reason": "subscription_create"}));
    let (trial, session) = (first(period("in_#", 0)), subscribed("cs_#", "in_#", plan(), 0));
    let idle_coupon = json!({"discounts": ["di_1"], "total_discount_amounts": [{"amount": 0}]});
    hook.in_every_order(&[changed(trial.clone(), idle_coupon), session.clone()], 0, 0).await;

    let discount = json!({"total_discount_amounts": [{"amount": 2_000}]});
    let free = changed(session.clone(), json!({"amount_subtotal": 2_000}));
    hook.in_every_order(&[changed(trial, discount), free], 1_000, 0).await;

    let with_a_fee =
        with(in_older_shape(period("in_1", 500), "pi_1"), "/data/object/lines/data/0/amount", 0);
    hook.expect_parked(&with_a_fee, "free trial").await;
    let off_the_fee = json!({"total_discount_amounts": [{"amount": 100}]});
    hook.expect_parked(&changed(with_a_fee, off_the_fee), "free trial").await;
    let without_subscriptions = Hook::on(&app, "stripe", json!({"credit_field": "credits"}));
    without_subscriptions.expect_parked(&session, "free trial").await;
}

async fn a_proration_is_credited_as_money_but_is_no_pack(app: TestApp) {
    let hook = packs(&app).await;
    let upgrade = changed(period("in_1", 700), json!({"billing_reason": "subscription_update"}));
    let upgrade =
        with(in_older_shape(upgrade, "pi_1"), "/data/object/lines/data/0/proration", true);
    let row = hook.expect_parked(&upgrade, "proration").await;
    assert!(hook.retry(&row, None, None).await.is_err());

    let as_money = json!({"subscriptions": true, "subscription_grant": {}});
    Hook::on(&app, "stripe", as_money).expect(&upgrade, "applied").await;
    let granted = &app.account("alice").await["grants"][0];
    assert_eq!(
        json!([granted["balance"], granted["expires_at"]]),
        json!([700, "2027-01-24T09:30:00.000Z"])
    );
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

async fn a_session_whose_subscription_names_no_account_stays_parked(app: TestApp) {
    let hook = crediting(&app, json!({"unreferenced": "ignore"})).await;
    let link = hook.expect(&invoice_payment("in_1", "pi_1", 2_000), "applied").await;
    assert!(link.contains("moves no money"), "{link}");
    hook.expect(&invoice("in_1", json!({}), 2_000, PERIOD_END), "ignored").await;

    let row =
        hook.expect_parked(&subscribed("cs_1", "in_1", plan(), 2_000), "subscription_data").await;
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

on_every_store!(
    the_payment_of_an_invoice_that_was_posted_early_is_not_credited_too,
    a_period_is_credited_once_in_any_order_and_its_refund_finds_it,
    an_allowance_expires_with_its_period_and_a_refund_takes_only_what_was_spent,
    a_period_that_ended_before_its_invoice_came_lasts_three_days,
    expires_in_outlasts_the_period_and_without_it_the_period_must_be_known,
    a_free_trial_gets_nothing_and_a_coupon_gets_its_period_once,
    a_proration_is_credited_as_money_but_is_no_pack,
    before_tax_an_invoice_gives_its_total_without_tax,
    an_invoice_is_shared_among_its_payments_or_parked_if_they_do_not_cover_it,
    an_invoice_that_an_operator_settles_early_is_not_credited_when_its_link_comes,
    a_session_whose_subscription_names_no_account_stays_parked,
);
