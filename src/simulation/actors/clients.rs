//! Clients, who send the workload while the faults last, and send it all again afterwards.

use futures_util::future::join_all;
use tokio::time::sleep;

use super::fleet::Fleet;
use crate::simulation::checker::{Promise, Violation};
use crate::simulation::history::{Answer, LATE, Request};
use crate::simulation::workload::Workload;

/// The waits that clients are told to keep, in seconds.
const DOCUMENTED_WAITS: [u64; 3] = [1, 2, 4];
/// One more, since a clock that is behind by up to a lease's length honours it for twice as long.
const SETTLING_WAITS: [u64; 4] = [1, 2, 4, 8];

pub(crate) async fn client(fleet: &Fleet, workload: &Workload, rounds: u64) {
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
        sleep(world.until_next_beat()).await;
        join_all(workload.next_burst().into_iter().map(&send)).await;
    }
}

/// Every key is sent once more. A provider sends only what it has had no 200 for.
pub(crate) async fn settle_requests(fleet: &Fleet, workload: Workload) -> Result<(), Violation> {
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

pub(crate) async fn settle(fleet: &Fleet, request: &Request) -> Result<(), Violation> {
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
