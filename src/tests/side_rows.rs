//! Side rows, from the plan down to each store.

use futures_util::future::join_all;
use serde_json::json;

use crate::clock::Clock;
use crate::idempotency::{Budget, Outcome};
use crate::jobs::audit::audit;
use crate::ledger::RowKey;
use crate::ledger::operations::Stamp;
use crate::ledger::plan::{Capacity, plan};
use crate::store::{Proposal, Refusal, StoreError};
use crate::testing::counting::{Counting, side_key};
use crate::testing::{TestApp, on_every_store};

on_every_store!(
    a_side_row_changes_once_for_each_key,
    processes_that_race_for_a_side_row_lose_no_change,
    a_side_row_that_a_plan_only_read_is_checked_whether_present_or_absent,
    keys_are_any_text_and_pages_show_each_row_once,
);

async fn a_side_row_changes_once_for_each_key(app: TestApp) {
    let row = side_key("alice", "member:1");
    assert!(matches!(app.count("a", Counting::on(&row)).await, Outcome::Stored(_)));
    assert!(matches!(app.count("a", Counting::on(&row)).await, Outcome::Replayed(_)));
    assert_eq!(app.counted(&row).await, 1);

    let batch = ["a", "b", "c", "b"].map(|key| Counting::on(&row).under(key));
    app.protocol.settle_batch(batch.into(), Budget::request(), None).await;
    assert_eq!(app.counted(&row).await, 3);
}

async fn processes_that_race_for_a_side_row_lose_no_change(app: TestApp) {
    let row = side_key("ledger", "state");
    let count = async |number: u32| {
        let process = TestApp::on(app.protocol.store.clone());
        process.count(&number.to_string(), Counting::on(&row)).await
    };
    let outcomes = join_all((0..8).map(count)).await;

    assert!(outcomes.iter().all(|outcome| matches!(outcome, Outcome::Stored(_))));
    assert_eq!(app.counted(&row).await, 8);
}

async fn a_side_row_that_a_plan_only_read_is_checked_whether_present_or_absent(app: TestApp) {
    let (sets, follows, store) =
        (side_key("a", "sets"), side_key("a", "follows"), &app.protocol.store);
    for (round, count) in [("absent", 1), ("present", 2)] {
        let keys = [RowKey::Side(sets.clone()), RowKey::Side(follows.clone())];
        let request = Counting { sets: sets.clone(), follows: follows.clone() }.under(round);
        let (request, read) = (request.borrowed(), store.read(&keys).await.unwrap());
        let commit =
            plan(&[Stamp::new(&request, app.clock.now())], &read, Capacity::UNLIMITED).unwrap();
        app.count(&format!("beside {round}"), Counting::on(&follows)).await;

        let refusal = store.commit(Proposal::of(&commit)).await.unwrap();
        let Err(Refusal::Stale { rows, .. }) = refusal else { panic!("{round}: it was written") };
        assert_eq!(rows.row(&keys[1]).unwrap().side_row().unwrap().body, json!({"count": count}));
        assert_eq!(app.counted(&sets).await, 0);
    }
}

async fn keys_are_any_text_and_pages_show_each_row_once(app: TestApp) {
    let parts = ["a", "a\",\"b", "b", "é'; --", "Z"];
    let mut keys = Vec::from_iter(parts.iter().flat_map(|it| parts.map(|sort| side_key(it, sort))));
    for key in &keys {
        app.count(&key.to_string(), Counting::on(key)).await;
    }

    let (mut listed, mut after) = (Vec::new(), None);
    loop {
        let page = app.protocol.store.all_side_rows(after.as_ref(), 3).await.unwrap();
        listed.extend(page.items.into_iter().map(|row| row.key));
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    listed.sort();
    keys.sort();
    assert_eq!(listed, keys);
}

#[tokio::test(start_paused = true)]
async fn a_side_row_that_is_damaged_or_of_a_later_format_fails_its_requests_and_the_audit() {
    for (attribute, value) in [("format", json!({"N": "99"})), ("body", json!({"N": "1"}))] {
        let ((app, tap), row) = (TestApp::tapped().await, side_key("alice", "member:1"));
        app.count("first", Counting::on(&row)).await;
        let mut item = tap.items("side-rows").remove(0);
        item[attribute] = value;
        tap.put("side-rows", &item);

        let outcome = app.count("second", Counting::on(&row)).await;
        assert!(matches!(outcome, Outcome::Failed(StoreError::Fatal(_))), "{attribute}");
        assert_eq!(tap.items("side-rows"), [item]);
        assert!(
            matches!(audit(&app.service, &|_| ()).await, Err(StoreError::Fatal(_))),
            "{attribute}"
        );
    }
}
