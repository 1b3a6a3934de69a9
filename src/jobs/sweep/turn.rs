//! One account's turn: some of its tasks, done so that they never conflict with each other.

use std::collections::VecDeque;

use super::{Sweep, SweepReport};
use crate::idempotency::Outcome;
use crate::inbox::retry::{Retried, retry};
use crate::ledger::operations::{Operation, OwnedRequest, Rejection};
use crate::ledger::{AccountId, Key, Kind, Note, ParkedId, ReadSet, Versioned};
use crate::store::StoreError;

/// About what one DynamoDB transaction holds. An account with thousands of tasks thus keeps making
/// way for other accounts.
const REQUESTS_PER_TURN: usize = 48;

pub(super) enum Task {
    Settle(Chore),
    /// Its batch failed, perhaps for another chore's sake, so it is tried by itself.
    SettleAlone(Chore),
    Retry(ParkedId),
    /// Announces the account's grants whose `remind_at` has come.
    Remind(AccountId),
    /// Does what the account's allowances have due.
    Renew(AccountId),
}

/// An operation that the sweep runs in its own name.
pub(super) struct Chore {
    pub(super) key: Key,
    /// It rejects with [`Rejection::NotApplicable`] if there is no longer anything to do.
    pub(super) operation: Box<dyn Operation>,
    /// Counts it, if this sweep is the one that stores it.
    pub(super) count: fn(&mut SweepReport),
}

/// Does the first task and perhaps some more. A chore that fails in a batch is queued again, to be
/// tried alone. Any other task that fails is left for the next sweep.
pub(super) async fn take_turn(sweep: &Sweep, tasks: &mut VecDeque<Task>, report: &mut SweepReport) {
    let chores = match tasks.pop_front() {
        None => return,
        Some(Task::Retry(event)) => return retry_event(sweep, event, report).await,
        Some(Task::Remind(account)) => return remind(sweep, &account, report).await,
        Some(Task::Renew(account)) => {
            match renew(sweep, std::slice::from_ref(&account), ReadSet::default(), report).await {
                Ok(Some(due)) if !due.is_empty() => tasks.push_front(Task::Renew(account)),
                Ok(_) => {}
                Err(error) => {
                    tracing::error!(%account, ?error, "an allowance could not be renewed");
                    report.errors += 1;
                }
            }
            return;
        }
        Some(Task::SettleAlone(chore)) => vec![chore],
        Some(Task::Settle(first)) => {
            let more = std::iter::from_fn(|| next_chore(tasks));
            std::iter::once(first).chain(more).take(REQUESTS_PER_TURN).collect()
        }
    };
    let requests = chores.iter().map(|chore| chore.request(sweep)).collect();
    let outcomes = sweep.service.settle_batch(requests).await;
    let is_batch = chores.len() > 1;
    for (chore, outcome) in std::iter::zip(chores, outcomes) {
        match outcome {
            Outcome::Failed(_) if is_batch => tasks.push_back(Task::SettleAlone(chore)),
            outcome => chore.count_outcome(outcome, report),
        }
    }
}

fn next_chore(tasks: &mut VecDeque<Task>) -> Option<Chore> {
    match tasks.pop_front()? {
        Task::Settle(chore) => Some(chore),
        other => {
            tasks.push_front(other);
            None
        }
    }
}

impl Chore {
    pub(super) fn request(&self, sweep: &Sweep) -> OwnedRequest {
        OwnedRequest {
            key: self.key.clone(),
            operation: dyn_clone::clone_box(&*self.operation),
            note: Note::default(),
            created_by: "sweep".to_owned(),
            request_id: sweep.request_id.clone(),
            max_amount: None,
        }
    }

    pub(super) fn count_outcome(&self, outcome: Outcome, report: &mut SweepReport) {
        // The log gets the cause alone, because a whole outcome can hold a record's metadata.
        let error = match outcome {
            Outcome::Stored(_) => return (self.count)(report),
            // Another sweep or a client's request got there first.
            Outcome::Replayed(_)
            | Outcome::InProgress
            | Outcome::Rejected(Rejection::NotApplicable(_)) => return,
            Outcome::Reused { stored, .. } => format!("{} has its key", stored.id),
            Outcome::Rejected(rejection) => rejection.to_string(),
            Outcome::Failed(error) => error.to_string(),
        };
        // The key says what was to be done, and to which record.
        tracing::error!(key = self.key.name, ?error, "the sweep could not settle a key");
        report.errors += 1;
    }
}

/// Makes one commit, and returns the accounts that have more due. `None` if it wrote nothing.
pub(super) async fn renew(
    sweep: &Sweep,
    accounts: &[AccountId],
    rows: ReadSet,
    report: &mut SweepReport,
) -> Result<Option<Vec<AccountId>>, StoreError> {
    let Some(commit) = sweep.service.renew(accounts, rows, &sweep.request_id).await? else {
        return Ok(None);
    };
    for entry in commit.new_records() {
        report.allowances_renewed += u64::from(entry.kind == Kind::Deposit);
        report.grants_expired += u64::from(entry.kind == Kind::Expiration);
    }
    let now = sweep.service.clock().now();
    let written = commit.written().filter_map(Versioned::account);
    Ok(Some(written.filter(|it| it.needs_upkeep(now)).map(|it| it.id.clone()).collect()))
}

async fn remind(sweep: &Sweep, account: &AccountId, report: &mut SweepReport) {
    match sweep.service.remind(account).await {
        Ok(reminded) => report.grants_reminded += reminded,
        Err(error) => {
            tracing::error!(%account, ?error, "a grant could not be announced as expiring");
            report.errors += 1;
        }
    }
}

async fn retry_event(sweep: &Sweep, event: ParkedId, report: &mut SweepReport) {
    match retry(&sweep.service, sweep.settings.as_deref(), event, &sweep.request_id).await {
        Ok(Retried::Cleared) => report.events_cleared += 1,
        Ok(Retried::Dropped) => report.events_dropped += 1,
        Ok(retried @ (Retried::Waiting | Retried::Stuck)) => {
            report.events_waiting += 1;
            report.events_stuck += u64::from(retried == Retried::Stuck);
        }
        Ok(Retried::Skipped) => {}
        Err(error) => {
            tracing::error!(%event, ?error, "a parked event could not be tried");
            report.errors += 1;
        }
    }
}
