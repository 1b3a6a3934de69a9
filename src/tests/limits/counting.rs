//! What is counted, and what gives room back.

use futures_util::future::join_all;

use super::*;
use crate::jobs::sweep::sweep;
use crate::testing::{COMMIT, Fault, on_every_store};

on_every_store!(
    twenty_first_requests_from_two_processes_get_just_the_default,
    a_spender_is_counted_before_it_has_a_limit_and_a_replay_is_not,
    a_hold_counts_through_its_extension_captures_and_refund,
    a_hold_that_is_released_or_expires_gives_its_room_back,
    a_lowered_limit_keeps_the_count_and_lets_open_holds_be_captured,
    overdraw_passes_limits_and_counts,
    the_whole_account_is_counted_from_its_first_limit,
    what_is_not_spending_is_not_counted,
    a_batch_of_a_thousand_spenders_keeps_each_to_the_default,
    totals_go_by_spender,
);

async fn twenty_first_requests_from_two_processes_get_just_the_default(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 300})).await;
    let processes = [Org(app.grouping()), org.other_process()];
    let ask = async |number: usize| {
        let path = if number % 4 < 2 { "/api/payments" } else { "/api/holds" };
        processes[number % 2].post(path, by(&[MEMBER], 100)).await.status
    };

    let mut statuses = join_all((0..20).map(ask)).await;

    statuses.sort_unstable();
    assert_eq!(statuses, [[201; 3].as_slice(), &[402; 17]].concat());
    assert_eq!(org.events().await.len(), 1);
    org.expect_left_today(MEMBER, 0).await;
    org.expect_left_today("member:8", 300).await;
}

async fn a_spender_is_counted_before_it_has_a_limit_and_a_replay_is_not(app: TestApp) {
    let org = Org::new(&app).await;
    let paid = app.post("/api/payments", "one", by(&[MEMBER, "key:a1"], 70)).await.expect(201);
    assert_eq!(paid.body["spenders"], json!([MEMBER, "key:a1"]));

    assert!(app.post("/api/payments", "one", by(&["key:a1", MEMBER], 70)).await.is_replay());
    let other = app.post("/api/payments", "one", by(&[MEMBER], 70)).await.expect(422);
    assert_eq!(other.body["field"], "spenders");
    org.pay(&[MEMBER], 10_000).await.expect_problem(402, "insufficient_funds");
    assert_eq!(org.used("key:a1").await, [0, 70, 70, 70, 70]);
    org.limit(MEMBER, json!({"day": 100})).await;
    org.expect_left_today(MEMBER, 30).await;
}

async fn a_hold_counts_through_its_extension_captures_and_refund(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    let hold = org.hold(&[MEMBER], 60).await.expect(201);
    let declined = org.on(&hold, "extend", json!({"amount": 41})).await;
    assert_eq!(declined.expect(402).body["payment"]["spenders"], json!([MEMBER]));
    org.on(&hold, "extend", json!({"amount": 40})).await.expect(201);
    org.on(&hold, "extend", json!({"expires_in": 900_000})).await.expect(201);
    assert_eq!(org.used(MEMBER).await, [100, 0, 0, 0, 0]);

    let part = org.on(&hold, "capture", json!({"amount": 30, "final": false})).await.expect(201);
    assert_eq!(org.used(MEMBER).await, [70, 30, 30, 30, 30]);
    org.on(&hold, "capture", json!({"amount": 20})).await.expect(201);
    assert_eq!(org.refund(&part, 5).await.body["spenders"], json!([MEMBER]));
    assert_eq!(org.used(MEMBER).await, [0, 45, 45, 45, 45]);
    org.expect_left_today(MEMBER, 55).await;
}

async fn a_hold_that_is_released_or_expires_gives_its_room_back(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    let released = org.hold(&[MEMBER], 30).await.expect(201);
    org.hold(&[MEMBER], 70).await.expect(201);
    org.on(&released, "release", json!({})).await.expect(201);
    org.on(&released, "release", json!({})).await.expect(402);
    org.expect_left_today(MEMBER, 30).await;

    org.wait(8);
    assert_eq!(sweep(&app.service).await.holds_expired, 1);
    org.expect_left_today(MEMBER, 100).await;
}

async fn a_lowered_limit_keeps_the_count_and_lets_open_holds_be_captured(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    org.pay(&[MEMBER], 40).await.expect(201);
    let hold = org.hold(&[MEMBER], 50).await.expect(201);

    org.limit(MEMBER, json!({"day": 0})).await;
    org.expect_left_today(MEMBER, 0).await;
    org.on(&hold, "capture", json!({})).await.expect(201);
    org.limit(MEMBER, json!({})).await;
    org.limit(MEMBER, json!({"day": 95})).await;
    org.expect_left_today(MEMBER, 5).await;
}

async fn overdraw_passes_limits_and_counts(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    let hold = org.hold(&[MEMBER], 10).await.expect(201);
    let mut incurred = by(&[MEMBER], 150);
    incurred["overdraw"] = true.into();
    org.post("/api/payments", incurred).await.expect(201);
    org.on(&hold, "capture", json!({"amount": 25, "overdraw": true})).await.expect(201);
    assert_eq!(org.used(MEMBER).await, [0, 175, 175, 175, 175]);
    org.expect_left_today(MEMBER, 0).await;
}

