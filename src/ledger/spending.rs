//! Where spending came from, so that a refund can put each part back.
//!
//! *Spending* is a payment, a capture, a negative adjustment, or what a provider's return cannot take
//! from its own grant. *Overage* is the part of it that takes cash below zero. That is the only debt
//! that a grant pays, since any other would turn credit into cash.

use serde::{Deserialize, Serialize};

use super::{Entry, Minor, RecordId};
use crate::clock::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    Grant(RecordId),
    Cash,
    Overage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) source: Source,
    pub(crate) amount: Minor,
    /// It is credit that its allowance carried over from the period that ended then. Until the next one
    /// closes, it can come back without needing room.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) carried_at: Option<Timestamp>,
}

impl Part {
    /// `None` for a part of nothing.
    pub(crate) fn of(source: Source, amount: i64) -> Option<Self> {
        let amount = Minor::try_from(amount).ok().filter(|amount| *amount > Minor::ZERO)?;
        Some(Self { source, amount, carried_at: None })
    }

    /// Another amount of the same. `None` for nothing.
    pub(crate) fn resized(self, amount: i64) -> Option<Self> {
        Self::of(self.source, amount).map(|part| Self { amount: part.amount, ..self })
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.source, self.carried_at) == (other.source, other.carried_at)
    }

    /// The `amount` that comes next when these parts are undone from their end, after `undone`.
    pub(crate) fn undoing(parts: &[Self], undone: Minor, amount: Minor) -> Vec<Self> {
        let (mut to_skip, mut to_undo) = (undone.get(), amount.get());
        let undo = |part: &Self| {
            let skipped = to_skip.min(part.amount.get()).max(0);
            let undone = to_undo.min(part.amount.get() - skipped).max(0);
            (to_skip, to_undo) = (to_skip - skipped, to_undo - undone);
            part.resized(undone)
        };
        parts.iter().rev().filter_map(undo).collect()
    }

    pub(crate) fn grant(&self) -> Option<RecordId> {
        if let Source::Grant(id) = self.source { Some(id) } else { None }
    }
}

impl Entry {
    /// What it took, in that order. Most records need not list this: they took what their changes to
    /// grants show, and then cash.
    pub(crate) fn spending(&self) -> Vec<Part> {
        if !self.details.spending.is_empty() {
            return self.details.spending.clone();
        }
        let mut rest = self.movement.as_ref().map_or(0, |moved| -moved.balance_change.get());
        let mut parts = Vec::new();
        for change in &self.details.grant_changes {
            let taken = rest.min(-change.balance_change.get()).max(0);
            parts.extend(Part::of(Source::Grant(change.id), taken));
            rest -= taken;
        }
        parts.extend(Part::of(Source::Cash, rest));
        parts
    }
}

/// What has paid an account's overage, and has not been refunded: cash or grants, oldest first.
///
/// The list grows for as long as the account lives. So the account keeps only its end, and names the
/// record that keeps what came before, in this same form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Repayments {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) earlier: Option<RecordId>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) latest: Vec<Part>,
}

impl Repayments {
    /// Every payment rewrites its account, and DynamoDB bills by the kilobyte.
    const MOST_ON_ACCOUNT: usize = 4;

    pub(super) fn add(&mut self, part: Part) {
        let last = self.latest.last_mut().filter(|last| last.is_like(&part));
        match last.and_then(|last| Some((last.amount.checked_add(part.amount)?, last))) {
            Some((sum, last)) => last.amount = sum,
            None => self.latest.push(part),
        }
    }

    /// Hands the list over to this new record, if it has grown too long for the account.
    pub(super) fn shed_into(&mut self, entry: &mut Entry) {
        if self.latest.len() > Self::MOST_ON_ACCOUNT {
            let rest = Self { earlier: Some(entry.id), latest: Vec::new() };
            entry.details.repayments = Some(Box::new(std::mem::replace(self, rest)));
        }
    }
}

/// What a grant's returns have spent because its credit was gone, and have not got back. Credit that
/// comes back into the grant refunds this first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReturnSpending {
    pub(crate) cash: Minor,
    pub(crate) overage: Minor,
    /// How much of the deposit's version is due to changes of these sums. Any record can make one, so
    /// the audit cannot count them among the deposit's children.
    pub(crate) changes: u64,
}

impl ReturnSpending {
    pub(crate) fn total(self) -> i64 {
        self.cash.get() + self.overage.get()
    }
}
