//! What happens around every request: its id, budget, authentication, own task and log line.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use tokio::time::Instant;

use super::body::UnverifiedBytes;
use super::memory::SharedMemory;
use super::problem::{Code, Problem};
use super::published::{is_from_this_machine, settings_for};
use super::running::Running;
use super::standing::Standing;
use super::store_check::StoreCheck;
use super::trail::Trail;
use super::visit::Visit;
use crate::clock::Timestamp;
use crate::idempotency::{Budget, Waiter};
use crate::ledger::AccountId;
use crate::service::Service;
use crate::settings::LiveSettings;
use crate::telemetry::logs;

/// What Lambda knows about a request, as a request extension.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub(crate) deadline: Option<Timestamp>,
    /// Joins our log line to the gateway's access log.
    pub(crate) gateway_request_id: Option<String>,
    /// The function runs on a developer's machine, and was called from there.
    pub(crate) is_local: bool,
}

impl Invocation {
    /// A gateway adds a proxy's headers to every request, so on Lambda those say nothing.
    pub(crate) fn is_local(invocation: Option<&Self>, headers: &HeaderMap) -> bool {
        invocation.map_or_else(|| is_from_this_machine(headers), |it| it.is_local)
    }
}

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
        let (unverified, store_check) = (UnverifiedBytes::new(), StoreCheck::default());
        Self {
            service,
            settings,
            unverified,
            store_check,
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
    let (started, clock) = (Instant::now(), envelope.service.clock());
    let invocation = request.extensions_mut().remove::<Invocation>();
    let budget = match invocation.as_ref().and_then(|invocation| invocation.deadline) {
        Some(deadline) => Budget::request().before_deadline(deadline, clock.now()),
        None => Budget::request(),
    };
    let service = envelope.service.for_request(budget, waiter);
    let (call, headers) = (invocation.as_ref(), request.headers());
    let is_local = || Invocation::is_local(call, headers);
    let settings = settings_for(&service, &envelope.settings, is_local).await;
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let (effort, trace_id) = (service.effort().clone(), logs::trace_id(request.headers()));

    let needs_key = uri.path() == "/api" || uri.path().starts_with("/api/");
    let key = bearer_key(request.headers()).filter(|_| needs_key);
    let caller = key.and_then(|key| settings.authenticate(key));
    if caller.is_some() {
        Standing::vouch_for(request.extensions());
    }
    let mut response = if needs_key && caller.is_none() {
        let detail = "Send a valid API key as `Authorization: Bearer KEY`.";
        Problem::new(Code::Unauthorized, detail).into_response()
    } else {
        let (request_id, caller) = (request_id.clone(), caller.clone());
        let (unverified, store_check) = (envelope.unverified.clone(), envelope.store_check.clone());
        request.extensions_mut().insert(Visit {
            request_id,
            service,
            settings,
            unverified,
            store_check,
            caller,
        });
        match needs_key {
            true => run_within_memory(&envelope.memory, request, next, budget).await,
            false => next.run(request).await,
        }
    };

    let status = response.status();
    let trail = Trail::of(&mut response);
    let note = trail.note.as_deref().map(logs::note);
    let figures = effort.figures();
    let account = figures.account.or_else(|| logs::account_in(&uri));
    macro_rules! log_line {
        ($level:ident) => {
            tracing::$level!(
                request_id,
                gateway_request_id = invocation.and_then(|call| call.gateway_request_id),
                trace_id,
                method = &*logs::method(&method),
                path = logs::path(&uri),
                status = status.as_u16(),
                code = trail.code,
                client = caller.as_ref().map(|caller| caller.client.name.as_str()),
                key_index = caller.as_ref().map(|caller| caller.key_index),
                payment = trail.payment.map(tracing::field::display),
                exit = trail.exit.map(tracing::field::debug),
                note = note.as_deref(),
                account = account.as_ref().map(AccountId::as_str),
                tries = figures.tries,
                store_ms = logs::ms(figures.in_store),
                ms = logs::ms(started.elapsed()),
                "request"
            )
        };
    }
    if status.is_server_error() {
        log_line!(error)
    } else {
        log_line!(info)
    }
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
