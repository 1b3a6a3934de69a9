//! Operations on one account take effect in the order given.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::{operation, payment, payments, results, settled, statuses};
use crate::ledger::KeySpace;
use crate::testing::{COMMIT, Fault, Tap, TestApp, on_every_store, usd};
use crate::tests::splits::split;

on_every_store!(
    each_operation_meets_the_balance_that_the_earlier_ones_left,
    an_operation_can_follow_up_an_earlier_one_in_its_batch,
    the_order_holds_over_several_commits_and_in_the_history,
);

async fn each_operation_meets_the_balance_that_the_earlier_ones_left(app: TestApp) {
    app.fund("alice", 0).await;
    app.fund("bob", 0).await;
    let transfer = json!({"from": "alice", "to": "bob", "amount": 30, "currency": "USD"});
    let batch = [
        payment("early", "alice", 10),
        operation("deposit", "top-up", usd("alice", 50)),
        payment("bob is early", "bob", 30),
        payment("fits", "alice", 10),
        operation("transfer", "gift", transfer),
        payment("too much", "alice", 11),
        payment("the rest", "alice", 10),
        payment("bob's gift", "bob", 30),
    ];

    assert_eq!(statuses(&results(&app, &batch).await), [402, 201, 402, 201, 201, 402, 201, 201]);
    assert_eq!((app.balance("alice").await, app.balance("bob").await), (0, 0));
}

async fn an_operation_can_follow_up_an_earlier_one_in_its_batch(app: TestApp) {
    app.fund("alice", 100).await;
    let id = |key: &str| KeySpace::api_default().key(key).record_id().to_string();
    let batch = [
        operation("hold", "hold", usd("alice", 100)),
        operation("capture", "capture", json!({"hold": id("hold"), "amount": 60})),
        operation("release", "late", json!({"hold": id("hold")})),
        operation("refund", "some", json!({"payment": id("capture"), "amount": 40})),
        operation("refund", "too much", json!({"payment": id("capture"), "amount": 21})),
        payment("all", "alice", 80),
    ];

    assert_eq!(statuses(&results(&app, &batch).await), [201, 201, 402, 201, 402, 201]);
    assert_eq!(app.balance("alice").await, 0);
}

async fn the_order_holds_over_several_commits_and_in_the_history(app: TestApp) {
    app.fund("alice", 130).await;
    let batch = payments(210, "alice", 1);

    let results = settled(&app, &batch).await;

    assert_eq!(statuses(&results), [vec![201; 130], vec![402; 80]].concat());
    let history = app.list("/api/payments?account=alice&kind=debit&limit=200").await;
    assert!(history.iter().rev().eq(
        results.iter().map(|result| { result["body"].get("payment").unwrap_or(&result["body"]) })
    ));
}

#[tokio::test(start_paused = true)]
async fn a_grant_that_becomes_valid_by_waiting_overtakes_nothing() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    tap.always_with(COMMIT, "stuck", Fault::error(400, "ThrottlingException"));
    // Its expiry moves with the clock, and so passes its reminder a moment from now.
    let remind_at = app.protocol.clock.now().plus(Duration::from_millis(60_001));
    let mut grant = usd("alice", 10);
    grant["grant"] = json!({"expires_in": 60, "remind_at": remind_at.to_string()});
    let batch = [payment("stuck", "alice", 1), operation("deposit", "bonus", grant)];

    assert_eq!(statuses(&results(&app, &batch).await), [503, 503]);
    assert_eq!(app.balance("alice").await, 100);
}

#[tokio::test(start_paused = true)]
async fn a_refund_whose_payment_appears_on_another_account_overtakes_nothing_there() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    app.fund("bob", 100).await;
    let throttle = |text| tap.always_with(COMMIT, text, Fault::error(400, "ThrottlingException"));
    throttle("bob");
    throttle("stuck");
    let order = KeySpace::api_default().key("order").record_id();
    let refund = operation("refund", "back", json!({"payment": order}));
    let batch = [payment("order", "bob", 10), payment("stuck", "alice", 1), refund];
    let take_the_key = async {
        sleep(Duration::from_millis(200)).await;
        app.pay("order", "alice", 10).await.expect(201);
        tap.heal();
        throttle("stuck");
    };

    let (results, ()) = tokio::join!(results(&app, &batch), take_the_key);

    assert_eq!(statuses(&results), [422, 503, 404]);
    assert_eq!(app.balance("alice").await, 90);
}

/// Sends a deposit and then `second`, whose first commit lands only after `meanwhile`.
async fn overtaken(app: &TestApp, tap: &Tap, second: Value, meanwhile: (&str, Value)) -> Value {
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(100)));
    let batch = [operation("deposit", "top-up", usd("alice", 1)), second];
    let overtake = async {
        sleep(Duration::from_millis(50)).await;
        app.post(meanwhile.0, "meanwhile", meanwhile.1).await.expect(201);
    };
    tokio::join!(results(app, &batch), overtake).0[1]["body"].take()
}

#[tokio::test(start_paused = true)]
async fn a_capture_of_too_much_is_declined_by_the_hold_as_it_is_in_its_turn() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    let hold = app.post("/api/holds", "hold", usd("alice", 10)).await.expect(201);
    let capture = operation("capture", "capture", json!({"hold": hold.id(), "amount": 11}));
    let release = format!("/api/holds/{}/release", hold.id());

    let declined = overtaken(&app, &tap, capture, (&release, json!({}))).await;

    assert_eq!(declined["code"], "hold_not_open");
}

#[tokio::test(start_paused = true)]
async fn a_refund_of_too_much_states_what_is_left_of_its_legs_in_its_turn() {
    let (app, tap) = TestApp::tapped().await;
    for account in ["alice", "bob", "cy"] {
        app.fund(account, 100).await;
    }
    let legs = split("alice", &[("bob", 10), ("cy", 10)]);
    let order = app.post("/api/transfers", "order", legs).await.expect(201);
    let leg = |place: usize| order.body["legs"][place]["id"].clone();
    let legs = json!([{"id": leg(0)}, {"id": leg(1), "amount": 11}]);
    let refund = operation("refund", "back", json!({"transfer": order.id(), "legs": legs}));
    let refunds = format!("/api/transfers/{}/refunds", order.id());
    let some = json!({"legs": [{"id": leg(0), "amount": 4}]});

    let declined = overtaken(&app, &tap, refund, (&refunds, some)).await;

    assert_eq!(declined["payment"]["amount"], 6 + 11);
}
