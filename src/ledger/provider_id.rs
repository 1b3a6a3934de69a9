//! A provider's id for a payment, a refund or a dispute, as someone looks it up.

use std::fmt;
use std::str::FromStr;

use crate::input::{Invalid, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ProviderId(String);

impl ProviderId {
    pub(crate) const MAX_CHARS: usize = 255;

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ProviderId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if !(1..=Self::MAX_CHARS).contains(&text.chars().count()) || text.contains(char::is_control)
        {
            return Err(Invalid::new("must be an id of 1 to 255 printable characters"));
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for ProviderId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text for ProviderId {}
