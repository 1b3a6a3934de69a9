//! One process's sender: leasing an event's deliveries, and carrying out each.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::courier::{Courier, Undelivered, post};
use super::lane::{Lane, PlaceInLane, Turn};
use super::schedule::{self, Lease, Taken};
use crate::idempotency::Budget;
use crate::ledger::{Event, EventId};
use crate::service::Service;
use crate::settings::Settings;
use crate::store::{DeliveryStatus, Outgoing};
use crate::telemetry::Metric;

/// Writes an event as its receiver sees it. The API owns that form.
type BodyOf = fn(&Event) -> serde_json::Result<Vec<u8>>;

/// Cheap to clone. Clones share the lanes and the limit on store calls.
#[derive(Clone)]
pub(crate) struct Outbox {
    pub(super) service: Service,
    courier: Arc<dyn Courier>,
    body_of: BodyOf,
    lanes: Arc<Mutex<BTreeMap<String, Arc<Lane>>>>,
    /// Leaves the store to payments. None is held during a post.
    store_calls: Arc<Semaphore>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct DeliveryReport {
    pub(crate) delivered: u64,
    /// Tries that failed, and will be repeated.
    pub(crate) postponed: u64,
    pub(crate) failed: u64,
    /// Our own, and not a destination's. Each is logged, and its event stays due.
    pub(crate) errors: u64,
    /// Time ran out with events still due.
    pub(crate) unfinished: bool,
}

impl AddAssign for DeliveryReport {
    fn add_assign(&mut self, more: Self) {
        *self = Self {
            delivered: self.delivered + more.delivered,
            postponed: self.postponed + more.postponed,
            failed: self.failed + more.failed,
            errors: self.errors + more.errors,
            unfinished: self.unfinished || more.unfinished,
        };
    }
}

impl Outbox {
    pub(crate) fn new(service: &Service, courier: Arc<dyn Courier>, body_of: BodyOf) -> Self {
        Self {
            // A request's short budget, so that a call which hangs does not outlast a lease.
            service: service.each_call_within(Budget::request),
            courier,
            body_of,
            lanes: Arc::default(),
            store_calls: Arc::new(Semaphore::new(service.spare_calls().get())),
        }
    }

    /// Routes the events, and leases their due deliveries wherever they get a turn. Counts what came
    /// of that in `report`. Of several, it also gives those that must be taken up one by one.
    pub(super) async fn take_due<T>(
        &self,
        ids: &[EventId],
        settings: &Settings,
        turn_at: impl Fn(&str) -> Option<T>,
        report: &mut DeliveryReport,
    ) -> (Vec<(Arc<Event>, Taken<T>)>, Vec<EventId>) {
        let _call = self.store_calls.acquire().await;
        let take =
            |it: &mut _| schedule::take_due(it, settings, &turn_at, self.service.clock().now());
        let (found, left) = match ids {
            [id] => match self.service.change_dispatch(*id, take).await {
                Ok(found) => (Vec::from_iter(found), Vec::new()),
                Err(error) => {
                    tracing::error!(event = %id, ?error, "an event could not be taken up");
                    report.errors += 1;
                    return Default::default();
                }
            },
            _ => self.service.try_dispatches(ids, take).await.unwrap_or_else(|error| {
                tracing::warn!(?error, "some events are taken up one by one");
                (Vec::new(), ids.to_vec())
            }),
        };
        let mut events = Vec::new();
        for (Outgoing { event, .. }, taken) in found {
            for destination in &taken.abandoned {
                *report += self.gave_up(event.id, destination);
            }
            events.push((Arc::new(event), taken));
        }
        (events, left)
    }

    /// Waits for a turn, and then makes one try unless another sender has. At `stop` it leaves the
    /// delivery due.
    pub(super) async fn deliver_in_turn(
        self,
        id: EventId,
        destination: String,
        place: PlaceInLane,
        settings: Arc<Settings>,
        stop: Instant,
    ) -> DeliveryReport {
        let mut report = DeliveryReport::default();
        let Ok(turn) = timeout_at(stop, place.turn()).await else {
            return DeliveryReport { unfinished: true, ..report };
        };
        let only_ours = |name: &str| (name == destination).then_some(());
        let (mut found, _) = self.take_due(&[id], &settings, only_ours, &mut report).await;
        if let Some((event, mut taken)) = found.pop()
            && let Some((lease, ())) = taken.leases.pop()
        {
            report += self.deliver(event, lease, turn, settings).await;
        }
        report
    }

    /// Makes one try under the lease, and notes how it ended. With no turn the try fails unsent, so
    /// that the backlog of a destination that is down comes round less and less often.
    pub(super) async fn deliver(
        self,
        event: Arc<Event>,
        lease: Lease,
        turn: Option<Turn>,
        settings: Arc<Settings>,
    ) -> DeliveryReport {
        let (id, destination) = (event.id, lease.destination.as_str());
        let (clock, metrics) = (self.service.clock(), self.service.metrics());
        let result = match (turn, settings.destinations.get(destination), (self.body_of)(&event)) {
            (Some(turn), Some(to), Ok(body)) => {
                turn.run(post(&*self.courier, to, id, body, clock.now())).await
            }
            (None, ..) => Err(Undelivered::because("not sent: the events before it were failing")),
            (_, None, _) => Err(Undelivered::because("the destination is not in the settings")),
            (.., Err(error)) => Err(Undelivered::because(error)),
        };
        match &result {
            Ok(()) => metrics.count(Metric::DeliveriesSucceeded),
            Err(error) => {
                tracing::warn!(event = %id, destination, %error, "an event was not delivered");
                metrics.count(Metric::DeliveryErrors);
            }
        }

        let _call = self.store_calls.acquire().await;
        let [jitter, ..] = clock.random().to_le_bytes();
        let note = |it: &mut Outgoing| {
            schedule::note(&mut it.dispatch, &lease, &result, clock.now(), jitter)
        };
        let mut report = DeliveryReport::default();
        match self.service.change_dispatch(id, note).await {
            Ok(Some((_, Some(DeliveryStatus::Failed)))) => report += self.gave_up(id, destination),
            Ok(_) if result.is_ok() => report.delivered += 1,
            Ok(_) => report.postponed += 1,
            Err(error) => {
                tracing::error!(event = %id, destination, ?error, "a try could not be noted");
                report.errors += 1;
            }
        }
        report
    }

    fn gave_up(&self, id: EventId, destination: &str) -> DeliveryReport {
        tracing::error!(event = %id, destination, "gave up delivering an event");
        self.service.metrics().count(Metric::DeliveriesFailed);
        DeliveryReport { failed: 1, ..DeliveryReport::default() }
    }

    pub(super) fn lane(&self, destination: &str) -> Arc<Lane> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(lanes.entry(destination.to_owned()).or_default())
    }
}
