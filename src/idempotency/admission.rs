//! Letting in only the work that can finish in time.
//!
//! A store that is given more than it can do answers every call late, and then nothing succeeds. So
//! it gets a fixed number of places. Other requests wait in a bounded queue, before they have touched
//! their keys, which makes it free to refuse them or to drop them.
//!
//! One account gets at most half of the places and of the queue, which leaves room for the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;

use super::Budget;
use crate::ledger::AccountId;
use crate::store::Limits;

/// Whoever waits for a request's reply.
#[derive(Clone)]
pub(crate) struct Waiter(watch::Sender<()>);

impl Waiter {
    /// The waiter has gone once the second value is dropped.
    pub(crate) fn new() -> (Self, impl Send + use<>) {
        let (sender, receiver) = watch::channel(());
        (Self(sender), receiver)
    }
}

/// The account that a request's places count against. Some requests, such as a capture, name no
/// account until their parent is read. Those all count against `None`.
type Holder = Option<AccountId>;

/// The places that a request or a batch asks for.
#[derive(Default)]
pub(super) struct Demand {
    size: u32,
    by_holder: BTreeMap<Holder, u32>,
}

impl Demand {
    /// Adds an operation, with the accounts that it is known to need.
    pub(super) fn and(mut self, accounts: impl IntoIterator<Item = AccountId>) -> Self {
        self.size += 1;
        let mut holders = accounts.into_iter().map(Some);
        let first = holders.next().flatten();
        holders.chain([first]).for_each(|holder| *self.by_holder.entry(holder).or_default() += 1);
        self
    }
}

pub(super) struct Admission {
    limits: Limits,
    places: Arc<Semaphore>,
    queue: Semaphore,
    /// Of the holders that some request is using or waiting for.
    caps: Mutex<HashMap<Holder, Cap>>,
}

struct Cap {
    places: Arc<Semaphore>,
    requests: usize,
}

/// Shows that a request or a batch has been let in. What it holds is given back with the last clone.
#[derive(Clone, Default)]
pub(crate) struct Pass {
    place: Option<Arc<OwnedSemaphorePermit>>,
    shares: Vec<Arc<Share>>,
}

impl Pass {
    /// For one operation of a batch, so that each account's share ends with its own operations.
    pub(super) fn part_for(&self, accounts: &[AccountId], has_parent: bool) -> Self {
        let is_needed = |share: &&Arc<Share>| {
            share.holder.as_ref().map_or(has_parent, |account| accounts.contains(account))
        };
        let shares = self.shares.iter().filter(is_needed).cloned().collect();
        Self { place: self.place.clone(), shares }
    }

    /// For a request that only waits for these accounts, and so is no work for the store or for any
    /// other account. It still counts against these, which bounds how many can wait for one.
    pub(super) fn only_wait_for(&mut self, is_awaited: impl Fn(&AccountId) -> bool) {
        self.place = None;
        self.shares.retain(|share| share.holder.as_ref().is_some_and(&is_awaited));
    }
}

/// What one request has of one holder's cap.
struct Share {
    admission: Arc<Admission>,
    holder: Holder,
    /// `None` while it waits for them, or if it has had its turn and found them taken again.
    places: Option<OwnedSemaphorePermit>,
}

