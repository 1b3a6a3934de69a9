//! How a copy ends.

use std::fmt;

use serde::Serialize;

use crate::jobs::audit::AuditReport;
use crate::service::is_listed;
use crate::store::StoreError;
use crate::store::copy::{Row, RowId, RowWrite};

#[derive(Debug, Serialize)]
pub(crate) struct CopyReport {
    pub(crate) result: Likeness,
    /// The source's rows, as they were read.
    pub(crate) rows: Counts,
    pub(crate) written: Written,
    /// Of the copy. `None` if that is unfinished.
    pub(crate) audit: Option<AuditReport>,
}

impl CopyReport {
    pub(crate) fn has_a_discrepancy(&self) -> bool {
        self.audit.as_ref().is_some_and(|audit| !audit.is_clean())
    }

    pub(crate) fn is_good(&self) -> bool {
        self.result == Likeness::Equal && !self.has_a_discrepancy()
    }
}

/// How the destination compares with the source at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Likeness {
    Equal,
    /// It is the source as that was at one instant, and the source has moved since.
    Behind,
    /// The source has no snapshots, and moved while it was read. The destination stays locked.
    Unfinished,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Counts {
    pub(crate) accounts: u64,
    pub(crate) records: u64,
    /// Amendments, by their name in the API.
    pub(crate) changes: u64,
    pub(crate) side_rows: u64,
    pub(crate) parked: u64,
    pub(crate) events: u64,
}

impl Counts {
    pub(super) fn count(&mut self, row: &Row) {
        *match row {
            Row::Account(_) => &mut self.accounts,
            Row::Record(record) if is_listed(record) => &mut self.records,
            Row::Record(_) => &mut self.changes,
            Row::Side(_) => &mut self.side_rows,
            Row::Parked(_) => &mut self.parked,
            Row::Event(_) => &mut self.events,
        } += 1;
    }

    pub(crate) fn in_order(self) -> [u64; 6] {
        [self.accounts, self.records, self.changes, self.side_rows, self.parked, self.events]
    }
}

/// What this run did to the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Written {
    pub(crate) added: Counts,
    pub(crate) updated: Counts,
    pub(crate) deleted: Counts,
}

impl Written {
    pub(super) fn count(&mut self, write: &RowWrite) {
        match write {
            RowWrite::Insert(row) => self.added.count(row),
            RowWrite::Replace { new, .. } => self.updated.count(new),
            RowWrite::Delete(row) => self.deleted.count(row),
        }
    }
}

/// A row of the destination that is not as the source has it.
#[derive(Debug)]
pub(crate) struct Difference {
    pub(crate) row: RowId,
    pub(super) is_at_source: bool,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how =
            if self.is_at_source { "differs from the source's" } else { "is not in the source" };
        write!(f, "{} {how}", self.row)
    }
}

fn lines(differences: &[Difference]) -> String {
    differences.iter().map(|difference| format!("\n  {difference}")).collect()
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CopyError {
    #[error("the source and the destination are the same ledger; check --store and --to")]
    SameLedger,
    #[error(
        "the destination has what the source lacks, so nothing was written. Check --store and \
         --to, or copy to a new store. It has, among others:{}",
        lines(.0)
    )]
    Ahead(Vec<Difference>),
    #[error(
        "the destination may have what the source lacks, so nothing was written: it has been used \
         since the last copy, or was not copied from this source. Copy to a new store. It has, \
         among others:{}",
        lines(.0)
    )]
    InDoubt(Vec<Difference>),
    #[error(
        "the destination changed while it was compared, so nothing was written; stop whatever \
         writes to it"
    )]
    InUse,
    #[error(
        "something else wrote to the destination during the copy, which has stopped. Stop that \
         server or that other copy, and run this again"
    )]
    Disturbed,
    #[error(
        "the copy does not read back as the source did. Something else has written to the \
         destination, or the source has a damaged row; run `payonce audit` on the source"
    )]
    Unequal,
    #[error(
        "the destination is a live ledger and the source is not, so nothing was written. Check \
         --store and --to, or copy to a new store"
    )]
    OntoLive,
    #[error(
        "the source is a copy, and only a live ledger can move; run `payonce promote` on it if the live one is gone"
    )]
    SourceIsCopy,
    #[error(
        "the source has been retired by a move, so a copy of it would be out of date; copy the live \
         ledger, or let `payonce move` finish"
    )]
    SourceIsRetired,
    #[error(
        "the source has been retired by a move to another store than this. Finish that move, or \
         run `payonce promote` on the source if its destination is gone"
    )]
    MovedElsewhere,
    #[error("the source was promoted during the move, so the destination stays a copy")]
    SourcePromoted,
    #[error("the source: {0}")]
    Source(StoreError),
    #[error("the destination: {0}")]
    Destination(StoreError),
    #[error("cannot keep a list in a temporary file: {0}; check TMPDIR")]
    TemporaryFile(#[from] std::io::Error),
}

/// Says which of the two stores an error is from.
pub(crate) trait OnSide<T> {
    fn at_source(self) -> Result<T, CopyError>;
    fn at_destination(self) -> Result<T, CopyError>;
}

impl<T> OnSide<T> for Result<T, StoreError> {
    fn at_source(self) -> Result<T, CopyError> {
        self.map_err(CopyError::Source)
    }

    fn at_destination(self) -> Result<T, CopyError> {
        self.map_err(CopyError::Destination)
    }
}
