//! The earlier records and the counters that a plan finds it needs, only once it has looked at an account.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::ledger::{
    AccountRefusal, Grants, ReadSet, Record, RecordId, RowKey, SideKey, SideRow, Versioned,
};

/// It notes each row that one request asks for. If any has not been read, the result is thrown away,
/// and the request is planned again with it.
pub(super) struct Earlier<'a> {
    rows: &'a ReadSet,
    asked_for: RefCell<BTreeSet<RowKey>>,
    /// Kept apart, so that they do not count against [`Grants::MOST_REFUNDED`].
    counters: RefCell<BTreeSet<RowKey>>,
}

impl<'a> Earlier<'a> {
    /// `declared` are the rows that the operation has named itself, with its parent.
    pub(super) fn new(rows: &'a ReadSet, declared: BTreeSet<RowKey>) -> Self {
        Self { rows, asked_for: RefCell::new(declared), counters: RefCell::default() }
    }

    pub(super) fn record(&self, id: RecordId) -> Result<&'a Record, AccountRefusal> {
        self.ask_for([id]);
        if !self.asked_for.borrow().contains(&RowKey::Record(id)) {
            return Err(AccountRefusal::RefundTooWide);
        }
        self.rows.record(id).ok_or(AccountRefusal::Mismatch(id))
    }

    /// As many of them as one commit has room for.
    pub(super) fn ask_for(&self, ids: impl IntoIterator<Item = RecordId>) {
        let mut asked_for = self.asked_for.borrow_mut();
        for id in ids {
            if asked_for.len() <= Grants::MOST_REFUNDED {
                asked_for.insert(RowKey::Record(id));
            }
        }
    }

    pub(super) fn counter_row(&self, key: SideKey) -> Option<&'a SideRow> {
        let key = RowKey::Side(key);
        let row = self.rows.row(&key).and_then(Versioned::side_row);
        self.counters.borrow_mut().insert(key);
        row
    }

    pub(super) fn into_keys(self) -> BTreeSet<RowKey> {
        let mut keys = self.asked_for.into_inner();
        keys.extend(self.counters.into_inner());
        keys
    }
}
