//! Judges a history by the promises. It calls none of the product's code and uses none of its
//! types.
//!
//! It replays the writes in the order in which they landed, against a plain model of a ledger.
//! Then it holds each answer against the states that the model passed through while the client
//! waited, and the tables against the last state.

mod amendments;
mod answers;
mod cash;
mod deliveries;
mod events;
mod facts;
mod limits;
mod model;
mod order;
mod plans;
mod posts;
mod promise;
mod renewals;
mod tables;
mod top_ups;
mod writes;

pub(crate) use self::cash::check_cash;
pub(crate) use self::deliveries::check_deliveries;
pub(crate) use self::plans::check_plans;
use self::promise::Judgement;
pub(crate) use self::promise::{Promise, Violation};
pub(crate) use self::tables::Tables;
use crate::simulation::history::History;

/// The part of [`check`] that holds of an unfinished history too.
pub(crate) fn check_writes(history: &History) -> Judgement {
    replay(history).map(drop)
}

/// The part of [`check`] that needs no answers and no tables.
pub(crate) fn check_facts(history: &History) -> Judgement {
    facts::check_settled(history, &replay(history)?.states)
}

fn replay(history: &History) -> Result<writes::Replay<'_>, Violation> {
    amendments::check(history)?;
    let replay = writes::replay(history)?;
    renewals::check_sweeps(history, &replay.states)?;
    check_cash(history)?;
    facts::check_writes(history, &replay.states)?;
    plans::check_writes(history)?;
    events::check(history, &replay.states)?;
    limits::check_announcements(history, &replay.states)?;
    deliveries::check_writes(history)?;
    posts::check(history)?;
    Ok(replay)
}

pub(crate) fn check(history: &History, tables: &Tables) -> Judgement {
    let replay = replay(history)?;
    tables::check(history, replay.last(), tables)?;
    answers::check(history, &replay)?;
    check_deliveries(history)?;
    check_plans(history)?;
    facts::check_settled(history, &replay.states)
}
