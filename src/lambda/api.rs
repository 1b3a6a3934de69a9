//! `payonce-api`: the router behind API Gateway.

use std::process::ExitCode;
use std::sync::Arc;

use lambda_runtime::service_fn;

use super::gateway::HttpFunction;
use super::{Setup, for_requests, variable};
use crate::api::Api;
use crate::telemetry::Timing;

/// Runs the `payonce-api` function.
pub fn run_api() -> ExitCode {
    super::run(async {
        let mut setup = for_requests().await?;
        // Set only on Managed Instances, which never freeze a process between requests.
        let at_once = variable("AWS_LAMBDA_MAX_CONCURRENCY")?.and_then(|it| it.parse::<u32>().ok());
        if at_once > Some(1) {
            let (service, dispatcher) = setup.service.grouping();
            setup.service = service;
            tokio::spawn(dispatcher);
        }
        let function = Arc::new(HttpFunction::for_api(setup));
        let handle = move |event| {
            let function = Arc::clone(&function);
            async move { function.handle(event).await }
        };
        lambda_runtime::run_concurrent(service_fn(handle)).await
    })
}

impl HttpFunction {
    pub(crate) fn for_api(Setup { service, settings, publisher, is_local }: Setup) -> Self {
        let router = Api::new(service.clone(), settings).router();
        Self { router, service, publisher, timing: Timing::Latency, needs_host: false, is_local }
    }
}
