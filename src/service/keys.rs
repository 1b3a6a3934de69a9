//! Giving an idempotency key its outcome, and asking what became of one.

use std::time::Duration;

use super::Service;
use crate::idempotency::{Outcome, Settled};
use crate::ledger::operations::{OwnedRequest, Request};
use crate::ledger::{Record, RecordId};
use crate::store::StoreError;

/// What became of a key.
#[derive(Debug)]
pub(crate) enum KeyLookup {
    Recorded(Box<Record>),
    /// A request has claimed the key and stored no outcome. If its lease is no longer live, the
    /// request has probably crashed.
    Claimed {
        is_live: bool,
    },
    Unused,
}

impl Service {
    #[cfg(test)]
    pub(crate) async fn settle(&self, request: &Request<'_>) -> Settled {
        self.settle_waiting(request, Duration::ZERO).await
    }

    /// Finds or makes the outcome of the request's key, and waits up to `patience` for another
    /// request that holds it. `Duration::MAX` waits for as long as the budget lasts.
    ///
    /// Dropping this future leaves the key claimed until its lease lapses, so a caller that can be
    /// cancelled runs it in its own task.
    pub(crate) async fn settle_waiting(
        &self,
        request: &Request<'_>,
        patience: Duration,
    ) -> Settled {
        self.protocol.settle(request, self.budget().waiting(patience), self.waiter.as_ref()).await
    }

    /// An outcome for each request, in order. Each stands alone, and those on one account take
    /// effect in that order. They should share a request id that nothing else has, by which the
    /// batch knows its own records.
    pub(crate) async fn settle_batch(&self, requests: Vec<OwnedRequest>) -> Vec<Outcome> {
        self.protocol.settle_batch(requests, self.budget(), self.waiter.as_ref()).await
    }

    /// `id` is the id that the key's record has or would have.
    pub(crate) async fn look_up_key(&self, id: RecordId) -> Result<KeyLookup, StoreError> {
        // The claim is read before the record. In the other order, a commit between the two reads
        // would make a key that has just been paid look unused.
        let is_live = match self.protocol.store.claims() {
            _ if self.protocol.is_running(id) => Some(true),
            Some(claims) => {
                self.ask(|_| claims.lease(id)).await?.map(|it| it.is_live(self.clock().now()))
            }
            None => None,
        };
        Ok(match (self.record(id).await?, is_live) {
            (Some(record), _) => KeyLookup::Recorded(Box::new(record)),
            (None, Some(is_live)) => KeyLookup::Claimed { is_live },
            (None, None) => KeyLookup::Unused,
        })
    }
}
