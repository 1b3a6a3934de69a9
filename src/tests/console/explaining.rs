//! A page says why things are as they are.

use std::time::Duration;

use serde_json::json;

use super::{ALICE, Person, REASON};
use crate::jobs::sweep::sweep;
use crate::testing::{TestApp, on_every_store, usd};

on_every_store!(
    a_decline_for_funds_says_what_the_balance_held_then,
    a_frozen_account_says_by_whom_and_why
);

async fn a_decline_for_funds_says_what_the_balance_held_then(app: TestApp) {
    app.fund("alice", 7_000).await;
    let hold = app.post("/api/holds", "hold", usd("alice", 6_500)).await.expect(201);
    let mut grant = usd("alice", 3_000);
    grant["grant"] = json!({"expires_in": 60});
    app.post("/api/deposits", "grant", grant).await.expect(201);
    app.post("/api/withdrawals", "payout", usd("alice", 2_000)).await.expect(402);
    app.clock.advance(Duration::from_secs(61));
    let mut payment = usd("alice", 2_000);
    payment["description"] = "Video render".into();
    app.post("/api/payments", "order", payment).await.expect(402);
    let person = Person::with_everything(&app).await;
    person.get(ALICE).await.says(&["30.00 USD of that has expired", "Unlabelled grant Expired"]);
    app.post(&format!("/api/holds/{}/release", hold.id()), "release", json!({})).await.expect(201);

    let then = "Its balance then was 100.00 USD, of which 65.00 USD was set aside by holds and 30.00 USD was credit";
    for (key, rest) in
        [("order", " that had expired. At most 5.00 USD"), ("payout", ". At most 5.00 USD")]
    {
        let page = person.visit(&format!("/console/search?q={key}")).await;
        page.says(&[&format!("{then}{rest}"), "Balance now 100.00 USD Available now 70.00 USD"]);
    }
    person.get(ALICE).await.says(&["Video render The account had too little available Key order"]);
    person.visit("/console/search?q=grant").await.says(&["Grant of 30.00 USD Expired"]);
}

async fn a_frozen_account_says_by_whom_and_why(app: TestApp) {
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    person.carry_out(&format!("{ALICE}/freeze"), &[]).await;
    for threshold in 0..25 {
        app.amend("alice", json!({"low_balance": threshold})).await.expect(200);
    }
    person
        .get(ALICE)
        .await
        .says(&["Frozen by support on 25 Dec 2026", "The reason: “Ticket 812”."]);
    person.carry_out(&format!("{ALICE}/unfreeze"), &[]).await;
    person.get(ALICE).await.lacks(&["Frozen by"]);
}

#[tokio::test(start_paused = true)]
async fn an_expired_hold_ended_at_its_own_time_and_not_at_the_sweeps() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    let mut hold = usd("alice", 100);
    hold["expires_in"] = 60.into();
    let page = format!("/console/records/{}", app.post("/api/holds", "hold", hold).await.id());
    app.clock.advance(Duration::from_secs(3 * 86_400));
    let person = Person::with_everything(&app).await;
    for _before_and_after_the_sweep in 0..2 {
        person.get(&page).await.says(&["Hold of 1.00 USD Expired", "Held until 25 Dec 2026"]);
        sweep(&app.service).await;
    }
}

#[tokio::test(start_paused = true)]
async fn two_legs_to_one_payee_are_told_apart_and_each_leads_to_its_refund() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let legs = json!([{"to": "bob", "amount": 600, "description": "Goods"},
        {"to": "bob", "amount": 200, "description": "Shipping"}]);
    let split = app
        .post("/api/transfers", "split", json!({"from": "alice", "currency": "USD", "legs": legs}))
        .await;
    let (person, leg) =
        (Person::with_everything(&app).await, split.body["legs"][1]["id"].as_str().unwrap());
    let (page, refund) = (
        format!("/console/records/{leg}"),
        format!("/console/records/{}/refund-transfer?leg={leg}", split.id()),
    );
    assert!(person.get(&page).await.html().contains(&refund));

    let form = person.open(&refund).await;
    person.get(&form).await.says(&[
        "Leg 1, from bob",
        "6.00 USD for “Goods”",
        "came from. It got 2.00 USD for “Shipping”",
    ]);
    let refused = person.review(&form, &[("how", "legs"), ("leg-1", "3"), REASON]).await;
    refused.expect(422).says(&["Leg 2, from bob must be at most 2.00 USD"]);
    person.carry_out(&refund, &[("how", "legs"), ("leg-1", "2")]).await;
    person.get(&page).await.says(&["Outgoing refund"]).lacks(&["refund-transfer"]);
}
