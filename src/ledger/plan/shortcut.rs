//! The one shortcut past reading an account: payments that no rule but the funds could touch.
//!
//! The store subtracts them under a condition, so payments from many processes do not spoil each
//! other's plans. A test shows that the result is always that of [`super::plan`].

use std::collections::{BTreeMap, BTreeSet};

use super::{Capacity, Commit, PlainPayments, Verdict};
use crate::ledger::operations::Stamp;
use crate::ledger::{Account, Entry, Funding, Kind, Line, Posting, ReadSet};

impl Account {
    /// What payments can take from it without reading it. `None` unless it is plain. A new rule
    /// that bears on payments must make its accounts not plain here.
    pub(crate) fn plain_funds(&self) -> Option<i64> {
        let is_plain = self.grants.is_empty()
            && self.low_balance.is_none()
            && !self.frozen
            && self.details.allowances.is_empty()
            && self.details.limits.counter.is_none()
            && self.details.audited_from.is_some();
        is_plain.then(|| self.unheld())
    }
}

impl PlainPayments {
    pub(crate) fn suit(&self, account: &Account) -> bool {
        account.currency == self.currency
            && account.plain_funds().is_some_and(|funds| funds >= self.total.get())
    }
}

/// Plans as many of the requests as fit, from the first. `None` unless all those are plain payments.
pub(crate) fn shortcut(requests: &[Stamp<'_>], capacity: Capacity) -> Option<Commit> {
    let (mut verdicts, mut keys, mut text_bytes) = (Vec::new(), BTreeSet::new(), 0);
    let mut by_account = BTreeMap::new();
    for request in requests {
        let entry = plain_payment(request).filter(|entry| keys.insert(entry.id))?;
        let moved = entry.movement.as_ref()?;
        let accounts = by_account.len() + usize::from(!by_account.contains_key(&moved.account));
        text_bytes += entry.text_bytes();
        if !verdicts.is_empty() && !capacity.holds(keys.len() + accounts, text_bytes) {
            break;
        }
        let payments = by_account.entry(moved.account.clone()).or_insert_with(|| PlainPayments {
            account: moved.account.clone(),
            currency: moved.currency.clone(),
            total: Default::default(),
            count: 0,
            last_posted: entry.position(),
        });
        if payments.currency != moved.currency {
            return None;
        }
        payments.total = payments.total.checked_add(moved.amount)?;
        (payments.count, payments.last_posted) = (payments.count + 1, entry.position());
        verdicts.push(Verdict::New(entry));
    }
    let plain_payments = by_account.into_values().collect();
    Some(Commit { verdicts, plain_payments, ..Commit::default() })
}

/// The record of a payment that reads no row, and writes nothing beside itself.
fn plain_payment(request: &Stamp<'_>) -> Option<Entry> {
    let nothing = ReadSet::default();
    if !request.reads(&nothing).is_empty() {
        return None;
    }
    let Posting { keyed, others, .. } = request.decide(&nothing).ok()?;
    let Line { entry, funding: Funding::GrantsFirst, announced_as: None, .. } = keyed else {
        return None;
    };
    (entry.kind == Kind::Debit && others.is_empty() && entry.details.spenders.is_empty())
        .then_some(entry)
}
