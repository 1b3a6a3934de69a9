//! Stripe's events, and through them the rules that hold for every payment provider.

use serde_json::{Value, json};

use super::payloads::stripe::{dispute, event, payment, refund, session};
use super::payloads::with;
use super::support::Hook;
use crate::testing::{COMMIT, Fault, TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

async fn stripe(app: &TestApp) -> Hook {
    Hook::for_alice(app, "stripe", json!({})).await
}

fn in_currency(event: Value, code: &str) -> Value {
    with(event, "/data/object/currency", code)
}

#[tokio::test(start_paused = true)]
async fn a_payment_under_a_new_event_id_is_a_duplicate_after_its_key_row_is_gone() {
    let (app, tap) = TestApp::tapped().await;
    let hook = stripe(&app).await;
    let first = hook.deliver(&payment("pi_1", ALICE, 1_000)).await.expect(200).body;
    tap.forget_keys();

    let again =
        with(with(payment("pi_1", ALICE, 1_000), "/id", "evt_2"), "/created", 1_800_000_000);
    let second = hook.deliver(&again).await.expect(200).body;

    assert_eq!(first["result"], "applied");
    assert_eq!(second, json!({"result": "duplicate", "payment": first["payment"]}));
    assert_eq!(hook.balance().await, 1_000);
}

#[tokio::test(start_paused = true)]
async fn a_store_failure_is_a_5xx_and_the_redelivery_credits_once() {
    let (app, tap) = TestApp::tapped().await;
    let hook = stripe(&app).await;
    for operation in ["*", COMMIT] {
        tap.always(operation, Fault::error(500, "InternalServerError"));
        hook.deliver(&payment("pi_1", ALICE, 1_000)).await.expect_problem(503, "unavailable");
        tap.heal();
    }
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_000, vec![]));
}

async fn a_deposit_says_what_the_provider_reported(app: TestApp) {
    let hook = stripe(&app).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;

    let record = &app.list("/api/payments?account=alice").await[0];
    let expected = json!({"kind": "deposit", "amount": 1_000, "created_by": "hook",
        "key_space": "provider:stripe", "idempotency_key": "paid:pi_1", "provider_id": "pi_1",
        "provider_amount": 1_000, "provider_currency": "USD",
        "occurred_at": "2023-11-14T22:13:20.000Z"});
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&record[field], value, "{field}");
    }
}

async fn siblings_give_one_deposit_in_either_order_or_at_once(app: TestApp) {
    app.fund("alice", 0).await;
    let mut expected = 0;
    for unreferenced in ["park", "ignore"] {
        let hook = Hook::on(&app, "stripe", json!({"unreferenced": unreferenced}));
        for (order, intent_names) in (0..3).flat_map(|order| [(order, None), (order, ALICE)]) {
            let id = format!("pi_{expected}");
            let (named, other) = (session(&id, ALICE, 1_000), payment(&id, intent_names, 1_000));
            match order {
                0 => drop((hook.outcome(&named).await, hook.outcome(&other).await)),
                1 => drop((hook.outcome(&other).await, hook.outcome(&named).await)),
                _ => drop(tokio::join!(hook.outcome(&named), hook.outcome(&other))),
            }
            hook.sweep().await;
            expected += 1_000;
            assert_eq!((hook.balance().await, hook.parked().await), (expected, vec![]));
        }
    }
}

async fn a_sibling_that_disagrees_is_parked_and_stays(app: TestApp) {
    let hook = stripe(&app).await;
    app.fund("bob", 0).await;
    hook.expect(&session("pi_1", ALICE, 1_000), "applied").await;

    for other in [(Some("bob"), 1_000), (ALICE, 900), (None, 900)] {
        hook.expect_parked(&payment("pi_1", other.0, other.1), "10.00 USD on `alice`").await;
    }
    assert_eq!(hook.sweep().await.events_waiting, 3);
    assert_eq!((hook.balance().await, app.balance("bob").await), (1_000, 0));
}

async fn each_refund_is_taken_once(app: TestApp) {
    let hook = stripe(&app).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    hook.expect(&refund("re_1", "pi_1", 300, "pending"), "applied").await;
    hook.expect(&refund("re_2", "pi_1", 200, "succeeded"), "applied").await;
    hook.expect(&refund("re_1", "pi_1", 300, "succeeded"), "duplicate").await;
    hook.expect_parked(&refund("re_1", "pi_2", 300, "succeeded"), "of another payment").await;
    assert_eq!(hook.balance().await, 500);
}

async fn a_refund_before_its_payment_is_parked_until_a_sweep(app: TestApp) {
    let hook = stripe(&app).await;
    for _ in 0..2 {
        hook.expect_parked(&refund("re_1", "pi_1", 300, "succeeded"), "has not been applied").await;
    }
    assert_eq!(hook.sweep().await.events_waiting, 1);
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;

    assert_eq!(hook.sweep().await.events_cleared, 1);
    assert_eq!((hook.balance().await, hook.parked().await), (700, vec![]));
}

