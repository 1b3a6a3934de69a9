//! Sources that ask for payments and deposits: `standard` and `custom`.

use serde_json::{Value, json};

use super::payloads::{instruction, with};
use super::support::Hook;
use crate::telemetry::Metric;
use crate::testing::{TestApp, on_every_store, usd};

async fn funded(app: &TestApp, provider: &str, extra: Value) -> Hook {
    app.fund("alice", 1_000).await;
    Hook::on(app, provider, extra)
}

fn invoice(kind: &str, id: Value, total: Value) -> Value {
    json!({"event_type": kind, "data": {"id": id, "customer": "alice", "total": total}})
}

async fn an_instruction_and_the_same_api_call_are_one_payment(app: TestApp) {
    let hook = funded(&app, "standard", json!({})).await;
    let body =
        with(with(usd("alice", 300), "/description", "Café"), "/metadata", json!({"a": "b"}));
    let event = |key| {
        let data = with(with(body.clone(), "/idempotency_key", key), "/unknown", 1.5);
        json!({"type": "payment.requested", "timestamp": "now", "data": data})
    };

    hook.expect(&event("first"), "applied").await;
    assert!(app.settle("/api/payments", "first", body.clone()).await.expect(201).is_replay());
    app.settle("/api/payments", "second", body.clone()).await.expect(201);
    hook.expect(&event("second"), "duplicate").await;
    assert_eq!(hook.balance().await, 400);
}

async fn without_a_key_of_its_own_an_instruction_is_known_by_its_message_id(app: TestApp) {
    let hook = funded(&app, "standard", json!({})).await;
    let body = json!({"type": "payment.requested", "data": usd("alice", 300)}).to_string();
    for (id, result) in [("msg_1", "applied"), ("msg_1", "duplicate"), ("msg_2", "applied")] {
        assert_eq!(hook.accepted(hook.sign(id, &body)).await.body["result"], result);
    }
    assert_eq!(hook.balance().await, 400);
}

