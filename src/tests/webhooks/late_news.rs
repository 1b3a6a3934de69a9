//! Events that change the meaning of earlier ones, and so could be lost behind a 200.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{
    appealed, in_older_shape, invoice, invoice_payment, payment, refund, refunded, session,
};
use super::payloads::{dated, with};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store, usd};

const ALICE: Option<&str> = Some("alice");
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn period(id: &str, amount: i64) -> Value {
    invoice(id, json!({"account": "alice"}), amount, 1_900_000_000)
}

async fn a_win_and_its_later_loss_that_arrive_together_leave_the_money_taken(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    for round in 0..10 {
        let (id, intent) = (format!("dp_{round}"), format!("pi_{round}"));
        let [taken, won, lost] =
            [1, 2, 3].map(|moves| appealed(&id, &intent, &[-400, 400, -400][..moves]));
        hook.settle(&[payment(&intent, ALICE, 1_000), taken]).await;

        tokio::join!(hook.outcome(&won), hook.outcome(&lost));

        assert_eq!((hook.balance().await, hook.parked().await), (600 * (round + 1), vec![]));
    }
    hook.expect_clean_audit().await;
}

async fn each_round_of_an_appeal_counts_even_while_its_payment_is_missing(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let round = |moves| appealed("dp_#", "pi_#", &[-400, 400, -400, 400][..moves]);
    let story = [payment("pi_#", ALICE, 1_000), round(2), round(3), round(4)];
    hook.in_every_order(&story, 1_000, 0).await;
}

async fn dismissing_a_nameless_event_leaves_the_payment_to_a_person(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let nameless = payment("pi_1", None, 1_000);
    let dismissal = hook.dismiss(&hook.expect_parked(&nameless, "").await).await.record.unwrap();

    let row = hook.expect_parked(&session("pi_1", ALICE, 1_000), &dismissal.id.to_string()).await;
    hook.expect(&nameless, "duplicate: an operator dismissed it").await;
    assert_eq!((hook.sweep().await.events_waiting, hook.balance().await), (1, 0));

    hook.retry(&row, None, None).await.unwrap();
    hook.expect(&refund("re_1", "pi_1", 300, "succeeded"), "applied").await;
    assert_eq!(hook.balance().await, 700);
}

async fn the_sweep_goes_by_todays_settings(app: TestApp) {
    let testing = Hook::for_alice(&app, "stripe", json!({"live": false})).await;
    testing.expect_parked(&payment("pi_1", ALICE, 1_000), "live-mode").await;
    testing
        .expect_parked(&with(payment("pi_2", Some("bob"), 5), "/livemode", false), "no account")
        .await;
    testing.expect_parked(&payment("pi_shop", None, 5), "names no account").await;
    assert_eq!(testing.sweep().await.events_waiting, 3);
    app.fund("bob", 0).await;

    let ignoring = Hook::on(&app, "stripe", json!({"unreferenced": "ignore"}));
    let report = ignoring.sweep().await;

    assert_eq!((report.events_cleared, report.events_dropped, report.events_waiting), (1, 1, 1));
    assert_eq!((testing.balance().await, app.balance("bob").await), (1_000, 0));
    assert!(testing.parked().await[0].reason.contains("test-mode"));

    ignoring.expect(&refund("re_shop", "pi_shop", 5, "succeeded"), "parked").await;
    app.clock.advance(100 * DAY);
    assert_eq!(ignoring.sweep().await.events_dropped, 1);
}

async fn a_payment_has_a_part_for_each_invoice_that_it_pays(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    let [first, second] = ["a#", "b#"].map(|id| in_older_shape(period(id, 1_000), "pi_#"));
    let story =
        [first, second, payment("pi_#", None, 2_000), refund("re_#", "pi_#", 1_500, "succeeded")];
    hook.in_every_order(&story, 500, 0).await;

    let story = [
        period("a#", 700),
        invoice_payment("a#", "pi_#", 700),
        in_older_shape(period("b#", 300), "pi_#"),
    ];
    hook.in_every_order(
        &[&story[..], &[refund("re_#", "pi_#", 100, "succeeded")]].concat(),
        900,
        0,
    )
    .await;
    hook.expect_clean_audit().await;
}

