//! Batches on a store that fails.

use std::time::Duration;

use serde_json::json;

use super::{operation, payment, payments, post_batch, replayed, results, statuses};
use crate::telemetry::Metric;
use crate::testing::{COMMIT, Fault, TestApp, usd};

#[tokio::test(start_paused = true)]
async fn a_commit_that_is_lost_or_late_is_settled_key_by_key() {
    for fault in [Fault::LoseRequest, Fault::LoseReply, Fault::Delay(Duration::from_millis(1_005))]
    {
        let (app, tap) = TestApp::tapped().await;
        app.fund("alice", 1_000).await;
        app.pay("alice-3", "alice", 1).await.expect(201);
        let batch = &payments(120, "alice", 1)[4..];
        tap.once(COMMIT, fault);

        let results = results(&app, batch).await;

        assert_eq!((statuses(&results), replayed(&results)), (vec![201; 116], vec![false; 116]));
        tokio::time::sleep(Duration::from_secs(5)).await;
        assert_eq!(app.balance("alice").await, 883);
    }
}

/// Were the payment to go ahead of its deposit, it would be declined for good.
#[tokio::test(start_paused = true)]
async fn nothing_overtakes_an_operation_whose_outcome_is_unknown() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let mut batch = vec![operation("deposit", "top-up", usd("alice", 150))];
    batch.extend(payments(150, "alice", 1));
    tap.take_calls();
    tap.always(COMMIT, Fault::LoseRequest);

    let reply = post_batch(&app, &batch).await.expect(200);

    assert_eq!(statuses(reply.body["results"].as_array().unwrap()), [503; 151]);
    assert_eq!(reply.headers["retry-after"], "1");
    assert_eq!(app.service.metrics().drain()[&Metric::ServerErrors], 1);
    let commits = Vec::from_iter(tap.take_calls().into_iter().filter(|it| it.operation == COMMIT));
    assert!(!commits.is_empty());
    assert!(commits.into_iter().all(|it| String::from_utf8(it.body).unwrap().contains("top-up")));
    tap.heal();
    assert_eq!(statuses(&results(&app, &batch).await), [201; 151]);
}

#[tokio::test(start_paused = true)]
async fn an_unreadable_item_fails_only_the_operations_that_need_it() {
    let (app, tap) = TestApp::tapped().await;
    for account in ["alice", "future"] {
        app.fund(account, 100).await;
    }
    let hold = app.post("/api/holds", "hold", usd("alice", 10)).await.id().to_owned();
    for (table, id) in [("accounts", "future"), ("payments", &hold)] {
        let mut item = tap.items(table).into_iter().find(|item| item["id"]["S"] == id).unwrap();
        item["format"] = json!({"N": "99"});
        tap.put(table, &item);
    }
    let batch = [
        payment("a", "alice", 1),
        payment("b", "future", 1),
        operation("release", "c", json!({"hold": hold})),
        payment("d", "alice", 1),
        payment("e", "alice", 1),
    ];

    assert_eq!(statuses(&results(&app, &batch).await), [201, 500, 500, 201, 201]);
    assert_eq!(app.balance("alice").await, 97);
}
