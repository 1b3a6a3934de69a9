//! Request bodies: each declared request, with the fields that its route or a batch adds.

use serde_json::json;
use utoipa::openapi::request_body::{RequestBody, RequestBodyBuilder};
use utoipa::openapi::schema::{AdditionalProperties, AnyOfBuilder, ArrayBuilder, ObjectBuilder};
use utoipa::openapi::{Content, Object, Ref, RefOr, Required, Schema, Type};

use super::unions::Named;
use crate::api::actions::{ACTIONS, Action};
use crate::api::keyed::KEY_FIELD;
use crate::api::route::Input;
use crate::api::{batches, call, webhooks};
use crate::input::schema::{Body, named, text};
use crate::ledger::schemas::free_text;
use crate::ledger::{Description, IdempotencyKey, NewNote};

/// Adds the body's schema to `schemas`, with those that it uses.
pub(super) fn of(input: Input, schemas: &mut Vec<Named>) -> Option<RequestBody> {
    let json = "JSON under any content type. Unknown and repeated fields are refused";
    let (body, what, limit) = match input {
        Input::Nothing | Input::OptionalKey | Input::Query(_) => return None,
        Input::Body(body) => (body(), json, call::MAX_BODY_BYTES),
        Input::Keyed(action) => (on_its_route(action), json, call::MAX_BODY_BYTES),
        Input::OptionallyKeyed(body) => (optionally_keyed(body()), json, call::MAX_BODY_BYTES),
        Input::Batch => {
            let what = "Each operation needs the permission of its own route";
            (batch(), what, batches::MAX_BODY_BYTES)
        }
        Input::Delivery => {
            let what = "The provider's own payload, signed as that provider signs";
            return Some(request_body(Object::new(), what, webhooks::MAX_BODY_BYTES));
        }
    };
    let reference = Ref::from_schema_name(&body.name);
    schemas.extend(body.used.into_iter().chain([(body.name, body.object.into())]));
    Some(request_body(reference, what, limit))
}

fn request_body(schema: impl Into<RefOr<Schema>>, what: &str, limit: usize) -> RequestBody {
    RequestBodyBuilder::new()
        .description(Some(format!("{what}. At most {limit} bytes.")))
        .required(Some(Required::True))
        .content("application/json", Content::new(Some(schema)))
        .build()
}

fn with_note(action: &Action) -> Body {
    let (mut body, note) = ((action.body)(), Body::of::<NewNote>());
    body.object.properties.extend(note.object.properties);
    body.used.extend(note.used);
    if action.needs_description {
        let reason = free_text().min_length(Some(1));
        body.object.properties.insert("description".into(), reason.into());
        body.object.required.push("description".into());
    }
    body
}

fn on_its_route(action: &Action) -> Body {
    let mut body = with_note(action);
    let is_in_body = |field: &String| action.parent != Some(field);
    body.object.properties.retain(|field, _| is_in_body(field));
    body.object.required.retain(is_in_body);
    body.object.properties.insert(KEY_FIELD.into(), or_null(named::<IdempotencyKey>()));
    body
}

fn optionally_keyed(mut body: Body) -> Body {
    body.object.properties.insert(KEY_FIELD.into(), or_null(named::<IdempotencyKey>()));
    body.object.properties.insert("description".into(), or_null(named::<Description>()));
    body
}

fn or_null(schema: Ref) -> RefOr<Schema> {
    Schema::AnyOf(AnyOfBuilder::new().item(schema).item(Object::with_type(Type::Null)).build())
        .into()
}

fn batch() -> Body {
    let known = ACTIONS.iter().filter(|action| !action.batch_types.is_empty()).map(|action| {
        let Body { name, mut object, .. } = with_note(action);
        object.examples.clear();
        ObjectBuilder::from(object)
            .title(Some(name.replace("New", "Batched")))
            .property("type", text().enum_values(Some(action.batch_types.iter().copied())))
            .required("type")
            .property(KEY_FIELD, named::<IdempotencyKey>())
            .required(KEY_FIELD)
    });
    let malformed = "Anything else gets a result with the status 400, and does not fail the batch.";
    let any = known.fold(AnyOfBuilder::new(), AnyOfBuilder::item).description(Some(malformed));
    let operations =
        ArrayBuilder::new().items(any).min_items(Some(1)).max_items(Some(batches::MAX_OPERATIONS));
    let example = json!({"operations": [{
        "type": "payment", "idempotency_key": "call-1",
        "account": "demo", "amount": 12, "currency": "USD",
    }]});
    let object = ObjectBuilder::new()
        .additional_properties(Some(AdditionalProperties::FreeForm(false)))
        .property("operations", operations)
        .required("operations")
        .examples([example]);
    Body { name: "NewBatch".into(), object: object.build(), used: Vec::new() }
}
