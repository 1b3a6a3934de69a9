//! What is carried into the next period, also of credit that was away at the boundary.

use serde_json::json;

use super::{Customer, daily};
use crate::testing::{TestApp, on_every_store};

async fn the_oldest_credit_is_cut_and_what_stays_is_spent_first(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(1000, 1500)).await;
    alice.pay(300).await.expect(201);
    alice.wait(2);

    alice.pay(100).await.expect(201);

    let grants = alice.shown("/grants").await;
    let left = Vec::from_iter(grants.as_array().unwrap().iter().map(|it| &it["balance"]));
    assert_eq!(json!(left), json!([400, 1000, 1000]));
    assert_eq!(alice.records("expiration").await[0]["amount"], 200);
    alice.expect_to_have(2400).await;
}

async fn a_stream_across_the_boundary_ends_as_it_would_have_a_second_earlier(app: TestApp) {
    for (rollover, captured) in [(800, 0), (800, 150), (700, 0), (700, 350), (300, 100), (0, 100)] {
        let mut available = Vec::new();
        for ends_first in [true, false] {
            let customer =
                Customer::new(&app, &format!("c-{rollover}-{captured}-{ends_first}"), 0).await;
            customer.set(daily(1000, rollover)).await;
            customer.pay(200).await.expect(201);
            let hold = customer.hold(400).await;

            customer.wait((!ends_first).into());
            let (step, body) = match captured {
                0 => ("release", json!({})),
                _ => ("capture", json!({"amount": captured})),
            };
            customer.post(&format!("{hold}/{step}"), body).await.expect(201);
            customer.wait(ends_first.into());
            available.push(customer.available().await);
        }
        assert_eq!(available, [1000 + rollover.min(800 - captured); 2], "{rollover} {captured}");
    }
    app.expect_clean_audit().await;
}

async fn a_refund_into_an_earlier_period_stays_as_far_as_the_room_goes(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(1000, 500)).await;
    let payments = [alice.pay(300).await, alice.pay(300).await, alice.pay(300).await];
    alice.wait(1);

    for (payment, available) in std::iter::zip(&payments, [1400, 1500, 1500]) {
        alice.refund(payment).await;
        alice.expect_to_have(available).await;
    }
}

async fn carried_credit_that_is_held_or_spent_comes_back_whole(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(1000, 500)).await;
    alice.wait(1);

    let hold = alice.hold(700).await;
    alice.post(&format!("{hold}/release"), json!({})).await.expect(201);
    let payment = alice.pay(700).await.expect(201);
    alice.refund(&payment).await;

    alice.expect_to_have(1500).await;
}

async fn credit_that_is_freed_after_the_end_expires(app: TestApp) {
    let alice = Customer::on_plan(&app, daily(1000, 500)).await;
    let (payment, hold) = (alice.pay(300).await, alice.hold(400).await);
    alice.remove().await;
    alice.wait(1);

    alice.refund(&payment).await;
    alice.post(&format!("{hold}/capture"), json!({"amount": 100})).await.expect(201);

    alice.expect_to_have(0).await;
    alice.sweep().await;
    assert_eq!(
        json!([alice.shown("/balance").await, alice.shown("/grants").await]),
        json!([0, []])
    );
}

on_every_store!(
    the_oldest_credit_is_cut_and_what_stays_is_spent_first,
    a_stream_across_the_boundary_ends_as_it_would_have_a_second_earlier,
    a_refund_into_an_earlier_period_stays_as_far_as_the_room_goes,
    carried_credit_that_is_held_or_spent_comes_back_whole,
    credit_that_is_freed_after_the_end_expires,
);
