//! A source that has moved on, between two copies or during one.

use std::sync::Mutex;

use futures_util::future::BoxFuture;
use serde_json::json;

use super::{DAY, End, fill, id_of, into_every_store};
use crate::jobs::copy::{Counts, Likeness, Stage, Watcher, Written};
use crate::jobs::sweep::sweep;
use crate::testing::counting::{Counting, side_key};
use crate::testing::{Tap, TestApp};

async fn a_second_copy_brings_just_what_has_changed(from: End, to: End) {
    fill(&from.app).await;
    let rows = Counts { accounts: 1, records: 3, changes: 1, side_rows: 2, parked: 1, events: 2 };
    let first = from.copy_to(&to).await;
    assert_eq!((first.rows, first.written), (rows, Written { added: rows, ..Written::default() }));
    assert_eq!(from.copy_to(&to).await.written, Written::default());

    let capture = format!("/api/holds/{}/capture", id_of(&from.app, "hold-1").await);
    from.app.post(&capture, "capture-1", json!({})).await.expect(201);
    from.app.amend("alice", json!({"frozen": true})).await.expect(200);
    sweep(&from.app.service).await;

    let Written { added, updated, deleted } = from.copy_to(&to).await.written;
    assert_eq!(added, Counts { records: 1, changes: 1, ..Counts::default() });
    assert_eq!(updated, Counts { accounts: 1, records: 1, ..Counts::default() });
    assert_eq!(deleted, Counts::default());
    assert!(to.app.pay("order-1", "alice", 400).await.expect(201).is_replay());
    to.app.pay("order-2", "alice", 1).await.expect_problem(402, "account_frozen");
}

async fn side_rows_are_copied_and_kept_up_and_never_taken_back(from: End, to: End) {
    let (first, second) = (side_key("alice", "member:1"), side_key("alice", "member:2"));
    from.app.count("a", Counting::on(&first)).await;
    assert_eq!(from.copy_to(&to).await.written.added.side_rows, 1);

    from.app.count("b", Counting::on(&first)).await;
    from.app.count("c", Counting::on(&second)).await;
    let Written { added, updated, .. } = from.copy_to(&to).await.written;
    assert_eq!((added.side_rows, updated.side_rows), (1, 1));

    to.app.count("d", Counting::on(&first)).await;
    assert!(from.try_copy_to(&to).await.is_err());
    assert_eq!(to.app.counted(&first).await, 3);
}

async fn what_the_source_has_settled_leaves_the_copy_too(from: End, to: End) {
    fill(&from.app).await;
    from.copy_to(&to).await;
    // Serving the copy for a moment only tries the event in vain.
    sweep(&to.app.service).await;
    assert_eq!(to.contents().await.parked[0].tries, 0);
    from.app.fund("carol", 0).await;
    assert_eq!(sweep(&from.app.service).await.events_cleared, 1);

    assert_eq!(from.copy_to(&to).await.written.deleted, Counts { parked: 1, ..Counts::default() });
    assert_eq!(to.app.balance("carol").await, 900);
}

async fn a_move_can_be_undone_while_the_old_ledger_is_as_it_was_left(old: End, new: End) {
    fill(&old.app).await;
    old.copy_to(&new).await;
    new.app.fund("carol", 0).await;
    new.app.amend("alice", json!({"frozen": true})).await.expect(200);
    sweep(&new.app.service).await;

    assert_eq!(new.copy_to(&old).await.written.deleted.parked, 1);
}

/// Here the second store is the source.
async fn a_copy_holds_one_instant_or_stays_locked(to: End, from: End) {
    fill(&from.app).await;
    let has_snapshots = from.source().await.snapshot.is_some();
    let (at_first, app) = (from.contents().await, from.app.clone());
    // The accounts have been read by then, and the records have not.
    let pay = move || -> BoxFuture<'static, _> {
        let app = app.clone();
        Box::pin(async move {
            app.fund("bob", 500).await;
            app.pay("meanwhile", "alice", 1).await.expect(201);
            Ok(())
        })
    };

    let report = from.copy_meddling(&to, 1, pay).await.unwrap();

    if has_snapshots {
        assert_eq!((report.result, to.is_locked().await), (Likeness::Behind, false));
        assert!(report.audit.unwrap().is_clean());
        assert_eq!(to.contents().await, at_first);
    } else {
        assert_eq!((report.result, to.is_locked().await), (Likeness::Unfinished, true));
    }
    from.copy_to(&to).await;
}

into_every_store!(
    side_rows_are_copied_and_kept_up_and_never_taken_back,
    a_second_copy_brings_just_what_has_changed,
    what_the_source_has_settled_leaves_the_copy_too,
    a_move_can_be_undone_while_the_old_ledger_is_as_it_was_left,
    a_copy_holds_one_instant_or_stays_locked,
);

#[tokio::test]
async fn a_copy_of_the_embedded_store_holds_one_instant() {
    let from = End::embedded().await;
    assert!(from.source().await.snapshot.is_some());
    a_copy_holds_one_instant_or_stays_locked(End::embedded().await, from).await;
}

#[tokio::test(start_paused = true)]
async fn an_event_past_its_30_days_needs_no_receipt_to_be_deleted() {
    let (tap, to) = (Tap::new().await, End::on_tap(&Tap::new().await));
    fill(&TestApp::on(tap.store())).await;
    End::on_tap(&tap).copy_to(&to).await;
    let key = json!({"id": tap.items("events")[0]["id"]});
    tap.direct("DeleteItem", json!({"TableName": "payonce-events", "Key": key}));

    // Under another identity, for which the receipt does not vouch.
    let from = End::on_tap(&tap);
    to.app.clock.advance(29 * DAY);
    assert!(from.try_copy_to(&to).await.unwrap_err().to_string().contains("may have what"));
    to.app.clock.advance(2 * DAY);
    assert_eq!(from.copy_to(&to).await.written.deleted.events, 1);
}

#[derive(Default)]
struct Log(Mutex<Vec<(Stage, Option<u64>, usize)>>);

impl Watcher for Log {
    fn begin(&self, stage: Stage, rows: Option<u64>) {
        self.0.lock().unwrap().push((stage, rows, 0));
    }

    fn advance(&self, rows: usize) {
        self.0.lock().unwrap().last_mut().unwrap().2 += rows;
    }
}

#[tokio::test]
async fn progress_counts_each_row_once_in_each_stage() {
    let (from, to, log) = (End::embedded().await, End::embedded().await, Log::default());
    fill(&from.app).await;
    from.copy_to(&to).await;
    from.app.pay("order-2", "alice", 1).await.expect(201);

    from.copy_watched(&to, to.rows.clone(), &log).await.unwrap();

    let mut stages = log.0.into_inner().unwrap();
    assert!(matches!(stages.remove(4), (Stage::Auditing, None, 1..)));
    let expected = [
        (Stage::Surveying, None, 10),
        (Stage::Updating, Some(1), 1),
        (Stage::Adding, None, 11),
        (Stage::Verifying, Some(11), 11),
        (Stage::Rereading, Some(11), 11),
    ];
    assert_eq!(stages, expected);
}
