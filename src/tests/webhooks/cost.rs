//! What deliveries, sweeps and searches cost on DynamoDB, however much is parked.

use std::time::Duration;

use serde_json::json;

use super::payloads::stripe::{in_older_shape, invoice, payment, refund, session};
use super::payloads::{dated, with};
use super::support::Hook;
use crate::testing::TestApp;

const ALICE: Option<&str> = Some("alice");

/// `docs/performance.md` states these figures.
#[tokio::test(start_paused = true)]
async fn a_delivery_and_a_search_cost_the_same_beside_any_number_of_parked_events() {
    for parked in [0, 60] {
        let (app, meter) = TestApp::metered().await;
        let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
        for number in 0..parked {
            hook.expect(&payment(&format!("other_{number}"), Some("nobody"), 5), "parked").await;
        }
        let paid = with(payment("pi_1", ALICE, 1_000), "/data/object/latest_charge", "ch_1");
        let period = invoice("in_2", json!({"account": "alice"}), 900, 1_900_000_000);
        let period = with(
            in_older_shape(period, "pi_2"),
            "/data/object/billing_reason",
            "subscription_create",
        );
        let mut costs = Vec::new();
        for event in [
            paid.clone(),
            paid,
            session("pi_1", ALICE, 1_000),
            refund("re_1", "pi_1", 300, "succeeded"),
            period,
            payment("pi_3", Some("bob"), 5),
        ] {
            let (_, cost) = meter.measure(hook.outcome(&dated(event, 60))).await;
            costs.push((cost.calls, cost.write_units));
        }
        assert_eq!(costs, [(4, 18), (1, 0), (2, 6), (5, 21), (4, 20), (3, 7)]);

        for (query, calls) in [("account=bob", 2), ("provider_id=pi_3", 2)] {
            let (found, cost) = meter.measure(app.get(&format!("/api/parked?{query}"))).await;
            assert_eq!(
                (found.body["data"][0]["payment"].as_str(), cost.calls),
                (Some("pi_3"), calls)
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_sweep_writes_nothing_for_an_event_that_has_not_changed() {
    let (app, meter) = TestApp::metered().await;
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    for event in [
        payment("pi_1", Some("bob"), 5),
        payment("pi_2", None, 5),
        refund("re_3", "pi_3", 5, "succeeded"),
        json!({"type": "refund.created"}),
    ] {
        hook.expect(&event, "parked").await;
    }
    for _ in 0..3 {
        app.clock.advance(Duration::from_secs(3_600));
        let (report, cost) = meter.measure(hook.sweep()).await;
        assert_eq!((report.events_waiting, cost.write_units), (4, 0));
    }
}
