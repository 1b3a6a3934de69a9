//! Reading the rows that a plan needs, and writing its commit if they have not changed.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{Claims, Limits, StoreError};
use crate::ledger::plan::Commit;
use crate::ledger::{AccountId, ReadSet, RecordId, RowKey};

#[derive(Clone, Copy)]
pub(crate) struct Proposal<'a> {
    pub(crate) commit: &'a Commit,
    /// The keys of the single requests in it. A store without claims locks these meanwhile.
    pub(crate) single_keys: &'a [RecordId],
    /// An account that every request needs. A store that locks waits for no other.
    pub(crate) wait_for: Option<&'a AccountId>,
}

impl<'a> Proposal<'a> {
    pub(crate) fn of(commit: &'a Commit) -> Self {
        Self { commit, single_keys: &[], wait_for: None }
    }
}

/// The outer error leaves it unknown whether the commit was written, unless it is `Busy`.
pub(crate) type Committed<'s> = Result<Result<(), Refusal<'s>>, StoreError>;

/// Why a commit wrote nothing.
pub(crate) enum Refusal<'s> {
    /// Some rows are not as they were read, or some of the keys have records. Plan again on `rows`.
    Stale { rows: ReadSet, locks: Option<Box<dyn Locks + 's>> },
    /// Another process is committing under these keys.
    KeysRunning(BTreeSet<RecordId>),
    /// Another transaction holds these accounts. Requests on the others may be proposed again.
    Contended(BTreeSet<AccountId>),
}

/// Keeps others from changing a refused commit's accounts, so that its next plan cannot be stale.
#[async_trait]
pub(crate) trait Locks: Send {
    async fn commit<'s>(self: Box<Self>, proposal: Proposal<'_>) -> Committed<'s>
    where
        Self: 's;

    /// Dropping them frees them too, but costs a connection.
    async fn release(self: Box<Self>) -> Result<(), StoreError>;
}

#[async_trait]
pub(crate) trait Commits {
    fn limits(&self) -> Limits;

    /// `None` for a store that locks keys in its commits instead.
    fn claims(&self) -> Option<&dyn Claims>;

    /// Sees every write that was acknowledged before it. The rows are not read at one instant. No
    /// key may be given twice.
    async fn read(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError>;

    /// Fails if it knows that no commit could be written, as on a full disk.
    async fn check_room(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// Writes the whole commit, or refuses.
    async fn commit<'s>(&'s self, proposal: Proposal<'_>) -> Committed<'s>;
}
