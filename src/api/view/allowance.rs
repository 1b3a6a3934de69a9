//! Allowances, as they appear on accounts and in their changes.

use serde::Serialize;
use utoipa::ToSchema;

use super::PriceView;
use crate::ledger::{AllowanceName, AllowanceTerms, Amount, Every, Minor, Priority, Schedule};

/// Gives a grant in each period.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Allowance)]
pub(crate) struct AllowanceView {
    name: AllowanceName,
    #[serde(flatten)]
    terms: TermsView,
    /// When its next period begins. Null if none will.
    #[schema(required, format = DateTime)]
    renews_at: Option<String>,
}

/// As they were last set. The current period may have begun on others.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = AllowanceTerms)]
pub(super) struct TermsView {
    #[schema(value_type = Minor)]
    amount: Amount,
    every: Every,
    #[schema(format = DateTime)]
    starts_at: String,
    /// No period begins at or after this. Removing the allowance sets it.
    #[schema(required, format = DateTime)]
    until: Option<String>,
    rollover: Minor,
    priority: Priority,
    /// Of each period.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    price: Option<PriceView>,
}

impl From<&Schedule> for AllowanceView {
    fn from(schedule: &Schedule) -> Self {
        let renews_at = schedule.renews_at().map(|at| at.to_string());
        Self { name: schedule.name.clone(), terms: (&schedule.terms).into(), renews_at }
    }
}

impl From<&AllowanceTerms> for TermsView {
    fn from(terms: &AllowanceTerms) -> Self {
        let AllowanceTerms { amount, every, starts_at, until, rollover, priority, price } =
            terms.clone();
        let (starts_at, until) = (starts_at.to_string(), until.map(|at| at.to_string()));
        Self { amount, every, starts_at, until, rollover, priority, price: price.map(Into::into) }
    }
}
