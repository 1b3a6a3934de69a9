//! The revenue of a period, from deposits and allowances that have prices.

use std::time::Duration;

use serde_json::{Value, json};

use super::DAY;
use crate::clock::{Clock, Timestamp};
use crate::jobs::revenue::{Figures, Grouping, Revenue, Row, Unpriced};
use crate::jobs::sweep::sweep;
use crate::testing::{Answer, TestApp, on_every_store, usd};

async fn rows(app: &TestApp, [from, to]: [Timestamp; 2], rows: Grouping) -> (Vec<Row>, Unpriced) {
    app.clock.advance(Duration::from_secs(20));
    let (mut revenue, mut all) = (Revenue::start(&app.service, from..to, rows).await, Vec::new());
    while let Some(more) = revenue.next(&|_| ()).await.unwrap() {
        all.extend(more);
    }
    all.sort_by_key(|row| row.account.clone());
    (all, revenue.unpriced)
}

/// Each row as its account, its currency and those figures that are not zero.
async fn shown(app: &TestApp, period: [Timestamp; 2], by_account: bool) -> String {
    let row = |Row { account, currency, figures, .. }: Row| {
        let Figures { opening, sold, recognised, breakage, returned, moved, tax } = figures;
        let names = "opening sold recognised breakage returned moved closing tax".split(' ');
        let sums = [opening, sold, recognised, breakage, returned, moved, figures.closing(), tax];
        let named = names
            .zip(sums)
            .filter(|(_, sum)| *sum != 0)
            .map(|(name, sum)| format!(" {name} {sum}"));
        let account = account.map(|id| format!("{id} ")).unwrap_or_default();
        format!("{account}{currency}{}", String::from_iter(named))
    };
    let (rows, _) = rows(app, period, Grouping { by_account, by_day: None }).await;
    Vec::from_iter(rows.into_iter().map(row)).join("; ")
}

pub(crate) async fn between(app: &TestApp, from: Timestamp, to: Timestamp) -> String {
    shown(app, [from, to], false).await
}

pub(crate) async fn so_far(app: &TestApp) -> String {
    between(app, Timestamp::EPOCH, app.clock.now()).await
}

async fn post(app: &TestApp, path: &str, body: Value) -> Answer {
    app.settle(&format!("/api/{path}"), &app.service.new_request_id("key"), body).await.expect(201)
}

fn credits(account: &str, amount: i64) -> Value {
    json!({"account": account, "amount": amount, "currency": "CREDIT/0"})
}

fn price(amount: i64) -> Value {
    json!({"amount": amount, "currency": "USD"})
}

async fn open(app: &TestApp, id: &str) {
    app.open(json!({"id": id, "currency": "CREDIT/0", "overdraft_limit": 1_000})).await.expect(201);
}

async fn sell(app: &TestApp, amount: i64, price: Value, grant: Value) -> Answer {
    let mut deposit = credits("alice", amount);
    (deposit["price"], deposit["grant"]) = (price, grant);
    post(app, "deposits", deposit).await
}

async fn spend(app: &TestApp, amount: i64) -> Answer {
    post(app, "payments", credits("alice", amount)).await
}

async fn refund(app: &TestApp, payment: &Answer) {
    post(app, &format!("payments/{}/refunds", payment.id()), json!({})).await;
}

async fn set_plan(app: &TestApp, plan: Value) -> Value {
    app.call("PUT", "/api/accounts/alice/allowances/plan", &[], plan.to_string())
        .await
        .expect(200)
        .body
}

async fn a_pack_is_recognised_as_it_is_used_and_its_rest_is_breakage(app: TestApp) {
    open(&app, "alice").await;
    let taxed = json!({"amount": 1_200, "currency": "USD", "tax": 200});
    let pack = sell(&app, 3, taxed.clone(), json!({"expires_in": 10 * DAY.as_secs()})).await;
    assert_eq!(pack.body["price"], taxed);
    spend(&app, 1).await;
    let new_year = "2027-01-01".parse().unwrap();
    app.clock.advance(8 * DAY);
    let december = between(&app, Timestamp::EPOCH, new_year).await;
    assert_eq!(december, "USD sold 1000 recognised 333 closing 667 tax 200");

    spend(&app, 1).await;
    app.clock.advance(8 * DAY);
    sweep(&app.service).await;

    let january = between(&app, new_year, app.clock.now()).await;
    assert_eq!(january, "USD opening 667 recognised 334 breakage 333");
    assert_eq!(between(&app, Timestamp::EPOCH, new_year).await, december);
}

async fn cash_goes_at_its_average_and_a_refund_undoes_just_what_was_recognised(app: TestApp) {
    open(&app, "alice").await;
    sell(&app, 100, price(1_000), Value::Null).await;
    let cheap = spend(&app, 100).await;
    sell(&app, 100, price(3_000), Value::Null).await;

    refund(&app, &cheap).await;
    assert_eq!(so_far(&app).await, "USD sold 4000 closing 4000");

    sell(&app, 200, json!({"amount": 600, "currency": "EUR"}), Value::Null).await;
    spend(&app, 100).await;
    let expected =
        "EUR sold 600 recognised 150 closing 450; USD sold 4000 recognised 1000 closing 3000";
    assert_eq!(so_far(&app).await, expected);
}

async fn overage_is_recognised_when_something_pays_it(app: TestApp) {
    open(&app, "alice").await;
    let overage = spend(&app, 60).await;
    assert_eq!(so_far(&app).await, "");

    sell(&app, 20, price(100), json!({})).await;
    sell(&app, 100, price(1_000), Value::Null).await;
    assert_eq!(so_far(&app).await, "USD sold 1100 recognised 500 closing 600");

    refund(&app, &overage).await;
    assert_eq!(so_far(&app).await, "USD sold 1100 closing 1100");
}

