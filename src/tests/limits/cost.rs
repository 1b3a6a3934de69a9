//! What limits cost on DynamoDB. `docs/performance.md` states these figures.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_spender_adds_one_item_and_a_payment_without_any_costs_what_it_did() {
    let (app, meter) = TestApp::metered().await;
    let org = Org::limiting(&app, "member:*", json!({"day": 100, "month": 900})).await;
    let cost_of = async |spenders: &[&str]| {
        let (paid, cost) = meter.measure(org.pay(spenders, 1)).await;
        paid.expect(201);
        (cost.calls, cost.write_units)
    };

    assert_eq!([cost_of(&[MEMBER]).await, cost_of(&[MEMBER]).await], [(3, 8); 2]);
    assert_eq!(cost_of(&[MEMBER, "key:a1", "agent:x"]).await, (3, 12));
    assert_eq!(cost_of(&[]).await, (2, 6));
    org.limit("account", json!({"day": 100})).await;
    assert_eq!(cost_of(&[]).await, (3, 6));
}

#[tokio::test(start_paused = true)]
async fn an_accounts_row_does_not_grow_with_its_spenders() {
    let (app, tap) = TestApp::tapped().await;
    let org = Org::limiting(&app, "member:*", json!({"day": 100})).await;
    let mut rows = Vec::new();
    for number in 0..40 {
        org.pay(&[&format!("member:{number}")], 1).await.expect(201);
        rows.push(tap.items("accounts")[0]["details"].clone());
    }
    rows.dedup();
    assert!(matches!(rows.as_slice(), [row] if row.is_object()), "{rows:?}");
}
