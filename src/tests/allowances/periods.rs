//! When an allowance gives.

use futures_util::future::join_all;
use serde_json::json;

use super::{Customer, daily};
use crate::testing::{TestApp, on_every_store};

async fn the_first_payment_of_a_period_renews_it_without_a_sweep(app: TestApp) {
    let alice = Customer::new(&app, "alice", 50).await;
    let account = alice.set(daily(100, 0)).await;
    assert_eq!(json!([account["balance"], account["grants"][0]["label"]]), json!([150, "plan"]));
    alice.pay(70).await.expect(201);

    alice.wait(1);
    assert_eq!(alice.available().await, 150);
    alice.pay(100).await.expect(201);

    assert_eq!(
        json!([alice.shown("/balance").await, alice.shown("/withdrawable").await]),
        json!([50, 50])
    );
    let history = app.list("/api/payments?account=alice").await;
    let moves = Vec::from_iter(history.iter().take(3).map(|it| json!([it["kind"], it["amount"]])));
    assert_eq!(json!(moves), json!([["debit", 100], ["expiration", 30], ["deposit", 100]]));
    alice.expect_to_have(50).await;
}

async fn twenty_racing_payments_from_two_processes_renew_once(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 0)).await;
    let settings = json!({"api_key": crate::testing::API_KEY});
    let other = TestApp::new(app.protocol.store.clone(), app.clock.clone(), &settings);
    let processes = [app.grouping(), other].map(|app| Customer { app, id: alice.id.clone() });
    alice.wait(1);

    let answers = join_all((0..20).map(|n| processes[n % 2].pay(10))).await;

    assert_eq!(answers.iter().filter(|it| it.status == 201).count(), 10);
    assert_eq!(answers.iter().filter(|it| it.status == 402).count(), 10);
    assert_eq!(alice.records("deposit").await.len(), 2);
    alice.expect_to_have(0).await;
}

async fn the_31st_comes_back_after_a_shorter_month(app: TestApp) {
    let plan = json!({"amount": 100, "every": "month", "starts_at": "2027-01-31T00:00:00Z"});
    let alice = Customer::on_plan(&app, plan).await;
    alice.expect_to_have(0).await;

    for day in ["01-31", "02-28", "03-31", "04-30"] {
        let boundary = alice.renews_at().await;
        assert_eq!(boundary, format!("2027-{day}T00:00:00"));
        alice.wait_until(&boundary);
        alice.pay(100).await.expect(201);
        alice.pay(1).await.expect(402);
    }
}

async fn a_day_is_the_local_one_also_when_clocks_change(app: TestApp) {
    for (zone, midnight, ends) in [
        ("America/Sao_Paulo", "03:00", ["03-13T03:00", "03-14T03:00", "03-15T03:00"]),
        ("Asia/Kolkata", "18:30", ["03-15T18:30", "03-16T18:30", "03-17T18:30"]),
        ("Europe/Paris", "23:00", ["03-26T23:00", "03-27T23:00", "03-28T22:00"]),
        ("America/Santiago", "03:00", ["09-04T04:00", "09-05T04:00", "09-06T03:00"]),
    ] {
        let id = zone.replace('/', "-");
        app.open(json!({"id": id, "currency": "USD", "time_zone": zone})).await.expect(201);
        let customer = Customer { app: app.clone(), id };
        let starts_at = format!("2026-12-01T{midnight}:00Z");
        customer.set(json!({"amount": 5, "every": "day", "starts_at": starts_at})).await;

        for pair in ends.windows(2) {
            customer.wait_until(&format!("2027-{}:00", pair[0]));
            assert_eq!(customer.renews_at().await, format!("2027-{}:00", pair[1]), "{zone}");
            customer.pay(5).await.expect(201);
        }
    }
}

async fn periods_before_it_was_set_and_after_until_give_nothing(app: TestApp) {
    let (starts_at, until) = ("2020-01-01T00:00:00Z", "2026-12-26T12:00:00Z");
    let plan = json!({"amount": 100, "every": "day", "rollover": 1200, "starts_at": starts_at, "until": until});
    let alice = Customer::on_plan(&app, plan).await;
    alice.expect_to_have(100).await;

    alice.wait_until("2026-12-26T23:59:00");
    alice.expect_to_have(200).await;
    assert_eq!(alice.shown("/allowances/0/renews_at").await, json!(null));

    alice.wait(1);
    alice.expect_to_have(0).await;
    alice.sweep().await;
    assert_eq!(
        json!([alice.shown("/allowances").await, alice.shown("/balance").await]),
        json!([[], 0])
    );
}

async fn a_frozen_account_is_renewed_and_a_renewal_pays_overage(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 0)).await;
    app.amend("alice", json!({"overdraft_limit": 500})).await.expect(200);
    alice.pay(350).await.expect(201);
    app.amend("alice", json!({"frozen": true, "overdraft_limit": 0})).await.expect(200);

    alice.wait(3);

    alice.expect_to_have(50).await;
}

async fn fifty_other_grants_do_not_stop_a_renewal(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 0)).await;
    let grant = json!({"account": "alice", "amount": 1, "currency": "USD", "grant": {}});
    for _ in 0..50 {
        alice.post("/api/deposits", grant.clone()).await.expect(201);
    }
    alice.post("/api/deposits", grant).await.expect(402);

    alice.wait(1);

    alice.expect_to_have(150).await;
}

on_every_store!(
    the_first_payment_of_a_period_renews_it_without_a_sweep,
    twenty_racing_payments_from_two_processes_renew_once,
    the_31st_comes_back_after_a_shorter_month,
    a_day_is_the_local_one_also_when_clocks_change,
    periods_before_it_was_set_and_after_until_give_nothing,
    a_frozen_account_is_renewed_and_a_renewal_pays_overage,
    fifty_other_grants_do_not_stop_a_renewal,
);
