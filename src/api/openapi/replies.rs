//! Each route's replies: statuses, headers and problem codes.

use std::collections::BTreeMap;

use http::StatusCode;
use strum::VariantArray;
use utoipa::ToSchema;
use utoipa::openapi::header::HeaderBuilder;
use utoipa::openapi::schema::AnyOfBuilder;
use utoipa::openapi::{
    ComponentsBuilder, Content, Ref, ResponseBuilder, Responses, ResponsesBuilder, Schema,
};

use super::records;
use super::unions::{Named, growing, known};
use crate::api::problem::Code;
use crate::api::route::{Access, Input, Route};
use crate::input::schema::{described, named, text};
use crate::ledger::{DeclineCode, EventType, Kind, Status};
use crate::service::listed_kinds;
use crate::store::DeliveryStatus;

described! {
    Code as "ProblemCode" => growing(&Self::name()),
    DeclineCode => growing(&Self::name()),
    DeliveryStatus => growing(&Self::name()),
    EventType => growing(&Self::name()),
    Kind => growing(&Self::name()),
    Status => growing(&Self::name()),
}

pub(super) fn known_values() -> [Named; 6] {
    [
        known(&Code::name(), Code::all().map(Code::as_str)),
        known(&DeclineCode::name(), DeclineCode::VARIANTS),
        known(&DeliveryStatus::name(), DeliveryStatus::VARIANTS),
        known(&EventType::name(), EventType::VARIANTS),
        known(&Kind::name(), listed_kinds()),
        known(&Status::name(), Status::VARIANTS),
    ]
}

const HEADERS: [(&str, &str); 7] = [
    ("X-Request-Id", "Names this request in the logs."),
    ("Location", "The path of what was made."),
    ("Idempotent-Replayed", "`true` when an earlier request stored this outcome."),
    (
        "Payonce-Balance",
        "With `Prefer: balance` and the permission `read`: the balance of the record's account \
         after the request, in minor units. Left out if the account could not be read.",
    ),
    ("Payonce-Available", "What the same account has available. Sent with `Payonce-Balance`."),
    ("Retry-After", "Seconds to wait before sending the same request again."),
    ("WWW-Authenticate", "`Bearer`."),
];

pub(super) fn with_headers(components: ComponentsBuilder) -> ComponentsBuilder {
    HEADERS.into_iter().fold(components, |components, (name, meaning)| {
        let header = HeaderBuilder::new().schema(Some(text())).description(Some(meaning));
        components.header(name, header.build())
    })
}

/// `anyOf` and not `oneOf`, because a whole account has every field of a restricted one.
pub(super) fn visible<Whole: ToSchema, Restricted: ToSchema>() -> Schema {
    let meaning =
        "All of it for a client with the permission `read`, and otherwise a restricted form.";
    let either = AnyOfBuilder::new().item(named::<Whole>()).item(named::<Restricted>());
    Schema::AnyOf(either.description(Some(meaning)).build())
}

pub(super) fn of(route: &Route) -> Responses {
    let mut responses = ResponsesBuilder::new();
    for &(status, schema) in route.replies {
        let reason = StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason());
        let body = match route.input {
            Input::Keyed(action) => Content::new(Some(records::written_by(action.name))),
            _ => content(schema),
        };
        let mut reply = reply(route, status, &[])
            .description(reason.unwrap_or_default())
            .content("application/json", body);
        if matches!(route.input, Input::Delivery) {
            reply =
                reply.content("text/plain", Content::new(Some(text().examples(["[accepted]"]))));
        }
        responses = responses.response(status.to_string(), reply);
    }

    let mut by_status: BTreeMap<u16, Vec<Code>> = BTreeMap::new();
    for code in problems(route) {
        by_status.entry(code.status().as_u16()).or_default().push(code);
    }
    for (status, codes) in by_status {
        let names: Vec<_> = codes.iter().map(|code| format!("`{}`", code.as_str())).collect();
        let reply = reply(route, status, &codes)
            .description(names.join(", "))
            .content("application/problem+json", content("Problem"));
        responses = responses.response(status.to_string(), reply);
    }
    responses.build()
}

fn content(schema: &str) -> Content {
    Content::new(Some(Ref::from_schema_name(schema)))
}

fn reply(route: &Route, status: u16, codes: &[Code]) -> ResponseBuilder {
    let is_outcome = matches!((route.input, status), (Input::Keyed(_), 201 | 402));
    // Whether this reply can have each of `HEADERS`, in the same order.
    let sent = [
        true,
        status == 201,
        is_outcome || matches!((route.input, status), (Input::OptionallyKeyed(_), 200)),
        is_outcome,
        is_outcome,
        codes.iter().any(|code| code.invites_retry())
            || matches!((route.input, status), (Input::Batch, 200)),
        codes.contains(&Code::Unauthorized),
    ];
    let headers = std::iter::zip(HEADERS, sent).filter(|(_, sent)| *sent);
    headers.fold(ResponseBuilder::new(), |reply, ((name, _), _)| {
        reply.header_ref(name, Ref::new(format!("#/components/headers/{name}")))
    })
}

fn problems(route: &Route) -> Vec<Code> {
    let mut codes = Vec::new();
    match route.access() {
        Access::Clients(_) => codes.extend([Code::Unauthorized, Code::Forbidden]),
        Access::Batches => codes.push(Code::Unauthorized),
        Access::Sources | Access::Anyone => {}
    }
    if route.access() != Access::Anyone {
        codes.extend([Code::InvalidRequest, Code::TooLarge, Code::Internal, Code::Unavailable]);
    }
    if let Input::Keyed(action) = route.input {
        codes.extend([Code::IdempotencyKeyMissing, Code::IdempotencyKeyInvalid]);
        codes.extend([Code::RequestInProgress, Code::IdempotencyKeyReused]);
        codes.extend(action.declines.iter().copied().map(Code::Declined));
    }
    if let Input::OptionallyKeyed(_) | Input::OptionalKey = route.input {
        codes.extend([
            Code::IdempotencyKeyInvalid,
            Code::RequestInProgress,
            Code::IdempotencyKeyReused,
        ]);
    }
    codes.extend(route.problems);
    codes
}