async fn a_failed_refund_takes_nothing_in_either_order_or_at_once(app: TestApp) {
    let hook = stripe(&app).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    let at = |id, status| refund(id, "pi_1", 300, status);

    hook.expect(&at("re_1", "failed"), "applied").await;
    hook.expect(&at("re_1", "succeeded"), "duplicate").await;
    hook.expect(&at("re_1", "canceled"), "duplicate").await;
    assert_eq!(hook.balance().await, 1_000);

    hook.expect(&at("re_2", "succeeded"), "applied").await;
    hook.expect(&at("re_2", "failed"), "applied").await;
    hook.expect(&at("re_2", "failed"), "duplicate").await;
    assert_eq!(hook.balance().await, 1_000);

    let (succeeded, failed) = (at("re_3", "succeeded"), at("re_3", "failed"));
    tokio::join!(hook.outcome(&succeeded), hook.outcome(&failed));
    assert_eq!((hook.balance().await, hook.parked().await), (1_000, vec![]));
}

async fn a_chargeback_overdraws_even_a_frozen_account_until_it_is_won(app: TestApp) {
    let hook = stripe(&app).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    app.pay("order-1", "alice", 800).await.expect(201);
    app.amend("alice", json!({"frozen": true})).await.expect(200);

    hook.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    assert_eq!(hook.balance().await, -800);

    let won = dispute("dp_1", "pi_1", 1_000, "reinstated");
    hook.expect_parked(&with(won.clone(), "/data/object/status", "lost"), "only a part").await;
    hook.expect(&won, "applied").await;
    assert_eq!(hook.balance().await, 200);
    let records = app.list("/api/payments?account=alice&kind=deposit,chargeback,reversal").await;
    assert_eq!(
        (&records[0]["parent"], &records[1]["parent"]),
        (&records[1]["id"], &records[2]["id"])
    );
}

async fn amounts_are_converted_to_the_accounts_scale_exactly_or_parked(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    let cases = [
        ("ugx", 500, "UGX", Some(5)),
        ("isk", 500, "ISK", Some(5)),
        ("mga", 500, "MGA", Some(50_000)),
        ("jpy", 500, "JPY", Some(500)),
        ("kwd", 500, "KWD", Some(500)),
        ("usd", 500, "USD/6", Some(5_000_000)),
        ("ugx", 550, "UGX", None),
        ("eur", 500, "USD", None),
        ("usd", 999_999_999_999_999, "USD/6", None),
    ];
    for (index, (code, amount, currency, gets)) in cases.into_iter().enumerate() {
        let account = format!("a{index}");
        app.open(json!({"id": account, "currency": currency})).await.expect(201);
        let event = in_currency(payment(&account, Some(&account), amount), code);
        hook.expect(&event, if gets.is_some() { "applied" } else { "parked" }).await;
        assert_eq!(app.balance(&account).await, gets.unwrap_or(0), "{code} into {currency}");
    }
}

async fn a_credit_pack_gives_what_it_names_and_a_refund_takes_its_share(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({"credit_field": "credits"}));
    app.open(json!({"id": "alice", "currency": "CREDIT/0"})).await.expect(201);
    let pack = |event, credits| with(event, "/data/object/metadata/credits", credits);

    hook.expect_parked(&payment("pi_1", ALICE, 5_400), "no `credits`").await;
    hook.expect(&pack(session("pi_1", ALICE, 5_400), "6000"), "applied").await;
    assert_eq!(hook.sweep().await.events_cleared, 1);
    hook.expect(&refund("re_1", "pi_1", 1_000, "succeeded"), "applied").await;
    assert_eq!(hook.balance().await, 6_000 - 1_111);

    let free = with(session("", ALICE, 0), "/data/object/payment_intent", Value::Null);
    let free = with(free, "/data/object/payment_status", "no_payment_required");
    hook.expect(&free, "ignored").await;
    hook.expect(&pack(free.clone(), "111"), "applied").await;
    hook.expect(&pack(free, "111"), "duplicate").await;
    hook.expect_parked(&pack(payment("pi_1", ALICE, 5_400), "7000"), "disagrees").await;
    hook.expect_parked(&pack(payment("pi_2", ALICE, 100), "6,000"), "whole number").await;
    assert_eq!(hook.balance().await, 5_000);
}

async fn a_session_can_name_its_account_in_the_client_reference(app: TestApp) {
    let hook =
        Hook::for_alice(&app, "stripe", json!({"account_field": "client_reference_id"})).await;
    let event = with(session("pi_1", None, 1_000), "/data/object/client_reference_id", "alice");
    hook.expect(&with(event, "/type", "checkout.session.async_payment_succeeded"), "applied").await;
    assert_eq!(hook.balance().await, 1_000);
}

