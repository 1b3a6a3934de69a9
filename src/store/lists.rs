//! Reading many records or accounts, a page at a time.

use std::ops::RangeInclusive;

use async_trait::async_trait;
use futures_util::stream::BoxStream;

use super::StoreError;
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountId, Group, Grouping, Kind, Position, ProviderId, Record, RecordId, Reference,
    SideKey, SideRow, Status, Total,
};

/// A page may be short or empty and still have a successor. Only `next: None` ends a list.
#[derive(Clone, Debug)]
pub(crate) struct Page<T, Cursor> {
    pub(crate) items: Vec<T>,
    pub(crate) next: Option<Cursor>,
}

impl<T, Cursor> Page<T, Cursor> {
    pub(crate) fn empty() -> Self {
        Self { items: Vec::new(), next: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    OldestFirst,
    NewestFirst,
}

/// One account's records, declines included, from `from` up to but not including `to`.
#[derive(Clone, Debug)]
pub(crate) struct History {
    pub(crate) account: AccountId,
    pub(crate) direction: Direction,
    pub(crate) from: Option<Timestamp>,
    pub(crate) to: Option<Timestamp>,
}

impl History {
    pub(crate) fn whole(account: AccountId, direction: Direction) -> Self {
        Self { account, direction, from: None, to: None }
    }

    /// The positions that are still to be read after a cursor, if any. Since a cursor only
    /// narrows a range, no cursor from a client can make a query invalid.
    pub(crate) fn remaining(&self, after: Option<Position>) -> Option<RangeInclusive<Position>> {
        let mut first = Position::first_at(self.from.unwrap_or(Timestamp::EPOCH));
        let mut last = match self.to {
            Some(to) => Position::first_at(to).previous()?,
            None => Position::last_at(Timestamp::MAX),
        };
        match (after, self.direction) {
            (Some(seen), Direction::OldestFirst) => first = first.max(seen.next()?),
            (Some(seen), Direction::NewestFirst) => last = last.min(seen.previous()?),
            (None, _) => {}
        }
        (first <= last).then_some(first..=last)
    }
}

/// An account, with a check of what its store derives from it and keeps beside it.
#[derive(Debug)]
pub(crate) struct Inspected {
    pub(crate) account: Account,
    /// The store's names for the values that do not fit, such as a key in the sweep's index.
    pub(crate) misfits: Vec<&'static str>,
}

/// An account and all its records, as they were at one instant.
pub(crate) struct AccountAtInstant {
    pub(crate) account: Account,
    /// Oldest first. They share a connection, so a page that fails cannot be asked for again.
    pub(crate) pages: BoxStream<'static, Result<Vec<Record>, StoreError>>,
}

/// `after` is the `next` of the page before, and `limit` is at least 1.
#[async_trait]
pub(crate) trait Lists {
    /// Every account, in the store's own order. Consistent, but no snapshot.
    async fn all_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError>;

    /// The same, but a store may leave out those whose ids do not start with `prefix` in any letter case.
    async fn accounts_narrowed_to(
        &self,
        _prefix: &AccountId,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError> {
        self.all_accounts(after, limit).await
    }

    /// Every account, for the audit.
    async fn inspect_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Inspected, AccountId>, StoreError>;

    /// Every record, amendments too, in the store's own order. Consistent, but no snapshot.
    async fn all_records(
        &self,
        after: Option<RecordId>,
        limit: usize,
    ) -> Result<Page<Record, RecordId>, StoreError>;

    /// Every side row, in the store's own order. Consistent, but no snapshot.
    async fn all_side_rows(
        &self,
        after: Option<&SideKey>,
        limit: usize,
    ) -> Result<Page<SideRow, SideKey>, StoreError>;

    /// Those of one partition, in the bytewise order of their sort keys, which are the cursors.
    /// Consistent, but no snapshot.
    async fn side_rows_in(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<SideRow, String>, StoreError>;

    /// May lag.
    async fn history(
        &self,
        history: &History,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError>;

    /// The same, but a store may leave out records whose kind and status are not among `wanted`.
    async fn history_narrowed_to(
        &self,
        _wanted: &[(Kind, Status)],
        history: &History,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.history(history, after, limit).await
    }

    /// The oldest `limit` records of each of these accounts, in no order. `None` if the store would need
    /// a call for each.
    async fn first_records(
        &self,
        _accounts: &[AccountId],
        _limit: usize,
    ) -> Result<Option<Vec<Record>>, StoreError> {
        Ok(None)
    }

    /// The same for the children of these records.
    async fn first_children(
        &self,
        _parents: &[RecordId],
        _limit: usize,
    ) -> Result<Option<Vec<Record>>, StoreError> {
        Ok(None)
    }

    /// `None` if the store has no snapshots, or no such account.
    async fn account_at_instant(
        &self,
        _account: &AccountId,
        _page_size: usize,
    ) -> Result<Option<AccountAtInstant>, StoreError> {
        Ok(None)
    }

    /// The records of an account's amendments, newest first. They are in no history. May lag.
    async fn amendments(
        &self,
        account: &AccountId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError>;

    /// The records whose parent this is, oldest first. May lag.
    async fn children(
        &self,
        parent: RecordId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError>;

    /// The records that have this id from a provider, oldest first. May lag, and may lack those
    /// in format 1.
    async fn records_of_provider_id(
        &self,
        id: &ProviderId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError>;

    /// Oldest first. May lag.
    async fn records_of_reference(
        &self,
        reference: &Reference,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError>;

    /// Adds up the next stretch of a history that runs oldest first: as many records as suit one
    /// call. May lag.
    async fn totals(
        &self,
        history: &History,
        by: &Grouping,
        after: Option<Position>,
    ) -> Result<Page<(Group, Total), Position>, StoreError>;

    /// Open holds that expire by `now`, earliest first. May lag, and so offer closed ones.
    async fn due_holds(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<RecordId, Position>, StoreError>;

    /// Accounts with a renewal, a reminder or something to expire by `now`, earliest first. May lag.
    async fn due_accounts(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<AccountId, Position>, StoreError>;
}
