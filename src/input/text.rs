//! Values whose one external form is a string.

use std::fmt::Display;
use std::str::FromStr;

use serde_json::value::RawValue;
use strum::VariantArray;

use super::fields::{FromJson, Invalid};

/// Marks a type that requests and settings give as a JSON string.
pub(crate) trait Text: FromStr<Err = Invalid> {}

impl<T: Text> FromJson<'_> for T {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        String::from_json(json)?.parse()
    }
}

/// The error for a name that an enum does not have. It never repeats what was given.
pub(crate) fn one_of<T: VariantArray + Display>(_given: &str) -> Invalid {
    let names = Vec::from_iter(T::VARIANTS.iter().map(T::to_string));
    Invalid::new(format!("must be one of: {}", names.join(", ")))
}
