//! Histories on PostgreSQL, and the proof that they show a removed guard.

use std::ops::{Range, RangeInclusive};
use std::thread;
use std::time::Instant;

use fastrand::Rng;

use super::guard::Guard;
use super::{Servers, faults};
use crate::clock::{Clock, SystemClock, Timestamp};
use crate::simulation::actors::Fleet;
use crate::simulation::checker::Promise;
use crate::simulation::runs::seeds::{self, run_all};
use crate::simulation::runs::{Run, play_and_judge};
use crate::simulation::world::{Weather, World};

const FIXED_SEEDS: Range<u64> = 0..4;
/// A round takes a second, or up to eight if it is retried.
const ROUNDS: RangeInclusive<u64> = 12..=20;
/// A history spends most of its time waiting.
const HISTORIES_PER_CORE: usize = 12;

fn run(seed: u64, removed: Option<Guard>) -> Run {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut rng = Rng::with_seed(seed);
        let weather = Weather::draw(&mut rng);
        // A whole second, since requests state times less exactly than a clock does.
        let start = Timestamp::try_from(SystemClock.now().seconds() * 1_000_000).unwrap();
        let world = World::starting_at(start, rng, weather);
        let servers = Servers::new(world.clone(), removed).await;
        play_and_judge(seed, &Fleet::new(world, servers), ROUNDS).await
    })
}

#[test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
fn real_servers_keep_every_promise() {
    let (chosen, started) = (seeds::chosen(), Instant::now());
    let seeds = chosen.clone().unwrap_or(FIXED_SEEDS);
    let tally = run_all(seeds.clone(), HISTORIES_PER_CORE, |seed| run(seed, None));
    println!("seeds {seeds:?} kept every promise, in {:.0?}\n{tally}", started.elapsed());
    let mut missed = tally.missed_faults(&faults::all());
    // Four histories are too few to be sure of the rarer outcomes.
    missed.extend(chosen.iter().flat_map(|_| tally.missed_outcomes()));
    assert!(missed.is_empty(), "these seeds never reached {missed:?}; run more of them");
}

/// Two histories at a time, until one breaks a promise that the guard keeps.
#[track_caller]
fn assert_caught(guard: Guard, promises: &[Promise]) {
    let mut others = Vec::new();
    for seed in (0..8).step_by(2) {
        let verdicts = thread::scope(|scope| {
            let pair = [seed, seed + 1].map(|seed| scope.spawn(move || run(seed, Some(guard))));
            pair.map(|run| run.join().unwrap().verdict)
        });
        for violation in verdicts.into_iter().filter_map(Result::err) {
            if promises.contains(&violation.promise) {
                return println!("{violation:?}\nother findings: {others:#?}");
            }
            others.push(violation);
        }
    }
    panic!("no history showed the removal as {promises:?}; other findings: {others:#?}");
}

#[test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
fn without_the_accounts_version_a_record_is_planned_on_a_stale_account() {
    // A history ends at its first fault, which depends on what the overwritten row held.
    let promises = [
        Promise::Balanced,
        Promise::AccountedFor,
        Promise::Announced,
        Promise::Renewed,
        Promise::WithinLimits,
    ];
    assert_caught(Guard::AccountVersion, &promises);
}

#[test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
fn without_waiting_for_the_disk_a_crash_loses_an_outcome() {
    assert_caught(Guard::Durability, &[Promise::Once]);
}