async fn a_refund_finds_the_price_of_a_grant_that_was_used_up_long_ago(app: TestApp) {
    open(&app, "alice").await;
    let mut payments = Vec::new();
    for number in 1..=9 {
        sell(&app, 10, price(100 * number), json!({})).await;
        payments.push(spend(&app, 10).await);
    }

    refund(&app, &payments[1]).await;

    assert_eq!(so_far(&app).await, "USD sold 4500 recognised 4300 closing 200");
}

async fn real_money_is_its_own_price_and_moving_it_is_no_revenue(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let sent =
        json!({"from": "alice", "to": "bob", "amount": 1_500, "currency": "USD", "overdraw": true});
    post(&app, "transfers", sent).await;
    let mut fee = usd("alice", -50);
    fee["description"] = "A fee".into();
    post(&app, "adjustments", fee).await;
    post(&app, "deposits", usd("alice", 700)).await;
    post(&app, "withdrawals", usd("bob", 400)).await;
    let mut fee = usd("bob", -100);
    fee["description"] = "A fee".into();
    refund(&app, &post(&app, "adjustments", fee).await).await;
    let mut promo = usd("bob", 50);
    promo["grant"] = json!({});
    post(&app, "deposits", promo).await;
    post(&app, "payments", usd("bob", 80)).await;

    let always = [Timestamp::EPOCH, app.clock.now()];
    assert_eq!(
        shown(&app, always, true).await,
        "alice USD sold 1700 moved -1550 closing 150; bob USD recognised 30 moved 1100 closing 1070"
    );
    assert_eq!(so_far(&app).await, "USD sold 1700 recognised 30 moved -450 closing 1220");
}

async fn credit_without_a_price_is_free_and_is_counted(app: TestApp) {
    open(&app, "alice").await;
    open(&app, "bob").await;
    sell(&app, 100, Value::Null, Value::Null).await;
    sell(&app, 100, Value::Null, json!({})).await;
    sell(&app, 100, price(0), json!({})).await;
    sell(&app, 100, price(500), Value::Null).await;
    let sent = json!({"from": "alice", "to": "bob", "amount": 40, "currency": "CREDIT/0"});
    post(&app, "transfers", sent).await;

    let (_, unpriced) = rows(&app, [Timestamp::EPOCH, app.clock.now()], Grouping::default()).await;
    assert_eq!(unpriced, Unpriced { deposits: 2, others: 1 });
    assert_eq!(so_far(&app).await, "USD sold 500 moved -100 closing 400");
}

async fn credit_that_rolls_over_keeps_its_price_and_is_no_breakage(app: TestApp) {
    open(&app, "alice").await;
    let plan = |cost| json!({"amount": 100, "every": "day", "rollover": 50, "price": price(cost)});
    let account = set_plan(&app, plan(1_000)).await;
    assert_eq!(
        account["allowances"][0]["price"],
        json!({"amount": 1_000, "currency": "USD", "tax": 0})
    );
    spend(&app, 30).await;
    set_plan(&app, plan(2_000)).await;

    app.clock.advance(DAY);
    spend(&app, 60).await;

    assert_eq!(so_far(&app).await, "USD sold 3000 recognised 1000 breakage 200 closing 1800");
}

async fn missed_periods_are_each_sold_and_a_raise_costs_the_difference(app: TestApp) {
    open(&app, "alice").await;
    set_plan(&app, json!({"amount": 100, "every": "day", "price": price(1_000)})).await;
    set_plan(&app, json!({"amount": 300, "every": "day", "price": price(2_500)})).await;
    assert_eq!(so_far(&app).await, "USD sold 2500 closing 2500");

    app.clock.advance(10 * DAY);
    sweep(&app.service).await;

    assert_eq!(so_far(&app).await, "USD sold 27500 breakage 25000 closing 2500");
}

async fn a_price_is_checked_and_is_part_of_the_request(app: TestApp) {
    open(&app, "alice").await;
    let deposit = async |price: Value| {
        let mut body = credits("alice", 5);
        body["price"] = price;
        app.post("/api/deposits", "pack", body).await
    };
    for (wrong, field) in [
        (json!({"amount": 5, "currency": "USD", "tax": 6}), "price.tax"),
        (json!({"amount": -5, "currency": "USD"}), "price.amount"),
        (json!({"amount": 5, "currency": "CREDIT/0"}), "price.currency"),
        (json!({"amount": 5}), "price.currency"),
        (json!(5), "price"),
    ] {
        assert_eq!(deposit(wrong).await.expect(400).body["field"], field);
    }

    deposit(price(500)).await.expect(201);

    assert!(deposit(json!({"amount": "500", "currency": "usd", "tax": 0})).await.is_replay());
    assert_eq!(deposit(price(501)).await.expect(422).body["field"], "price");
    deposit(Value::Null).await.expect(422);
}

on_every_store!(
    a_pack_is_recognised_as_it_is_used_and_its_rest_is_breakage,
    cash_goes_at_its_average_and_a_refund_undoes_just_what_was_recognised,
    overage_is_recognised_when_something_pays_it,
    a_refund_finds_the_price_of_a_grant_that_was_used_up_long_ago,
    real_money_is_its_own_price_and_moving_it_is_no_revenue,
    credit_without_a_price_is_free_and_is_counted,
    credit_that_rolls_over_keeps_its_price_and_is_no_breakage,
    missed_periods_are_each_sold_and_a_raise_costs_the_difference,
    a_price_is_checked_and_is_part_of_the_request,
);
