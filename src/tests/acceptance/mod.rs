//! The three things that payonce is for, as a client sees them, on every store.

mod trouble;

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{join, join_all};
use futures_util::stream::FuturesUnordered;
use tokio::time::{sleep, timeout};

use self::trouble::{Saboteur, Trouble};
use crate::testing::{Answer, TestApp, on_every_store, usd};

const DUPLICATES: usize = 20;
const BY_KEY: &str = "/api/payments?idempotency_key=order-1";

async fn pay(app: &TestApp) -> Answer {
    app.pay("order-1", "alice", 300).await
}

/// The key has one record, which every retry gets, and it has moved the money once.
async fn expect_one_debit(app: &TestApp) {
    let debits = app.list("/api/payments?account=alice&kind=debit").await;
    for _ in 0..3 {
        let retry = pay(app).await.expect(201);
        assert!(retry.is_replay());
        assert_eq!(debits, [retry.body]);
    }
    assert_eq!(app.balance("alice").await, 700);
}

/// Each has the same record, and just one is not a replay.
fn expect_one_outcome(answers: &[Answer]) {
    assert!(answers.iter().all(|it| it.status == 201 && it.body == answers[0].body), "{answers:?}");
    assert_eq!(answers.iter().filter(|answer| !answer.is_replay()).count(), 1);
}

async fn a_reply_lost_after_the_debit_and_three_retries_give_one_debit(
    app: TestApp,
    store: impl Saboteur,
) {
    app.fund("alice", 1_000).await;
    store.cause(Trouble::SilenceAfterCommit).await;
    pay(&app).await.expect_problem(503, "unavailable");
    store.heal().await;

    assert_eq!(app.balance("alice").await, 700);
    expect_one_debit(&app).await;
}

async fn simultaneous_duplicates_get_409_and_give_one_debit(app: TestApp, store: impl Saboteur) {
    app.fund("alice", 1_000).await;
    store.cause(Trouble::Stall).await;
    let mut answers = FuturesUnordered::from_iter((0..=DUPLICATES).map(|_| pay(&app)));

    for _ in 0..DUPLICATES {
        let duplicate = answers.next().await.unwrap().expect_problem(409, "request_in_progress");
        assert_eq!(duplicate.headers["retry-after"], "1");
    }
    store.heal().await;

    assert!(!answers.next().await.unwrap().expect(201).is_replay());
    expect_one_debit(&app).await;
}

async fn simultaneous_duplicates_that_prefer_to_wait_all_get_the_outcome(
    app: TestApp,
    store: impl Saboteur,
) {
    app.fund("alice", 1_000).await;
    store.cause(Trouble::Stall).await;
    let headers = [("idempotency-key", "order-1"), ("prefer", "wait=3")];
    let patient = |_| app.call("POST", "/api/payments", &headers, usd("alice", 300).to_string());
    let is_running = async {
        while app.get(BY_KEY).await.status != 409 {
            sleep(Duration::from_millis(10)).await;
        }
    };
    let impatient = async {
        timeout(Duration::from_secs(3), is_running).await.unwrap();
        pay(&app).await.expect_problem(409, "request_in_progress");
        store.heal().await;
    };

    let (answers, ()) = join(join_all((0..=DUPLICATES).map(patient)), impatient).await;

    expect_one_outcome(&answers);
    expect_one_debit(&app).await;
}

async fn a_failure_before_the_debit_is_not_stored_and_the_retry_debits_once(
    app: TestApp,
    store: impl Saboteur,
) {
    app.fund("alice", 1_000).await;
    store.cause(Trouble::Failure).await;
    pay(&app).await.expect_problem(503, "unavailable");
    assert!(app.list(BY_KEY).await.is_empty());
    assert_eq!(app.balance("alice").await, 1_000);
    store.heal().await;

    assert!(!pay(&app).await.expect(201).is_replay());
    expect_one_debit(&app).await;
}

/// Nothing sets the order here, so it also runs on the engine that `PAYONCE_TEST_DYNAMODB` names.
async fn clients_that_race_and_retry_under_one_key_give_one_debit(app: TestApp) {
    app.fund("alice", 1_000).await;
    let client = |_| app.settle("/api/payments", "order-1", usd("alice", 300));

    expect_one_outcome(&join_all((0..=DUPLICATES).map(client)).await);
    expect_one_debit(&app).await;
}

on_every_store!(clients_that_race_and_retry_under_one_key_give_one_debit);

/// Makes a test for each store from every `async fn name(app, store)` that it is given.
macro_rules! with_trouble_in_every_store {
    ($($test:ident),+ $(,)?) => {
        mod dynamodb {
            $(#[tokio::test(start_paused = true)]
            async fn $test() {
                let (app, store) = super::trouble::Link::to_dynamodb().await;
                super::$test(app, store).await;
            })+
        }

        mod embedded {
            $(#[tokio::test(start_paused = true)]
            async fn $test() {
                let (app, store) = super::trouble::Link::to_embedded().await;
                super::$test(app, store).await;
            })+
        }

        #[cfg(feature = "postgres")]
        mod postgres {
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/run postgres"]
            async fn $test() {
                let (app, store) = super::trouble::Database::relayed().await;
                super::$test(app, store).await;
            })+
        }
    };
}

with_trouble_in_every_store!(
    a_reply_lost_after_the_debit_and_three_retries_give_one_debit,
    simultaneous_duplicates_get_409_and_give_one_debit,
    simultaneous_duplicates_that_prefer_to_wait_all_get_the_outcome,
    a_failure_before_the_debit_is_not_stored_and_the_retry_debits_once,
);
