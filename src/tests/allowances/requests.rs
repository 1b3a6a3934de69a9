//! The two routes: their input, their keys, and what they show.

use serde_json::json;

use super::{Customer, daily};
use crate::testing::{TestApp, on_every_store};

async fn bad_input_names_its_field_and_changes_nothing(app: TestApp) {
    let alice = Customer::new(&app, "alice", 0).await;
    let (early, late) = ("2027-01-01T00:00:00Z", "2027-02-01T00:00:00Z");
    for (name, body, field) in [
        ("plan", json!({"every": "day"}), "amount"),
        ("plan", daily(0, 0), "amount"),
        ("plan", daily(10, 121), "rollover"),
        ("plan", json!({"amount": 1, "every": "hour"}), "every"),
        ("plan", json!({"amount": 1, "every": "day", "starts_at": late, "until": early}), "until"),
        ("a%20b", daily(1, 0), "name"),
    ] {
        let refused = alice.call("PUT", name, body.to_string()).await.expect(400);
        assert_eq!(refused.body["field"], field);
    }
    let zone = app.amend("alice", json!({"time_zone": "+02:00"})).await.expect(400);
    assert_eq!(zone.body["field"], "time_zone");
    assert_eq!(app.list("/api/accounts/alice/changes?").await.len(), 0);

    let nobody = Customer { app: app.clone(), id: "nobody".to_owned() };
    nobody
        .call("PUT", "plan", daily(1, 0).to_string())
        .await
        .expect_problem(404, "account_not_found");
}

async fn an_account_has_at_most_ten(app: TestApp) {
    let alice = Customer::new(&app, "alice", 0).await;
    for name in 0..10 {
        alice.call("PUT", &name.to_string(), daily(1, 0).to_string()).await.expect(200);
    }

    let refused = alice.call("PUT", "plan", daily(1, 0).to_string()).await.expect(400);

    assert!(refused.body["detail"].as_str().unwrap().contains("10"), "{}", refused.body);
    alice.call("PUT", "0", daily(2, 0).to_string()).await.expect(200);
    alice.expect_to_have(11).await;
}

async fn a_key_makes_a_late_retry_harmless_and_each_change_is_listed(app: TestApp) {
    let alice = Customer::new(&app, "alice", 0).await;
    let keyed = async |body: serde_json::Value| {
        let path = "/api/accounts/alice/allowances/plan";
        app.call("PUT", path, &[("idempotency-key", "sign-up")], body.to_string()).await
    };
    keyed(daily(100, 0)).await.expect(200);
    alice.remove().await;

    let retried = keyed(daily(100, 0)).await.expect(200);

    assert!(retried.is_replay() && retried.body["allowances"][0]["renews_at"].is_null());
    keyed(daily(200, 0)).await.expect_problem(422, "idempotency_key_reused");
    let changes = app.list("/api/accounts/alice/changes?").await;
    let [removed, set] = [0, 1].map(|place| &changes[place]["changes"]["allowance"]);
    assert_eq!(json!([set["name"], set["old"], set["new"]["amount"]]), json!(["plan", null, 100]));
    assert!(removed["old"]["until"].is_null() && removed["new"]["until"].is_string());
}

async fn a_client_that_may_only_deposit_sees_no_sum(app: TestApp) {
    Customer::new(&app, "alice", 50).await;
    let blind = Customer { app: app.allowing(&["deposit"]), id: "alice".to_owned() };

    let shown = blind.set(daily(100, 0)).await;

    let fields = Vec::from_iter(shown.as_object().unwrap().keys());
    assert_eq!(fields.len(), 4, "{fields:?}");
    assert!(shown["balance"].is_null() && shown["allowances"].is_null());
}

on_every_store!(
    bad_input_names_its_field_and_changes_nothing,
    an_account_has_at_most_ten,
    a_key_makes_a_late_retry_harmless_and_each_change_is_listed,
    a_client_that_may_only_deposit_sees_no_sum,
);
