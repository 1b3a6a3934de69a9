//! A void: closes a key, so that nothing is ever posted under it. It is also how the ledger
//! remembers what a provider said, if that moved no money.

use super::{Money, Operation, Rejection, Report, Stamp};
use crate::ledger::{Entry, Kind, Posting, ReadSet, RecordId, Status, Terms};

#[derive(Clone, Debug)]
pub(crate) struct Void {
    /// Of the record that would have had the key.
    pub(crate) kind: Kind,
    /// The event that closed the key. An operator's dismissal has none.
    pub(crate) report: Option<Report>,
    /// The sum that the event stated, if any.
    pub(crate) money: Option<Money>,
    /// The record that has already moved the event's money.
    pub(crate) covered_by: Option<RecordId>,
}

impl Void {
    pub(crate) fn new(kind: Kind, report: Option<&Report>) -> Self {
        Self { kind, report: report.cloned(), money: None, covered_by: None }
    }
}

impl Operation for Void {
    fn terms(&self) -> Terms {
        Terms::new("void", self.kind)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let mut entry = stamp.entry(self.kind, None);
        entry.details.covered_by = self.covered_by;
        Ok(Posting::record_only(match &self.report {
            Some(report) => report.added_to(entry, self.money.as_ref()),
            None => entry,
        }))
    }
}

pub(crate) fn is_dismissal(entry: &Entry) -> bool {
    entry.status == Status::Void && entry.provider.is_none()
}
