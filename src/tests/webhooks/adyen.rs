//! Adyen's batches, signatures and event codes.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::adyen::{batch, event, item};
use super::payloads::with;
use super::support::Hook;
use crate::providers::Draft;
use crate::testing::{COMMIT, Fault, TestApp, on_every_store};

const SECOND: &str = "/notificationItems/1/NotificationRequestItem";

async fn adyen(app: &TestApp) -> Hook {
    Hook::for_alice(app, "adyen", json!({})).await
}

fn two_payments() -> Value {
    batch([item("AUTHORISATION", "P1", "", 1_000), item("AUTHORISATION", "P2", "", 200)])
}

/// Signed, and then changed in its second item.
fn altered(hook: &Hook, field: &str, value: Value) -> Draft {
    let draft = hook.sign("", two_payments().to_string());
    let body =
        with(serde_json::from_slice(&draft.body).unwrap(), &format!("{SECOND}{field}"), value);
    Draft { body: body.to_string().into_bytes(), ..draft }
}

#[tokio::test(start_paused = true)]
async fn one_wrong_item_refuses_the_whole_batch_before_any_store_call() {
    let (app, tap) = TestApp::tapped().await;
    let hook = adyen(&app).await;
    tap.take_calls();
    let changes = [
        ("/additionalData/hmacSignature", json!("AAAA")),
        ("/additionalData", Value::Null),
        ("/pspReference", json!("P3")),
        ("/originalReference", json!("P1")),
        ("/merchantAccountCode", json!("Other")),
        ("/merchantReference", json!("bob/order:7")),
        ("/amount/value", json!(201)),
        ("/amount/currency", json!("EUR")),
        ("/eventCode", json!("REFUND")),
        ("/success", json!("false")),
    ];
    for (field, value) in changes {
        hook.send(altered(&hook, field, value)).await.expect_problem(401, "invalid_signature");
    }
    hook.deliver(&batch([])).await.expect_problem(401, "invalid_signature");
    assert_eq!(tap.take_operations(), [""; 0]);
}

/// Both items join to the same text, so one signature fits both.
#[tokio::test(start_paused = true)]
async fn a_colon_cannot_move_signed_text_from_one_field_to_the_next() {
    let hook = adyen(&TestApp::tapped().await.0).await;
    let mut draft = altered(&hook, "/merchantAccountCode", json!("Shop:alice/order"));
    let body = serde_json::from_slice(&draft.body).unwrap();
    draft.body = with(body, &format!("{SECOND}/merchantReference"), "7").to_string().into_bytes();

    hook.send(draft).await.expect_problem(401, "invalid_signature");
}

#[tokio::test(start_paused = true)]
async fn a_store_failure_on_the_second_item_is_a_5xx_and_each_is_applied_once() {
    let (app, tap) = TestApp::tapped().await;
    let hook = adyen(&app).await;
    tap.once(COMMIT, Fault::Delay(Duration::ZERO));
    tap.always(COMMIT, Fault::error(500, "InternalServerError"));

    hook.deliver(&two_payments()).await.expect_problem(503, "unavailable");
    assert_eq!(hook.balance().await, 1_000);

    tap.heal();
    let answer = hook.deliver(&two_payments()).await.expect(200);
    assert_eq!(answer.body, "[accepted]");
    assert_eq!(answer.trail.note.unwrap(), "duplicate; applied");
    assert_eq!(hook.balance().await, 1_200);
}

async fn a_capture_or_a_failed_attempt_adds_nothing_to_an_authorisation(app: TestApp) {
    let hook = adyen(&app).await;
    let failed = batch([with(item("AUTHORISATION", "P1", "", 1_000), "/success", "false")]);

    hook.expect(&failed, "ignored").await;
    hook.expect(&event("AUTHORISATION", "P1", "", 1_000), "applied").await;
    hook.expect(&event("CAPTURE", "C1", "P1", 1_000), "applied: it moves no money").await;
    hook.expect(&failed, "ignored").await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn currencies_are_read_at_adyens_own_scales(app: TestApp) {
    let hook = Hook::on(&app, "adyen", json!({}));
    for (code, gets) in [("IDR", 1_500_000), ("CVE", 1_500_000), ("CLP", 150), ("ISK", 150)] {
        app.open(json!({"id": code, "currency": code})).await.expect(201);
        let paid = with(item("AUTHORISATION", code, "", 15_000), "/merchantReference", code);
        hook.expect(&batch([with(paid, "/amount/currency", code)]), "applied").await;
        assert_eq!(app.balance(code).await, gets, "{code}");
    }
}

async fn a_return_takes_from_its_payments_account_whatever_its_own_reference(app: TestApp) {
    let hook = adyen(&app).await;
    hook.expect(&event("AUTHORISATION", "P1", "", 1_000), "applied").await;
    for code in ["REFUND", "CANCELLATION", "TECHNICAL_CANCEL", "CANCEL_OR_REFUND"] {
        let returned = with(item(code, code, "P1", 100), "/merchantReference", "bob");
        hook.expect(&batch([returned]), "applied").await;
    }
    assert_eq!(hook.balance().await, 600);
}

async fn what_is_in_doubt_is_parked(app: TestApp) {
    let hook = adyen(&app).await;
    hook.expect(&event("AUTHORISATION", "P1", "", 1_000), "applied").await;
    hook.expect(&event("CHARGEBACK", "D1", "P1", 400), "applied").await;
    let cases = [
        (event("CAPTURE_FAILED", "C1", "P9", 1_000), "has not been applied"),
        (event("EXPIRE", "P8", "", 1_000), "has not been applied"),
        (event("CANCELLATION", "X1", "P1", 0), "how much"),
        (batch([with(item("CANCELLATION", "X2", "P1", 0), "/amount", ())]), "how much"),
        (event("REFUNDED_REVERSED", "R9", "P1", 100), "matches no provider_refund"),
        (event("REFUNDED_REVERSED", "R7", "P1", 0), "matches no provider_refund"),
        (event("CHARGEBACK_REVERSED", "D9", "", 100), "names no payment"),
        (event("CHARGEBACK_REVERSED", "D1", "", 500), "5.00 USD came back of the 4.00 USD"),
        (event("REFUND_WITH_DATA", "R8", "", 100), "need not name its payment"),
    ];
    for (event, reason) in &cases {
        hook.expect_parked(event, reason).await;
    }
    assert_eq!(hook.sweep().await.events_waiting, cases.len() as u64);
    assert_eq!(hook.balance().await, 600);
}

async fn a_second_chargeback_finds_its_payment_through_the_first(app: TestApp) {
    let hook = adyen(&app).await;
    let story = [
        event("AUTHORISATION", "P#", "", 1_000),
        event("CHARGEBACK", "D#", "P#", 400),
        event("CHARGEBACK_REVERSED", "D#", "", 400),
        event("SECOND_CHARGEBACK", "D#", "", 400),
    ];
    hook.in_every_order(&story, 600, 0).await;

    hook.settle(&story).await;
    hook.expect(&event("SECOND_CHARGEBACK", "D#", "P#", 400), "duplicate").await;
}

on_every_store!(
    a_second_chargeback_finds_its_payment_through_the_first,
    a_capture_or_a_failed_attempt_adds_nothing_to_an_authorisation,
    currencies_are_read_at_adyens_own_scales,
    a_return_takes_from_its_payments_account_whatever_its_own_reference,
    what_is_in_doubt_is_parked,
);
