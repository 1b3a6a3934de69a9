//! What happens around every request: its budget, session, origin check, headers and log line.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode};
use tokio::time::Instant;

use super::reply::{Cause, Surroundings};
use super::session::Session;
use super::trouble::Trouble;
use super::visit::Arrival;
use super::{origin, paths};
use crate::api::published::settings_for;
use crate::api::{Invocation, Running, Standing};
use crate::idempotency::{Budget, Waiter};
use crate::ledger::AccountId;
use crate::service::Service;
use crate::settings::LiveSettings;
use crate::telemetry::logs;

/// For every reply that does not set them itself.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; \
         frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    // `no-referrer` would also blank the `Origin` of the console's own posts.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub(super) struct Envelope {
    pub(super) service: Service,
    pub(super) settings: LiveSettings,
    pub(super) running: Running,
}

pub(super) async fn around(
    State(envelope): State<Arc<Envelope>>,
    request: Request,
    next: Next,
) -> Response {
    let shared = Arc::clone(&envelope);
    let work = |id, waiter| async move { serve(&shared, id, waiter, request, next).await };
    let mut response = envelope.running.see_through(&envelope.service, work, |_| failed()).await;
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn failed() -> Response {
    let text = "Something failed, and the outcome is unknown. It is safe to reload this page.";
    (StatusCode::INTERNAL_SERVER_ERROR, text).into_response()
}

async fn serve(
    Envelope { service, settings, .. }: &Envelope,
    request_id: String,
    waiter: Waiter,
    mut request: Request,
    next: Next,
) -> Response {
    let (started, clock) = (Instant::now(), service.clock());
    let invocation = request.extensions_mut().remove::<Invocation>();
    let deadline = invocation.as_ref().and_then(|invocation| invocation.deadline);
    let [budget, mut long_budget] = [Budget::request(), Budget::job_step()]
        .map(|budget| deadline.map_or(budget, |end| budget.before_deadline(end, clock.now())));
    let (mut service, headers) = (service.for_request(budget, waiter), request.headers());
    let call = invocation.as_ref();
    let settings = settings_for(&service, settings, || Invocation::is_local(call, headers)).await;
    let mut session = Session::in_cookie(headers, &settings, clock.now());
    if let Some(it) = session.as_ref().filter(|_| !paths::is_asset(request.uri().path())) {
        match it.is_signed_out(&service).await {
            Ok(false) => {}
            Ok(true) => session = None,
            // It may have been signed out, so it gets nothing from the ledger. Its page still says
            // what it would of any outage, such as that a form's outcome is unknown.
            Err(error) => {
                tracing::warn!(request_id, %error, "a session could not be checked");
                (service, long_budget) = (service.within(Budget::spent()), Budget::spent());
            }
        }
    }
    let caller = session.as_ref().map(|session| session.caller.clone());
    if caller.is_some() {
        Standing::vouch_for(request.extensions());
    }
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let (effort, trace_id) = (service.effort().clone(), logs::trace_id(request.headers()));

    let response = if method.is_safe() || origin::is_own(request.headers()) {
        let (request_id, client) = (request_id.clone(), caller.clone().map(|caller| caller.client));
        let arrival = Arrival { request_id, service, long_budget, settings, client, session };
        request.extensions_mut().insert(arrival);
        next.run(request).await
    } else {
        Trouble::ForeignPost.into_reply(&request_id).framed(Surroundings::default())
    };

    let note = response.extensions().get().map(|Cause(cause)| logs::note(cause));
    let figures = effort.figures();
    let account = figures.account.or_else(|| logs::account_in(&uri));
    // The query is left out, because it holds whatever was searched for.
    macro_rules! log_line {
        ($level:ident) => {
            tracing::$level!(
                request_id,
                gateway_request_id = invocation.and_then(|call| call.gateway_request_id),
                trace_id,
                method = &*logs::method(&method),
                path = logs::path(&uri),
                status = response.status().as_u16(),
                client = caller.as_ref().map(|caller| caller.client.name.as_str()),
                key_index = caller.as_ref().map(|caller| caller.key_index),
                note = note.as_deref(),
                account = account.as_ref().map(AccountId::as_str),
                tries = figures.tries,
                store_ms = logs::ms(figures.in_store),
                ms = logs::ms(started.elapsed()),
                "request"
            )
        };
    }
    if response.status().is_server_error() {
        log_line!(error)
    } else {
        log_line!(info)
    }
    response
}
