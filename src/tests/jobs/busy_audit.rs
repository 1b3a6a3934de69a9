//! The audit of an account that takes batches without pause, from processes whose clocks differ.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::{alter, audited, delete, id_of};
use crate::clock::{Clock, Timestamp};
use crate::jobs::audit::AuditReport;
use crate::jobs::report::Report;
use crate::testing::{API_KEY, Fault, Tap, TestApp, TestClock};
use crate::tests::batches::{payment, settled};

/// Longer than the time between two batches. So at no moment are the records that the account has
/// counted those up to some time.
const SKEW: Duration = Duration::from_millis(330);

async fn fund(app: &TestApp) {
    app.fund("hot", 1_000_000).await;
    app.pay("early", "hot", 7).await.expect(201);
}

fn ahead_of(app: &TestApp, by: Duration) -> TestApp {
    let clock = Arc::new(TestClock::new(app.clock.now().plus(by), 2));
    TestApp::new(app.protocol.store.clone(), clock, &json!({"api_key": API_KEY}))
}

/// Never ends. The senders take turns, and each has an amount of its own, so a wrong set of records
/// can have the right count, and be out by the same sum every time.
async fn send_batches(senders: &[TestApp], pause: Duration, sent: &AtomicU64) {
    for (turn, (sender, amount)) in senders.iter().zip(1..).cycle().enumerate() {
        let size = if turn == 12 { 99 } else { 3 };
        let batch = (0..size).map(|n| payment(&format!("{turn}-{n}"), "hot", amount));
        settled(sender, &Vec::from_iter(batch)).await;
        sent.fetch_add(1, Relaxed);
        sleep(pause).await;
    }
}

async fn audit_on_dynamodb(skew: Duration, damage: impl FnOnce(&Tap)) -> AuditReport {
    let (app, tap) = TestApp::tapped().await;
    fund(&app).await;
    damage(&tap);
    for operation in ["Scan", "Query"] {
        tap.always(operation, Fault::Delay(Duration::from_millis(150)));
    }
    let (senders, sent) = ([app.clone(), ahead_of(&app, skew)], AtomicU64::new(0));
    let audit = async {
        sleep(Duration::from_millis(500)).await;
        audited(&app).await
    };
    tokio::select! {
        biased;
        report = audit => report,
        () = send_batches(&senders, Duration::from_millis(140), &sent) => unreachable!(),
    }
}

#[track_caller]
fn assert_finds(report: &AuditReport, problems: &[&str]) {
    assert!(report.too_busy.is_empty(), "{report:?}");
    assert_eq!(report.discrepancies.len(), problems.len(), "{report:?}");
    for (found, problem) in std::iter::zip(&report.discrepancies, problems) {
        assert_eq!(found.account, Some("hot".parse().unwrap()));
        assert!(found.problem.starts_with(problem), "{report:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn on_dynamodb_a_healthy_account_is_cleared() {
    assert_finds(&audit_on_dynamodb(SKEW, |_| ()).await, &[]);
}

#[tokio::test(start_paused = true)]
async fn on_dynamodb_a_wrong_amount_is_named() {
    let damage = |tap: &Tap| {
        alter(tap, "payments", id_of("early"), "/entry/M/movement/M/amount/N", 8);
        alter(tap, "payments", id_of("early"), "/entry/M/movement/M/balance_change/N", -8);
    };
    assert_finds(&audit_on_dynamodb(SKEW, damage).await, &["the balance is"]);
}

#[tokio::test(start_paused = true)]
async fn on_dynamodb_a_lost_record_is_named() {
    let report = audit_on_dynamodb(SKEW, |tap| delete(tap, "payments", id_of("early"))).await;
    assert_finds(&report, &["it counts", "the balance is"]);
}

#[tokio::test(start_paused = true)]
async fn on_dynamodb_clocks_that_are_far_apart_raise_no_alarm() {
    let report = audit_on_dynamodb(Duration::from_secs(4), |_| ()).await;
    assert!(report.discrepancies.is_empty(), "{report:?}");
}

#[cfg(feature = "postgres")]
mod on_postgres {
    use super::*;
    use crate::testing::postgres::{Schema, app_at};

    /// The clocks are too far apart for anything but a snapshot, and the audit has one connection.
    async fn audit_after(damage: &str) -> AuditReport {
        let schema = Schema::applied().await;
        let (app, auditor) = (schema.app(), app_at(&format!("{}&pool_size=1", schema.url)));
        fund(&app).await;
        schema.sql(damage).await;
        let senders = [app.clone(), ahead_of(&app, Duration::from_secs(600))];
        let sent = AtomicU64::new(0);
        let audit = async {
            while sent.load(Relaxed) <= 12 {
                sleep(Duration::from_millis(5)).await;
            }
            audited(&auditor).await
        };
        tokio::select! {
            report = audit => report,
            () = send_batches(&senders, Duration::ZERO, &sent) => unreachable!(),
        }
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_healthy_account_is_cleared() {
        assert_finds(&audit_after("").await, &[]);
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_wrong_balance_and_a_wrong_count_are_named() {
        let report = audit_after("UPDATE accounts SET balance = balance + 1, posted = posted - 1");
        assert_finds(&report.await, &["it counts", "the balance is"]);
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_snapshot_neither_shows_nor_holds_up_later_payments() {
        let schema = Schema::applied().await;
        let app = schema.app();
        fund(&app).await;
        let id = "hot".parse().unwrap();
        let mut instant = app.service.account_at_instant(&id).await.unwrap().unwrap();

        app.pay("later", "hot", 1).await.expect(201);

        let mut ids = Vec::new();
        while let Some(page) = app.service.next_page_of(&mut instant).await.unwrap() {
            ids.extend(page.iter().map(|record| record.entry.id));
        }
        assert_eq!((instant.account.posted, ids), (2, vec![id_of("fund-hot"), id_of("early")]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_report_of_a_busy_account_is_given_only_if_no_old_record_is_missing() {
    for is_damaged in [false, true] {
        let (app, tap) = TestApp::tapped().await;
        fund(&app).await;
        if is_damaged {
            delete(&tap, "payments", id_of("early"));
        }
        app.clock.advance(Duration::from_secs(60));
        let period = Timestamp::EPOCH..app.clock.now();
        tap.always("Query", Fault::Delay(Duration::from_millis(150)));
        let (senders, sent) = ([app.clone(), ahead_of(&app, SKEW)], AtomicU64::new(0));
        let closing = async {
            sleep(Duration::from_millis(1_450)).await;
            let mut report = Report::start(&app.service, period, "account".parse().ok()).await;
            report.next(&|_| ()).await.map(|rows| rows.unwrap()[0].figures.closing).ok()
        };

        let closing = tokio::select! {
            biased;
            closing = closing => closing,
            () = send_batches(&senders, Duration::from_millis(140), &sent) => unreachable!(),
        };

        assert_eq!(closing, (!is_damaged).then_some(999_993));
    }
}
