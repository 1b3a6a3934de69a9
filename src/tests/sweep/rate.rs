//! A sweep on a healthy store. `docs/performance.md` states these rates.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::grants::grant;
use super::{CALL, Ledger, MINUTE, TRANSACTION, timed_sweep};
use crate::jobs::sweep::SweepReport;
use crate::testing::{COMMIT, Fault, TestApp, usd};
use crate::tests::webhooks::payloads::stripe::refund;

#[tokio::test(start_paused = true)]
async fn one_sweep_ends_10_000_holds_and_grants_on_different_accounts() {
    let ledger = Ledger::new();
    ledger.hold_on_each("holder", 5_000);
    for number in 0..5_000 {
        ledger.grant(&format!("grantee-{number}"));
    }

    let (report, took) = ledger.sweep().await;
    let all = SweepReport { holds_expired: 5_000, grants_expired: 5_000, ..SweepReport::default() };
    assert_eq!((report, ledger.held("holder"), ledger.balance("grantee")), (all, 0, 0));
    assert!(took < Duration::from_secs(14));
    assert_eq!(ledger.store.state().most_calls_at_once, 32);
}

/// Shows that the store in memory flatters nothing. One call at a time, so that each call counts.
#[tokio::test(start_paused = true)]
async fn a_sweep_takes_no_longer_through_dynamodbs_protocol() {
    let (app, tap) = TestApp::tapped().await;
    let ledger = Ledger::with_spare_calls(1);
    for number in 0..10 {
        let (holder, grantee) = (&format!("holder-{number}"), &format!("grantee-{number}"));
        ledger.hold(holder);
        ledger.grant(grantee);
        app.fund(holder, 1).await;
        app.post("/api/holds", holder, usd(holder, 1)).await.expect(201);
        app.fund(grantee, 0).await;
        grant(&app, grantee, grantee, 1, 1).await;
    }
    tap.always(COMMIT, Fault::Delay(TRANSACTION));
    tap.always("*", Fault::Delay(CALL));
    // A new process, which has seen none of the accounts.
    let sweeper = TestApp::on(tap.store());
    sweeper.clock.advance(8 * 24 * 60 * MINUTE);

    let (real, took) = timed_sweep(&sweeper.service.with_spare_calls(NonZeroUsize::MIN)).await;
    let (in_memory, took_in_memory) = ledger.sweep().await;
    assert_eq!((real, real.holds_expired, real.grants_expired), (in_memory, 10, 10));
    // The store in memory has no claims to delete.
    assert!(took <= took_in_memory + CALL);
}

#[tokio::test(start_paused = true)]
async fn one_account_s_holds_end_in_batches_without_a_conflict_and_hold_up_no_other() {
    let ledger = Ledger::new();
    ledger.hold_many("busy", 2_000);
    ledger.hold_on_each("quiet", 200);

    let (report, took) = ledger.sweep().await;
    assert_eq!(report, SweepReport { holds_expired: 2_200, ..SweepReport::default() });
    assert!(took < Duration::from_secs(3));
    assert_eq!((ledger.held(""), ledger.store.state().conflicts), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn parked_events_are_cleared_as_quickly() {
    let ledger = Ledger::new();
    for number in 0..640 {
        let account = format!("customer-{number}");
        ledger.park_payment(&format!("pi_{number}"), &account).await;
        ledger.open(&account);
    }

    let (report, took) = ledger.sweep().await;
    assert_eq!(report, SweepReport { events_cleared: 640, ..SweepReport::default() });
    assert_eq!(ledger.balance("customer"), 64_000);
    assert!(640.0 / took.as_secs_f64() >= 500.0);
}

#[tokio::test(start_paused = true)]
async fn all_that_is_due_on_one_account_ends_in_one_sweep_without_a_conflict() {
    let ledger = Ledger::new();
    for number in 0..20 {
        let paid = format!("pi_{number}");
        let refunded = refund(&format!("re_{number}"), &paid, 30, "succeeded");
        ledger.stripe.expect(&refunded, "parked").await;
        ledger.park_payment(&paid, "alice").await;
    }
    ledger.hold_many("alice", 20);
    // After the holds, which would otherwise reserve them.
    for _ in 0..5 {
        ledger.grant("alice");
    }

    let (report, _) = ledger.sweep().await;
    assert_eq!((report.events_cleared, report.holds_expired, report.grants_expired), (40, 20, 5));
    assert_eq!(ledger.balance("alice"), 20 * 70);
    assert_eq!(ledger.store.state().conflicts, 0);
}

#[tokio::test(start_paused = true)]
async fn two_sweeps_at_once_share_the_work_and_end_each_hold_once() {
    let ledger = Ledger::new();
    ledger.hold_on_each("customer", 640);

    let ((first, took), (second, _)) = tokio::join!(ledger.sweep(), ledger.sweep());
    assert_eq!(first.holds_expired + second.holds_expired, 640);
    assert_eq!((first.errors, second.errors, ledger.held("customer")), (0, 0, 0));
    // One alone takes 800 ms.
    assert!(took < Duration::from_millis(600));
}

/// `docs/deploying.md` prices these, and a sender's two looks at its queue.
#[tokio::test]
async fn an_idle_sweep_without_settings_makes_64_queries_and_no_other_call() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    grant(&app, "not-due", "alice", 50, 3_600).await;
    tap.take_calls();

    assert_eq!(timed_sweep(&app.service).await.0, SweepReport::default());
    assert_eq!(tap.take_operations(), ["Query"; 64]);
}
