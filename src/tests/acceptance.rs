//! The three things that payonce is for.

use std::time::Duration;

use futures_util::future::join_all;

use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

/// The debit lands, and then the store falls silent, so that the client hears only a 503.
#[tokio::test(start_paused = true)]
async fn a_reply_lost_after_the_debit_and_three_retries_give_one_debit() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.once(COMMIT, Fault::LoseReply);
    tap.always(COMMIT, Fault::LoseRequest);
    tap.always("DeleteItem", Fault::LoseRequest);

    app.pay("order-1", "alice", 300).await.expect_problem(503, "unavailable");
    assert_eq!(app.balance("alice").await, 700);

    tap.heal();
    let recorded = app.list("/api/payments?account=alice&kind=debit").await;
    for _ in 0..3 {
        let retry = app.pay("order-1", "alice", 300).await.expect(201);
        assert!(retry.is_replay());
        assert_eq!(recorded, [retry.body]);
    }
    assert_eq!(app.balance("alice").await, 700);
}

async fn simultaneous_requests_with_one_key_give_one_debit(app: TestApp) {
    app.fund("alice", 1_000).await;

    let answers = join_all((0..20).map(|_| app.pay("order-1", "alice", 300))).await;

    let (paid, waiting): (Vec<_>, Vec<_>) = answers.into_iter().partition(|a| a.status == 201);
    assert_eq!(paid.iter().filter(|answer| !answer.is_replay()).count(), 1);
    assert!(paid.iter().all(|answer| answer.body == paid[0].body));
    for answer in waiting {
        assert_eq!(answer.expect_problem(409, "request_in_progress").headers["retry-after"], "1");
    }
    assert_eq!(app.balance("alice").await, 700);
}

/// The first commit is slow, so that every other request meets its live claim.
#[tokio::test(start_paused = true)]
async fn simultaneous_requests_that_prefer_to_wait_all_get_the_outcome() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(500)));
    let headers = [("idempotency-key", "order-1"), ("prefer", "wait=3")];
    let patient = || app.call("POST", "/api/payments", &headers, usd("alice", 300).to_string());

    let impatient = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        app.pay("order-1", "alice", 300).await
    };

    let (answers, impatient) = tokio::join!(join_all((0..20).map(|_| patient())), impatient);

    impatient.expect_problem(409, "request_in_progress");
    assert!(answers.iter().all(|answer| answer.status == 201 && answer.body == answers[0].body));
    assert_eq!(answers.iter().filter(|answer| answer.is_replay()).count(), 19);
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_failure_before_the_commit_is_not_stored_and_the_retry_debits_once() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let before = (tap.items("payments"), tap.items("idempotency"));
    tap.always(COMMIT, Fault::error(500, "InternalServerError"));

    app.pay("order-1", "alice", 300).await.expect_problem(503, "unavailable");
    assert_eq!((tap.items("payments"), tap.items("idempotency")), before);
    assert_eq!(app.balance("alice").await, 1_000);

    tap.heal();
    assert!(!app.pay("order-1", "alice", 300).await.expect(201).is_replay());
    assert!(app.pay("order-1", "alice", 300).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 700);
}

on_every_store!(simultaneous_requests_with_one_key_give_one_debit);
