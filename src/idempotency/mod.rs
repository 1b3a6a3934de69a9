//! The protocol that gives a key at most one outcome, for every operation and every store.
//!
//! ```text
//! claim ─┬─ ours ─► read ─► plan ─► write ─┬─ done
//!        │                                 ├─ a row has changed ─► plan again
//!        │                                 ├─ busy, or no answer ─► pause, and read again
//!        │                                 ├─ the key has a record ─► replay
//!        │                                 ├─ rejected ─► release
//!        │                                 └─ error, out of time ─► release, and fail unless it landed
//!        └─ another's ─┬─ the key has a record ─► replay
//!                      ├─ its lease is live ─► wait, or say so
//!                      └─ otherwise ─► take it over
//! ```
//!
//! A batch skips the claim and the release. Its operations and the single requests all become
//! members of a queue, from which they are committed in groups.
//!
//! Safety rests on the commit's conditions alone. Leases and budgets only decide how soon a key
//! settles, so a frozen process or a wrong clock can delay a payment and no more.

mod budget;
mod effort;
mod outcome;

mod admission;
mod reading;
mod recent;
mod running_keys;
mod shared_reads;
mod state_watch;
mod writing;

mod member;

mod setback;

mod group;
mod queue;

mod in_flight;

mod dispatch;

mod attempt;
mod batch;

use std::sync::Arc;

pub(crate) use admission::{Pass, Waiter};
pub(crate) use budget::Budget;
pub(crate) use effort::Effort;
pub(crate) use outcome::{Exit, Outcome, Settled};
#[cfg(feature = "cli")]
pub(crate) use state_watch::STATE_MAX_AGE;
pub(crate) use state_watch::StateWatch;
use tokio::sync::broadcast;

use self::admission::{Admission, Demand};
use self::attempt::Attempt;
use self::dispatch::{Arrivals, dispatcher};
use self::member::Member;
use self::recent::RecentRows;
use self::running_keys::RunningKeys;
use self::shared_reads::SharedReads;
use crate::clock::Clock;
use crate::ledger::operations::{OwnedRequest, Request, Stamp};
use crate::ledger::{AccountId, EventId, RecordId};
use crate::store::{LedgerState, Store, StoreError};
use crate::telemetry::{Metric, Metrics};

/// A sender that falls further behind finds the rest in the queue of due events.
const MOST_NEW_EVENTS: usize = 1_024;

/// A store, and the one way to call it.
#[derive(Clone)]
pub(crate) struct Protocol {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) metrics: Arc<Metrics>,
    /// Tells a sender in this process of the events that this process commits. It only saves time.
    pub(crate) new_events: broadcast::Sender<EventId>,
    pub(crate) state: StateWatch,
    /// Of the request that this clone serves.
    pub(crate) effort: Effort,
    recent: Arc<RecentRows>,
    running_keys: Arc<RunningKeys>,
    /// Without it, each request or batch has a queue of its own, and all are let in.
    shared: Option<Arc<Shared>>,
}

/// What the requests of one server share.
struct Shared {
    arrivals: Arrivals,
    admission: Arc<Admission>,
    reads: SharedReads,
}

impl Protocol {
    pub(crate) fn new(store: Arc<dyn Store>, clock: Arc<dyn Clock>) -> Self {
        Self {
            store,
            clock,
            metrics: Arc::default(),
            new_events: broadcast::Sender::new(MOST_NEW_EVENTS),
            state: StateWatch::Fixed(LedgerState::Live),
            effort: Effort::default(),
            recent: Arc::new(RecentRows::new()),
            running_keys: Arc::default(),
            shared: None,
        }
    }

    pub(crate) fn with_state(self, state: StateWatch) -> Self {
        Self { state, ..self }
    }

    /// Whether a single request in this process is working on the key whose record has this id.
    pub(crate) fn is_running(&self, id: RecordId) -> bool {
        self.running_keys.contains(id)
    }

    /// For a process that serves many requests at once: those of all its clones are committed in
    /// groups. The future does that, until the last clone is dropped.
    pub(crate) fn grouping(&self) -> (Self, impl Future<Output = ()> + use<>) {
        let (arrivals, dispatch) = dispatcher(self);
        let admission = Admission::new(self.store.limits());
        let shared = Shared { arrivals, admission, reads: SharedReads::default() };
        (Self { shared: Some(Arc::new(shared)), ..self.clone() }, dispatch)
    }

