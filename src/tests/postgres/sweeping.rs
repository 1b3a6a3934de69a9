//! A sweep shares its process's pool with payments, and does much in each commit.

use std::time::Duration;

use serde_json::json;

use crate::app::{App, Readiness};
use crate::jobs::sweep::{SweepReport, sweep};
use crate::store::dynamodb::TablePrefix;
use crate::testing::postgres::Schema;
use crate::testing::{API_KEY, TestApp, TestClock, usd};

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_sweep_takes_a_quarter_of_the_pool() {
    // More would be ended in bulk, on one connection.
    const HOLDS: u64 = 7;
    let schema = Schema::applied().await;
    let long_ago = TestClock::new("2020-01-01".parse().unwrap(), 1).into();
    let settings = json!({"api_key": API_KEY});
    let app = TestApp::new(schema.app().protocol.store, long_ago, &settings);
    for number in 0..HOLDS {
        let account = &format!("customer-{number}");
        app.fund(account, 1).await;
        app.post("/api/holds", account, usd(account, 1)).await.expect(201);
    }
    let store = format!("{}&pool_size=8", schema.url).parse().unwrap();
    let service = App::new(store, TablePrefix::default()).open(Readiness::Assume).await.unwrap();
    let sessions = async || -> u32 {
        let count = "SELECT count(*) FROM pg_stat_activity
            WHERE application_name = current_setting('application_name')";
        schema.sql(count).await[0].parse().unwrap()
    };
    // The pool keeps what it opens, and has opened one connection to check the schema.
    let of_others = sessions().await - 1;

    let report = sweep(&service).await;
    assert_eq!((report.holds_expired, report.errors), (HOLDS, 0));
    assert_eq!(sessions().await - of_others, 2);
}

const CUSTOMERS: u64 = 12;
const THREE_DAYS: Duration = Duration::from_secs(3 * 24 * 60 * 60);

/// Each has a hold, a grant and an allowance, of which the first two are due.
async fn with_much_due(schema: &Schema) -> TestApp {
    let app = schema.app();
    for number in 0..CUSTOMERS {
        let account = &format!("customer-{number}");
        app.fund(account, 10).await;
        let (mut hold, mut grant) = (usd(account, 1), usd(account, 5));
        (hold["expires_in"], grant["grant"]) = (json!(60), json!({"expires_in": 60}));
        app.post("/api/holds", &format!("hold-{number}"), hold).await.expect(201);
        app.post("/api/deposits", &format!("grant-{number}"), grant).await.expect(201);
        let (path, terms) = (
            format!("/api/accounts/{account}/allowances/plan"),
            json!({"amount": 7, "every": "day"}),
        );
        app.call("PUT", &path, &[], terms.to_string()).await.expect(200);
    }
    app.clock.advance(Duration::from_secs(61));
    app
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn many_accounts_share_the_commits_of_a_sweep() {
    let schema = Schema::applied().await;
    // As in `serve`. Otherwise the commits of the two queues may meet on an account, and be split.
    let app = with_much_due(&schema).await.grouping();

    let ended = SweepReport {
        holds_expired: CUSTOMERS,
        grants_expired: CUSTOMERS,
        ..SweepReport::default()
    };
    assert_eq!(sweep(&app.service).await, ended);
    app.clock.advance(THREE_DAYS);
    let renewed = sweep(&app.service).await;

    assert_eq!((renewed.errors, renewed.unfinished), (0, false));
    assert_eq!(schema.sql("SELECT DISTINCT balance - held FROM accounts").await, ["17"]);
    let commits = "SELECT count(DISTINCT xmin::text) FROM payments WHERE request_id LIKE 'sweep%'";
    assert!(schema.sql(commits).await[0].parse::<u64>().unwrap() < CUSTOMERS);
    app.expect_clean_audit().await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_damaged_account_stops_no_other_in_its_commit_and_is_counted() {
    let schema = Schema::applied().await;
    let app = with_much_due(&schema).await;
    app.clock.advance(THREE_DAYS);
    schema.sql("UPDATE accounts SET grants = '[1]' WHERE id = 'customer-3'").await;

    let report = sweep(&app.service).await;

    assert_eq!((report.holds_expired, report.errors), (CUSTOMERS - 1, 2));
    assert_eq!(
        schema.sql("SELECT count(*) FROM accounts WHERE balance = 17 AND held = 0").await,
        ["11"]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_locked_account_at_the_front_of_a_queue_starves_no_other() {
    let schema = Schema::applied().await;
    let app = schema.app();
    // At a request's budget each, their commits would use up a sweep.
    for (account, holds) in [("locked", 400), ("free", 1)] {
        app.fund(account, holds).await;
        for number in 0..holds {
            app.post("/api/holds", &format!("{account}-{number}"), usd(account, 1))
                .await
                .expect(201);
        }
    }
    app.clock.advance(30 * THREE_DAYS);
    schema.sql("BEGIN; SELECT id FROM accounts WHERE id = 'locked' FOR UPDATE").await;

    let is_freed = async {
        while app.account("free").await["held"] != 0 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        report = sweep(&app.service) => panic!("{report:?}"),
        () = is_freed => {}
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_locked_event_keeps_no_other_in_its_call_from_being_changed() {
    let schema = Schema::applied().await;
    let app = with_much_due(&schema).await;
    sweep(&app.service).await;
    let ids = app.service.due_events().collect().await.unwrap();
    let lock = format!("BEGIN; SELECT id FROM outgoing_events WHERE id = '{}' FOR UPDATE", ids[3]);
    schema.sql(&lock).await;

    let tried = app.service.try_dispatches(&ids, |it| it.dispatch.is_routed = true).await;

    let (changed, left) = tried.unwrap();
    assert_eq!((changed.len() + 1, left), (ids.len(), vec![ids[3]]));
}
