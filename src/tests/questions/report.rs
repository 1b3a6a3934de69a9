//! The report of a period.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::DAY;
use crate::clock::{Clock, Timestamp};
use crate::jobs::audit::Gap;
use crate::jobs::movements::ReadError;
use crate::jobs::report::{Figures, MOST_GROUPS, Report, ReportError, Row};
use crate::jobs::sweep::sweep;
use crate::ledger::Kind;
use crate::service::ITEMS_PER_PAGE;
use crate::store::embedded::Reply;
use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

async fn between(
    app: &TestApp,
    [from, to]: [Timestamp; 2],
    by: &str,
) -> Result<Vec<Row>, ReportError> {
    let by = (!by.is_empty()).then(|| by.parse().unwrap());
    let (mut report, mut rows) = (Report::start(&app.service, from..to, by).await, Vec::new());
    while let Some(more) = report.next(&|_| ()).await? {
        rows.extend(more);
    }
    rows.sort_by_key(|row| (row.currency.to_string(), row.group.clone()));
    Ok(rows)
}

async fn report(app: &TestApp, from: &str, to: &str, by: &str) -> Vec<Row> {
    between(app, [from, to].map(|date| date.parse().unwrap()), by).await.unwrap()
}

async fn december(app: &TestApp) -> Result<Vec<Row>, ReportError> {
    between(app, ["2026-12-01", "2027-01-01"].map(|date| date.parse().unwrap()), "").await
}

fn figures(opening: i128, movements: &[(Kind, i128)], at_close: [i128; 4]) -> Figures {
    let ([closing, owed, overdrawn, granted], movements) = (at_close, movements.to_vec());
    Figures {
        opening,
        movements: BTreeMap::from_iter(movements),
        closing,
        owed,
        overdrawn,
        granted,
    }
}

async fn grant(app: &TestApp, account: &str, amount: i64, days: u64) {
    let mut deposit = usd(account, amount);
    deposit["grant"] = json!({"expires_in": days * DAY.as_secs()});
    app.settle("/api/deposits", &format!("grant-{account}"), deposit).await.expect(201);
}

async fn adjust(app: &TestApp, account: &str, amount: i64) {
    let mut correction = usd(account, amount);
    correction["description"] = "A fee".into();
    app.settle("/api/adjustments", &format!("fee-{account}"), correction).await.expect(201);
}

/// From 25 December to 3 February.
async fn two_months(app: &TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    app.open(json!({"id": "yuki", "currency": "JPY", "metadata": {"plan": "gold"}})).await;
    app.amend("alice", json!({"metadata": {"plan": "gold"}})).await.expect(200);
    grant(app, "alice", 300, 10).await;
    app.pay("a", "alice", 100).await.expect(201);
    app.pay("declined", "bob", 1).await.expect(402);
    adjust(app, "bob", -70).await;

    app.clock.advance(20 * DAY);
    assert_eq!(sweep(&app.service).await.errors, 0);
    let transfer = json!({"from": "alice", "to": "bob", "amount": 250, "currency": "USD"});
    app.settle("/api/transfers", "b", transfer).await.expect(201);
    app.settle("/api/holds", "c", usd("alice", 40)).await.expect(201);
    app.fund("carol", 5).await;
    app.clock.advance(20 * DAY);
}

async fn opening_and_movements_make_the_closing_which_opens_the_next_period(app: TestApp) {
    use Kind::{Adjustment, Debit, Deposit, Expiration, TransferIn, TransferOut};
    two_months(&app).await;

    let [yen, dollars] = &december(&app).await.unwrap()[..] else { panic!() };
    assert_eq!(
        (yen.currency.code(), &yen.group, &yen.figures),
        ("JPY", &None, &Figures::default())
    );
    let moved = [(Debit, -100), (Deposit, 1_300), (Adjustment, -70)];
    assert_eq!(dollars.figures, figures(0, &moved, [1_130, 1_200, -70, 200]));

    let january = report(&app, "2027-01-01", "2027-02-01", "").await;
    let moved = [(Deposit, 5), (TransferOut, -250), (TransferIn, 250), (Expiration, -200)];
    assert_eq!(january[1].figures, figures(1_130, &moved, [935, 935, 0, 0]));
    assert_eq!(report(&app, "2026-11-01", "2026-12-01", "").await, []);
}

async fn rows_by_account_or_by_metadata_add_up_to_the_currencys(app: TestApp) {
    two_months(&app).await;
    let closings = async |by| {
        let rows = report(&app, "2027-01-01", "2027-02-01", by).await;
        let shown = |it: Row| format!("{} {:?} {}", it.currency, it.group, it.figures.closing);
        Vec::from_iter(rows.into_iter().map(shown)).join(", ").replace('"', "")
    };

    assert_eq!(
        closings("account").await,
        "JPY Some(yuki) 0, USD Some(alice) 750, USD Some(bob) 180, USD Some(carol) 5"
    );
    assert_eq!(
        closings("metadata.plan").await,
        "JPY Some(gold) 0, USD None 185, USD Some(gold) 750"
    );
}

