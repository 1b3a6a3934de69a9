//! What a payment provider said, in its own units.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Rejection;
use crate::clock::Timestamp;
use crate::ledger::{Account, Currency, Entry, Minor, ProviderDetails, Terms};

/// A sum at the scale that its provider counts in, which need not be ISO 4217's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Money {
    pub(crate) amount: Minor,
    pub(crate) currency: Currency,
}

impl Money {
    /// What the provider reported when `entry` was written.
    pub(crate) fn reported_in(entry: &Entry) -> Option<Self> {
        let provider = entry.provider.as_ref()?;
        Some(Self { amount: provider.amount?, currency: provider.currency.clone()? })
    }

    /// Another sum in the same currency and scale.
    pub(crate) fn part(&self, amount: Minor) -> Self {
        Self { amount, currency: self.currency.clone() }
    }

    /// The same money at the scale of `currency`. Nothing is rounded or exchanged.
    pub(crate) fn exactly_in(&self, currency: &Currency) -> Option<Minor> {
        let scaled = currency.parse_major_units(&self.currency.in_major_units(self.amount.get()));
        scaled.ok().filter(|_| self.currency.code() == currency.code())
    }

    pub(crate) fn in_units_of(&self, account: &Account) -> Result<Minor, Rejection> {
        let Account { id, currency, .. } = account;
        self.exactly_in(currency).ok_or_else(|| {
            Rejection::NotApplicable(format!(
                "{self} has no exact equal in {currency}, the currency of the account `{id}`"
            ))
        })
    }

    pub(crate) fn added_to(&self, terms: Terms) -> Terms {
        terms
            .with("provider_amount", self.amount)
            .with("provider_currency", self.currency.with_scale())
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.currency.in_major_units(self.amount.get()), self.currency.code())
    }
}

/// The provider's object that an event is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ProviderReport {
    pub(crate) id: String,
    /// In no fingerprint, since the events about one object each have their own.
    pub(crate) occurred_at: Option<Timestamp>,
}

impl ProviderReport {
    pub(super) fn added_to(&self, entry: Entry, money: Option<&Money>) -> Entry {
        let provider = ProviderDetails {
            id: self.id.clone(),
            amount: money.map(|money| money.amount),
            currency: money.map(|money| money.currency.clone()),
            occurred_at: self.occurred_at,
        };
        Entry { provider: Some(provider), ..entry }
    }
}
