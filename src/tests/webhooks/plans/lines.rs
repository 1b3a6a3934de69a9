//! What each line of a Stripe invoice gives.

use serde_json::json;

use super::*;
use crate::testing::on_every_store;
use crate::tests::webhooks::payloads::stripe::{payment, refund, subscribed};

async fn each_line_gives_what_its_price_says_on_both_api_generations(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let coupon = with(line("small", 0, DECEMBER), "/discount_amounts", json!([{"amount": 2000}]));
    for (place, (lines, credits)) in [
        (vec![line("small", 2000, DECEMBER)], 3100),
        (vec![with(line("small", 6000, DECEMBER), "/quantity", 3)], 9300),
        (vec![line("small", 20_000, YEAR)], 12 * 3100),
        (vec![line("small", 2000, ["2026-12-25", "2027-01-22"])], 3100),
        (vec![proration("small", 645, LAST_TEN_DAYS)], 1000),
        (vec![proration("small", 2645, ["2027-01-15", "2027-02-25"])], 4100),
        (vec![line("large", 5000, DECEMBER), one_off("pack", 900), one_off("rebate", -100)], 9800),
        (
            vec![line("small", 2000, DECEMBER), line("metered", 70, ["2026-11-25", "2026-12-25"])],
            3100,
        ),
        (vec![line("unlisted", 0, DECEMBER)], 0),
        (vec![line("small", 0, DECEMBER), one_off("pack", 900)], 500),
        (vec![line("hobby", 0, DECEMBER)], 310),
        (vec![coupon], 3100),
    ]
    .into_iter()
    .enumerate()
    {
        let (before, newer) = (hook.balance().await, invoice(&format!("new{place}"), &lines));
        let link = Some(link_of(&newer)).filter(|it| it["data"]["object"]["amount_paid"] != 0);
        hook.settle(link.iter().chain([&newer, &paid(&format!("old{place}"), &lines)])).await;
        assert_eq!(
            (hook.balance().await - before, hook.parked().await),
            (2 * credits, vec![]),
            "{lines:?}"
        );
    }
    hook.expect_clean_audit().await;
}

async fn an_invoice_waits_for_its_price_and_the_next_sweep_credits_it(app: TestApp) {
    let unpriced = json!({"subscriptions": true, "credit_field": "credits"});
    let hook = Hook::for_alice(&app, "stripe", unpriced).await;
    hook.expect_parked(&paid("1", &[line("small", 2000, DECEMBER)]), "`small` is not in `prices`")
        .await;
    let upgrade =
        [proration("small", -645, LAST_TEN_DAYS), proration("large", 1935, LAST_TEN_DAYS)];
    hook.expect_parked(&paid("2", &upgrade), "`large`").await;

    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true, "prices": prices()}));
    hook.settle([]).await;

    assert_eq!((hook.balance().await, hook.parked().await), (3100 - 1000 + 3000, vec![]));
    let repriced =
        json!({"subscriptions": true, "prices": {"small": {"credits": 1, "per": "month"}}});
    Hook::on(&app, "stripe", repriced)
        .expect(&paid("1", &[line("small", 2000, DECEMBER)]), "duplicate")
        .await;
}

async fn a_line_that_does_not_fit_its_price_is_parked(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let huge = with(line("small", 1, DECEMBER), "/quantity", 999_999_999_999_i64);
    for (name, line, reason) in [
        ("1", line("small", 500, ["2026-12-25", "2027-01-01"]), "times the `per`"),
        ("2", one_off("small", 500), "its line no period"),
        ("3", proration("pack", 500, LAST_TEN_DAYS), "has no `per`"),
        ("4", huge, "more credits than"),
    ] {
        hook.expect_parked(&paid(name, &[line]), reason).await;
    }
    assert_eq!(hook.balance().await, 0);
}

async fn an_invoice_that_is_cut_short_is_parked_and_its_retry_ends_with_the_period(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let earlier = proration("small", 100, ["2026-12-20", "2026-12-25"]);
    let cut_short = with(paid("1", &[earlier]), "/data/object/lines/has_more", true);

    let row = hook.expect_parked(&cut_short, "only the first of its lines").await;
    assert!(hook.retry(&row, None, None).await.is_err());
    hook.retry(&row, None, Some(4000)).await.unwrap();

    hook.expect_days(&[("2027-01-27", 4000), ("2027-01-28", 0)]).await;
}

async fn an_invoice_that_was_written_off_before_it_was_paid_is_parked(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let unpaid =
        json!({"amount_due": 0, "amount_paid": 0, "pre_payment_credit_notes_amount": 3100});

    hook.expect_parked(&changed(first_month(), unpaid), "a credit note wrote off").await;

    assert_eq!(hook.balance().await, 0);
}

async fn without_prices_a_line_gives_its_money_and_usage_nothing(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    let usage = line("metered", 3500, ["2026-11-25", "2026-12-25"]);
    let taxed = with(usage.clone(), "/tax_amounts", json!([{"amount": 350, "inclusive": false}]));
    let with_tax = json!({"total": 6050, "amount_due": 6050, "amount_paid": 6050});
    let renewal = changed(paid("#", &[line("small", 2000, DECEMBER), taxed]), with_tax);
    hook.in_every_order(&[renewal.clone(), payment("pi_#", None, 6050)], 2200, 0).await;
    Hook::on(&app, "stripe", json!({"subscriptions": true, "amount": "before_tax"}))
        .in_every_order(&[renewal], 2000, 0)
        .await;

    let only_usage = [
        paid("#", &[usage]),
        payment("pi_#", None, 3500),
        refund("re_#", "pi_#", 500, "succeeded"),
    ];
    hook.in_every_order(&only_usage, 0, 0).await;
    hook.expect_clean_audit().await;
}

