//! Paddle's taxes, and its chargebacks, which are known only by their transaction.

use serde_json::{Value, json};

use super::payloads::paddle::{adjustment, transaction};
use super::payloads::with;
use super::support::Hook;
use crate::clock::Clock;
use crate::ledger::ParkedId;
use crate::store::Parked;
use crate::testing::{TestApp, on_every_store};

async fn before_tax_a_refund_takes_its_share_of_what_the_account_got(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"amount": "before_tax"})).await;
    hook.expect(&transaction("paid", "txn_1", 1_200, 200), "applied").await;
    hook.expect(&transaction("completed", "txn_1", 1_200, 200), "duplicate").await;
    hook.expect(&adjustment("refund", "adj_1", "txn_1", 600, "pending_approval"), "ignored").await;
    hook.expect(&adjustment("refund", "adj_1", "txn_1", 600, "approved"), "applied").await;
    assert_eq!(hook.balance().await, 500);
}

async fn the_tax_on_the_whole_total_will_do_only_without_credits(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"amount": "before_tax"})).await;
    let with_credit = |id, credit| {
        let totals = json!({"grand_total": "1200", "tax": "200", "credit": credit});
        with(transaction("paid", id, 0, 0), "/data/details/totals", totals)
    };
    hook.expect(&with_credit("txn_1", "0"), "applied").await;
    hook.expect_parked(&with_credit("txn_2", "300"), "before tax is unknown").await;
    hook.expect_parked(&transaction("paid", "txn_3", 100, -1), "before tax is unknown").await;
    hook.expect(&transaction("paid", "txn_4", 0, 0), "ignored").await;
    hook.sweep().await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn a_reversal_cancels_one_chargeback_in_either_order_and_a_second_counts_too(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    for (count, reversal_first) in [(1, false), (2, true)] {
        let id = format!("txn_{count}");
        let of = |action, own_id, status| adjustment(action, own_id, &id, 1_200, status);
        let mut pair =
            [of("chargeback", "a1", "approved"), of("chargeback_reverse", "a2", "approved")];
        pair.rotate_left(reversal_first.into());

        hook.expect(&transaction("paid", &id, 1_200, 200), "applied").await;
        hook.settle(pair.iter().chain(&pair)).await;
        hook.expect(&of("chargeback", "a1", "reversed"), "duplicate").await;
        assert_eq!(hook.balance().await, count * 1_200);

        hook.expect_parked(&of("chargeback_reverse", "a4", "approved"), "that is left").await;
        hook.expect(&of("chargeback", "a3", "approved"), "applied").await;
        assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (1, count * 1_200));
    }
    hook.expect_clean_audit().await;
}

async fn credits_are_ignored_and_unknown_actions_are_parked(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let approved = |action| adjustment(action, "adj_1", "txn_1", 100, "approved");
    for action in ["credit", "credit_reverse"] {
        hook.expect(&approved(action), "ignored").await;
    }
    hook.expect_parked(&approved("clawback"), "clawback").await;
    let anonymous = with(transaction("paid", "txn_1", 100, 0), "/data/custom_data", ());
    hook.expect_parked(&anonymous, "names no account").await;
}

async fn tax_that_was_never_credited_is_not_taken_back(app: TestApp) {
    app.fund("alice", 0).await;
    let refund = |id, subtotal: i64, total| {
        let refund = adjustment("refund", id, "txn_#", total, "approved");
        with(refund, "/data/totals/subtotal", subtotal.to_string())
    };
    let story =
        [transaction("paid", "txn_#", 1_200, 200), refund("a#", 0, 200), refund("b#", 400, 400)];
    let (net, gross) = (json!({"amount": "before_tax"}), json!({"amount": "total"}));
    let (net, gross) = (Hook::on(&app, "paddle", net), Hook::on(&app, "paddle", gross));

    net.in_every_order(&story[..2], 1_000, 0).await;
    net.in_every_order(&story, 600, 0).await;
    gross.in_every_order(&story[..2], 1_000, 0).await;

    // This deposit did get its tax, before the setting changed.
    let before = gross.balance().await;
    gross.expect(&story[0], "applied").await;
    net.expect(&story[1], "applied").await;
    assert_eq!(net.balance().await - before, 1_000);
}

