//! What the API, the inbox, the jobs and the commands can ask of the ledger.
//!
//! No module after this one reaches a store directly. So every store call is limited by a budget
//! and retried while that budget lasts, and no caller has to remember either.

mod accounts;
mod events;
mod keys;
mod ledger_state;
mod limits;
mod pages;
mod parking;
mod preview;
mod records;
mod rows;
mod search;
mod side_rows;
mod totals;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use accounts::Opened;
pub(crate) use events::{EVENT_LIFETIME, EventFilter};
pub(crate) use keys::KeyLookup;
#[cfg(test)]
pub(crate) use pages::ITEMS_PER_PAGE;
pub(crate) use pages::Pages;
pub(crate) use preview::Preview;
pub(crate) use records::{is_listed, listed_kinds};
pub(crate) use rows::{Rows, WritableRows};
pub(crate) use search::{Search, SearchText};
#[cfg(test)]
pub(crate) use totals::MOST_GROUPS;
pub(crate) use totals::TotalsError;

use crate::clock::Clock;
use crate::idempotency::{Budget, Effort, Protocol, Waiter};
use crate::ledger::{ReadSet, RowKey};
use crate::store::{StateRow, Store, StoreError};
use crate::telemetry::Metrics;

/// Enough for a slow call, and for another try after it.
const TIME_FOR_A_READ: Duration = Duration::from_secs(2);

/// Cheap to clone. Clones share the store, the clock and the metrics.
#[derive(Clone)]
pub(crate) struct Service {
    protocol: Protocol,
    budgeting: Budgeting,
    spare_calls: NonZeroUsize,
    /// See [`Self::glancing`].
    is_glancing: bool,
    /// Whoever waits for the reply, if this serves a request. Its writes must then be admitted.
    waiter: Option<Waiter>,
}

#[derive(Clone, Copy)]
enum Budgeting {
    /// Each call starts a new budget.
    PerCall(fn() -> Budget),
    /// All calls must end within this one.
    Shared(Budget),
}

impl Service {
    /// Gives each call the generous budget of a job's step.
    pub(crate) fn new(protocol: Protocol) -> Self {
        let (budgeting, limits) = (Budgeting::PerCall(Budget::job_step), protocol.store.limits());
        let spare_calls = NonZeroUsize::new(limits.spare_calls).unwrap_or(NonZeroUsize::MIN);
        Self { protocol, budgeting, spare_calls, is_glancing: false, waiter: None }
    }

    #[cfg(test)]
    pub(crate) fn with_spare_calls(self, spare_calls: NonZeroUsize) -> Self {
        Self { spare_calls, ..self }
    }

    /// How many calls at once background work may make, and still leave the store to payments.
    pub(crate) fn spare_calls(&self) -> NonZeroUsize {
        self.spare_calls
    }

    pub(crate) fn lists_lag(&self) -> bool {
        self.protocol.store.limits().lists_lag
    }

    pub(crate) fn prefers_few_calls(&self) -> bool {
        self.protocol.store.limits().prefers_few_calls
    }

    /// For a server: requests that wait at the same time are committed together, and those that
    /// could not finish in time are refused. Nothing is committed unless the future is running.
    pub(crate) fn grouping(&self) -> (Self, impl Future<Output = ()> + use<>) {
        let (protocol, dispatcher) = self.protocol.grouping();
        (Self { protocol, ..self.clone() }, dispatcher)
    }

    /// A new service on the same store, which stamps its records by another clock.
    #[cfg(feature = "cli")]
    pub(crate) fn by_clock(&self, clock: Arc<dyn Clock>) -> Self {
        Self::new(Protocol::new(Arc::clone(&self.protocol.store), clock))
    }

    /// A clone that does one request's work.
    pub(crate) fn for_request(&self, budget: Budget, waiter: Waiter) -> Self {
        let mut service = Self { waiter: Some(waiter), ..self.within(budget) };
        service.protocol.effort = Effort::counted();
        service
    }

    pub(crate) fn effort(&self) -> &Effort {
        &self.protocol.effort
    }

    /// A clone whose calls share one budget, as those of one request must.
    pub(crate) fn within(&self, budget: Budget) -> Self {
        Self { budgeting: Budgeting::Shared(budget), ..self.clone() }
    }

    /// As [`Self::within`], but it keeps its present budget if that ends sooner.
    pub(crate) fn at_most(&self, budget: Budget) -> Self {
        self.within(std::cmp::min_by_key(self.budget(), budget, |budget| budget.left()))
    }

    /// A clone that starts such a budget for each call.
    pub(crate) fn each_call_within(&self, budget: fn() -> Budget) -> Self {
        Self { budgeting: Budgeting::PerCall(budget), ..self.clone() }
    }

    /// A clone whose filters give up after a few reads, for what a console page shows unasked.
    pub(crate) fn glancing(&self) -> Self {
        Self { is_glancing: true, ..self.clone() }
    }

    /// The budget that a call made now would have.
    pub(crate) fn budget(&self) -> Budget {
        match self.budgeting {
            Budgeting::PerCall(start) => start(),
            Budgeting::Shared(budget) => budget,
        }
    }

    /// Whether a long read should end here, and give a cursor, rather than risk all it has found.
    pub(crate) fn is_short_of_time(&self) -> bool {
        self.budget().left() < TIME_FOR_A_READ
    }

    pub(crate) fn clock(&self) -> &dyn Clock {
        &*self.protocol.clock
    }

    pub(crate) fn metrics(&self) -> &Arc<Metrics> {
        &self.protocol.metrics
    }

    /// A random id that joins one request's or one job's records to its log lines.
    pub(crate) fn new_request_id(&self, prefix: &str) -> String {
        format!("{prefix}_{:024x}", self.clock().random() >> 32)
    }

    /// Whether the store answers a read, and could take a write. No call is repeated.
    pub(crate) async fn probe(&self) -> Result<(), StoreError> {
        let protocol = &self.protocol;
        let state = self.budget().limit(protocol.read_state()).await?;
        StateRow::state_of(state.as_ref()).admit_write()?;
        self.budget().limit(protocol.store.check_room()).await
    }

    /// The rows are not read at one instant.
    pub(crate) async fn read(
        &self,
        keys: impl IntoIterator<Item = RowKey>,
    ) -> Result<ReadSet, StoreError> {
        let keys = Vec::from_iter(BTreeSet::from_iter(keys));
        if keys.is_empty() {
            return Ok(ReadSet::default());
        }
        self.ask(|store| store.read(&keys)).await
    }

    /// Makes a store call that is safe to repeat, until it answers or the budget is spent.
    async fn ask<'a, T, F>(&'a self, call: impl Fn(&'a dyn Store) -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        self.protocol.retrying(self.budget(), move || call(&*self.protocol.store)).await
    }

    /// The same for a write that is no commit, which a ledger that is a copy or is retired refuses too.
    async fn write<'a, T, F>(&'a self, call: impl Fn(&'a dyn Store) -> F) -> Result<T, StoreError>
    where
        F: Future<Output = Result<T, StoreError>>,
    {
        self.ledger_state().await?.admit_write()?;
        self.ask(call).await
    }
}
