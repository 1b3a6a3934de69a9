//! Fuzz targets for the parsers. Each damages valid input, and checks what is made of it.
//!
//! By default a target runs one round on a fixed seed. `PAYONCE_FUZZ_SECONDS=N` runs rounds for N
//! seconds from a fresh seed, and `PAYONCE_FUZZ_SEED` gives the first round's.

mod events;
mod mutator;
mod queries;
mod requests;
mod settings;
#[cfg(feature = "cli")]
mod sheets;

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::time::Instant;

use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tokio::runtime::{Builder, Runtime};

use self::mutator::Mutator;

/// A target that accepts fewer of its cases tests little but rejection.
const LEAST_PERCENT_ACCEPTED: u64 = 15;

/// Cases that share a seed, and perhaps a ledger.
struct Round {
    seed: u64,
    cases: Cell<u64>,
    accepted: Cell<u64>,
    runtime: Runtime,
}

impl Round {
    /// `case` says whether its input was accepted.
    fn run(&self, cases: u32, case: impl AsyncFn(&mut Mutator) -> bool) {
        let rng_seed = RngSeed::Fixed(self.seed);
        let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
        let mutator = RefCell::new(Mutator::new(0));
        // A smaller seed gives no simpler input.
        let mut runner = TestRunner::new(Config { max_shrink_iters: 0, ..config });
        let result = runner.run(&any::<u64>(), |seed| {
            mutator.replace(Mutator::new(seed));
            let is_accepted = self.wait(case(&mut mutator.borrow_mut()));
            self.cases.update(|count| count + 1);
            self.accepted.update(|count| count + u64::from(is_accepted));
            Ok(())
        });
        if let Err(failure) = result {
            panic!("{failure}\nafter this input:\n{}", mutator.borrow().made.join("\n"));
        }
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }
}

impl Drop for Round {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("PAYONCE_FUZZ_SEED={} repeats this round", self.seed);
        }
    }
}

fn fuzz(target: impl Fn(&Round)) {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let seconds = number("PAYONCE_FUZZ_SECONDS");
    let first = number("PAYONCE_FUZZ_SEED").unwrap_or(seconds.map_or(1, |_| fastrand::u64(..)));
    let report = |news: &str| {
        // The test harness would swallow `eprintln!`.
        let line = format!("{}: {news}\n", std::thread::current().name().unwrap_or_default());
        if seconds.is_some() {
            std::io::stderr().write_all(line.as_bytes()).unwrap();
        }
    };
    report(&format!("PAYONCE_FUZZ_SEED={first}"));
    let (started, mut cases, mut accepted) = (Instant::now(), 0, 0);
    for seed in (0..).map(|count| first.wrapping_add(count)) {
        let runtime = Builder::new_current_thread().enable_all().start_paused(true).build();
        let round = Round { seed, cases: 0.into(), accepted: 0.into(), runtime: runtime.unwrap() };
        target(&round);
        (cases, accepted) = (cases + round.cases.get(), accepted + round.accepted.get());
        if started.elapsed().as_secs() >= seconds.unwrap_or(0) {
            break;
        }
    }
    let summary = format!("{accepted} of {cases} cases accepted");
    report(&summary);
    assert!(accepted * 100 >= cases * LEAST_PERCENT_ACCEPTED, "only {summary}");
}