async fn events_that_move_no_money_are_ignored_with_a_reason(app: TestApp) {
    let hook = stripe(&app).await;
    let expired = "expired_uncaptured_charge";
    let cases = [
        (with(payment("pi_1", ALICE, 1_000), "/livemode", false), "test-mode"),
        (with(session("pi_1", ALICE, 1_000), "/data/object/payment_status", "unpaid"), "unpaid"),
        (with(refund("re_1", "pi_1", 1, "succeeded"), "/data/object/reason", expired), expired),
        (refund("re_1", "pi_1", 1, "requires_action"), "requires_action"),
        (payment("pi_1", ALICE, 0), "nothing was collected"),
        (event("charge.succeeded", json!({"id": "ch_1", "payment_intent": "pi_1"})), "repeats"),
        (event("charge.succeeded", json!({"id": "ch_1"})), "names no account"),
        (event("charge.updated", json!({})), "charge.updated"),
        (json!({"type": "not.invented.yet"}), "not.invented.yet"),
    ];
    for (event, reason) in cases {
        assert!(hook.expect(&event, "ignored").await.contains(reason), "{event}");
    }
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
}

async fn a_money_event_that_cannot_be_posted_is_parked_with_its_reason(app: TestApp) {
    let hook = stripe(&app).await;
    hook.expect(&payment("pi_0", ALICE, 1_000), "applied").await;
    let paid = |field, value: Value| with(payment("pi_1", ALICE, 1), field, value);
    let cases = [
        (payment("pi_2", None, 1), "no `account`"),
        (payment("pi_3", Some("carol"), 1), "no account `carol`"),
        (payment("pi_4", Some("a b\0"), 1), "cannot be the id"),
        (payment("pi_5", ALICE, 999_999_999_999_999), "the balance would pass"),
        (paid("/data/object/amount_received", json!(12.5)), "/data/object/amount_received"),
        (paid("/data/object/amount_received", json!(-5)), "negative"),
        (paid("/data/object/currency", json!("usd/6")), "ISO 4217"),
        (paid("/data/object/id", json!("x".repeat(256))), "/data/object/id"),
        (paid("/livemode", Value::Null), "/livemode"),
        (with(session("", ALICE, 1), "/data/object/payment_intent", Value::Null), "payment_intent"),
        (with(refund("re_1", "", 1, "pending"), "/data/object/payment_intent", ()), "no payment"),
        (in_currency(refund("re_2", "pi_0", 1, "pending"), "eur"), "no share"),
        (refund("re_3", "pi_0", 1, "clawed_back"), "unknown status"),
    ];
    for (event, reason) in &cases {
        hook.expect_parked(event, reason).await;
    }
    assert_eq!(hook.sweep().await.events_waiting, cases.len() as u64);
    assert_eq!(hook.balance().await, 1_000);
}

async fn before_tax_the_session_says_what_the_account_gets(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"amount": "before_tax"})).await;
    let tax = json!({"amount_tax": 200});
    let story = [
        payment("pi_#", ALICE, 1_200),
        with(session("pi_#", ALICE, 1_200), "/data/object/total_details", tax),
        refund("re_#", "pi_#", 600, "succeeded"),
    ];
    hook.in_every_order(&story, 500, 0).await;
    hook.expect_parked(&story[0], "before tax is unknown").await;
}

async fn a_connected_accounts_events_count_only_if_it_is_listed(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"connected_accounts": ["acct_ours"]})).await;
    let from = |account, event| with(event, "/account", account);
    hook.expect(&from("acct_ours", payment("pi_1", ALICE, 1_000)), "applied").await;
    for event in [
        payment("pi_2", ALICE, 1_000),
        refund("re_1", "pi_1", 300, "succeeded"),
        refund("re_2", "pi_1", 300, "failed"),
    ] {
        hook.expect_parked(&from("acct_seller", event), "`acct_seller`").await;
    }
    assert_eq!((hook.sweep().await.events_waiting, hook.balance().await), (3, 1_000));
}

on_every_store!(
    before_tax_the_session_says_what_the_account_gets,
    a_connected_accounts_events_count_only_if_it_is_listed,
    a_deposit_says_what_the_provider_reported,
    siblings_give_one_deposit_in_either_order_or_at_once,
    a_sibling_that_disagrees_is_parked_and_stays,
    each_refund_is_taken_once,
    a_refund_before_its_payment_is_parked_until_a_sweep,
    a_failed_refund_takes_nothing_in_either_order_or_at_once,
    a_chargeback_overdraws_even_a_frozen_account_until_it_is_won,
    amounts_are_converted_to_the_accounts_scale_exactly_or_parked,
    a_credit_pack_gives_what_it_names_and_a_refund_takes_its_share,
    a_session_can_name_its_account_in_the_client_reference,
    events_that_move_no_money_are_ignored_with_a_reason,
    a_money_event_that_cannot_be_posted_is_parked_with_its_reason,
);
