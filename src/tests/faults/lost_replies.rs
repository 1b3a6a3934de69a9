//! Writes that land while their sender hears nothing, and clients that leave.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::{CLAIM, RELEASE, ending, funded, pay};
use crate::idempotency::Exit;
use crate::testing::{COMMIT, Fault};

#[tokio::test(start_paused = true)]
async fn a_claim_whose_reply_is_lost_meets_its_own_write_and_goes_on() {
    let (app, tap) = funded().await;
    tap.once(CLAIM, Fault::LoseReply);

    assert_eq!(ending(&pay(&app).await), (201, Exit::Committed));

    assert_eq!(tap.take_operations(), [CLAIM, CLAIM, COMMIT]);
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_commit_whose_reply_is_lost_meets_its_own_write_and_is_no_replay() {
    let (app, tap) = funded().await;
    tap.once(COMMIT, Fault::LoseReply);

    let answer = pay(&app).await;

    assert_eq!(ending(&answer), (201, Exit::MetOwnCommit));
    assert!(!answer.is_replay());
    assert_eq!(tap.take_operations(), [CLAIM, COMMIT, COMMIT]);
    assert_eq!(pay(&app).await.body, answer.body);
    assert_eq!(app.balance("alice").await, 700);
}

/// The repeated commit also fails its funds condition, since the first took the money.
#[tokio::test(start_paused = true)]
async fn a_lost_commit_that_emptied_the_account_is_not_declined() {
    let (app, tap) = funded().await;
    tap.once(COMMIT, Fault::LoseReply);

    assert_eq!(ending(&app.pay("all", "alice", 1_000).await), (201, Exit::MetOwnCommit));
    assert_eq!(app.balance("alice").await, 0);
}

#[tokio::test(start_paused = true)]
async fn when_no_commit_is_ever_answered_the_request_finds_its_record() {
    let (app, tap) = funded().await;
    tap.always(COMMIT, Fault::LoseReply);

    assert_eq!(ending(&pay(&app).await), (201, Exit::CompletedBeforeRelease));
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_claim_that_lands_and_is_never_answered_is_released() {
    let (app, tap) = funded().await;
    tap.always(CLAIM, Fault::LoseReply);

    assert_eq!(ending(&pay(&app).await), (503, Exit::ClaimFailed));
    assert_eq!(tap.take_operations().last().unwrap(), RELEASE);
    assert!(tap.items("idempotency").is_empty());
}

#[tokio::test(start_paused = true)]
async fn after_the_client_hangs_up_the_key_still_gets_its_outcome() {
    let (app, tap) = funded().await;
    tap.once(CLAIM, Fault::Delay(Duration::from_millis(200)));

    assert!(timeout(Duration::from_millis(100), pay(&app)).await.is_err());
    assert_eq!(tap.take_operations(), [CLAIM]);
    sleep(Duration::from_millis(200)).await;

    assert_eq!(app.balance("alice").await, 700);
    assert_eq!(ending(&pay(&app).await), (201, Exit::KeyCompleted));
}

#[tokio::test(start_paused = true)]
async fn after_the_client_hangs_up_a_failed_request_still_releases_its_key() {
    let (app, tap) = funded().await;
    tap.always(COMMIT, Fault::LoseRequest);

    assert!(timeout(Duration::from_millis(100), pay(&app)).await.is_err());
    assert_eq!(tap.items("idempotency").len(), 1);
    sleep(Duration::from_secs(4)).await;

    assert!(tap.items("idempotency").is_empty());
    assert_eq!(app.balance("alice").await, 1_000);
}
