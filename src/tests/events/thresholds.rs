//! `low_balance`, and the records that cross it.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{events, types, watched};
use crate::clock::Clock;
use crate::testing::{API_KEY, TestApp, TestClock, on_every_store, usd};
use crate::tests::batches::{operation, payment, settled, statuses};
use crate::tests::splits::split;

on_every_store!(
    each_crossing_is_announced_once_and_names_its_record,
    twenty_payments_from_two_processes_cross_once,
    a_batch_that_crosses_down_up_and_down_gives_three_events,
    a_batch_with_more_events_than_one_transaction_holds_announces_them_all,
    a_replay_a_decline_and_a_released_hold_cross_nothing,
    a_transfer_announces_both_of_its_accounts,
    setting_a_threshold_sends_nothing_and_off_removes_it,
    a_threshold_may_be_zero_or_negative_and_can_be_given_at_opening,
    a_threshold_outlasts_the_account_s_grants,
);

/// The type, the balance and the sequence of each event, by sequence.
async fn crossings(app: &TestApp) -> Vec<Value> {
    let mut events = events(app).await;
    events.sort_by_key(|event| event["data"]["sequence"].as_u64());
    events
        .iter()
        .map(|it| json!([it["type"], it["data"]["balance"], it["data"]["sequence"]]))
        .collect()
}

async fn each_crossing_is_announced_once_and_names_its_record(app: TestApp) {
    watched(&app, "alice", 1_000, 500).await;

    app.pay("above", "alice", 499).await.expect(201);
    let crossed = app.pay("to the line", "alice", 1).await.expect(201);
    app.pay("below", "alice", 100).await.expect(201);
    app.post("/api/deposits", "to the line again", usd("alice", 100)).await.expect(201);
    let recovered = app.post("/api/deposits", "over", usd("alice", 1)).await.expect(201);

    let [low, high] = events(&app).await.try_into().unwrap();
    let data = |balance, sequence, payment: &Value| {
        json!({"account": "alice", "currency": "USD", "balance": balance, "low_balance": 500,
            "sequence": sequence, "payment": payment})
    };
    assert_eq!((&low["type"], &low["data"]), (&json!("balance.low"), &data(500, 3, &crossed.body)));
    assert_eq!(low["timestamp"], crossed.body["created_at"]);
    assert_eq!(
        (&high["type"], &high["data"]),
        (&json!("balance.recovered"), &data(501, 6, &recovered.body))
    );
    app.expect_clean_audit().await;
}

async fn twenty_payments_from_two_processes_cross_once(app: TestApp) {
    watched(&app, "alice", 2_000, 1_050).await;
    let clock = Arc::new(TestClock::new(app.clock.now(), 2));
    let other = TestApp::new(app.protocol.store.clone(), clock, &json!({"api_key": API_KEY}));
    let processes = [app.grouping(), other];

    let pay = async |n: usize| {
        processes[n % 2]
            .settle("/api/payments", &n.to_string(), usd("alice", 100))
            .await
            .expect(201)
    };
    let paid = join_all((0..20).map(pay)).await;

    assert_eq!(crossings(&app).await, [json!(["balance.low", 1_000, 11])]);
    let named = &events(&app).await[0]["data"]["payment"];
    assert!(paid.iter().any(|payment| payment.body == *named));
}

async fn a_batch_that_crosses_down_up_and_down_gives_three_events(app: TestApp) {
    watched(&app, "alice", 100, 50).await;
    let top_up = operation("deposit", "up", usd("alice", 30));
    let batch = [
        payment("down", "alice", 60),
        top_up,
        payment("too much", "alice", 71),
        payment("again", "alice", 70),
    ];

    for _ in ["sent", "resent"] {
        assert_eq!(statuses(&settled(&app, &batch).await), [201, 201, 402, 201]);
    }

    let expected = [
        json!(["balance.low", 40, 2]),
        json!(["balance.recovered", 70, 3]),
        json!(["balance.low", 0, 4]),
    ];
    assert_eq!(crossings(&app).await, expected);
}