async fn a_warning_and_its_chargeback_take_the_money_once(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let of = |action: &str| adjustment(action, &format!("{action}#"), "txn_#", 700, "approved");
    let paid = transaction("paid", "txn_#", 1_000, 0);
    let [warning, unwarning, chargeback] =
        ["chargeback_warning", "chargeback_warning_reverse", "chargeback"].map(of);

    hook.in_every_order(&[paid.clone(), warning.clone()], 300, 0).await;
    hook.in_every_order(&[paid.clone(), warning.clone(), unwarning.clone()], 1_000, 0).await;
    hook.in_every_order(&[paid.clone(), warning.clone(), chargeback.clone()], 300, 0).await;
    let all = [paid, warning, chargeback, unwarning];
    hook.in_every_order(&all, 300, 0).await;

    // The money stays taken for as long as either stands.
    let won = [&all[..3], &[of("chargeback_reverse")]].concat();
    hook.in_every_order(&won, 300, 0).await;
    let before = hook.balance().await;
    hook.settle(won.iter().chain(&all)).await;
    assert_eq!((hook.balance().await - before, hook.parked().await), (1_000, vec![]));
    hook.expect_clean_audit().await;
}

/// Parks a warning in the form that payonce 0.1 gave it, with this much of its body.
async fn parked_by_first_release(hook: &Hook, warning: &Value, body_bytes: usize) -> Parked {
    let name = format!("unclear:warning:{}", warning["data"]["id"].as_str().unwrap());
    let reason = "a `chargeback_warning` may move money that another adjustment repeats";
    let fact = json!({
        "key": {"space": "provider:paddle", "name": name},
        "effect": {"unclear": {"digest": ""}}, "requires": null, "held": reason,
    });
    let row = Parked {
        id: ParkedId::of(&[name.as_bytes()]),
        source: "hook".to_owned(),
        reason: reason.to_owned(),
        account: None,
        event: json!({"version": 1, "fact": fact}).to_string(),
        body: warning.to_string().chars().take(body_bytes).collect(),
        parked_at: hook.app.clock.now(),
        next_try: hook.app.clock.now(),
        tries: 0,
    };
    hook.app.service.park(&row).await.unwrap();
    row
}

async fn a_warning_from_before_the_upgrade_and_its_chargeback_take_the_money_once(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let disputed = async |id: &str, body_bytes| {
        hook.expect(&transaction("paid", id, 1_000, 0), "applied").await;
        let of = |action| adjustment(action, &format!("{action}_{id}"), id, 700, "approved");
        let warning = of("chargeback_warning");
        (parked_by_first_release(&hook, &warning, body_bytes).await, [warning, of("chargeback")])
    };
    let post = async |row, id| hook.retry_under(id, &row, Some("alice"), Some(700)).await.unwrap();

    let (row, events) = disputed("posted_first", usize::MAX).await;
    assert_eq!((hook.sweep().await.events_waiting, hook.balance().await), (1, 1_000));
    post(row, "posted_first").await;
    hook.settle(&events).await;
    assert_eq!(hook.balance().await, 300);

    let (_, events) = disputed("posted_last", usize::MAX).await;
    hook.settle(&events).await;
    assert_eq!((hook.balance().await, hook.parked().await), (600, vec![]));

    // Only the start of its body was kept, so nothing says that it is the chargeback's warning.
    let (row, [_, chargeback]) = disputed("cut_short", 20).await;
    hook.retry_under("cut_short", &row, Some("alice"), Some(-700)).await.unwrap();
    hook.expect_parked(&chargeback, "dismissed or posted").await;
    assert_eq!(hook.balance().await, 900);
    hook.expect_clean_audit().await;
}

on_every_store!(
    a_warning_from_before_the_upgrade_and_its_chargeback_take_the_money_once,
    tax_that_was_never_credited_is_not_taken_back,
    a_warning_and_its_chargeback_take_the_money_once,
    before_tax_a_refund_takes_its_share_of_what_the_account_got,
    the_tax_on_the_whole_total_will_do_only_without_credits,
    a_reversal_cancels_one_chargeback_in_either_order_and_a_second_counts_too,
    credits_are_ignored_and_unknown_actions_are_parked,
);
