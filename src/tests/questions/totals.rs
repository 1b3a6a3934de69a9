//! Adding up an account's records.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::DAY;
use crate::ledger::Minor;
use crate::service::MOST_GROUPS;
use crate::testing::{Fault, TestApp, on_every_store, usd};

const TOTALS: &str = "/api/accounts/alice/totals";

async fn pay(app: &TestApp, key: &str, amount: i64, metadata: Value) {
    let mut payment = usd("alice", amount);
    payment["metadata"] = metadata;
    app.settle("/api/payments", key, payment).await.expect(201);
}

/// Pays 1 for each of these sets of metadata.
async fn pay_many(app: &TestApp, metadata: impl Iterator<Item = Value>) {
    let payment = |(number, metadata): (usize, Value)| {
        json!({"type": "payment", "idempotency_key": format!("call-{number}"), "account": "alice",
            "amount": 1, "currency": "USD", "metadata": metadata})
    };
    let batch = json!({"operations": Vec::from_iter(metadata.enumerate().map(payment))});
    let results = app.post("/api/batches", "unused", batch).await.expect(200).body;
    assert!(results["results"].as_array().unwrap().iter().all(|it| it["status"] == 201));
}

/// Each group as JSON, with its count and its sum over all pages.
async fn added_up(app: &TestApp, query: &str) -> Vec<(Value, i64, i64)> {
    let mut sums = BTreeMap::new();
    for row in app.list(&format!("{TOTALS}?{query}")).await {
        let sum = sums.entry(row["group"].to_string()).or_insert((row["group"].clone(), 0, 0));
        sum.1 += row["count"].as_i64().unwrap();
        sum.2 += row["balance_change"].as_i64().unwrap();
    }
    sums.into_values().collect()
}

async fn records_that_changed_the_balance_add_up_by_day_month_kind_and_metadata(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 5).await;
    pay(&app, "a", 10, json!({"model": "big", "team": "x"})).await;
    pay(&app, "b", 20, json!({"model": "big"})).await;
    app.pay("declined", "alice", 9_999).await.expect(402);
    app.amend("alice", json!({"overdraft_limit": 1})).await.expect(200);
    app.clock.advance(7 * DAY);
    pay(&app, "c", 40, json!({"model": ""})).await;
    let hold = app.settle("/api/holds", "hold", usd("alice", 100)).await;
    app.settle(&format!("/api/holds/{}/capture", hold.id()), "d", json!({"amount": 80})).await;

    let whole = json!({"data": [{"group": {}, "count": 5, "balance_change": 850}],
        "next_cursor": null});
    assert_eq!(app.get(TOTALS).await.expect(200).body, whole);
    assert_eq!(
        added_up(&app, "group_by=month,kind").await,
        [
            (json!({"month": "2026-12", "kind": "debit"}), 2, -30),
            (json!({"month": "2027-01", "kind": "debit"}), 2, -120),
            (json!({"month": "2026-12", "kind": "deposit"}), 1, 1_000),
        ]
    );
    let group = |day, model: Value, team: Value| json!({"day": day, "metadata.model": model, "metadata.team": team});
    assert_eq!(
        added_up(&app, "group_by=metadata.team,day,metadata.model").await,
        [
            (group("2026-12-25", json!("big"), json!("x")), 1, -10),
            (group("2026-12-25", json!("big"), Value::Null), 1, -20),
            (group("2026-12-25", Value::Null, Value::Null), 1, 1_000),
            (group("2027-01-01", json!(""), Value::Null), 1, -40),
            (group("2027-01-01", Value::Null, Value::Null), 1, -80),
        ]
    );
    assert_eq!(added_up(&app, "from=2027-01-01").await, [(json!({}), 2, -120)]);
    assert_eq!(added_up(&app, "to=2027-01-01").await, [(json!({}), 3, 970)]);
    assert_eq!(added_up(&app, "from=2026-12-26&to=2026-12-27").await, []);
    app.get("/api/accounts/nobody/totals").await.expect_problem(404, "account_not_found");
}

