//! The format that is written, and what it takes to open the earlier ones.
//!
//! Each format has only added fields, and a row that lacks one reads as having its default. Parked
//! events are text to a store, so the inbox reads their earlier forms.

use serde::Serializer;
use serde::ser::SerializeMap;

use crate::ledger::{Account, is_default};

/// The version of the stored data's meaning. Every row is written in it, rows in earlier formats
/// are read, and rows in later ones are refused.
pub(crate) const FORMAT: u32 = 3;

/// Accounts of formats 1 and 2 have no version. Any change to one changes one of these attributes of
/// its item, so the first write to it requires them all as they were read.
pub(super) const ACCOUNT_STATE: &[&str] = &[
    "balance",
    "held",
    "posted",
    "frozen",
    "overdraft_limit",
    "metadata",
    "low_balance",
    "grants",
];

/// An account as format 2 hashed it. Copies' receipts keep such checksums, so this form is as permanent
/// as a fingerprint. A new field goes at the end, and is left out at its default.
pub(super) fn as_hashed<S: Serializer>(
    account: &Account,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let Account {
        id,
        currency,
        balance,
        held,
        overdraft_limit,
        grants,
        low_balance,
        frozen,
        metadata,
        created_at,
        created_by,
        version: _,
        posted,
        last_posted,
        details,
    } = account;
    let mut fields = serializer.serialize_map(None)?;
    fields.serialize_entry("id", id)?;
    fields.serialize_entry("currency", currency)?;
    fields.serialize_entry("balance", balance)?;
    fields.serialize_entry("held", held)?;
    fields.serialize_entry("overdraft_limit", overdraft_limit)?;
    fields.serialize_entry("unheld", &account.unheld())?;
    fields.serialize_entry("available", &(account.unheld() + overdraft_limit.get()))?;
    fields.serialize_entry("grants", grants)?;
    fields.serialize_entry("low_balance", low_balance)?;
    fields.serialize_entry("frozen", frozen)?;
    fields.serialize_entry("metadata", metadata)?;
    fields.serialize_entry("created_at", created_at)?;
    fields.serialize_entry("created_by", created_by)?;
    fields.serialize_entry("revision", &0)?;
    fields.serialize_entry("posted", posted)?;
    fields.serialize_entry("last_posted", last_posted)?;
    if !is_default(details) {
        fields.serialize_entry("details", details)?;
    }
    fields.end()
}
