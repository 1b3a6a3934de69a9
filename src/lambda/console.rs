//! `payonce-console`: the console's pages behind API Gateway.

use std::process::ExitCode;

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::value::RawValue;

use super::gateway::Gateway;
use super::{Setup, for_requests};
use crate::console::Console;
use crate::telemetry::Timing;

/// Runs the `payonce-console` function.
pub fn run_console() -> ExitCode {
    super::run(async {
        let function = ConsoleFunction::new(for_requests().await?);
        lambda_runtime::run(service_fn(|event| function.handle(event))).await
    })
}

pub(crate) struct ConsoleFunction(Gateway);

impl ConsoleFunction {
    pub(crate) fn new(Setup { service, settings, publisher, is_local }: Setup) -> Self {
        let router = Console::new(service.clone(), settings).router();
        // It compares a post's origin with the host.
        Self(Gateway {
            router,
            service,
            publisher,
            timing: Timing::ConsoleLatency,
            needs_host: true,
            is_local,
        })
    }

    pub(crate) async fn handle(
        &self,
        event: LambdaEvent<Box<RawValue>>,
    ) -> Result<impl Serialize + use<>, Error> {
        self.0.handle(event).await
    }
}
