//! A statement's columns, in major units.

use super::Column::{self, Number, Text};
use super::cell;
use crate::jobs::labels::Labelled;
use crate::jobs::statement::{Balances, Line, Subject};
use crate::ledger::Currency;

/// Add new columns at the end.
pub(crate) const COLUMNS: &[Column] = &[
    Text("created_at"),
    Text("id"),
    Text("kind"),
    Number("balance_change"),
    Number("balance"),
    Number("held"),
    Text("currency"),
    Text("idempotency_key"),
    Text("description"),
    Number("grant_balance_change"),
    Number("grant_balance"),
    Text("grants"),
];

pub(crate) fn cells(
    Line { subject, balances }: Line,
    currency: &Currency,
) -> [String; COLUMNS.len()] {
    let Balances { balance, held, grant_balance } = balances;
    let (at, kind, entry, grants) = match subject {
        Subject::Movement(record, grants) => {
            (record.entry.created_at, record.entry.kind.to_string(), Some(record.entry), grants)
        }
        Subject::End(end, at) => (at, end.to_string(), None, Vec::new()),
    };
    let entry = entry.as_ref();
    let moved = entry.and_then(|entry| entry.movement.as_ref());
    [
        at.to_string(),
        cell(entry.map(|entry| entry.id)),
        kind,
        currency.in_major_units(moved.map_or(0, |moved| moved.balance_change.get())),
        currency.in_major_units(balance),
        currency.in_major_units(held),
        currency.to_string(),
        cell(entry.and_then(|entry| Some(&entry.key.as_ref()?.name))),
        cell(entry.and_then(|entry| entry.description.as_ref())),
        currency.in_major_units(entry.map_or(0, |entry| entry.details.grant_balance_change())),
        currency.in_major_units(grant_balance),
        grants.iter().map(label_or_id).collect::<Vec<_>>().join(", "),
    ]
}

fn label_or_id(Labelled { id, label }: &Labelled) -> String {
    let label = cell(label.as_ref());
    if label.trim().is_empty() { id.to_string() } else { label }
}
