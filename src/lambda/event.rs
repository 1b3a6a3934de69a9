//! Makes events from every kind of gateway look alike before `lambda_http` converts them.
//!
//! Left alone, it would put the stage in front of the path, keep only the last of a REST API's
//! repeated headers, and panic on a path, query or host that does not make a valid URI.

use http::header::HOST;
use lambda_http::aws_lambda_events::apigw::ApiGatewayV2httpRequest;
use lambda_http::request::LambdaRequest;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::value::RawValue;

const PLAIN: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':').remove(b'@');
const DECODED_PATH: &AsciiSet = &PLAIN.remove(b'/');
const ENCODED_PATH: &AsciiSet = &DECODED_PATH.remove(b'%');
const ENCODED_QUERY: &AsciiSet = &PLAIN.remove(b'%').remove(b'&').remove(b'=').remove(b'+');

const ROUTE_ROOTS: [&str; 3] = ["/api/", "/problems/", "/webhooks/"];
const WHOLE_ROUTES: [&str; 3] = ["/health", "/ready", "/openapi.json"];

/// Tries an HTTP API's format first. `lambda_http` would read every event as a REST API's, and
/// then read it again.
pub(super) fn read(json: &RawValue) -> serde_json::Result<LambdaRequest> {
    let mut event = match serde_json::from_str::<ApiGatewayV2httpRequest>(json.get()) {
        Ok(http) if http.version.as_deref() == Some("2.0") => LambdaRequest::ApiGatewayV2(http),
        _ => serde_json::from_str(json.get())?,
    };
    normalise(&mut event);
    Ok(event)
}

fn normalise(event: &mut LambdaRequest) {
    match event {
        LambdaRequest::ApiGatewayV1(rest) => {
            let stage = rest.request_context.stage.take();
            rest.path = Some(route(rest.path.as_deref(), stage.as_deref(), ENCODED_PATH));
            rest.request_context.domain_name = None;
            rest.headers.remove(HOST);
            for repeated in rest.multi_value_headers.keys() {
                rest.headers.remove(repeated);
            }
        }
        LambdaRequest::ApiGatewayV2(http) => {
            let stage = http.request_context.stage.take();
            http.raw_path = Some(route(http.raw_path.as_deref(), stage.as_deref(), DECODED_PATH));
            http.request_context.domain_name = None;
            http.headers.remove(HOST);
            if let Some(query) = &mut http.raw_query_string {
                *query = utf8_percent_encode(query, ENCODED_QUERY).to_string();
            }
        }
        _ => {}
    }
}

/// Drops the stage only where a route follows it, since a stage may itself be named `api`.
fn route(path: Option<&str>, stage: Option<&str>, escaped: &'static AsciiSet) -> String {
    let path = path.unwrap_or_default();
    let after_stage = stage.and_then(|stage| path.strip_prefix('/')?.strip_prefix(stage));
    let is_route = |rest: &&str| {
        WHOLE_ROUTES.contains(rest) || ROUTE_ROOTS.iter().any(|root| rest.starts_with(root))
    };
    let path = after_stage.filter(is_route).unwrap_or(path);
    format!("/{}", utf8_percent_encode(path.strip_prefix('/').unwrap_or(path), escaped))
}
