//! Bringing an account's allowances up to date, which comes before anything else is done to it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::account::apply;
use super::earlier::Earlier;
use crate::clock::Timestamp;
use crate::ledger::operations::{Operation, Rejection, Renewal, Request, Stamp};
use crate::ledger::{
    Account, Allowance, Grant, Grants, Key, Minor, Note, Position, Posting, ReadSet,
};

/// The `created_by` of the records that no client has asked for.
const AUTHOR: &str = "allowance";

pub(super) fn request<'a>(
    key: Key,
    operation: &'a dyn Operation,
    request_id: &'a str,
) -> Request<'a> {
    Request {
        key,
        operation,
        note: Note::default(),
        created_by: AUTHOR,
        request_id,
        max_amount: None,
    }
}

impl Account {
    /// Its place in the sweep's queue.
    pub(crate) fn next_due(&self) -> Option<Position> {
        let allowances = self.details.allowances.iter().map(|it| it.id.at(it.due_at()));
        allowances.chain(self.grants.next_due()).min()
    }

    pub(crate) fn needs_upkeep(&self, now: Timestamp) -> bool {
        self.needs_renewal(now) || self.lapsed_grant().is_some()
    }

    pub(super) fn needs_renewal(&self, now: Timestamp) -> bool {
        self.details.allowances.iter().any(|allowance| allowance.due_at() <= now)
    }

    /// A period's grant that has something for an expiration to take.
    pub(super) fn lapsed_grant(&self) -> Option<&Grant> {
        self.grants.iter().find(|it| it.rules.period.is_some() && it.usable() < it.unheld)
    }

    /// As a request would find it now, with lapsed credit still in its balance.
    pub(crate) fn renewed(&self, now: Timestamp) -> Cow<'_, Self> {
        let mut account = Cow::Borrowed(self);
        while account.needs_renewal(now) {
            // An account that is damaged can pay nothing, so there is nothing more to show.
            if account.to_mut().renew_once(now, "").is_err() {
                return Cow::Borrowed(self);
            }
        }
        account
    }

    /// The most that a payment can take.
    pub(crate) fn available_at(&self, now: Timestamp) -> i64 {
        self.renewed(now).spendable_at(now)
    }

    /// Takes the step that fell due first, and gives its deposit if it has one.
    pub(super) fn renew_once(
        &mut self,
        now: Timestamp,
        request_id: &str,
    ) -> Result<Option<Posting>, Rejection> {
        let Some((key, renewal)) = self.advance(now) else { return Ok(None) };
        let (request, nothing) = (request(key, &renewal, request_id), ReadSet::default());
        let mut posting = Stamp::new(&request, now).decide(&nothing)?;
        let (mut account, earlier) = (Some(self.clone()), Earlier::new(&nothing, BTreeSet::new()));
        if let Err(why) = apply(&self.id, &mut account, &mut posting.keyed, &earlier) {
            return Err(Rejection::Damaged(format!("an allowance cannot be renewed: {why:?}")));
        }
        if let Some(renewed) = account {
            *self = renewed;
        }
        Ok(Some(posting))
    }

    fn advance(&mut self, now: Timestamp) -> Option<(Key, Renewal)> {
        let (zone, allowances) = (self.zone(), &mut self.details.allowances);
        let mut order = Vec::from_iter(allowances.iter().map(Allowance::due_at).zip(0..));
        order.sort();
        let (_, place) = *order.first()?;
        // Which allowance pays an overage depends on the order of their periods. Otherwise they have
        // nothing to do with each other, and each can give all its missed periods at once.
        let rival = order.get(1).filter(|_| self.details.overage > Minor::ZERO);
        let horizon = rival.map_or(now, |(due_at, _)| now.min(*due_at));

        let mut grants = self.grants.to_vec();
        let (gift, has_ended) = allowances.get_mut(place)?.advance(&mut grants, zone, horizon);
        if has_ended {
            allowances.remove(place);
        }
        self.grants = Grants::of(grants);

        // A renewal is never declined, so it gives only what the account can take.
        let (gift, rules) =
            gift.filter(|_| self.grants.of_periods() < Grants::MOST_FOR_A_RENEWAL)?;
        let fits = Minor::MAX.saturating_sub(self.balance.max(Minor::ZERO));
        let amount = gift.amount.min(fits).try_into().ok()?;
        let (account, currency) = (self.id.clone(), self.currency.clone());
        Some((gift.key, Renewal { account, amount, currency, rules, price: gift.price }))
    }
}
