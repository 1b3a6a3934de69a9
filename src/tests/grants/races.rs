//! Requests that meet on one grant.

use std::time::Duration;

use futures_util::future::{join, join_all};
use serde_json::json;
use tokio::time::sleep;

use super::{Alice, HOUR, another_process, changes};
use crate::store::embedded::Reply;
use crate::testing::{Answer, COMMIT, Fault, TestApp, on_every_store, usd};
use crate::tests::batches::{operation, payment, results, statuses};

/// What these payments took from each of these grants.
fn taken<const N: usize>(payments: &[Answer], grants: [&str; N]) -> [i64; N] {
    let all: Vec<_> =
        payments.iter().flat_map(|it| changes(it).as_array().cloned()).flatten().collect();
    grants.map(|id| all.iter().filter(|it| it[0] == id).map(|it| -it[1].as_i64().unwrap()).sum())
}

/// The grant is ended in the middle of twelve payments.
async fn an_expiration_takes_just_what_racing_payments_left(app: TestApp) {
    let alice = Alice::with(app, 1_000).await;
    let grant = alice.grant(100, json!({})).await;
    let payments = |count| join_all((0..count).map(|_| alice.pay(3)));

    let ((mut paid, ended), later) = join(join(payments(6), alice.end(&grant)), payments(6)).await;

    paid.extend(later);
    let ([spent], expired) = (taken(&paid, [&grant]), ended.expect(201).body["amount"].clone());
    assert_eq!(expired, 100 - spent);
    assert_eq!(alice.app.balance("alice").await, 1_000 - (36 - spent));
    alice.expect_clean_audit().await;
}

/// Each reads the hold as open. The losers then find an account that no longer has the grant.
async fn captures_that_race_for_a_whole_grant_get_one_success_and_declines(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    alice.grant(10, json!({})).await;
    let path = format!("/api/holds/{}/capture", alice.hold(10).await);

    let answers = join_all((0..6).map(|_| alice.post(&path, json!({})))).await;

    let mut statuses: Vec<_> = answers.iter().map(|answer| answer.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 402, 402, 402, 402, 402]);
}

on_every_store!(
    an_expiration_takes_just_what_racing_payments_left,
    captures_that_race_for_a_whole_grant_get_one_success_and_declines,
);

/// Each process keeps making the other's plans stale. Nobody retries.
async fn race_across_five_grants(one: TestApp, other: TestApp) {
    let alice = Alice::with(one.clone(), 10).await;
    let mut grants = Vec::new();
    for priority in 0..5 {
        grants.push(alice.grant(31, json!({"priority": priority})).await);
    }
    let client = async |name: usize| {
        let (app, mut answers) = (if name.is_multiple_of(2) { &one } else { &other }, Vec::new());
        for n in 0..8 {
            answers.push(app.pay(&format!("{name}-{n}"), "alice", 3).await);
        }
        answers
    };

    let answers = join_all((0..8).map(client)).await.concat();

    let (paid, others): (Vec<_>, Vec<_>) = answers.into_iter().partition(|it| it.status == 201);
    assert!(others.iter().all(|answer| answer.status == 402), "{others:?}");
    assert_eq!(taken(&paid, [0, 1, 2, 3, 4].map(|n| grants[n].as_str())), [31; 5]);
    assert_eq!((paid.len(), alice.sums().await), (55, [0, 0, 0]));
    alice.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn two_processes_spend_each_unit_of_five_grants_once_on_dynamodb() {
    let (one, tap) = TestApp::tapped().await;
    race_across_five_grants(one, another_process(&tap)).await;
}

#[cfg(feature = "postgres")]
mod postgres {
    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn two_processes_spend_each_unit_of_five_grants_once() {
        let schema = crate::testing::postgres::Schema::applied().await;
        super::race_across_five_grants(schema.app(), schema.app()).await;
    }
}

/// The refund reads the used-up grant as open. The grant is ended before the refund's commit lands,
/// which changes nothing on the account that the commit could notice.
#[tokio::test(start_paused = true)]
async fn a_refund_cannot_revive_a_grant_that_is_ended_while_it_is_under_way() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    let grant = alice.grant_for_an_hour(30).await;
    let payment = alice.pay(30).await;

    tap.once(COMMIT, Fault::Delay(Duration::from_millis(200)));
    let ending = async {
        sleep(Duration::from_millis(100)).await;
        alice.end(&grant).await.expect(201)
    };
    join(alice.refund(&payment, json!({})), ending).await;

    assert_eq!(alice.sums().await, [30, 0, 0]);
}

