//! `payonce-sweeper`: one sweep for each event of a schedule.

use std::process::ExitCode;

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::de::IgnoredAny;

use super::app_from_environment;
use crate::app::Readiness;
use crate::idempotency::Protocol;
use crate::jobs::sweep::{SweepReport, sweep};

/// Runs the `payonce-sweeper` function.
pub fn run_sweeper() -> ExitCode {
    super::run(async {
        let protocol = app_from_environment()?.open(Readiness::Assume).await?;
        lambda_runtime::run(service_fn(|event| handle(&protocol, event))).await
    })
}

pub(crate) async fn handle(
    protocol: &Protocol,
    _: LambdaEvent<IgnoredAny>,
) -> Result<SweepReport, Error> {
    let report = sweep(protocol).await;
    tracing::info!(?report, "swept");
    Ok(report)
}
