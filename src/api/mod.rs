//! The HTTP API: one router for Lambda, `payonce serve` and the tests.

mod accounts;
mod envelope;
mod extract;
mod holds;
mod keyed;
mod openapi;
mod payments;
mod problem;
pub(crate) mod query;
mod records;
mod reply;
mod routes;
mod service;
pub(crate) mod view;
mod webhooks;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use tokio::sync::RwLock;

pub(crate) use envelope::{Invocation, Trail};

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
        routes::all()
            .into_iter()
            .fold(Router::new(), |router, route| router.route(route.path, route.handler))
            .method_not_allowed_fallback(service::wrong_method)
            .fallback(service::no_route)
            .layer(from_fn_with_state(self.clone(), envelope::around))
            .with_state(self.protocol.clone())
    }

    /// Waits for the requests that are running now.
    #[cfg(feature = "cli")]
    pub(crate) async fn drained(&self) {
        drop(self.running.write().await);
    }
}
