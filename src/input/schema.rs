//! The parts that OpenAPI schemas are made of.

use utoipa::ToSchema;
use utoipa::openapi::schema::{KnownFormat, ObjectBuilder, SchemaFormat, Type};
use utoipa::openapi::{Object, Ref, RefOr, Schema};

pub(crate) fn text() -> ObjectBuilder {
    ObjectBuilder::new().schema_type(Type::String)
}

pub(crate) fn integer(min: i64, max: i64) -> ObjectBuilder {
    ObjectBuilder::new()
        .schema_type(Type::Integer)
        .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int64)))
        .minimum(Some(min))
        .maximum(Some(max))
}

pub(crate) fn named<T: ToSchema>() -> Ref {
    Ref::from_schema_name(T::name())
}

/// The schema of a declared request.
pub(crate) struct Body {
    pub(crate) name: String,
    pub(crate) object: Object,
    /// The schemas that its fields refer to, by name.
    pub(crate) used: Vec<(String, RefOr<Schema>)>,
}

impl Body {
    pub(crate) fn of<T: ToSchema>() -> Self {
        let mut used = Vec::new();
        T::schemas(&mut used);
        let object = match T::schema() {
            RefOr::T(Schema::Object(object)) => object,
            _ => Object::new(),
        };
        Self { name: T::name().into(), object, used }
    }
}

/// Gives each type its schema, under its own name or the one after `as`.
macro_rules! described {
    ($($type:ident $(as $name:literal)? => $schema:expr,)+) => {$(
        impl utoipa::PartialSchema for $type {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                $schema.into()
            }
        }

        impl utoipa::ToSchema for $type {
            $(fn name() -> std::borrow::Cow<'static, str> {
                $name.into()
            })?
        }
    )+};
}

pub(crate) use described;
