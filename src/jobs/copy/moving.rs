//! Making another store the live one, so that at most one of the two takes writes at any time.
//!
//! 1. Copy, while the source serves. The destination is now a copy.
//! 2. Retire the source, and fence off whatever still has it open.
//! 3. Copy again, which finds the two equal.
//! 4. Make the destination live.
//!
//! A run keeps nothing but the two states, so the next one carries on from wherever it stopped.

use std::time::Duration;

use super::{CopyError, CopyReport, OnSide, Source, Stage, Watcher, copy};
use crate::clock::Timestamp;
use crate::idempotency::STATE_MAX_AGE;
use crate::service::WritableRows;
use crate::store::copy::Fence;
use crate::store::{LedgerState, StateRow, StoreError};

/// By then every process has read the new state, and what it had started before has ended.
const TIME_TO_NOTICE: Duration = Duration::from_secs(STATE_MAX_AGE.as_secs() + 10);

pub(crate) struct Ends<'a> {
    pub(crate) source: &'a WritableRows,
    pub(crate) destination: &'a WritableRows,
}

pub(crate) enum Moved {
    /// An earlier run has finished this move.
    Already,
    Done(CopyReport),
    /// The report is not good, so the destination is still a copy.
    Stopped {
        report: CopyReport,
        is_source_retired: bool,
    },
}

/// `read_source` gives the source's rows as they are at that time.
pub(crate) async fn move_ledger(
    Ends { source, destination }: Ends<'_>,
    read_source: impl AsyncFn() -> Result<Source, StoreError>,
    watcher: &dyn Watcher,
) -> Result<Moved, CopyError> {
    let (from, to) = (source.rows.service(), destination.rows.service());
    let catch_up = async || copy(read_source().await.at_source()?, destination, watcher).await;
    let retired = match from.state_row().await.at_source()? {
        Some(row) if row.state == LedgerState::Copy => return Err(CopyError::SourceIsCopy),
        Some(row) if row.state == LedgerState::Retired => row,
        _ => {
            let (copied_at, report) = (from.clock().now(), catch_up().await?);
            if report.has_a_discrepancy() {
                return Ok(Moved::Stopped { report, is_source_retired: false });
            }
            retire(Ends { source, destination }, copied_at).await?
        }
    };
    let at_destination = to.state_row().await.at_destination()?;
    if retired.has_moved_to(at_destination.as_ref()) {
        return Ok(Moved::Already);
    }
    if !at_destination
        .is_some_and(|it| it.state == LedgerState::Copy && it.move_id == retired.move_id)
    {
        return Err(CopyError::MovedElsewhere);
    }

    watcher.begin(Stage::Retiring, None);
    if !source.fences_at_once() {
        // In full even on a second run, since the state may have landed long after its date.
        tokio::time::sleep(TIME_TO_NOTICE).await;
    }
    source.fence(Fence::Up).await.at_source()?;
    let report = catch_up().await?;
    if !report.is_good() {
        return Ok(Moved::Stopped { report, is_source_retired: true });
    }
    if from.state_row().await.at_source()?.as_ref() != Some(&retired) {
        return Err(CopyError::SourcePromoted);
    }
    make_live(destination, retired.move_id).await.at_destination()?;
    Ok(Moved::Done(report))
}

async fn retire(ends: Ends<'_>, copied_at: Timestamp) -> Result<StateRow, CopyError> {
    let service = ends.source.rows.service();
    let move_id = Some(service.new_request_id("move"));
    let copy = StateRow { state: LedgerState::Copy, since: copied_at, move_id };
    ends.destination.put_state(&copy).await.at_destination()?;
    let retired = StateRow { state: LedgerState::Retired, since: service.clock().now(), ..copy };
    ends.source.put_state(&retired).await.at_source()?;
    Ok(retired)
}

/// Gives what the ledger was, unless it took writes already.
pub(crate) async fn promote(ledger: &WritableRows) -> Result<Option<StateRow>, StoreError> {
    let closed = ledger.rows.service().state_row().await?.filter(|row| !row.state.takes_writes());
    if closed.is_some() {
        make_live(ledger, None).await?;
    } else {
        // A move that ran beside an earlier `promote` may have put it up afterwards.
        ledger.fence(Fence::Down).await?;
    }
    Ok(closed)
}

async fn make_live(ledger: &WritableRows, move_id: Option<String>) -> Result<(), StoreError> {
    // In this order, so that a run which stops in between has something left to do.
    ledger.fence(Fence::Down).await?;
    let since = ledger.rows.service().clock().now();
    ledger.put_state(&StateRow { state: LedgerState::Live, since, move_id }).await
}
