//! What happens around every request: its budget, session, origin check, headers and log line.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode};

use super::reply::Surroundings;
use super::session::Session;
use super::trouble::Trouble;
use super::visit::Arrival;
use super::{origin, paths};
use crate::api::published::settings_for;
use crate::api::{ConnectionStanding, Invocation, LogLine, Running};
use crate::idempotency::{Budget, Waiter};
use crate::service::Service;
use crate::settings::LiveSettings;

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
    let (clock, invocation) = (service.clock(), request.extensions().get::<Invocation>());
    let deadline = invocation.and_then(|it| it.deadline);
    let [budget, mut long_budget] = [Budget::request(), Budget::job_step()]
        .map(|budget| deadline.map_or(budget, |end| budget.before_deadline(end, clock.now())));
    let (mut service, headers) = (service.for_request(budget, waiter), request.headers());
    let log_line = LogLine::start(&request_id, &request, &service);
    let Ok(settings) = settings_for(&service, settings, invocation, headers).await else {
        let text = "payonce cannot read its settings. It is safe to reload this page later.";
        let mut response = (StatusCode::SERVICE_UNAVAILABLE, text).into_response();
        log_line.write(None, &mut response);
        return response;
    };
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
        ConnectionStanding::vouch_for(request.extensions());
    }

    let mut response = if request.method().is_safe() || origin::is_own(headers) {
        let arrival = Arrival { request_id, service, long_budget, settings, session };
        request.extensions_mut().insert(arrival);
        next.run(request).await
    } else {
        Trouble::ForeignPost.into_reply(&request_id).framed(Surroundings::default())
    };
    log_line.write(caller.as_ref(), &mut response);
    response
}
