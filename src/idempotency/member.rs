//! A request that is waiting to be committed, with all that its earlier tries have shown.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::admission::Pass;
use super::{Budget, Outcome};
use crate::clock::Timestamp;
use crate::ledger::operations::{OwnedRequest, Rejection, Request, Stamp};
use crate::ledger::{AccountId, Entry, Fingerprint, RecordId, Records};
use crate::store::{Claim, KeyTaken, StoreError};

/// How committing ended for one request.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(super) enum Ending {
    Committed(Entry),
    Taken(KeyTaken),
    Rejected(Rejection),
    Failed(StoreError),
}

impl Ending {
    pub(super) fn exists(entry: &Entry) -> Self {
        Self::Taken(KeyTaken::RecordExists(Box::new(entry.clone())))
    }
}

/// Tells the operations of one batch from those of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BatchId(pub(super) u128);

pub(super) struct Member {
    pub(super) request: Arc<OwnedRequest>,
    pub(super) id: RecordId,
    pub(super) fingerprint: Fingerprint,
    /// Its records are stamped no earlier than this.
    pub(super) earliest: Timestamp,
    pub(super) budget: Budget,
    /// A single request has a claim, and an operation of a batch has none.
    pub(super) claim: Option<Claim>,
    pub(super) batch: Option<BatchId>,
    /// The accounts on which it must take its turn.
    pub(super) accounts: Vec<AccountId>,
    /// What was read to find those accounts. It saves a lone request from reading twice.
    pub(super) records: Records,
    /// Roughly how much of a transaction it takes, where a payment takes 1.
    pub(super) weight: usize,
    pub(super) pass: Pass,
    pub(super) tries: Tries,
    reply: oneshot::Sender<Ending>,
}

pub(super) struct Tries {
    pub(super) pauses: u32,
    pub(super) paused_until: Option<Instant>,
    /// What to report if time runs out.
    pub(super) last_error: StoreError,
    /// A commit went unanswered, and so may have landed or may yet.
    pub(super) in_doubt: bool,
    /// Halved when its group fails as a whole, until the member at fault is alone.
    pub(super) largest_group: usize,
    /// The account that something outside this process held at the last try.
    pub(super) contended: Option<AccountId>,
    pub(super) company: Company,
}

/// With whom a member may share a group. Each setback can only narrow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Company {
    Anyone,
    /// One key that is taken makes a whole commit fail. The rest try again without newcomers, who
    /// could bring another such key every time.
    Tried,
    /// Its group failed, and the store could not say for which account.
    SameAccounts,
}

impl Member {
    pub(super) fn new(
        request: Arc<OwnedRequest>,
        stamp: &Stamp<'_>,
        budget: Budget,
    ) -> (Self, Awaited) {
        let (reply, ending) = oneshot::channel();
        let tries = Tries {
            pauses: 0,
            paused_until: None,
            last_error: StoreError::no_time_left(),
            in_doubt: false,
            largest_group: usize::MAX,
            contended: None,
            company: Company::Anyone,
        };
        let member = Self {
            request,
            id: stamp.id,
            fingerprint: stamp.fingerprint,
            earliest: stamp.at,
            budget,
            claim: None,
            batch: None,
            accounts: Vec::new(),
            records: Records::default(),
            weight: 1,
            pass: Pass::default(),
            tries,
            reply,
        };
        (member, Awaited(ending))
    }

    pub(super) fn stamp<'a>(&self, request: &'a Request<'a>, at: Timestamp) -> Stamp<'a> {
        Stamp { request, id: self.id, fingerprint: self.fingerprint, at }
    }

    pub(super) fn end(self, ending: Ending) {
        // A caller whose time ran out has stopped listening, and has reported an unknown outcome.
        drop(self.reply.send(ending));
    }

    pub(super) fn give_up(self) {
        let error = self.tries.last_error.clone();
        self.end(Ending::Failed(error));
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.reply.is_closed()
    }
}

/// A member's ending, on its way.
pub(super) struct Awaited(oneshot::Receiver<Ending>);

impl Awaited {
    /// A group runs for as long as any member has time, so each member keeps its own deadline here.
    pub(super) async fn within(self, budget: Budget) -> Ending {
        let cause = match timeout(budget.left_with_grace(), self.0).await {
            Ok(Ok(ending)) => return ending,
            Ok(Err(_)) => "its commit was cut short",
            Err(_) => "time ran out during its commit",
        };
        Ending::Failed(StoreError::Unknown(cause.to_owned()))
    }
}

/// Counts two for each record that the operation reads, since it usually updates that record and
/// adds a child to it.
pub(super) fn weight_of(request: &Request<'_>, records: &Records) -> usize {
    (2 * request.operation.reads(records).len()).max(1)
}

/// What a request is told about the outcome that an earlier one gave its key.
pub(super) fn replay(request: &Request<'_>, fingerprint: Fingerprint, stored: Entry) -> Outcome {
    if stored.agrees_with(fingerprint) {
        return Outcome::Replayed(stored);
    }
    Outcome::Reused { field: request.terms().difference_from(&stored), stored }
}
