//! Payments from before an account's import, which its opening balance may already hold.

use serde_json::{Value, json};

use super::payloads::{adyen, dated, instruction, paddle, razorpay, square, stripe, with};
use super::support::Hook;
use crate::idempotency::Outcome;
use crate::ledger::Note;
use crate::ledger::operations::{Opening, Request};
use crate::testing::{TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

/// Returns its second, as [`dated`] counts them.
async fn open_alice(app: &TestApp, created_by: &str) -> i64 {
    let (account, currency) = ("alice".parse().unwrap(), "USD".parse().unwrap());
    let opening = Opening::new(account, currency, "10000".parse().unwrap());
    let (key, note) = (opening.key(), Note::default());
    let request = Request {
        key,
        operation: &opening,
        note,
        created_by,
        request_id: "test",
        max_amount: None,
    };
    let Outcome::Stored(record) = app.service.settle(&request).await.outcome else { panic!() };
    record.created_at.seconds() - 1_798_191_000
}

fn payments(id: &str) -> [(&'static str, Value); 5] {
    [
        ("stripe", stripe::payment(id, ALICE, 100)),
        ("adyen", adyen::event("AUTHORISATION", id, "", 100)),
        ("square", square::payment(id, ALICE, 100, "COMPLETED")),
        ("razorpay", razorpay::order(id, "alice", 100)),
        ("paddle", paddle::transaction("completed", id, 100, 0)),
    ]
}

async fn only_a_payment_that_is_dated_before_the_import_is_parked(app: TestApp) {
    let imported = open_alice(&app, Opening::BY_IMPORT).await;
    for ((provider, old), (_, new)) in std::iter::zip(payments("old"), payments("new")) {
        let (hook, old) = (Hook::on(&app, provider, json!({})), dated(old, imported - 1));
        let row = hook.expect_parked(&old, "before the import of `alice`").await;
        hook.expect(&dated(new, imported), "applied").await;
        assert_eq!(hook.sweep().await.events_waiting, 1);

        hook.retry(&row, None, None).await.unwrap();
        hook.expect(&old, "duplicate").await;
    }
    assert_eq!(app.balance("alice").await, 11_000);
}

async fn an_opening_that_no_import_made_holds_no_payment(app: TestApp) {
    open_alice(&app, "demo").await;
    for (provider, old) in payments("old") {
        Hook::on(&app, provider, json!({})).expect(&dated(old, -86_400), "applied").await;
    }
}

async fn a_payment_that_was_waiting_for_its_account_does_not_follow_the_import(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    hook.expect_parked(&dated(stripe::payment("pi_1", ALICE, 100), -60), "no account").await;
    open_alice(&app, Opening::BY_IMPORT).await;

    assert_eq!((hook.sweep().await.events_waiting, hook.balance().await), (1, 10_000));
    assert!(hook.parked().await[0].reason.contains("before the import"));
}

async fn refunding_an_old_square_payment_takes_the_refund_and_adds_nothing(app: TestApp) {
    open_alice(&app, Opening::BY_IMPORT).await;
    let hook = Hook::on(&app, "square", json!({}));
    let resent = dated(square::payment("p1", ALICE, 10_000, "COMPLETED"), 3_600);
    let resent = with(resent, "/data/object/payment/created_at", "2026-09-01T10:00:00Z");
    let refund = square::refund("r1", "p1", 1_000, "COMPLETED");

    hook.dismiss(&hook.expect_parked(&resent, "paid at 2026-09-01").await).await;
    hook.retry(&hook.expect_parked(&refund, "was dismissed").await, ALICE, None).await.unwrap();

    hook.settle([&resent, &refund]).await;
    assert_eq!((hook.balance().await, hook.parked().await), (9_000, vec![]));
    hook.expect_clean_audit().await;
}

async fn a_return_that_was_open_at_the_import_is_parked_when_it_is_undone(app: TestApp) {
    open_alice(&app, Opening::BY_IMPORT).await;
    for (provider, undone) in [
        ("stripe", stripe::refund("re_1", "pi_1", 100, "failed")),
        ("stripe", stripe::dispute("dp_2", "pi_2", 100, "reinstated")),
        ("adyen", adyen::event("REFUND_FAILED", "R1", "P1", 100)),
        ("square", square::dispute("d1", "p1", 100, "WON")),
        ("razorpay", razorpay::refund("rfnd_1", "pay_1", 100, "failed")),
    ] {
        let hook = Hook::on(&app, provider, json!({}));
        hook.retry(&hook.expect_parked(&undone, "not been applied").await, ALICE, None)
            .await
            .unwrap();
        hook.expect(&undone, "duplicate").await;
    }
    assert_eq!(app.balance("alice").await, 10_500);

    // This refund was not open after all, so its own event is still due.
    let hook = Hook::on(&app, "stripe", json!({}));
    let row = hook.expect_parked(&stripe::refund("re_1", "pi_1", 100, "pending"), "").await;
    hook.retry(&row, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 10_400);
    hook.expect_clean_audit().await;
}

async fn an_instruction_that_is_dated_before_the_import_is_parked(app: TestApp) {
    open_alice(&app, Opening::BY_IMPORT).await;
    let charge = |key| instruction("payment", key, "alice", 100);
    let invoice = |id| json!({"event_type": "invoice.due", "data": {"id": id, "customer": "alice", "total": 100}});
    for (provider, old, new) in
        [("standard", charge("old"), charge("new")), ("custom", invoice(1), invoice(2))]
    {
        let (hook, old) =
            (Hook::on(&app, provider, json!({})), with(old, "/timestamp", "2026-12-01T00:00:00Z"));
        hook.dismiss(&hook.expect_parked(&old, "before the import").await).await;
        hook.expect(&old, "duplicate").await;
        hook.expect(&with(new, "/timestamp", "2026-12-26T00:00:00Z"), "applied").await;
    }
    assert_eq!(app.balance("alice").await, 9_800);
}

on_every_store!(
    a_return_that_was_open_at_the_import_is_parked_when_it_is_undone,
    an_instruction_that_is_dated_before_the_import_is_parked,
    only_a_payment_that_is_dated_before_the_import_is_parked,
    an_opening_that_no_import_made_holds_no_payment,
    a_payment_that_was_waiting_for_its_account_does_not_follow_the_import,
    refunding_an_old_square_payment_takes_the_refund_and_adds_nothing,
);
