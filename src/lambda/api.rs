//! `payonce-api`: the router behind API Gateway.

use std::process::ExitCode;
use std::time::Duration;

use axum::Router;
use lambda_http::request::{LambdaRequest, RequestContext};
use lambda_http::{Adapter, Request, RequestExt};
use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::Serialize;
use tower::ServiceExt;

use super::{app_from_environment, event, variable};
use crate::api::{Api, Invocation};
use crate::app::Readiness;
use crate::clock::Timestamp;

/// Runs the `payonce-api` function.
pub fn run_api() -> ExitCode {
    super::run(async {
        let app = app_from_environment()?;
        let location = variable("PAYONCE_SETTINGS")?
            .ok_or("set PAYONCE_SETTINGS to a settings file's path or a secret's ARN")?;
        let (protocol, settings) =
            tokio::join!(app.open(Readiness::Assume), app.settings(&location));
        let router = Api::new(protocol?, settings?).router();
        lambda_runtime::run(service_fn(|event| handle(&router, event))).await
    })
}

pub(crate) async fn handle(
    router: &Router,
    mut invoked: LambdaEvent<LambdaRequest>,
) -> Result<impl Serialize + use<>, Error> {
    event::normalise(&mut invoked.payload);
    let service = router.clone().map_request(with_invocation);
    Ok(Adapter::from(service).oneshot(invoked).await?)
}

fn with_invocation(mut request: Request) -> Request {
    let deadline = request.lambda_context_ref().map(|context| context.deadline);
    let invocation = Invocation {
        deadline: deadline.map(|millis| Timestamp::EPOCH.plus(Duration::from_millis(millis))),
        gateway_request_id: match request.request_context_ref() {
            Some(RequestContext::ApiGatewayV1(context)) => context.request_id.clone(),
            Some(RequestContext::ApiGatewayV2(context)) => context.request_id.clone(),
            _ => None,
        },
    };
    request.extensions_mut().insert(invocation);
    request
}
