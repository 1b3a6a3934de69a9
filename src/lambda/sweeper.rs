//! `payonce-sweeper`: one sweep for each event of a schedule. The events table's stream wakes it
//! in between, to send what is new.

use std::process::ExitCode;
use std::sync::Arc;

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::{from_environment, variable};
use crate::app::{self, Readiness};
use crate::jobs::sweep::{SweepReport, sweep, sweep_and_deliver};
use crate::ledger::EventId;
use crate::outbox::{Outbox, Round};
use crate::service::Service;
use crate::settings::{LiveSettings, Origin, Settings};
use crate::telemetry::{Metric, Publisher, Timing};

/// Runs the `payonce-sweeper` function.
pub fn run_sweeper() -> ExitCode {
    super::run(async {
        let (app, publisher) = from_environment()?;
        let origin = app.origin(variable("PAYONCE_SETTINGS")?.as_deref()).await?;
        let service = app.open(Readiness::Assume).await?;
        let function = SweeperFunction::new(app::outbox(&service), service, origin, publisher);
        lambda_runtime::run(service_fn(|event| function.handle(event))).await
    })
}

pub(crate) struct SweeperFunction {
    outbox: Outbox,
    service: Service,
    origin: Option<Origin>,
    /// Not read at start-up, because holds must expire even while the settings are broken.
    settings: OnceCell<LiveSettings>,
    publisher: Publisher,
}

impl SweeperFunction {
    pub(crate) fn new(
        outbox: Outbox,
        service: Service,
        origin: Option<Origin>,
        publisher: Publisher,
    ) -> Self {
        Self { outbox, service, origin, settings: OnceCell::new(), publisher }
    }

    /// Errors are a metric and not a failure, since the next sweep is their retry.
    pub(crate) async fn handle(&self, invoked: LambdaEvent<Value>) -> Result<SweepReport, Error> {
        let (started, metrics, clock) =
            (Instant::now(), self.service.metrics(), self.service.clock());
        let (report, timing) = match invoked.payload["Records"].as_array() {
            Some(records) => (self.deliver(records).await, Timing::NudgeDuration),
            None => (self.sweep().await, Timing::SweepDuration),
        };
        self.publisher.publish(metrics, clock.now(), timing, started.elapsed());
        Ok(report)
    }

    async fn sweep(&self) -> SweepReport {
        let report = match self.settings().await {
            Some(settings) => sweep_and_deliver(&self.service, &self.outbox, &settings).await,
            None => sweep(&self.service).await,
        };
        tracing::info!(?report, "swept");
        self.service.metrics().add(Metric::SweepsUnfinished, report.unfinished.into());
        report
    }

    /// The stream holds back its next records until this returns, so slow destinations are left
    /// to the sweep. So is any record that names no event.
    async fn deliver(&self, records: &[Value]) -> SweepReport {
        let Some(settings) = self.settings().await else { return SweepReport::default() };
        let mut round = Round::new(&self.outbox).skipping_slow_destinations();
        round.start(records.iter().filter_map(event_in).collect(), &settings).await;
        let report = round.finish().await;
        tracing::info!(?report, "sent new events");
        self.service.metrics().add(Metric::SweepErrors, report.errors);
        report.into()
    }

    async fn settings(&self) -> Option<Arc<Settings>> {
        let (origin, clock, metrics) =
            (self.origin.as_ref()?, self.service.clock(), self.service.metrics());
        match self.settings.get_or_try_init(|| LiveSettings::follow(origin.clone(), clock)).await {
            Ok(live) => Some(live.current(clock, metrics).await),
            Err(error) => {
                tracing::error!(%error, "no events can be sent without the settings");
                metrics.count(Metric::SettingsErrors);
                None
            }
        }
    }
}

fn event_in(stream_record: &Value) -> Option<EventId> {
    stream_record["dynamodb"]["Keys"]["id"]["S"].as_str()?.parse().ok()
}
