//! The route that takes many operations at once, each under its own key.

use axum::response::Response;
use http::header::RETRY_AFTER;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;
use utoipa::openapi::Schema;
use utoipa::openapi::schema::AnyOfBuilder;

use super::access::require;
use super::actions::Action;
use super::call::{self, ApiCall};
use super::declines::created_or_declined;
use super::keyed::{Recorded, recorded};
use super::page::MAX_ITEM_BYTES;
use super::problem::{Code, Problem, ProblemBody};
use super::reply;
use super::trail::Trail;
use super::view::{RecordView, movement};
use crate::input::schema::named;
use crate::input::{Fields, FromJson, Invalid};
use crate::ledger::operations::OwnedRequest;
use crate::telemetry::Metric;

pub(super) const MAX_OPERATIONS: usize = 1000;
pub(super) const MAX_BODY_BYTES: usize = 1024 * 1024;

pub(super) async fn settle(call: ApiCall) -> Result<Response, Problem> {
    let mut fields = call.fields()?;
    let operations: Vec<&RawValue> = fields.required("operations")?;
    fields.finish()?;
    if operations.is_empty() {
        return Err(Invalid::new("must hold at least one operation").within("operations").into());
    }
    if operations.len() > MAX_OPERATIONS {
        let detail = format!("Send at most {MAX_OPERATIONS} operations in one batch.");
        return Err(Problem::new(Code::TooLarge, detail).at(Some("operations")));
    }

    let mut requests = Vec::with_capacity(operations.len());
    let queue = |operation| read(&call, operation).map(|request| requests.push(request));
    let queued: Vec<_> = operations.into_iter().map(queue).collect();
    let mut outcomes = call.service.settle_batch(requests).await.into_iter();

    let mut results = BatchResults::default();
    for queued in queued {
        let outcome = queued.and_then(|()| {
            outcomes.next().ok_or_else(|| Problem::internal(&"an operation has no outcome"))
        });
        results.add(outcome.and_then(recorded)).map_err(|error| Problem::internal(&error))?;
    }
    Ok(results.into_response(&call))
}

fn read(call: &ApiCall, operation: &RawValue) -> Result<OwnedRequest, Problem> {
    let mut fields = Fields::from_json(operation)?;
    let action = read_type(&mut fields)?;
    require(&call.caller.client, action.needs)?;
    if operation.get().len() > call::MAX_BODY_BYTES {
        let detail = format!("Send an operation of at most {} bytes.", call::MAX_BODY_BYTES);
        return Err(Problem::new(Code::TooLarge, detail));
    }
    let parent = action.parent.map(|name| fields.required::<String>(name)).transpose()?;
    // A batch has no key of its own, so a header cannot speak for its operations.
    call.request(action, parent.and_then(|id| id.parse().ok()), &HeaderMap::new(), fields)
}

/// Of two actions with one `type`, it is the one whose parent is given, or else the first.
fn read_type(fields: &mut Fields<'_>) -> Result<&'static Action, Invalid> {
    let name: String = fields.required("type")?;
    let named = || Action::batched().filter(|(its, _)| *its == name).map(|(_, action)| action);
    let mut given = None;
    for (action, parent) in named().filter_map(|action| Some((action, action.parent?))) {
        if !fields.has(parent) {
            // It may be `null`, which must not be refused later as an unknown field.
            fields.optional::<&RawValue>(parent)?;
        } else if let Some((_, other)) = given.replace((action, parent)) {
            let cause = format!("cannot be sent with `{other}`; send one or the other");
            return Err(Invalid::new(cause).within(parent));
        }
    }
    given.map(|(action, _)| action).or_else(|| named().next()).ok_or_else(|| {
        let mut names = Vec::from_iter(Action::batched().map(|(name, _)| format!("`{name}`")));
        names.sort();
        names.dedup();
        Invalid::new(format!("must be one of {}", names.join(", "))).within("type")
    })
}

#[derive(Default, Serialize, ToSchema)]
pub(super) struct BatchResults {
    /// One for each operation, in order.
    #[schema(inline)]
    results: Vec<OperationResult>,
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    invites_retry: bool,
    /// Why each operation with a 5xx failed.
    #[serde(skip)]
    failures: Vec<String>,
}

#[derive(Serialize, ToSchema)]
struct OperationResult {
    /// What its own route would have answered.
    #[schema(value_type = i64, minimum = 200, maximum = 599)]
    status: u16,
    replayed: bool,
    #[schema(schema_with = record_or_problem)]
    body: Box<RawValue>,
}

fn record_or_problem() -> Schema {
    let either = AnyOfBuilder::new().item(movement()).item(named::<ProblemBody<'_>>());
    Schema::AnyOf(either.build())
}

impl BatchResults {
    fn add(&mut self, outcome: Result<Recorded, Problem>) -> serde_json::Result<()> {
        let (replayed, answer): (_, Result<RecordView, _>) = match outcome {
            // Only captures and refunds get this far, by inheriting metadata.
            Ok(_) if self.bytes > MAX_ITEM_BYTES => (false, Err(Problem::left_out_of_reply())),
            Ok(Recorded { entry, is_replay }) => (is_replay, created_or_declined(entry)),
            Err(problem) => (false, Err(problem)),
        };
        let (status, body) = match answer {
            Ok(record) => (StatusCode::CREATED, to_raw_value(&record)?),
            Err(problem) => {
                self.invites_retry |= problem.code().invites_retry();
                let status = problem.code().status();
                if status.is_server_error() {
                    self.failures.push(problem.cause().unwrap_or_default().to_owned());
                }
                (status, to_raw_value(&problem.body())?)
            }
        };
        self.bytes += body.get().len();
        self.results.push(OperationResult { status: status.as_u16(), replayed, body });
        Ok(())
    }

    fn into_response(self, call: &ApiCall) -> Response {
        let mut response = reply::json(StatusCode::OK, &self);
        if self.invites_retry {
            response.headers_mut().insert(RETRY_AFTER, 1.into());
        }
        // The reply is a 200, so nothing else would bring these failures to an operator's notice.
        if let Some(cause) = self.failures.first() {
            call.service.metrics().count(Metric::ServerErrors);
            let (request_id, failed) = (&call.request_id, self.failures.len());
            tracing::error!(request_id, failed, ?cause, "a batch left operations unsettled");
        }
        Trail::of(&mut response).note = Some(format!("{} operations", self.results.len()));
        response
    }
}
