//! A destination that has anything of its own is left as it is.

use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::json;

use super::ends::Unwatched;
use super::{DAY, End, fill, id_of, into_every_store, park};
use crate::jobs::copy::{CopyError, Stage, Watcher, copy, promote};
use crate::jobs::sweep::sweep;
use crate::testing::{Tap, TestApp};

/// Returns the reason.
async fn expect_refusal(from: &End, to: &End) -> String {
    let state = async || (to.contents().await, to.rows.receipt().await.unwrap());
    let before = state().await;
    let refusal = from.try_copy_to(to).await.unwrap_err();
    assert!(matches!(refusal, CopyError::Ahead(_) | CopyError::InDoubt(_)), "{refusal}");
    assert_eq!(state().await, before);
    refusal.to_string()
}

/// Afterwards the source is further on by any count, so that the destination looks merely behind.
async fn copied_and_outrun(from: &End, to: &End) {
    fill(&from.app).await;
    from.copy_to(to).await;
    for key in ["later-1", "later-2"] {
        from.app.pay(key, "alice", 1).await.expect(201);
    }
}

async fn a_payment_at_the_destination_stops_the_copy(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    let paid = to.app.pay("its-own", "alice", 5).await.expect(201);

    let reason = expect_refusal(&from, &to).await;
    assert!(reason.contains(&format!("record {} is not in the source", paid.id())), "{reason}");
}

async fn so_does_another_outcome_of_one_key(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    let paid = to.app.pay("later-1", "alice", 1).await.expect(201);

    let reason = expect_refusal(&from, &to).await;
    assert!(reason.contains(&format!("record {} differs", paid.id())), "{reason}");
}

async fn so_does_an_empty_account(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    to.app.fund("dave", 0).await;

    assert!(expect_refusal(&from, &to).await.contains("account dave is not in the source"));
}

async fn so_does_an_event_that_only_the_destination_has_parked(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    park(&to.app, "erin").await;

    assert!(expect_refusal(&from, &to).await.contains("pi_erin"));
}

async fn so_does_a_delivery_that_is_further_on(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    let id = to.contents().await.events[0].event.id;
    to.app.service.change_dispatch(id, |it| it.dispatch.is_routed = true).await.unwrap();

    assert!(expect_refusal(&from, &to).await.contains(&format!("event {id} differs")));
}

async fn an_older_backup_does_not_replace_a_newer_one(live: End, newer: End) {
    let older = End::embedded().await;
    fill(&live.app).await;
    live.copy_to(&older).await;
    park(&live.app, "erin").await;
    live.copy_to(&newer).await;

    assert!(expect_refusal(&older, &newer).await.contains("pi_erin"));
}

async fn a_destination_that_goes_live_during_the_survey_is_left_as_it_is(from: End, to: End) {
    copied_and_outrun(&from, &to).await;
    let app = to.app.clone();
    let go_live = move || pay(app.clone()).map(|status| assert_eq!(status, 201)).map(Ok).boxed();

    let stopped = from.copy_meddling(&to, 0, go_live).await.unwrap_err();

    assert!(matches!(stopped, CopyError::InUse), "{stopped}");
    assert!(!to.is_locked().await);
    assert_eq!((to.app.balance("alice").await, to.contents().await.records.len()), (595, 5));
    to.app.pay("it-still-serves", "alice", 5).await.expect(201);
}

async fn of_two_copies_at_once_the_earlier_gives_way(from: End, to: End) {
    fill(&from.app).await;
    let (from, to) = (Arc::new(from), Arc::new(to));
    let ends = (from.clone(), to.clone());
    let second_copy = move || {
        let (from, to) = ends.clone();
        // On a thread of its own, since a copy need not be `Send`.
        let runtime = tokio::runtime::Handle::current();
        let copying = move || runtime.block_on(from.copy_to(&to));
        tokio::task::spawn_blocking(copying).map(|report| drop(report.unwrap())).map(Ok).boxed()
    };

    let stopped = from.copy_meddling(&to, 2, second_copy).await.unwrap_err();

    assert!(matches!(stopped, CopyError::Disturbed), "{stopped}");
    assert!(!to.is_locked().await);
    assert_eq!(to.contents().await, from.contents().await);
}

into_every_store!(
    a_payment_at_the_destination_stops_the_copy,
    so_does_another_outcome_of_one_key,
    so_does_an_empty_account,
    so_does_an_event_that_only_the_destination_has_parked,
    so_does_a_delivery_that_is_further_on,
    an_older_backup_does_not_replace_a_newer_one,
    a_destination_that_goes_live_during_the_survey_is_left_as_it_is,
    of_two_copies_at_once_the_earlier_gives_way,
);

async fn pay(app: TestApp) -> u16 {
    app.pay("its-own", "alice", 5).await.status
}

#[cfg(feature = "postgres")]
mod locked_on_postgres {
    use super::*;

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_server_that_is_running_already_can_write_nothing_until_the_copy_ends() {
        let (from, to) = (End::embedded().await, End::postgres().await);
        copied_and_outrun(&from, &to).await;
        let app = to.app.clone();
        let write = move || {
            let app = app.clone();
            async move {
                app.open(json!({"id": "dave", "currency": "USD"})).await.expect(503);
                assert_eq!(pay(app).await, 503);
                Ok(())
            }
            .boxed()
        };

        from.copy_meddling(&to, 1, write).await.unwrap();

        assert_eq!(to.contents().await, from.contents().await);
        assert_eq!(pay(to.app).await, 201);
    }
}

