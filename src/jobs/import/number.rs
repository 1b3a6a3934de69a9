//! Reads a sum of money as a spreadsheet shows it: exactly, or not at all.
//!
//! Each number is read by itself, under both decimal marks. What other lines look like is never
//! taken as a hint, since files get pasted together from several sources.

use std::str::FromStr;

use crate::input::Invalid;
use crate::ledger::numeral::{is_digits, undress, with_mark};
use crate::ledger::{Currency, Minor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DecimalMark {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text {
            "." => Ok(Self::Point),
            "," => Ok(Self::Comma),
            _ => Err(Invalid::new("must be . or ,")),
        }
    }
}

/// `mark` decides only where a number can be read in two ways.
pub(super) fn read(
    text: &str,
    currency: &Currency,
    mark: Option<DecimalMark>,
) -> Result<Minor, Invalid> {
    // A spreadsheet puts an apostrophe before a minus, so that the cell is not taken for a formula.
    let (is_negative, digits) = undress(text.strip_prefix('\'').unwrap_or(text), currency);
    // Its accounting format shows zero as a dash.
    if digits.is_empty() && text.contains('-') {
        return Ok(Minor::ZERO);
    }
    let plain = match (with_mark(digits, '.'), with_mark(digits, ','), mark) {
        (Some(plain), None, _) | (None, Some(plain), _) => plain,
        (Some(plain), Some(other), _) if plain == other => plain,
        (Some(plain), Some(_), Some(DecimalMark::Point))
        | (Some(_), Some(plain), Some(DecimalMark::Comma)) => plain,
        (Some(by_point), Some(by_comma), None) => {
            return Err(ambiguous([by_point, by_comma], currency));
        }
        (None, None, _) => {
            let (digits, decimals) = scientific(digits).ok_or_else(|| {
                let advice = "write it like 1234.50, 1.234,50 or -70";
                Invalid::new(format!("is not a sum in {currency}; {advice}"))
            })?;
            written_out(&digits, decimals, currency)?
        }
    };
    let size = currency.parse_major_units(&plain).map_err(|invalid| {
        if has_excess_decimals(&plain, currency) {
            return Invalid::new(format!("{invalid}; round it in the file"));
        }
        let largest = currency.in_major_units(Minor::MAX.get());
        Invalid::new(format!("is too large: a balance in {currency} stays within ±{largest}"))
    })?;
    Ok(if is_negative { -size } else { size })
}

fn has_excess_decimals(plain: &str, currency: &Currency) -> bool {
    let fraction = plain.split_once('.').map_or("", |(_, fraction)| fraction);
    fraction.trim_end_matches('0').len() > currency.scale().into()
}

/// A number is refused even if one reading has more decimals than its currency, since that reading
/// may be a sum that nobody rounded.
fn ambiguous(readings: [String; 2], currency: &Currency) -> Invalid {
    let [by_point, by_comma] = readings.map(|plain| {
        if has_excess_decimals(&plain, currency) {
            return format!("{plain} (more decimals than {currency} has)");
        }
        plain
    });
    Invalid::new(format!(
        "can be read in two ways; pass `--decimal-mark .` for {by_point} or `--decimal-mark ,` \
         for {by_comma}"
    ))
}

/// `1.2345E+03` as all its digits, and how many of them are decimals: `12345` and 1.
fn scientific(text: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = text.split_once(['e', 'E'])?;
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let decimals = i64::try_from(fraction.len()).ok()? - i64::from(exponent.parse::<i8>().ok()?);
    (whole.len() == 1 && is_digits(&digits)).then_some((digits, decimals))
}

/// Spreadsheets round what they show with an exponent, so its digits must reach the minor unit.
fn written_out(digits: &str, decimals: i64, currency: &Currency) -> Result<String, Invalid> {
    let decimals = usize::try_from(decimals).ok().filter(|&count| count >= currency.scale().into());
    let decimals = decimals.ok_or_else(|| {
        Invalid::new(
            "is in scientific notation, and may have lost digits; format the column as a number, \
             and save the file again",
        )
    })?;
    let padded = "0".repeat(decimals.saturating_sub(digits.len()) + 1) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - decimals);
    Ok(format!("{whole}.{fraction}0"))
}
