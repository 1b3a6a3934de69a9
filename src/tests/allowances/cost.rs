//! What allowances cost on DynamoDB. `docs/performance.md` states these figures.

use serde_json::json;

use super::{Customer, daily};
use crate::testing::TestApp;

#[tokio::test(start_paused = true)]
async fn a_payment_between_boundaries_costs_what_one_from_any_grant_does() {
    let (app, meter) = TestApp::metered().await;
    let (alice, bob) =
        (Customer::on_plan(&app, daily(100, 50)).await, Customer::new(&app, "bob", 0).await);
    let grant = json!({"account": "bob", "amount": 100, "currency": "USD", "grant": {}});
    bob.post("/api/deposits", grant).await.expect(201);
    let cost_for = async |customer: &Customer| {
        let (paid, cost) = meter.measure(customer.pay(1)).await;
        paid.expect(201);
        (cost.calls, cost.write_units)
    };

    assert_eq!([cost_for(&alice).await, cost_for(&bob).await], [(3, 6); 2]);
    alice.wait(1);
    assert_eq!([cost_for(&alice).await, cost_for(&alice).await], [(4, 23), (3, 6)]);
}
