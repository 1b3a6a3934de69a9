//! Unused time, credit notes, and refunds and disputes of what periods have given.

use serde_json::json;

use super::*;
use crate::testing::on_every_store;
use crate::tests::webhooks::payloads::dated;
use crate::tests::webhooks::payloads::stripe::{dispute, refund};

fn credit_note(invoice: &str, amount: i64, more: Value) -> Value {
    let note = json!({"id": "cn_#", "invoice": invoice, "type": "post_payment", "currency": "usd", "amount": amount});
    changed(event("credit_note.created", note), more)
}

async fn unused_time_goes_back_to_the_payment_that_bought_it_in_any_order(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let last_five = ["2027-01-20", "2027-01-25"];
    let downgrade =
        paid("c#", &[proration("large", -1500, last_five), proration("small", 500, last_five)]);
    let as_money = Hook::on(&app, "stripe", json!({"subscriptions": true}));
    for hook in [&hook, &as_money] {
        hook.in_every_order(&[first_month(), upgrade(), downgrade.clone()], 4100, 0).await;
        // The upgrade's money goes back, and the unused time that paid for the rest of it does not.
        let refunded = refund("re_#", "pi_b#", 2000, "succeeded");
        hook.in_every_order(&[first_month(), upgrade(), refunded], 3100, 0).await;
        // Only what the upgrade collected is left, since the rest of it was paid with this money.
        let refunded = refund("re_#", "pi_a#", 3100, "succeeded");
        hook.in_every_order(&[first_month(), upgrade(), refunded], 2000, 0).await;
    }
    hook.in_every_order(&[upgrade()], 3000, 1).await;
    hook.expect_clean_audit().await;
}

async fn an_item_that_is_bought_twice_goes_back_to_the_invoice_that_its_line_names(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let (five, two) = (["2027-01-20", "2027-01-25"], ["2027-01-23", "2027-01-25"]);
    let story = [
        first_month(),
        paid(
            "b#",
            &[
                naming(proration("small", -1000, LAST_TEN_DAYS), "in_a#"),
                proration("hobby", 0, LAST_TEN_DAYS),
            ],
        ),
        paid("c#", &[naming(proration("hobby", 0, five), "in_b#"), proration("small", 500, five)]),
        paid("d#", &[naming(proration("small", -200, two), "in_c#")]),
    ];
    hook.in_every_order(&story, 2100 + 50 + 300, 0).await;
}

async fn an_operator_names_the_payment_of_time_that_was_bought_before_the_upgrade(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    hook.settle(&[with(first_month(), "/data/object/subscription", "sub_unknown"), upgrade()])
        .await;

    let [row] = &hook.parked().await[..] else { panic!("one line should wait") };
    hook.retry_under("pi_a#", row, None, None).await.unwrap();

    hook.expect(&upgrade(), "duplicate").await;
    assert_eq!((hook.balance().await, hook.parked().await), (5100, vec![]));
}

async fn a_change_of_plan_does_not_stop_top_ups(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    app.amend("alice", json!({"low_balance": 500})).await.expect(200);
    hook.settle(&[first_month(), upgrade()]).await;

    hook.spend(5000).await;

    assert_eq!(app.list("/api/events?account=alice&type=top_up.due").await.len(), 1);
}

async fn a_credit_note_takes_what_no_refund_does(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let newer = invoice("a#", &[line("small", 2000, DECEMBER)]);
    let mixed = credit_note("in_a#", 1000, json!({"refunds": [{"amount_refunded": 400}]}));
    let story = [link_of(&newer), newer, mixed, refund("re_#", "pi_a#", 400, "succeeded")];
    hook.in_every_order(&story, 1550, 0).await;

    for (more, left, parked) in [
        (json!({"customer_balance_transaction": "cbtxn_1"}), 2100, 0),
        (json!({"refund": "re_1", "out_of_band_amount": 300}), 2800, 0),
        (json!({"refund": "re_1"}), 3100, 0),
        (json!({"type": "pre_payment"}), 3100, 0),
        (json!({"refund": "re_1", "customer_balance_transaction": "cbtxn_1"}), 3100, 1),
    ] {
        hook.in_every_order(&[first_month(), credit_note("in_a#", 1000, more)], left, parked).await;
    }
    hook.expect_clean_audit().await;
}

