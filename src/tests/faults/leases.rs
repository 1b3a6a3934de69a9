//! Owners that die or stall while they hold a key, and commits that land late.

use std::time::Duration;

use tokio::time::sleep;

use super::{CLAIM, READ, ending, funded, pay};
use crate::clock::Clock;
use crate::idempotency::Exit;
use crate::ledger::KeySpace;
use crate::store::{Claim, Claims, Lease, Owner};
use crate::testing::dynamodb::fresh_store_with_claims;
use crate::testing::{COMMIT, Fault, TestApp};

fn claim_by(owner: &str) -> Claim {
    let key = KeySpace::api_default().key("order-1");
    Claim { id: key.record_id(), key, owner: Owner(owner.to_owned()) }
}

fn claims(app: &TestApp) -> &dyn Claims {
    app.protocol.store.claims().unwrap()
}

/// Claims the key as a process would that then does nothing more.
async fn claim_and_stall(app: &TestApp, owner: &str) -> Claim {
    let claim = claim_by(owner);
    assert_eq!(claims(app).claim(&claim, app.clock.now(), None).await, Ok(None));
    claim
}

#[tokio::test(start_paused = true)]
async fn after_an_owner_crashes_the_documented_retries_get_an_outcome() {
    let (app, _) = funded().await;
    claim_and_stall(&app, "crashed").await;

    let mut statuses = Vec::new();
    for seconds in [1, 2, 4] {
        sleep(Duration::from_secs(seconds)).await;
        statuses.push(pay(&app).await.status);
    }

    assert_eq!(statuses, [409, 409, 201]);
    assert_eq!(app.balance("alice").await, 700);
}

mod on_dynamodb {
    use super::*;

    #[tokio::test]
    async fn of_two_takeovers_one_wins_and_the_old_owner_cannot_free_the_new_claim() {
        let app = TestApp::on(fresh_store_with_claims().await);
        let stalled = claim_and_stall(&app, "stalled").await;
        let take_over = async |owner| {
            let (claim, now) = (claim_by(owner), app.clock.now());
            claims(&app).claim(&claim, now, Some(&stalled.owner)).await.unwrap()
        };

        assert_eq!(take_over("first").await, None);
        let in_the_way = take_over("second").await.unwrap();
        claims(&app).release(&stalled).await.unwrap();

        assert_eq!(in_the_way.owner.0, "first");
        assert_eq!(claims(&app).lease(stalled.id).await, Ok(Some(in_the_way)));
    }

    #[tokio::test]
    async fn a_lease_from_a_clock_far_ahead_does_not_block_the_key() {
        let app = TestApp::on(fresh_store_with_claims().await);
        app.fund("alice", 1_000).await;
        let ahead = app.clock.now().plus(Duration::from_secs(300));
        assert_eq!(claims(&app).claim(&claim_by("ahead"), ahead, None).await, Ok(None));

        assert_eq!(ending(&pay(&app).await), (201, Exit::Committed));
    }
}

/// A takeover would cost a transaction, and would conflict with the account's payments.
#[tokio::test(start_paused = true)]
async fn a_replay_changes_nothing_during_the_lease_or_after_it() {
    let (app, tap) = funded().await;
    let first = pay(&app).await.expect(201);
    let claim = tap.items("idempotency");

    for wait in [Duration::ZERO, Lease::LENGTH] {
        sleep(wait).await;
        tap.take_calls();
        let again = pay(&app).await;
        assert_eq!((ending(&again), &again.body), ((201, Exit::KeyCompleted), &first.body));
        assert_eq!(tap.take_operations(), [CLAIM, READ]);
    }
    assert_eq!(tap.items("idempotency"), claim);
}

/// The first request gives up and frees its key. Its commits land only after a retry has paid.
#[tokio::test(start_paused = true)]
async fn commits_that_land_after_a_retry_has_paid_write_nothing() {
    let (app, tap) = funded().await;
    tap.always(COMMIT, Fault::Delay(Duration::from_secs(20)));
    assert_eq!(ending(&pay(&app).await), (503, Exit::Released));
    tap.heal();

    let retry = pay(&app).await;
    sleep(Duration::from_secs(30)).await;

    assert_eq!(ending(&retry), (201, Exit::Committed));
    assert_eq!((pay(&app).await.body, app.balance("alice").await), (retry.body, 700));
}

#[tokio::test(start_paused = true)]
async fn a_commit_that_lands_after_its_request_gave_up_is_the_keys_outcome() {
    let (app, tap) = funded().await;
    tap.always(COMMIT, Fault::Delay(Duration::from_secs(20)));
    pay(&app).await.expect(503);
    tap.heal();
    sleep(Duration::from_secs(30)).await;

    assert!(pay(&app).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 700);
}

/// The first commit is on its way when the second try finds no account. The account is opened before
/// that commit lands, so a 404 would have been untrue.
#[tokio::test(start_paused = true)]
async fn a_request_with_an_unanswered_commit_is_never_told_that_nothing_happened() {
    let (app, tap) = TestApp::tapped().await;
    tap.once(COMMIT, Fault::Delay(Duration::from_secs(20)));

    pay(&app).await.expect_problem(503, "unavailable");
    app.fund("alice", 1_000).await;
    sleep(Duration::from_secs(30)).await;

    assert!(pay(&app).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_claims_ttl_is_in_epoch_seconds_and_30_days_on() {
    let (app, tap) = funded().await;
    let ttl = || tap.items("idempotency")[0]["ttl"]["N"].clone();
    // 2027-01-24T09:30:00Z, from the test clock's 2026-12-25T09:30:00Z.
    let expected = 1_800_783_000;

    claim_and_stall(&app, "crashed").await;
    assert_eq!(ttl(), expected.to_string());

    app.clock.advance(Duration::from_secs(10));
    pay(&app).await.expect(201);
    assert_eq!(ttl(), (expected + 10).to_string());
}
