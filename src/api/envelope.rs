//! What happens around every request: its id, budget, authentication, own task and log line.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::HeaderMap;
use http::header::AUTHORIZATION;

use super::arrival::Arrival;
use super::body::UnverifiedBytes;
use super::connection_standing::ConnectionStanding;
use super::invocation::Invocation;
use super::log_line::LogLine;
use super::memory::SharedMemory;
use super::problem::{Code, Problem};
use super::published::settings_for;
use super::running::Running;
use super::store_check::StoreCheck;
use crate::idempotency::{Budget, Waiter};
use crate::service::Service;
use crate::settings::LiveSettings;

pub(super) struct Envelope {
    service: Service,
    settings: LiveSettings,
    unverified: UnverifiedBytes,
    store_check: StoreCheck,
    memory: SharedMemory,
    pub(super) running: Running,
}

impl Envelope {
    pub(super) fn new(service: Service, settings: LiveSettings) -> Self {
        Self {
            service,
            settings,
            unverified: UnverifiedBytes::new(),
            store_check: StoreCheck::default(),
            memory: SharedMemory::new(),
            running: Running::default(),
        }
    }
}

pub(super) async fn around(
    State(envelope): State<Arc<Envelope>>,
    request: Request,
    next: Next,
) -> Response {
    let shared = Arc::clone(&envelope);
    let work = |id, waiter| async move { serve(&shared, id, waiter, request, next).await };
    envelope
        .running
        .see_through(&envelope.service, work, |error| Problem::internal(error).into_response())
        .await
}

async fn serve(
    envelope: &Envelope,
    request_id: String,
    waiter: Waiter,
    mut request: Request,
    next: Next,
) -> Response {
    let invocation = request.extensions().get::<Invocation>();
    let budget = match invocation.and_then(|it| it.deadline) {
        Some(end) => Budget::request().before_deadline(end, envelope.service.clock().now()),
        None => Budget::request(),
    };
    let service = envelope.service.for_request(budget, waiter);
    let log_line = LogLine::start(&request_id, &request, &service);
    let settings = settings_for(&service, &envelope.settings, invocation, request.headers()).await;

    let path = request.uri().path();
    let settings = match settings {
        Ok(settings) => settings,
        Err(error) => {
            let mut response = match path {
                // A restart would not help, since no process starts without its settings.
                "/health" => next.run(request).await,
                _ => Problem::unavailable(&error).into_response(),
            };
            log_line.write(None, &mut response);
            return response;
        }
    };
    let needs_key = path == "/api" || path.starts_with("/api/");
    let key = bearer_key(request.headers()).filter(|_| needs_key);
    let caller = key.and_then(|key| settings.authenticate(key));
    if caller.is_some() {
        ConnectionStanding::vouch_for(request.extensions());
    }
    let mut response = if needs_key && caller.is_none() {
        let detail = "Send a valid API key as `Authorization: Bearer KEY`.";
        Problem::new(Code::Unauthorized, detail).into_response()
    } else {
        request.extensions_mut().insert(Arrival {
            request_id,
            service,
            settings,
            unverified: envelope.unverified.clone(),
            store_check: envelope.store_check.clone(),
            caller: caller.clone(),
        });
        match needs_key {
            true => run_within_memory(&envelope.memory, request, next, budget).await,
            false => next.run(request).await,
        }
    };
    log_line.write(caller.as_ref(), &mut response);
    response
}

async fn run_within_memory(
    memory: &SharedMemory,
    mut request: Request,
    next: Next,
    budget: Budget,
) -> Response {
    match memory.share_for(request.body_mut(), budget).await {
        Ok(share) => share.hold_until_sent(next.run(request).await).await,
        Err(problem) => problem.into_response(),
    }
}

fn bearer_key(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| key.trim())
}
