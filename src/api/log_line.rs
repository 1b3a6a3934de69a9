//! The one line that each request logs, in the API and the console alike.

use axum::extract::Request;
use axum::response::Response;
use http::{Method, Uri};
use tokio::time::Instant;

use super::invocation::Invocation;
use super::trail::Trail;
use crate::idempotency::Effort;
use crate::ledger::AccountId;
use crate::service::Service;
use crate::settings::Caller;
use crate::telemetry::logs;

/// What must be noted before the handler takes the request.
pub(crate) struct LogLine {
    started: Instant,
    request_id: String,
    gateway_request_id: Option<String>,
    trace_id: Option<String>,
    method: Method,
    uri: Uri,
    effort: Effort,
}

impl LogLine {
    /// `service` is the request's own, which counts what it asks of the store.
    pub(crate) fn start(request_id: &str, request: &Request, service: &Service) -> Self {
        let invocation = request.extensions().get::<Invocation>();
        Self {
            started: Instant::now(),
            request_id: request_id.to_owned(),
            gateway_request_id: invocation.and_then(|it| it.gateway_request_id.clone()),
            trace_id: logs::trace_id(request.headers()),
            method: request.method().clone(),
            uri: request.uri().clone(),
            effort: service.effort().clone(),
        }
    }

    /// The query is left out, because it holds whatever was searched for.
    pub(crate) fn write(self, caller: Option<&Caller>, response: &mut Response) {
        let (status, figures) = (response.status(), self.effort.figures());
        let trail = Trail::of(response);
        let note = trail.note.as_deref().map(logs::note);
        let account = figures.account.or_else(|| logs::account_in(&self.uri));
        // `tracing` needs the level at compile time.
        macro_rules! log_at {
            ($level:ident) => {
                tracing::$level!(
                    request_id = self.request_id,
                    gateway_request_id = self.gateway_request_id,
                    trace_id = self.trace_id,
                    method = &*logs::method(&self.method),
                    path = logs::path(&self.uri),
                    status = status.as_u16(),
                    code = trail.code,
                    client = caller.map(|caller| caller.client.name.as_str()),
                    key_index = caller.map(|caller| caller.key_index),
                    payment = trail.payment.map(tracing::field::display),
                    exit = trail.exit.map(tracing::field::debug),
                    note = note.as_deref(),
                    account = account.as_ref().map(AccountId::as_str),
                    tries = figures.tries,
                    store_ms = logs::ms(figures.in_store),
                    ms = logs::ms(self.started.elapsed()),
                    "request"
                )
            };
        }
        if status.is_server_error() { log_at!(error) } else { log_at!(info) }
    }
}