async fn a_session_names_the_account_for_all_invoices_of_its_subscription(app: TestApp) {
    app.fund("alice", 0).await;
    let nameless = |name, period| {
        with(
            paid(name, &[line("small", 2000, period)]),
            "/data/object/subscription_details/metadata",
            json!({}),
        )
    };
    let named = json!({"subscription": "sub_#", "client_reference_id": "alice"});
    let session = changed(subscribed("cs_#", "in_a#", json!({}), 2000), named.clone());
    let trial = changed(subscribed("cs_#", "in_trial#", json!({}), 0), named);
    for unreferenced in ["park", "ignore"] {
        let settings = json!({"subscriptions": true, "prices": prices(),
            "account_field": "client_reference_id", "unreferenced": unreferenced});
        let hook = Hook::on(&app, "stripe", settings);
        hook.in_every_order(
            &[session.clone(), nameless("a#", DECEMBER), nameless("b#", JANUARY)],
            6200,
            0,
        )
        .await;
        hook.in_every_order(&[trial.clone(), nameless("b#", JANUARY)], 3100, 0).await;
    }
}

async fn an_invoice_of_an_unknown_subscription_raises_no_alarm_under_ignore(app: TestApp) {
    let settings = json!({"subscriptions": true, "unreferenced": "ignore"});
    let hook = Hook::for_alice(&app, "stripe", settings).await;
    let nameless = with(
        paid("1", &[line("small", 2000, DECEMBER)]),
        "/data/object/subscription_details",
        json!({}),
    );
    hook.expect_parked(&nameless, "no Checkout Session").await;
    hook.wait_until("2026-12-26");
    assert_eq!(hook.sweep().await.events_stuck, 0);

    let session = changed(
        subscribed("cs_1", "in_0", json!({"account": "alice"}), 0),
        json!({"subscription": "sub_#"}),
    );
    hook.expect_parked(&changed(session.clone(), json!({"payment_status": "new"})), "unknown")
        .await;
    hook.settle([&session]).await;

    assert_eq!(hook.balance().await, 2000);
}

async fn a_session_that_the_source_does_not_trust_names_no_account(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let session = changed(
        subscribed("cs_1", "in_0", json!({"account": "alice"}), 0),
        json!({"subscription": "sub_#"}),
    );
    let nameless = with(
        paid("1", &[line("small", 2000, DECEMBER)]),
        "/data/object/subscription_details",
        json!({}),
    );

    hook.settle(&[with(session, "/account", "acct_other"), nameless]).await;

    assert_eq!((hook.balance().await, hook.parked().await.len()), (0, 1));
}

async fn a_one_off_invoice_that_names_its_account_is_credited(app: TestApp) {
    let own = json!({"parent": null, "billing_reason": "manual", "metadata": {"account": "alice"}});
    let top_up = changed(invoice("#", &[one_off("pack", 5000)]), own);
    let story = |invoice: Value| {
        [
            link_of(&invoice),
            invoice,
            payment("pi_#", None, 5000),
            refund("re_#", "pi_#", 1250, "succeeded"),
        ]
    };
    Hook::for_alice(&app, "stripe", json!({}))
        .await
        .in_every_order(&story(top_up.clone()), 3750, 0)
        .await;

    let hook = Hook::on(&app, "stripe", json!({"prices": prices(), "credit_field": "credits"}));
    hook.in_every_order(&story(top_up.clone())[..2], 500, 0).await;
    let by_metadata = with(top_up, "/data/object/metadata/credits", "80");
    hook.in_every_order(&story(by_metadata)[..2], 80, 0).await;
}

async fn an_invoice_that_the_application_has_deposited_is_not_credited_by_new_settings(
    app: TestApp,
) {
    let unlisted = Hook::for_alice(&app, "stripe", json!({})).await;
    let whole = crate::testing::usd("alice", 12 * 3100 + 500);
    let deposit = app.settle("/api/deposits", "own", whole).await.expect(201);
    let invoice = paid("1", &[line("small", 12_000, YEAR), one_off("pack", 500)]);
    unlisted.expect(&invoice, "parked").await;
    unlisted.wait_until("2026-12-26");

    let settings = json!({"subscriptions": true, "prices": prices(), "subscription_grant": {}});
    let hook = Hook::on(&app, "stripe", settings);

    assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (0, 12 * 3100 + 500));
    hook.expect_parked(&invoice, deposit.id()).await;
}

on_every_store!(
    an_invoice_that_the_application_has_deposited_is_not_credited_by_new_settings,
    each_line_gives_what_its_price_says_on_both_api_generations,
    an_invoice_waits_for_its_price_and_the_next_sweep_credits_it,
    a_line_that_does_not_fit_its_price_is_parked,
    an_invoice_that_is_cut_short_is_parked_and_its_retry_ends_with_the_period,
    an_invoice_that_was_written_off_before_it_was_paid_is_parked,
    without_prices_a_line_gives_its_money_and_usage_nothing,
    a_session_names_the_account_for_all_invoices_of_its_subscription,
    an_invoice_of_an_unknown_subscription_raises_no_alarm_under_ignore,
    a_session_that_the_source_does_not_trust_names_no_account,
    a_one_off_invoice_that_names_its_account_is_credited,
);
