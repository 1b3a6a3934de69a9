//! The sweep: work that falls due with time. Any number may run at once.
//!
//! ```text
//! list a queue ─► look up each item ─► tasks, by account ─► one turn at a time for each account
//!      └─► on PostgreSQL, first in bulk
//! ```
//!
//! Each expiry and expiration is an ordinary keyed operation, so sweeps need no lock and keep
//! nothing for the next one. Work that a sweep fails at, or has no time for, stays due. So may credit
//! that it frees from a hold into an expired grant, which cannot be spent meanwhile.
//!
//! It runs only [`Service::spare_calls`] steps at once, to leave the store to payments. [`schedule`]
//! says how they are shared out.

mod bulk;
mod events;
mod grants;
mod holds;
mod parked;
mod queue;
mod report;
mod schedule;
mod share;
mod step;
mod turn;

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::time::Instant;

use self::queue::Queue;
pub(crate) use self::report::SweepReport;
use self::schedule::Schedule;
use crate::idempotency::Budget;
use crate::outbox::{Outbox, Round};
use crate::service::Service;
use crate::settings::Settings;
use crate::telemetry::Metric;

const QUEUES: &[Queue] = &[parked::list, holds::list, grants::list];

/// It leaves the last steps a request's budget before the next sweep is due.
const WORKING_TIME: Duration = Duration::from_secs(55);

/// What every step of one sweep needs.
struct Sweep {
    service: Service,
    settings: Option<Arc<Settings>>,
    request_id: String,
    /// No step starts later.
    stop: Instant,
}

/// A sweep that also sends the events that are due, its own included.
pub(crate) async fn sweep_and_deliver(
    service: &Service,
    outbox: &Outbox,
    settings: &Arc<Settings>,
) -> SweepReport {
    let mut round = Round::new(outbox);
    // Side by side, so that a long sweep does not use up the senders' time.
    let (mut report, ()) =
        tokio::join!(sweep_under(service, Some(Arc::clone(settings))), round.start_due(settings));
    let delivered = round.finish_all_due(settings).await;
    service.metrics().add(Metric::SweepErrors, delivered.errors);
    report += delivered.into();
    report
}

/// A sweep without the settings, which judges parked events as they were last read.
pub(crate) async fn sweep(service: &Service) -> SweepReport {
    sweep_under(service, None).await
}

/// Works until nothing is due or the minute is nearly over. No failure stops it. It writes events,
/// and does not send them.
pub(crate) async fn sweep_under(service: &Service, settings: Option<Arc<Settings>>) -> SweepReport {
    let sweep = &Sweep {
        // A request's short budget, so that a call which hangs soon makes way for another.
        service: service.each_call_within(Budget::request),
        settings,
        request_id: service.new_request_id("sweep"),
        stop: Instant::now() + WORKING_TIME,
    };
    let (mut schedule, mut running) = (Schedule::of(QUEUES), FuturesUnordered::new());
    let mut report = SweepReport::default();
    loop {
        while running.len() < service.spare_calls().get()
            && Instant::now() < sweep.stop
            && let Some((ticket, step)) = schedule.start_next()
        {
            running.push(async move { (ticket, step.run(sweep).await) });
        }
        let Some((ticket, (counts, follow_up))) = running.next().await else { break };
        schedule.finish(ticket, follow_up);
        report += counts;
    }
    report.unfinished |= !schedule.is_empty();

    service.metrics().add(Metric::EventsStuck, report.events_stuck);
    service.metrics().add(Metric::HoldsExpired, report.holds_expired);
    service.metrics().add(Metric::GrantsExpired, report.grants_expired);
    service.metrics().add(Metric::SweepErrors, report.errors);
    report
}
