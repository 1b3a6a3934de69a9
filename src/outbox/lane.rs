//! One destination's share of a sender. A destination that hangs fills only its own lane.
//!
//! An event that waits here for its turn has no lease and stays due, so waiting is not a try.

use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use super::courier::{LONGEST_POST, Undelivered};
use crate::ledger::EventId;

const POSTS_AT_ONCE: usize = 16;
/// Bounds a sender's memory. Tests get a short lane, so that a small backlog overflows it.
const MOST_WAITING: usize = if cfg!(test) { 100 } else { 2_000 };
/// A destination counts as down if its posts have only failed for this long. It is longer than any
/// post, so that one which is merely slow has time to accept one.
const DOWN_AFTER: Duration = Duration::from_secs(LONGEST_POST.as_secs() + 5);

/// After a post that took this long, the destination counts as slow until a post is quicker, or for
/// `SLOW_FOR`.
const SLOW_POST: Duration = Duration::from_secs(3);
const SLOW_FOR: Duration = Duration::from_secs(10 * 60);

pub(super) struct Lane {
    turns: Arc<Semaphore>,
    state: Mutex<LaneState>,
}

#[derive(Default)]
struct LaneState {
    waiting: BTreeSet<EventId>,
    last_accepted: Option<Instant>,
    last_failed: Option<Instant>,
    slow_until: Option<Instant>,
    /// How many of [`POSTS_AT_ONCE`] an overloaded destination does not get.
    turns_withheld: usize,
    /// Of those, how many are still out, and are kept when their posts end.
    turns_to_recall: usize,
    accepted_at_this_width: usize,
}

impl Default for Lane {
    fn default() -> Self {
        Self { turns: Arc::new(Semaphore::new(POSTS_AT_ONCE)), state: Mutex::default() }
    }
}

impl Lane {
    pub(super) fn free_turn(self: Arc<Self>) -> Option<Turn> {
        let permit = Arc::clone(&self.turns).try_acquire_owned().ok()?;
        Some(Turn { lane: self, permit })
    }

    /// `None` if the event is waiting here already, or too many are.
    pub(super) fn join(self: Arc<Self>, id: EventId) -> Option<PlaceInLane> {
        let has_joined = {
            let waiting = &mut self.state().waiting;
            waiting.len() < MOST_WAITING && waiting.insert(id)
        };
        has_joined.then(|| PlaceInLane { lane: self, id })
    }

    pub(super) fn is_slow(&self) -> bool {
        self.state().slow_until.is_some_and(|until| Instant::now() < until)
    }

    /// The width is the number of posts at once. An overload halves it, and it grows by one each time
    /// that as many posts have been accepted.
    fn adjust_width(&self, state: &mut LaneState, result: &Result<(), Undelivered>) {
        let width = POSTS_AT_ONCE - state.turns_withheld;
        match result {
            Err(failure) if failure.is_overload() => {
                state.turns_withheld += width / 2;
                state.turns_to_recall += width / 2;
                state.turns_to_recall -= self.turns.forget_permits(state.turns_to_recall);
                state.accepted_at_this_width = 0;
            }
            Ok(()) if state.turns_withheld > 0 && state.accepted_at_this_width + 1 >= width => {
                state.turns_withheld -= 1;
                state.accepted_at_this_width = 0;
                match state.turns_to_recall {
                    0 => self.turns.add_permits(1),
                    _ => state.turns_to_recall -= 1,
                }
            }
            Ok(()) => state.accepted_at_this_width += 1,
            Err(_) => {}
        }
    }

    fn has_only_failed_since(&self, since: Instant) -> bool {
        let state = self.state();
        state.last_failed >= Some(since) && state.last_accepted < Some(since)
    }

    fn state(&self) -> MutexGuard<'_, LaneState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An event's place among those that wait. Dropping it leaves the lane.
pub(super) struct PlaceInLane {
    lane: Arc<Lane>,
    id: EventId,
}

impl PlaceInLane {
    /// Waits for as long as the destination accepts other events. `None` if it is down.
    pub(super) async fn turn(self) -> Option<Turn> {
        let mut permit = pin!(Arc::clone(&self.lane.turns).acquire_owned());
        loop {
            let since = Instant::now();
            match timeout(DOWN_AFTER, &mut permit).await {
                Ok(permit) => return Some(Turn { lane: self.lane.clone(), permit: permit.ok()? }),
                Err(_) if self.lane.has_only_failed_since(since) => return None,
                Err(_) => {}
            }
        }
    }
}

impl Drop for PlaceInLane {
    fn drop(&mut self) {
        self.lane.state().waiting.remove(&self.id);
    }
}

/// The right to one of the destination's open posts.
pub(super) struct Turn {
    lane: Arc<Lane>,
    permit: OwnedSemaphorePermit,
}

impl Turn {
    pub(super) async fn run(
        self,
        post: impl Future<Output = Result<(), Undelivered>>,
    ) -> Result<(), Undelivered> {
        let started = Instant::now();
        let result = post.await;
        let (now, mut state) = (Instant::now(), self.lane.state());
        state.slow_until = (started.elapsed() >= SLOW_POST).then(|| now + SLOW_FOR);
        match result {
            Ok(()) => state.last_accepted = Some(now),
            Err(_) => state.last_failed = Some(now),
        }
        self.lane.adjust_width(&mut state, &result);
        if state.turns_to_recall > 0 {
            state.turns_to_recall -= 1;
            self.permit.forget();
        }
        result
    }
}
