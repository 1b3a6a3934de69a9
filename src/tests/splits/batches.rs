//! Splits and their refunds in a batch.

use serde_json::{Value, json};

use super::{LARGEST, balances, legs_of, open_market, order, split};
use crate::ledger::KeySpace;
use crate::testing::{TestApp, on_every_store};
use crate::tests::batches::{operation, payment, results, settled, statuses};

fn refund(key: &str, amount: i64) -> Value {
    let transfer = KeySpace::api_default().key("order").record_id();
    operation("refund", key, json!({"transfer": transfer, "amount": amount}))
}

async fn a_batch_pays_a_split_and_refunds_it(app: TestApp) {
    open_market(&app).await;
    let batch = [
        operation("transfer", "order", split("buyer", &[("ann", 60), ("bob", 30), ("fees", 10)])),
        operation("transfer", "lost", split("buyer", &[("ann", 1), ("nobody", 1)])),
        refund("half", 50),
        payment("payout", "bob", 15),
        refund("rest", 50),
    ];

    for _ in 0..2 {
        let results = settled(&app, &batch).await;
        assert_eq!(statuses(&results), [201, 404, 201, 201, 402]);
        assert_eq!(results[1]["body"]["field"], "legs.1.to");
        assert_eq!(results[4]["body"]["account"], "bob");
    }
    assert_eq!(balances(&app).await, [950, 30, 0, 5]);
    app.expect_clean_audit().await;
}

/// Taken alone, either refund would touch only Ann. After the first, the second falls on Bob.
async fn a_refund_keeps_its_turn_on_a_payee_that_an_earlier_one_shifts_it_to(app: TestApp) {
    order(&app, &[("ann", 1), ("bob", 1)]).await;

    let results = settled(&app, &[refund("a", 1), refund("b", 1), payment("c", "bob", 1)]).await;

    assert_eq!(statuses(&results), [201, 201, 402]);
    assert_eq!(legs_of(&results[1]["body"]), [("bob", 1)]);
}

/// If every transfer went through, Ann could pay. That says nothing once the first is declined.
async fn a_payer_whose_income_is_declined_is_short_whatever_else_would_refuse(app: TestApp) {
    open_market(&app).await;
    app.fund("full", LARGEST).await;
    let batch = [
        operation("transfer", "income", split("bob", &[("ann", 50)])),
        operation("transfer", "onward", split("ann", &[("full", 20)])),
    ];

    let results = settled(&app, &batch).await;

    assert_eq!(results[1]["body"]["code"], "insufficient_funds");
}

async fn a_declined_refund_names_the_first_short_payee_though_its_income_is_in_the_batch(
    app: TestApp,
) {
    order(&app, &[("ann", 10), ("bob", 10)]).await;
    settled(&app, &[payment("a", "ann", 10), payment("b", "bob", 10)]).await;
    let income = operation("transfer", "income", split("fees", &[("ann", 50)]));

    let results = settled(&app, &[income, refund("back", 20)]).await;

    assert_eq!(statuses(&results), [402, 402]);
    assert_eq!(results[1]["body"]["account"], "ann");
}

async fn a_refund_names_a_payment_or_a_transfer_and_needs_that_permission(app: TestApp) {
    let paid = order(&app, &[("ann", 10), ("bob", 10)]).await;
    let naming = |key, fields| operation("refund", key, fields);
    let batch = [
        naming("a", json!({"transfer": paid.id(), "payment": null, "amount": 2})),
        naming("b", json!({"payment": paid.id()})),
        naming("c", json!({"payment": paid.id(), "transfer": paid.id()})),
    ];

    let as_refunder = results(&app.allowing(&["refund"]), &batch).await;
    let as_transferrer = results(&app.allowing(&["transfer"]), &batch).await;

    assert_eq!(statuses(&as_refunder), [403, 404, 400]);
    assert_eq!(statuses(&as_transferrer), [201, 403, 400]);
    let detail = as_refunder[1]["body"]["detail"].to_string();
    assert!(detail.contains("`transfer` in place of `payment`"), "{detail}");
}

on_every_store!(
    a_batch_pays_a_split_and_refunds_it,
    a_refund_keeps_its_turn_on_a_payee_that_an_earlier_one_shifts_it_to,
    a_payer_whose_income_is_declined_is_short_whatever_else_would_refuse,
    a_declined_refund_names_the_first_short_payee_though_its_income_is_in_the_batch,
    a_refund_names_a_payment_or_a_transfer_and_needs_that_permission,
);
