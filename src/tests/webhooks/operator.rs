//! Retrying and dismissing parked events by hand.

use serde_json::json;

use super::payloads::stripe::{dispute, payment, refund, session, thin};
use super::payloads::{adyen, instruction, paddle, razorpay, square, with};
use super::support::{Hook, SAM};
use crate::inbox::operator::OperatorError::{NotParked, StaysParked, Unfit};
use crate::inbox::{Settlement, operator};
use crate::ledger::Status;
use crate::testing::{TestApp, on_every_store, usd};

const ALICE: Option<&str> = Some("alice");

async fn a_corrected_payment_is_found_by_its_refunds_and_its_redeliveries(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let event = with(payment("pi_1", Some("alcie"), 1_000), "/data/object/currency", "eur");
    let half = with(refund("re_1", "pi_1", 500, "succeeded"), "/data/object/currency", "eur");
    let row = hook.expect_parked(&event, "no account `alcie`").await;
    hook.expect(&half, "parked").await;

    assert!(matches!(hook.retry(&row, ALICE, None).await, Err(StaysParked(_))));
    let posted = hook.retry(&row, ALICE, Some(1_100)).await.unwrap().record.unwrap();
    assert_eq!(posted.created_by, "operator:sam");
    assert_eq!(posted.description.as_deref(), Some("Checked at the provider"));
    assert!(matches!(hook.retry(&row, ALICE, None).await, Err(NotParked(_))));

    hook.expect(&event, "duplicate").await;
    hook.sweep().await;
    assert_eq!((hook.balance().await, hook.parked().await), (550, vec![]));
    hook.expect_clean_audit().await;
}

async fn a_return_can_be_given_an_amount_but_not_another_account(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    let in_euros = with(refund("re_1", "pi_1", 300, "succeeded"), "/data/object/currency", "eur");
    let row = hook.expect_parked(&in_euros, "no share").await;

    app.fund("bob", 0).await;
    for (account, amount) in [(Some("bob"), 330), (None, -330), (None, 0)] {
        assert!(matches!(hook.retry(&row, account, Some(amount)).await, Err(Unfit(_))));
    }
    hook.retry(&row, ALICE, Some(330)).await.unwrap();
    assert_eq!(hook.balance().await, 670);

    hook.expect(&in_euros, "duplicate").await;
    hook.expect(&refund("re_1", "pi_1", 300, "failed"), "applied").await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn an_operator_can_run_an_instruction_or_close_the_key_of_an_invalid_one(app: TestApp) {
    let hook = Hook::for_alice(&app, "standard", json!({})).await;
    let event = instruction("deposit", "top-up", "alcie", 500);
    let forbidden = hook.expect_parked(&event, "not allowed").await;
    let invalid = hook.expect_parked(&instruction("payment", "bad", "alice", 0), "invalid").await;

    hook.retry(&forbidden, ALICE, None).await.unwrap();
    assert!(matches!(hook.retry(&invalid, None, None).await, Err(StaysParked(_))));
    assert!(matches!(hook.retry(&invalid, ALICE, None).await, Err(Unfit(_))));
    hook.expect(&event, "duplicate").await;
    assert_eq!((hook.balance().await, hook.parked().await), (500, vec![invalid.clone()]));

    hook.dismiss(&invalid).await;
    hook.expect(&instruction("payment", "bad", "alice", 1), "duplicate").await;
    let call = app.settle("/api/payments", "bad", usd("alice", 1)).await;
    call.expect_problem(422, "idempotency_key_reused");
}

async fn a_dismissed_payment_stays_out_and_its_refund_waits_for_an_operator(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"unreferenced": "ignore"})).await;
    let row = hook.expect_parked(&payment("pi_1", Some("bob"), 1_000), "no account").await;

    let void = hook.dismiss(&row).await.record.unwrap();
    assert_eq!((void.status, void.created_by.as_str()), (Status::Void, "operator:sam"));
    assert_eq!(void.description.as_deref(), Some("Done by hand"));

    app.fund("bob", 0).await;
    hook.expect(&payment("pi_1", Some("bob"), 1_000), "duplicate: an operator dismissed").await;
    hook.expect(&session("pi_1", ALICE, 1_000), "duplicate").await;
    let row = hook.expect_parked(&refund("re_1", "pi_1", 300, "pending"), "was dismissed").await;
    hook.dismiss(&row).await;
    hook.expect_parked(&refund("re_1", "pi_1", 300, "failed"), "was dismissed").await;

    assert_eq!(hook.sweep().await.events_waiting, 1);
    assert_eq!((hook.balance().await, app.balance("bob").await), (0, 0));
    hook.expect_clean_audit().await;
}

