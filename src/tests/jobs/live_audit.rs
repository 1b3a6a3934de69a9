//! The audit while payments run, with commits that land out of the order of their stamps.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::sleep;

use super::{alter, audited, delete, empty_index, id_of, transfer};
use crate::jobs::audit::AuditReport;
use crate::testing::{COMMIT, Fault, Tap, TestApp, usd};
use crate::tests::splits::split;

const WORKERS: u64 = 3;

/// Never ends. Amounts differ, so that a wrong set of records has a wrong sum.
async fn keep_busy(app: &TestApp, tap: &Tap, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for step in 0.. {
        let (key, amount) = (format!("{seed}-{step}"), random.i64(1..100));
        tap.once(COMMIT, Fault::Delay(Duration::from_millis(random.u64(1..200))));
        let answer = match random.u8(0..4) {
            0 => app.pay(&key, "hot", amount).await,
            1 => app.post("/api/transfers", &key, transfer("hot", "other", amount)).await,
            2 => {
                let refunds = format!("/api/payments/{}/refunds", id_of("large"));
                app.post(&refunds, &key, json!({"amount": amount})).await
            }
            _ => {
                let hold = app.post("/api/holds", &key, usd("hot", amount)).await.expect(201);
                let capture = format!("/api/holds/{}/capture", hold.id());
                app.post(&capture, &format!("{key}-capture"), json!({})).await
            }
        };
        answer.expect(201);
    }
}

async fn audit_under_load(seed: u64, prepare: impl FnOnce(&Tap)) -> AuditReport {
    let (app, tap) = TestApp::tapped().await;
    app.fund("hot", 1_000_000).await;
    app.fund("other", 0).await;
    app.fund("quiet", 100).await;
    app.pay("large", "hot", 500_000).await.expect(201);
    prepare(&tap);
    for operation in ["Scan", "Query"] {
        tap.always(operation, Fault::Delay(Duration::from_millis(60)));
    }

    let workers = (0..WORKERS).map(|worker| keep_busy(&app, &tap, seed * WORKERS + worker));
    let audit = async {
        sleep(Duration::from_millis(400)).await;
        audited(&app).await
    };
    tokio::select! {
        biased;
        report = audit => report,
        _ = join_all(workers) => unreachable!(),
    }
}

#[tokio::test(start_paused = true)]
async fn accounts_that_never_stand_still_are_cleared() {
    for seed in 0..6 {
        let report = audit_under_load(seed, |_| ()).await;
        assert!(report.is_clean(), "seed {seed}: {report:?}");
        assert!(report.records > 6, "seed {seed}: {report:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_split_that_is_being_refunded_all_along_is_cleared() {
    let (app, tap) = TestApp::tapped().await;
    for (account, balance) in [("buyer", 9_000), ("ann", 0), ("bob", 0)] {
        app.fund(account, balance).await;
    }
    let legs = split("buyer", &[("ann", 6_000), ("bob", 3_000)]);
    let paid = app.post("/api/transfers", "order", legs).await.expect(201);
    tap.always(COMMIT, Fault::Delay(Duration::from_millis(70)));
    tap.always("GetItem", Fault::Delay(Duration::from_millis(20)));
    let keep_refunding = async {
        let refunds = format!("/api/transfers/{}/refunds", paid.id());
        for step in 0.. {
            app.post(&refunds, &step.to_string(), json!({"amount": 3})).await.expect(201);
        }
    };
    let audit = async {
        sleep(Duration::from_millis(400)).await;
        audited(&app).await
    };

    tokio::select! {
        biased;
        report = audit => assert!(report.is_clean() && report.records > 6, "{report:?}"),
        () = keep_refunding => unreachable!(),
    }
}

/// Never ends. Each grant is partly spent, partly held, and then ended.
async fn keep_granting(app: &TestApp, tap: &Tap, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    for step in 0.. {
        let mut post = async |path: &str, key: &str, body| {
            tap.once(COMMIT, Fault::Delay(Duration::from_millis(random.u64(1..200))));
            app.settle(path, &format!("{key}-{step}"), body).await.expect(201)
        };
        let mut deposit = usd("hot", 100 + step);
        deposit["grant"] = json!({});
        let grant = post("/api/deposits", "grant", deposit).await;
        post("/api/holds", "hold", usd("hot", 5)).await;
        let paid = post("/api/payments", "pay", usd("hot", 10 + step)).await;
        post(&format!("/api/deposits/{}/expire", grant.id()), "end", json!({})).await;
        post(&format!("/api/payments/{}/refunds", paid.id()), "refund", json!({})).await;
    }
}

#[tokio::test(start_paused = true)]
async fn grants_that_end_between_two_readings_raise_no_alarm() {
    for seed in 0..6 {
        let (app, tap) = TestApp::tapped().await;
        app.fund("hot", 0).await;
        let audit = async {
            sleep(Duration::from_millis(600 + 100 * seed)).await;
            // The account is read at once, and its deposits only after some more commits.
            tap.once("GetItem", Fault::Delay(Duration::from_millis(600)));
            audited(&app).await
        };
        let report = tokio::select! {
            biased;
            report = audit => report,
            () = keep_granting(&app, &tap, seed) => unreachable!(),
        };
        assert!(report.is_clean(), "seed {seed}: {report:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn load_and_a_dead_index_together_raise_no_alarm() {
    let report = audit_under_load(7, |tap| tap.always("Query", empty_index())).await;
    assert!(report.discrepancies.is_empty(), "{report:?}");
}

/// Here commits often land between the same two reads, so a watch may be too short to be evidence.
/// `busy_audit.rs` has damage that is named on a busy account.
#[tokio::test(start_paused = true)]
async fn damage_under_load_is_named_on_a_quiet_account_and_never_passes_on_a_busy_one() {
    let damage = |tap: &Tap| {
        delete(tap, "payments", id_of("fund-quiet"));
        for field in ["amount", "balance_change"] {
            let path = format!("/entry/M/movement/M/{field}/N");
            alter(tap, "payments", id_of("fund-hot"), &path, 5);
        }
    };
    let mut times_too_busy = 0;
    for seed in 8..12 {
        let report = audit_under_load(seed, damage).await;
        let named = report.discrepancies.iter().flat_map(|found| &found.account);
        let all = Vec::from_iter(report.too_busy.iter().chain(named).map(ToString::to_string));
        assert_eq!(all, ["hot", "quiet", "quiet"], "{report:?}");
        times_too_busy += report.too_busy.len();
    }
    assert!(times_too_busy > 0);
}

/// The first payment is stamped first and lands last, so the account's last position is not its
/// greatest, and no number of snapshots would find the right count of records up to it.
#[tokio::test(start_paused = true)]
async fn a_quiet_account_whose_last_commit_has_an_early_stamp_is_clean() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(500)));
    let overtaking = async {
        sleep(Duration::from_millis(100)).await;
        app.pay("quick", "alice", 20).await
    };
    tokio::join!(app.pay("slow", "alice", 300), overtaking);

    let account = app.service.account(&"alice".parse().unwrap()).await.unwrap().unwrap();
    assert_eq!(account.last_posted.map(Into::into), Some(id_of("slow")));
    assert!(audited(&app).await.is_clean());
}
