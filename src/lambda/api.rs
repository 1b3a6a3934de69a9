//! `payonce-api`: the router behind API Gateway.

use std::process::ExitCode;

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::Serialize;
use serde_json::value::RawValue;

use super::gateway::Gateway;
use super::{Setup, for_requests};
use crate::api::Api;
use crate::telemetry::Timing;

/// Runs the `payonce-api` function.
pub fn run_api() -> ExitCode {
    super::run(async {
        let function = ApiFunction::new(for_requests().await?);
        lambda_runtime::run(service_fn(|event| function.handle(event))).await
    })
}

pub(crate) struct ApiFunction(Gateway);

impl ApiFunction {
    pub(crate) fn new(Setup { service, settings, publisher, is_local }: Setup) -> Self {
        let router = Api::new(service.clone(), settings).router();
        Self(Gateway {
            router,
            service,
            publisher,
            timing: Timing::Latency,
            needs_host: false,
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
