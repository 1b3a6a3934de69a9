//! What a deposit was sold for. It changes no balance. The revenue report values credit by it, and
//! top-ups tell a purchase from a gift.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::operations::Money;
use super::{AmountOrZero, Currency, Entry, Minor, Record, Terms, is_default};
use crate::clock::Timestamp;
use crate::input::{FromJson, Invalid, request};

request! {
    /// What the customer paid. It changes no balance, and is what `payonce revenue` goes by.
    #[schema(examples(json!({"amount": 1200, "currency": "USD", "tax": 200})))]
    pub(crate) struct NewPrice {
        /// It includes the tax.
        pub(crate) amount: AmountOrZero,
        pub(crate) currency: Currency,
        pub(crate) tax: Option<AmountOrZero>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Price {
    /// It includes the tax.
    pub(crate) amount: Minor,
    pub(crate) currency: Currency,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) tax: Minor,
}

/// The tax of a provider's payment, which an event showed only after its deposit was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LateTax {
    pub(crate) amount: Minor,
    /// It is booked then, so that a closed period never changes.
    pub(crate) learned_at: Timestamp,
}

impl Price {
    /// For sums that are worked out. Neither can be negative, nor the tax more than the amount.
    pub(crate) fn clamped(amount: Minor, tax: Minor, currency: &Currency) -> Self {
        let amount = amount.max(Minor::ZERO);
        Self { amount, currency: currency.clone(), tax: tax.clamp(Minor::ZERO, amount) }
    }

    /// Real money is worth its own amount. `None` for a unit of one's own.
    pub(super) fn at_face_value(amount: Minor, currency: &Currency) -> Option<Self> {
        currency.in_iso_units().map(|_| Self::clamped(amount, Minor::ZERO, currency))
    }

    /// So that a report has one row for a currency, whatever scale its accounts and providers count in.
    /// It keeps its scale if that would take rounding.
    pub(super) fn in_iso_units(self) -> Self {
        let converted = || {
            let currency = self.currency.in_iso_units().filter(|iso| *iso != self.currency)?;
            let exact = |sum| self.money(sum).exactly_in(&currency);
            Some(Self { amount: exact(self.amount)?, tax: exact(self.tax)?, currency })
        };
        converted().unwrap_or(self)
    }

    fn money(&self, amount: Minor) -> Money {
        Money { amount, currency: self.currency.clone() }
    }

    pub(crate) fn scaled(&self, scale: impl Fn(Minor) -> Minor) -> Self {
        Self::clamped(scale(self.amount), scale(self.tax), &self.currency)
    }

    /// `other` has the same currency.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        let amount = self.amount.saturating_add(other.amount);
        Self::clamped(amount, self.tax.saturating_add(other.tax), &self.currency)
    }

    pub(crate) fn less(&self, other: &Self) -> Self {
        self.plus(&Self { amount: -other.amount, tax: -other.tax, ..other.clone() })
    }

    pub(super) fn added_to(&self, terms: Terms) -> Terms {
        fn text(price: &Price) -> String {
            format!("{} {} {}", price.amount, price.currency.with_scale(), price.tax)
        }
        terms.with_shown("price", Some(text(self)), |it| it.details.price.as_deref().map(text))
    }
}

impl TryFrom<NewPrice> for Price {
    type Error = Invalid;

    fn try_from(NewPrice { amount, currency, tax }: NewPrice) -> Result<Self, Invalid> {
        let (amount, tax) = (amount.0, tax.map_or(Minor::ZERO, |tax| tax.0));
        if tax > amount {
            return Err(
                Invalid::new("must not be more than the price, which includes it").within("tax")
            );
        }
        if currency.in_iso_units().is_none() {
            return Err(Invalid::new("must be real money, such as USD").within("currency"));
        }
        Ok(Self { amount, currency, tax })
    }
}

impl FromJson<'_> for Price {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        NewPrice::from_json(json)?.try_into()
    }
}

impl fmt::Display for Price {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.money(self.amount))?;
        if self.tax != Minor::ZERO {
            write!(f, " with {} of tax", self.currency.in_major_units(self.tax.get()))?;
        }
        Ok(())
    }
}

impl Entry {
    pub(crate) fn priced(mut self, price: Option<&Price>) -> Self {
        self.details.price = price.cloned().map(Box::new);
        self
    }
}

impl Record {
    pub(crate) fn provider_tax(&self) -> Option<Minor> {
        self.entry.details.provider_tax.or(self.progress.details.late_tax.map(|tax| tax.amount))
    }

    /// With any tax that was learned later.
    pub(crate) fn price(&self) -> Option<Price> {
        let price = self.entry.details.price.as_deref()?;
        let paid = self.entry.provider.as_ref().and_then(|said| said.amount);
        let late = self.progress.details.late_tax.zip(paid);
        let tax = late.and_then(|(tax, paid)| tax.amount.times(price.amount, paid));
        Some(Price::clamped(price.amount, tax.unwrap_or(price.tax), &price.currency))
    }
}
