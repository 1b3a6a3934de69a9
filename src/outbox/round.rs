//! Starting deliveries without waiting for them, so that a slow one holds up no other.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, StreamExt};
use tokio::task::{JoinError, JoinSet};
use tokio::time::Instant;

use super::sender::{DeliveryReport, Outbox};
use crate::ledger::EventId;
use crate::settings::Settings;
use crate::telemetry::Metric;

/// No event is taken up later. What has been started by then ends within a lease.
const WORKING_TIME: Duration = Duration::from_secs(55);
/// The longest that an event waits for its turn, in a round that skips slow destinations.
const SHORT_WAIT: Duration = Duration::from_secs(10);
/// For a store on which a call costs far more than a row in it.
const EVENTS_PER_CALL: usize = 100;

/// Dropping it ends its deliveries, which fall due again when their leases lapse.
pub(crate) struct Round {
    outbox: Outbox,
    stop: Instant,
    skips_slow: bool,
    /// A due delivery was passed over, since it was waiting already or its lane was full.
    is_crowded: bool,
    /// Whether the last look at the queue has started any delivery.
    has_started_any: bool,
    running: JoinSet<DeliveryReport>,
    report: DeliveryReport,
}

impl Round {
    pub(crate) fn new(outbox: &Outbox) -> Self {
        Self {
            outbox: outbox.clone(),
            stop: Instant::now() + WORKING_TIME,
            skips_slow: false,
            is_crowded: false,
            has_started_any: false,
            running: JoinSet::new(),
            report: DeliveryReport::default(),
        }
    }

    /// For a caller that gets no more events until this round has ended. What is due to a
    /// destination that has lately been slow stays due, for another round.
    pub(crate) fn skipping_slow_destinations(self) -> Self {
        Self { skips_slow: true, ..self }
    }

    /// Starts every delivery that is due.
    pub(crate) async fn start_due(&mut self, settings: &Arc<Settings>) {
        (self.is_crowded, self.has_started_any) = (false, false);
        let mut due = self.outbox.service.due_events();
        while !due.has_ended() && !self.report.unfinished {
            match due.next().await {
                Ok(ids) => self.start(ids.unwrap_or_default(), settings).await,
                Err(error) => {
                    tracing::error!(?error, "the events that are due could not be listed");
                    self.report.errors += 1;
                    return;
                }
            }
        }
    }

    /// Starts the due deliveries of these events.
    pub(crate) async fn start(&mut self, ids: Vec<EventId>, settings: &Arc<Settings>) {
        if settings.lacks_a_destination {
            return;
        }
        let per_call = if self.outbox.service.prefers_few_calls() { EVENTS_PER_CALL } else { 1 };
        let left = self.start_in_chunks(&ids, per_call, settings).await;
        self.start_in_chunks(&left, 1, settings).await;
    }

    /// Gives the events that could not be taken up together with others.
    async fn start_in_chunks(
        &mut self,
        ids: &[EventId],
        per_call: usize,
        settings: &Arc<Settings>,
    ) -> Vec<EventId> {
        let Self { outbox, stop, skips_slow, is_crowded, has_started_any, running, report } = self;
        let (outbox, stop, skips_slow) = (&*outbox, *stop, *skips_slow);
        let lane = |name: &str| Some(outbox.lane(name)).filter(|it| !(skips_slow && it.is_slow()));
        let take = |ids: Vec<EventId>| async move {
            let mut report =
                DeliveryReport { unfinished: Instant::now() >= stop, ..DeliveryReport::default() };
            if report.unfinished {
                return (Default::default(), report);
            }
            let free_turn = |name: &str| lane(name)?.free_turn();
            (outbox.take_due(&ids, settings, free_turn, &mut report).await, report)
        };
        let at_once = outbox.service.spare_calls().get();
        let chunks = Vec::from_iter(ids.chunks(per_call).map(<[_]>::to_vec));
        let mut takes = stream::iter(chunks).map(take).buffer_unordered(at_once);
        let mut all_left = Vec::new();
        while let Some(((found, left), counts)) = takes.next().await {
            all_left.extend(left);
            *report += counts;
            reap(running, report);
            for (event, taken) in found {
                for (lease, turn) in taken.leases {
                    let (outbox, settings) = (outbox.clone(), settings.clone());
                    running.spawn(outbox.deliver(event.clone(), lease, Some(turn), settings));
                }
                for name in taken.without_a_turn {
                    let Some(lane) = lane(&name) else { continue };
                    let Some(place) = lane.join(event.id) else {
                        *is_crowded = true;
                        continue;
                    };
                    let stop =
                        if skips_slow { stop.min(Instant::now() + SHORT_WAIT) } else { stop };
                    let (outbox, settings) = (outbox.clone(), settings.clone());
                    running.spawn(outbox.deliver_in_turn(event.id, name, place, settings, stop));
                }
                *has_started_any |= !running.is_empty();
            }
        }
        all_left
    }

    /// Whether the last look at the queue met a backlog in some destination's lane.
    #[cfg(feature = "cli")]
    pub(super) fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    /// For a round that never ends: what has happened since the last call. Its time starts again,
    /// and its errors are counted as the sweeper function counts those of its rounds.
    #[cfg(feature = "cli")]
    pub(super) fn carry_on(&mut self) -> DeliveryReport {
        reap(&mut self.running, &mut self.report);
        self.stop = Instant::now() + WORKING_TIME;
        self.outbox.service.metrics().add(Metric::SweepErrors, self.report.errors);
        std::mem::take(&mut self.report)
    }

    /// Sends all that is due, even more than a lane holds, for as long as there is time.
    pub(crate) async fn finish_all_due(mut self, settings: &Arc<Settings>) -> DeliveryReport {
        self.start_due(settings).await;
        while self.is_crowded && self.has_started_any {
            self.wait().await;
            self.start_due(settings).await;
        }
        self.finish().await
    }

    /// Waits for the deliveries that were started.
    pub(crate) async fn finish(mut self) -> DeliveryReport {
        self.wait().await;
        self.report
    }

    async fn wait(&mut self) {
        while let Some(ended) = self.running.join_next().await {
            self.report += report_of(ended);
        }
    }
}

/// A task that has ended keeps its memory until it is joined, and a backlog can take hours.
fn reap(running: &mut JoinSet<DeliveryReport>, report: &mut DeliveryReport) {
    while let Some(ended) = running.try_join_next() {
        *report += report_of(ended);
    }
}

fn report_of(ended: Result<DeliveryReport, JoinError>) -> DeliveryReport {
    ended.unwrap_or_else(|error| {
        tracing::error!(%error, "a delivery was cut short");
        DeliveryReport { errors: 1, ..DeliveryReport::default() }
    })
}
