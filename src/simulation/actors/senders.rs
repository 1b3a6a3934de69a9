//! The ways in which stored events get sent. Any instance may take any of them.

use tokio::time::{sleep, timeout};

use super::fleet::Fleet;
use crate::outbox::{Round, deliver_for_ever};
use crate::settings::LiveSettings;
use crate::simulation::history::{Listing, Logged, Request};

/// Two days apart. A try at a dead destination may be followed by one too early to be the last.
const SETTLING_ROUNDS: usize = 4;

/// Works while the faults last. Several of these race for the same events.
pub(crate) async fn sender(fleet: &Fleet) {
    let (world, mut seen) = (&fleet.world, 0);
    while world.is_stormy() {
        sleep(world.millis(..4_000)).await;
        sleep(world.until_next_beat()).await;
        let stored = Vec::from_iter(world.history().events().map(|event| event.id.clone()));
        match (world.number(..100), world.pick(&stored)) {
            (0..4, _) => serve(fleet).await,
            (4..10, _) => send_what_is_due(fleet).await,
            (10..16, Some(event)) => {
                fleet.send(fleet.any_instance(), &Request::Resend { event }).await;
            }
            _ => nudge(fleet, &stored[std::mem::replace(&mut seen, stored.len())..]).await,
        }
    }
}

/// As `payonce serve` does, until it is stopped in the middle of whatever it is doing. That comes
/// soon, because each look at the queue is 16 calls.
async fn serve(fleet: &Fleet) {
    let outbox = fleet.any_process().outbox;
    let serving = deliver_for_ever(outbox, LiveSettings::fixed(fleet.deployment.settings()));
    timeout(fleet.world.millis(500..=4_000), serving).await.unwrap_err();
}

/// As the table's stream does, except that it leaves some events out.
async fn nudge(fleet: &Fleet, new: &[String]) {
    let ids = new.iter().filter(|_| fleet.world.percent(75)).map(|id| id.parse().unwrap());
    let ids = ids.collect();
    let outbox = fleet.any_process().outbox;
    let mut round = Round::new(&outbox).skipping_slow_destinations();
    round.start(ids, &fleet.settings()).await;
    round.finish().await;
}

async fn send_what_is_due(fleet: &Fleet) {
    let mut round = Round::new(&fleet.any_process().outbox);
    round.start_due(&fleet.settings()).await;
    let report = round.finish().await;
    fleet.world.log(Logged::Note(format!("sent what was due: {report:?}")));
}

/// Leaves time for every delivery to succeed or to be given up.
pub(crate) async fn settle_deliveries(fleet: &Fleet) {
    for _ in 0..SETTLING_ROUNDS {
        if !fleet.has_work_for_a_sender().await {
            break;
        }
        fleet.skip_days(2).await;
        send_what_is_due(fleet).await;
    }
}

/// Enters in the history what an operator would be shown.
pub(crate) async fn list_events(fleet: &Fleet) {
    let events = fleet.any_process().app.list("/api/events?limit=100").await;
    let writes_before = fleet.writes_so_far().await;
    fleet.world.history().listings.push(Listing { writes_before, events });
}
