//! The unit that an account counts in.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;
use serde_with::DeserializeFromStr;

use super::Minor;
use super::numeral::is_digits;
use crate::input::{Invalid, Text};

const CODE_LETTERS: RangeInclusive<usize> = 3..=16;

/// A code and the number of decimals in its minor unit. It is stored with its scale, so that a
/// later change to ISO 4217 cannot change what a stored amount means.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, DeserializeFromStr)]
#[serde(into = "String")]
pub(crate) struct Currency {
    code: String,
    scale: u8,
}

impl Currency {
    pub(crate) fn code(&self) -> &str {
        &self.code
    }

    pub(crate) fn scale(&self) -> u8 {
        self.scale
    }

    /// `USD` for `USD/6`. `None` for a unit of one's own.
    pub(crate) fn in_iso_units(&self) -> Option<Self> {
        iso_scale(&self.code).map(|scale| Self { code: self.code.clone(), scale })
    }

    /// `USD/2`, where `Display` gives `USD`.
    pub(crate) fn with_scale(&self) -> String {
        format!("{}/{}", self.code, self.scale)
    }

    /// `-12.50` for -1250 cents.
    pub(crate) fn in_major_units(&self, minor: impl Into<i128>) -> String {
        let minor: i128 = minor.into();
        let sign = if minor < 0 { "-" } else { "" };
        let unit = 10_u128.pow(self.scale.into());
        let (whole, fraction) = (minor.unsigned_abs() / unit, minor.unsigned_abs() % unit);
        match usize::from(self.scale) {
            0 => format!("{sign}{whole}"),
            decimals => format!("{sign}{whole}.{fraction:0decimals$}"),
        }
    }

    /// Reads `-12.5` as -1250 cents, exactly or not at all. Zeros past the scale lose nothing.
    pub(crate) fn parse_major_units(&self, text: &str) -> Result<Minor, Invalid> {
        let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        if !is_digits(whole) || !is_digits(fraction) {
            return Err(Invalid::new("must be a decimal number such as 12.50"));
        }
        let (fraction, decimals) = (fraction.trim_end_matches('0'), usize::from(self.scale));
        if fraction.len() > decimals {
            return Err(Invalid::new(format!("has more decimals than the {decimals} of {self}")));
        }
        format!("{sign}{whole}{fraction:0<decimals$}").parse()
    }
}

fn iso_scale(code: &str) -> Option<u8> {
    iso_currency::Currency::from_code(code)?.exponent()?.try_into().ok()
}

impl FromStr for Currency {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (code, scale) = text.split_once('/').map_or((text, None), |(c, s)| (c, Some(s)));
        if !CODE_LETTERS.contains(&code.len()) || !code.bytes().all(|b| b.is_ascii_alphabetic()) {
            return Err(Invalid::new(
                "must be a code of 3 to 16 letters, such as USD, or CODE/SCALE, such as CREDIT/0",
            ));
        }
        let code = code.to_ascii_uppercase();
        let scale = match scale.map(str::as_bytes) {
            Some(&[digit @ b'0'..=b'9']) => digit - b'0',
            Some(_) => return Err(Invalid::new("must have a scale from 0 to 9 after the /")),
            None => iso_scale(&code).ok_or_else(|| {
                Invalid::new(
                    "is not an ISO 4217 code with a minor unit; write a unit of your own as \
                     CODE/SCALE, such as CREDIT/0",
                )
            })?,
        };
        Ok(Self { code, scale })
    }
}

impl Text for Currency {}

impl From<Currency> for String {
    fn from(currency: Currency) -> Self {
        currency.with_scale()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if iso_scale(&self.code) == Some(self.scale) {
            return f.write_str(&self.code);
        }
        f.write_str(&self.with_scale())
    }
}
