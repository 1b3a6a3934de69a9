//! A store in memory with DynamoDB's timing, for ledgers that would take the engine minutes to fill.
//!
//! It has what a sweep and its set-up need. Those claim no keys that anything else wants.

use std::collections::{BTreeMap, BTreeSet};
use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use tokio::time::sleep;

use super::{CALL, TRANSACTION};
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountId, EventId, Group, Grouping, ParkedId, Position, ProviderId, ReadSet, Record,
    RecordId, Reference, RowKey, SideKey, SideRow, Status, Total,
};
use crate::store::{
    Claims, Commits, Committed, Events, History, Inspected, Limits, Lists, Outgoing, Page, Parked,
    Parking, Proposal, Refusal, StoreError, dynamodb,
};
use crate::tests::plan::books::Books;

type Listed<T, Cursor = Position> = Result<Page<T, Cursor>, StoreError>;

#[derive(Default)]
pub(super) struct Memory {
    state: Mutex<State>,
    /// Each call in flight has a clone.
    calls: Arc<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) books: Books,
    pub(super) parked: BTreeMap<ParkedId, Parked>,
    in_transaction: BTreeSet<AccountId>,
    /// Transactions that were cancelled, because another one had their account.
    pub(super) conflicts: usize,
    pub(super) most_calls_at_once: usize,
    pub(super) hangs: Hangs,
}

/// Calls that never answer.
#[derive(Default)]
pub(super) struct Hangs {
    pub(super) commits_on: BTreeSet<AccountId>,
    pub(super) commits_of: BTreeSet<RecordId>,
    pub(super) reads_of_parked_events: bool,
    pub(super) list_of_parked_events: bool,
}

impl Memory {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    async fn call_unless(&self, hangs: impl FnOnce(&Hangs) -> bool) -> MutexGuard<'_, State> {
        let _in_flight = self.count_call();
        if hangs(&self.state().hangs) {
            pending::<()>().await;
        }
        sleep(CALL).await;
        self.state()
    }

    async fn call(&self) -> MutexGuard<'_, State> {
        self.call_unless(|_| false).await
    }

    fn count_call(&self) -> Arc<()> {
        let state = &mut self.state();
        state.most_calls_at_once = state.most_calls_at_once.max(Arc::strong_count(&self.calls));
        Arc::clone(&self.calls)
    }
}

fn due_page<Id>(
    queue: impl Iterator<Item = (Position, Id)>,
    now: Timestamp,
    after: Option<Position>,
    limit: usize,
) -> Listed<Id> {
    let mut due: Vec<_> = queue.filter(|(due, _)| due.at <= now && Some(*due) > after).collect();
    due.sort_unstable_by_key(|(due, _)| *due);
    let next = (due.len() > limit).then(|| due[limit - 1].0);
    Ok(Page { items: due.into_iter().take(limit).map(|(_, id)| id).collect(), next })
}

#[async_trait]
impl Commits for Memory {
    fn limits(&self) -> Limits {
        Limits { has_shortcut: false, ..dynamodb::LIMITS }
    }

    fn claims(&self) -> Option<&dyn Claims> {
        None
    }

    async fn read(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        Ok(self.call().await.books.read(keys))
    }

    async fn commit<'s>(&'s self, Proposal { commit, .. }: Proposal<'_>) -> Committed<'s> {
        let account =
            |key: &RowKey| if let RowKey::Account(id) = key { Some(id.clone()) } else { None };
        let accounts = BTreeSet::from_iter(commit.changes.iter().filter_map(|it| account(&it.key)));
        {
            let hangs = |hangs: &Hangs| {
                !hangs.commits_on.is_disjoint(&accounts)
                    || commit.outcomes().any(|outcome| hangs.commits_of.contains(&outcome.id))
            };
            let mut state = self.call_unless(hangs).await;
            if !state.in_transaction.is_disjoint(&accounts) {
                state.conflicts += 1;
                return Err(StoreError::Busy);
            }
            state.in_transaction.extend(accounts.iter().cloned());
        }
        let _in_flight = self.count_call();
        sleep(TRANSACTION - CALL).await;

        let mut state = self.state();
        state.in_transaction.retain(|account| !accounts.contains(account));
        let stale = state.books.stale_for(commit);
        if !stale.is_empty() {
            return Ok(Err(Refusal::Stale { rows: state.books.read(&stale), locks: None }));
        }
        state.books.apply(commit);
        Ok(Ok(()))
    }
}