async fn an_event_whose_key_is_taken_or_unknown_can_be_dismissed_for_good(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    for event in [payment("pi_1", ALICE, 900), json!({"type": "refund.created"})] {
        let row = hook.expect_parked(&event, "").await;
        assert!(hook.dismiss(&row).await.is_new);
        hook.expect(&event, "duplicate: an operator dismissed").await;

        // As when a delivery that had already looked parks it just after the dismissal.
        app.protocol.store.park(&row).await.unwrap();
        assert_eq!(hook.sweep().await.events_cleared, 1);
    }
    hook.expect(&refund("re_1", "pi_1", 300, "succeeded"), "applied").await;
    assert_eq!((hook.balance().await, hook.parked().await), (700, vec![]));
}

async fn dismissing_what_a_sibling_has_applied_says_so_and_writes_nothing(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row = hook.expect_parked(&payment("pi_1", None, 1_000), "names no account").await;
    hook.expect(&session("pi_1", ALICE, 1_000), "applied").await;

    let Settlement { record, is_new, .. } = hook.dismiss(&row).await;
    assert_eq!(
        (record.unwrap().status, is_new, hook.parked().await),
        (Status::Succeeded, false, vec![])
    );
}

async fn dismissing_one_chargeback_does_not_hide_a_second_under_its_key(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let chargeback = |id| paddle::adjustment("chargeback", id, "txn_1", 100, "approved");
    hook.dismiss(&hook.expect_parked(&chargeback("adj_1"), "not been applied").await).await;

    hook.expect_parked(&chargeback("adj_2"), "was dismissed").await;
    hook.expect(&chargeback("adj_1"), "duplicate").await;
}

async fn any_parked_event_can_be_posted_once_with_an_account_and_an_amount(app: TestApp) {
    app.fund("alice", 10_000).await;
    let unknown = |event| with(event, "/data/object/status", "clawed_back");
    let cases = [
        ("stripe", refund("re_1", "pi_old", 300, "succeeded"), "provider_refund", -70),
        (
            "stripe",
            with(refund("re_2", "", 1, "pending"), "/data/object/payment_intent", ()),
            "provider_refund",
            -70,
        ),
        ("stripe", unknown(refund("re_3", "pi_old", 300, "")), "provider_refund", -70),
        ("stripe", unknown(dispute("dp_1", "pi_old", 300, "reinstated")), "reversal", 70),
        ("stripe", thin("evt_1", "payment_intent.succeeded", "pi_1"), "deposit", 70),
        ("stripe", json!({"type": "refund.created"}), "adjustment", 70),
        ("adyen", adyen::event("EXPIRE", "P1", "", 300), "provider_refund", -70),
        ("adyen", adyen::event("CANCELLATION", "X1", "P2", 0), "provider_refund", -70),
        ("adyen", adyen::event("REFUND_WITH_DATA", "R1", "", 300), "provider_refund", -70),
        ("adyen", adyen::event("CHARGEBACK_REVERSED", "D1", "", 300), "reversal", 70),
        ("adyen", adyen::event("SECOND_CHARGEBACK", "D2", "", 300), "chargeback", -70),
        ("square", square::dispute("d1", "p1", 300, "LOST"), "chargeback", -70),
        ("square", square::payment("p2", ALICE, 300, "SETTLED"), "deposit", 70),
        ("razorpay", razorpay::dispute("disp_1", "pay_1", 0, "lost"), "chargeback", -70),
        (
            "paddle",
            paddle::adjustment("chargeback_reverse", "a1", "txn_1", 300, "approved"),
            "reversal",
            70,
        ),
        ("standard", instruction("payment", "bad", "alice", 0), "debit", -70),
    ];
    for (provider, event, kind, change) in cases {
        let hook = Hook::on(&app, provider, json!({}));
        let (before, row) = (hook.balance().await, hook.expect_parked(&event, "").await);
        let payment = if row.reason.contains("`provider_id`") {
            format!("of_{}", row.id)
        } else {
            String::new()
        };

        let posted =
            hook.retry_under(&payment, &row, ALICE, Some(70)).await.unwrap().record.unwrap();

        assert_eq!((posted.kind.into_str(), posted.created_by.as_str()), (kind, "operator:sam"));
        hook.expect(&event, "duplicate").await;
        assert_eq!(
            (hook.balance().await - before, hook.parked().await),
            (change, vec![]),
            "{event}"
        );
    }
    Hook::on(&app, "stripe", json!({})).expect_clean_audit().await;
}

