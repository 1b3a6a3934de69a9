//! How many payments one account takes, measured in simulated time.

use std::fmt;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::Instant;

use super::actors::Fleet;
use super::history::{Answer, Ask, Expiry, Fault, Request};
use super::runs::in_simulated_time;
use super::simulated::{Dynamo, Instances};
use super::world::{Table, Weather, World};
use crate::store::dynamodb::LIMITS;

const FUNDS: i64 = 1_000_000;
/// What AWS allows one partition of an index.
const INDEX_RATE: u32 = 1_000;

#[derive(Clone, Copy, Debug)]
struct Load {
    senders: usize,
    /// Processes that the senders share, as on Managed Instances. With none, each has one of its own.
    servers: usize,
    /// `None` for single payments.
    batch_size: Option<usize>,
    transaction_ms: u64,
    /// The funds are in a grant, so each payment must read the account.
    has_grant: bool,
    /// One more process makes deposits, which must read the account. They are what is measured.
    has_depositor: bool,
    is_billed: bool,
}

const SINGLES: Load = Load {
    senders: 16,
    servers: 0,
    batch_size: None,
    transaction_ms: 10,
    has_grant: false,
    has_depositor: false,
    is_billed: false,
};
const BATCHES: Load = Load { senders: 4, batch_size: Some(500), transaction_ms: 25, ..SINGLES };
const FROM_A_GRANT: Load = Load { has_grant: true, ..SINGLES };
const ON_THREE_SERVERS: Load =
    Load { senders: 3 * 64, servers: 3, transaction_ms: 25, ..FROM_A_GRANT };

struct Measurement {
    elapsed: Duration,
    /// How long each payment that succeeded took, shortest first.
    paid: Vec<Duration>,
    unavailable: usize,
    conflicts: usize,
    throttles: usize,
    write_units: Option<usize>,
}

/// Every sender pays from one account, each again as soon as it has its answer. None retries.
async fn measure(load: Load, period: Duration) -> Measurement {
    let weather = Weather {
        on_calls: Vec::new(),
        percent_of_calls: 0,
        percent_of_posts: 0,
        has_dead_destination: false,
        senders: 0,
        latency_ms: 1..=3,
        transaction_ms: load.transaction_ms..=load.transaction_ms,
        longest_index_lag_ms: 0,
        greatest_skew_ms: 0,
        servers: load.servers,
        limits: LIMITS,
        index_rate: Some(INDEX_RATE),
    };
    let world = World::new(Rng::with_seed(0), weather);
    let dynamo = Dynamo::new(world.clone(), None).await;
    let senders = load.senders + usize::from(load.has_depositor);
    let instances = if load.servers > 0 { load.servers } else { senders };
    let fleet =
        &Fleet::new(world.clone(), Instances::new(world.clone(), dynamo.clone(), instances));
    let account = "busy";
    fleet.send(0, &Request::Open { account, currency: "USD", low_balance: None }).await;
    let ask = match load.has_grant {
        true => Ask::grant(account, FUNDS, Expiry::Never),
        false => Ask::Deposit { account, amount: FUNDS },
    };
    fleet.send(0, &Request::Keyed { key: "fund".to_owned(), ask }).await;

    *dynamo.write_units.lock().unwrap() = load.is_billed.then_some(0);
    let started = Instant::now();
    let pay = |sender| async move {
        let mut answers = Vec::new();
        let ask = || match sender < load.senders {
            true => Ask::pay(account, 1, false),
            false => Ask::Deposit { account, amount: 1 },
        };
        while started.elapsed() < period {
            let key = |position| format!("{sender}-{}", answers.len() + position);
            let request = match load.batch_size {
                None => Request::Keyed { key: key(0), ask: ask() },
                Some(size) => Request::Batch((0..size).map(|at| (key(at), ask())).collect()),
            };
            answers.extend(fleet.exchange(sender % instances, &request).await.unwrap());
        }
        answers
    };
    let mut answers = join_all((0..senders).map(pay)).await;
    let deposits = answers.split_off(load.senders).into_iter().flatten().collect();
    let payments = Vec::from_iter(answers.into_iter().flatten());
    let moved = |answers: &Vec<Answer>| answers.iter().filter(|it| it.status == 201).count() as i64;
    let balance = FUNDS + moved(&deposits) - moved(&payments);
    assert_eq!(dynamo.scan(Table::Accounts)[0]["balance"], balance);

    let measured = if load.has_depositor { deposits } else { payments };
    let (paid, others): (Vec<_>, Vec<_>) = measured.into_iter().partition(|it| it.status == 201);
    assert!(others.iter().all(|answer| answer.status == 503));
    let mut paid: Vec<_> = paid.iter().map(|answer| answer.took.unwrap()).collect();
    paid.sort_unstable();
    let [conflicts, throttles] = [Fault::TransactionConflict, Fault::ThrottledAction]
        .map(|fault| world.history().faults().filter(|it| *it == fault).count());
    let (elapsed, unavailable) = (started.elapsed(), others.len());
    let write_units = *dynamo.write_units.lock().unwrap();
    Measurement { elapsed, paid, unavailable, conflicts, throttles, write_units }
}