async fn a_day_ends_at_midnight_in_utc(app: TestApp) {
    app.fund("alice", 1_000).await;
    // From 09:30 to 23:30, and then to 00:30.
    for (key, hours) in [("late", 14), ("early", 1)] {
        app.clock.advance(Duration::from_secs(hours * 60 * 60));
        pay(&app, key, 1, json!({})).await;
    }

    let days = [(json!({"day": "2026-12-25"}), 2, 999), (json!({"day": "2026-12-26"}), 1, -1)];
    assert_eq!(added_up(&app, "group_by=day").await, days);
}

async fn days_and_dates_are_in_the_accounts_zone_or_the_one_that_is_asked_for(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.amend("alice", json!({"time_zone": "America/New_York"})).await.expect(200);
    // The clocks there go forward on 14 March, whose midnights are at 05:00 and 04:00 in UTC.
    for (time, amount) in [
        ("03-14T04:59", 1),
        ("03-14T05:00", 2),
        ("03-15T03:59", 4),
        ("03-15T04:00", 8),
        ("03-31T18:30", 16),
    ] {
        let time: crate::clock::Timestamp = format!("2027-{time}:00Z").parse().unwrap();
        app.clock.advance(time.since(app.service.clock().now()));
        pay(&app, &amount.to_string(), amount, json!({})).await;
    }
    let day = |day: &str, count, sum| (json!({"day": format!("2027-03-{day}")}), count, sum);

    let march = "group_by=day&from=2027-03-01&to=2027-03-16";
    assert_eq!(added_up(&app, march).await, [day("13", 1, -1), day("14", 2, -6), day("15", 1, -8)]);
    assert_eq!(added_up(&app, "from=2027-03-14&to=2027-03-15").await, [(json!({}), 2, -6)]);
    assert_eq!(
        added_up(&app, &format!("{march}&time_zone=UTC")).await,
        [day("14", 2, -3), day("15", 2, -12)]
    );
    assert_eq!(
        added_up(&app, "group_by=month&from=2027-03-15T04:00:00Z&time_zone=Asia/Kolkata").await,
        [(json!({"month": "2027-03"}), 1, -8), (json!({"month": "2027-04"}), 1, -16)]
    );
    let refused = app.get(&format!("{TOTALS}?time_zone=Mars")).await.expect(400);
    assert_eq!(refused.body["field"], "time_zone");
}

async fn any_text_is_a_key_or_a_value_and_all_five_keys_count(app: TestApp) {
    app.fund("alice", 0).await;
    let metadata = json!({"a'\"{": "NULL", "é.b": "{,}\\", "0": "zero", "NULL": "n", "e": "'; --"});
    let mut deposit = usd("alice", 7);
    deposit["metadata"] = metadata.clone();
    app.settle("/api/deposits", "odd", deposit).await.expect(201);

    let pairs = metadata.as_object().unwrap().iter();
    let group: BTreeMap<_, _> = pairs.map(|(key, it)| (format!("metadata.{key}"), it)).collect();
    let names = Vec::from_iter(group.keys().cloned()).join(",");
    let names = String::from_iter(form_urlencoded::byte_serialize(names.as_bytes()));
    assert_eq!(added_up(&app, &format!("group_by={names}")).await, [(json!(group), 1, 7)]);
}

async fn a_long_period_comes_in_pages_that_add_up(app: TestApp) {
    app.fund("alice", 1_000).await;
    pay_many(&app, (0..150).map(|number| json!({"model": (number % 2).to_string()}))).await;

    let first = app.get(&format!("{TOTALS}?group_by=kind")).await.expect(200).body;
    let cursor = first["next_cursor"].as_str().unwrap();
    let model = |name: Value| json!({"metadata.model": name});
    assert_eq!(
        added_up(&app, "group_by=metadata.model").await,
        [
            (model(json!("0")), 75, -75),
            (model(json!("1")), 75, -75),
            (model(Value::Null), 1, 1_000)
        ]
    );
    for other in ["group_by=day", "group_by=kind&from=2026-12-01"] {
        let refused = app.get(&format!("{TOTALS}?{other}&cursor={cursor}")).await.expect(400);
        assert_eq!(refused.body["field"], "cursor");
    }
}