async fn only_an_event_of_unknown_direction_takes_a_negative_amount(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let unreadable = hook.expect_parked(&json!({"type": "refund.created"}), "cannot be read").await;
    let orphan = hook.expect_parked(&refund("re_1", "pi_1", 300, "pending"), "").await;

    hook.retry_under("pi_2", &unreadable, ALICE, Some(-70)).await.unwrap();
    assert!(matches!(hook.retry(&orphan, ALICE, Some(-300)).await, Err(Unfit(_))));
    hook.retry(&orphan, ALICE, None).await.unwrap();
    assert_eq!(hook.balance().await, -370);

    hook.expect(&refund("re_1", "pi_1", 300, "failed"), "applied").await;
    assert_eq!(hook.balance().await, -70);
    hook.expect_clean_audit().await;
}

async fn what_is_posted_for_an_unclear_event_is_found_by_the_clear_one(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    for (event, amount) in [
        (thin("evt_1", "payment_intent.succeeded", "pi_1"), 1_000),
        (refund("re_1", "pi_1", 300, "clawed_back"), 300),
    ] {
        hook.retry(&hook.expect_parked(&event, "").await, ALICE, Some(amount)).await.unwrap();
    }
    hook.expect_parked(&refund("re_2", "pi_1", 1, "succeeded"), "what was collected").await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "duplicate").await;
    hook.expect(&refund("re_1", "pi_1", 300, "succeeded"), "duplicate").await;
    assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (1, 699));
}

async fn posting_beside_a_record_that_disagrees_takes_a_second_look(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let misspelt = payment("pi_1", Some("alcie"), 1_000);
    let row = hook.expect_parked(&misspelt, "no account").await;
    hook.expect(&session("pi_1", ALICE, 1_000), "applied").await;

    // The operator has not yet seen that a sibling has paid.
    for amount in [Some(1_000), None] {
        let refused = hook.retry(&row, ALICE, amount).await.unwrap_err().to_string();
        assert!(refused.contains("disagrees"), "{refused}");
    }
    assert_eq!(hook.balance().await, 1_000);

    hook.retry_despite_conflict(true, &row, ALICE, Some(50)).await.unwrap();
    hook.expect(&misspelt, "duplicate").await;
    assert_eq!(hook.balance().await, 1_050);
    hook.expect_clean_audit().await;
}

async fn an_instruction_keeps_its_description_and_still_replays_as_an_api_call(app: TestApp) {
    let hook = Hook::for_alice(&app, "standard", json!({})).await;
    let event = with(instruction("deposit", "gift", "alice", 500), "/data/description", "Gift");
    let row = hook.expect_parked(&event, "not allowed").await;

    let posted = hook.retry(&row, None, None).await.unwrap().record.unwrap();

    assert_eq!(posted.description.as_deref(), Some("Gift (Checked at the provider)"));
    let call = with(usd("alice", 500), "/description", "Gift");
    assert!(app.settle("/api/deposits", "gift", call).await.expect(201).is_replay());
}

async fn of_a_retry_and_a_dismissal_at_once_only_one_succeeds(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    let part = paddle::adjustment("chargeback_reverse", "a1", "txn_1", 400, "approved");
    let row = hook.expect_parked(&part, "not been applied").await;

    let dismissal = operator::dismiss(&app.service, row.id, SAM, "By hand".to_owned());
    let (retried, dismissed) = tokio::join!(hook.retry(&row, ALICE, None), dismissal);

    let [retried, dismissed] = [retried, dismissed].map(|it| it.is_ok_and(|it| it.is_new));
    assert_eq!((dismissed, hook.balance().await), (!retried, if retried { 400 } else { 0 }));
}

