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

/// Whether it is 1 to `most` ASCII letters, digits or `marks`.
pub(crate) fn is_made_of(text: &str, most: usize, marks: &[u8]) -> bool {
    (1..=most).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte))
}

/// The error for a name that an enum does not have. It never repeats what was given.
pub(crate) fn one_of<T: VariantArray + Display>(_given: &str) -> Invalid {
    let names = Vec::from_iter(T::VARIANTS.iter().map(T::to_string));
    Invalid::new(format!("must be one of: {}", names.join(", ")))
}
