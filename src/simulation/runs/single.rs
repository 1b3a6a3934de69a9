//! One seed: setting its history up, playing it, and the verdict.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::sleep;

use super::phases::{play, storm};
use super::tally::Tally;
use crate::simulation::actors::Fleet;
use crate::simulation::checker::{self, Violation};
use crate::simulation::history::{History, Logged};
use crate::simulation::simulated::{Dynamo, Guard, Instances};
use crate::simulation::world::{Weather, World};

/// How many bursts of requests each client sends.
const ROUNDS: RangeInclusive<u64> = 5..=21;
/// Those of the first seeds, which `cargo test` plays. Several kinds of weather reach more than one
/// long history does in the same time.
pub(crate) const SHORT_HISTORIES: u64 = 30;

pub(crate) struct Run {
    pub(crate) seed: u64,
    pub(crate) history: History,
    pub(crate) tally: Tally,
    pub(crate) verdict: Result<(), Violation>,
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nseed {}: ", self.history, self.seed)?;
        match &self.verdict {
            Ok(()) => f.write_str("every promise was kept"),
            Err(Violation { promise, detail }) => write!(f, "{promise:?} is broken: {detail}"),
        }
    }
}

/// Runs `work` on a runtime of its own, so that no task or timer outlives it.
pub(crate) fn in_simulated_time<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(work)
}

pub(crate) fn run(seed: u64) -> Run {
    let rounds = if seed < SHORT_HISTORIES { 5..=7 } else { ROUNDS };
    in_simulated_time(async { play_and_judge(seed, &set_up(seed, None).await.0, rounds).await })
}

pub(crate) async fn play_and_judge(seed: u64, fleet: &Fleet, rounds: RangeInclusive<u64>) -> Run {
    let played = play(fleet, rounds, || ()).await;
    fleet.deployment.catch_up().await;
    let tables = fleet.tables().await;
    let history = std::mem::take(&mut *fleet.world.history());
    let verdict = match played {
        // A history that was cut short has not settled, so only its writes can be judged. The
        // checker's finding comes first, as it is nearer to the cause.
        Err(_) => checker::check_writes(&history).and(played),
        Ok(()) => checker::check(&history, &tables),
    };
    let tally = Tally::of(&history, fleet.world.exits().clone());
    Run { seed, history, tally, verdict }
}

/// A quicker run for the tests of the checker. It judges only writes and posts, and ends at the
/// first bad one or when the faults do.
pub(crate) fn storm_without(guard: Guard, seed: u64) -> Result<(), Violation> {
    in_simulated_time(async {
        let (fleet, _) = set_up(seed, Some(guard)).await;
        let verdict = || checker::check_writes(&fleet.world.history());
        let first_bad_write = async {
            while verdict().is_ok() {
                sleep(Duration::from_secs(3)).await;
            }
        };
        let stormed = tokio::select! {
            biased;
            stormed = storm(&fleet, ROUNDS, Some(guard)) => stormed.map(drop),
            () = first_bad_write => Ok(()),
        };
        verdict().and(stormed)
    })
}

/// Three to five simulated instances on one DynamoDB, under the seed's weather.
pub(super) async fn set_up(seed: u64, removed: Option<Guard>) -> (Fleet, Arc<Dynamo>) {
    let mut rng = Rng::with_seed(seed);
    let (mut weather, instances) = (Weather::draw(&mut rng), rng.usize(3..=5));
    // Only to save time, since no other guard's removal shows in what is sent.
    if removed.is_some_and(|guard| guard != Guard::DispatchVersion) {
        weather.senders = 0;
    }
    let world = World::new(rng, weather);
    world.log(Logged::Note(format!("{instances} instances, {:?}", world.weather)));
    let dynamo = Dynamo::new(world.clone(), removed).await;
    (Fleet::new(world.clone(), Instances::new(world, dynamo.clone(), instances)), dynamo)
}
