//! What counts as a duplicate.

use std::time::Duration;

use crate::testing::postgres::{Relay, Schema, app_at};
use crate::tests::batches::{payment, results, statuses};

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn violating_an_unrelated_unique_index_is_an_error_and_not_a_replay() {
    let schema = Schema::applied().await;
    let app = schema.app();
    app.fund("alice", 1_000).await;
    app.pay("order-1", "alice", 300).await.expect(201);

    schema.sql("CREATE UNIQUE INDEX unrelated ON payments (amount)").await;
    assert!(!app.pay("order-2", "alice", 300).await.expect_problem(500, "internal").is_replay());
    assert_eq!(app.balance("alice").await, 700);

    schema.sql("DROP INDEX unrelated").await;
    assert!(!app.pay("order-2", "alice", 300).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 400);
}

/// The batch takes no lock on its key, and is on another account, so only an index stops it. A restore
/// may create the two indexes in either order, and the older is the one reported.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_record_answers_a_racing_duplicate_whichever_constraint_is_reported() {
    for change in
        ["", "ALTER TABLE payments DROP CONSTRAINT payments_pkey CASCADE, ADD PRIMARY KEY (id)"]
    {
        let schema = Schema::applied().await;
        schema.sql(change).await;
        let relay = Relay::to(&schema.url).await;
        let (app, other) = (app_at(&relay.url), schema.app());
        app.fund("alice", 1_000).await;
        app.fund("bob", 1_000).await;
        other.account("bob").await;
        relay.stall_commits(|| Duration::from_millis(250));

        let racing = async {
            let writers = "SELECT pid FROM pg_locks
                WHERE relation = 'payments'::regclass AND mode = 'RowExclusiveLock'";
            while schema.sql(writers).await.is_empty() {}
            results(&other, &[payment("order-1", "bob", 300)]).await
        };
        let (first, racing) = tokio::join!(app.pay("order-1", "alice", 300), racing);

        assert_eq!((first.status, statuses(&racing)), (201, vec![422]));
        assert_eq!((app.balance("alice").await, app.balance("bob").await), (700, 1_000));
    }
}
