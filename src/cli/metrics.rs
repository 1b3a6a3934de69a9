//! `payonce serve --metrics`: timing requests, and the listener that Prometheus scrapes.

use std::future::pending;
use std::sync::Arc;

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use tokio::net::TcpListener;
use tokio::time::Instant;

use super::Failure;
use super::listener::{self, Limits};
use crate::telemetry::{ConnectionMetrics, Exporter};

/// A few scrapers. They have places of their own, so a full API can still be watched.
const MAX_CONNECTIONS: usize = 16;
const METHODS: [&str; 5] = ["DELETE", "GET", "PATCH", "POST", "PUT"];
/// The label of any other method, and of a path that is no route.
const OTHER: &str = "other";

pub(super) async fn bind(address: &str) -> Result<TcpListener, Failure> {
    listener::bind("--metrics", listener::resolve("--metrics", address).await?).await
}

/// Runs until the process ends.
pub(super) async fn serve(socket: TcpListener, exporter: Arc<Exporter>) {
    let router = Router::new().route("/metrics", get(scrape)).with_state(exporter);
    let limits = Limits::with_connections(MAX_CONNECTIONS);
    listener::serve(socket, router, limits, ConnectionMetrics::default(), pending()).await;
}

async fn scrape(State(exporter): State<Arc<Exporter>>) -> Response {
    match exporter.scrape() {
        Ok(page) => ([(CONTENT_TYPE, Exporter::CONTENT_TYPE)], page).into_response(),
        Err(error) => {
            tracing::error!(%error, "cannot write the metrics");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

/// Times every request to the routes that `router` has so far.
pub(super) fn timing(router: Router, exporter: &Arc<Exporter>) -> Router {
    router.layer(from_fn_with_state(Arc::clone(exporter), time))
}

async fn time(State(exporter): State<Arc<Exporter>>, request: Request, next: Next) -> Response {
    let method = METHODS.into_iter().find(|&name| request.method() == name).unwrap_or(OTHER);
    let route = request.extensions().get().cloned();
    let _timer = Timer { exporter, method, route, started: Instant::now() };
    next.run(request).await
}

/// It reports when dropped, so that a request whose client gave up waiting counts too.
struct Timer {
    exporter: Arc<Exporter>,
    method: &'static str,
    route: Option<MatchedPath>,
    started: Instant,
}

impl Drop for Timer {
    fn drop(&mut self) {
        let route = self.route.as_ref().map_or(OTHER, MatchedPath::as_str);
        self.exporter.observe_request(self.method, route.to_owned(), self.started.elapsed());
    }
}
