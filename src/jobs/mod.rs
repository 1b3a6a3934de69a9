//! Work on the whole ledger. Jobs return data and never print.

pub(crate) mod audit;
mod reading;
pub(crate) mod sweep;

use crate::ledger::{Entry, Status};

/// Told how many more items a job has been through, for a progress bar.
pub(crate) type Tick<'a> = &'a (dyn Fn(usize) + Sync);

/// Whether the record changed its account, as a decline and a void do not.
fn is_posted(entry: &Entry) -> bool {
    !matches!(entry.status, Status::Declined | Status::Void)
}
