//! JSON replies.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{CONTENT_TYPE, LOCATION};
use serde::Serialize;

pub(super) fn json(status: StatusCode, body: &impl Serialize) -> Response {
    match serde_json::to_vec(body) {
        Ok(mut bytes) => {
            // So that a shell's prompt starts on its own line.
            bytes.push(b'\n');
            (status, [(CONTENT_TYPE, "application/json")], bytes).into_response()
        }
        Err(error) => {
            tracing::error!(%error, "cannot write a reply");
            StatusCode::INTERNAL_SERVER_ERROR.into_response()
        }
    }
}

pub(super) fn created(location: String, body: &impl Serialize) -> Response {
    ([(LOCATION, location)], json(StatusCode::CREATED, body)).into_response()
}