#[async_trait]
impl Lists for Memory {
    async fn due_holds(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Listed<RecordId> {
        let state = self.call().await;
        let open = state.books.records.values().filter(|hold| hold.progress.status == Status::Held);
        let queue =
            open.map(|Record { entry, .. }| (entry.id.at(entry.expires_at.unwrap()), entry.id));
        due_page(queue, now, after, limit)
    }

    async fn due_accounts(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Listed<AccountId> {
        let accounts = &self.call().await.books.accounts;
        let queue = accounts.values().filter_map(|it| Some((it.next_due()?, it.id.clone())));
        due_page(queue, now, after, limit)
    }

    async fn all_accounts(&self, _: Option<&AccountId>, _: usize) -> Listed<Account, AccountId> {
        unreachable!("a sweep never reads a whole table")
    }

    async fn inspect_accounts(
        &self,
        _: Option<&AccountId>,
        _: usize,
    ) -> Listed<Inspected, AccountId> {
        unreachable!("a sweep never reads a whole table")
    }

    async fn all_records(&self, _: Option<RecordId>, _: usize) -> Listed<Record, RecordId> {
        unreachable!("a sweep never reads a whole table")
    }

    async fn all_side_rows(&self, _: Option<&SideKey>, _: usize) -> Listed<SideRow, SideKey> {
        unreachable!("a sweep never reads a whole table")
    }

    async fn side_rows_in(&self, _: &str, _: Option<&str>, _: usize) -> Listed<SideRow, String> {
        unreachable!("a sweep lists only what is due")
    }

    async fn history(&self, _: &History, _: Option<Position>, _: usize) -> Listed<Record> {
        unreachable!("a sweep lists only what is due")
    }

    async fn amendments(&self, _: &AccountId, _: Option<Position>, _: usize) -> Listed<Record> {
        unreachable!("a sweep lists only what is due")
    }

    async fn records_of_provider_id(
        &self,
        _: &ProviderId,
        _: Option<Position>,
        _: usize,
    ) -> Listed<Record> {
        unreachable!("a sweep lists only what is due")
    }

    async fn records_of_reference(
        &self,
        _: &Reference,
        _: Option<Position>,
        _: usize,
    ) -> Listed<Record> {
        unreachable!("a sweep lists only what is due")
    }

    async fn totals(
        &self,
        _: &History,
        _: &Grouping,
        _: Option<Position>,
    ) -> Listed<(Group, Total)> {
        unreachable!("a sweep lists only what is due")
    }

    async fn children(&self, _: RecordId, _: Option<Position>, _: usize) -> Listed<Record> {
        unreachable!("a sweep lists only what is due")
    }
}

#[async_trait]
impl Parking for Memory {
    async fn park(&self, event: &Parked) -> Result<bool, StoreError> {
        let parked = &mut self.call().await.parked;
        let is_new = !parked.contains_key(&event.id);
        parked.entry(event.id).or_insert(event.clone());
        Ok(is_new)
    }

    async fn repark(&self, event: &Parked) -> Result<(), StoreError> {
        self.call().await.parked.entry(event.id).and_modify(|row| *row = event.clone());
        Ok(())
    }

    async fn unpark(&self, id: ParkedId) -> Result<(), StoreError> {
        self.call().await.parked.remove(&id);
        Ok(())
    }

    async fn parked(&self, id: ParkedId) -> Result<Option<Parked>, StoreError> {
        Ok(self.call_unless(|hangs| hangs.reads_of_parked_events).await.parked.get(&id).cloned())
    }

    async fn parked_on(
        &self,
        _: &AccountId,
        _: Option<ParkedId>,
        _: usize,
    ) -> Result<Page<ParkedId, ParkedId>, StoreError> {
        unreachable!()
    }

    async fn due_parked(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Listed<ParkedId> {
        let state = self.call_unless(|hangs| hangs.list_of_parked_events).await;
        due_page(
            state.parked.values().map(|row| (row.id.at(row.next_try), row.id)),
            now,
            after,
            limit,
        )
    }

    async fn all_parked(&self, _: Option<ParkedId>, _: usize) -> Listed<Parked, ParkedId> {
        unreachable!("a sweep never reads a whole table")
    }
}

/// These tests are about the sweep's pace, and keep no events.
#[async_trait]
impl Events for Memory {
    async fn events_by_id(&self, _: &[EventId]) -> Result<Vec<Outgoing>, StoreError> {
        unreachable!()
    }

    async fn save_dispatches(&self, _: &[&Outgoing]) -> Result<Vec<EventId>, StoreError> {
        unreachable!()
    }

    async fn events(
        &self,
        _: Option<&AccountId>,
        _: Option<Position>,
        _: usize,
    ) -> Listed<Outgoing> {
        unreachable!()
    }

    async fn due_events(&self, _: Timestamp, _: Option<Position>, _: usize) -> Listed<EventId> {
        unreachable!()
    }

    async fn delete_old_events(&self, _: Timestamp) -> Result<usize, StoreError> {
        Ok(0)
    }
}