async fn an_invoice_waits_for_all_of_its_payments(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    hook.settle(&[payment("pi_1", ALICE, 600), invoice_payment("in_1", "pi_1", 600)]).await;
    hook.expect_parked(&period("in_1", 1_000), "in parts").await;
    hook.settle(&[invoice_payment("in_1", "pi_2", 400), payment("pi_2", ALICE, 400)]).await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_000, vec![]));
}

async fn a_refunded_charge_and_its_refunds_are_the_same_money(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let (paid, total) = (payment("pi_#", ALICE, 1_000), |sum, at| dated(refunded("pi_#", sum), at));
    let first = |status, at| dated(refund("re_#", "pi_#", 300, status), at);

    hook.in_every_order(&[paid.clone(), total(300, 1), total(500, 2)], 500, 0).await;
    hook.in_every_order(
        &[paid.clone(), total(300, 1), first("succeeded", 1), total(500, 2)],
        500,
        0,
    )
    .await;
    hook.in_every_order(
        &[paid.clone(), total(300, 1), first("succeeded", 1), first("failed", 2)],
        1_000,
        0,
    )
    .await;
    for (again, kept) in [(200, 800), (300, 700)] {
        let story = [paid.clone(), total(300, 1), first("failed", 2), total(again, 3)];
        hook.in_every_order(&story, kept, 0).await;
    }
    hook.expect_clean_audit().await;
}

async fn a_foreign_refund_sleeps_until_its_payment_comes_and_is_kept_while_that_is_parked(
    app: TestApp,
) {
    let hook = Hook::on(&app, "stripe", json!({"unreferenced": "ignore"}));
    hook.expect(&refund("re_1", "pi_1", 300, "succeeded"), "parked").await;
    app.clock.advance(DAY);
    assert_eq!([hook.sweep().await, hook.sweep().await].map(|it| it.events_waiting), [1, 0]);

    hook.expect(&payment("pi_1", ALICE, 1_000), "parked").await;
    assert_eq!(hook.sweep().await.events_waiting, 2);
    app.clock.advance(100 * DAY);
    assert_eq!(hook.sweep().await.events_stuck, 2);

    app.fund("alice", 0).await;
    hook.settle([]).await;
    assert_eq!((hook.balance().await, hook.parked().await), (700, vec![]));
}

async fn a_payment_that_turns_out_to_be_for_a_period_ends_with_it(app: TestApp) {
    let hook =
        Hook::for_alice(&app, "stripe", json!({"subscriptions": true, "subscription_grant": {}}))
            .await;
    let as_cash = async |number: u32| {
        let intent = format!("pi_{number}");
        hook.retry(&hook.expect_parked(&payment(&intent, None, 900), "").await, ALICE, None)
            .await
            .unwrap();
        in_older_shape(period(&format!("in_{number}"), 900), &intent)
    };
    let money = async || {
        ["balance", "withdrawable"].map({
            let account = app.account("alice").await;
            move |sum| account[sum].as_i64().unwrap()
        })
    };

    let untouched = as_cash(1).await;
    hook.expect(&untouched, "applied").await;
    hook.expect(&untouched, "duplicate").await;
    assert_eq!(money().await, [900, 0]);

    let after_a_payment = as_cash(2).await;
    app.pay("usage", "alice", 100).await.expect(201);
    hook.retry(&hook.expect_parked(&after_a_payment, "retry this").await, None, None)
        .await
        .unwrap();
    assert_eq!(money().await, [1_700, 0]);

    let after_a_payout = as_cash(3).await;
    app.settle("/api/withdrawals", "payout", usd("alice", 1)).await.expect(201);
    hook.expect_parked(&after_a_payout, "dismiss this").await;

    hook.expect(&refund("re_1", "pi_1", 450, "succeeded"), "applied").await;
    assert_eq!(money().await, [2_149, 899]);
    hook.expect_clean_audit().await;
}

on_every_store!(
    a_win_and_its_later_loss_that_arrive_together_leave_the_money_taken,
    each_round_of_an_appeal_counts_even_while_its_payment_is_missing,
    dismissing_a_nameless_event_leaves_the_payment_to_a_person,
    the_sweep_goes_by_todays_settings,
    a_payment_has_a_part_for_each_invoice_that_it_pays,
    an_invoice_waits_for_all_of_its_payments,
    a_refunded_charge_and_its_refunds_are_the_same_money,
    a_foreign_refund_sleeps_until_its_payment_comes_and_is_kept_while_that_is_parked,
    a_payment_that_turns_out_to_be_for_a_period_ends_with_it,
);
