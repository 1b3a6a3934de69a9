//! Old claims on the embedded store, which has no TTL to delete them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::clock::Clock;
use crate::jobs::sweep::sweep;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::store_over;
use crate::testing::{COMMIT, Fault, Tap, TestApp};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A row of a request that crashed, which sorts before every real one.
fn row(number: usize, ttl: i64) -> Value {
    json!({"id": {"S": format!("pay_{number:032x}")}, "ttl": {"N": ttl.to_string()}})
}

#[tokio::test]
async fn a_sweep_deletes_the_expired_rows_however_many_fresh_ones_come_first() {
    let tap = Tap::new().await;
    let app =
        TestApp::on(Arc::new(store_over(Arc::new(tap.engine.clone()), &TablePrefix::default())));
    app.fund("alice", 1_000).await;
    app.pay("old", "alice", 1).await.expect(201);
    app.clock.advance(29 * DAY);
    app.pay("new", "alice", 1).await.expect(201);
    let in_a_year = app.clock.now().plus(365 * DAY).seconds();
    (0..250).for_each(|number| tap.put("idempotency", &row(number, in_a_year)));
    assert_eq!(sweep(&app.service).await.keys_deleted, 0);

    app.clock.advance(2 * DAY);
    let report = sweep(&app.service).await;

    assert_eq!((report.keys_deleted, report.errors, report.unfinished), (2, 0, false));
    assert_eq!(tap.items("idempotency").len(), 251);
    assert!(app.pay("old", "alice", 1).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 998);
}

#[tokio::test(start_paused = true)]
async fn the_table_is_read_once_a_day_and_a_row_that_is_claimed_again_is_kept() {
    let tap = Tap::new().await;
    let store = store_over(tap.clone(), &TablePrefix::default()).deleting_expired_claims();
    let app = TestApp::on(Arc::new(store));
    (0..2).for_each(|number| tap.put("idempotency", &row(number, 1)));
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(100)));
    let claim_again = async {
        tokio::time::sleep(Duration::from_millis(50)).await;
        tap.put("idempotency", &row(0, app.clock.now().plus(30 * DAY).seconds()));
    };

    let (report, ()) = tokio::join!(sweep(&app.service), claim_again);

    assert_eq!((report.keys_deleted, tap.items("idempotency").len()), (1, 1));
    for (wait, scans) in [(DAY / 2, 0), (DAY, 1)] {
        app.clock.advance(wait);
        tap.take_calls();
        sweep(&app.service).await;
        assert_eq!(tap.take_operations().iter().filter(|name| *name == "Scan").count(), scans);
    }
}
