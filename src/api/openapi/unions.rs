//! Schemas that are one of several, in the forms that code generators give good types for.

use utoipa::PartialSchema;
use utoipa::openapi::schema::{AnyOfBuilder, Discriminator, ObjectBuilder, OneOfBuilder};
use utoipa::openapi::{Object, Ref, RefOr, Schema};

use crate::input::schema::text;

pub(super) type Named = (String, RefOr<Schema>);

pub(super) fn one_of_these(values: impl IntoIterator<Item = impl ToString>) -> ObjectBuilder {
    text().enum_values(Some(values.into_iter().map(|value| value.to_string())))
}

/// Any text, so that a generated client accepts a value that is added later.
pub(super) fn growing(name: &str) -> Schema {
    let either = AnyOfBuilder::new().item(Ref::from_schema_name(known_name(name))).item(text());
    Schema::AnyOf(either.description(Some("More values may be added.")).build())
}

/// Today's values of what is [`growing`]. They have a name of their own, since TypeScript reduces
/// their union with any text to `string`.
pub(super) fn known(name: &str, values: impl IntoIterator<Item = impl ToString>) -> Named {
    (known_name(name), one_of_these(values).into())
}

fn known_name(name: &str) -> String {
    format!("Known{name}")
}

/// `cases` has each value of `field`, with the name of its schema.
pub(super) fn told_apart_by(
    field: &str,
    cases: impl IntoIterator<Item = (&'static str, String)>,
) -> OneOfBuilder {
    let (mut union, mut discriminator) = (OneOfBuilder::new(), Discriminator::new(field));
    for (value, name) in cases {
        let case = Ref::from_schema_name(name);
        discriminator.mapping.insert(value.to_owned(), case.ref_location.clone());
        union = union.item(case);
    }
    union.discriminator(Some(discriminator))
}

/// `top_up.due` gives `TopUpDue`.
pub(super) fn type_name(value: &str) -> String {
    let words = value.split(['_', '.']).filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| first.to_uppercase() + rest).collect()
}

/// Every field that a view can have, from which each case takes its own.
pub(super) fn fields_of<View: PartialSchema>() -> Object {
    match View::schema() {
        RefOr::T(Schema::Object(object)) => object,
        _ => Object::new(),
    }
}

pub(super) fn with_fields(all: &Object, always: &[&str], sometimes: &[&str]) -> ObjectBuilder {
    let mut case = all.clone();
    case.properties.retain(|name, _| always.iter().chain(sometimes).any(|its| its == name));
    case.required = always.iter().map(ToString::to_string).collect();
    ObjectBuilder::from(case).description(None::<String>)
}
