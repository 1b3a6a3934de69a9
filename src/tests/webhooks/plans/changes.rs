//! Changes of plan that meet a boundary, a dispute, a refund or new settings.

use serde_json::json;

use super::*;
use crate::testing::on_every_store;
use crate::tests::webhooks::payloads::dated;
use crate::tests::webhooks::payloads::stripe::{dispute, refund};

const REST_OF_THE_YEAR: [&str; 2] = ["2027-01-15", "2027-12-25"];

async fn a_dispute_that_is_won_after_an_upgrade_leaves_what_the_upgrade_alone_would(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.expect(&paid("1", &[line("small", 12_000, YEAR)]), "applied").await;
    hook.expect(&dispute("dp_1", "pi_1", 12_000, "withdrawn"), "applied").await;
    hook.wait_until("2027-01-15");
    let lines = [("small", -11_000), ("large", 33_000)];
    let lines = lines.map(|(price, amount)| proration(price, amount, REST_OF_THE_YEAR));
    hook.settle(&[paid("2", &lines)]).await;

    let won = dated(dispute("dp_1", "pi_1", 12_000, "reinstated"), 1);
    hook.expect(&won, "applied").await;

    hook.expect(&won, "duplicate").await;
    hook.expect_days(&[("2027-01-16", 2100 + 3000), ("2027-01-29", 9300), ("2027-12-24", 9300)])
        .await;
}

async fn a_refund_that_fails_after_a_change_leaves_the_pack_as_cash(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let month_and_pack = paid("1", &[line("small", 3100, DECEMBER), one_off("pack", 500)]);
    hook.settle(&[month_and_pack, refund("re_1", "pi_1", 3000, "pending"), upgrade()]).await;

    hook.expect(&dated(refund("re_1", "pi_1", 3000, "failed"), 1), "applied").await;

    assert_eq!(app.account("alice").await["withdrawable"], 500);
    hook.expect_days(&[("2027-01-16", 500 + 2100 + 3000), ("2027-01-28", 500)]).await;
}

async fn a_refund_of_what_a_cancellation_gave_back_takes_nothing_twice(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let cancellation = paid("b#", &[proration("small", -1000, LAST_TEN_DAYS)]);
    for (refunded, left) in [(1000, 2100), (1500, 1600), (3100, 0)] {
        let refund = refund("re_#", "pi_a#", refunded, "succeeded");
        hook.in_every_order(&[first_month(), cancellation.clone(), refund], left, 0).await;
    }
    hook.expect_clean_audit().await;
}

async fn a_refund_after_a_downgrade_pays_out_the_balance_first_and_the_new_plan_last(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let lines = [proration("large", -3000, LAST_TEN_DAYS), proration("small", 1000, LAST_TEN_DAYS)];
    for (refunded, left) in [(2000, 7300), (9300, 0)] {
        let refund = refund("re_#", "pi_a#", refunded, "succeeded");
        let story = [paid("a#", &[line("large", 9300, DECEMBER)]), paid("b#", &lines), refund];
        hook.in_every_order(&story, left, 0).await;
    }
}

async fn a_change_that_is_billed_with_the_renewal_leaves_the_rollover(app: TestApp) {
    let hook = selling(&app, json!({"rollover": 1500})).await;
    hook.expect(&paid("1", &[line("large", 9300, DECEMBER)]), "applied").await;
    hook.wait_until("2027-01-25");

    let (unused, rest) =
        (proration("large", -3000, LAST_TEN_DAYS), proration("small", 1000, LAST_TEN_DAYS));
    hook.settle(&[paid("2", &[unused, rest, line("small", 3100, JANUARY)])]).await;

    hook.expect_days(&[("2027-01-26", 1500 + 1000 + 3100)]).await;
}

async fn a_change_that_is_billed_with_a_year_joins_its_first_month(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let earlier = proration("large", 3100, ["2026-11-25", "2026-12-25"]);

    hook.expect(&paid("1", &[earlier, line("small", 12_000, YEAR)]), "applied").await;

    hook.expect_days(&[("2026-12-26", 9300 + 3100), ("2027-01-29", 3100)]).await;
}

async fn unused_time_is_worth_what_it_was_bought_at(app: TestApp) {
    selling(&app, json!(null)).await.expect(&first_month(), "applied").await;
    let raised = with(prices(), "/small/credits", 6200);
    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true, "prices": raised}));

    hook.settle(&[upgrade()]).await;

    assert_eq!(hook.balance().await, 3100 - 1000 + 3000);
}

async fn unused_time_waits_while_the_new_price_is_not_listed(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let upgrade = with(upgrade(), "/data/object/lines/data/1/price/id", "new");
    hook.settle(&[first_month(), upgrade]).await;
    assert_eq!((hook.balance().await, hook.parked().await.len()), (3100, 2));

    let listed = with(prices(), "/new", prices()["large"].take());
    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true, "prices": listed}));
    hook.settle([]).await;

    assert_eq!((hook.balance().await, hook.parked().await), (3100 - 1000 + 3000, vec![]));
}

async fn unused_time_finds_the_invoice_that_it_names_though_that_was_cut_short(app: TestApp) {
    let hook = selling(&app, json!(null)).await;
    let cut_short = with(paid("1", &[one_off("pack", 3100)]), "/data/object/lines/has_more", true);
    let row = hook.expect_parked(&cut_short, "only the first of its lines").await;
    hook.retry(&row, None, Some(3100)).await.unwrap();

    hook.settle(&[paid("2", &[naming(proration("small", -1000, LAST_TEN_DAYS), "in_1")])]).await;

    assert_eq!((hook.balance().await, hook.parked().await), (2100, vec![]));
}

on_every_store!(
    a_dispute_that_is_won_after_an_upgrade_leaves_what_the_upgrade_alone_would,
    a_refund_that_fails_after_a_change_leaves_the_pack_as_cash,
    a_refund_of_what_a_cancellation_gave_back_takes_nothing_twice,
    a_refund_after_a_downgrade_pays_out_the_balance_first_and_the_new_plan_last,
    a_change_that_is_billed_with_the_renewal_leaves_the_rollover,
    a_change_that_is_billed_with_a_year_joins_its_first_month,
    unused_time_is_worth_what_it_was_bought_at,
    unused_time_waits_while_the_new_price_is_not_listed,
    unused_time_finds_the_invoice_that_it_names_though_that_was_cut_short,
);
