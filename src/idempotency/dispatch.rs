//! Starts groups from a queue as the store has room for them.

use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::Protocol;
use super::group::try_to_commit;
use super::in_flight::InFlight;
use super::member::Member;
use super::queue::{Queue, Running};

/// Members that arrive together are queued together, in their order.
pub(super) type Arrivals = mpsc::UnboundedSender<Vec<Member>>;

/// Runs until every sender is gone and every member has ended. Dropping it ends its groups.
pub(super) fn dispatcher(protocol: &Protocol) -> (Arrivals, impl Future<Output = ()> + use<>) {
    let (arrivals, arrived) = mpsc::unbounded_channel();
    // A clone that held a sender would keep the dispatcher alive for ever.
    (arrivals, dispatch(Protocol { shared: None, ..protocol.clone() }, arrived))
}

async fn dispatch(protocol: Protocol, mut arrived: mpsc::UnboundedReceiver<Vec<Member>>) {
    let limits = protocol.store.limits();
    let mut queue = Queue::new(limits);
    let mut in_flight = InFlight::default();
    loop {
        while let Ok(members) = arrived.try_recv() {
            queue.add(members);
        }
        let now = Instant::now();
        queue.drop_late(now);
        while let Some(group) = queue.next_group(&in_flight.groups(), now) {
            let (running, size) = (Running::new(&group, &limits, now), group.len());
            in_flight.start(running, size, try_to_commit(protocol.clone(), group));
        }
        let groups = in_flight.groups();
        queue.free_places(&groups);
        let next_change = queue.next_change(&groups, now);

        tokio::select! {
            // In a fixed order, so that a simulation repeats exactly.
            biased;
            Some(unfinished) = in_flight.next_end() => queue.put_back(unfinished),
            Some(members) = arrived.recv() => queue.add(members),
            () = sleep_until(next_change.unwrap_or(now)), if next_change.is_some() => {}
            else => return,
        }
    }
}
