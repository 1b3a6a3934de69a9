//! Opening, reading and renewing accounts. A client's change is an operation, settled under a key.

use futures_util::TryStreamExt;

use super::pages::{DUE_IDS_PER_PAGE, ITEMS_PER_PAGE};
use super::{Pages, Service};
use crate::ledger::plan::{Change, Commit, Unread, upkeep};
use crate::ledger::{Account, AccountId, Position, ReadSet, Record, RowKey, Versioned};
use crate::store::{AccountAtInstant, Inspected, Page, StoreError};

/// What became of a request to open an account.
#[derive(Debug)]
pub(crate) enum Opened {
    New(Account),
    /// It was opened earlier, with the same settings. This is the account as it is now.
    Existing(Account),
    /// The id belongs to an account that differs in this field.
    Conflict(&'static str),
}

impl Service {
    pub(crate) async fn account(&self, id: &AccountId) -> Result<Option<Account>, StoreError> {
        Ok(self.some_accounts(std::slice::from_ref(id)).await?.pop())
    }

    /// Those that exist, in any order.
    pub(crate) async fn some_accounts(
        &self,
        ids: &[AccountId],
    ) -> Result<Vec<Account>, StoreError> {
        let rows = self.read(ids.iter().cloned().map(RowKey::Account)).await?;
        Ok(rows.found().filter_map(Versioned::account).cloned().collect())
    }

    /// `None` if the store has no snapshots, or no such account.
    pub(crate) async fn account_at_instant(
        &self,
        id: &AccountId,
    ) -> Result<Option<AccountAtInstant>, StoreError> {
        self.ask(|store| store.account_at_instant(id, ITEMS_PER_PAGE)).await
    }

    /// The next of its records. This is not retried, since a failure ends the snapshot.
    pub(crate) async fn next_page_of(
        &self,
        instant: &mut AccountAtInstant,
    ) -> Result<Option<Vec<Record>>, StoreError> {
        self.budget().limit(instant.pages.try_next()).await
    }

    /// Every account, in the store's own order.
    pub(crate) fn accounts(&self) -> Pages<Account, AccountId> {
        Pages::new(self, |store, after: Option<AccountId>, size| {
            Box::pin(async move { store.all_accounts(after.as_ref(), size).await })
        })
    }

    /// Every account, with a check of what the store derives from it.
    pub(crate) fn inspected_accounts(&self) -> Pages<Inspected, AccountId> {
        Pages::new(self, |store, after: Option<AccountId>, size| {
            Box::pin(async move { store.inspect_accounts(after.as_ref(), size).await })
        })
    }

    /// The accounts with a renewal, a reminder or something to expire by now, earliest first. May lag.
    pub(crate) fn due_accounts(&self) -> Pages<AccountId, Position> {
        let now = self.clock().now();
        Pages::new(self, move |store, after, size| store.due_accounts(now, after, size))
            .of_size(DUE_IDS_PER_PAGE)
    }

    /// Commits what the accounts' allowances have due, or for one account as much as fits. `None` if that
    /// is nothing, or a request has come first. `rows` may have some of what it needs.
    pub(crate) async fn renew(
        &self,
        ids: &[AccountId],
        mut rows: ReadSet,
        request_id: &str,
    ) -> Result<Option<Commit>, StoreError> {
        let capacity = self.protocol.store.limits().capacity;
        let accounts = ids.iter().cloned().map(RowKey::Account);
        rows.update(self.read(Vec::from_iter(accounts.filter(|key| !rows.has_read(key)))).await?);
        let commit = loop {
            let (mut commit, mut unread) = (Commit::default(), Vec::new());
            for id in ids {
                match upkeep(id, (self.clock().now(), request_id), &rows, capacity) {
                    Ok(planned) => {
                        commit.append(planned.map_err(|why| StoreError::Fatal(why.to_string()))?)
                    }
                    Err(Unread(keys)) => unread.extend(keys),
                }
            }
            if unread.is_empty() {
                break commit;
            }
            rows.update(self.read(unread).await?);
        };
        let is_written =
            !commit.is_empty() && self.ask(|_| self.protocol.write_if_unchanged(&commit)).await?;
        Ok(is_written.then_some(commit))
    }

    pub(crate) async fn open_account(&self, asked: Account) -> Result<Opened, StoreError> {
        let _pass = self.protocol.admit_to(&asked.id, self.budget(), self.waiter.as_ref()).await?;
        let opening = |existing: Option<&Account>| {
            let change = Change::writing(None, asked.clone().into(), asked.created_at);
            existing.is_none().then(|| Commit { changes: vec![change], ..Commit::default() })
        };
        let existing = self.ask(|_| self.protocol.change_account(&asked.id, opening)).await?;
        let existing = existing.err().flatten().map(|it| Account { version: asked.version, ..it });
        // An account that is equal down to the microsecond of its creation is this call's own
        // write, met again after a lost reply.
        Ok(match existing.filter(|existing| *existing != asked) {
            None => Opened::New(asked),
            Some(existing) => match asked.difference_from(&existing) {
                Some(field) => Opened::Conflict(field),
                None => Opened::Existing(existing),
            },
        })
    }

    /// One page of the records of an account's amendments, newest first. May lag. `None` if there
    /// is no such account.
    pub(crate) async fn amendments(
        &self,
        id: &AccountId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Option<Page<Record, Position>>, StoreError> {
        let page = self.ask(|store| store.amendments(id, after, limit)).await?;
        self.page_of_account(id, page).await
    }

    /// The record that last froze it, unless there is none or it is not found in time. May lag.
    pub(crate) async fn last_freeze(&self, id: &AccountId) -> Result<Option<Record>, StoreError> {
        let id = id.clone();
        let pages = Pages::new(self, move |store, after, size| {
            let id = id.clone();
            Box::pin(async move { store.amendments(&id, after, size).await })
        });
        let frozen = |it: &Record| Some(it.entry.details.amended.as_ref()?.frozen?.new);
        let page =
            pages.filtered_page(1, |it| frozen(it).is_some(), |it| it.entry.position()).await?;
        Ok(page.items.into_iter().find(|it| frozen(it) == Some(true)))
    }

    /// Passes on a page of one of an account's lists, or `None` if there is no such account.
    /// Without this, a misspelt account would look like one on which nothing has happened.
    pub(super) async fn page_of_account<T, Cursor>(
        &self,
        id: &AccountId,
        page: Page<T, Cursor>,
    ) -> Result<Option<Page<T, Cursor>>, StoreError> {
        let exists = !page.items.is_empty() || self.account(id).await?.is_some();
        Ok(exists.then_some(page))
    }
}
