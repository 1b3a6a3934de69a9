//! Going through the movements of every account, for figures that must be whole or not at all.

use std::ops::Range;

use tokio::time::sleep;

use super::audit::{Completeness, Gap};
use super::{TIME_TO_LAND, Tick, USUAL_INDEX_LAG, concurrently, is_posted};
use crate::clock::Timestamp;
use crate::ledger::{Account, AccountId, Record};
use crate::service::{Pages, Service};
use crate::store::{Direction, History, StoreError};

const READS_PER_ACCOUNT: usize = 3;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error(transparent)]
    Gap(#[from] Gap),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Adds up one account's posted records from before the period's end, oldest first.
pub(super) trait Accumulator {
    async fn add(&mut self, record: &Record) -> Result<(), ReadError>;
}

pub(super) struct Walk<'a> {
    pub(super) service: &'a Service,
    /// A period that has not ended is cut off at the start of the walk.
    pub(super) period: Range<Timestamp>,
    pub(super) has_ended: bool,
    accounts: Pages<Account, AccountId>,
}

impl<'a> Walk<'a> {
    /// Waits until no commit that is dated in the period can still land. Otherwise one account could be
    /// read before a transfer, and the other after it.
    pub(super) async fn start(service: &'a Service, period: Range<Timestamp>) -> Self {
        let now = service.clock().now();
        let end = period.end.min(now);
        sleep(TIME_TO_LAND.saturating_sub(now.since(end))).await;
        let has_ended = period.end <= now;
        Self { service, period: period.start..end, has_ended, accounts: service.accounts() }
    }

    /// Some more accounts, in the store's order, each with its accumulator.
    pub(super) async fn next<T: Accumulator>(
        &mut self,
        new: impl Fn() -> T,
        tick: Tick<'_>,
    ) -> Result<Option<Vec<(Account, T)>>, ReadError> {
        let asked_at = self.service.clock().now();
        let Some(accounts) = self.accounts.next().await? else { return Ok(None) };
        let short = self.service.short_histories(&Vec::from_iter(&accounts)).await?;
        let add_up = async |account: &Account| {
            let (mut known, mut reads) = (short.get(&account.id), 1);
            loop {
                match self.read(account, asked_at, known.take(), new(), tick).await {
                    // The index may have been behind.
                    Err(ReadError::Gap(_)) if reads < READS_PER_ACCOUNT => reads += 1,
                    result => return result,
                }
                sleep(USUAL_INDEX_LAG).await;
            }
        };
        let accumulators = concurrently::each(&accounts, &add_up).await?;
        Ok(Some(accounts.into_iter().zip(accumulators).collect()))
    }

    /// Reads on past the period as far as the account had got, and so never chases a busy one.
    async fn read<T: Accumulator>(
        &self,
        account: &Account,
        asked_at: Timestamp,
        known: Option<&Vec<Record>>,
        mut accumulator: T,
        tick: Tick<'_>,
    ) -> Result<T, ReadError> {
        let mut completeness = Completeness::of(account, asked_at);
        let mut add = async |records: &[Record]| {
            tick(records.len());
            for record in records.iter().filter(|record| is_posted(&record.entry)) {
                completeness.add(&record.entry);
                if record.entry.created_at < self.period.end {
                    accumulator.add(record).await?;
                }
            }
            let is_last = |it: &Record| {
                it.entry.created_at >= self.period.end && completeness.ends_by(&it.entry)
            };
            Ok::<_, ReadError>(records.last().is_some_and(is_last))
        };
        if let Some(records) = known {
            add(records).await?;
        } else if account.posted > 0 {
            let history = History::whole(account.id.clone(), Direction::OldestFirst);
            let mut pages = self.service.history(history);
            while let Some(records) = pages.next().await?
                && !add(&records).await?
            {}
        }
        completeness.check(self.service).await??;
        Ok(accumulator)
    }
}
