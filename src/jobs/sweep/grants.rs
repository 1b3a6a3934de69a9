//! The queue of accounts with an allowance to renew, or a grant to expire or to remind of.

use std::fmt;

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use super::Sweep;
use super::queue::{Due, Listing, Work};
use super::turn::{Chore, Task};
use crate::ledger::operations::Expiration;
use crate::ledger::{AccountId, ReadSet, RowKey};
use crate::service::Service;
use crate::store::StoreError;

pub(super) fn list(sweep: &Sweep) -> BoxFuture<'_, Listing> {
    Box::pin(Listing::of(sweep, sweep.service.due_accounts(), DueAccount))
}

struct DueAccount(AccountId);

#[async_trait]
impl Due for DueAccount {
    fn row(&self) -> Option<RowKey> {
        Some(RowKey::Account(self.0.clone()))
    }

    async fn look_up(&self, service: &Service, rows: &ReadSet) -> Result<Work, StoreError> {
        let missing = || StoreError::unreadable("account", "only its index has it");
        let account = rows.account(&self.0).ok_or_else(missing)?;
        let now = service.clock().now();
        let needs_reminder = account.grants.iter().any(|grant| grant.needs_reminder(now));
        let reminder = needs_reminder.then(|| Task::Remind(self.0.clone()));
        let expirations = account.grants.due_by(now).map(|grant| {
            let (expiration, key) = Expiration::due(account, grant);
            Task::Settle(Chore {
                key,
                operation: Box::new(expiration),
                count: |report| report.grants_expired += 1,
            })
        });
        let renewal = account.needs_upkeep(now).then(|| Task::Renew(self.0.clone()));
        let tasks = renewal.into_iter().chain(expirations).chain(reminder);
        Ok(Work::Tasks(self.0.clone(), tasks.collect()))
    }
}

impl fmt::Display for DueAccount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "account {}", self.0)
    }
}
