//! What splits cost on DynamoDB. `docs/performance.md` states these figures.

use serde_json::json;

use super::{TRANSFERS, refund, split};
use crate::testing::TestApp;

#[tokio::test(start_paused = true)]
async fn a_split_and_its_refund_cost_more_with_each_leg() {
    let mut measured = Vec::new();
    for count in [1, 4, 20] {
        let (app, meter) = TestApp::metered().await;
        app.fund("buyer", 10_000).await;
        let sellers = Vec::from_iter((0..count).map(|n| format!("seller-{n}")));
        for seller in &sellers {
            app.fund(seller, 0).await;
        }
        let legs = Vec::from_iter(sellers.iter().map(|seller| (seller.as_str(), 300)));

        let (paid, paying) =
            meter.measure(app.post(TRANSFERS, "order", split("buyer", &legs))).await;
        let (back, refunding) = meter.measure(refund(&app, &paid, "back", json!({}))).await;

        back.expect(201);
        measured.push([paying, refunding].map(|cost| (cost.calls, cost.write_units)));
    }
    assert_eq!(measured, [[(3, 12), (4, 20)], [(3, 30), (4, 50)], [(3, 129), (4, 217)]]);
}
