//! Work on the whole ledger. Jobs return data and never print.

pub(crate) mod audit;
mod concurrently;
#[cfg(feature = "cli")]
pub(crate) mod copy;
pub(crate) mod export;
pub(crate) mod find;
#[cfg(feature = "cli")]
pub(crate) mod import;
pub(crate) mod labels;
pub(crate) mod movements;
pub(crate) mod report;
pub(crate) mod revenue;
pub(crate) mod statement;
pub(crate) mod sweep;

use std::time::Duration;

use crate::clock::Timestamp;
use crate::ledger::{Entry, Kind, Status};

/// DynamoDB shows a transaction's items one by one, and its indexes follow a moment later.
const HALF_VISIBLE_FOR: Duration = Duration::from_millis(250);

/// DynamoDB's indexes normally follow their table within a fraction of this.
const USUAL_INDEX_LAG: Duration = Duration::from_secs(1);

/// A record is dated just before its commit, which may take ten seconds, and indexed just after.
const TIME_TO_LAND: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 15 });

/// Told how many more items a job has been through, for a progress bar.
pub(crate) type Tick<'a> = &'a (dyn Fn(usize) + Sync);

/// From `from` up to but not including `to`, so that adjacent periods share no record.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Period {
    pub(crate) from: Option<Timestamp>,
    pub(crate) to: Option<Timestamp>,
}

impl Period {
    fn includes(self, time: Timestamp) -> bool {
        self.from.is_none_or(|from| from <= time) && self.to.is_none_or(|to| time < to)
    }
}

/// Whether the record counts towards its account's sums. A decline, a void and an amendment do not.
fn is_posted(entry: &Entry) -> bool {
    entry.kind != Kind::Amendment && !matches!(entry.status, Status::Declined | Status::Void)
}
