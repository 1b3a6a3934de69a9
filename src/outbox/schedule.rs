//! The rules of a delivery: where an event goes, when it is tried, and when it is given up.

use std::time::Duration;

use super::courier::{LONGEST_POST, Undelivered};
use crate::clock::Timestamp;
use crate::settings::Settings;
use crate::store::{Delivery, DeliveryStatus, Dispatch, Outgoing};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;

/// The seconds to wait after each failed try, as Standard Webhooks suggests.
const WAITS: [u64; 8] =
    [5, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR, 20 * HOUR];
/// For any try after those, and the most that `Retry-After` can ask for.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * HOUR);
/// The first try that fails after this long is the last.
const GIVE_UP_AFTER: Duration = Duration::from_secs(72 * HOUR);

/// Time to post, and to note the result in a store that is busy.
const LEASE: Duration = Duration::from_secs(LONGEST_POST.as_secs() + 15);
/// Every process has read new settings by then. Until then, a destination that one sender does not
/// know may be new, and not removed.
const SETTINGS_SPREAD: Duration = Duration::from_secs(MINUTE);

/// A sender's hold on one delivery, for one try. The end of the lease also identifies it.
#[derive(Clone, Debug)]
pub(super) struct Lease {
    pub(super) destination: String,
    until: Timestamp,
}

pub(super) struct Taken<Turn> {
    pub(super) leases: Vec<(Lease, Turn)>,
    /// The destinations that had no turn to give, and whose deliveries are still due.
    pub(super) without_a_turn: Vec<String>,
    /// The destinations whose deliveries have just failed without a try.
    pub(super) abandoned: Vec<String>,
}

impl<Turn> Taken<Turn> {
    fn abandon(&mut self, delivery: &mut Delivery, why: &str) {
        (delivery.status, delivery.last_error) = (DeliveryStatus::Failed, Some(why.to_owned()));
        self.abandoned.push(delivery.destination.clone());
    }
}

/// Routes the event if it is new, and leases its due deliveries wherever it gets a turn.
///
/// An event is routed once, so a destination that is added later gets nothing of the past. Nor does
/// the first sender in weeks flood its destinations: an event that has waited too long fails unsent.
pub(super) fn take_due<Turn>(
    outgoing: &mut Outgoing,
    settings: &Settings,
    turn_at: impl Fn(&str) -> Option<Turn>,
    now: Timestamp,
) -> Taken<Turn> {
    let mut taken = Taken { leases: Vec::new(), without_a_turn: Vec::new(), abandoned: Vec::new() };
    let is_too_old =
        outgoing.unrouted_since().is_some_and(|since| now.since(since) >= GIVE_UP_AFTER);
    let Outgoing { event, dispatch: Dispatch { is_routed, deliveries, .. }, .. } = outgoing;
    if !std::mem::replace(is_routed, true) {
        for (name, destination) in &settings.destinations {
            let is_new = deliveries.iter().all(|delivery| delivery.destination != *name);
            if is_new && destination.events.contains(&event.kind) {
                let mut delivery = first_delivery(name, now);
                if is_too_old {
                    taken.abandon(&mut delivery, "not sent: no sender saw it within three days");
                }
                deliveries.push(delivery);
            }
        }
    }

    let is_due = |it: &&mut Delivery| it.status == DeliveryStatus::Pending && it.next_try <= now;
    for delivery in deliveries.iter_mut().filter(is_due) {
        let destination = delivery.destination.clone();
        if settings.destinations.contains_key(&destination) {
            if let Some(turn) = turn_at(&destination) {
                delivery.attempts = delivery.attempts.saturating_add(1);
                delivery.next_try = now.plus(LEASE);
                taken.leases.push((Lease { destination, until: delivery.next_try }, turn));
            } else {
                taken.without_a_turn.push(destination);
            }
        } else if now.since(delivery.since) < SETTINGS_SPREAD {
            delivery.next_try = delivery.since.plus(SETTINGS_SPREAD);
        } else {
            taken.abandon(delivery, "the destination is no longer in the settings");
        }
    }
    taken
}

pub(super) fn first_delivery(destination: &str, now: Timestamp) -> Delivery {
    Delivery {
        destination: destination.to_owned(),
        status: DeliveryStatus::Pending,
        attempts: 0,
        last_error: None,
        since: now,
        failures: 0,
        next_try: now,
    }
}

/// Notes how a try ended, and returns the delivery's new status. `None` if the delivery has been
/// taken over or resent meanwhile. `jitter` lengthens a wait by up to a tenth.
pub(super) fn note(
    dispatch: &mut Dispatch,
    lease: &Lease,
    result: &Result<(), Undelivered>,
    now: Timestamp,
    jitter: u8,
) -> Option<DeliveryStatus> {
    let delivery = dispatch.deliveries.iter_mut().find(|it| {
        it.destination == lease.destination
            && (it.status, it.next_try) == (DeliveryStatus::Pending, lease.until)
    })?;
    let Err(failure @ Undelivered { error, retry_after, .. }) = result else {
        (delivery.status, delivery.last_error) = (DeliveryStatus::Delivered, None);
        return Some(delivery.status);
    };
    let usual = usize::try_from(delivery.failures).ok().and_then(|failures| WAITS.get(failures));
    let usual = usual.map_or(LONGEST_WAIT, |seconds| Duration::from_secs(*seconds));
    let wait = usual.max(retry_after.unwrap_or_default()).min(LONGEST_WAIT);
    delivery.next_try = now.plus(wait + wait * u32::from(jitter) / 2_560);
    delivery.failures = delivery.failures.saturating_add(1);
    delivery.last_error = Some(error.clone());
    if failure.is_final() || now.since(delivery.since) >= GIVE_UP_AFTER {
        delivery.status = DeliveryStatus::Failed;
    }
    Some(delivery.status)
}

/// Makes the delivery due, with its whole schedule ahead of it again.
pub(super) fn restart(delivery: &mut Delivery, now: Timestamp) {
    delivery.status = DeliveryStatus::Pending;
    (delivery.since, delivery.failures, delivery.next_try) = (now, 0, now);
}
