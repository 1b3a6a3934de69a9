//! One history: set up, storm, calm, and the verdict.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use tokio::time::sleep;

use super::allowances::{self, NAMES, Setting};
use super::checker::{self, IMPORTED_BALANCE, LIMIT, Promise, Violation};
use super::dynamo::{Dynamo, Guard};
use super::fault::Weather;
use super::fleet::Fleet;
use super::history::{Answer, History, Logged, Write};
use super::instances::Instances;
use super::operators::{clear_parked, operator};
use super::outgoing::CalmSweep;
use super::request::{Account, Ask, Request};
use super::senders::{list_events, sender, settle_deliveries};
use super::stories::late_disputes;
use super::tally::Tally;
use super::workload::{FULL, IN_EUROS, LATE, ORDINARY, WITH_GRANTS, Workload};
use super::world::World;
use crate::clock::Clock;
use crate::idempotency::Budget;
use crate::jobs::audit::audit;
use crate::jobs::sweep::{sweep, sweep_and_deliver};
use crate::ledger::operations::{self, Opening};

/// How many bursts of requests each client sends.
const ROUNDS: RangeInclusive<u64> = 5..=21;
/// The waits that clients are told to keep, in seconds.
const DOCUMENTED_WAITS: [u64; 3] = [1, 2, 4];
/// One more, since a clock that is behind by up to a lease's length honours it for twice as long.
const SETTLING_WAITS: [u64; 4] = [1, 2, 4, 8];
/// A payment, its return, the return's reversal and the expiration of what that gives back can each
/// wait for a sweep of their own.
const FURTHER_SWEEPS: usize = 3;

pub(super) struct Run {
    pub(super) seed: u64,
    pub(super) history: History,
    pub(super) tally: Tally,
    pub(super) verdict: Result<(), Violation>,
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
pub(super) fn in_simulated_time<T>(work: impl Future<Output = T>) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().start_paused(true).build().unwrap().block_on(work)
}

pub(super) fn run(seed: u64) -> Run {
    in_simulated_time(async { play_and_judge(seed, &set_up(seed, None).await.0, ROUNDS).await })
}

pub(super) async fn play_and_judge(seed: u64, fleet: &Fleet, rounds: RangeInclusive<u64>) -> Run {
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
    let mut tally = std::mem::take(&mut *fleet.world.tally());
    tally.count(&history);
    Run { seed, history, tally, verdict }
}

/// A quicker run for the tests of the checker. It judges only writes and posts, and ends at the
/// first bad one or when the faults do.
pub(super) fn run_storm(seed: u64, removed: Option<Guard>) -> Run {
    in_simulated_time(async {
        let (fleet, _) = set_up(seed, removed).await;
        let verdict = || checker::check_writes(&fleet.world.history());
        let first_bad_write = async {
            while removed.is_none() || verdict().is_ok() {
                sleep(Duration::from_secs(3)).await;
            }
        };
        let stormed = tokio::select! {
            biased;
            stormed = storm(&fleet, ROUNDS, removed) => stormed.map(drop),
            () = first_bad_write => Ok(()),
        };
        let verdict = verdict().and(stormed);
        let history = std::mem::take(&mut *fleet.world.history());
        Run { seed, history, tally: Tally::default(), verdict }
    })
}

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

pub(super) async fn play(
    fleet: &Fleet,
    rounds: RangeInclusive<u64>,
    after_the_storm: impl FnOnce(),
) -> Result<(), Violation> {
    let (workload, funding, audited) = storm(fleet, rounds, None).await?;
    after_the_storm();
    settle_requests(fleet, workload).await?;
    fleet.deployment.stop_servers().await;
    run_calm_sweep(fleet).await;
    list_events(fleet).await;
    settle_by_sweeps(fleet, 31).await;
    let late = late_disputes(&fleet.world.history());
    for fact in late {
        settle(fleet, &Request::Deliver(fact)).await?;
    }
    clear_parked(fleet).await?;
    if fleet.has_work_for_a_sweep().await {
        settle_by_sweeps(fleet, 1).await;
    }
    wind_up(fleet, WITH_GRANTS[0]).await?;
    settle_deliveries(fleet).await;
    list_events(fleet).await;
    // A month on, its key still replays.
    settle(fleet, &funding).await?;
    audited.and(run_audit(fleet).await)
}

