//! Judges a history by the promises. It calls none of the product's code and uses none of its
//! types.
//!
//! It replays the writes in the order in which they landed, against a plain model of a ledger.
//! Then it holds each answer against the states that the model passed through while the client
//! waited, and the tables against the last state.

mod allowances;
mod amendments;
mod answers;
mod cash;
mod deliveries;
mod events;
mod facts;
mod grants;
mod holds;
mod limits;
mod model;
mod order;
mod periods;
mod posts;
mod purse;
mod renewals;
mod splits;
mod tables;
mod top_ups;
mod writes;

pub(super) use cash::check as check_cash;
pub(super) use deliveries::check_settled as check_deliveries;
pub(super) use model::{IMPORTED_BALANCE, LIMIT};
pub(super) use tables::Tables;

use super::history::History;

/// More than any two clocks are apart, in microseconds.
const CLOCKS_DIFFER: i64 = 10 * 60 * 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Promise {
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
pub(super) struct Violation {
    pub(super) promise: Promise,
    pub(super) detail: String,
}

type Judgement = Result<(), Violation>;

impl Promise {
    pub(super) fn broken(self, detail: String) -> Violation {
        Violation { promise: self, detail }
    }

    pub(super) fn demands(self, holds: bool, detail: impl FnOnce() -> String) -> Judgement {
        if holds { Ok(()) } else { Err(self.broken(detail())) }
    }
}

/// The part of [`check`] that holds of an unfinished history too.
pub(super) fn check_writes(history: &History) -> Judgement {
    replay(history).map(drop)
}

/// The part of [`check`] that needs no answers and no tables.
pub(super) fn check_facts(history: &History) -> Judgement {
    facts::check_settled(history, &replay(history)?.states)
}

fn replay(history: &History) -> Result<writes::Replay<'_>, Violation> {
    amendments::check(history)?;
    let replay = writes::replay(history)?;
    renewals::check_sweeps(history, &replay.states)?;
    cash::check(history)?;
    facts::check_writes(history, &replay.states)?;
    events::check(history, &replay.states)?;
    limits::check_announcements(history, &replay.states)?;
    deliveries::check_writes(history)?;
    posts::check(history)?;
    Ok(replay)
}

pub(super) fn check(history: &History, tables: &Tables) -> Judgement {
    let replay = replay(history)?;
    tables::check(replay.last(), tables)?;
    answers::check(history, &replay)?;
    deliveries::check_settled(history)?;
    facts::check_settled(history, &replay.states)
}