async fn a_credit_note_takes_only_from_its_own_invoice_of_a_payment(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let other =
        changed(paid("b#", &[line("large", 1000, JANUARY)]), json!({"payment_intent": "pi_a#"}));

    hook.in_every_order(
        &[first_month(), other, credit_note("in_b#", 500, json!({}))],
        3100 + 4650,
        0,
    )
    .await;
}

async fn a_chargeback_of_a_month_that_has_rolled_over_takes_that_credit(app: TestApp) {
    let hook = selling(&app, json!({"rollover": 2000})).await;
    hook.expect(&first_month(), "applied").await;
    hook.wait_until("2027-01-25");
    hook.expect(&paid("b", &[line("small", 3100, JANUARY)]), "applied").await;
    assert_eq!(hook.available().await, 5100);

    hook.expect(&dispute("dp_1", "pi_a#", 3100, "withdrawn"), "applied").await;
    hook.expect_days(&[("2027-01-26", 3100)]).await;

    hook.expect(&dated(dispute("dp_1", "pi_a#", 3100, "reinstated"), 1), "applied").await;
    hook.expect_days(&[("2027-01-27", 5100)]).await;
}

async fn a_refund_of_a_year_takes_its_last_months_first(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.expect(&paid("1", &[line("small", 12_000, YEAR)]), "applied").await;
    hook.wait_until("2027-02-26");

    hook.expect(&refund("re_1", "pi_1", 7500, "succeeded"), "applied").await;

    let days =
        [("2027-02-27", 3100), ("2027-03-25", 3100), ("2027-04-25", 1550), ("2027-05-28", 0)];
    hook.expect_days(&days).await;
}

async fn a_disputed_year_takes_what_was_spent_and_comes_back_when_it_is_won(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.expect(&paid("1", &[line("small", 12_000, YEAR)]), "applied").await;
    hook.spend(700).await;
    hook.wait_until("2027-01-26");
    hook.spend(200).await;

    hook.expect(&dispute("dp_1", "pi_1", 12_000, "withdrawn"), "applied").await;
    hook.expect_days(&[("2027-01-27", -900), ("2027-04-01", -900)]).await;

    hook.expect(&dated(dispute("dp_1", "pi_1", 12_000, "reinstated"), 1), "applied").await;
    // February has ended meanwhile, and so is given for the three days of grace.
    let days =
        [("2027-04-02", 6200), ("2027-04-05", 3100), ("2027-12-20", 3100), ("2027-12-28", 0)];
    hook.expect_days(&days).await;
    let given = app.list("/api/payments?account=alice&kind=deposit").await;
    assert_eq!(given.iter().map(|it| it["amount"].as_i64().unwrap()).sum::<i64>(), 12 * 3100);
}

async fn unused_time_of_one_price_leaves_the_months_of_another(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.expect(&paid("1", &[line("small", 12_000, YEAR), line("large", 36_000, YEAR)]), "applied")
        .await;
    hook.wait_until("2027-01-15");

    hook.settle(&[paid("2", &[proration("small", -11_000, ["2027-01-15", "2027-12-25"])])]).await;

    hook.expect_days(&[("2027-01-16", 9300 + 2100), ("2027-01-25", 9300), ("2027-12-24", 9300)])
        .await;
}

on_every_store!(
    unused_time_goes_back_to_the_payment_that_bought_it_in_any_order,
    an_item_that_is_bought_twice_goes_back_to_the_invoice_that_its_line_names,
    an_operator_names_the_payment_of_time_that_was_bought_before_the_upgrade,
    a_change_of_plan_does_not_stop_top_ups,
    a_credit_note_takes_what_no_refund_does,
    a_credit_note_takes_only_from_its_own_invoice_of_a_payment,
    a_chargeback_of_a_month_that_has_rolled_over_takes_that_credit,
    a_refund_of_a_year_takes_its_last_months_first,
    a_disputed_year_takes_what_was_spent_and_comes_back_when_it_is_won,
    unused_time_of_one_price_leaves_the_months_of_another,
);
