//! Moving a ledger, so that at most one of two stores takes writes.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::ends::Unwatched;
use super::{End, fill, into_every_store};
use crate::clock::Clock;
use crate::idempotency::{Protocol, StateWatch};
use crate::jobs::copy::{CopyError, Ends, Moved, copy, move_ledger, promote};
use crate::service::Service;
use crate::store::{LedgerState, StateRow};
use crate::testing::{API_KEY, COMMIT, Fault, Tap, TestApp};

async fn move_to(from: &End, to: &End) -> Result<Moved, CopyError> {
    let ends = Ends { source: &from.writable(), destination: &to.writable() };
    move_ledger(ends, async || Ok(from.source().await), &Unwatched).await
}

async fn state_of(end: &End) -> LedgerState {
    StateRow::state_of(end.app.service.state_row().await.unwrap().as_ref())
}

/// A server that starts now, and watches the ledger's state as a real one does.
fn server_on(end: &End) -> TestApp {
    let protocol = Protocol::new(end.app.protocol.store.clone(), end.app.clock.clone());
    let service = Service::new(protocol.with_state(StateWatch::following()));
    TestApp { service, ..end.app.clone() }.with_settings(&json!({"api_key": API_KEY}))
}

async fn tapped() -> (End, Arc<Tap>) {
    let tap = Tap::new().await;
    (End::on_tap(&tap), tap)
}

async fn a_copy_takes_no_write_until_it_is_promoted(from: End, to: End) {
    fill(&from.app).await;
    let source = from.source().await;
    let taken = source.opened_at;
    copy(source, &to.writable(), &Unwatched).await.unwrap();

    server_on(&to).pay("order-2", "alice", 1).await.expect_problem(503, "unavailable");
    server_on(&to).get("/ready").await.expect(503);
    assert!(matches!(move_to(&to, &from).await, Err(CopyError::SourceIsCopy)));

    assert_eq!(promote(&to.writable()).await.unwrap().unwrap().since, taken);
    assert_eq!(promote(&to.writable()).await, Ok(None));
    server_on(&to).pay("order-2", "alice", 1).await.expect(201);
}

into_every_store!(a_copy_takes_no_write_until_it_is_promoted);

#[tokio::test(start_paused = true)]
async fn a_move_that_stops_at_any_write_leaves_one_ledger_and_is_finished_by_the_next() {
    let mut stops = 0;
    for (at_source, operation, text) in [
        (false, COMMIT, "alice"),
        (false, "PutItem", "copy"),
        (false, "PutItem", "move_"),
        (true, "PutItem", "retired"),
        (true, "UpdateItem", "fenced"),
        (false, "PutItem", "live"),
    ] {
        for fault in [Fault::error(400, "AccessDeniedException"), Fault::LoseReply] {
            let ((from, of_source), (to, of_destination)) = (tapped().await, tapped().await);
            fill(&from.app).await;
            let tap = if at_source { of_source } else { of_destination };
            tap.always_with(operation, text, fault);
            stops += usize::from(move_to(&from, &to).await.is_err());
            tap.heal();
            let could_pay = async |end: &End| {
                !end.is_locked().await && server_on(end).pay("k", "alice", 1).await.status == 201
            };
            assert!(!(could_pay(&from).await && could_pay(&to).await), "{text}");

            assert!(
                matches!(move_to(&from, &to).await, Ok(Moved::Done(_) | Moved::Already)),
                "{text}"
            );
            assert_eq!(
                [state_of(&from).await, state_of(&to).await],
                [LedgerState::Retired, LedgerState::Live]
            );
            assert!(could_pay(&to).await && to.app.balance("alice").await == 599, "{text}");
        }
    }
    assert!(stops >= 10, "{stops}");
}

#[tokio::test(start_paused = true)]
async fn on_dynamodb_a_running_server_is_given_time_and_a_late_commit_cannot_land() {
    let ((from, tap), (to, _)) = (tapped().await, tapped().await);
    fill(&from.app).await;
    from.app.fund("plain", 1_000).await;
    let server = server_on(&from);
    tap.take_calls();
    tap.always(COMMIT, Fault::LoseRequest);
    for account in ["alice", "plain"] {
        server.pay(account, account, 7).await.expect(503);
    }
    let late = Vec::from_iter(tap.take_calls().into_iter().filter(|call| call.operation == COMMIT));
    tap.heal();

    let meanwhile = async {
        let mut paid = 0;
        for second in 0..70 {
            paid += i64::from(server.pay(&format!("k{second}"), "plain", 1).await.status == 201);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        paid
    };
    let (moved, paid) = tokio::join!(move_to(&from, &to), meanwhile);

    assert!(matches!(moved, Ok(Moved::Done(_))) && (1..=50).contains(&paid), "{paid}");
    assert_eq!(to.app.balance("plain").await, 1_000 - paid);
    assert!(late.len() >= 2 && late.iter().all(|call| tap.engine.answer(call).status == 400));
    from.app.expect_clean_audit().await;

    assert!(matches!(move_to(&to, &from).await, Ok(Moved::Done(_))));
    tokio::time::sleep(Duration::from_secs(1)).await;
    server.pay("back", "plain", 1).await.expect(201);
}

#[tokio::test(start_paused = true)]
async fn a_retired_ledger_moves_nowhere_else_and_is_not_copied_over_the_live_one() {
    let [(from, _), (to, _), (backup, _)] = [tapped().await, tapped().await, tapped().await];
    fill(&from.app).await;
    copy(from.source().await, &backup.writable(), &Unwatched).await.unwrap();
    let before = from.app.clock.now();
    assert!(matches!(move_to(&from, &to).await, Ok(Moved::Done(_))));

    assert!(matches!(move_to(&from, &backup).await, Err(CopyError::MovedElsewhere)));
    assert!(matches!(from.try_copy_to(&to).await, Err(CopyError::OntoLive)));
    let (stack, _) = tapped().await;
    stack.app.fund("bob", 1).await;
    assert!(matches!(from.try_copy_to(&stack).await, Err(CopyError::OntoLive)));
    assert_eq!(
        [state_of(&to).await, state_of(&backup).await],
        [LedgerState::Live, LedgerState::Copy]
    );
    assert!(promote(&from.writable()).await.unwrap().unwrap().since >= before);
}