async fn a_stretch_of_declines_ends_no_list(app: TestApp) {
    app.fund("alice", 10).await;
    for number in 0..16 {
        app.pay(&format!("declined-{number}"), "alice", 11).await.expect(402);
    }
    pay(&app, "paid", 3, json!({})).await;

    assert_eq!(added_up(&app, "").await, [(json!({}), 2, 7)]);
}

async fn a_total_may_pass_the_limit_of_a_balance(app: TestApp) {
    let most = Minor::MAX.get();
    app.fund("alice", most).await;
    pay(&app, "all", most, json!({})).await;
    app.settle("/api/deposits", "again", usd("alice", most)).await.expect(201);

    assert_eq!(added_up(&app, "group_by=kind").await[1], (json!({"kind": "deposit"}), 2, 2 * most));
}

async fn too_many_groups_or_too_much_text_is_refused(app: TestApp) {
    app.fund("alice", 1_000).await;
    let long = |number| format!("{number:0500}");
    let metadata = |number: usize| json!({"call": number.to_string(), "a": long(number / 4), "b": long(0), "c": long(0)});
    pay_many(&app, (0..MOST_GROUPS).map(metadata)).await;

    for (query, cause) in [
        ("metadata.call", format!("more than {MOST_GROUPS} groups")),
        ("metadata.a,metadata.b,metadata.c", "bytes of text".to_owned()),
    ] {
        let refused = app.get(&format!("{TOTALS}?group_by={query}")).await;
        let refused = refused.expect_problem(400, "invalid_request").body;
        assert_eq!(refused["field"], "group_by");
        assert!(refused["detail"].as_str().unwrap().contains(&cause), "{refused}");
    }
    assert_eq!(added_up(&app, "group_by=metadata.a").await.len(), MOST_GROUPS / 4 + 1);
}

on_every_store!(
    records_that_changed_the_balance_add_up_by_day_month_kind_and_metadata,
    a_day_ends_at_midnight_in_utc,
    days_and_dates_are_in_the_accounts_zone_or_the_one_that_is_asked_for,
    any_text_is_a_key_or_a_value_and_all_five_keys_count,
    a_long_period_comes_in_pages_that_add_up,
    a_stretch_of_declines_ends_no_list,
    a_total_may_pass_the_limit_of_a_balance,
    too_many_groups_or_too_much_text_is_refused,
);

#[tokio::test(start_paused = true)]
async fn the_work_follows_the_period_and_is_bounded_by_count_and_by_time() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    pay_many(&app, (0..150).map(|_| json!({}))).await;
    app.clock.advance(DAY);
    pay(&app, "today", 5, json!({})).await;
    let calls_for = async |query: &str| {
        tap.take_calls();
        app.get(&format!("{TOTALS}?{query}")).await.expect(200);
        tap.take_operations()
    };

    assert_eq!(calls_for("from=2026-12-26&time_zone=UTC").await, ["Query"]);
    assert_eq!(calls_for("from=2026-12-26").await, ["GetItem", "Query"]);
    assert_eq!(calls_for("").await, ["Query"; 10]);

    tap.always("Query", Fault::Delay(Duration::from_millis(900)));
    assert_eq!(calls_for("").await, ["Query"; 3]);
    assert_eq!(added_up(&app, "").await, [(json!({}), 152, 845)]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_query_names_its_parameter() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let six_keys = Vec::from_iter((0..6).map(|key| format!("metadata.{key}"))).join(",");
    for (query, field) in [
        ("group_by=week", "group_by"),
        ("group_by=day,", "group_by"),
        ("group_by=day,day", "group_by"),
        ("group_by=metadata.", "group_by"),
        ("group_by=metadata.%00", "group_by"),
        (&format!("group_by=metadata.{}", "k".repeat(41)), "group_by"),
        (&format!("group_by={six_keys}"), "group_by"),
        ("from=December", "from"),
        ("from=2026-12-01&to=2026-12-01", "to"),
        ("cursor=x", "cursor"),
        ("kind=debit", "kind"),
    ] {
        let refused = app.get(&format!("{TOTALS}?{query}")).await.expect(400);
        assert_eq!(refused.body["field"], field, "{query}");
    }
}
