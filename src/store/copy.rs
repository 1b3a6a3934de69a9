//! Reading and writing a ledger row by row, as `payonce copy` does.
//!
//! These writes obey none of the account rules, so they are no part of [`super::Store`].

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::formats::as_hashed;
use super::{Outgoing, Page, Parked, StoreError};
use crate::ledger::{Account, Record, SideKey, SideRow};

/// Every table but that of claims, which only save time: each record guards its own key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Table {
    Accounts,
    Records,
    SideRows,
    Parked,
    Events,
}

impl Table {
    /// No row refers to a later table.
    pub(crate) const ALL: [Self; 5] =
        [Self::Accounts, Self::Records, Self::SideRows, Self::Parked, Self::Events];
}

/// The same on every store, whatever each keeps beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Row {
    Account(#[serde(serialize_with = "as_hashed")] Box<Account>),
    Record(Box<Record>),
    Side(Box<SideRow>),
    Parked(Box<Parked>),
    Event(Box<Outgoing>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RowId {
    pub(crate) table: Table,
    pub(crate) id: String,
}

impl Row {
    pub(crate) fn id(&self) -> RowId {
        let (table, id) = match self {
            Self::Account(account) => (Table::Accounts, account.id.to_string()),
            Self::Record(record) => (Table::Records, record.entry.id.to_string()),
            Self::Side(row) => (Table::SideRows, row.key.to_string()),
            Self::Parked(parked) => (Table::Parked, parked.id.to_string()),
            Self::Event(outgoing) => (Table::Events, outgoing.event.id.to_string()),
        };
        RowId { table, id }
    }
}

impl From<Account> for Row {
    /// A version only guards commits, and one store's says nothing about another's.
    fn from(account: Account) -> Self {
        Self::Account(Box::new(Account { version: 0, ..account }))
    }
}

impl From<Record> for Row {
    fn from(record: Record) -> Self {
        Self::Record(Box::new(record))
    }
}

impl From<SideRow> for Row {
    fn from(row: SideRow) -> Self {
        Self::Side(Box::new(row))
    }
}

impl From<Parked> for Row {
    fn from(parked: Parked) -> Self {
        Self::Parked(Box::new(parked))
    }
}

impl From<Outgoing> for Row {
    fn from(outgoing: Outgoing) -> Self {
        Self::Event(Box::new(outgoing))
    }
}

/// The key of a side row, from its id.
pub(super) fn side_key_of(id: &str) -> Result<SideKey, StoreError> {
    id.parse().map_err(|cause| StoreError::unreadable("side row's key", cause))
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = match self.table {
            Table::Accounts => "account",
            Table::Records => "record",
            Table::SideRows => "side row",
            Table::Parked => "parked event",
            Table::Events => "event",
        };
        write!(f, "{noun} {}", self.id)
    }
}

/// Only parked and outgoing events are ever deleted, and a record is replaced only by its own
/// further progress.
#[derive(Clone, Debug)]
pub(crate) enum RowWrite {
    Insert(Row),
    Replace { old: Row, new: Row },
    Delete(Row),
}

impl RowWrite {
    pub(crate) fn old_row(&self) -> Option<&Row> {
        match self {
            Self::Insert(_) => None,
            Self::Replace { old, .. } | Self::Delete(old) => Some(old),
        }
    }

    pub(crate) fn new_row(&self) -> Option<&Row> {
        match self {
            Self::Insert(new) | Self::Replace { new, .. } => Some(new),
            Self::Delete(_) => None,
        }
    }
}

/// What a destination remembers of the last copy into it. Each of that copy's writes changes it
/// in the same transaction, so it is true wherever the copy stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Receipt {
    /// A random token, by which two copies at once notice each other.
    pub(crate) run: String,
    /// A hash of where the rows came from.
    pub(crate) source: String,
    /// The checksum of the destination's rows, unless something else has changed them since.
    pub(crate) checksum: String,
    /// Until then nothing but a copy may open the destination.
    pub(crate) is_finished: bool,
}

impl Receipt {
    pub(super) fn to_text(&self) -> Result<String, StoreError> {
        serde_json::to_string(self)
            .map_err(|cause| StoreError::Fatal(format!("cannot encode a receipt: {cause}")))
    }

    pub(super) fn from_text(text: &str) -> Result<Self, StoreError> {
        serde_json::from_str(text).map_err(|cause| StoreError::unreadable("copy's receipt", cause))
    }

    pub(crate) fn is_unfinished(receipt: Option<&Self>) -> bool {
        receipt.is_some_and(|receipt| !receipt.is_finished)
    }
}

/// One transaction of a copy.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CopyStep<'a> {
    pub(crate) old_receipt: Option<&'a Receipt>,
    pub(crate) new_receipt: Option<&'a Receipt>,
    /// Each on a row of its own. A record's account and parent are stored already, or are among them.
    pub(crate) writes: &'a [RowWrite],
}

impl CopyStep<'_> {
    /// `Some(true)` if the step shuts everyone else out of the ledger, and `Some(false)` if it lets
    /// them in again.
    pub(super) fn locks(&self) -> Option<bool> {
        let [was, is] = [self.old_receipt, self.new_receipt].map(Receipt::is_unfinished);
        (was != is).then_some(is)
    }
}

impl StoreError {
    pub(crate) fn unfinished_copy() -> Self {
        Self::Fatal(
            "this store holds an unfinished copy, which may lack payments; let `payonce copy` \
             finish, or run it again"
                .to_owned(),
        )
    }
}

/// Every read is consistent, and none uses an index that lags.
#[async_trait]
pub(crate) trait ReadRows: Send + Sync {
    /// In the store's own order.
    async fn rows(
        &self,
        table: Table,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<Row, String>, StoreError>;

    /// Those of the rows that exist, in any order. No id is given twice.
    async fn rows_with_ids(&self, table: Table, ids: &[&str]) -> Result<Vec<Row>, StoreError>;

    async fn receipt(&self) -> Result<Option<Receipt>, StoreError>;
}

/// What stops the processes that have a ledger open from writing to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fence {
    Up,
    Down,
}

#[async_trait]
pub(crate) trait WriteRows: ReadRows {
    fn writes_per_step(&self) -> usize;

    /// Does the whole step, or nothing if the receipt or a row is no longer as the step expects.
    /// Says whether it did.
    async fn write_rows(&self, step: CopyStep<'_>) -> Result<bool, StoreError>;

    /// Writes the row of the ledger's state, whatever it held, and even through a fence.
    async fn put_state(&self, row: &SideRow) -> Result<(), StoreError>;

    /// Whether a fence stops every write. If not, it stops only commits that are planned already,
    /// and so must wait until every process has read the ledger's state.
    fn fences_at_once(&self) -> bool;

    /// It may do only a part, and then gives the `after` for another call.
    async fn fence(&self, fence: Fence, after: Option<&str>) -> Result<Option<String>, StoreError>;
}

/// A ledger's rows as they were at one instant.
pub(crate) type Snapshot = Arc<dyn ReadRows>;
