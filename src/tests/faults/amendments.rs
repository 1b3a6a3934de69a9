//! An amendment has no idempotency key, so its revision is what fences a late copy.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use super::{funded, pay};
use crate::testing::Fault;

#[tokio::test(start_paused = true)]
async fn a_late_copy_of_an_unfreeze_does_not_undo_a_later_freeze() {
    let (app, tap) = funded().await;
    tap.once("UpdateItem", Fault::Delay(Duration::from_secs(10)));
    app.amend("alice", json!({"frozen": false})).await.expect(200);
    app.amend("alice", json!({"frozen": true})).await.expect(200);

    sleep(Duration::from_secs(20)).await;

    pay(&app).await.expect_problem(402, "account_frozen");
}

#[tokio::test(start_paused = true)]
async fn amendments_that_race_each_other_and_a_payment_all_take_effect() {
    let (app, tap) = funded().await;
    tap.once("UpdateItem", Fault::Delay(Duration::from_millis(100)));

    let answers = tokio::join!(
        app.amend("alice", json!({"overdraft_limit": 50})),
        app.amend("alice", json!({"metadata": {"tier": "gold"}})),
        pay(&app),
    );

    assert_eq!([answers.0.status, answers.1.status, answers.2.status], [200, 200, 201]);
    let account = app.account("alice").await;
    assert_eq!(
        (&account["available"], &account["metadata"]["tier"]),
        (&json!(750), &json!("gold"))
    );
}
