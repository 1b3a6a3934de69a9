//! `Prefer: balance`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::testing::{Answer, COMMIT, Fault, TestApp, on_every_store, usd};

async fn post(app: &TestApp, prefer: &str, path: &str, key: &str, body: Value) -> Answer {
    app.call("POST", path, &[("idempotency-key", key), ("prefer", prefer)], body.to_string()).await
}

async fn pay(app: &TestApp, prefer: &str, key: &str, amount: i64) -> Answer {
    post(app, prefer, "/api/payments", key, usd("alice", amount)).await
}

/// The balance and what is available, which come together or not at all.
fn sums(answer: &Answer) -> Option<(i64, i64)> {
    let sum = |name| answer.headers.get(name).map(|sum| sum.to_str().unwrap().parse().unwrap());
    let (balance, available) = (sum("payonce-balance"), sum("payonce-available"));
    assert_eq!(balance.is_some(), available.is_some());
    balance.zip(available)
}

async fn an_outcome_comes_with_its_account_as_it_is_now(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    app.amend("alice", json!({"overdraft_limit": 500})).await.expect(200);

    let paid = pay(&app, "balance", "order-1", 300).await.expect(201);
    assert_eq!(sums(&paid), Some((700, 1_200)));
    let held = post(&app, "balance", "/api/holds", "hold", usd("alice", 100)).await.expect(201);
    assert_eq!(sums(&held), Some((700, 1_100)));
    let transfer = json!({"from": "alice", "to": "bob", "amount": 900, "currency": "USD"});
    let sent = post(&app, "balance", "/api/transfers", "gift", transfer).await.expect(201);
    assert_eq!(sums(&sent), Some((-200, 200)));
    assert_eq!(sums(&pay(&app, "balance", "order-2", 201).await.expect(402)), Some((-200, 200)));

    let replayed = pay(&app, "balance", "order-1", 300).await.expect(201);
    assert_eq!((sums(&replayed), &replayed.body), (Some((-200, 200)), &paid.body));
    assert_eq!(sums(&pay(&app, "balance", "order-1", 1).await.expect(422)), None);
}

on_every_store!(an_outcome_comes_with_its_account_as_it_is_now);

#[tokio::test(start_paused = true)]
async fn the_account_is_read_only_for_a_client_that_asks_and_may_read() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    pay(&app, "", "order-1", 300).await.expect(201);
    let cases = [
        (app.clone(), "balance", true),
        (app.clone(), "wait=1, BALANCE", true),
        (app.clone(), "respond-async,balance; wait=1", true),
        (app.clone(), "wait=1", false),
        (app.clone(), "balance=no, balances", false),
        (app.allowing(&["pay", "manage"]), "balance", false),
    ];
    for (client, prefer, is_shown) in cases {
        tap.take_calls();
        let answer = pay(&client, prefer, "order-1", 300).await.expect(201);
        assert_eq!(sums(&answer), is_shown.then_some((700, 700)), "{prefer}");
        assert_eq!(tap.take_calls().len(), 2 + usize::from(is_shown), "{prefer}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_that_waits_gets_the_balance_too() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(300)));

    let (_, duplicate) = tokio::join!(pay(&app, "", "order-1", 300), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        pay(&app, "balance, wait=2", "order-1", 300).await
    });

    assert_eq!((duplicate.is_replay(), sums(&duplicate)), (true, Some((700, 700))));
}

#[tokio::test(start_paused = true)]
async fn a_read_that_fails_costs_only_the_headers() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let faults = [
        ("a", Fault::LoseRequest),
        ("b", Fault::Delay(Duration::from_secs(60))),
        ("c", Fault::error(400, "AccessDeniedException")),
    ];
    for (key, fault) in faults {
        tap.always("GetItem", fault);
        assert_eq!(sums(&pay(&app, "balance", key, 100).await.expect(201)), None);
        tap.heal();
    }
    assert_eq!(app.balance("alice").await, 700);
}
