//! Declaring the fields of a request, once for its parser and its schema.

use serde_json::value::RawValue;
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use super::fields::{Fields, FromJson, Invalid};
use super::schema::integer;

/// A struct that [`request!`] has declared.
pub(crate) trait FromFields: ToSchema + Sized {
    /// Takes its own fields, and leaves the others.
    fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid>;
}

/// Declares a struct that is read from a JSON object, and described in OpenAPI with its comments.
///
/// A field is required unless it is an `Option`, or has a default as in `overdraw: bool = false`.
/// Its limits are those of its type. One whose name is a keyword is written as `r#final`.
macro_rules! request {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[$field_attribute:meta])*
            $field_visibility:vis $field:ident: $type:ty $(= $default:expr)?,
        )*}
    ) => {
        #[derive(Clone, Debug, utoipa::ToSchema)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        $visibility struct $name {$(
            $(#[$field_attribute])*
            $(#[schema(required = false, nullable, default = json!($default))])?
            $field_visibility $field: $type,
        )*}

        impl $crate::input::FromFields for $name {
            fn read(fields: &mut $crate::input::Fields<'_>) -> Result<Self, $crate::input::Invalid> {
                Ok(Self {$(
                    $field: {
                        let name = stringify!($field);
                        let default = || <$type as $crate::input::FromJson>::if_absent()$(.or(Some($default)))?;
                        fields.or_else(name.strip_prefix("r#").unwrap_or(name), default)?
                    },
                )*})
            }
        }

        impl $crate::input::FromJson<'_> for $name {
            fn from_json(json: &serde_json::value::RawValue) -> Result<Self, $crate::input::Invalid> {
                $crate::input::Fields::from_json(json)?.whole()
            }
        }
    };
}

/// Declares a type for those values of another that a function accepts.
macro_rules! limited {
    ($(#[$attribute:meta])* $name:ident($inner:ty) if $check:expr) => {
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
        $(#[$attribute])*
        pub(crate) struct $name(pub(crate) $inner);

        impl $name {
            pub(crate) fn new(value: $inner) -> Result<Self, $crate::input::Invalid> {
                $check(&value).map(|_| Self(value))
            }
        }

        impl $crate::input::FromJson<'_> for $name {
            fn from_json(json: &serde_json::value::RawValue) -> Result<Self, $crate::input::Invalid> {
                Self::new($crate::input::FromJson::from_json(json)?)
            }
        }
    };
}

pub(crate) use {limited, request};

impl Fields<'_> {
    /// Reads an object that has the fields of `T`, and no others.
    pub(crate) fn whole<T: FromFields>(mut self) -> Result<T, Invalid> {
        let value = T::read(&mut self)?;
        self.finish().map(|()| value)
    }
}

/// A length of time, from 1 second to `LONGEST`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Seconds<const LONGEST: u32>(pub(crate) u32);

impl<const LONGEST: u32> FromJson<'_> for Seconds<LONGEST> {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        match json.get().parse() {
            Ok(seconds) if (1..=LONGEST).contains(&seconds) => Ok(Self(seconds)),
            _ => Err(Invalid::new(format!("must be a whole number of seconds, 1 to {LONGEST}"))),
        }
    }
}

impl<const LONGEST: u32> utoipa::PartialSchema for Seconds<LONGEST> {
    fn schema() -> RefOr<Schema> {
        integer(1, LONGEST.into()).into()
    }
}

impl<const LONGEST: u32> ToSchema for Seconds<LONGEST> {}
