//! Parameters in the path, the query and the headers.

use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{RefOr, Required, Schema};

use crate::api::problem::Code;
use crate::api::query::{DEFAULT_LIMIT, MAX_LIMIT};
use crate::api::route::{Input, Route};
use crate::input::schema::{integer, named, text};
use crate::ledger::schemas::free_text;
use crate::ledger::{
    AccountId, AllowanceName, EventId, EventType, Grouping, IdempotencyKey, ParkedId, ProviderId,
    RecordId, Reference, Spender, Spenders, Zone,
};
use crate::store::DeliveryStatus;

const WAIT: &str = "`wait=N`: a duplicate waits up to N seconds for the first request's outcome.";
const BALANCE: &str = "`balance`: a 201 or a 402 has the headers `Payonce-Balance` and \
    `Payonce-Available`, for a client with the permission `read`.";

pub(super) fn of(route: &Route) -> Vec<Parameter> {
    let mut parameters = Vec::from_iter(in_path(route.path));
    if route.path.ends_with("/allowances/{name}") {
        let meaning = "The allowance's name, which labels its grants.";
        parameters.push(parameter(ParameterIn::Path, "name", meaning, named::<AllowanceName>()));
    }
    if route.path.ends_with("/{spender}") {
        parameters.push(parameter(
            ParameterIn::Path,
            "spender",
            "Whose limits.",
            named::<Spender>(),
        ));
    }
    match route.input {
        Input::Query(names) => parameters.extend(names.iter().map(|name| in_query(name, route))),
        // The body could carry the key, but marking it required keeps a generated client from
        // sending none.
        Input::Keyed(_) => parameters
            .extend([key(Required::True), prefer(&format!("{WAIT} {BALANCE}"), "wait=3, balance")]),
        Input::OptionallyKeyed(_) | Input::OptionalKey => {
            parameters.extend([key(Required::False), prefer(WAIT, "wait=3")])
        }
        Input::Nothing | Input::Body(_) | Input::Batch | Input::Delivery => {}
    }
    parameters
}

fn parameter(
    place: ParameterIn,
    name: &str,
    meaning: &str,
    schema: impl Into<RefOr<Schema>>,
) -> Parameter {
    let required = if place == ParameterIn::Path { Required::True } else { Required::False };
    let parameter = ParameterBuilder::new().parameter_in(place).name(name).required(required);
    parameter.description(Some(meaning)).schema(Some(schema)).build()
}

fn in_path(path: &str) -> Option<Parameter> {
    let (collection, rest) = path.split_once("/{")?;
    let (meaning, schema): (_, RefOr<Schema>) = match collection {
        "/api/accounts" => ("The account's id.", named::<AccountId>().into()),
        "/api/events" => ("The event's id, which is its `webhook-id`.", named::<EventId>().into()),
        "/api/parked" => ("The parked event's id.", named::<ParkedId>().into()),
        "/problems" => ("A problem's `code`.", named::<Code>().into()),
        "/webhooks" => ("The source's name in the settings.", text().examples(["demo"]).into()),
        _ => ("The record's id.", named::<RecordId>().into()),
    };
    Some(parameter(ParameterIn::Path, rest.split_once('}')?.0, meaning, schema))
}

fn in_query(name: &str, route: &Route) -> Parameter {
    let example = |value: &str| text().examples([value]).into();
    let (meaning, schema): (&str, RefOr<Schema>) = match name {
        "provider_id" if route.path == "/api/parked" => {
            ("Only those about this id of a provider's.", named::<ProviderId>().into())
        }
        "account" if route.path != "/api/payments" => {
            ("Only this account's.", named::<AccountId>().into())
        }
        "search" if route.path == "/api/accounts" => {
            ("Only those whose ids start with this, in any letter case.", example("acme"))
        }
        "search" => (
            "Only those with this in their key, reference, description or a value of their \
             metadata, in any letter case.",
            free_text().min_length(Some(1)).examples(["55123"]).into(),
        ),
        "reference" => (
            "Lists the records with this reference, oldest first. It takes no filter.",
            named::<Reference>().into(),
        ),
        "type" => ("Only events of this type.", named::<EventType>().into()),
        "delivery" => {
            ("Only events with a delivery in this status.", named::<DeliveryStatus>().into())
        }
        "account" => (
            "Lists this account's records, newest first. Required, unless `idempotency_key`, \
             `reference`, `provider_id` or `parent` is given.",
            named::<AccountId>().into(),
        ),
        "provider_id" => (
            "Lists the records of a provider's payment, invoice, refund or dispute, oldest first. \
             It takes no filter.",
            named::<ProviderId>().into(),
        ),
        "parent" => (
            "Lists this record's children, oldest first. It takes no filter.",
            named::<RecordId>().into(),
        ),
        "group_by" => (
            &format!(
                "Any of `day`, `month`, `kind`, up to {} of `metadata.KEY` and up to {} of \
                 `spender.TYPE`, with commas between. Too many groups on one page are refused.",
                Grouping::MOST_METADATA_KEYS,
                Spenders::MOST
            ),
            example("day,metadata.model"),
        ),
        "idempotency_key" => (
            "Finds this key's record, and takes no other parameter. None means not yet.",
            named::<IdempotencyKey>().into(),
        ),
        "kind" => ("One or more kinds, with commas between.", example("debit,refund")),
        "status" => ("One or more statuses, with commas between.", example("succeeded")),
        "time_zone" => {
            ("Of the dates, days and months. By default the account's.", named::<Zone>().into())
        }
        "from" | "to" if route.path.ends_with("/totals") => (
            "A date in `time_zone`, or an RFC 3339 time. `from` is included, and `to` is not.",
            example(if name == "from" { "2026-12-01" } else { "2027-01-01" }),
        ),
        "from" => ("A UTC date or an RFC 3339 time, included.", example("2026-12-01")),
        "to" => ("A UTC date or an RFC 3339 time, not included.", example("2027-01-01")),
        "limit" => {
            let limit = integer(1, MAX_LIMIT.into()).default(Some(DEFAULT_LIMIT.into()));
            ("The most items on a page. A page may hold fewer, or none.", limit.into())
        }
        _ => ("The `next_cursor` of the page before.", text().into()),
    };
    parameter(ParameterIn::Query, name, meaning, schema)
}

fn key(required: Required) -> Parameter {
    let meaning = "May be in double quotes. `idempotency_key` in the body can take its place.";
    let mut key =
        parameter(ParameterIn::Header, "Idempotency-Key", meaning, named::<IdempotencyKey>());
    key.required = required;
    key
}

fn prefer(meaning: &str, example: &str) -> Parameter {
    parameter(ParameterIn::Header, "Prefer", meaning, text().examples([example]))
}