/// Ends when every call has landed. Returns the clients' state, one of the first deposits, and what
/// the audits found meanwhile.
async fn storm(
    fleet: &Fleet,
    rounds: RangeInclusive<u64>,
    removed: Option<Guard>,
) -> Result<(Workload, Request, Result<(), Violation>), Violation> {
    let world = &fleet.world;
    let funding = open_accounts(fleet).await?;
    let workload = Workload::new(Arc::clone(world), removed);
    for request in workload.first_requests() {
        if let Some(answer) = fleet.send(fleet.any_instance(), &request).await {
            workload.learn(&answer);
        }
    }

    world.set_stormy(true);
    let rounds = world.number(rounds);
    let clients = join_all((0..world.number(4..=7)).map(|_| client(fleet, &workload, rounds)));
    let jobs = join_all((0..2).map(|_| jobs(fleet, rounds)));
    let until_calm = async {
        let (_, jobs, ()) = tokio::join!(biased; clients, jobs, import(fleet));
        world.set_stormy(false);
        jobs
    };
    let senders = join_all((0..world.weather.senders).map(|_| sender(fleet)));
    let faults = fleet.deployment.cause_faults();
    let (jobs, ..) = tokio::join!(biased; until_calm, senders, operator(fleet), faults);
    fleet.deployment.recover().await;
    Ok((workload, funding, jobs.into_iter().collect()))
}

/// Returns one of the deposits.
async fn open_accounts(fleet: &Fleet) -> Result<Request, Violation> {
    settle(fleet, &Request::Open { account: IN_EUROS, currency: "EUR", low_balance: None }).await?;
    // Debts matter most where there are grants to pay them.
    let most = |account| if WITH_GRANTS.contains(&account) { 100 } else { 300 };
    let small =
        ORDINARY.map(|account| (account, fleet.world.number(1..=most(account)).cast_signed()));
    let mut deposits = Vec::new();
    for (account, amount) in small.into_iter().chain([(FULL, LIMIT - 30)]) {
        // The deposit leaves the balance exactly at one of these, and just above another.
        let thresholds = [None, None, Some(0), Some(amount / 2), Some(amount - 1), Some(amount)];
        let low_balance = fleet.world.pick(&thresholds).unwrap();
        settle(fleet, &Request::Open { account, currency: "USD", low_balance }).await?;
        let ask = Ask::Deposit { account, amount };
        let deposit = Request::Keyed { key: format!("fund-{account}"), ask };
        settle(fleet, &deposit).await?;
        deposits.push(deposit);
    }
    Ok(deposits.swap_remove(0))
}

async fn client(fleet: &Fleet, workload: &Workload, rounds: u64) {
    let world = &fleet.world;
    let send = async |(delay, request)| {
        sleep(delay).await;
        let waits = if world.percent(70) { &DOCUMENTED_WAITS[..] } else { &[] };
        // Requests that meet at one instance can share a commit there.
        let instance = || if world.percent(40) { 0 } else { fleet.any_instance() };
        let answers = match request {
            Request::Batch(operations) => fleet.send_batch(instance, operations, waits).await,
            _ => Vec::from_iter(fleet.send_retrying(instance, &request, waits).await),
        };
        answers.iter().for_each(|answer| workload.learn(answer));
    };
    for _ in 0..rounds {
        // On a shared beat, so that clients which have drifted apart still collide.
        sleep(world.until_next_second() + world.millis(..40)).await;
        join_all(workload.next_burst().into_iter().map(&send)).await;
    }
}

/// What operators and schedules do meanwhile, through the same faults.
async fn jobs(fleet: &Fleet, rounds: u64) -> Result<(), Violation> {
    let world = &fleet.world;
    for _ in 0..rounds.div_ceil(15) {
        sleep(world.millis(2_000..=25_000)).await;
        match world.number(..20) {
            0 if fleet.deployment.can_advance_clocks() => fleet.skip_days(31).await,
            0..4 => run_audit(fleet).await?,
            4..12 => run_sweep(fleet).await,
            _ => run_sweep_with_settings(fleet).await,
        }
    }
    Ok(())
}

async fn import(fleet: &Fleet) {
    sleep(fleet.world.millis(..15_000)).await;
    let opening = Opening::new(
        LATE.parse().unwrap(),
        "USD".parse().unwrap(),
        IMPORTED_BALANCE.try_into().unwrap(),
    );
    let request = operations::Request {
        key: opening.key(),
        operation: &opening,
        note: Default::default(),
        created_by: Opening::BY_IMPORT,
        request_id: "import",
        max_amount: None,
    };
    let protocol = fleet.any_process().app.protocol;
    let exit = protocol.settle(&request, Budget::request(), None).await.exit;
    fleet.world.log(Logged::Note(format!("an import of {LATE} ends: {exit:?}")));
}

