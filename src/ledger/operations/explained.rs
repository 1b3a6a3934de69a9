//! Another operation, whose record also keeps an operator's reason.
//!
//! The reason is in no fingerprint, so the event's redelivery and the same API call are still replays.

use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    AccountId, AccountRefusal, DeclineCode, Posting, ReadSet, RecordId, SideKey, Terms,
};

#[derive(Clone)]
pub(crate) struct Explained {
    pub(crate) operation: Box<dyn Operation>,
    pub(crate) reason: String,
}

impl Operation for Explained {
    fn terms(&self) -> Terms {
        self.operation.terms()
    }

    fn parent(&self) -> Option<RecordId> {
        self.operation.parent()
    }

    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        self.operation.reads(known)
    }

    fn side_keys(&self, known: &ReadSet) -> Vec<SideKey> {
        self.operation.side_keys(known)
    }

    fn may_touch(&self, rows: &ReadSet) -> Vec<AccountId> {
        self.operation.may_touch(rows)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let mut posting = self.operation.decide(stamp, rows)?;
        let description = &mut posting.keyed.entry.description;
        *description = Some(match description.take() {
            Some(own) => format!("{own} ({})", self.reason),
            None => self.reason.clone(),
        });
        Ok(posting)
    }

    fn complete(&self, accepted: &mut Posting) -> Result<(), Rejection> {
        self.operation.complete(accepted)
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        self.operation.refused(why)
    }

    fn names_who_declines(&self) -> bool {
        self.operation.names_who_declines()
    }
}
