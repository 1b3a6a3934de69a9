//! `max_amount`: the most that one operation of a client may move.

use serde_json::{Value, json};
use strum::VariantArray;

use crate::ledger::Permission;
use crate::settings::Settings;
use crate::testing::{API_KEY, TestApp, on_every_store, usd};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

on_every_store!(
    a_stated_amount_past_the_most_is_refused_and_leaves_its_key_free,
    an_amount_that_is_left_out_is_checked_once_it_is_known,
    a_parked_event_is_retried_only_within_the_most,
);

fn settings(most: &Value) -> Value {
    json!({"clients": {"support": {"keys": [API_KEY], "allow": Permission::VARIANTS, "max_amount": most}}})
}

async fn with_100(app: &TestApp) -> TestApp {
    app.fund("alice", 10_000).await;
    app.fund("bob", 0).await;
    app.with_settings(&settings(&json!({"usd": 100})))
}

async fn a_stated_amount_past_the_most_is_refused_and_leaves_its_key_free(app: TestApp) {
    let capped = with_100(&app).await;
    let bodies = |amount: i64| {
        let legs = json!([{"to": "bob", "amount": 60}, {"to": "carol", "amount": amount - 60}]);
        let adjusting = |amount| json!({"account": "alice", "amount": amount, "currency": "USD", "description": "Why"});
        [
            ("payments", usd("alice", amount)),
            ("deposits", usd("alice", amount)),
            (
                "deposits",
                json!({"account": "alice", "amount": amount, "currency": "USD", "grant": {}}),
            ),
            ("holds", usd("alice", amount)),
            ("withdrawals", usd("alice", amount)),
            ("adjustments", adjusting(amount)),
            ("adjustments", adjusting(-amount)),
            ("transfers", json!({"from": "alice", "currency": "USD", "legs": legs})),
        ]
    };
    app.fund("carol", 0).await;
    for (key, ((path, more), (_, most))) in std::iter::zip(bodies(101), bodies(100)).enumerate() {
        let (path, key, before) =
            (format!("/api/{path}"), key.to_string(), app.account("alice").await);
        let refused = capped.post(&path, &key, more).await.expect_problem(403, "forbidden");
        assert!(refused.body["detail"].as_str().unwrap().contains("at most 1.00 USD"));
        assert_eq!(app.account("alice").await, before);
        capped.post(&path, &key, most).await.expect(201);
    }
    // It is no decline, so it tells nothing of the balance.
    capped.pay("poor", "bob", 101).await.expect(403);

    let operation = |amount: i64| json!({"type": "payment", "idempotency_key": format!("in-{amount}"), "account": "alice", "amount": amount, "currency": "USD"});
    let batch = json!({"operations": [operation(1), operation(101), operation(2)]});
    let results =
        capped.post("/api/batches", "unused", batch).await.expect(200).body["results"].take();
    assert_eq!([0, 1, 2].map(|place| results[place]["status"].clone()), [201, 403, 201]);
    app.expect_clean_audit().await;
}

async fn an_amount_that_is_left_out_is_checked_once_it_is_known(app: TestApp) {
    let capped = with_100(&app).await;
    let made = async |path: &str, body| {
        let answer = app.post(&format!("/api/{path}"), path, body).await.expect(201);
        answer.id().to_owned()
    };
    let transfer = json!({"from": "alice", "to": "bob", "amount": 500, "currency": "USD"});
    let grant = json!({"account": "bob", "amount": 500, "currency": "USD", "grant": {}});
    let hold = made("holds", usd("alice", 500)).await;
    let paths = [
        format!("/api/payments/{}/refunds", made("payments", usd("alice", 500)).await),
        format!("/api/withdrawals/{}/refunds", made("withdrawals", usd("alice", 500)).await),
        format!("/api/transfers/{}/refunds", made("transfers", transfer).await),
        format!("/api/holds/{hold}/capture"),
        format!("/api/deposits/{}/expire", made("deposits", grant).await),
    ];
    for path in &paths {
        capped.post(path, path, json!({})).await.expect_problem(403, "forbidden");
    }
    assert_eq!([app.balance("alice").await, app.balance("bob").await], [8_500, 1_000]);

    capped.post(&paths[0], "most", json!({"amount": 100})).await.expect(201);
    let extend = format!("/api/holds/{hold}/extend");
    capped.post(&extend, "more", json!({"amount": 1})).await.expect(403);
    capped.post(&extend, "longer", json!({"expires_in": 9_000})).await.expect(201);
    capped.post(&format!("/api/holds/{hold}/release"), "release", json!({})).await.expect(201);
    assert!(
        capped.post("/api/payments", "payments", usd("alice", 500)).await.expect(201).is_replay()
    );
}

