//! What an audit found.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::ledger::{AccountId, Entry, RecordId};

#[derive(Debug, Default, Serialize)]
pub(crate) struct AuditReport {
    pub(crate) accounts: u64,
    /// Amendments are checked too, but not counted.
    pub(crate) records: u64,
    /// Each is confirmed: no payment in flight and no lagging index can explain it.
    pub(crate) discrepancies: BTreeSet<Discrepancy>,
    /// Accounts that never matched their records, and never stood still for long enough to tell.
    pub(crate) too_busy: BTreeSet<AccountId>,
}

impl AuditReport {
    pub(crate) fn is_clean(&self) -> bool {
        self.discrepancies.is_empty() && self.too_busy.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Discrepancy {
    /// Absent where the record at fault names none, and for a provider's payment.
    pub(crate) account: Option<AccountId>,
    pub(crate) record: Option<RecordId>,
    pub(crate) problem: String,
}

impl Discrepancy {
    pub(super) fn in_account(account: &AccountId, problem: impl Into<String>) -> Self {
        Self { account: Some(account.clone()), record: None, problem: problem.into() }
    }

    pub(super) fn in_record(entry: &Entry, problem: impl Into<String>) -> Self {
        let account = entry.movement.as_ref().map(|moved| &moved.account);
        let account = account.or(entry.details.amended.as_ref().map(|its| &its.account)).cloned();
        Self { account, record: Some(entry.id), problem: problem.into() }
    }

    pub(super) fn vanished(account: Option<AccountId>, record: Option<RecordId>) -> Self {
        Self { account, record, problem: "it was deleted during the audit".to_owned() }
    }
}
