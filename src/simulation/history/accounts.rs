//! The accounts of every history.

pub(crate) type AccountId = &'static str;

/// Open from the start, with balances that a few payments exhaust.
pub(crate) const ORDINARY: [AccountId; 3] = ["ann", "bob", "cat"];
/// Most grants go to these, so that the others mostly stay plain.
pub(crate) const WITH_GRANTS: [AccountId; 3] = ["ann", "ann", "bob"];
/// Its balance starts just under the limit, and it is mostly paid into.
pub(crate) const FULL: AccountId = "full";
/// Every request is in USD, and so is refused.
pub(crate) const IN_EUROS: AccountId = "euro";
/// Opened at some point during the history, by the API or by an import.
pub(crate) const LATE: AccountId = "late";
/// Only the scenes use these, so that each step finds what the one before has left.
pub(crate) const SCRIPTED: [AccountId; 6] = ["dan", "eve", "fay", "gus", "hal", "ida"];
/// Each has one plan of the source with `prices`, and pays from that alone. The model keeps only
/// their sums, and `checker/plans` judges their records.
pub(crate) const SUBSCRIBERS: [AccountId; 2] = ["monthly", "yearly"];

/// The greatest balance, in either direction.
pub(crate) const GREATEST_BALANCE: i64 = 999_999_999_999_999;

pub(crate) const IMPORTED_BALANCE: i64 = 70;
