//! What a threshold costs on DynamoDB, and how it is stored.

use serde_json::json;

use super::{Sender, types, watched};
use crate::jobs::audit::audit;
use crate::testing::{COMMIT, Fault, TestApp, usd};

/// `docs/performance.md` states these figures.
#[tokio::test(start_paused = true)]
async fn an_account_with_a_threshold_is_read_beside_the_claim_whether_or_not_it_crosses() {
    let (app, tap) = TestApp::tapped().await;
    watched(&app, "alice", 100, 50).await;

    for (key, amount) in [("stays above", 1), ("crosses", 60), ("stays low", 1)] {
        tap.take_calls();
        app.pay(key, "alice", amount).await.expect(201);
        assert_eq!(tap.take_operations(), ["PutItem", "BatchGetItem", COMMIT], "{key}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_payment_that_crosses_nothing_takes_six_write_units() {
    let (app, meter) = TestApp::metered().await;
    watched(&app, "alice", 1_000, 50).await;

    let (answer, cost) = meter.measure(app.pay("order-1", "alice", 300)).await;

    assert_eq!((answer.status, cost.write_units), (201, 6));
}

/// `docs/performance.md` states these figures.
#[tokio::test(start_paused = true)]
async fn an_event_costs_write_units_to_store_to_route_and_to_delete() {
    let mut measured = Vec::new();
    for destinations in [&[][..], &["app"], &["app", "mail"]] {
        let (app, meter) = TestApp::metered().await;
        watched(&app, "alice", 1_000, 800).await;

        let (_, paying) =
            meter.measure(app.post("/api/withdrawals", "payout", usd("alice", 300))).await;
        let (_, sending) = meter.measure(Sender::to(&app, destinations).send()).await;
        app.clock.advance(30 * super::DAY);
        let (_, deleting) = meter.measure(app.service.delete_old_events()).await;

        measured.push([paying, sending, deleting].map(|cost| cost.write_units));
    }
    assert_eq!(measured, [[11, 4, 3], [11, 9, 3], [11, 13, 3]]);
}

#[tokio::test(start_paused = true)]
async fn an_event_is_stored_if_and_only_if_its_commit_is() {
    let (app, tap) = TestApp::tapped().await;
    watched(&app, "alice", 100, 50).await;

    tap.always(COMMIT, Fault::LoseRequest);
    app.pay("crosses", "alice", 60).await.expect(503);
    assert_eq!(types(&app).await, [""; 0]);

    tap.heal();
    tap.once(COMMIT, Fault::LoseReply);
    app.settle("/api/payments", "crosses", usd("alice", 60)).await.expect(201);
    assert_eq!(types(&app).await, ["balance.low"]);
}

#[tokio::test(start_paused = true)]
async fn the_audit_finds_an_account_with_a_threshold_that_is_marked_as_plain() {
    let (app, tap) = TestApp::tapped().await;
    watched(&app, "alice", 100, 50).await;
    let mut item = tap.items("accounts").remove(0);
    assert_eq!(item.get("plain_funds"), None);

    item["plain_funds"] = json!({"N": "100"});
    tap.put("accounts", &item);
    let found = audit(&app.service, &|_| {}).await.unwrap();

    assert!(format!("{found:?}").contains("`plain_funds` does not fit"), "{found:?}");
}
