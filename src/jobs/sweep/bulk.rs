//! The work of many accounts in one commit, as when a month's grants all end at its midnight.
//!
//! It only saves time. Whatever it does not finish is then done account by account, which is where
//! failures are counted.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::Instant;

use super::queue::{Due, Work};
use super::turn::{Chore, Task, renew};
use super::{Sweep, SweepReport};
use crate::idempotency::Outcome;
use crate::ledger::{AccountId, ReadSet};
use crate::store::StoreError;

/// Fewer gain little.
const FEWEST_ITEMS: usize = 8;
/// A payment on one of their accounts waits for the commit.
pub(super) const MOST_ITEMS: usize = if cfg!(test) { 25 } else { 200 };
/// A request may renew one of the accounts first, and missed periods take several commits.
const RENEWAL_TRIES: usize = 4;

/// A commit that takes longer has waited for a locked account, or for a store that is in trouble.
const SLOW_COMMIT: Duration = Duration::from_secs(2);
/// After these, the rest of a queue goes account by account, where one that hangs holds up no other.
const MOST_SLOW_COMMITS: usize = 2;

#[derive(Default)]
pub(super) struct Bulk {
    slow_commits: usize,
}

impl Bulk {
    /// Returns the items that may still have work.
    pub(super) async fn finish(
        &mut self,
        sweep: &Sweep,
        items: Vec<Box<dyn Due>>,
        report: &mut SweepReport,
    ) -> Vec<Box<dyn Due>> {
        let is_worth_it = sweep.service.prefers_few_calls()
            && items.len() >= FEWEST_ITEMS
            && self.slow_commits < MOST_SLOW_COMMITS;
        let started = Instant::now();
        if !is_worth_it || started >= sweep.stop || items.iter().any(|item| item.row().is_none()) {
            return items;
        }
        let left = work_on(sweep, &items, report).await;
        self.slow_commits += usize::from(started.elapsed() >= SLOW_COMMIT);
        match left {
            Ok(left) => {
                let places = items.into_iter().enumerate();
                places.filter_map(|(place, item)| left.contains(&place).then_some(item)).collect()
            }
            Err(error) => {
                tracing::warn!(?error, "the sweep takes some accounts one by one");
                items
            }
        }
    }
}

/// Returns the places of the items that are left.
async fn work_on(
    sweep: &Sweep,
    items: &[Box<dyn Due>],
    report: &mut SweepReport,
) -> Result<BTreeSet<usize>, StoreError> {
    let rows = sweep.service.read(items.iter().filter_map(|item| item.row())).await?;
    let (mut left, mut renewals, mut chores) = (BTreeSet::new(), Vec::new(), Vec::new());
    for (place, item) in items.iter().enumerate() {
        let Work::Tasks(_, tasks) = item.look_up(&sweep.service, &rows).await? else { continue };
        for task in tasks {
            match task {
                Task::Renew(account) => renewals.push((place, account)),
                Task::Settle(chore) => chores.push((place, chore)),
                _ => drop(left.insert(place)),
            }
        }
    }
    let accounts = renewals.iter().map(|(_, account)| account.clone()).collect();
    let due = renew_all(sweep, accounts, rows, report).await?;
    left.extend(renewals.iter().filter(|(_, id)| due.contains(id)).map(|(place, _)| place));
    left.extend(settle_all(sweep, chores, report).await);
    Ok(left)
}

/// Returns the accounts that may still have something due.
async fn renew_all(
    sweep: &Sweep,
    mut due: Vec<AccountId>,
    mut rows: ReadSet,
    report: &mut SweepReport,
) -> Result<Vec<AccountId>, StoreError> {
    // An account whose next due time has moved can be listed twice.
    due.sort();
    due.dedup();
    for _ in 0..RENEWAL_TRIES {
        if due.is_empty() {
            break;
        }
        due = renew(sweep, &due, std::mem::take(&mut rows), report).await?.unwrap_or(due);
    }
    Ok(due)
}

/// Returns the places of those that failed.
async fn settle_all(
    sweep: &Sweep,
    chores: Vec<(usize, Chore)>,
    report: &mut SweepReport,
) -> Vec<usize> {
    let requests = chores.iter().map(|(_, chore)| chore.request(sweep)).collect();
    let outcomes = sweep.service.settle_batch(requests).await;
    let mut failed = Vec::new();
    for ((place, chore), outcome) in std::iter::zip(chores, outcomes) {
        match outcome {
            Outcome::Failed(_) => failed.push(place),
            outcome => chore.count_outcome(outcome, report),
        }
    }
    failed
}