impl Admission {
    pub(super) fn new(limits: Limits) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(limits.requests as usize));
        let (queue, caps) = (Semaphore::new(limits.waiting), Mutex::default());
        Arc::new(Self { limits, places, queue, caps })
    }

    /// `None` if the queue is full, if the request could no longer finish in time, or if nobody waits
    /// for it any more.
    pub(super) async fn admit(
        self: &Arc<Self>,
        demand: Demand,
        budget: Budget,
        waiter: &Waiter,
    ) -> Option<Pass> {
        let _in_the_queue = self.queue.try_acquire().ok()?;
        tokio::select! {
            biased;
            () = waiter.0.closed() => None,
            pass = timeout(budget.left() / 2, self.wait_for(demand)) => pass.ok()?,
        }
    }

    /// It holds no share while it waits for another, so a full account holds up no other. It waits
    /// for each account only once, and may then pass that one's cap: two busy accounts may never have
    /// room at the same moment.
    async fn wait_for(self: &Arc<Self>, Demand { size, by_holder }: Demand) -> Option<Pass> {
        let capped = |size: u32| size.min(self.limits.requests.div_ceil(4));
        let mut shares: Vec<Arc<Share>> = Vec::new();
        let (mut lacking, mut waited_for) = (Vec::from_iter(&by_holder), BTreeSet::new());
        while let Some((holder, size)) = lacking.pop() {
            let (mut share, places) = self.queue_for(holder.clone())?;
            share.places = Arc::clone(&places).try_acquire_many_owned(capped(*size)).ok();
            if share.places.is_none() && waited_for.insert(holder) {
                shares.clear();
                lacking = by_holder.iter().filter(|(other, _)| *other != holder).collect();
                share.places = Some(places.acquire_many_owned(capped(*size)).await.ok()?);
            }
            shares.push(Arc::new(share));
        }
        let place = Arc::clone(&self.places).acquire_many_owned(capped(size)).await.ok()?;
        Some(Pass { place: Some(Arc::new(place)), shares })
    }

    fn queue_for(self: &Arc<Self>, holder: Holder) -> Option<(Share, Arc<Semaphore>)> {
        let (mut caps, places) = (self.caps(), self.limits.requests.div_ceil(2) as usize);
        let new = || Cap { places: Arc::new(Semaphore::new(places)), requests: 0 };
        let cap = caps.entry(holder.clone()).or_insert_with(new);
        if cap.requests >= places + self.limits.waiting / 2 {
            return None;
        }
        cap.requests += 1;
        Some((Share { admission: Arc::clone(self), holder, places: None }, Arc::clone(&cap.places)))
    }

    fn caps(&self) -> MutexGuard<'_, HashMap<Holder, Cap>> {
        self.caps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut caps = self.admission.caps();
        match caps.get_mut(&self.holder) {
            Some(cap) if cap.requests > 1 => cap.requests -= 1,
            _ => drop(caps.remove(&self.holder)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::task::{JoinSet, yield_now};

    use super::*;
    use crate::store::embedded::{Engine, Wire};

    const BOTH: &[&str] = &["alice", "bob"];

    /// Each account has room for two requests.
    fn admission() -> Arc<Admission> {
        Admission::new(Limits { requests: 4, ..Engine::in_memory().unwrap().limits() })
    }

    fn enter(admission: &Arc<Admission>, accounts: &[&str]) -> impl Future<Output = Pass> + use<> {
        let demand = Demand::default().and(accounts.iter().map(|id| id.parse().unwrap()));
        let admission = Arc::clone(admission);
        async move { admission.wait_for(demand).await.unwrap() }
    }

    async fn fill(admission: &Arc<Admission>, account: &str) -> [Pass; 2] {
        [enter(admission, &[account]).await, enter(admission, &[account]).await]
    }

    /// In real time, since a paused clock stands still while tasks keep waking each other.
    #[tokio::test]
    async fn transfers_that_wait_for_either_of_two_accounts_all_get_in() {
        let (admission, mut payments, mut transfers) = (admission(), Vec::new(), JoinSet::new());
        for account in BOTH {
            payments.push(fill(&admission, account).await);
            for transfer in (0..8).map(|_| enter(&admission, BOTH)) {
                transfers.spawn(async { drop(transfer.await) });
            }
            yield_now().await;
        }

        drop(payments);

        assert!(timeout(Duration::from_secs(30), transfers.join_all()).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_transfer_gets_in_after_its_turn_at_each_of_two_accounts_that_stay_full() {
        let admission = admission();
        let [alices, _alices_other] = fill(&admission, "alice").await;
        let [bobs, _bobs_other] = fill(&admission, "bob").await;
        let transfer = tokio::spawn(enter(&admission, BOTH));
        let mut later_payments = Vec::new();

        for (account, payment) in [("bob", bobs), ("alice", alices)] {
            yield_now().await;
            assert!(!transfer.is_finished(), "it has not had its turn at {account}");
            later_payments.push(tokio::spawn(enter(&admission, &[account])));
            yield_now().await;
            drop(payment);
        }

        assert!(timeout(Duration::from_secs(1), transfer).await.is_ok());
    }
}
