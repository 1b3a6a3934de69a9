//! Trouble on one account is not another's, in simulated time.

use std::time::Duration;

use futures_util::future::{join, join_all};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::TRANSACTION;
use crate::testing::{COMMIT, Fault, TestApp, usd};
use crate::tests::batches::{payment, payments, results, statuses};

async fn server(fault_on_busy: Fault) -> TestApp {
    let (app, tap) = TestApp::tapped().await;
    for account in ["busy", "quiet"] {
        app.fund(account, 100_000).await;
    }
    tap.always_with(COMMIT, "busy", fault_on_busy);
    app.grouping()
}

fn throttled() -> Fault {
    Fault::error(400, "ThrottlingException")
}

/// Pays from the account now and then while the load goes on, and gives the longest wait.
async fn longest_payment_beside<T>(
    app: &TestApp,
    account: &str,
    load: impl Future<Output = T>,
) -> Duration {
    let pay = async {
        let mut longest = Duration::ZERO;
        for n in 0..5 {
            sleep(Duration::from_millis(130)).await;
            let started = Instant::now();
            app.pay(&format!("beside-{n}"), account, 1).await.expect(201);
            longest = longest.max(started.elapsed());
        }
        longest
    };
    tokio::select! {
        biased;
        _ = load => panic!("the load ended first"),
        longest = pay => longest,
    }
}

#[tokio::test(start_paused = true)]
async fn a_throttled_account_fails_only_its_own_part_of_a_batch() {
    let app = server(throttled()).await;
    let batch = [("a", "busy"), ("b", "quiet"), ("c", "busy"), ("d", "quiet")];

    let results = results(&app, &batch.map(|(key, account)| payment(key, account, 1))).await;

    assert_eq!(statuses(&results), [503, 201, 503, 201]);
}

#[tokio::test(start_paused = true)]
async fn a_slow_or_throttled_account_leaves_places_for_others() {
    for fault in [throttled(), Fault::Delay(Duration::from_millis(900))] {
        for (clients, batch_size) in [(64, 1), (8, 8)] {
            let app = server(fault.clone()).await;
            let client = async |client: usize| {
                let keys = Vec::from_iter((0..batch_size).map(|n| format!("{client}-{n}")));
                match keys.as_slice() {
                    [key] => drop(app.pay(key, "busy", 1).await),
                    _ => {
                        let batch = Vec::from_iter(keys.iter().map(|key| payment(key, "busy", 1)));
                        results(&app, &batch).await;
                    }
                }
            };

            let load = join_all((0..clients).map(client));
            let longest = longest_payment_beside(&app, "quiet", load).await;

            assert!(longest <= TRANSACTION, "{longest:?} beside {clients} clients and {fault:?}");
        }
    }
}

/// A key that a batch has paid has no claim, so each resend is found out only by a commit that fails.
#[tokio::test(start_paused = true)]
async fn a_stream_of_replays_does_not_starve_fresh_payments() {
    let app = server(Fault::Delay(TRANSACTION)).await;
    results(&app, &payments(8, "busy", 1)).await;
    let keep_resending = async |n: u32| {
        sleep(TRANSACTION / 3 * n).await;
        loop {
            assert!(app.pay(&format!("busy-{n}"), "busy", 1).await.is_replay());
            sleep(TRANSACTION / 2).await;
        }
    };

    let longest = longest_payment_beside(&app, "busy", join_all((0..8).map(keep_resending))).await;

    assert!(longest <= 4 * TRANSACTION, "{longest:?}");
}

/// There are more of each kind than one account has places, so some wait to be let in.
#[tokio::test(start_paused = true)]
async fn requests_that_wait_for_a_locked_account_hold_up_none_that_they_share_a_cap_with() {
    let (app, tap) = TestApp::tapped().await;
    for account in ["locked", "a", "z"] {
        app.fund(account, 100_000).await;
    }
    let mut holds = Vec::new();
    for (n, account) in ["locked"; 70].into_iter().chain(["a"]).enumerate() {
        let hold = app.post("/api/holds", &format!("hold-{n}"), usd(account, 1)).await;
        holds.push(format!("/api/holds/{}/capture", hold.id()));
    }
    let app = app.grouping();
    let on_a = holds.pop().unwrap();
    tap.lock_account("locked");
    let transfer = async |n: usize| {
        let body =
            json!({"from": (["a", "z"][n % 2]), "to": "locked", "amount": 1, "currency": "USD"});
        app.post("/api/transfers", &format!("transfer-{n}"), body).await
    };
    let capture = async |path: &String| app.post(path, path, json!({})).await;
    let load = join(join_all((0..200).map(transfer)), join_all(holds.iter().map(capture)));
    let others = async {
        sleep(Duration::from_millis(500)).await;
        let started = Instant::now();
        app.pay("from a", "a", 1).await.expect(201);
        app.pay("from z", "z", 1).await.expect(201);
        capture(&on_a).await.expect(201);
        started.elapsed()
    };

    let (_, took) = join(load, others).await;

    assert!(took <= 3 * TRANSACTION, "{took:?}");
}
