//! Paddle's taxes, and its chargebacks, which are known only by their transaction.

use serde_json::json;

use super::payloads::paddle::{adjustment, transaction};
use super::payloads::with;
use super::support::Hook;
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

async fn a_reversal_cancels_one_chargeback_in_either_order_and_a_second_is_parked(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    for (count, reversal_first) in [(1, false), (2, true)] {
        let id = format!("txn_{count}");
        let of = |action, own_id, status| adjustment(action, own_id, &id, 1_200, status);
        let mut pair =
            [of("chargeback", "a1", "approved"), of("chargeback_reverse", "a2", "approved")];
        pair.rotate_left(reversal_first.into());

        hook.expect(&transaction("paid", &id, 1_200, 200), "applied").await;
        for event in pair.iter().chain(&pair) {
            hook.outcome(event).await;
        }
        hook.expect(&of("chargeback", "a1", "reversed"), "duplicate").await;
        assert_eq!(hook.balance().await, count * 1_200);

        hook.expect_parked(&of("chargeback", "a3", "approved"), "disagrees").await;
        hook.expect_parked(&of("chargeback_reverse", "a4", "approved"), "disagrees").await;
    }
    assert_eq!(hook.sweep().await.events_waiting, 4);
    hook.expect_clean_audit().await;
}

async fn credits_are_ignored_and_warnings_are_parked(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let approved = |action| adjustment(action, "adj_1", "txn_1", 100, "approved");
    for action in ["credit", "credit_reverse"] {
        hook.expect(&approved(action), "ignored").await;
    }
    for action in ["chargeback_warning", "chargeback_warning_reverse", "clawback"] {
        hook.expect_parked(&approved(action), action).await;
    }
    let anonymous = with(transaction("paid", "txn_1", 100, 0), "/data/custom_data", ());
    hook.expect_parked(&anonymous, "names no account").await;
}

on_every_store!(
    before_tax_a_refund_takes_its_share_of_what_the_account_got,
    the_tax_on_the_whole_total_will_do_only_without_credits,
    a_reversal_cancels_one_chargeback_in_either_order_and_a_second_is_parked,
    credits_are_ignored_and_warnings_are_parked,
);
