//! Side rows: what is too much for an account's row, or belongs to no account.
//!
//! They change in the same commits as accounts do, and no store looks into them.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use serde_json::{Value, json};

/// Neither part is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct SideKey {
    pub(crate) partition: String,
    pub(crate) sort: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct SideRow {
    pub(crate) key: SideKey,
    pub(crate) version: u64,
    pub(crate) body: Value,
}

/// A JSON pair, since either part may hold any text.
impl fmt::Display for SideKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        json!([self.partition, self.sort]).fmt(f)
    }
}

impl FromStr for SideKey {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text).map(|(partition, sort)| Self { partition, sort })
    }
}