async fn a_period_that_has_ended_is_the_same_whatever_happens_later_or_meanwhile(app: TestApp) {
    app.fund("alice", 10_000).await;
    let paid = app.pay("order", "alice", 500).await;
    app.clock.advance(10 * DAY);
    let by_account = || report(&app, "2026-12-01", "2027-01-01", "account");
    let first = by_account().await;

    let later = async {
        let refunds = format!("/api/payments/{}/refunds", paid.id());
        app.settle(&refunds, "back", json!({})).await.expect(201);
        app.fund("bob", 7).await;
        for number in 0..2 * ITEMS_PER_PAGE {
            app.settle("/api/payments", &format!("{number}"), usd("alice", 1)).await.expect(201);
        }
    };
    let meanwhile = async {
        for _ in 0..20 {
            assert_eq!(by_account().await, first);
        }
    };
    tokio::join!(later, meanwhile);

    assert_eq!((first[0].figures.closing, by_account().await), (9_500, first));
}

async fn a_record_at_the_boundary_is_in_the_later_period(app: TestApp) {
    app.fund("alice", 100).await;
    let paid = app.pay("order", "alice", 30).await;
    let at =
        app.service.record(paid.id().parse().unwrap()).await.unwrap().unwrap().entry.created_at;
    app.clock.advance(DAY);

    let before = between(&app, [Timestamp::EPOCH, at], "").await.unwrap();
    let after = between(&app, [at, Timestamp::MAX], "").await.unwrap();

    assert_eq!(before[0].figures.closing, 100);
    assert_eq!(after[0].figures, figures(100, &[(Kind::Debit, -30)], [70, 70, 0, 0]));
}

async fn granted_credit_is_never_more_than_is_owed(app: TestApp) {
    app.fund("alice", 0).await;
    grant(&app, "alice", 100, 30).await;
    app.settle("/api/holds", "all", usd("alice", 100)).await.expect(201);
    adjust(&app, "alice", -60).await;

    let Figures { owed, granted, .. } = december(&app).await.unwrap()[0].figures;
    assert_eq!((owed, granted), (40, 40));
}

async fn a_cash_debt_is_overdrawn_beside_grants_that_are_owed(app: TestApp) {
    app.fund("alice", 0).await;
    app.fund("bob", 0).await;
    grant(&app, "alice", 100, 30).await;
    let sent =
        json!({"from": "alice", "to": "bob", "amount": 90, "currency": "USD", "overdraw": true});
    app.settle("/api/transfers", "sent", sent).await.expect(201);

    let Figures { owed, overdrawn, granted, .. } = december(&app).await.unwrap()[0].figures;
    assert_eq!((owed, overdrawn, granted), (190, -90, 100));
}

async fn only_rows_that_are_summed_over_accounts_are_limited(app: TestApp) {
    for number in 0..=MOST_GROUPS {
        let id = number.to_string();
        app.open(json!({"id": id, "currency": "USD", "metadata": {"id": id}})).await.expect(201);
    }
    let always = [Timestamp::EPOCH, Timestamp::MAX];

    let refused = between(&app, always, "metadata.id").await;
    assert!(matches!(refused, Err(ReportError::TooManyGroups)), "{refused:?}");
    assert_eq!(between(&app, always, "account").await.unwrap().len(), MOST_GROUPS + 1);
}

on_every_store!(
    opening_and_movements_make_the_closing_which_opens_the_next_period,
    rows_by_account_or_by_metadata_add_up_to_the_currencys,
    a_period_that_has_ended_is_the_same_whatever_happens_later_or_meanwhile,
    a_record_at_the_boundary_is_in_the_later_period,
    granted_credit_is_never_more_than_is_owed,
    a_cash_debt_is_overdrawn_beside_grants_that_are_owed,
    only_rows_that_are_summed_over_accounts_are_limited,
);

#[tokio::test(start_paused = true)]
async fn a_commit_that_is_dated_in_the_period_and_lands_after_it_is_waited_for() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(900)));

    let (_, rows) = tokio::join!(app.pay("order", "alice", 30), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        between(&app, [Timestamp::EPOCH, app.clock.now()], "").await.unwrap()
    });

    assert_eq!(rows[0].figures.closing, 70);
}

#[tokio::test(start_paused = true)]
async fn an_index_that_lags_or_an_account_that_disagrees_gives_no_figures() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    let behind = Fault::Answer(Reply { status: 200, body: json!({"Items": []}).to_string() });

    tap.once("Query", behind.clone());
    assert_eq!(december(&app).await.unwrap()[0].figures.closing, 100);

    tap.always("Query", behind);
    let short = december(&app).await;
    assert!(
        matches!(
            short,
            Err(ReportError::Read(ReadError::Gap(Gap::Incomplete { found: 0, posted: 1, .. })))
        ),
        "{short:?}"
    );

    tap.heal();
    let mut account = tap.items("accounts").remove(0);
    account["balance"]["N"] = "7".into();
    tap.put("accounts", &account);
    assert!(matches!(
        december(&app).await,
        Err(ReportError::Read(ReadError::Gap(Gap::Unbalanced(_))))
    ));
}

#[tokio::test(start_paused = true)]
async fn a_period_that_has_not_ended_holds_both_sides_of_a_transfer_that_is_under_way() {
    let (app, tap) = TestApp::tapped().await;
    for account in ["alice", "bob"] {
        app.fund(account, 1_000).await;
    }
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(300)));
    // One history is read before the commit lands, and the other after it.
    tap.once("Query", Fault::Delay(Duration::from_millis(600)));
    let sent = json!({"from": "alice", "to": "bob", "amount": 300, "currency": "USD"});

    let (_, rows) = tokio::join!(app.settle("/api/transfers", "sent", sent), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        between(&app, [Timestamp::EPOCH, Timestamp::MAX], "account").await.unwrap()
    });

    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.figures.closing)), [700, 1_300]);
}
