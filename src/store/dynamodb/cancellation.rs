//! Reading why DynamoDB cancelled a transaction.

use std::collections::BTreeSet;

use aws_sdk_dynamodb::types::CancellationReason;

use super::errors::blocking_item;
use super::items::{FENCE_MARK, read_versioned};
use crate::ledger::plan::Change;
use crate::ledger::{AccountId, ReadSet, RecordId, RowKey};
use crate::store::{Refusal, StoreError};

const CONDITION_FAILED: &str = "ConditionalCheckFailed";

/// What an action of the transaction is for.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Outcome(RecordId),
    /// It cannot exist unless its cause does.
    LegOrEvent,
    Change(&'a Change),
    PlainPayments(&'a AccountId),
}

impl Part<'_> {
    fn key(self) -> Option<RowKey> {
        match self {
            Self::Outcome(id) => Some(RowKey::Record(id)),
            Self::LegOrEvent => None,
            Self::Change(change) => Some(change.key.clone()),
            Self::PlainPayments(account) => Some(RowKey::Account(account.clone())),
        }
    }
}

/// Several actions can fail at once. A key's record is worth knowing in any case, but beside a
/// conflict no other reason can be trusted.
pub(super) fn read_cancellation(
    parts: &[Part<'_>],
    reasons: &[CancellationReason],
) -> Result<Refusal<'static>, StoreError> {
    if reasons.len() != parts.len() {
        // Nothing was written, but the reasons cannot be matched to their actions.
        return Err(StoreError::Busy);
    }
    let with = |code| std::iter::zip(parts, reasons).filter(move |(_, it)| it.code() == Some(code));
    let taken = with(CONDITION_FAILED).filter(|(part, _)| matches!(part, Part::Outcome(_)));
    if taken.clone().next().is_some() {
        return stale(taken);
    }
    if let Some((_, invalid)) = with("ValidationError").next() {
        let message = invalid.message().unwrap_or_default();
        return Err(StoreError::Fatal(format!("DynamoDB refused a transaction: {message}")));
    }
    let account = |key| if let RowKey::Account(id) = key { Some(id) } else { None };
    let contended = with("TransactionConflict").filter_map(|(part, _)| account(part.key()?));
    let contended = BTreeSet::from_iter(contended);
    if !contended.is_empty() {
        return Ok(Refusal::Contended(contended));
    }
    let is_understood = |reason: &CancellationReason| {
        matches!(reason.code(), None | Some("None" | CONDITION_FAILED))
    };
    if with(CONDITION_FAILED).next().is_none() || !reasons.iter().all(is_understood) {
        return Err(StoreError::Busy);
    }
    if with(CONDITION_FAILED).all(|(part, _)| part.key().is_none()) {
        let cause = "half of this operation is stored already; run `payonce audit`";
        return Err(StoreError::Fatal(cause.to_owned()));
    }
    stale(with(CONDITION_FAILED))
}

fn stale<'a>(
    failed: impl Iterator<Item = (&'a Part<'a>, &'a CancellationReason)>,
) -> Result<Refusal<'static>, StoreError> {
    let (mut keys, mut found) = (Vec::new(), Vec::new());
    for (part, reason) in failed {
        let Some(key) = part.key() else { continue };
        let item = match part {
            Part::Outcome(_) => Some(blocking_item(reason.item.clone())?),
            _ => reason.item.clone(),
        };
        if item.as_ref().is_some_and(|item| item.contains_key(FENCE_MARK)) {
            return Err(StoreError::Closed(
                "this ledger is a copy, or has been retired by a move; use the live one".to_owned(),
            ));
        }
        let row = item.map(|item| read_versioned(&key, item)).transpose()?;
        // Planning again would only send the same write again.
        if matches!(part, Part::Change(change) if change.read == row) {
            return Err(StoreError::Fatal(format!("DynamoDB refused a valid change to {key:?}")));
        }
        found.extend(row);
        keys.push(key);
    }
    Ok(Refusal::Stale { rows: ReadSet::of(&keys, found), locks: None })
}
