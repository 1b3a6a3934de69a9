//! The phases of one history, in which four to seven clients share six accounts and their keys.
//!
//! 1. **The storm: faults are on.** Clients send the workload, and retry or give up. Scenes, subscribers,
//!    sweeps, senders of events, an operator, an import and audits run meanwhile.
//! 2. **Faults stop.** Every key is sent again and must settle, and so is each provider's event that
//!    never got a 200. One sweep must write every reminder that is due.
//! 3. **A month passes.** Sweeps must expire every hold, and every grant that has an expiry.
//!    Subscriptions' periods that had no dispute get one, an operator clears what is still parked,
//!    and one account is wound up. Within eight more days every delivery must succeed or be shown
//!    as failed, and the audit must be clean.

use std::ops::RangeInclusive;
use std::sync::Arc;

use futures_util::future::{OptionFuture, join_all};

use crate::simulation::actors::{
    Fleet, clear_parked, client, import, jobs, list_events, operator, run_audit, run_calm_sweep,
    scenes, sender, settle, settle_by_sweeps, settle_deliveries, settle_requests, subscribers,
};
use crate::simulation::checker::Violation;
use crate::simulation::history::{
    AccountId, AllowanceSetting, Ask, FULL, GREATEST_BALANCE, IN_EUROS, ORDINARY, Request,
    SCRIPTED, SUBSCRIBERS, WITH_GRANTS, Write,
};
use crate::simulation::simulated::Guard;
use crate::simulation::workload::{ALLOWANCE_NAMES, Workload, allowance_patch, late_disputes};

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
pub(super) async fn storm(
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
        let scenes = scenes(fleet, &workload, removed);
        // Only to save time, since the clients show each guard's removal.
        let plans = OptionFuture::from(removed.is_none().then(|| subscribers(fleet, &workload)));
        let (jobs, ..) = tokio::join!(biased; jobs, clients, scenes, plans, import(fleet));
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
    for account in SCRIPTED.into_iter().chain(SUBSCRIBERS) {
        settle(fleet, &Request::Open { account, currency: "USD", low_balance: None }).await?;
    }
    // Debts matter most where there are grants to pay them.
    let most = |account| if WITH_GRANTS.contains(&account) { 100 } else { 300 };
    let small = ORDINARY.map(|account| (account, fleet.world.amount(most(account))));
    let mut deposits = Vec::new();
    for (account, amount) in small.into_iter().chain([(FULL, GREATEST_BALANCE - 30)]) {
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

/// Removes its allowances, refunds all its spending in a random order, and ends its grants. Its holds
/// have expired already.
async fn wind_up(fleet: &Fleet, account: AccountId) -> Result<(), Violation> {
    for name in ALLOWANCE_NAMES {
        let removal =
            allowance_patch(account, format!("no {name}"), AllowanceSetting::removing(name));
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