async fn a_batch_with_more_events_than_one_transaction_holds_announces_them_all(app: TestApp) {
    watched(&app, "alice", 1, 0).await;
    let swing =
        |n: usize| operation(["payment", "deposit"][n % 2], &n.to_string(), usd("alice", 1));

    let results = settled(&app, &Vec::from_iter((0..120).map(swing))).await;

    assert_eq!(statuses(&results), [201; 120]);
    let crossing = |n: usize| json!([(["balance.low", "balance.recovered"][n % 2]), n % 2, n + 2]);
    assert_eq!(crossings(&app).await, Vec::from_iter((0..120).map(crossing)));
}

async fn a_replay_a_decline_and_a_released_hold_cross_nothing(app: TestApp) {
    watched(&app, "alice", 100, 50).await;
    app.pay("too much", "alice", 101).await.expect(402);
    let hold = app.post("/api/holds", "hold", usd("alice", 90)).await.expect(201);
    app.post(&format!("/api/holds/{}/release", hold.id()), "release", json!({})).await.expect(201);
    assert_eq!(types(&app).await, [""; 0]);

    app.pay("crosses", "alice", 60).await.expect(201);
    app.post("/api/deposits", "top-up", usd("alice", 60)).await.expect(201);
    assert!(app.pay("crosses", "alice", 60).await.is_replay());
    assert_eq!(types(&app).await, ["balance.low", "balance.recovered"]);
}

async fn a_transfer_announces_both_of_its_accounts(app: TestApp) {
    watched(&app, "alice", 100, 50).await;
    watched(&app, "bob", 0, 50).await;

    let transfer = json!({"from": "alice", "to": "bob", "amount": 60, "currency": "USD"});
    app.post("/api/transfers", "transfer", transfer).await.expect(201);

    for (account, kind, record) in
        [("alice", "balance.low", "transfer_out"), ("bob", "balance.recovered", "transfer_in")]
    {
        let [event] = app.list(&format!("/api/events?account={account}")).await.try_into().unwrap();
        assert_eq!([&event["type"], &event["data"]["payment"]["kind"]], [kind, record]);
    }
}

async fn setting_a_threshold_sends_nothing_and_off_removes_it(app: TestApp) {
    watched(&app, "alice", 100, 500).await;
    app.pay("already below", "alice", 10).await.expect(201);
    app.allowing(&["freeze"]).amend("alice", json!({"low_balance": 1})).await.expect(403);
    let lowered = app.allowing(&["manage"]).amend("alice", json!({"low_balance": "50"})).await;
    assert_eq!(lowered.expect(200).body["low_balance"], 50);
    let off = app.amend("alice", json!({"low_balance": "off"})).await.expect(200);
    assert_eq!(off.body.get("low_balance"), Some(&Value::Null));
    app.pay("would have crossed", "alice", 80).await.expect(201);

    assert_eq!(types(&app).await, [""; 0]);
    let changes = app.list("/api/accounts/alice/changes?").await;
    let changes: Value = changes.iter().map(|it| it["changes"]["low_balance"].clone()).collect();
    assert_eq!(
        changes,
        json!([{"old": 50, "new": null}, {"old": 500, "new": 50}, {"old": null, "new": 500}])
    );
    for bad in [json!("on"), json!(1.5), json!(false), json!(1_000_000_000_000_000_i64)] {
        let refused = app.amend("alice", json!({"low_balance": bad})).await.expect(400);
        assert_eq!(refused.body["field"], "low_balance");
    }
    app.expect_clean_audit().await;
}

