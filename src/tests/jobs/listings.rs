//! Statements, exports and finding records.

use std::time::Duration;

use super::{alter, audited, delete, empty_index, id_of, use_every_operation};
use crate::jobs::Period;
use crate::jobs::audit::Gap;
use crate::jobs::export::{Dating, Export};
use crate::jobs::find::find;
use crate::jobs::statement::{Line, Statement, StatementError, Subject};
use crate::ledger::{KeySpace, Record, RecordId};
use crate::service::ITEMS_PER_PAGE;
use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

async fn statement(app: &TestApp, of: &str, period: Period) -> Result<Vec<Line>, StatementError> {
    let mut statement = Statement::start(&app.service, &of.parse().unwrap(), period).await?;
    let mut lines = Vec::new();
    while let Some(more) = statement.next(&|_| ()).await? {
        lines.extend(more);
    }
    Ok(lines)
}

/// Each line's kind, balance and held part.
fn shown(lines: &[Line]) -> Vec<(&'static str, i128, i128)> {
    let kind = |line: &Line| match &line.subject {
        Subject::Movement(record, _) => record.entry.kind.into_str(),
        Subject::End(end, _) => end.to_string().leak(),
    };
    lines.iter().map(|line| (kind(line), line.balances.balance, line.balances.held)).collect()
}

async fn export(app: &TestApp, period: Period) -> Vec<Record> {
    let (mut export, mut records) =
        (Export::start(&app.service, period, Dating::Created), Vec::new());
    while let Some(more) = export.next(&|_| ()).await.unwrap() {
        records.extend(more);
    }
    records.sort_by_key(|record| record.entry.position());
    records
}

fn ids(records: &[Record]) -> Vec<RecordId> {
    records.iter().map(|record| record.entry.id).collect()
}

async fn a_statement_runs_through_the_movements_and_leaves_out_declines(app: TestApp) {
    use_every_operation(&app).await;

    let lines = statement(&app, "alice", Period::default()).await.unwrap();

    assert_eq!(
        shown(&lines),
        [
            ("opening_balance", 0, 0),
            ("deposit", 10_000, 0),
            ("debit", 8_000, 0),
            ("refund", 8_300, 0),
            ("transfer_out", 7_800, 0),
            ("hold", 7_800, 400),
            ("hold", 7_800, 1_300),
            ("hold", 7_800, 1_310),
            ("debit", 7_200, 410),
            ("release", 7_200, 400),
            ("adjustment", 7_100, 400),
            ("closing_balance", 7_100, 400),
        ]
    );
    let unknown = statement(&app, "Alice", Period::default()).await;
    assert!(matches!(unknown, Err(StatementError::NoAccount(_))));
}

async fn a_period_includes_its_start_and_not_its_end_and_carries_the_balance_in(app: TestApp) {
    app.fund("alice", 1_000).await;
    for key in ["first", "second", "third"] {
        app.pay(key, "alice", 100).await.expect(201);
    }
    app.clock.advance(Duration::from_secs(60));
    let all = export(&app, Period::default()).await;
    let (from, to) = (Some(all[1].entry.created_at), Some(all[3].entry.created_at));

    assert_eq!(ids(&export(&app, Period { from, to }).await), [id_of("first"), id_of("second")]);
    let lines = statement(&app, "alice", Period { from, to }).await.unwrap();
    assert_eq!(Vec::from_iter(lines.iter().map(|it| it.balances.balance)), [1_000, 900, 800, 800]);

    let quiet = Period { from: to.map(|it| it.plus(Duration::from_secs(1))), to: None };
    let lines = statement(&app, "alice", quiet).await.unwrap();
    assert_eq!(shown(&lines), [("opening_balance", 700, 0), ("closing_balance", 700, 0)]);
}

async fn a_statement_names_a_grant_that_was_made_before_its_period(app: TestApp) {
    app.fund("alice", 0).await;
    give_promo(&app).await;
    app.clock.advance(Duration::from_secs(60));
    let from = Some(app.service.clock().now());
    app.pay("order", "alice", 30).await.expect(201);
    app.clock.advance(Duration::from_secs(60));

    let lines = statement(&app, "alice", Period { from, to: None }).await.unwrap();

    let [_, Line { subject: Subject::Movement(_, grants), balances }, _] = &lines[..] else {
        panic!("{lines:?}")
    };
    assert_eq!((&grants[0].label, balances.grant_balance), (&"promo".parse().ok(), 70));
}

