//! A provider's deposits as grants, and what its returns and reversals do to them.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{dispute, partly_reinstated, payment, refund};
use super::payloads::{adyen, paddle, razorpay, square, with};
use super::support::Hook;
use crate::jobs::audit::audit;
use crate::jobs::sweep::sweep;
use crate::ledger::Grants;
use crate::testing::{TestApp, on_every_store, usd};

const ALICE: Option<&str> = Some("alice");
const HOUR: Duration = Duration::from_secs(3_600);

/// Alice has paid 1,000, for a grant that lasts an hour.
async fn with_a_pack(app: &TestApp) -> Hook {
    let grant = json!({"grant": {"label": "pack", "expires_in": 3_600}});
    let hook = Hook::for_alice(app, "stripe", grant).await;
    hook.expect(&payment("pi_1", ALICE, 1_000), "applied").await;
    hook
}

/// Alice's balance, and that of each of her grants by label.
async fn money(app: &TestApp) -> Value {
    let account = app.account("alice").await;
    let grants = account["grants"].as_array().unwrap().iter();
    let grants = grants.map(|it| (it["label"].as_str().unwrap().to_owned(), it["balance"].clone()));
    json!([account["balance"], Value::Object(grants.collect())])
}

async fn give_promo(app: &TestApp, key: &str, amount: i64) {
    let promo = with(usd("alice", amount), "/grant", json!({"label": "promo", "priority": 0}));
    app.settle("/api/deposits", key, promo).await.expect(201);
}

async fn every_providers_deposit_can_be_a_grant_and_a_sweep_without_settings_keeps_its_rules(
    app: TestApp,
) {
    let events = [
        ("stripe", payment("pi_1", ALICE, 100)),
        ("adyen", adyen::event("AUTHORISATION", "P1", "", 100)),
        ("square", square::payment("p1", ALICE, 100, "COMPLETED")),
        ("razorpay", razorpay::order("pay_1", "alice", 100)),
        ("paddle", paddle::transaction("paid", "txn_1", 100, 0)),
    ];
    for (provider, event) in &events {
        let hook = Hook::on(&app, provider, json!({"grant": {"label": provider}}));
        hook.expect_parked(event, "no account").await;
    }
    app.fund("alice", 0).await;
    sweep(&app.service).await;

    let each = json!({"stripe": 100, "adyen": 100, "square": 100, "razorpay": 100, "paddle": 100});
    assert_eq!(money(&app).await, json!([500, each]));
    for (provider, event) in &events {
        Hook::on(&app, provider, json!({})).expect(event, "duplicate").await;
    }
}

async fn a_return_takes_its_own_grant_first_and_a_reversal_undoes_it_from_the_end(app: TestApp) {
    let hook = with_a_pack(&app).await;
    app.pay("usage", "alice", 400).await.expect(201);
    app.settle("/api/deposits", "cash", usd("alice", 300)).await.expect(201);
    give_promo(&app, "promo", 500).await;

    hook.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    assert_eq!(money(&app).await, json!([400, {"promo": 400}]));

    hook.expect(&partly_reinstated("dp_1", "pi_1", 1_000, &[250]), "applied").await;
    assert_eq!(money(&app).await, json!([650, {"promo": 500}]));
    hook.expect(&dispute("dp_1", "pi_1", 1_000, "reinstated"), "applied").await;
    assert_eq!(money(&app).await, json!([1_400, {"promo": 500, "pack": 600}]));
    hook.expect_clean_audit().await;
}

async fn what_has_expired_counts_as_taken_once_and_again_after_a_reversal(app: TestApp) {
    let hook = with_a_pack(&app).await;
    app.pay("usage", "alice", 400).await.expect(201);
    app.clock.advance(HOUR);
    hook.sweep().await;

    for (id, status, balance) in [
        ("re_1", "succeeded", 0),
        ("re_2", "succeeded", -400),
        ("re_1", "failed", 0),
        ("re_3", "succeeded", -400),
        ("re_2", "failed", 0),
    ] {
        hook.expect(&refund(id, "pi_1", 500, status), "applied").await;
        assert_eq!(money(&app).await, json!([balance, {}]), "{id} {status}");
    }
    let refunds = app.list("/api/payments?account=alice&kind=provider_refund").await;
    let shown = refunds.iter().map(|it| json!([it["amount"], it["amount_expired"]]));
    assert_eq!(Value::from_iter(shown), json!([[400, 100], [400, 100], [0, 500]]));
    hook.expect_clean_audit().await;
}