async fn run_sweep(fleet: &Fleet) {
    let report = sweep(&fleet.any_process().app.service).await;
    fleet.world.log(Logged::Note(format!("swept: {report:?}")));
}

async fn run_sweep_with_settings(fleet: &Fleet) {
    let process = fleet.any_process();
    let report = sweep_and_deliver(&process.app.service, &process.outbox, &fleet.settings()).await;
    fleet.world.log(Logged::Note(format!("swept and sent: {report:?}")));
}

/// It must write whatever reminders and renewals are still owed.
async fn run_calm_sweep(fleet: &Fleet) {
    let (world, app) = (&fleet.world, fleet.any_process().app);
    let (before, began_at) = (fleet.writes_so_far().await, app.clock.now().micros());
    let report = sweep(&app.service).await;
    world.log(Logged::Note(format!("swept: {report:?}")));
    let writes = before..=fleet.writes_so_far().await;
    world.history().calm_sweeps.push(CalmSweep { writes, began_at });
}

/// Every key is sent once more. A provider sends only what it has had no 200 for.
async fn settle_requests(fleet: &Fleet, workload: Workload) -> Result<(), Violation> {
    settle(fleet, &Request::Open { account: LATE, currency: "USD", low_balance: None }).await?;
    for request in workload.into_repeatable() {
        let acknowledged = matches!(request, Request::Deliver(_))
            && fleet.world.history().exchanges.iter().any(|exchange| {
                exchange.request == request
                    && exchange.answer.as_ref().is_some_and(|a| a.status == 200)
            });
        if !acknowledged {
            settle(fleet, &request).await?;
        }
    }
    Ok(())
}

async fn settle(fleet: &Fleet, request: &Request) -> Result<(), Violation> {
    let instance = fleet.any_instance();
    let is_final = |answer: &Answer| match request {
        // An account that was amended since is a 409 for good.
        Request::Open { .. } => answer.status < 500,
        _ => !answer.invites_retry(),
    };
    let answer = fleet.send_until(|| instance, request, &SETTLING_WAITS, is_final).await;
    let stuck = || Promise::NeverStuck.broken(format!("with no faults, {request:?} never settles"));
    answer.map(drop).ok_or_else(stuck)
}

/// Removes its allowances, refunds all its spending and ends its grants. Its holds have expired already.
async fn wind_up(fleet: &Fleet, account: Account) -> Result<(), Violation> {
    for name in NAMES {
        let removal = allowances::patch(account, format!("no {name}"), Setting::removing(name));
        settle(fleet, &Request::Amend(removal)).await?;
    }
    fleet.deployment.catch_up().await;
    let (mut refunds, mut endings) = (Vec::new(), Vec::new());
    for record in fleet.world.history().writes.iter().flat_map(Write::records) {
        let id = record.id.clone();
        match &*record.kind {
            _ if record.account() != account || !record.is_posted() => {}
            "debit" | "adjustment" if record.movement.balance_change < 0 => {
                refunds.push(Ask::Refund { debit: id, amount: None });
            }
            "deposit" if record.details.grant.is_some() => endings.push(Ask::End { grant: id }),
            _ => {}
        }
    }
    refunds.sort_by_cached_key(|_| fleet.world.number(..));
    for (number, ask) in refunds.into_iter().chain(endings).enumerate() {
        settle(fleet, &Request::Keyed { key: format!("wind-up-{number}"), ask }).await?;
    }
    if fleet.has_work_for_a_sweep().await {
        settle_by_sweeps(fleet, 1).await;
    }
    fleet.world.history().wound_up = Some(account);
    Ok(())
}

/// After a month every hold and grant is due, and every parked event's next try.
async fn settle_by_sweeps(fleet: &Fleet, after_days: u64) {
    for days in std::iter::once(after_days).chain([1; FURTHER_SWEEPS]) {
        fleet.skip_days(days).await;
        run_calm_sweep(fleet).await;
        if !fleet.has_work_for_a_sweep().await {
            break;
        }
    }
}

/// Under faults the audit may fail to finish, but it may never raise a false alarm.
async fn run_audit(fleet: &Fleet) -> Result<(), Violation> {
    let must_finish = !fleet.world.is_stormy();
    let result = audit(&fleet.any_process().app.service, &|_| ()).await;
    fleet.world.log(Logged::Note(format!("audited: {result:?}")));
    let acceptable = match &result {
        Ok(report) if must_finish => report.is_clean(),
        Ok(report) => report.discrepancies.is_empty(),
        Err(_) => !must_finish,
    };
    Promise::Balanced.demands(acceptable, || format!("the audit says {result:?}"))
}
