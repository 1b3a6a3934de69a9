//! `payonce-console`: the console's pages behind API Gateway.

use std::process::ExitCode;

use lambda_runtime::service_fn;

use super::gateway::HttpFunction;
use super::{Setup, for_requests};
use crate::console::Console;
use crate::telemetry::Timing;

/// Runs the `payonce-console` function.
pub fn run_console() -> ExitCode {
    super::run(async {
        let function = HttpFunction::for_console(for_requests().await?);
        lambda_runtime::run(service_fn(|event| function.handle(event))).await
    })
}

impl HttpFunction {
    pub(crate) fn for_console(Setup { service, settings, publisher, is_local }: Setup) -> Self {
        let router = Console::new(service.clone(), settings).router();
        let timing = Timing::ConsoleLatency;
        // The console needs the host to compare it with a post's origin.
        Self { router, service, publisher, timing, needs_host: true, is_local }
    }
}
