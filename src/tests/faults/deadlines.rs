//! The time budget, against a silent store and whatever Lambda says its deadline is.

use std::time::Duration;

use http::Request;
use tokio::time::{Instant, sleep};

use super::{CLAIM, READ, RELEASE, ending, funded, pay};
use crate::api::Invocation;
use crate::clock::{Clock, Timestamp};
use crate::idempotency::Exit;
use crate::store::Lease;
use crate::testing::{API_KEY, Answer, COMMIT, Fault, TestApp, usd};

const BUDGET: Duration = Duration::from_secs(4);
const SILENCE: Fault = Fault::Delay(Duration::from_secs(3_600));

async fn pay_by(app: &TestApp, deadline: Option<Timestamp>) -> Answer {
    let request = Request::post("/api/payments")
        .header("authorization", format!("Bearer {API_KEY}"))
        .header("idempotency-key", "order-1")
        .extension(Invocation { deadline, gateway_request_id: None, is_local: false });
    app.send(request.body(usd("alice", 300).to_string().into()).unwrap()).await
}

#[tokio::test(start_paused = true)]
async fn a_store_that_never_answers_gives_a_503_within_the_budget() {
    for silent in ["*", COMMIT] {
        let (app, tap) = funded().await;
        tap.always(silent, SILENCE);
        let started = Instant::now();

        let answer = pay(&app).await.expect_problem(503, "unavailable");

        assert!(started.elapsed() <= BUDGET, "{:?}", started.elapsed());
        assert_eq!(answer.headers["retry-after"], "1");
        assert!(tap.items("idempotency").is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_lease_is_whole_whether_the_deadline_is_near_far_absent_or_in_1970() {
    let deadlines: [fn(Timestamp) -> Option<Timestamp>; 4] = [
        |now| Some(now.plus(Duration::from_millis(400))),
        |now| Some(now.plus(Duration::from_secs(900))),
        |_| None,
        |_| Some(Timestamp::EPOCH.plus(Duration::from_secs(600))),
    ];
    for deadline in deadlines {
        let (app, tap) = funded().await;
        tap.always(COMMIT, SILENCE);
        tap.always(RELEASE, SILENCE);
        let (started, now) = (Instant::now(), app.clock.now());

        assert_eq!(ending(&pay_by(&app, deadline(now)).await), (503, Exit::LeftToLease));
        assert!(started.elapsed() <= BUDGET);

        tap.heal();
        let margin = Duration::from_millis(10);
        sleep(Lease::LENGTH - margin - started.elapsed()).await;
        pay(&app).await.expect_problem(409, "request_in_progress");
        sleep(2 * margin).await;
        pay(&app).await.expect(201);
    }
}

#[tokio::test(start_paused = true)]
async fn a_deadline_in_1970_does_not_shorten_the_budget() {
    let (app, tap) = funded().await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(900)));

    let answer = pay_by(&app, Some(Timestamp::EPOCH.plus(Duration::from_secs(600)))).await;

    assert_eq!(ending(&answer), (201, Exit::Committed));
}

#[tokio::test(start_paused = true)]
async fn a_near_deadline_leaves_time_to_free_the_key_and_reply() {
    let (app, tap) = funded().await;
    tap.always(COMMIT, SILENCE);
    let deadline = app.clock.now().plus(Duration::from_millis(400));

    assert_eq!(ending(&pay_by(&app, Some(deadline)).await), (503, Exit::Released));

    assert!(app.clock.now() < deadline);
    assert_eq!(tap.take_operations(), [CLAIM, COMMIT, READ, RELEASE]);
    assert!(tap.items("idempotency").is_empty());
}

#[tokio::test(start_paused = true)]
async fn with_the_deadline_all_but_reached_no_key_is_claimed() {
    let (app, tap) = funded().await;
    let (now, moment) = (app.clock.now(), Duration::from_millis(50));

    for deadline in [now.plus(moment), now, now.minus(moment)] {
        pay_by(&app, Some(deadline)).await.expect_problem(503, "unavailable");
    }

    assert!(tap.take_calls().is_empty());
}
