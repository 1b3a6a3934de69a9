//! Replies about the API itself. They need no key, so they must put little load on the store.

use std::sync::LazyLock;

use axum::Extension;
use axum::extract::State;
use axum::response::Response;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use super::arrival::Arrival;
use super::problem::{Code, Problem};
use super::reply;

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    #[schema(examples("ok"))]
    status: &'static str,
}

pub(super) async fn health() -> Response {
    reply::json(StatusCode::OK, &Health { status: "ok" })
}

pub(super) async fn ready(Extension(arrival): Extension<Arrival>) -> Result<Response, Problem> {
    arrival.store_check.recent(&arrival.service).await.map_err(|error| {
        Problem::new(Code::Unavailable, "The store cannot take payments. The log says why.")
            .because(&error)
    })?;
    Ok(health().await)
}

/// The description is built from the route table, which lists this module's handlers. The router
/// hands it over as its state, so that neither module has to import the other.
pub(super) type Description = &'static LazyLock<reply::Encoded>;

pub(super) async fn description(State(description): State<Description>) -> Response {
    reply::encoded(StatusCode::OK, description)
}

pub(super) async fn wrong_method() -> Problem {
    Problem::new(Code::MethodNotAllowed, "Use one of the methods in the Allow header.")
}

pub(super) async fn no_route() -> Problem {
    Problem::new(Code::NotFound, "There is no such route. /openapi.json lists them all.")
}