/// The server has not read the state yet. Were it let in, it would pay a key whose record is still to come.
#[tokio::test(start_paused = true)]
async fn a_running_server_spends_nothing_of_an_unfinished_copy_on_dynamodb() {
    // Alice's account is the first row that a copy writes.
    for (is_catching_up, step) in [(false, 2), (true, 1), (true, 2)] {
        let (from, to) = (End::on_tap(&Tap::new().await), End::on_tap(&Tap::new().await));
        match is_catching_up {
            true => copied_and_outrun(&from, &to).await,
            false => fill(&from.app).await,
        }
        let app = to.app.clone();
        let write = move || {
            let app = app.clone();
            async move {
                assert_eq!(pay(app).await, 503);
                Ok(())
            }
            .boxed()
        };

        from.copy_meddling(&to, step, write).await.unwrap();

        assert_eq!(to.contents().await, from.contents().await);
        assert_eq!(pay(to.app).await, 201);
    }
}

/// An earlier release knows no fence. Its write comes just before the account is replaced.
#[tokio::test(start_paused = true)]
async fn a_copy_undoes_nothing_that_an_older_server_does_on_dynamodb() {
    let (from, tap) = (End::on_tap(&Tap::new().await), Tap::new().await);
    let to = End::on_tap(&tap);
    copied_and_outrun(&from, &to).await;
    let write = move || {
        freeze_as_0_1_does(&tap);
        async { Ok(()) }.boxed()
    };

    let stopped = from.copy_meddling(&to, 1, write).await.unwrap_err();

    assert!(matches!(stopped, CopyError::Disturbed), "{stopped}");
    assert_eq!(to.app.account("alice").await["frozen"], true);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_has_not_read_the_state_yet_spends_nothing_of_a_finished_copy_on_dynamodb() {
    let (from, to) = (End::on_tap(&Tap::new().await), End::on_tap(&Tap::new().await));
    fill(&from.app).await;

    copy(from.source().await, &to.writable(), &Unwatched).await.unwrap();

    assert_eq!(pay(to.app.clone()).await, 503);
    assert_eq!(to.contents().await, from.contents().await);
    promote(&to.writable()).await.unwrap();
    assert_eq!(pay(to.app).await, 201);
}

#[tokio::test(start_paused = true)]
async fn a_row_that_changes_between_the_survey_and_its_turn_is_kept() {
    let (from, tap) = (End::on_tap(&Tap::new().await), Tap::new().await);
    let to = End::on_tap(&tap);
    copied_and_outrun(&from, &to).await;
    /// Freezes Alice when the survey has ended.
    struct Freezer<'a>(&'a Tap);
    impl Watcher for Freezer<'_> {
        fn begin(&self, stage: Stage, _: Option<u64>) {
            if stage == Stage::Updating {
                freeze_as_0_1_does(self.0);
            }
        }
        fn advance(&self, _: usize) {}
    }

    let stopped = from.copy_watched(&to, to.rows.clone(), &Freezer(&tap)).await.unwrap_err();

    assert!(matches!(stopped, CopyError::InUse), "{stopped}");
    assert_eq!(to.app.account("alice").await["frozen"], true);
}

/// With no record of the change.
fn freeze_as_0_1_does(tap: &Tap) {
    let mut alice = tap.items("accounts").into_iter().find(|it| it["id"]["S"] == "alice").unwrap();
    alice["frozen"] = json!({"BOOL": true});
    tap.put("accounts", &alice);
}

#[tokio::test(start_paused = true)]
async fn a_freeze_that_left_no_record_is_copied_from_the_source_and_kept_at_the_destination() {
    let taps = [Tap::new().await, Tap::new().await, Tap::new().await];
    let [from, untouched, frozen] = taps.each_ref().map(End::on_tap);
    fill(&from.app).await;
    from.copy_to(&untouched).await;
    from.copy_to(&frozen).await;

    freeze_as_0_1_does(&taps[2]);
    from.app.pay("later", "alice", 1).await.expect(201);
    assert!(expect_refusal(&from, &frozen).await.contains("account alice differs"));

    freeze_as_0_1_does(&taps[0]);
    from.copy_to(&untouched).await;
}

#[tokio::test(start_paused = true)]
async fn a_hold_that_both_have_swept_stops_the_copy() {
    let (from, to) = (End::on_tap(&Tap::new().await), End::on_tap(&Tap::new().await));
    fill(&from.app).await;
    from.copy_to(&to).await;
    for (end, days) in [(&from, 40), (&to, 41)] {
        end.app.clock.advance(days * DAY);
        assert_eq!(sweep(&end.app.service).await.holds_expired, 1);
    }

    let hold = id_of(&to.app, "hold-1").await;
    assert!(expect_refusal(&from, &to).await.contains(&format!("record {hold} differs")));
}

#[tokio::test(start_paused = true)]
async fn a_damaged_ledger_is_copied_as_it_is_and_fails_its_audit() {
    let (tap, to) = (Tap::new().await, End::on_tap(&Tap::new().await));
    let from = End::on_tap(&tap);
    fill(&from.app).await;
    let mut alice = tap.items("accounts").remove(0);
    alice["posted"] = json!({"N": "9"});
    tap.put("accounts", &alice);

    let report = from.try_copy_to(&to).await.unwrap();

    assert_eq!(report.audit.unwrap().discrepancies.len(), 1);
    assert_eq!(to.contents().await, from.contents().await);
}
