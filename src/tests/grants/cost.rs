//! What grants cost on DynamoDB, and how they are stored.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::{Alice, another_process};
use crate::testing::{COMMIT, Cost, Fault, TestApp, usd};

/// The read goes beside the claim, so those two are one round trip.
const WITH_A_READ: [&str; 3] = ["PutItem", "BatchGetItem", COMMIT];

#[tokio::test(start_paused = true)]
async fn no_transaction_fails_once_a_process_knows_that_the_account_is_not_plain() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    for _ in 0..3 {
        alice.grant(10, json!({})).await;
    }
    let (other, server) = (another_process(&tap), another_process(&tap).grouping());
    let calls = async |app: &TestApp, key, amount, status| {
        tap.take_calls();
        app.pay(key, "alice", amount).await.expect(status);
        tap.take_operations()
    };

    assert_eq!(calls(&other, "unseen", 1, 201).await, ["PutItem", COMMIT, COMMIT]);
    assert_eq!(calls(&server, "unseen by a server", 1, 201).await, ["PutItem", COMMIT, COMMIT]);
    assert_eq!(calls(&alice.app, "after the others", 1, 201).await, WITH_A_READ);
    assert_eq!(calls(&other, "uses a grant up", 8, 201).await, WITH_A_READ);
    assert_eq!(calls(&server, "after a grant has left", 1, 201).await, WITH_A_READ);
    assert_eq!(calls(&alice.app, "declined", 100, 402).await, WITH_A_READ);
    assert_eq!(calls(&other, "declined", 100, 402).await, WITH_A_READ[..2]);
}

#[tokio::test(start_paused = true)]
async fn a_payment_on_an_account_with_grants_is_two_round_trips() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    alice.grant(10, json!({})).await;
    let round_trip = Duration::from_millis(10);
    tap.always("*", Fault::Delay(round_trip));

    let started = Instant::now();
    alice.pay(1).await.expect(201);

    assert_eq!(started.elapsed(), 2 * round_trip);
}

/// `docs/performance.md` states these figures.
#[tokio::test(start_paused = true)]
async fn a_payment_s_write_units_grow_with_the_grants_in_its_account_s_item() {
    let mut measured = Vec::new();
    for grants in [1, 5, 50] {
        let (app, meter) = TestApp::metered().await;
        let alice = Alice::with(app, 0).await;
        for _ in 0..grants {
            alice.grant(1_000, json!({"label": "welcome", "expires_in": 2_592_000})).await;
        }
        let units = async |app: &TestApp, key| {
            let (answer, cost) = meter.measure(app.pay(key, "alice", 300)).await;
            answer.expect(201);
            cost.write_units
        };
        let seen = units(&alice.app, "order-1").await;
        let unseen = units(&TestApp::on(meter.store()), "order-2").await;
        measured.push((grants, seen, unseen));
    }
    assert_eq!(measured, [(1, 6, 10), (5, 6, 10), (50, 20, 38)]);
}

#[tokio::test(start_paused = true)]
async fn a_decline_never_rests_on_what_the_process_remembers() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    alice.app.fund("bob", 0).await;
    alice.grant(10, json!({})).await;
    another_process(&tap).post("/api/deposits", "more", usd("alice", 100)).await.expect(201);

    let transfer = json!({"from": "alice", "to": "bob", "amount": 50, "currency": "USD"});
    alice.succeeds("/api/transfers", transfer).await;
    alice.pay(60).await.expect(201);
}

#[tokio::test(start_paused = true)]
async fn an_account_whose_grants_are_used_up_is_plain_again() {
    let (app, meter) = TestApp::metered().await;
    let alice = Alice::with(app, 5).await;
    alice.grant_for_an_hour(10).await;
    alice.pay(10).await.expect(201);

    let (answer, cost) = meter.measure(alice.pay(1)).await;

    assert_eq!((answer.status, cost), (201, Cost { calls: 2, write_units: 6 }));
}