async fn an_unclear_event_whose_object_has_since_been_posted_takes_a_second_look(app: TestApp) {
    let hook = Hook::for_alice(&app, "square", json!({})).await;
    let unclear = square::payment("p1", ALICE, 1_000, "SETTLED");
    let row = hook.expect_parked(&unclear, "unknown status").await;
    hook.expect(&square::payment("p1", ALICE, 1_000, "COMPLETED"), "applied").await;

    let refused = hook.retry(&row, ALICE, Some(1_000)).await.unwrap_err().to_string();
    assert!(refused.contains("unknown status") && refused.contains("may repeat"), "{refused}");

    hook.retry_despite_conflict(true, &row, ALICE, Some(50)).await.unwrap();
    hook.expect(&unclear, "duplicate").await;
    let other = with(unclear, "/event_id", "another");
    assert!(hook.dismiss(&hook.expect_parked(&other, "may repeat").await).await.is_new);
    assert_eq!((hook.balance().await, hook.parked().await), (1_050, vec![]));
}

async fn what_is_given_back_for_a_thin_event_is_not_given_again_for_its_snapshot(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    let [won, partly_won] = ["dp_1", "dp_2"]
        .map(|id| ["withdrawn", "reinstated"].map(|funds| dispute(id, "pi_1", 300, funds)));
    let failed = ["pending", "failed"].map(|status| refund("re_1", "pi_1", 300, status));
    for ([taken, undone], kind, id, amount, result) in [
        (failed, "refund.failed", "re_1", 300, "duplicate"),
        (won, "charge.dispute.funds_reinstated", "dp_1", 300, "duplicate"),
        (partly_won, "charge.dispute.funds_reinstated", "dp_2", 100, "applied"),
    ] {
        hook.expect(&taken, "applied").await;
        let row = hook.expect_parked(&thin(id, kind, id), "thin").await;
        hook.retry(&row, ALICE, Some(amount)).await.unwrap();
        hook.expect(&undone, result).await;
    }
    hook.expect(&dispute("dp_2", "pi_1", 300, "reinstated"), "duplicate").await;
    assert_eq!(hook.balance().await, 1_000);
    hook.expect_clean_audit().await;
}

async fn a_return_without_its_payment_takes_no_tax_from_a_source_that_credits_none(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"amount": "before_tax"})).await;
    for (id, subtotal, total) in [("adj_1", "0", 200), ("adj_2", "500", 600)] {
        let refund = paddle::adjustment("refund", id, "txn_old", total, "approved");
        let refund = with(refund, "/data/totals/subtotal", subtotal);
        let row = hook.expect_parked(&refund, "not been applied").await;
        hook.retry(&row, ALICE, None).await.unwrap();
        hook.expect(&refund, "duplicate").await;
    }
    assert_eq!(hook.balance().await, -500);
    hook.expect_clean_audit().await;
}

on_every_store!(
    a_return_without_its_payment_takes_no_tax_from_a_source_that_credits_none,
    what_is_given_back_for_a_thin_event_is_not_given_again_for_its_snapshot,
    an_unclear_event_whose_object_has_since_been_posted_takes_a_second_look,
    any_parked_event_can_be_posted_once_with_an_account_and_an_amount,
    only_an_event_of_unknown_direction_takes_a_negative_amount,
    what_is_posted_for_an_unclear_event_is_found_by_the_clear_one,
    posting_beside_a_record_that_disagrees_takes_a_second_look,
    an_instruction_keeps_its_description_and_still_replays_as_an_api_call,
    of_a_retry_and_a_dismissal_at_once_only_one_succeeds,
    a_corrected_payment_is_found_by_its_refunds_and_its_redeliveries,
    a_return_can_be_given_an_amount_but_not_another_account,
    an_operator_can_run_an_instruction_or_close_the_key_of_an_invalid_one,
    a_dismissed_payment_stays_out_and_its_refund_waits_for_an_operator,
    an_event_whose_key_is_taken_or_unknown_can_be_dismissed_for_good,
    dismissing_what_a_sibling_has_applied_says_so_and_writes_nothing,
    dismissing_one_chargeback_does_not_hide_a_second_under_its_key,
);
