//! The promises, and what it is to break one.

/// More than any two clocks are apart, in microseconds.
pub(super) const CLOCKS_DIFFER: i64 = 10 * 60 * 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    /// A key has at most one outcome, and so has a request without a key.
    Once,
    /// The outcome, its records and the balances are written together.
    Atomic,
    /// An answer tells the truth about what is stored, and an outcome is repeated unchanged.
    Final,
    /// Every request is answered in time, and everything settles once the faults stop.
    NeverStuck,
    /// Whoever is slow, frozen or replaced can undo nothing that came after.
    Fenced,
    /// Every record is what the rules give, and the balances are their sums.
    Balanced,
    /// Each unit of a grant is spent, held, left or expired, as the rules say.
    AccountedFor,
    /// Each period of an allowance is given once, in full, and before anything else that happens in it.
    Renewed,
    /// No account gets more cash than came in, or loses its cash to credit.
    NotCash,
    /// What is posted for a provider's payment depends only on which events have come.
    FollowsProvider,
    /// Without `overdraw`, no payment, hold or extension takes a spender past the limit then in force.
    WithinLimits,
    /// A batch's operations on one account take effect in the order given.
    InOrder,
    /// An event is stored if and only if its cause is, and reaches each destination at least once
    /// or is shown as failed.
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
