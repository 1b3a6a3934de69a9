//! Playing a history from its seed, judging it, and counting what many have reached.

mod ledgers;
mod phases;
pub(crate) mod seeds;
mod single;
mod tally;

pub(crate) use self::ledgers::Ledgers;
pub(crate) use self::single::{
    Run, SHORT_HISTORIES, in_simulated_time, play_and_judge, run, storm_without,
};
pub(crate) use self::tally::Tally;