async fn an_instruction_keeps_to_its_spenders_limits(app: TestApp) {
    let hook = funded(&app, "standard", json!({})).await;
    app.call("PUT", "/api/accounts/alice/limits/member:*", &[], r#"{"day": 500}"#)
        .await
        .expect(200);
    let event = |key| {
        with(instruction("payment", key, "alice", 300), "/data/spenders", json!(["member:7"]))
    };

    hook.expect(&event("first"), "applied").await;
    hook.expect(&event("second"), "declined: limit_exceeded").await;

    assert_eq!(hook.balance().await, 700);
}

async fn a_decline_is_final_and_is_counted_once(app: TestApp) {
    let hook = funded(&app, "standard", json!({})).await;
    let event = instruction("payment", "big", "alice", 1_500);

    hook.expect(&event, "declined: insufficient_funds").await;
    app.settle("/api/deposits", "top-up", usd("alice", 1_000)).await.expect(201);
    hook.expect(&event, "declined: insufficient_funds").await;

    assert_eq!(hook.balance().await, 2_000);
    assert_eq!(app.protocol.metrics.drain()[&Metric::InstructionsDeclined], 1);
}

async fn a_source_that_overdraws_avoids_declines_and_changes_no_fingerprint(app: TestApp) {
    let hook = funded(&app, "standard", json!({"overdraw": true})).await;
    let event = instruction("payment", "big", "alice", 1_500);

    hook.expect(&event, "applied").await;
    Hook::on(&app, "standard", json!({})).expect(&event, "duplicate").await;
    assert!(app.settle("/api/payments", "big", usd("alice", 1_500)).await.expect(201).is_replay());
    assert_eq!(hook.balance().await, -500);
}

async fn an_instruction_that_cannot_run_is_parked_and_no_sweep_runs_it(app: TestApp) {
    let hook = funded(&app, "standard", json!({})).await;
    hook.expect(&instruction("payment", "used", "alice", 100), "applied").await;
    hook.expect(&json!({"type": "invoice.created"}), "ignored").await;
    let payment =
        |key, field, value: Value| with(instruction("payment", key, "alice", 1), field, value);
    let cases = [
        (instruction("deposit", "a", "alice", 100), "not allowed to `deposit`"),
        (payment("b", "/data/overdraw", json!(true)), "not allowed to `overdraw`"),
        (payment("c", "/data/amount", json!(12.5)), "`data.amount`"),
        (payment("d", "/data/currency", json!("EUR")), "is in USD"),
        (payment("e", "/data", Value::Null), "`/data` is missing"),
        (instruction("payment", "f,g", "alice", 1), "comma"),
        (instruction("payment", "h", "bob", 100), "no account `bob`"),
        (instruction("payment", "used", "alice", 200), "disagrees"),
    ];
    for (event, reason) in &cases {
        hook.expect_parked(event, reason).await;
    }
    app.fund("bob", 1_000).await;

    assert_eq!(hook.sweep().await.events_waiting, cases.len() as u64);
    assert_eq!((hook.balance().await, app.balance("bob").await), (900, 1_000));

    app.settle("/api/payments", "h", usd("bob", 100)).await.expect(201);
    assert_eq!(hook.sweep().await.events_cleared, 1);
}

async fn a_custom_source_keys_by_its_own_space_and_the_operation(app: TestApp) {
    let hook = funded(&app, "custom", json!({})).await;
    app.settle("/api/payments", "payment:1042", usd("alice", 1)).await.expect(201);

    hook.expect(&invoice("invoice.due", json!(1042), json!(300)), "applied").await;
    hook.expect(&invoice("invoice.due", json!("1042"), json!("300")), "duplicate").await;
    hook.expect(&invoice("wallet.topped_up", json!(1042), json!(50)), "applied").await;
    hook.expect(&invoice("invoice.drafted", json!(1043), json!(300)), "ignored").await;
    hook.expect_parked(&invoice("invoice.due", json!(10.5), json!(300)), "/data/id").await;
    hook.expect_parked(&json!({"type": "invoice.due"}), "/event_type").await;
    assert_eq!(hook.balance().await, 749);
}

async fn major_units_are_read_from_their_digits(app: TestApp) {
    let fields = json!({"type": "top-up", "key": "/0/a~1b", "account": "/0/who",
        "amount": "/0/sum", "currency": "/0/unit"});
    let extra = json!({"amounts": "major", "events": {"top-up": "deposit"}, "fields": fields});
    let hook = Hook::for_alice(&app, "custom", extra).await;
    let cases = [
        ("19.99", 1_999),
        ("\"12.5\"", 1_250),
        ("7", 700),
        ("1234567890123.450", 123_456_789_012_345),
        // A float would make this 0.10.
        ("0.1000000000000000001", 0),
        ("1e2", 0),
        ("-1", 0),
    ];
    let mut expected = 0;
    for (id, (sum, gets)) in cases.into_iter().enumerate() {
        let body = format!(r#"[{{"a/b": {id}, "who": "alice", "sum": {sum}, "unit": "usd"}}]"#);
        let result = if gets == 0 { "parked" } else { "applied" };
        assert_eq!(hook.accepted(hook.sign("", body)).await.body["result"], result);
        expected += gets;
        assert_eq!(hook.balance().await, expected, "{sum}");
    }
}

on_every_store!(
    an_instruction_and_the_same_api_call_are_one_payment,
    without_a_key_of_its_own_an_instruction_is_known_by_its_message_id,
    an_instruction_keeps_to_its_spenders_limits,
    a_decline_is_final_and_is_counted_once,
    a_source_that_overdraws_avoids_declines_and_changes_no_fingerprint,
    an_instruction_that_cannot_run_is_parked_and_no_sweep_runs_it,
    a_custom_source_keys_by_its_own_space_and_the_operation,
    major_units_are_read_from_their_digits,
);
