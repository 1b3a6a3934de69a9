//! Pages, each read from an index just past the one before.

use std::fmt::Display;
use std::str::FromStr;

use async_trait::async_trait;
use tokio_postgres::Row;

use super::pool::PostgresStore;
use super::positions::{at, of_history};
use super::reads::side_rows_after;
use super::statement::Statement;
use super::{rows, snapshot, sql};
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountId, Group, Grouping, Kind, Position, ProviderId, Record, RecordId, Reference,
    SideKey, SideRow, Status, Total,
};
use crate::store::{AccountAtInstant, Direction, History, Inspected, Lists, Page, StoreError};

impl PostgresStore {
    /// `query` lacks only its last parameter, the limit.
    pub(super) async fn page<T, Cursor>(
        &self,
        query: Statement,
        limit: usize,
        read: fn(&Row) -> Result<T, StoreError>,
        cursor: impl Fn(&T) -> Cursor,
    ) -> Result<Page<T, Cursor>, StoreError> {
        // One row more shows whether there is a next page.
        let found = self.run(sql::BEGIN_PAGE, query.count(limit.saturating_add(1))).await?;
        let items: Vec<T> = found.iter().take(limit).map(read).collect::<Result<_, _>>()?;
        let next = items.last().filter(|_| found.len() > limit).map(cursor);
        Ok(Page { items, next })
    }

    async fn records_by_position(
        &self,
        query: Statement,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.page(query, limit, rows::record, |record| record.entry.position()).await
    }

    async fn records_of(&self, query: Statement) -> Result<Vec<Record>, StoreError> {
        self.run(sql::BEGIN_PAGE, query).await?.iter().map(rows::record).collect()
    }

    /// `query` takes the account, the first and the last position, and the limit.
    async fn page_of_history(
        &self,
        history: &History,
        query: &'static str,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let Some(positions) = history.remaining(after) else {
            return Ok(Page::empty());
        };
        let query = of_history(query, &history.account, positions);
        self.records_by_position(query, limit).await
    }

    /// A page of the ids that are due by `now`.
    pub(super) async fn due<Id: Copy + Display + From<Position> + FromStr<Err: Display>>(
        &self,
        query: &'static str,
        position: fn(Id, Timestamp) -> Position,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Id, Position>, StoreError> {
        let query = at::<Id>(Statement::new(query).time(now), after);
        let page = self.page(query, limit, rows::due, |&(id, due)| position(id, due)).await?;
        Ok(Page { items: page.items.into_iter().map(|(id, _)| id).collect(), next: page.next })
    }
}

#[async_trait]
impl Lists for PostgresStore {
    async fn all_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError> {
        let query = Statement::new(sql::ALL_ACCOUNTS).after(after);
        self.page(query, limit, rows::account, |account| account.id.clone()).await
    }

    async fn accounts_narrowed_to(
        &self,
        prefix: &AccountId,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError> {
        let query = Statement::new(sql::ACCOUNTS_BY_PREFIX).text(prefix).after(after);
        self.page(query, limit, rows::account, |account| account.id.clone()).await
    }

    async fn inspect_accounts(
        &self,
        after: Option<&AccountId>,
        limit: usize,
    ) -> Result<Page<Inspected, AccountId>, StoreError> {
        let query = Statement::new(sql::ALL_ACCOUNTS).after(after);
        self.page(query, limit, rows::inspected_account, |it| it.account.id.clone()).await
    }

    async fn all_records(
        &self,
        after: Option<RecordId>,
        limit: usize,
    ) -> Result<Page<Record, RecordId>, StoreError> {
        let query = Statement::new(sql::ALL_RECORDS).after(after);
        self.page(query, limit, rows::record, |record| record.entry.id).await
    }

    async fn all_side_rows(
        &self,
        after: Option<&SideKey>,
        limit: usize,
    ) -> Result<Page<SideRow, SideKey>, StoreError> {
        self.page(side_rows_after(after), limit, rows::side_row, |row| row.key.clone()).await
    }

    async fn side_rows_in(
        &self,
        partition: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<SideRow, String>, StoreError> {
        let query = Statement::new(sql::SIDE_ROWS_IN).text(partition).after(after);
        self.page(query, limit, rows::side_row, |row| row.key.sort.clone()).await
    }

    async fn history(
        &self,
        history: &History,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let query = match history.direction {
            Direction::OldestFirst => sql::HISTORY_OLDEST_FIRST,
            Direction::NewestFirst => sql::HISTORY_NEWEST_FIRST,
        };
        self.page_of_history(history, query, after, limit).await
    }

    async fn history_narrowed_to(
        &self,
        wanted: &[(Kind, Status)],
        history: &History,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let is_indexed = history.direction == Direction::NewestFirst
            && !wanted.contains(&(Kind::Debit, Status::Succeeded));
        let Some(positions) = history.remaining(after).filter(|_| is_indexed) else {
            return self.history(history, after, limit).await;
        };
        let query = of_history(sql::HISTORY_BY_KIND, &history.account, positions)
            .texts(wanted.iter().map(|(kind, _)| kind))
            .texts(wanted.iter().map(|(_, status)| status));
        self.records_by_position(query, limit).await
    }

    async fn first_records(
        &self,
        accounts: &[AccountId],
        limit: usize,
    ) -> Result<Option<Vec<Record>>, StoreError> {
        let query = Statement::new(sql::FIRST_RECORDS).texts(accounts).count(limit);
        self.records_of(query).await.map(Some)
    }

    async fn first_children(
        &self,
        parents: &[RecordId],
        limit: usize,
    ) -> Result<Option<Vec<Record>>, StoreError> {
        let query = Statement::new(sql::FIRST_CHILDREN).texts(parents).count(limit);
        self.records_of(query).await.map(Some)
    }

    async fn account_at_instant(
        &self,
        account: &AccountId,
        page_size: usize,
    ) -> Result<Option<AccountAtInstant>, StoreError> {
        snapshot::of_account(&self.pool, account, page_size).await
    }

    async fn amendments(
        &self,
        account: &AccountId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let whole = History::whole(account.clone(), Direction::NewestFirst);
        self.page_of_history(&whole, sql::AMENDMENTS, after, limit).await
    }

    async fn children(
        &self,
        parent: RecordId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let query = at::<RecordId>(Statement::new(sql::CHILDREN).text(parent), after);
        self.records_by_position(query, limit).await
    }

    async fn records_of_provider_id(
        &self,
        id: &ProviderId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let query = at::<RecordId>(Statement::new(sql::RECORDS_OF_PROVIDER_ID).text(id), after);
        self.records_by_position(query, limit).await
    }

    async fn records_of_reference(
        &self,
        reference: &Reference,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        let query =
            at::<RecordId>(Statement::new(sql::RECORDS_OF_REFERENCE).text(reference), after);
        self.records_by_position(query, limit).await
    }

    async fn totals(
        &self,
        history: &History,
        by: &Grouping,
        after: Option<Position>,
    ) -> Result<Page<(Group, Total), Position>, StoreError> {
        self.add_up(history, by, after).await
    }

    async fn due_holds(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<RecordId, Position>, StoreError> {
        self.due(sql::DUE_HOLDS, RecordId::at, now, after, limit).await
    }

    async fn due_accounts(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<AccountId, Position>, StoreError> {
        let query = at::<RecordId>(Statement::new(sql::DUE_ACCOUNTS).time(now), after);
        let page = self.page(query, limit, rows::due_account, |(_, due)| *due).await?;
        Ok(Page { items: page.items.into_iter().map(|(id, _)| id).collect(), next: page.next })
    }
}
