//! The HTTP API: one router for Lambda, `payonce serve` and the tests.

mod accounts;
mod envelope;
mod extract;
mod holds;
mod keyed;
mod payments;
mod problem;
pub(crate) mod query;
mod records;
mod reply;
pub(crate) mod view;
mod webhooks;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::{get, post};
use http::StatusCode;
use tokio::sync::RwLock;

pub(crate) use envelope::{Invocation, Trail};

use self::problem::{Code, Problem};
use crate::idempotency::Protocol;
use crate::settings::LiveSettings;

#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) protocol: Protocol,
    settings: Arc<LiveSettings>,
    /// Each running request holds it for reading, even after its client has hung up.
    running: Arc<RwLock<()>>,
}

impl Api {
    pub(crate) fn new(protocol: Protocol, settings: LiveSettings) -> Self {
        Self { protocol, settings: Arc::new(settings), running: Arc::default() }
    }

    pub(crate) fn router(&self) -> Router {
        let routes = Router::new()
            .route("/api/accounts", post(accounts::open).get(accounts::list))
            .route("/api/accounts/{id}", get(accounts::get).patch(accounts::amend))
            .route("/api/adjustments", post(payments::adjust))
            .route("/api/deposits", post(payments::deposit))
            .route("/api/holds", post(holds::hold))
            .route("/api/holds/{id}/capture", post(holds::capture))
            .route("/api/holds/{id}/release", post(holds::release))
            .route("/api/payments", post(payments::pay).get(records::find))
            .route("/api/payments/{id}", get(records::get))
            .route("/api/payments/{id}/refunds", post(payments::refund))
            .route("/api/transfers", post(payments::transfer))
            .route("/health", get(health))
            .route("/webhooks/{source}", post(webhooks::receive))
            .method_not_allowed_fallback(wrong_method)
            .fallback(no_route)
            .with_state(self.protocol.clone());
        // Around the whole router, so that even its own replies pass through the envelope.
        Router::new()
            .fallback_service(routes)
            .layer(from_fn_with_state(self.clone(), envelope::around))
    }

    /// Waits for the requests that are running now.
    #[cfg(feature = "cli")]
    pub(crate) async fn drained(&self) {
        drop(self.running.write().await);
    }
}

/// Says that the process is up. It needs no key, so it must not cost a store call.
async fn health() -> Response {
    reply::json(StatusCode::OK, &serde_json::json!({"status": "ok"}))
}

async fn wrong_method() -> Problem {
    Problem::new(Code::MethodNotAllowed, "Use one of the methods in the Allow header.")
}

async fn no_route() -> Problem {
    Problem::new(Code::NotFound, "There is no such route. Check the path against the API's docs.")
}