async fn give_promo(app: &TestApp) {
    let mut deposit = usd("alice", 100);
    deposit["grant"] = serde_json::json!({"label": "promo"});
    app.settle("/api/deposits", "promo", deposit).await.expect(201);
}

#[tokio::test(start_paused = true)]
async fn a_statement_whose_grants_do_not_add_up_ends_with_an_error() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    give_promo(&app).await;
    alter(&tap, "accounts", "alice", "/grants/L/0/M/unheld/N", 99);

    let ended = statement(&app, "alice", Period::default()).await;

    assert!(matches!(ended, Err(StatementError::Gap(Gap::Unbalanced(_)))), "{ended:?}");
}

async fn the_jobs_follow_every_page(app: TestApp) {
    let count = 2 * ITEMS_PER_PAGE + 1;
    app.fund("alice", 1_000).await;
    for number in 0..count {
        app.fund(&format!("account-{number}"), 0).await;
        app.pay(&format!("order-{number}"), "alice", 1).await.expect(201);
    }
    app.clock.advance(Duration::from_secs(60));

    let report = audited(&app).await;
    assert!(report.is_clean(), "{report:?}");
    assert_eq!([report.accounts, report.records], [count as u64 + 1; 2]);
    assert_eq!(export(&app, Period::default()).await.len(), count + 1);
    let lines = statement(&app, "alice", Period::default()).await.unwrap();
    assert_eq!(
        (lines.len(), lines[count + 1].balances.balance),
        (count + 3, 1_000 - count as i128)
    );
}

async fn a_record_is_found_by_id_or_key_with_its_parent_and_children(app: TestApp) {
    use_every_operation(&app).await;
    let keys = [KeySpace::system().key("paid"), KeySpace::api_default().key("paid")];

    let found = find(&app.service, Some(id_of("capture")), &keys).await.unwrap();

    let [debit, capture] = &found.families[..] else { panic!("{found:?}") };
    assert_eq!(ids(&debit.children), [id_of("refund"), id_of("excess")]);
    assert_eq!(ids(capture.parent.as_slice()), [id_of("taken")]);
    assert!(debit.parent.is_none() && !found.in_progress);
}

on_every_store!(
    a_statement_runs_through_the_movements_and_leaves_out_declines,
    a_period_includes_its_start_and_not_its_end_and_carries_the_balance_in,
    a_statement_names_a_grant_that_was_made_before_its_period,
    the_jobs_follow_every_page,
    a_record_is_found_by_id_or_key_with_its_parent_and_children,
);

#[tokio::test(start_paused = true)]
async fn a_statement_that_is_short_or_does_not_add_up_ends_in_an_error() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;

    tap.once("Query", empty_index());
    let short = statement(&app, "alice", Period::default()).await;
    assert!(matches!(short, Err(StatementError::Gap(Gap::Incomplete { found: 0, posted: 1, .. }))));

    alter(&tap, "accounts", "alice", "/balance/N", 7);
    let wrong = statement(&app, "alice", Period::default()).await;
    assert!(matches!(wrong, Err(StatementError::Gap(Gap::Unbalanced(_)))));
}

#[tokio::test(start_paused = true)]
async fn a_new_record_does_not_make_up_for_an_old_one_that_is_missing() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    for key in ["lost", "kept"] {
        app.pay(key, "alice", 7).await.expect(201);
    }
    delete(&tap, "payments", id_of("lost"));
    app.clock.advance(Duration::from_secs(60));
    tap.once("Query", Fault::Delay(Duration::from_millis(500)));

    let (lines, _) = tokio::join!(statement(&app, "alice", Period::default()), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        app.pay("new", "alice", 7).await.expect(201)
    });

    assert!(
        matches!(lines, Err(StatementError::Gap(Gap::Incomplete { found: 2, posted: 3, .. }))),
        "{lines:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_key_whose_request_is_running_is_not_reported_as_unknown() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(500)));
    let look = async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        find(&app.service, None, &[KeySpace::api_default().key("order-1")]).await.unwrap()
    };

    let (_, found) = tokio::join!(app.pay("order-1", "alice", 300), look);

    assert!(found.in_progress && found.families.is_empty());
}