async fn returns_that_race_each_other_and_the_sweep_take_what_was_spent(app: TestApp) {
    let hook = with_a_pack(&app).await;
    app.pay("usage", "alice", 400).await.expect(201);
    app.clock.advance(HOUR);
    let halves = ["re_1", "re_2"].map(|id| refund(id, "pi_1", 500, "succeeded"));

    tokio::join!(hook.sweep(), hook.outcome(&halves[0]), hook.outcome(&halves[1]));

    hook.sweep().await;
    assert_eq!(money(&app).await, json!([-400, {}]));
    hook.expect_clean_audit().await;
}

async fn a_reversal_gives_a_grant_no_longer_life(app: TestApp) {
    let hook = with_a_pack(&app).await;
    hook.expect(&refund("re_1", "pi_1", 1_000, "succeeded"), "applied").await;
    app.clock.advance(HOUR);

    hook.expect(&refund("re_1", "pi_1", 1_000, "failed"), "applied").await;

    assert_eq!(app.account("alice").await["available"], 0);
    assert_eq!((hook.sweep().await.grants_expired, hook.balance().await), (1, 0));
    hook.expect_clean_audit().await;
}

async fn a_payment_waits_while_its_account_has_too_many_grants(app: TestApp) {
    let hook = with_a_pack(&app).await;
    for number in 1..Grants::MOST_FOR_A_NEW_ONE {
        give_promo(&app, &number.to_string(), 1).await;
    }
    hook.expect_parked(&payment("pi_2", ALICE, 1_000), "as many grants").await;

    app.pay("usage", "alice", 1).await.expect(201);
    assert_eq!(hook.sweep().await.events_cleared, 1);
}

#[tokio::test(start_paused = true)]
async fn the_audit_finds_a_wrong_expired_part_and_reversals_beyond_their_return() {
    let (app, tap) = TestApp::tapped().await;
    let hook = with_a_pack(&app).await;
    app.pay("usage", "alice", 400).await.expect(201);
    app.clock.advance(HOUR);
    hook.sweep().await;
    hook.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    for parts in [&[300][..], &[300, 200]] {
        hook.expect(&partly_reinstated("dp_1", "pi_1", 1_000, parts), "applied").await;
    }
    hook.expect_clean_audit().await;

    let part = "/entry/M/details/M/expired_part/M/amount/N";
    for (key, pointer, value, problem) in [
        ("paid:pi_1", "/amount_refunded/N", "400", "the amount refunded is 4.00"),
        ("paid:pi_1", "/amount_refunded/N", "601", "of 6.00 refundable"),
        ("chargeback:dp_1", part, "99", "the amount refunded is 5.00"),
        ("chargeback:dp_1", part, "99", "its records come to"),
        ("later:3:pi_1", "/entry/M/movement/M/amount/N", "400", "more than it took"),
    ] {
        let has_key = |item: &Value| item["entry"]["M"]["key"]["M"]["name"]["S"] == key;
        let sound = tap.items("payments").into_iter().find(has_key).unwrap();
        let mut damaged = with(sound.clone(), pointer, value);
        if key.starts_with("later") {
            damaged = with(damaged, part, "600");
        }
        tap.put("payments", &damaged);
        let report = format!("{:?}", audit(&app.service, &|_| ()).await.unwrap());
        assert!(report.contains(problem), "{key}: {report}");
        tap.put("payments", &sound);
    }
}

on_every_store!(
    every_providers_deposit_can_be_a_grant_and_a_sweep_without_settings_keeps_its_rules,
    a_return_takes_its_own_grant_first_and_a_reversal_undoes_it_from_the_end,
    what_has_expired_counts_as_taken_once_and_again_after_a_reversal,
    returns_that_race_each_other_and_the_sweep_take_what_was_spent,
    a_reversal_gives_a_grant_no_longer_life,
    a_payment_waits_while_its_account_has_too_many_grants,
);