async fn the_whole_account_is_counted_from_its_first_limit(app: TestApp) {
    let org = Org::new(&app).await;
    let earlier = org.pay(&[MEMBER], 500).await.expect(201);
    let hold = org.hold(&[], 30).await.expect(201);
    // It has found the account plain, and would take the shortcut.
    let unaware = org.other_process();
    unaware.pay(&[], 1).await.expect(201);

    org.limit("account", json!({"day": 100})).await;
    unaware.pay(&[], 71).await.expect_problem(402, "limit_exceeded");
    let later = org.pay(&[MEMBER], 50).await.expect(201);
    org.refund(&earlier, 500).await;
    org.refund(&later, 10).await;
    assert_eq!(org.used("account").await, [30, 40, 40, 40, 40]);
    org.on(&hold, "capture", json!({"amount": 20})).await.expect(201);

    org.limit("account", json!({})).await;
    org.pay(&[], 15).await.expect(201);
    org.limit("account", json!({"day": 100})).await;
    org.expect_left_today("account", 25).await;
}

async fn what_is_not_spending_is_not_counted(app: TestApp) {
    let org = Org::limiting(&app, "account", json!({"day": 0})).await;
    app.fund("bob", 0).await;
    let transfer = json!({"from": "org", "to": "bob", "amount": 5, "currency": "USD"});
    let mut escrow = usd("org", 5);
    escrow["cash_only"] = true.into();
    let fee = json!({"account": "org", "amount": -5, "currency": "USD", "description": "Fee"});

    org.post("/api/transfers", transfer).await.expect(201);
    org.post("/api/withdrawals", usd("org", 5)).await.expect(201);
    org.refund(&org.post("/api/adjustments", fee).await.expect(201), 5).await;
    let escrow = org.post("/api/holds", escrow).await.expect(201);
    org.on(&escrow, "extend", json!({"amount": 5})).await.expect(201);
    assert_eq!(org.used("account").await, [0; 5]);
    org.on(&escrow, "capture", json!({"legs": [{"to": "bob", "amount": 5}]})).await.expect(201);
    assert_eq!(org.used("account").await, [0; 5]);
    org.expect_left_today("account", 0).await;
}

async fn a_batch_of_a_thousand_spenders_keeps_each_to_the_default(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 3})).await;
    let operation = |number: i64| {
        let mut body = by(&[&format!("member:{number}")], 1 + number % 4);
        (body["type"], body["idempotency_key"]) = ("payment".into(), number.to_string().into());
        body
    };

    // A slow store can run out of time, and a client then sends again what got 503.
    let mut statuses = vec![503; 1_000];
    for _ in 0..30 {
        let unknown = (0..).zip(&mut statuses).filter(|(_, status)| **status == 503);
        let (numbers, unknown): (Vec<_>, Vec<_>) = unknown.unzip();
        if numbers.is_empty() {
            break;
        }
        let batch = json!({"operations": Vec::from_iter(numbers.into_iter().map(operation))});
        let answer = app.call("POST", "/api/batches", &[], batch.to_string()).await.expect(200);
        for (status, result) in unknown.into_iter().zip(answer.body["results"].as_array().unwrap())
        {
            *status = result["status"].as_u64().unwrap();
        }
    }

    assert_eq!(statuses, [201, 201, 201, 402].repeat(250));
    assert_eq!(app.balance("org").await, 10_000 - 250 * 6);
    assert_eq!(app.list("/api/accounts/org/limits?limit=200").await.len(), 1_001);
    org.expect_left_today("member:997", 1).await;
}

async fn totals_go_by_spender(app: TestApp) {
    let org = Org::new(&app).await;
    let paid = org.pay(&["key:a:1", MEMBER], 30).await.expect(201);
    org.refund(&paid, 10).await;
    org.on(&org.hold(&["member:8"], 50).await, "capture", json!({"amount": 5})).await.expect(201);

    let totals = app.list("/api/accounts/org/totals?group_by=spender.member,spender.key").await;

    let total = |member: Value, key: Value, count: u8, change: i64| {
        let group = json!({"spender.member": member, "spender.key": key});
        json!({"group": group, "count": count, "balance_change": change})
    };
    let expected = [
        total(Value::Null, Value::Null, 1, 10_000),
        total("7".into(), "a:1".into(), 2, -20),
        total("8".into(), Value::Null, 1, -5),
    ];
    assert_eq!(totals, expected);
}

#[tokio::test(start_paused = true)]
async fn a_lost_reply_counts_once_and_a_failing_store_lets_nothing_through() {
    let (app, tap) = TestApp::tapped().await;
    let org = Org::limiting(&app, MEMBER, json!({"day": 100})).await;
    tap.once(COMMIT, Fault::LoseReply);
    org.pay(&[MEMBER], 30).await.expect(201);

    for operation in ["BatchGetItem", COMMIT] {
        tap.always_with(operation, "side-rows", Fault::LoseRequest);
        let other = org.other_process().0;
        other.post("/api/payments", operation, by(&[MEMBER], 1)).await.expect(503);
        tap.heal();
    }

    assert_eq!(app.balance("org").await, 9_970);
    org.expect_left_today(MEMBER, 70).await;
}
