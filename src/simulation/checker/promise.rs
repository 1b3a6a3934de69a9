//! The promises, and what it is to break one. Each operation of a batch counts as a request.
//!
//! Eleven are those of `docs/guarantees.md`, where `Fenced` is "No trust in clocks" and `NotCash` is
//! "Credit is not cash". `Renewed` is from `docs/credit.md`, and `InOrder` from `docs/batches.md`.

use crate::simulation::history::DAY;

/// How long a period's credit outlasts it, in microseconds. One that is credited after its end lasts
/// as long from then.
pub(super) const GRACE: i64 = 3 * DAY;
/// More than any two clocks are apart, in microseconds.
pub(super) const CLOCKS_DIFFER: i64 = 10 * 60 * 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    /// No key gets a second record. A `PATCH` without a key applies no more often than it was sent.
    Once,
    /// The outcome, its records and the balances are written together, so the balances, held funds,
    /// statuses, and refunded and expired totals in the tables equal the model's.
    Atomic,
    /// Each answer was true at some moment while its client waited, and none is a 500. Every 201 and
    /// 402 under a key has the same body. A request that got a 400, 403, 404, 409 or 422 writes no
    /// record.
    Final,
    /// Each request is answered within 4 s, and everything settles once the faults stop. The sweeps
    /// leave an event parked only if its payment predates the import, its account was adjusted or an
    /// operator has touched it, and an operator can then settle it.
    NeverStuck,
    /// Whoever is slow, frozen or replaced can undo nothing that came after. Only a claim's holder
    /// frees it, a late amendment undoes no later one, and no sender undoes what another has noted.
    Fenced,
    /// Each record is what the model gives for a request that was sent, and no audit reports a
    /// discrepancy.
    Balanced,
    /// Each record moves just the grants that the rules give, by the time on that record. The accounts
    /// table lists the model's grants, in spending order.
    AccountedFor,
    /// Each period of an allowance is given once, in full, and before anything else that happens in it.
    /// Missed periods leave what they would have left one by one, and a calm sweep leaves none due.
    Renewed,
    /// Cash is at most net cash after every record, and the account that is wound up has exactly that.
    NotCash,
    /// What is posted for a provider's payment depends only on which events have come: unless an
    /// operator said otherwise, its worth less its share of what stayed returned. An event that gets a
    /// 200 is settled or parked.
    FollowsProvider,
    /// Without `overdraw`, no payment, hold or extension takes a spender past the limit then in force.
    WithinLimits,
    /// An operation of a batch takes effect only when each earlier one on its accounts has an outcome or
    /// could be rejected, and never after a later one. A decline counts what its batch has written.
    InOrder,
    /// An event is stored if and only if its cause is, and reaches each destination at least once or is
    /// shown as failed. `events`, `limits`, `posts` and `deliveries` have the detail.
    Announced,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Violation {
    pub(crate) promise: Promise,
    pub(crate) detail: String,
}

pub(super) type Judgement = Result<(), Violation>;

impl Promise {
    pub(crate) fn broken(self, detail: String) -> Violation {
        Violation { promise: self, detail }
    }

    pub(crate) fn demands(self, holds: bool, detail: impl FnOnce() -> String) -> Judgement {
        if holds { Ok(()) } else { Err(self.broken(detail())) }
    }
}
