//! Finds the records behind a busy account's totals, on a store without snapshots.
//!
//! Records are not committed in the order of their times, so no time divides those that an account
//! has counted from those that it has not. But an account names its last record, and the records of
//! one commit are a tick apart. So reading it more often than it changes shows which records each
//! commit added, and their sums confirm it.
//!
//! ```text
//! by time:   earlier commits ▒▒▒░▒░░░░░ cut ░░░░░▓░▓▓▓ later commits
//!                               └─ watched commits ─┘
//! ```
//!
//! After a run of such commits, the account has counted all that lies before the middle of the run,
//! and of the rest just what the run added. That holds if clocks differ by less than half the run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::grants::sums::ByGrant;
use super::totals::{Snapshot, Subject, Totals};
use crate::jobs::is_posted;
use crate::ledger::{AccountId, Entry, Position};
use crate::service::Service;
use crate::store::{Direction, History, StoreError};

const WATCH_FOR: Duration = Duration::from_secs(3);
/// Shorter than a transaction.
const BETWEEN_READS: Duration = Duration::from_millis(5);
/// No commit's records span more time than this.
const LONGEST_COMMIT: Duration = Duration::from_secs(1);
/// A shorter run can show that an account is sound, but never that it is damaged.
const SHORTEST_RUN_FOR_DAMAGE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Watch {
    /// Each differs from the one before.
    states: Vec<Snapshot>,
    /// The latest record in the index when the watch began.
    latest_before: Option<Position>,
    /// The watched commits lie between these two.
    from: Position,
    pub(super) until: Position,
    older: Totals,
    recent: BTreeMap<Position, Totals>,
}

/// An account at one moment, and the sums of the records that it had then.
#[derive(Debug)]
pub(super) struct Comparison {
    account: Snapshot,
    found: Totals,
    /// Nothing that was seen suggests a clock that is too far out.
    can_show_damage: bool,
}

/// Commits in a row whose records are all known.
#[derive(Default)]
struct Run<'a> {
    /// The account after each.
    states: Vec<&'a Snapshot>,
    records: BTreeSet<Position>,
}

impl Watch {
    /// `None` if the account has nothing posted.
    pub(super) async fn of(service: &Service, id: &AccountId) -> Result<Option<Self>, StoreError> {
        let newest = service.history(History::whole(id.clone(), Direction::NewestFirst));
        let latest_before = newest.page(1).await?.items.first().map(|it| it.entry.position());
        let (started, mut states) = (Instant::now(), Vec::new());
        while started.elapsed() < WATCH_FOR {
            states.extend(service.account(id).await?.as_ref().map(Snapshot::of_account));
            states.dedup_by_key(|state| state.totals.records);
            sleep(BETWEEN_READS).await;
        }
        let lasts = || states.iter().filter_map(|state| state.last);
        let Some((first, until)) = lasts().min().zip(lasts().max()) else { return Ok(None) };
        let from = Position::first_at(first.at.minus(LONGEST_COMMIT));
        let (older, recent) = Default::default();
        Ok(Some(Self { states, latest_before, from, until, older, recent }))
    }

    /// For a caller that has the sums of the old records, and adds only the others.
    pub(super) fn with_older(self, older: Totals) -> Self {
        Self { older, ..self }
    }

    pub(super) fn add(&mut self, subject: &Subject, entry: &Entry) {
        let position = entry.position();
        if position < self.from {
            self.older.add(subject, entry);
        } else if position <= self.until && is_posted(entry) {
            self.recent.entry(position).or_default().add(subject, entry);
        }
    }

    /// `None` if the records of no commit could be found.
    pub(super) fn compare(&self) -> Option<Comparison> {
        let run = self.longest_run();
        let (first, last) = (run.records.first()?.at, run.records.last()?.at);
        let span = last.since(first);
        let cut = Position::last_at(first.plus(span / 2));
        let counted = self.recent.iter().filter(|(at, _)| **at <= cut || run.records.contains(at));
        let can_show_damage = span >= SHORTEST_RUN_FOR_DAMAGE
            && self.latest_before <= Some(cut)
            && self.greatest_step_back() < span / 4;
        Some(Comparison {
            account: (*run.states.last()?).clone(),
            found: counted.fold(self.older, |sum, (_, totals)| sum.plus(*totals)),
            can_show_damage,
        })
    }

    fn longest_run(&self) -> Run<'_> {
        let mut runs = vec![Run::default()];
        for (before, after) in std::iter::zip(&self.states, self.states.iter().skip(1)) {
            match (self.added_between(before, after), runs.last_mut()) {
                (Some(added), Some(run)) if run.records.is_disjoint(&added) => {
                    run.states.push(after);
                    run.records.extend(added);
                }
                _ => runs.push(Run::default()),
            }
        }
        runs.into_iter().max_by_key(|run| run.states.len()).unwrap_or_default()
    }

    /// The records that end with the later state's last, if they make up just the difference.
    fn added_between(&self, before: &Snapshot, after: &Snapshot) -> Option<BTreeSet<Position>> {
        let count = after.totals.records.checked_sub(before.totals.records)?.try_into().ok()?;
        let last = after.last.filter(|last| self.recent.contains_key(last))?;
        let added = self.recent.range(..=last).rev().take(count);
        let sum = added.clone().fold(before.totals, |sum, (_, totals)| sum.plus(*totals));
        (sum == after.totals).then(|| added.map(|(position, _)| *position).collect())
    }

    /// By how much a commit was stamped earlier than the one before it.
    fn greatest_step_back(&self) -> Duration {
        let times = self.states.iter().filter_map(|state| Some(state.last?.at));
        let steps = std::iter::zip(times.clone(), times.skip(1));
        steps.map(|(before, after)| before.since(after)).max().unwrap_or_default()
    }
}

impl Comparison {
    pub(super) fn matches(&self) -> bool {
        self.account.totals == self.found
    }

    /// For a comparison with a consistent scan: what is wrong, if an earlier watch of other commits
    /// was out by just as much. Too many records prove nothing, since a process whose clock is far
    /// behind may have written them after the watch.
    pub(super) fn damage(&self, earlier: &Self) -> Option<Vec<String>> {
        let (stored, found) = (self.account.totals, self.found);
        let is_certain = self.can_show_damage
            && earlier.can_show_damage
            && found.records <= stored.records
            && stored.plus(earlier.found) == earlier.account.totals.plus(found);
        is_certain.then(|| self.account.differences_from(found, &ByGrant::unknown()))
    }
}
