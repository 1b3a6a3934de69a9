//! The parked table, and the sweep that works through it.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{payment, refund};
use super::payloads::with;
use super::support::Hook;
use crate::clock::Clock;
use crate::jobs::sweep::sweep;
use crate::ledger::{KeySpace, ParkedId};
use crate::store::FORMAT;
use crate::store::Parked;
use crate::telemetry::Metric;
use crate::testing::{Fault, TestApp, on_every_store};

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn row(app: &TestApp, number: u32, event: &Value) -> Parked {
    let now = app.clock.now();
    Parked {
        id: ParkedId::of(&[&number.to_be_bytes()]),
        source: "hook".to_owned(),
        reason: "it's \"é\"".to_owned(),
        account: None,
        event: event.to_string(),
        body: String::new(),
        parked_at: now,
        next_try: now,
        tries: 0,
    }
}

fn counted(app: &TestApp, metric: Metric) -> u64 {
    app.protocol.metrics.drain().get(&metric).copied().unwrap_or(0)
}

async fn a_row_is_parked_once_and_cannot_be_written_back_to_life(app: TestApp) {
    let (store, first) = (&app.protocol.store, row(&app, 1, &json!({})));
    let later =
        Parked { reason: "new".to_owned(), next_try: app.clock.now(), tries: 1, ..first.clone() };

    assert!(store.park(&first).await.unwrap());
    assert!(!store.park(&later).await.unwrap());
    assert_eq!(store.parked(first.id).await.unwrap().as_ref(), Some(&first));

    store.repark(&later).await.unwrap();
    assert_eq!(store.parked(first.id).await.unwrap().as_ref(), Some(&later));

    for _ in 0..2 {
        store.unpark(first.id).await.unwrap();
        store.repark(&later).await.unwrap();
    }
    assert_eq!(store.parked(first.id).await.unwrap(), None);
}

async fn due_rows_come_earliest_first_through_every_page(app: TestApp) {
    let store = &app.protocol.store;
    let mut rows: Vec<_> = (0..12).map(|number| row(&app, number, &json!({}))).collect();
    for row in &rows {
        store.park(row).await.unwrap();
    }
    rows[0].next_try = app.clock.now();
    rows[1].next_try = app.clock.now().plus(DAY);
    for row in &rows[..2] {
        store.repark(row).await.unwrap();
    }

    let (mut due, mut after) = (Vec::new(), None);
    loop {
        let page = store.due_parked(app.clock.now(), after, 5).await.unwrap();
        due.extend(page.items);
        let Some(next) = page.next else { break };
        after = Some(next);
    }
    assert_eq!(due, rows[2..].iter().chain(&rows[..1]).map(|row| row.id).collect::<Vec<_>>());
    assert_eq!(Hook::on(&app, "stripe", json!({})).parked().await.len(), 12);
}

async fn an_event_is_stuck_after_a_quarter_of_an_hour_until_its_account_opens(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    for _ in 0..2 {
        hook.expect(&payment("pi_1", Some("alice"), 1_000), "parked").await;
    }
    assert_eq!(counted(&app, Metric::EventsParked), 1);

    for (wait, stuck) in [(14 * MINUTE, 0), (MINUTE, 1), (100 * DAY, 1)] {
        app.clock.advance(wait);
        assert_eq!(hook.sweep().await.events_waiting, 1);
        assert_eq!(counted(&app, Metric::EventsStuck), stuck);
    }
    app.fund("alice", 0).await;
    assert_eq!(hook.sweep().await.events_cleared, 1);
    assert_eq!(app.list("/api/payments?account=alice").await[0]["created_by"], "hook");
}

async fn under_ignore_only_a_return_without_its_payment_is_quiet_and_is_dropped(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"unreferenced": "ignore"})).await;
    hook.expect(&payment("pi_shop", None, 1_000), "ignored").await;
    hook.expect(&refund("re_1", "pi_shop", 300, "succeeded"), "parked").await;
    let in_euros = with(refund("re_2", "pi_1", 1, "succeeded"), "/data/object/currency", "eur");
    hook.expect(&in_euros, "parked").await;
    assert_eq!(counted(&app, Metric::EventsParked), 0);
    hook.expect(&payment("pi_1", Some("alice"), 1_000), "applied").await;

    for (wait, expected) in [(89 * DAY, (2, 1, 0)), (MINUTE, (1, 1, 0)), (DAY, (1, 1, 1))] {
        app.clock.advance(wait);
        let report = hook.sweep().await;
        assert_eq!((report.events_waiting, report.events_stuck, report.events_dropped), expected);
    }
    assert!(hook.parked().await[0].reason.contains("no share"));
}

/// Rows outlive releases, so this is the stored form of version 1, and must never be edited.
async fn a_row_of_version_1_is_applied_and_a_later_version_is_kept(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let key = |name: &str| json!({"space": "provider:stripe", "name": name});
    let report = |id| json!({"id": id, "occurred_at": 1_700_000_000_000_000_i64});
    let usd = |amount| json!({"amount": amount, "currency": "USD/2"});
    let deposit = KeySpace::provider("stripe").key("paid:pi_1").record_id();
    let returned = |id, amount| {
        let operation = json!({"report": report(id), "kind": "provider_refund",
            "deposit": deposit, "returned": usd(amount)});
        json!({"returned": {"operation": operation, "may_be_foreign": false, "shares_key": false}})
    };
    let facts = [
        (
            "paid:pi_1",
            json!({"paid": {"report": report("pi_1"), "account": "alice",
            "collected": usd(1_200), "credit": {"part": 1_000}}}),
        ),
        ("refund:re_1", returned("re_1", 600)),
        ("refund:re_2", returned("re_2", 120)),
        (
            "undo:refund:re_2",
            json!({"undone": {"report": report("re_2"),
            "undoes": key("refund:re_2"), "kind": "provider_refund", "regained": usd(120)}}),
        ),
    ];
    for (number, (name, effect)) in (0..).zip(facts) {
        let fact = json!({"key": key(name), "effect": effect, "requires": null, "held": null});
        let stored = row(&app, number, &json!({"version": 1, "fact": fact}));
        let stored = Parked {
            body: r#"{"payment_intent": "pi_1", "and then it is cut"#.to_owned(),
            ..stored
        };
        app.protocol.store.park(&stored).await.unwrap();
    }
    let newer = row(&app, 9, &json!({"version": FORMAT + 1, "fact": "anything"}));
    app.protocol.store.park(&newer).await.unwrap();

    let reports = [sweep(&app.service).await, sweep(&app.service).await, sweep(&app.service).await];
    let cleared: u64 = reports.iter().map(|report| report.events_cleared).sum();
    assert_eq!((cleared, reports[0].errors, hook.balance().await), (4, 1, 500));
    assert_eq!(hook.parked().await[0].event, newer.event);
}

#[tokio::test(start_paused = true)]
async fn an_event_that_cannot_be_parked_gets_a_5xx() {
    let (app, tap) = TestApp::tapped().await;
    let hook = Hook::on(&app, "stripe", json!({}));
    tap.always("PutItem", Fault::LoseRequest);

    hook.deliver(&payment("pi_1", None, 1_000)).await.expect_problem(503, "unavailable");
}

on_every_store!(
    a_row_is_parked_once_and_cannot_be_written_back_to_life,
    due_rows_come_earliest_first_through_every_page,
    an_event_is_stuck_after_a_quarter_of_an_hour_until_its_account_opens,
    under_ignore_only_a_return_without_its_payment_is_quiet_and_is_dropped,
    a_row_of_version_1_is_applied_and_a_later_version_is_kept,
);
