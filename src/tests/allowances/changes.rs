//! No change of an allowance gives anything twice, or touches bought credit.

use serde_json::json;

use super::{Customer, daily};
use crate::testing::{TestApp, on_every_store};

async fn a_period_gives_the_highest_amount_that_was_set_during_it(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 0)).await;
    alice.pay(100).await.expect(201);

    for (amount, available) in [(300, 200), (50, 200), (300, 200), (320, 220), (50, 220)] {
        assert_eq!(alice.set(daily(amount, 0)).await["available"], available);
    }

    alice.wait(1);
    alice.expect_to_have(50).await;
}

async fn one_that_is_removed_lasts_out_its_period_and_setting_it_again_gives_nothing(app: TestApp) {
    let alice = Customer::new(&app, "alice", 7).await;
    let pack = json!({"account": "alice", "amount": 1000, "currency": "USD", "grant": {}});
    alice.post("/api/deposits", pack).await.expect(201);
    alice.set(daily(100, 500)).await;
    alice.wait(1);
    alice.pay(30).await.expect(201);

    let removed = alice.remove().await;
    assert_eq!(
        json!([removed["available"], removed["allowances"][0]["renews_at"]]),
        json!([1177, null])
    );
    assert_eq!(alice.set(daily(100, 500)).await["available"], 1177);
    alice.remove().await;
    alice.remove().await;

    alice.wait(1);
    alice.expect_to_have(1007).await;
    assert_eq!(alice.set(daily(100, 500)).await["available"], 1107);
}

async fn a_new_period_length_starts_after_the_current_period(app: TestApp) {
    let from = |every, amount| json!({"amount": amount, "every": every, "starts_at": "2026-12-01T00:00:00Z"});
    let alice = Customer::on_plan(&app, from("day", 100)).await;

    assert_eq!(alice.set(from("month", 3000)).await["available"], 100);
    assert_eq!(alice.renews_at().await, "2026-12-26T00:00:00");

    // The first of January is less than half a month away.
    alice.wait(1);
    assert_eq!(alice.renews_at().await, "2027-02-01T00:00:00");
    alice.expect_to_have(3000).await;
}

async fn moving_the_zone_or_the_start_gives_no_extra_period(app: TestApp) {
    let from = |time| json!({"amount": 100, "every": "day", "starts_at": format!("2026-12-01T{time}:00Z")});
    let alice = Customer::on_plan(&app, from("00:00")).await;
    alice.pay(100).await.expect(201);

    app.amend("alice", json!({"time_zone": "Pacific/Kiritimati"})).await.expect(200);
    assert_eq!(alice.set(from("01:00")).await["available"], 0);
    assert_eq!(alice.renews_at().await, "2026-12-26T00:00:00");

    alice.wait_until("2026-12-26T00:00:00");
    alice.pay(100).await.expect(201);
    assert_eq!(alice.renews_at().await, "2026-12-27T01:00:00");
    alice.wait_until("2026-12-26T01:30:00");
    alice.expect_to_have(0).await;
}

async fn a_periods_grant_that_is_ended_early_is_not_given_again(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(100, 100)).await;
    let grant = alice.shown("/grants/0/id").await;

    let path = format!("/api/deposits/{}/expire", grant.as_str().unwrap());
    assert_eq!(alice.post(&path, json!({})).await.expect(201).body["amount"], 100);

    assert_eq!(alice.set(daily(100, 100)).await["available"], 0);
    alice.wait(1);
    alice.expect_to_have(100).await;
}

on_every_store!(
    a_period_gives_the_highest_amount_that_was_set_during_it,
    one_that_is_removed_lasts_out_its_period_and_setting_it_again_gives_nothing,
    a_new_period_length_starts_after_the_current_period,
    moving_the_zone_or_the_start_gives_no_extra_period,
    a_periods_grant_that_is_ended_early_is_not_given_again,
);
