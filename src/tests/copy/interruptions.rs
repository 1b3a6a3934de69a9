//! A copy that stops, and a store that fails.

use futures_util::FutureExt;
use futures_util::future::ready;
use serde_json::json;

use super::{End, fill, id_of, into_every_store, park};
use crate::jobs::copy::{CopyError, CopyReport, promote, unlock};
use crate::jobs::sweep::sweep;
use crate::store::StoreError;
use crate::store::copy::Table;
use crate::store::embedded::Reply;
use crate::testing::{COMMIT, Fault, Tap};

async fn copy_until(from: &End, to: &End, step: usize) -> Result<CopyReport, CopyError> {
    from.copy_meddling(to, step, || ready(Err(StoreError::Fatal("stop".into()))).boxed()).await
}

/// Each run locks the destination, writes one row and stops. Returns the number of runs that stopped.
async fn copy_a_row_at_a_time(from: &End, to: &End) -> usize {
    let mut stops = 0;
    while let Err(stopped) = copy_until(from, to, 2).await {
        assert_eq!(stopped.to_string(), "the destination: stop");
        assert!(to.is_locked().await);
        stops += 1;
        assert!(stops < 100, "it makes no progress");
    }
    assert!(!to.is_locked().await);
    assert_eq!(to.contents().await, from.contents().await);
    stops
}

async fn a_copy_carries_on_from_wherever_it_stopped(from: End, to: End) {
    fill(&from.app).await;
    let refunds = format!("/api/payments/{}/refunds", id_of(&from.app, "order-1").await);
    for key in ["refund-1", "refund-2", "refund-3"] {
        from.app.post(&refunds, key, json!({"amount": 1})).await.expect(201);
    }
    assert_eq!(copy_a_row_at_a_time(&from, &to).await, 13);

    // Now some rows must be replaced, and the settled event deleted.
    from.app.fund("carol", 0).await;
    from.app.amend("alice", json!({"frozen": true})).await.expect(200);
    sweep(&from.app.service).await;
    assert_eq!(copy_a_row_at_a_time(&from, &to).await, 9);
}

async fn an_unfinished_copy_is_no_source_until_it_is_unlocked(from: End, to: End) {
    fill(&from.app).await;
    copy_until(&from, &to, 2).await.unwrap_err();

    let refused = to.try_copy_to(&End::embedded().await).await.unwrap_err().to_string();
    assert!(refused.starts_with("the source: this store holds an unfinished copy"), "{refused}");

    let rows = to.app.service.writable_rows(to.rows.clone());
    assert_eq!([unlock(&rows).await.unwrap(), unlock(&rows).await.unwrap()], [true, false]);
    assert!(!to.is_locked().await);
    promote(&rows).await.unwrap();
    to.app.fund("dave", 1).await;
}

into_every_store!(
    a_copy_carries_on_from_wherever_it_stopped,
    an_unfinished_copy_is_no_source_until_it_is_unlocked,
);

#[tokio::test(start_paused = true)]
async fn an_event_that_is_parked_on_an_unfinished_copy_is_not_taken_for_settled() {
    let (from, to) = (End::on_tap(&Tap::new().await), End::on_tap(&Tap::new().await));
    fill(&from.app).await;
    copy_until(&from, &to, 2).await.unwrap_err();
    park(&to.app, "erin").await;

    assert!(from.try_copy_to(&to).await.unwrap_err().to_string().contains("pi_erin"));
}

/// As when the other tables are restored to a time during a copy.
#[tokio::test(start_paused = true)]
async fn a_copy_that_has_lost_its_idempotency_rows_is_still_unfinished_and_carries_on() {
    let (from, tap) = (End::on_tap(&Tap::new().await), Tap::new().await);
    let to = End::on_tap(&tap);
    fill(&from.app).await;
    copy_until(&from, &to, 2).await.unwrap_err();
    tap.forget_keys();

    let refused = to.try_copy_to(&End::on_tap(&Tap::new().await)).await.unwrap_err().to_string();
    assert!(refused.contains("holds an unfinished copy"), "{refused}");
    from.copy_to(&to).await;
}

#[tokio::test(start_paused = true)]
async fn tables_that_were_restored_without_the_idempotency_table_are_copied() {
    let (tap, to) = (Tap::new().await, End::on_tap(&Tap::new().await));
    let from = End::on_tap(&tap);
    fill(&from.app).await;

    tap.always_with("*", "payonce-idempotency", Fault::error(400, "AccessDeniedException"));
    assert!(matches!(from.try_copy_to(&to).await, Err(CopyError::Source(_))));

    tap.heal();
    tap.always_with("*", "payonce-idempotency", Fault::error(400, "ResourceNotFoundException"));
    from.copy_to(&to).await;
}

#[tokio::test(start_paused = true)]
async fn lost_replies_throttling_and_short_reads_change_nothing() {
    let (source, destination) = (Tap::new().await, Tap::new().await);
    let (from, to) = (End::on_tap(&source), End::on_tap(&destination));
    fill(&from.app).await;
    for _ in 0..3 {
        destination.once(COMMIT, Fault::LoseReply);
        destination.once(COMMIT, Fault::error(400, "ThrottlingException"));
        destination.once(COMMIT, Fault::LoseRequest);
        source.once("Scan", Fault::LoseRequest);
    }
    from.copy_to(&to).await;

    // Alice is left for a later call, and must not count as missing.
    let left = json!({"payonce-accounts": {"Keys": [{"id": {"S": "alice"}}]}});
    let body = json!({"Responses": {"payonce-accounts": []}, "UnprocessedKeys": left}).to_string();
    source.once("BatchGetItem", Fault::Answer(Reply { status: 200, body }));
    let ids = ["alice", "nobody"];
    assert_eq!(from.rows.rows_with_ids(Table::Accounts, &ids).await.unwrap().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_drops_a_write_in_silence_is_found_out() {
    let (from, tap) = (End::on_tap(&Tap::new().await), Tap::new().await);
    let to = End::on_tap(&tap);
    fill(&from.app).await;
    tap.always_with(
        COMMIT,
        "payonce-events",
        Fault::Answer(Reply { status: 200, body: "{}".into() }),
    );

    assert!(matches!(from.try_copy_to(&to).await, Err(CopyError::Unequal)));
    assert!(to.is_locked().await);
}

#[tokio::test(start_paused = true)]
async fn a_source_that_lacks_a_table_or_refuses_to_show_it_fails() {
    let (tap, to) = (Tap::new().await, End::on_tap(&Tap::new().await));
    let from = End::on_tap(&tap);
    from.app.fund("alice", 100).await;

    for table in ["payonce-events", "payonce-side-rows"] {
        for error in ["AccessDeniedException", "ResourceNotFoundException"] {
            tap.always_with("*", table, Fault::error(400, error));
            assert!(matches!(from.try_copy_to(&to).await, Err(CopyError::Source(_))));
            tap.heal();
        }
    }
}
