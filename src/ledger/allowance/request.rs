//! An allowance as a client sets it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::clock::Timestamp;
use crate::input::{Invalid, is_made_of, request};
use crate::ledger::{
    Amount, AmountOrZero, Every, Instant, Label, Minor, NewPrice, Price, Priority, is_default,
};

const MOST_PERIODS_CARRIED: i64 = 12;

request! {
    /// Gives a grant in each period. More of `amount` is given at once, and any other change starts
    /// with the next period.
    #[schema(examples(json!({"amount": 1000, "every": "month", "rollover": 500})))]
    pub(crate) struct NewAllowance {
        pub(crate) amount: Amount,
        pub(crate) every: Every,
        /// Periods are counted from this, in the account's time zone. By default it stays as it is, and
        /// for a new allowance it is now.
        pub(crate) starts_at: Option<Instant>,
        /// No period begins at or after this.
        pub(crate) until: Option<Instant>,
        /// The most that is carried over: 0 by default, and at most 12 times `amount`.
        pub(crate) rollover: Option<AmountOrZero>,
        pub(crate) priority: Priority = Priority::default(),
        /// Of each period.
        #[schema(value_type = Option<NewPrice>)]
        pub(crate) price: Option<Price>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AllowanceTerms {
    pub(crate) amount: Amount,
    pub(crate) every: Every,
    pub(crate) starts_at: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rollover: Minor,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) priority: Priority,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) price: Option<Price>,
}

impl NewAllowance {
    pub(crate) fn check(&self) -> Result<(), Invalid> {
        let AllowanceTerms { amount, starts_at, until, rollover, .. } =
            self.terms(Timestamp::EPOCH);
        if rollover.get() > amount.minor().get() * MOST_PERIODS_CARRIED {
            let cause = format!("must be at most {MOST_PERIODS_CARRIED} times `amount`");
            return Err(Invalid::new(cause).within("rollover"));
        }
        if until.is_some_and(|until| until <= starts_at) {
            return Err(Invalid::new("must be after `starts_at`").within("until"));
        }
        Ok(())
    }

    pub(in crate::ledger) fn terms(&self, default_start: Timestamp) -> AllowanceTerms {
        AllowanceTerms {
            amount: self.amount,
            every: self.every,
            starts_at: self.starts_at.map_or(default_start, |Instant(at)| at),
            until: self.until.map(|Instant(at)| at),
            rollover: self.rollover.map_or(Minor::ZERO, |most| most.0),
            priority: self.priority,
            price: self.price.clone(),
        }
    }
}

/// It is a part of a path, and the label of each period's grant.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct AllowanceName(Label);

impl AllowanceName {
    pub(super) fn label(&self) -> Label {
        self.0.clone()
    }
}

impl FromStr for AllowanceName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && is_made_of(text, Label::MAX_CHARS, b"_.:-");
        text.parse().ok().filter(|_| is_plain).map(Self).ok_or_else(|| {
            Invalid::new("must be a letter or digit, then up to 39 letters, digits or _ . : -")
        })
    }
}

impl fmt::Display for AllowanceName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