/// The payment is planned in time. The sweep takes the grant before the payment's commit lands.
#[tokio::test(start_paused = true)]
async fn a_payment_that_loses_its_grant_to_the_sweep_pays_cash() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 20).await;
    let grant = alice.grant_for_an_hour(30).await;
    alice.app.clock.advance(HOUR - Duration::from_millis(50));

    tap.once(COMMIT, Fault::Delay(Duration::from_millis(200)));
    let sweeping = async {
        sleep(Duration::from_millis(100)).await;
        alice.sweep().await;
    };
    let (payment, ()) = join(alice.pay(5), sweeping).await;

    assert_eq!((changes(&payment), alice.amount_expired(&grant).await), (json!([]), 30));
    assert_eq!(alice.sums().await, [15, 0, 15]);
}

/// The other process pays from a grant between each plan and its commit.
#[tokio::test(start_paused = true)]
async fn a_plan_that_a_payment_has_overtaken_is_made_again_on_the_refusals_rows() {
    let (app, tap) = TestApp::tapped().await;
    let (alice, other) = (Alice::with(app, 100).await, another_process(&tap));
    alice.app.fund("bob", 0).await;
    for _ in 0..50 {
        alice.grant(1_000, json!({})).await;
    }
    let transfer = json!({"from": "alice", "to": "bob", "amount": 30, "currency": "USD"});
    let mut adjustment = usd("alice", -30);
    adjustment["description"] = json!("A correction");

    for (path, body) in [("/api/transfers", transfer), ("/api/adjustments", adjustment)] {
        other.pay(&format!("before {path}"), "alice", 1).await.expect(201);
        tap.take_calls();
        tap.once(COMMIT, Fault::Delay(Duration::from_millis(200)));
        let paying = async {
            sleep(Duration::from_millis(100)).await;
            other.pay(&format!("during {path}"), "alice", 1).await.expect(201)
        };
        join(alice.succeeds(path, body), paying).await;
        assert_eq!(tap.take_operations().iter().filter(|it| *it == COMMIT).count(), 3, "{path}");
    }
    alice.expect_clean_audit().await;
}

/// The process remembers a smaller grant, and so takes more of the balance to be cash than is.
#[tokio::test(start_paused = true)]
async fn a_transfer_cannot_pass_on_what_another_process_has_freed_into_a_grant() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 10).await;
    alice.app.fund("bob", 0).await;
    alice.grant(100, json!({})).await;
    let release = format!("/api/holds/{}/release", alice.hold(40).await);
    another_process(&tap).post(&release, "release", json!({})).await.expect(201);

    let transfer = json!({"from": "alice", "to": "bob", "amount": 11, "currency": "USD"});
    alice.post("/api/transfers", transfer).await.expect_problem(402, "insufficient_funds");
}

/// The batch reads the hold as open, and then finds that its account holds nothing. So the capture
/// has to be decided again, and the payment behind it must wait for that.
#[tokio::test]
async fn a_batch_keeps_its_order_when_a_hold_is_released_under_its_capture() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    alice.grant(10, json!({})).await;
    let hold = alice.hold(10).await;
    let open = tap.items("payments").into_iter().find(|item| item["id"]["S"] == hold).unwrap();
    alice.succeeds(&format!("/api/holds/{hold}/release"), json!({})).await;
    // One read finds the capture's account, and the next is for its commit.
    for _ in 0..2 {
        let body = json!({"Item": open}).to_string();
        tap.once("GetItem", Fault::Answer(Reply { status: 200, body }));
    }

    let batch = [operation("capture", "first", json!({"hold": hold})), payment("next", "alice", 3)];
    assert_eq!(statuses(&results(&alice.app, &batch).await), [402, 201]);

    let newest_first = alice.app.list("/api/payments?account=alice&kind=debit").await;
    let keys = Vec::from_iter(newest_first.iter().map(|record| &record["idempotency_key"]));
    assert_eq!(keys, ["next", "first"]);
}
