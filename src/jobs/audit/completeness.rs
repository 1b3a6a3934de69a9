//! Whether one reading of an account's history had every record, for reports and statements.
//!
//! A count would not tell: a record that is written meanwhile makes up for an old one that is missing.
//! So the records must add up to the account as it was at one instant.

use tokio::time::sleep;

use super::totals::{Snapshot, Subject, Totals};
use super::watch::Watch;
use crate::clock::Timestamp;
use crate::jobs::{TIME_TO_LAND, USUAL_INDEX_LAG};
use crate::ledger::{Account, AccountId, Entry};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

const WATCHES: usize = 3;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Gap {
    #[error(
        "only {found} of the {posted} movements of `{account}` can be read; the index may be \
         behind, so run it again, and run `payonce audit` if that does not help"
    )]
    Incomplete { account: AccountId, found: u64, posted: u64 },
    #[error("the records of `{0}` do not add up to its balance; run `payonce audit`")]
    Unbalanced(AccountId),
}

#[derive(Clone)]
pub(in crate::jobs) struct Completeness {
    account: Snapshot,
    subject: Subject,
    /// The account had counted every record from before this.
    landed_by: Timestamp,
    older: Totals,
    /// Of the records up to the account's last. They are its own, unless clocks differ.
    up_to_last: Totals,
    all: Totals,
}

impl Completeness {
    /// `account` was read after `asked_at`.
    pub(in crate::jobs) fn of(account: &Account, asked_at: Timestamp) -> Self {
        let (subject, none) = (Subject::Account(account.id.clone()), Totals::default());
        let (account, landed_by) = (Snapshot::of_account(account), asked_at.minus(TIME_TO_LAND));
        Self { account, subject, landed_by, older: none, up_to_last: none, all: none }
    }

    pub(in crate::jobs) fn add(&mut self, entry: &Entry) {
        let mut own = Totals::default();
        own.add(&self.subject, entry);
        self.all = self.all.plus(own);
        if Some(entry.position()) <= self.account.last {
            self.up_to_last = self.up_to_last.plus(own);
        }
        if entry.created_at < self.landed_by {
            self.older = self.older.plus(own);
        }
    }

    /// Whether the records after this one can be left unread.
    pub(in crate::jobs) fn ends_by(&self, entry: &Entry) -> bool {
        Some(entry.position()) >= self.account.last
            && entry.created_at >= self.landed_by
            && self.all.records >= self.account.totals.records
    }

    pub(in crate::jobs) async fn check(
        &self,
        service: &Service,
    ) -> Result<Result<(), Gap>, StoreError> {
        if self.up_to_last == self.account.totals {
            return Ok(Ok(()));
        }
        // A transaction's items show one by one.
        sleep(USUAL_INDEX_LAG).await;
        let is_complete = match self.stands_still(service).await? {
            true => self.all == self.account.totals,
            false => self.has_all_older_records(service).await?,
        };
        let (account, posted) = (self.account.account.clone(), self.account.totals.records);
        Ok(match self.up_to_last.records {
            _ if is_complete => Ok(()),
            found if found < posted => Err(Gap::Incomplete { account, found, posted }),
            _ => Err(Gap::Unbalanced(account)),
        })
    }

    async fn stands_still(&self, service: &Service) -> Result<bool, StoreError> {
        let now = self.subject.snapshot(service).await?;
        Ok(now.is_none_or(|now| now.totals.records == self.account.totals.records))
    }

    /// For a busy account, whose records may not be committed in the order of their times. Reads the
    /// recent ones again, beside later states of the account.
    async fn has_all_older_records(&self, service: &Service) -> Result<bool, StoreError> {
        let id = &self.account.account;
        for _ in 0..WATCHES {
            let watch = Watch::of(service, id).await?;
            let (Some(watch), Some(account)) = (watch, self.subject.snapshot(service).await?)
            else {
                break;
            };
            let mut watch = watch.with_older(self.older);
            let mut again =
                Self { account, up_to_last: self.older, all: self.older, ..self.clone() };
            sleep(USUAL_INDEX_LAG).await;

            let whole = History::whole(id.clone(), Direction::OldestFirst);
            let mut pages = service.history(History { from: Some(self.landed_by), ..whole });
            while let Some(records) = pages.next().await? {
                for record in &records {
                    watch.add(&self.subject, &record.entry);
                    again.add(&record.entry);
                }
                if records
                    .last()
                    .is_some_and(|it| it.entry.position() > watch.until && again.ends_by(&it.entry))
                {
                    break;
                }
            }
            let is_complete = again.up_to_last == again.account.totals
                || watch.compare().is_some_and(|comparison| comparison.matches())
                || again.all == again.account.totals && again.stands_still(service).await?;
            if is_complete {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
