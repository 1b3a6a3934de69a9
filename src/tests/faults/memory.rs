//! What a process has read or remembers, when that is no longer true.

use std::time::Duration;

use serde_json::json;
use tokio::time::sleep;

use crate::testing::{Fault, TestApp, usd};
use crate::tests::batches::{operation, results, statuses};

/// A restore loses a payment, and another takes its place. Both took the shortcut.
#[tokio::test(start_paused = true)]
async fn a_version_that_comes_again_after_a_restore_is_not_taken_for_the_same_account() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let backup = tap.items("accounts").remove(0);
    app.pay("lost", "alice", 300).await.expect(201);
    app.post("/api/holds", "too much", usd("alice", 5_000)).await.expect(402);
    tap.put("accounts", &backup);
    TestApp::on(tap.store()).pay("after", "alice", 5).await.expect(201);

    let batch = [operation("deposit", "later", usd("alice", 1))];
    assert_eq!(statuses(&results(&app, &batch).await), [201]);

    assert_eq!(app.balance("alice").await, 996);
}

/// The account is read beside a slow claim. Meanwhile one grant is added, and then the other expires.
#[tokio::test(start_paused = true)]
async fn a_payment_is_not_declined_between_two_grants_that_overlap() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let mut grant = usd("alice", 100);
    grant["grant"] = json!({"expires_in": 60});
    app.post("/api/deposits", "first", grant.clone()).await.expect(201);
    tap.once("PutItem", Fault::Delay(Duration::from_millis(200)));
    let renew = async {
        sleep(Duration::from_millis(100)).await;
        grant["grant"] = json!({});
        TestApp::on(tap.store()).post("/api/deposits", "second", grant).await.expect(201);
        app.clock.advance(Duration::from_secs(61));
    };

    tokio::join!(app.pay("order-1", "alice", 100), renew).0.expect(201);
}

/// A batch plans on what its process remembers, and here that would decline it.
#[tokio::test(start_paused = true)]
async fn a_decline_never_rests_on_a_remembered_account() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 10).await;
    let top_up = TestApp::on(tap.store());
    top_up.post("/api/deposits", "top-up", usd("alice", 90)).await.expect(201);

    let batch = [operation("hold", "all of it", usd("alice", 100))];

    assert_eq!(statuses(&results(&app, &batch).await), [201]);
}
