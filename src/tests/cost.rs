//! What requests cost on DynamoDB. The docs state these figures.

use serde_json::json;

use crate::testing::{Cost, TestApp, usd};

#[tokio::test(start_paused = true)]
async fn a_plain_payment_is_two_calls_and_6_write_units_and_its_replay_two_and_1() {
    let (app, meter) = TestApp::metered().await;
    app.fund("alice", 1_000).await;

    for expected in [Cost { calls: 2, write_units: 6 }, Cost { calls: 2, write_units: 1 }] {
        let (answer, cost) = meter.measure(app.pay("order-1", "alice", 300)).await;
        assert_eq!((answer.status, cost), (201, expected));
    }
}

/// The record and its entry in the account's index each hold the text.
#[tokio::test(start_paused = true)]
async fn a_payment_whose_text_takes_it_into_a_second_kilobyte_is_9_write_units() {
    let (app, meter) = TestApp::metered().await;
    app.fund("alice", 1_000).await;
    let mut noted = usd("alice", 300);
    noted["description"] = json!("x".repeat(500));
    noted["metadata"] = json!({"note": "x".repeat(500)});

    let (answer, cost) = meter.measure(app.post("/api/payments", "order-1", noted)).await;

    assert_eq!((answer.status, cost), (201, Cost { calls: 2, write_units: 9 }));
}