async fn a_parked_event_is_retried_only_within_the_most(app: TestApp) {
    let (capped, hook) = (with_100(&app).await, Hook::on(&app, "stripe", json!({})));
    let parked = hook.expect_parked(&stripe::payment("pi_1", None, 500), "no account").await;
    let retry =
        async |body| capped.post(&format!("/api/parked/{}/retry", parked.id), "unused", body).await;

    retry(json!({"account": "bob"})).await.expect_problem(403, "forbidden");
    retry(json!({"account": "bob", "amount": 101})).await.expect_problem(403, "forbidden");
    hook.sweep().await;
    assert_eq!((app.balance("bob").await, hook.parked().await.len()), (0, 1));

    retry(json!({"account": "bob", "amount": 100})).await.expect(200);
    assert_eq!(app.balance("bob").await, 100);
}

#[tokio::test(start_paused = true)]
async fn nothing_moves_in_a_currency_that_is_not_listed_and_no_allowance_is_set() {
    let (app, _) = TestApp::tapped().await;
    let capped = with_100(&app).await;
    for (id, currency) in [("euros", "EUR"), ("micros", "USD/6")] {
        capped.open(json!({"id": id, "currency": currency})).await.expect(201);
        let deposit = json!({"account": id, "amount": 1, "currency": currency});
        let refused = capped.post("/api/deposits", id, deposit).await.expect(403);
        assert!(
            refused.body["detail"].as_str().unwrap().contains(&format!("does not list {currency}"))
        );
    }
    let (plan, monthly) =
        ("/api/accounts/bob/allowances/plan", json!({"amount": 1, "every": "month"}));
    capped.call("PUT", plan, &[], monthly.to_string()).await.expect_problem(403, "forbidden");
    app.call("PUT", plan, &[], monthly.to_string()).await.expect(200);
    capped.call("DELETE", plan, &[], "{}".to_owned()).await.expect(200);
}

#[tokio::test(start_paused = true)]
async fn a_hold_grows_only_as_far_as_it_can_be_captured() {
    let (app, _) = TestApp::tapped().await;
    let capped = with_100(&app).await;
    let hold =
        format!("/api/holds/{}", capped.post("/api/holds", "k", usd("alice", 60)).await.id());
    for (amount, status) in [(41, 403), (40, 201), (1, 403)] {
        let more = json!({"amount": amount});
        capped
            .post(&format!("{hold}/extend"), &format!("{amount}-more"), more)
            .await
            .expect(status);
    }
    capped.post(&format!("{hold}/capture"), "all", json!({})).await.expect(201);
    assert_eq!(app.balance("alice").await, 9_900);
}

#[tokio::test(start_paused = true)]
async fn ending_a_grant_counts_what_is_held_of_it() {
    let (app, _) = TestApp::tapped().await;
    let capped = with_100(&app).await;
    let grant = json!({"account": "bob", "amount": 101, "currency": "USD", "grant": {}});
    let end =
        format!("/api/deposits/{}/expire", app.post("/api/deposits", "grant", grant).await.id());
    app.post("/api/holds", "hold", usd("bob", 90)).await.expect(201);
    capped.post(&end, "end", json!({})).await.expect(403);
    app.pay("spend", "bob", 1).await.expect(201);
    capped.post(&end, "end", json!({})).await.expect(201);
}

#[test]
fn a_setting_that_cannot_be_read_names_its_field() {
    for (most, field) in [
        (json!(100), "max_amount"),
        (json!({"USD": 1.5}), "max_amount.USD"),
        (json!({"USD": -1}), "max_amount.USD"),
        (json!({"payonce_0123456789abcdef": 1}), "max_amount.<hidden>"),
        (json!({"$": 1}), "max_amount.$"),
        (json!({"USD": 1, "usd": 2}), "max_amount.usd"),
    ] {
        let error =
            Settings::parse(settings(&most).to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.contains(&format!("clients.support.{field}")), "{error}");
    }
}
