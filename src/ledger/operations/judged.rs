//! Another operation, which the inbox has judged to be due on rows that it read itself.
//!
//! It is written only if those rows are as they were, and it changes them in the same commit.

use serde_json::Value;

use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    Account, AccountId, AccountRefusal, DeclineCode, Posting, ReadSet, RecordId, RowKey, SideKey,
    Terms, Versioned,
};

#[derive(Clone)]
pub(crate) struct Judged {
    pub(crate) operation: Box<dyn Operation>,
    /// An operator's. It is in no fingerprint, so the same API call is still a replay.
    pub(crate) reason: Option<String>,
    pub(crate) side_rows: Vec<SideChange>,
    pub(crate) premise: Option<Premise>,
}

#[derive(Clone, Debug)]
pub(crate) struct SideChange {
    pub(crate) key: SideKey,
    /// `None` if there was no such row.
    pub(crate) read: Option<Value>,
    /// `None` if the row is only checked.
    pub(crate) written: Option<Value>,
}

/// What must not have happened to an account since it was read like this.
#[derive(Clone, Debug)]
pub(crate) enum Premise {
    NoAdjustment(Account),
    NoRecord(Account),
}

impl Premise {
    fn holds(&self, rows: &ReadSet) -> bool {
        match self {
            Self::NoAdjustment(seen) => rows
                .account(&seen.id)
                .is_none_or(|now| now.details.last_adjustment == seen.details.last_adjustment),
            Self::NoRecord(seen) => {
                rows.account(&seen.id).is_none_or(|now| now.posted == seen.posted)
            }
        }
    }
}

impl SideChange {
    /// A row that has not been read yet passes, since the plan decides again once it has been.
    pub(crate) fn is_current(&self, rows: &ReadSet) -> bool {
        let key = RowKey::Side(self.key.clone());
        let body = rows.row(&key).and_then(Versioned::side_row).map(|row| &row.body);
        !rows.has_read(&key) || body == self.read.as_ref()
    }
}

impl Operation for Judged {
    fn terms(&self) -> Terms {
        self.operation.terms()
    }

    fn parent(&self) -> Option<RecordId> {
        self.operation.parent()
    }

    fn reads(&self, known: &ReadSet) -> Vec<RecordId> {
        self.operation.reads(known)
    }

    fn side_keys(&self, _: &ReadSet) -> Vec<SideKey> {
        self.side_rows.iter().map(|row| row.key.clone()).collect()
    }

    fn counters(&self) -> Vec<SideKey> {
        self.operation.counters()
    }

    fn may_touch(&self, rows: &ReadSet) -> Vec<AccountId> {
        let account = |(Premise::NoAdjustment(it) | Premise::NoRecord(it)): &Premise| it.id.clone();
        self.premise.iter().map(account).chain(self.operation.may_touch(rows)).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        if !self.side_rows.iter().all(|row| row.is_current(rows))
            || !self.premise.iter().all(|premise| premise.holds(rows))
        {
            return Err(Rejection::Outdated);
        }
        let mut posting = self.operation.decide(stamp, rows)?;
        let written = |row: &SideChange| Some((row.key.clone(), row.written.clone()?));
        posting.side_rows.extend(self.side_rows.iter().filter_map(written));
        let description = &mut posting.keyed.entry.description;
        *description = match (description.take(), &self.reason) {
            (Some(own), Some(reason)) => Some(format!("{own} ({reason})")),
            (own, reason) => own.or(reason.clone()),
        };
        Ok(posting)
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        self.operation.refused(why)
    }
}
