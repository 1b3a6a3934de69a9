//! How a request ends.

use crate::ledger::operations::Rejection;
use crate::ledger::{Entry, Kind, Status};
use crate::store::StoreError;
use crate::telemetry::Metric;

#[derive(Clone, Debug)]
pub(crate) struct Settled {
    pub(crate) outcome: Outcome,
    pub(crate) exit: Exit,
}

/// Only `Stored` and `Replayed` are the key's outcome, which may be a decline.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// This request wrote it.
    Stored(Entry),
    /// An earlier request that agrees with this one wrote it.
    Replayed(Entry),
    /// The key has the outcome of another request, which visibly differs in `field`.
    Reused { stored: Entry, field: Option<&'static str> },
    /// Another request holds the key.
    InProgress,
    /// Nothing is stored, and the key is free.
    Rejected(Rejection),
    /// Unknown: only the same request again can settle it.
    Failed(StoreError),
}

impl Outcome {
    pub(super) fn metric(&self) -> Option<Metric> {
        match self {
            Self::Stored(entry) if entry.status == Status::Declined => Some(Metric::Declined),
            Self::Stored(entry) if entry.kind == Kind::Amendment => None,
            Self::Stored(_) => Some(Metric::Succeeded),
            Self::Replayed(_) => Some(Metric::Replays),
            Self::Reused { .. } => Some(Metric::KeysReused),
            Self::InProgress => Some(Metric::InProgress),
            Self::Rejected(_) | Self::Failed(_) => None,
        }
    }
}

/// The way out of the protocol that a request took, for its log line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    /// The server had too much to do, or the caller had gone. The key was not touched.
    NotAdmitted,
    /// The key's record was found before any commit.
    KeyCompleted,
    /// Another request was working on the key.
    KeyProcessing,
    /// The claim, or a read beside it, got no answer that it could use.
    ClaimFailed,
    Committed,
    /// A repeated commit found that an earlier one had landed.
    MetOwnCommit,
    /// The key had no claim, and the commit met its record.
    PaymentExists,
    Rejected,
    /// The request had given up, and found the key's record after all.
    CompletedBeforeRelease,
    /// The commit failed, and the key is no longer ours.
    Released,
    /// The release failed. The lease will free the key.
    LeftToLease,
}
