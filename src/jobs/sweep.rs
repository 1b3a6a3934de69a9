//! The sweep: work that falls due with time. Any number may run at once.

use std::time::Duration;

use serde::Serialize;
use tokio::time::Instant;

use crate::idempotency::{Budget, Outcome, Protocol};
use crate::ledger::operations::{Expiry, Rejection, Request};
use crate::ledger::{Note, PaymentId};
use crate::store::StoreError;
use crate::telemetry::Metric;

/// Each part of a sweep stops starting work after this, so that all end before the next sweep.
const TIME_PER_PART: Duration = Duration::from_secs(15);
const HOLDS_PER_PAGE: usize = 100;
const KEYS_PER_DELETE: usize = 1_000;

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct SweepReport {
    pub(crate) holds_expired: u64,
    pub(crate) keys_deleted: usize,
    /// Each is logged, and left for the next sweep.
    pub(crate) errors: u64,
    /// Time ran out with work left.
    pub(crate) unfinished: bool,
}

/// One part's failure does not stop the others.
pub(crate) async fn sweep(protocol: &Protocol) -> SweepReport {
    let mut report = SweepReport::default();
    let results = [
        expire_holds(protocol, &mut report).await,
        delete_expired_keys(protocol, &mut report).await,
    ];
    for error in results.into_iter().filter_map(Result::err) {
        tracing::error!(?error, "a part of the sweep failed");
        report.errors += 1;
    }
    protocol.metrics.add(Metric::HoldsExpired, report.holds_expired);
    protocol.metrics.add(Metric::SweepErrors, report.errors);
    report
}

async fn expire_holds(protocol: &Protocol, report: &mut SweepReport) -> Result<(), StoreError> {
    let (now, stop) = (protocol.clock.now(), Instant::now() + TIME_PER_PART);
    let request_id = format!("sweep_{:024x}", protocol.clock.random() >> 32);
    let mut after = None;
    loop {
        let read = || protocol.store.due_holds(now, after, HOLDS_PER_PAGE);
        let page = protocol.retrying(Budget::request(), read).await?;
        for hold in page.items {
            if Instant::now() >= stop {
                break;
            }
            expire(protocol, hold, &request_id, report).await;
        }
        report.unfinished |= Instant::now() >= stop;
        after = page.next;
        if after.is_none() || Instant::now() >= stop {
            return Ok(());
        }
    }
}

async fn expire(protocol: &Protocol, hold: PaymentId, request_id: &str, report: &mut SweepReport) {
    let expiry = Expiry { hold };
    let request = Request {
        key: expiry.key(),
        operation: &expiry,
        note: Note::default(),
        created_by: "sweep",
        request_id,
    };
    match protocol.settle(&request, Budget::request()).await.outcome {
        Outcome::Stored(_) => report.holds_expired += 1,
        // Another sweep, a capture or a release got there first.
        Outcome::Replayed(_)
        | Outcome::InProgress
        | Outcome::Rejected(Rejection::NotApplicable(_)) => {}
        outcome => {
            tracing::error!(%hold, ?outcome, "a hold could not be expired");
            report.errors += 1;
        }
    }
}

async fn delete_expired_keys(
    protocol: &Protocol,
    report: &mut SweepReport,
) -> Result<(), StoreError> {
    let (now, stop) = (protocol.clock.now(), Instant::now() + TIME_PER_PART);
    while Instant::now() < stop {
        let delete = || protocol.store.delete_expired_keys(now, KEYS_PER_DELETE);
        let deleted = protocol.retrying(Budget::request(), delete).await?;
        report.keys_deleted += deleted;
        if deleted < KEYS_PER_DELETE {
            return Ok(());
        }
    }
    report.unfinished = true;
    Ok(())
}
