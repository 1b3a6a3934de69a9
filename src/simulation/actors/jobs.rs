//! Sweeps, audits and an import.

use tokio::time::sleep;

use super::fleet::Fleet;
use crate::clock::Clock;
use crate::idempotency::Budget;
use crate::jobs::audit::audit;
use crate::jobs::sweep::{sweep, sweep_and_deliver};
use crate::ledger::operations::{self, Opening};
use crate::simulation::checker::{Promise, Violation};
use crate::simulation::history::{CalmSweep, IMPORTED_BALANCE, LATE, Logged};

/// A payment, its return, the return's reversal and the expiration of what that gives back can each
/// wait for a sweep of their own.
const FURTHER_SWEEPS: usize = 3;

/// What operators and schedules do meanwhile, through the same faults.
pub(crate) async fn jobs(fleet: &Fleet, rounds: u64) -> Result<(), Violation> {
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

pub(crate) async fn import(fleet: &Fleet) {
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

/// Without settings, and so without sending events.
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
pub(crate) async fn run_calm_sweep(fleet: &Fleet) {
    let (world, app) = (&fleet.world, fleet.any_process().app);
    let (before, began_at) = (fleet.writes_so_far().await, app.clock.now().micros());
    let report = sweep(&app.service).await;
    world.log(Logged::Note(format!("swept: {report:?}")));
    let writes = before..=fleet.writes_so_far().await;
    world.history().calm_sweeps.push(CalmSweep { writes, began_at });
}

/// After a month every hold and grant is due, and every parked event's next try.
pub(crate) async fn settle_by_sweeps(fleet: &Fleet, after_days: u64) {
    for days in std::iter::once(after_days).chain([1; FURTHER_SWEEPS]) {
        fleet.skip_days(days).await;
        run_calm_sweep(fleet).await;
        if !fleet.has_work_for_a_sweep().await {
            break;
        }
    }
}

/// Under faults the audit may fail to finish, but it may never raise a false alarm.
pub(crate) async fn run_audit(fleet: &Fleet) -> Result<(), Violation> {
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
