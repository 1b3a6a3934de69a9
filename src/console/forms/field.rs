//! The fields of a form, and reading what was typed into them.

use std::str::FromStr;

use crate::console::amount;
use crate::console::values::Values;
use crate::inbox::operator;
use crate::input::{Invalid, refuse_nul};
use crate::ledger::{Amount, AmountOrZero, Currency, Minor, Priority};

/// Every form ends with it. It becomes the record's description.
pub(super) const REASON: &str = "reason";

#[derive(Clone)]
pub(super) struct Field {
    /// An error is shown beside the field that it names. So where the operation checks the
    /// value, this must be the API's name for it.
    pub(super) name: String,
    pub(super) label: String,
    pub(super) hint: String,
    pub(super) control: Control,
    pub(super) initial: String,
    pub(super) is_optional: bool,
}

#[derive(Clone)]
pub(super) enum Control {
    Text,
    Amount {
        /// Empty if it is not known.
        unit: String,
        /// A phone's number pad may have no minus sign.
        is_signed: bool,
    },
    /// It always sends its initial value.
    Hidden,
    Date,
    Tick,
    /// Each as its value and its words.
    Choice(&'static [(&'static str, &'static str)]),
}

impl Field {
    pub(super) fn new(name: impl ToString, label: impl ToString, control: Control) -> Self {
        let (name, label) = (name.to_string(), label.to_string());
        let (hint, initial) = (String::new(), String::new());
        Self { name, label, hint, control, initial, is_optional: false }
    }

    pub(super) fn amount(name: impl ToString, label: impl ToString, currency: &Currency) -> Self {
        Self::amount_in(name, label, currency.code())
    }

    pub(super) fn amount_in(name: impl ToString, label: impl ToString, unit: &str) -> Self {
        Self::new(name, label, Control::Amount { unit: unit.to_owned(), is_signed: false })
    }

    pub(super) fn priority(name: &str, initial: Priority) -> Self {
        Self::new(name, "Priority", Control::Text)
            .hinting("From 0 to 100. Of several grants, the lowest is spent first.")
            .starting_as(initial)
    }

    pub(super) fn signed_if(mut self, may_be_negative: bool) -> Self {
        if let Control::Amount { is_signed, .. } = &mut self.control {
            *is_signed = may_be_negative;
        }
        self
    }

    pub(super) fn hinting(self, hint: impl ToString) -> Self {
        Self { hint: hint.to_string(), ..self }
    }

    pub(super) fn starting_as(self, initial: impl ToString) -> Self {
        Self { initial: initial.to_string(), ..self }
    }

    pub(super) fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

pub(super) fn required<T>(value: Option<T>, name: &str) -> Result<T, Invalid> {
    value.ok_or_else(|| Invalid::missing(name))
}

impl Values {
    pub(super) fn required<T: FromStr<Err = Invalid>>(&self, name: &str) -> Result<T, Invalid> {
        required(self.optional(name)?, name)
    }

    pub(super) fn sum(&self, name: &str, currency: &Currency) -> Result<Option<Minor>, Invalid> {
        self.read(name, |text| amount::read(text, currency))
    }

    pub(super) fn amount(&self, name: &str, currency: &Currency) -> Result<Amount, Invalid> {
        let positive = Amount::try_from(required(self.sum(name, currency)?, name)?);
        positive.map_err(|_| Invalid::new("must be more than zero").within(name))
    }

    pub(super) fn amount_or_zero(
        &self,
        name: &str,
        currency: &Currency,
    ) -> Result<Option<AmountOrZero>, Invalid> {
        self.read(name, |text| AmountOrZero::new(amount::read(text, currency)?))
    }

    pub(super) fn reason(&self) -> Result<String, Invalid> {
        let reason =
            self.read(REASON, |text| refuse_nul(text).and_then(|()| operator::reason(text)));
        required(reason?, REASON)
    }
}
