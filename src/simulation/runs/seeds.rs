//! Running the histories of many seeds side by side.

use std::num::NonZero;
use std::ops::Range;
use std::panic::{RefUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use super::single::Run;
use super::tally::Tally;

pub(crate) const USAGE: &str = "set PAYONCE_SEEDS to one seed, or to a range such as 0..1000";

pub(crate) fn chosen() -> Option<Range<u64>> {
    let chosen = std::env::var("PAYONCE_SEEDS").ok()?;
    let seed = |text: &str| text.parse::<u64>().expect(USAGE);
    Some(match chosen.split_once("..") {
        Some((first, end)) => seed(first)..seed(end),
        None => seed(&chosen)..seed(&chosen) + 1,
    })
}

/// Stops at the first broken promise, and shows its history.
pub(crate) fn run_all(
    seeds: Range<u64>,
    threads_per_core: usize,
    run: impl Fn(u64) -> Run + Sync + RefUnwindSafe,
) -> Tally {
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        std::iter::from_fn(next_seed).try_fold(Tally::default(), |tally, seed| {
            let run = catch_unwind(|| run(seed));
            if let Ok(Run { verdict: Ok(()), tally: more, .. }) = run {
                return Ok(tally.plus(more));
            }
            *seeds.lock().unwrap() = 0..0;
            Err(run.map_or(format!("seed {seed} panicked"), |run| run.to_string()))
        })
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads: Vec<_> = (0..cores * threads_per_core).map(|_| scope.spawn(work)).collect();
        let tallies = threads.into_iter().map(|thread| thread.join().unwrap());
        let tallies = tallies.map(|tally| tally.unwrap_or_else(|failure| panic!("\n{failure}")));
        tallies.fold(Tally::default(), Tally::plus)
    })
}
