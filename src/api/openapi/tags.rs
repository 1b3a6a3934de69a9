//! The groups that operations are shown in.

use utoipa::openapi::tag::{Tag, TagBuilder};

/// Each name is also a segment of its routes' paths. A path goes to the first that it has.
const TAGS: [(&str, &str); 13] = [
    ("payments", "Charges and their refunds, and finding records of any kind."),
    ("deposits", "Cash and grants that come in."),
    ("holds", "Funds that are reserved for work of unknown cost."),
    ("transfers", "Money that moves between accounts."),
    ("withdrawals", "Cash that leaves the ledger."),
    ("adjustments", "Corrections."),
    ("batches", "Many operations in one request."),
    ("allowances", "Credit that renews in each period."),
    ("limits", "What an account and its spenders may spend."),
    ("accounts", "Balances, settings and totals."),
    ("events", "What payonce tells your application."),
    ("webhooks", "What payment providers tell payonce."),
    ("parked", "Providers' events that could not be applied."),
];
const OTHERWISE: (&str, &str) = ("service", "About the service itself. These take no key.");

pub(super) fn all() -> impl Iterator<Item = Tag> {
    let tag = |(name, meaning)| TagBuilder::new().name(name).description(Some(meaning)).build();
    TAGS.into_iter().chain([OTHERWISE]).map(tag)
}

pub(super) fn of(path: &str) -> &'static str {
    let in_path = TAGS.into_iter().find(|(name, _)| path.split('/').any(|part| part == *name));
    in_path.unwrap_or(OTHERWISE).0
}
