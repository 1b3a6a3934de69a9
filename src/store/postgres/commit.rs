//! The commit: one transaction that locks, plans under its locks, and writes.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;

use super::errors::Failure;
use super::locks::lock;
use super::{PostgresStore, Statement, Transaction, rows, sql, writes};
use crate::ledger::plan::{Capacity, Commit, Hint, Seen, plan};
use crate::store::{
    Claim, Commits, KeyState, KeyTaken, Limits, Proposal, Refusal, StoreError, Verdicts,
};

#[async_trait]
impl Commits for PostgresStore {
    /// A commit costs far more than a row in it, so few and large groups do the most. The
    /// requests wait in this process, where a crowd of them does the database no harm.
    fn limits(&self) -> Limits {
        let slow_group = Some(Duration::from_millis(100));
        let spare_calls = self.pool.status().max_size / 4;
        Limits {
            fewest_requests: 2048,
            most_requests: 2048,
            spare_calls,
            groups: 2,
            group_size: 500,
            slow_group,
        }
    }

    async fn commit(
        &self,
        proposal: &Proposal<'_>,
    ) -> Result<Result<Verdicts, Refusal>, StoreError> {
        let lock_wait = proposal.wait_for.and_then(|_| self.lock_waits.try_acquire().ok());
        let wait_for = proposal.wait_for.filter(|_| lock_wait.is_some());
        let transaction = Transaction::begin(&self.pool, sql::BEGIN_WRITE).await?;
        let (transaction, locked) = match lock(transaction, proposal, wait_for).await? {
            Ok(locked) => locked,
            Err(accounts) if proposal.wait_for.is_none() => {
                return Ok(Err(Refusal::Contended(accounts)));
            }
            // The wait may be long, and a key that has its record needs no lock to be replayed.
            Err(accounts) => {
                drop(lock_wait);
                let taken = self.keys_taken(proposal).await?;
                return Ok(Err(taken.unwrap_or(Refusal::Contended(accounts))));
            }
        };
        drop(lock_wait);

        let commit = plan_under_locks(proposal, &locked.accounts)?;
        let mut updates = commit.updates.iter();
        if updates.any(|update| locked.versions.get(&update.id) != Some(&update.from_version)) {
            transaction.roll_back().await?;
            return Ok(Err(self.claims_lost(proposal).await?.unwrap_or(Refusal::RecordChanged)));
        }

        match transaction.commit(statements(proposal, &commit)).await {
            Ok(_) => {
                self.nudges.committed(&commit.events);
                Ok(Ok(commit.verdicts))
            }
            Err(Failure::ClaimLost) => {
                self.claims_lost(proposal).await?.map(Err).ok_or(StoreError::Busy)
            }
            // A duplicate violates both the primary key and the key's own constraint, and PostgreSQL
            // names whichever index is older. So no name is trusted: only the key's record counts.
            Err(failure @ Failure::NotUnique(_)) => match self.keys_taken(proposal).await? {
                Some(taken) => Ok(Err(taken)),
                // It was opened after we found it missing. The next try will see it.
                None if failure.account_exists() => Err(StoreError::Busy),
                None => Err(failure.into()),
            },
            Err(failure) => Err(failure.into()),
        }
    }
}

/// This store checks no conditions, so the plan must not have assumed anything.
fn plan_under_locks(proposal: &Proposal<'_>, locked: &Seen) -> Result<Commit, StoreError> {
    plan(proposal.requests, proposal.records, locked, &|_| Hint::default(), Capacity::UNLIMITED)
        .ok()
        .filter(|commit| commit.changes.iter().all(|change| locked.contains_key(&change.account)))
        .ok_or_else(|| StoreError::Fatal("a plan needs an account that is not locked".to_owned()))
}

/// Keys come first, since a lost claim outranks any other refusal. Accounts come before records,
/// which refer to them.
fn statements(proposal: &Proposal<'_>, commit: &Commit) -> Vec<Statement> {
    let statements = [
        writes::complete_keys(proposal.completed_by(commit).map(|(claim, _)| claim)),
        writes::insert_accounts(&commit.opened),
        writes::change_accounts(&commit.changes),
        writes::amend_accounts(&commit.changes),
        writes::change_grants_and_thresholds(&commit.changes),
        writes::update_records(&commit.updates),
        writes::insert_records(commit.outcomes().chain(&commit.keyless)),
        writes::insert_events(&commit.events),
    ];
    statements.into_iter().flatten().collect()
}

impl PostgresStore {
    /// `None` if every key is still claimed under its request's token.
    async fn claims_lost(&self, proposal: &Proposal<'_>) -> Result<Option<Refusal>, StoreError> {
        if proposal.claims.is_empty() {
            return Ok(None);
        }
        let query = Statement::new(sql::KEYS).texts(proposal.claims.iter().map(|claim| claim.id));
        let mut states = BTreeMap::new();
        for row in self.run(sql::BEGIN_READ, query).await? {
            states.insert(rows::key_id(&row)?, rows::key(&row)?.state);
        }
        let lost = |claim: &&Claim| match states.get(&claim.id).unwrap_or(&KeyState::Absent) {
            KeyState::Processing { owner, .. } if *owner == claim.owner => None,
            state => Some((claim.id, KeyTaken::ClaimLost(state.clone()))),
        };
        let lost = Vec::from_iter(proposal.claims.iter().filter_map(lost));
        Ok((!lost.is_empty()).then_some(Refusal::Keys(lost)))
    }

    /// `None` if none of the keys has a record.
    async fn keys_taken(&self, proposal: &Proposal<'_>) -> Result<Option<Refusal>, StoreError> {
        let keys = || proposal.requests.iter().map(|stamp| &stamp.request.key);
        let query = Statement::new(sql::RECORDS_OF_KEYS)
            .texts(keys().map(|key| key.space.as_str()))
            .texts(keys().map(|key| &key.name));
        let mut taken = Vec::new();
        for row in self.run(sql::BEGIN_READ, query).await? {
            let entry = rows::record(&row)?.entry;
            let id = entry.key.as_ref().map_or(entry.id, |key| key.record_id());
            taken.push((id, KeyTaken::RecordExists(Box::new(entry))));
        }
        Ok((!taken.is_empty()).then_some(Refusal::Keys(taken)))
    }
}
