//! What an event says of money that was collected.
//!
//! A parked event is stored in its `serde` form, so these names are permanent.

use serde::{Deserialize, Serialize};

use super::line::Rate;
use crate::clock::Timestamp;
use crate::ledger::operations::Money;
use crate::ledger::{Amount, GrantRequest, Minor, PaidPeriod, Price, is_default};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sale {
    pub(crate) collected: Money,
    pub(crate) credit: Credit,
    /// It comes from the source's settings, which may change, and so is in no fingerprint.
    pub(crate) grant: Option<GrantRequest>,
    #[serde(default)]
    pub(crate) details: SaleDetails,
}

impl Sale {
    /// What the buyer paid for the credit, if its fact shows this tax.
    pub(crate) fn cost(&self, tax: Option<Minor>) -> Price {
        let Self { collected, details, .. } = self;
        let amount = details.price.unwrap_or(collected.amount);
        let whole = || Price::clamped(amount, tax.unwrap_or_default(), &collected.currency);
        details.cost.clone().unwrap_or_else(whole)
    }
}

/// What only some events say of a payment.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SaleDetails {
    /// What an account in the seller's currency gets, if the buyer paid in another.
    pub(crate) converted: Option<Money>,
    /// What was collected, less a tip or a fee that the buyer bore.
    pub(crate) price: Option<Minor>,
    /// What was authorised beside what was collected.
    pub(crate) uncaptured: Minor,
    /// An invoice that it pays, and that has events of its own.
    pub(crate) pays_invoice: Option<String>,
    /// The event is the invoice's own, which alone knows its period.
    pub(crate) is_invoice: bool,
    /// The account's amount is shared among these, in proportion to theirs.
    pub(crate) lots: Vec<Lot>,
    pub(crate) items: Vec<Item>,
    /// What was paid beside `collected`: with unused time, or from a balance at the provider.
    pub(crate) paid_otherwise: Minor,
    /// Of a bill: what the lines that give credit come to.
    pub(crate) cost: Option<Price>,
}

/// A part of a sale that gets a deposit of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lot {
    pub(crate) amount: Minor,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) prices: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) cost: Option<Price>,
    /// Without one it is cash, or the sale's grant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) period: Option<PaidPeriod>,
}

/// Time of a subscription, as one line buys it and a later one may give it back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
    /// Its subscription, price, quantity and end, which both lines have.
    pub(crate) name: String,
    pub(crate) price: String,
    pub(crate) starts_at: Timestamp,
    pub(crate) ends_at: Timestamp,
    /// By the settings of the day on which it was read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rate: Option<Rate>,
}

/// What the account gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Credit {
    /// All that was collected.
    Whole,
    /// This much of it, in the provider's units.
    Part(Amount),
    /// This much in the account's own units, whatever was collected.
    Named(Amount),
    /// It only pays what was owed.
    Nothing,
}
