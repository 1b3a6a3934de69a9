//! The commit: one call of a function, which is a whole transaction.
//!
//! If a row has changed since it was read, the accounts are locked and read again, and the next
//! plan is committed under those locks. So servers that share an account cannot starve each other.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::SemaphorePermit;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::errors::Failure;
use super::pool::PostgresStore;
use super::reads::Reads;
use super::statement::Statement;
use super::transaction::Transaction;
use super::writes::{Writes, accounts_to_lock, free_ids};
use super::{rows, sql};
use crate::ledger::plan::{Capacity, Commit};
use crate::ledger::{AccountId, ReadSet, RecordId, RowKey};
use crate::store::{Claims, Commits, Committed, Limits, Locks, Proposal, Refusal, StoreError};

#[async_trait]
impl Commits for PostgresStore {
    /// A commit costs far more than a row in it, so few and large groups do the most. The
    /// requests wait in this process, where a crowd of them does the database no harm.
    fn limits(&self) -> Limits {
        Limits {
            requests: 2_048,
            waiting: 2_048,
            spare_calls: self.pool.status().max_size / 4,
            groups: 2,
            group_size: 500,
            slow_group: Some(Duration::from_millis(100)),
            capacity: Capacity::UNLIMITED,
            has_shortcut: false,
            prefers_few_calls: true,
            lists_lag: false,
            reads_after_a_conflict: 0,
        }
    }

    fn claims(&self) -> Option<&dyn Claims> {
        None
    }

    async fn read(&self, keys: &[RowKey]) -> Result<ReadSet, StoreError> {
        let (reads, queries) = Reads::of(keys);
        let transaction = Transaction::begin(&self.pool, sql::BEGIN_READ).await?;
        reads.read(&transaction.commit(queries).await?)
    }

    async fn commit<'s>(&'s self, proposal: Proposal<'_>) -> Committed<'s> {
        self.commit_in(Transaction::implicit(&self.pool).await?, proposal).await
    }
}

struct AccountLocks<'s> {
    store: &'s PostgresStore,
    transaction: Transaction,
}

#[async_trait]
impl Locks for AccountLocks<'_> {
    async fn commit<'s>(self: Box<Self>, proposal: Proposal<'_>) -> Committed<'s>
    where
        Self: 's,
    {
        // To wait for another account now would hold these up, and could deadlock.
        self.store.commit_in(self.transaction, Proposal { wait_for: None, ..proposal }).await
    }

    async fn release(self: Box<Self>) -> Result<(), StoreError> {
        Ok(self.transaction.roll_back().await?)
    }
}

impl PostgresStore {
    async fn commit_in(&self, transaction: Transaction, proposal: Proposal<'_>) -> Committed<'_> {
        let commit = proposal.commit;
        if !commit.plain_payments.is_empty() {
            return Err(StoreError::Fatal("PostgreSQL takes no shortcut".to_owned()));
        }
        let (permit, wait_for) = self.permit_to_wait(proposal);
        let call = Writes::of(commit).call(Proposal { wait_for, ..proposal });
        let replies = transaction.commit(vec![call]).await;
        drop(permit);
        let refusal = match replies {
            Ok(replies) => replies.into_iter().flatten().next(),
            Err(failure @ Failure::NotUnique(_)) => return self.lost_race(commit, failure).await,
            Err(failure) => return contention(failure, commit).map(Err),
        };
        let Some(refusal) = refusal else { return Ok(Ok(())) };
        Ok(Err(match rows::refusal(&refusal)? {
            "keys_taken" => {
                let taken = rows::ids::<RecordId>(&refusal)?.into_iter().map(RowKey::Record);
                Refusal::Stale { rows: self.read(&Vec::from_iter(taken)).await?, locks: None }
            }
            "keys_running" => Refusal::KeysRunning(rows::ids(&refusal)?),
            "contended" => Refusal::Contended(rows::ids(&refusal)?),
            "stale" => self.lock_and_read(proposal).await?,
            other => return Err(StoreError::Fatal(format!("a commit was refused as `{other}`"))),
        }))
    }

    /// The account that the commit may wait for, while it holds the permit.
    fn permit_to_wait<'p>(
        &self,
        proposal: Proposal<'p>,
    ) -> (Option<SemaphorePermit<'_>>, Option<&'p AccountId>) {
        proposal.wait_for.and_then(|id| Some((self.lock_waits.try_acquire().ok()?, id))).unzip()
    }

    /// A duplicate violates both the primary key and the key's own constraint, and PostgreSQL names
    /// whichever index is older. So no name is trusted: only a row that has appeared counts.
    async fn lost_race(&self, commit: &Commit, failure: Failure) -> Committed<'_> {
        let absent = commit.changes.iter().filter(|change| change.read.is_none());
        let keys = absent.map(|change| change.key.clone());
        let keys = BTreeSet::from_iter(keys.chain(free_ids(commit).map(RowKey::Record)));
        let rows = self.read(&Vec::from_iter(keys)).await?;
        if rows.found().next().is_none() {
            return Err(failure.into());
        }
        Ok(Err(Refusal::Stale { rows, locks: None }))
    }

    async fn lock_and_read(&self, proposal: Proposal<'_>) -> Result<Refusal<'_>, StoreError> {
        let commit = proposal.commit;
        let keys = Vec::from_iter(commit.changes.iter().map(|change| change.key.clone()));
        let (reads, queries) = Reads::of(&keys);
        let (_permit, wait_for) = self.permit_to_wait(proposal);
        let lock = Statement::new(sql::LOCK_ACCOUNTS)
            .texts(accounts_to_lock(commit))
            .bind(wait_for.map(AccountId::to_string), Type::TEXT);

        let mut transaction = Transaction::begin(&self.pool, sql::BEGIN_WRITE).await?;
        let replies = match transaction.send([lock].into_iter().chain(queries).collect()).await {
            Ok(replies) => replies,
            Err(failure) => return contention(failure, commit),
        };
        match read_under_locks(reads, &replies) {
            Ok(Ok(rows)) => {
                let locks = Box::new(AccountLocks { store: self, transaction });
                Ok(Refusal::Stale { rows, locks: Some(locks) })
            }
            Ok(Err(held)) => {
                Ok(transaction.roll_back().await.map(|()| Refusal::Contended(held))?)
            }
            // The connection is sound. Dropping the transaction would close it.
            Err(unreadable) => transaction.roll_back().await.map(|()| Err(unreadable))?,
        }
    }
}

/// The rows, or the accounts that another transaction holds.
fn read_under_locks(
    reads: Reads<'_>,
    replies: &[Vec<Row>],
) -> Result<Result<ReadSet, BTreeSet<AccountId>>, StoreError> {
    let unanswered = || StoreError::Fatal("PostgreSQL did not say what it locked".to_owned());
    let (lock, replies) = replies.split_first().ok_or_else(unanswered)?;
    let held = rows::ids(lock.first().ok_or_else(unanswered)?)?;
    if held.is_empty() { reads.read(replies).map(Ok) } else { Ok(Err(held)) }
}

/// A wait for a lock has run out. With several accounts, the error does not say for which.
fn contention(failure: Failure, commit: &Commit) -> Result<Refusal<'static>, StoreError> {
    let accounts = accounts_to_lock(commit);
    match failure {
        Failure::Contention if accounts.len() == 1 => Ok(Refusal::Contended(accounts)),
        failure => Err(failure.into()),
    }
}
