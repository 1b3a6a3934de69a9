//! What the functions behind API Gateway share: turning an event into a call to a router.
//!
//! It names neither router, so that each function is linked with only its own.

use std::time::Duration;

use axum::Router;
use http::HeaderValue;
use http::header::HOST;
use lambda_http::request::RequestContext;
use lambda_http::{Adapter, Request, RequestExt};
use lambda_runtime::{Error, LambdaEvent};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::time::Instant;
use tower::ServiceExt;

use super::event;
use crate::api::Invocation;
use crate::clock::Timestamp;
use crate::input::is_local_host;
use crate::service::Service;
use crate::telemetry::{Publisher, Timing};

pub(crate) struct HttpFunction {
    pub(super) router: Router,
    pub(super) service: Service,
    pub(super) publisher: Publisher,
    /// The metric that a request's duration is published as.
    pub(super) timing: Timing,
    /// Whether the router gets the `Host` header, which reading an event drops.
    pub(super) needs_host: bool,
    /// Its store is on this machine, so it is not deployed.
    pub(super) is_local: bool,
}

impl HttpFunction {
    pub(crate) async fn handle(
        &self,
        LambdaEvent { payload, context }: LambdaEvent<Box<RawValue>>,
    ) -> Result<impl Serialize + use<>, Error> {
        let (started, metrics, clock) =
            (Instant::now(), self.service.metrics(), self.service.clock());
        let host = if self.needs_host || self.is_local { host_in(&payload)? } else { None };
        // The sample events name a gateway, and no web page can make that name lead here.
        let is_local = self.is_local
            && host.as_ref().map(HeaderValue::as_bytes).is_none_or(|host| {
                is_local_host(host) || host.ends_with(b".execute-api.us-east-1.amazonaws.com")
            });
        let invoked = LambdaEvent::new(event::read(&payload)?, context);
        let router = self.router.clone().map_request(move |mut request: Request| {
            request.headers_mut().extend(host.clone().map(|host| (HOST, host)));
            with_invocation(request, is_local)
        });
        // A router is always ready, and the adapter may not be kept across an await.
        let reply = tower::Service::call(&mut Adapter::from(router), invoked);
        let reply = reply.await;
        // Lambda freezes the sandbox once it has the reply, so the metrics must go out first.
        self.publisher.publish(metrics, clock.now(), self.timing, started.elapsed());
        Ok(reply?)
    }
}

fn host_in(event: &RawValue) -> serde_json::Result<Option<HeaderValue>> {
    let event: Value = serde_json::from_str(event.get())?;
    let mut headers = event["headers"].as_object().into_iter().flatten();
    let host = headers.find(|(name, _)| HOST == name.as_str());
    Ok(host.and_then(|(_, host)| host.as_str()?.parse().ok()))
}

fn with_invocation(mut request: Request, is_local: bool) -> Request {
    let deadline = request.lambda_context_ref().map(|context| context.deadline);
    let invocation = Invocation {
        deadline: deadline.map(|millis| Timestamp::EPOCH.plus(Duration::from_millis(millis))),
        gateway_request_id: match request.request_context_ref() {
            Some(RequestContext::ApiGatewayV1(context)) => context.request_id.clone(),
            Some(RequestContext::ApiGatewayV2(context)) => context.request_id.clone(),
            _ => None,
        },
        is_local,
    };
    request.extensions_mut().insert(invocation);
    request
}
