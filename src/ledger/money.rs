//! Sums of money, as whole numbers of a currency's minor unit.

use std::fmt;
use std::ops::Neg;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::numeral::is_digits;
use crate::input::{FromJson, Invalid, limited};

/// A signed sum within ±[`Minor::MAX`]: a balance, or a change to one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub(crate) struct Minor(i64);

/// Leaves room for the product of two sums.
pub(crate) fn wide(sum: Minor) -> i128 {
    sum.get().into()
}

impl Minor {
    pub(crate) const ZERO: Self = Self(0);
    /// Small enough that a sum of three is still exact in JavaScript, and far from `i64`'s edge.
    pub(crate) const MAX: Self = Self(999_999_999_999_999);

    pub(crate) const fn get(self) -> i64 {
        self.0
    }

    pub(crate) fn abs(self) -> Self {
        self.max(-self)
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        Self::try_from(self.0.checked_add(other.0)?).ok()
    }

    pub(crate) fn checked_sub(self, other: Self) -> Option<Self> {
        self.checked_add(-other)
    }

    pub(crate) fn checked_sum(sums: impl IntoIterator<Item = Self>) -> Option<Self> {
        sums.into_iter().try_fold(Self::ZERO, Self::checked_add)
    }

    pub(crate) fn saturating_add(self, other: Self) -> Self {
        Self::clamped(self.0 + other.0)
    }

    pub(crate) fn saturating_sub(self, other: Self) -> Self {
        Self::clamped(self.0 - other.0)
    }

    pub(crate) fn clamped(units: i64) -> Self {
        Self(units.clamp(-Self::MAX.0, Self::MAX.0))
    }

    /// Multiplied by `part ÷ whole`, and rounded towards zero.
    pub(crate) fn times(self, part: Self, whole: Self) -> Option<Self> {
        let exact = (wide(self) * wide(part)).checked_div(wide(whole))?;
        Self::try_from(i64::try_from(exact).ok()?).ok()
    }
}

impl Neg for Minor {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl TryFrom<i64> for Minor {
    type Error = Invalid;

    fn try_from(units: i64) -> Result<Self, Invalid> {
        let in_range = (-Self::MAX.0..=Self::MAX.0).contains(&units);
        in_range.then_some(Self(units)).ok_or_else(too_large)
    }
}

fn too_large() -> Invalid {
    Invalid::new("must be at most 999999999999999 in size")
}

impl FromStr for Minor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if !is_digits(text.strip_prefix('-').unwrap_or(text)) {
            return Err(Invalid::new(
                "must be a whole number of minor units, in digits only: 1250 for 12.50",
            ));
        }
        text.parse::<i64>().map_err(|_| too_large())?.try_into()
    }
}

impl FromJson<'_> for Minor {
    /// Reads the digits as they were sent, so that `12.0` and `1e3` are refused and not rounded.
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        if json.get().starts_with('"') {
            return String::from_json(json)?.parse();
        }
        json.get().parse()
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A sum that a request asks to move: at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Minor")]
pub(crate) struct Amount(Minor);

impl Amount {
    pub(crate) fn minor(self) -> Minor {
        self.0
    }
}

impl TryFrom<Minor> for Amount {
    type Error = Invalid;

    fn try_from(sum: Minor) -> Result<Self, Invalid> {
        let positive = (sum > Minor::ZERO).then_some(Self(sum));
        positive.ok_or_else(|| Invalid::new("must be at least 1"))
    }
}

impl FromStr for Amount {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.parse::<Minor>()?.try_into()
    }
}

impl FromJson<'_> for Amount {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        Minor::from_json(json)?.try_into()
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

limited!(#[derive(Copy)] AmountOrZero(Minor) if not_negative);
limited!(#[derive(Copy)] SignedAmount(Minor) if not_zero);

fn not_negative(sum: &Minor) -> Result<(), Invalid> {
    if *sum < Minor::ZERO { Err(Invalid::new("must not be negative")) } else { Ok(()) }
}

fn not_zero(sum: &Minor) -> Result<(), Invalid> {
    if *sum == Minor::ZERO { Err(Invalid::new("must not be zero")) } else { Ok(()) }
}