    /// Waits for room for a write that has no key.
    pub(crate) async fn admit_to(
        &self,
        account: &AccountId,
        budget: Budget,
        waiter: Option<&Waiter>,
    ) -> Result<Pass, StoreError> {
        self.effort.note_account(Some(account));
        self.admit(|| Demand::default().and([account.clone()]), budget, waiter).await
    }

    /// Waits for room in the store. `Busy` says that there is none, or that `waiter` has gone. A job
    /// has no waiter, and sets its own pace.
    async fn admit(
        &self,
        demand: impl FnOnce() -> Demand,
        budget: Budget,
        waiter: Option<&Waiter>,
    ) -> Result<Pass, StoreError> {
        let Some((shared, waiter)) = self.shared.as_ref().zip(waiter) else {
            return Ok(Pass::default());
        };
        let _wait = self.effort.wait();
        shared.admission.admit(demand(), budget, waiter).await.ok_or(StoreError::Busy)
    }

    /// Finds or makes the outcome of the request's key. Dropping this future leaves the key
    /// claimed until its lease lapses, so callers that can be cancelled run it in its own task.
    pub(crate) async fn settle(
        &self,
        request: &Request<'_>,
        budget: Budget,
        waiter: Option<&Waiter>,
    ) -> Settled {
        let _wait = self.effort.wait();
        let settled = Attempt::new(self, request, budget).run(waiter).await;
        match &settled.outcome {
            Outcome::Stored(entry) | Outcome::Replayed(entry) => {
                let amended = entry.details.amended.as_ref().map(|it| &it.account);
                self.effort.note_account(entry.movement.as_ref().map(|it| &it.account).or(amended));
            }
            _ => self.effort.note_account(Stamp::new(request, self.clock.now()).account().as_ref()),
        }
        self.count(&settled.outcome);
        settled
    }

    /// An outcome for each request, in order. Those on one account take effect in that order.
    pub(crate) async fn settle_batch(
        &self,
        requests: Vec<OwnedRequest>,
        budget: Budget,
        waiter: Option<&Waiter>,
    ) -> Vec<Outcome> {
        let _wait = self.effort.wait();
        let outcomes = batch::settle(self, requests, budget, waiter).await;
        outcomes.iter().for_each(|outcome| self.count(outcome));
        outcomes
    }

    fn count(&self, outcome: &Outcome) {
        if let Some(metric) = outcome.metric() {
            self.metrics.count(metric);
        }
    }

    /// Queues the members, and gives the result of `endings`, which waits for them.
    async fn commit<T>(&self, mut members: Vec<Member>, endings: impl Future<Output = T>) -> T {
        members.iter_mut().for_each(|member| member.effort = self.effort.clone());
        // Members that cannot be sent are dropped, and that is how their callers hear of it.
        if let Some(shared) = &self.shared {
            drop(shared.arrivals.send(members));
            return endings.await;
        }
        let (arrivals, dispatch) = dispatcher(self);
        drop(arrivals.send(members));
        drop(arrivals);
        tokio::join!(dispatch, endings).1
    }

    /// Repeats a store call that is safe to repeat, until it answers or the budget is spent.
    pub(crate) async fn retrying<T, F>(
        &self,
        budget: Budget,
        mut call: impl FnMut() -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        let (mut backoff, _wait) = (budget.backoff(&*self.clock), self.effort.wait());
        loop {
            match self.once(budget, call()).await {
                Err(StoreError::Busy | StoreError::Unknown(_)) if backoff.pause().await => {}
                result => return result,
            }
        }
    }

    async fn once<T>(
        &self,
        budget: Budget,
        call: impl Future<Output = Result<T, StoreError>>,
    ) -> Result<T, StoreError> {
        let result = budget.limit(call).await;
        match &result {
            Ok(_) => {}
            Err(StoreError::Busy) => self.metrics.count(Metric::Conflicts),
            Err(error) => {
                self.metrics.count(Metric::StoreErrors);
                tracing::warn!(error = ?error.to_string(), "a store call failed");
            }
        }
        result
    }
}