async fn a_threshold_may_be_zero_or_negative_and_can_be_given_at_opening(app: TestApp) {
    let asked = |low_balance: Value| json!({"id": "alice", "currency": "USD", "overdraft_limit": 100, "low_balance": low_balance});
    assert_eq!(app.open(asked(json!(-50))).await.expect(201).body["low_balance"], -50);
    app.open(asked(json!(-50))).await.expect(200);
    app.open(asked(Value::Null)).await.expect(200);
    assert_eq!(app.open(asked(json!(0))).await.expect(409).body["field"], "low_balance");

    app.pay("above", "alice", 49).await.expect(201);
    app.pay("crosses", "alice", 2).await.expect(201);
    app.amend("alice", json!({"low_balance": 0})).await.expect(200);
    app.post("/api/deposits", "top-up", usd("alice", 52)).await.expect(201);

    assert_eq!(
        crossings(&app).await,
        [json!(["balance.low", -51, 2]), json!(["balance.recovered", 1, 3])]
    );
}

/// The audit checks the stored format, which must stay 2 while either of them is there.
async fn a_threshold_outlasts_the_account_s_grants(app: TestApp) {
    watched(&app, "alice", 0, 5).await;
    let mut grant = usd("alice", 10);
    grant["grant"] = json!({});
    app.post("/api/deposits", "first grant", grant.clone()).await.expect(201);
    app.pay("uses it up", "alice", 10).await.expect(201);
    app.expect_clean_audit().await;

    app.post("/api/deposits", "second grant", grant).await.expect(201);
    app.amend("alice", json!({"low_balance": "off"})).await.expect(200);

    assert_eq!(types(&app).await, ["balance.recovered", "balance.low", "balance.recovered"]);
    assert_eq!(app.account("alice").await["grants"][0]["balance"], 10);
    app.expect_clean_audit().await;
}

/// The refund is the largest posting that a split can lead to. It is not in the suite that moto
/// runs, since moto cannot write so many items in the time that a request has.
async fn a_split_of_twenty_legs_and_its_refund_announce_all_twenty_one_accounts(app: TestApp) {
    let sellers = Vec::from_iter((0..20).map(|n| format!("seller-{n:02}")));
    watched(&app, "buyer", 250, 50).await;
    for seller in &sellers {
        watched(&app, seller, 1, 5).await;
    }
    let legs = Vec::from_iter(sellers.iter().map(|seller| (seller.as_str(), 10)));

    let paid = app.settle("/api/transfers", "order", split("buyer", &legs)).await.expect(201);
    let refunds = format!("/api/transfers/{}/refunds", paid.id());
    let back = app.settle(&refunds, "back", json!({})).await.expect(201);

    let (low, recovered) = ("balance.low", "balance.recovered");
    let mut expected =
        vec![json!(["buyer", low, 50, paid.id()]), json!(["buyer", recovered, 250, back.id()])];
    for (place, seller) in sellers.iter().enumerate() {
        expected.push(json!([seller, recovered, 11, paid.body["legs"][place]["id"]]));
        expected.push(json!([seller, low, 1, back.body["legs"][place]["id"]]));
    }
    let mut events = events(&app).await;
    events.sort_by_key(|it| (it["data"]["account"].to_string(), it["data"]["sequence"].as_u64()));
    let told = events.iter().map(|it| {
        json!([
            it["data"]["account"],
            it["type"],
            it["data"]["balance"],
            it["data"]["payment"]["id"]
        ])
    });
    assert_eq!(Vec::from_iter(told), expected);
    app.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn a_split_that_crosses_everywhere_on_the_embedded_engine() {
    a_split_of_twenty_legs_and_its_refund_announce_all_twenty_one_accounts(
        TestApp::tapped().await.0,
    )
    .await;
}

#[cfg(feature = "postgres")]
mod postgres {
    use crate::testing::postgres::Schema;

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_split_that_crosses_everywhere() {
        super::a_split_of_twenty_legs_and_its_refund_announce_all_twenty_one_accounts(
            Schema::applied().await.app(),
        )
        .await;
    }
}
