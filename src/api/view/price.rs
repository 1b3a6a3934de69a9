//! Prices, as they appear on deposits and allowances.

use serde::Serialize;
use utoipa::ToSchema;

use crate::ledger::{Currency, Minor, Price};

/// What the customer paid for it.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Price)]
pub(super) struct PriceView {
    /// It includes the tax.
    amount: Minor,
    #[schema(value_type = Currency)]
    currency: String,
    tax: Minor,
}

impl From<Price> for PriceView {
    fn from(Price { amount, currency, tax }: Price) -> Self {
        Self { amount, currency: currency.to_string(), tax }
    }
}
