//! The tables' names and indexes. `template.yaml` declares the same ones.

use std::fmt;
use std::str::FromStr;

use crate::input::Invalid;

#[derive(Clone, Debug)]
pub(crate) struct TablePrefix(String);

impl TablePrefix {
    pub(crate) const DEFAULT: &str = "payonce";
    /// A table's name holds 255, and the longest suffix takes 12.
    const MAX_CHARS: usize = 243;
}

impl Default for TablePrefix {
    fn default() -> Self {
        Self(Self::DEFAULT.to_owned())
    }
}

impl fmt::Display for TablePrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for TablePrefix {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        if !(1..=Self::MAX_CHARS).contains(&text.len()) || !text.bytes().all(allowed) {
            return Err(Invalid::new("must be 1 to 243 letters, digits, or any of _ . -"));
        }
        Ok(Self(text.to_owned()))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tables {
    pub(crate) accounts: String,
    pub(crate) payments: String,
    pub(crate) idempotency: String,
    pub(crate) parked: String,
    pub(crate) events: String,
    pub(crate) side_rows: String,
}

impl Tables {
    pub(crate) fn named(TablePrefix(prefix): &TablePrefix) -> Self {
        Self {
            accounts: format!("{prefix}-accounts"),
            payments: format!("{prefix}-payments"),
            idempotency: format!("{prefix}-idempotency"),
            parked: format!("{prefix}-parked"),
            events: format!("{prefix}-events"),
            side_rows: format!("{prefix}-side-rows"),
        }
    }
}

/// A global secondary index whose sort key is a position.
pub(super) struct Index {
    pub(super) name: &'static str,
    pub(super) partition: &'static str,
    pub(super) sort: &'static str,
    /// Otherwise it holds only their keys.
    pub(super) has_items: bool,
}

pub(super) const BY_ACCOUNT: Index =
    Index { name: "by-account", partition: "account", sort: "position", has_items: true };
/// A parked event's position has no time, so that its id alone can be a cursor.
pub(super) const PARKED_BY_ACCOUNT: Index = Index { has_items: false, ..BY_ACCOUNT };
pub(super) const BY_PARENT: Index =
    Index { name: "by-parent", partition: "parent", sort: "position", has_items: true };
/// The records of providers' events, except those in format 1.
pub(super) const BY_PROVIDER_ID: Index =
    Index { name: "by-provider-id", partition: "provider_id", sort: "position", has_items: true };
pub(super) const BY_REFERENCE: Index =
    Index { name: "by-reference", partition: "reference", sort: "position", has_items: true };
/// Every outgoing event, by when it was made.
pub(super) const BY_TIME: Index =
    Index { name: "by-time", partition: "shard", sort: "position", has_items: true };
/// What must be looked at, by when: open holds, accounts, and parked and outgoing events.
pub(super) const BY_DUE: Index =
    Index { name: "by-due", partition: "shard", sort: "due", has_items: false };

/// While a copy is unfinished, its receipt is in the accounts table under this id, and is the lock.
/// No account can have the id, and every function may read it. Tables can be restored one by one,
/// so the lock must be in one that no ledger is without.
pub(super) const LOCK_ID: &str = "-";