impl Measurement {
    fn rate(&self) -> f64 {
        self.paid.len() as f64 / self.elapsed.as_secs_f64()
    }

    /// In simulated time, so a seed decides it. The docs state the rates.
    #[track_caller]
    fn assert_99_percent_succeed_at(&self, rate: f64) {
        assert!(self.unavailable * 99 <= self.paid.len() && self.rate() >= rate, "{self}");
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elapsed, paid, unavailable, conflicts, throttles, write_units } = self;
        let [median, p99, longest] = [50, 99, 100].map(|rank| paid[(paid.len() - 1) * rank / 100]);
        writeln!(f, "{} payments in {elapsed:.1?}: {:.1} a second", paid.len(), self.rate())?;
        writeln!(f, "{unavailable} got 503; {conflicts} conflicts and {throttles} throttles")?;
        if let Some(units) = write_units {
            writeln!(f, "{:.1} write units a payment", *units as f64 / paid.len() as f64)?;
        }
        write!(f, "median {median:?}, 99th percentile {p99:?}, longest {longest:?}")
    }
}

fn measured(load: Load, period: Duration) -> Measurement {
    let measurement = in_simulated_time(measure(load, period));
    println!("{load:?}\n{measurement}\n");
    measurement
}

/// Just long enough for a payment to use up its budget.
#[test]
fn on_a_busy_account_99_percent_of_payments_succeed_at_once() {
    measured(SINGLES, Duration::from_secs(4)).assert_99_percent_succeed_at(80.0);
    measured(FROM_A_GRANT, Duration::from_secs(4)).assert_99_percent_succeed_at(55.0);
}

/// One short batch from each sender, which is enough to be throttled.
#[test]
fn batches_are_held_back_by_the_index_and_by_little_else() {
    let batches = measured(Load { batch_size: Some(198), ..BATCHES }, Duration::from_millis(1));
    batches.assert_99_percent_succeed_at(850.0);
    assert!(batches.throttles > 0 && batches.rate() <= INDEX_RATE.into());
}

#[test]
#[ignore = "slow without optimisation; docs/performance.md has the command"]
fn the_documented_rates_hold() {
    let period = Duration::from_secs(20);
    // They ask for more than the index takes, so the tail of a batch now and then runs out of time.
    let batches = measured(BATCHES, period);
    assert!(batches.rate() >= 980.0 && batches.unavailable * 49 <= batches.paid.len(), "{batches}");
    measured(SINGLES, period).assert_99_percent_succeed_at(80.0);
    measured(FROM_A_GRANT, period).assert_99_percent_succeed_at(55.0);
    let slower = measured(Load { transaction_ms: 25, ..SINGLES }, period);
    assert!(slower.rate() >= 35.0);
    let deposits = measured(Load { has_depositor: true, ..SINGLES }, 3 * period);
    assert!(deposits.unavailable * 4 <= deposits.paid.len(), "{deposits}");
}

#[test]
#[ignore = "slow without optimisation; docs/performance.md has the command"]
fn the_documented_rates_hold_on_managed_instances() {
    let (load, period) = (Load { is_billed: true, ..ON_THREE_SERVERS }, Duration::from_secs(5));
    measured(load, period).assert_99_percent_succeed_at(800.0);
}
