//! How many payments one account takes, measured in simulated time.

use std::fmt;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::Instant;

use super::dynamo::{Dynamo, Table};
use super::fault::{Fault, Weather};
use super::fleet::Fleet;
use super::request::{Ask, Request};
use super::run::in_simulated_time;
use super::world::World;

const INSTANCES: usize = 16;
const FUNDS: i64 = 1_000_000;

struct Measurement {
    elapsed: Duration,
    /// How long each payment that succeeded took, shortest first.
    paid: Vec<Duration>,
    unavailable: usize,
    conflicts: u64,
}

/// Every instance pays from one account, each again as soon as it has its answer. None retries.
async fn measure(period: Duration) -> Measurement {
    let weather = Weather {
        on_calls: Vec::new(),
        percent_of_calls: 0,
        latency_ms: 1..=3,
        transaction_ms: 10..=10,
        longest_index_lag_ms: 0,
        greatest_skew_ms: 0,
    };
    let world = World::new(Rng::with_seed(0), weather);
    let dynamo = Dynamo::new(world.clone(), None).await;
    let fleet = &Fleet::new(world.clone(), dynamo.clone(), INSTANCES);
    let account = "busy";
    fleet.send(0, &Request::Open { account, currency: "USD" }).await;
    let ask = Ask::Deposit { account, amount: FUNDS };
    fleet.send(0, &Request::Keyed { key: "fund".to_owned(), ask }).await;

    let started = Instant::now();
    let pay = |instance| async move {
        let mut answers = Vec::new();
        while started.elapsed() < period {
            let key = format!("{instance}-{}", answers.len());
            let ask = Ask::Pay { account, amount: 1, overdraw: false };
            answers.push(fleet.send(instance, &Request::Keyed { key, ask }).await.unwrap());
        }
        answers
    };
    let answers = join_all((0..INSTANCES).map(pay)).await.into_iter().flatten();
    let (paid, others): (Vec<_>, Vec<_>) = answers.partition(|answer| answer.status == 201);

    assert!(others.iter().all(|answer| answer.status == 503));
    let spent = i64::try_from(paid.len()).unwrap();
    assert_eq!(dynamo.scan(Table::Accounts)[0]["balance"], FUNDS - spent);
    let mut paid: Vec<_> = paid.iter().map(|answer| answer.took).collect();
    paid.sort_unstable();
    let conflicts = world.tally().faults[&Fault::TransactionConflict];
    Measurement { elapsed: started.elapsed(), paid, unavailable: others.len(), conflicts }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elapsed, paid, unavailable, conflicts } = self;
        let rate = paid.len() as f64 / elapsed.as_secs_f64();
        let [median, p99, longest] = [50, 99, 100].map(|rank| paid[(paid.len() - 1) * rank / 100]);
        writeln!(f, "{} payments in {elapsed:.1?}: {rate:.1} a second", paid.len())?;
        writeln!(f, "{unavailable} got 503; {conflicts} transactions were cancelled")?;
        write!(f, "median {median:?}, 99th percentile {p99:?}, longest {longest:?}")
    }
}

fn assert_99_percent_succeed(period: Duration) {
    let measured = in_simulated_time(measure(period));
    println!("{measured}");
    assert!(measured.unavailable * 99 <= measured.paid.len());
    // In simulated time, so a seed decides it. The docs state the rate.
    assert!(measured.paid.len() as f64 >= 75.0 * measured.elapsed.as_secs_f64());
}

/// Just long enough for a payment to use up its budget.
#[test]
fn on_a_busy_account_99_percent_of_payments_succeed_at_once() {
    assert_99_percent_succeed(Duration::from_secs(4));
}

#[test]
#[ignore = "slow without optimisation; docs/simulation.md has the command"]
fn they_do_so_for_a_whole_minute() {
    assert_99_percent_succeed(Duration::from_secs(60));
}
