//! Taking a commit's locks.
//!
//! Every commit locks its accounts, then the records that it read, and each of those in the order
//! of their ids. So no two can deadlock over these. A commit waits only if there is an account that
//! all its requests need. Otherwise it says which accounts were in its way.
//!
//! Its keys are not locked until it completes them, so until then they can be released or taken over.

use std::collections::{BTreeMap, BTreeSet};

use tokio_postgres::Row;

use super::arrays::Arrays;
use super::errors::Failure;
use super::{Statement, Transaction, rows, sql};
use crate::ledger::plan::{Seen, Sight, accounts_in};
use crate::ledger::{AccountId, RecordId};
use crate::store::{Proposal, StoreError};

/// What a transaction found when it took its locks.
pub(super) struct Locked {
    pub(super) accounts: Seen,
    /// Of the records that it could lock.
    pub(super) versions: BTreeMap<RecordId, u64>,
}

/// The inner error names accounts that another transaction holds. Our own has ended by then.
pub(super) async fn lock(
    mut transaction: Transaction,
    proposal: &Proposal<'_>,
    wait_for: Option<&AccountId>,
) -> Result<Result<(Transaction, Locked), BTreeSet<AccountId>>, StoreError> {
    let accounts = accounts_in(proposal.requests, proposal.records);
    let mut statements = Vec::new();
    if let Some(account) = wait_for.filter(|_| accounts.len() > 1) {
        // It waits while it holds nothing, so that its other accounts stay free meanwhile.
        statements.push(Statement::script(sql::BEGIN_WAITING));
        statements.push(Statement::new(sql::LOCK_ONE_ACCOUNT).text(account));
        statements.push(Statement::script(sql::END_WAITING));
    }
    let preliminaries = statements.len();

    let records: Vec<_> = proposal.records.ids().collect();
    let (lock_accounts, lock_records) = match wait_for {
        Some(_) => (
            Arrays::or_one(sql::LOCK_ACCOUNTS, sql::LOCK_ONE_ACCOUNT, &accounts),
            sql::LOCK_RECORDS,
        ),
        None => (Arrays::new(sql::LOCK_FREE_ACCOUNTS, &accounts), sql::LOCK_FREE_RECORDS),
    };
    let locks = [
        lock_accounts.text(|id| id).statement(),
        (!records.is_empty()).then(|| Statement::new(lock_records).texts(records)),
    ];
    let is_sent = locks.each_ref().map(Option::is_some);
    statements.extend(locks.into_iter().flatten());
    let mut replies = match transaction.send(statements).await {
        Err(Failure::Contention) if accounts.len() == 1 => return Ok(Err(accounts)),
        replies => replies?.into_iter().skip(preliminaries),
    };
    let [found, versions] =
        is_sent.map(|is_sent| is_sent.then(|| replies.next()).flatten().unwrap_or_default());

    let locked = match Locked::read(accounts, &found, &versions) {
        Ok(locked) => locked,
        // The connection is sound. Dropping the transaction would close it.
        Err(unreadable) => {
            transaction.roll_back().await?;
            return Err(unreadable);
        }
    };
    if wait_for.is_none() {
        let held = held_by_others(&mut transaction, &locked.accounts).await?;
        if !held.is_empty() {
            transaction.roll_back().await?;
            return Ok(Err(held));
        }
    }
    Ok(Ok((transaction, locked)))
}

impl Locked {
    fn read(
        wanted: BTreeSet<AccountId>,
        found: &[Row],
        versions: &[Row],
    ) -> Result<Self, StoreError> {
        let mut accounts: Seen = wanted.into_iter().map(|id| (id, Sight::Missing)).collect();
        for row in found {
            let account = rows::account(row)?;
            accounts.insert(account.id.clone(), Some(account).into());
        }
        let versions = versions.iter().map(rows::version).collect::<Result<_, _>>()?;
        Ok(Self { accounts, versions })
    }
}

/// A lock that does not wait skips a held row just as it does a missing one. This tells them apart.
async fn held_by_others(
    transaction: &mut Transaction,
    accounts: &Seen,
) -> Result<BTreeSet<AccountId>, StoreError> {
    let skipped: Vec<_> =
        accounts.iter().filter(|(_, sight)| **sight == Sight::Missing).map(|(id, _)| id).collect();
    if skipped.is_empty() {
        return Ok(BTreeSet::new());
    }
    let query = Statement::new(sql::EXISTING_ACCOUNTS).texts(skipped);
    transaction.send(vec![query]).await?.iter().flatten().map(rows::account_id).collect()
}
