//! A request that is waiting to be committed, with all that its earlier tries have shown.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::admission::Pass;
use super::{Budget, Effort, Outcome};
use crate::clock::Timestamp;
use crate::ledger::operations::{OwnedRequest, Rejection, Request, Stamp};
use crate::ledger::{AccountId, Entry, Fingerprint, ReadSet, RecordId};
use crate::store::StoreError;

/// How committing ended for one request.
#[derive(Clone, Debug)]
pub(super) enum Ending {
    Committed(Entry),
    /// The key's record is from a commit of its own, whose reply was lost.
    MetOwnCommit(Entry),
    /// The key has another request's record.
    Taken(Entry),
    /// Another process is committing under the key.
    KeyRunning,
    Rejected(Rejection),
    Failed(StoreError),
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
    /// `None` for a single request.
    pub(super) batch: Option<BatchId>,
    /// The accounts on which it must take its turn.
    pub(super) accounts: Vec<AccountId>,
    /// What was read before it was queued, for its first try.
    pub(super) rows: ReadSet,
    /// Roughly how much of a transaction it takes, where a payment takes 1.
    pub(super) weight: usize,
    pub(super) pass: Pass,
    pub(super) tries: Tries,
    pub(super) effort: Effort,
    reply: oneshot::Sender<Ending>,
}

pub(super) struct Tries {
    pub(super) begun: u32,
    pub(super) pauses: u32,
    pub(super) paused_until: Option<Instant>,
    /// What to report if time runs out.
    pub(super) last_error: StoreError,
    /// A commit went unanswered, and so may have landed or may yet.
    pub(super) in_doubt: bool,
    /// An unanswered commit may still hold the lock on its key, even one that had no record for it.
    pub(super) may_hold_its_key: bool,
    /// Halved when its group fails as a whole, until the member at fault is alone.
    pub(super) largest_group: usize,
    /// The account that something outside this process held at the last try.
    pub(super) contended: Option<AccountId>,
    /// Its group failed, and the store could not say for which account. So it now shares one only
    /// with members that have just the same accounts.
    pub(super) keeps_to_its_accounts: bool,
}

impl Member {
    pub(super) fn new(
        request: Arc<OwnedRequest>,
        stamp: &Stamp<'_>,
        budget: Budget,
    ) -> (Self, Awaited) {
        let (reply, ending) = oneshot::channel();
        let tries = Tries {
            begun: 0,
            pauses: 0,
            paused_until: None,
            last_error: StoreError::no_time_left(),
            in_doubt: false,
            may_hold_its_key: false,
            largest_group: usize::MAX,
            contended: None,
            keeps_to_its_accounts: false,
        };
        let member = Self {
            request,
            id: stamp.id,
            fingerprint: stamp.fingerprint,
            earliest: stamp.at,
            budget,
            batch: None,
            accounts: Vec::new(),
            rows: ReadSet::default(),
            weight: 1,
            pass: Pass::default(),
            tries,
            effort: Effort::default(),
            reply,
        };
        (member, Awaited(ending))
    }

    pub(super) fn stamp<'a>(&self, request: &'a Request<'a>, at: Timestamp) -> Stamp<'a> {
        Stamp { request, id: self.id, fingerprint: self.fingerprint, at }
    }

    pub(super) fn begin_try(&mut self) {
        self.tries.begun += 1;
        self.effort.note_try(self.tries.begun);
    }

    pub(super) fn end(self, ending: Ending) {
        // A caller whose time ran out has stopped listening, and has reported an unknown outcome.
        drop(self.reply.send(ending));
    }

    /// How it ends on finding that its key has this record.
    pub(super) fn finding(&self, entry: Entry) -> Ending {
        let request = self.request.borrowed();
        let is_own = self.tries.in_doubt && wrote(&self.stamp(&request, self.earliest), &entry);
        if is_own { Ending::MetOwnCommit(entry) } else { Ending::Taken(entry) }
    }

    /// While a commit of its own may yet land, it cannot say that nothing has happened.
    pub(super) fn rejection(&self, why: Rejection) -> Ending {
        if self.tries.in_doubt {
            return Ending::Failed(StoreError::Unknown(format!("{why}, after a lost commit")));
        }
        Ending::Rejected(why)
    }

    pub(super) fn failure(&self) -> Ending {
        Ending::Failed(self.tries.last_error.clone())
    }

    /// The operations of a batch share a deadline. So once one is late, none that follows it can take
    /// effect ahead of it.
    pub(super) fn is_late(&self, now: Instant) -> bool {
        self.budget.last_start() <= now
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

/// The account that the members need, if between them they need just one.
pub(super) fn only_account(members: &[Member]) -> Option<&AccountId> {
    let mut accounts = members.iter().flat_map(|member| &member.accounts);
    accounts.next().filter(|first| accounts.all(|other| other == *first))
}

/// Counts two for each record that the operation reads, since it usually updates that record and
/// adds a child to it, and one for each counter.
pub(super) fn weight_of(stamp: &Stamp<'_>, rows: &ReadSet) -> usize {
    (2 * stamp.request.operation.reads(rows).len()).max(1) + stamp.counters(rows).len()
}

pub(super) fn wrote(stamp: &Stamp<'_>, stored: &Entry) -> bool {
    stored.request_id == stamp.request.request_id && stored.fingerprint == Some(stamp.fingerprint)
}

/// What a request is told about the outcome that an earlier one gave its key.
pub(super) fn replay(stamp: &Stamp<'_>, stored: Entry) -> Outcome {
    if stored.agrees_with(stamp.fingerprint) {
        return Outcome::Replayed(stored);
    }
    Outcome::Reused { field: stamp.request.terms().difference_from(&stored), stored }
}
