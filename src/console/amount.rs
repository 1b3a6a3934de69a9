//! Sums as the console shows and reads them: in major units, at the account's scale.

use crate::input::Invalid;
use crate::ledger::numeral::{undress, with_mark};
use crate::ledger::{Currency, Minor};

const GROUP_DIGITS: usize = 3;

/// `−1,234.50`
pub(super) fn figure(minor: impl Into<i128>, currency: &Currency) -> String {
    let minor = minor.into();
    let plain = currency.in_major_units(minor.saturating_abs());
    let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
    let mut text = String::from(if minor < 0 { "−" } else { "" });
    for (place, digit) in whole.chars().enumerate() {
        if place > 0 && (whole.len() - place).is_multiple_of(GROUP_DIGITS) {
            text.push(',');
        }
        text.push(digit);
    }
    text + fraction
}

/// `−1,234.50 USD`
pub(super) fn shown(minor: impl Into<i128>, currency: &Currency) -> String {
    format!("{} {}", figure(minor, currency), currency.code())
}

/// `+1,234.50 USD`
pub(super) fn signed(minor: impl Into<i128>, currency: &Currency) -> String {
    let minor = minor.into();
    format!("{}{}", if minor > 0 { "+" } else { "" }, shown(minor, currency))
}

/// Reads what a person typed, with either decimal mark: exactly, or not at all.
pub(super) fn read(text: &str, currency: &Currency) -> Result<Minor, Invalid> {
    let (is_negative, digits) = undress(text.trim(), currency);
    let plain = match (with_mark(digits, '.'), with_mark(digits, ',')) {
        (Some(plain), None) | (None, Some(plain)) => plain,
        (Some(plain), Some(other)) if plain == other => plain,
        // The console itself writes `1,200 JPY` and `1.234 KWD`, and must take what it shows.
        (Some(plain), Some(_))
            if currency
                .parse_major_units(&plain)
                .is_ok_and(|it| figure(it.get(), currency) == digits) =>
        {
            plain
        }
        (Some(by_point), Some(by_comma)) => return Err(ambiguous(by_point, by_comma, currency)),
        (None, None) => {
            let example = currency.in_major_units(25 * 10_i128.pow(currency.scale().into()));
            let code = currency.code();
            return Err(Invalid::new(format!("must be a sum in {code}, such as {example}")));
        }
    };
    let size = currency.parse_major_units(&plain).map_err(|_| unfit(&plain, currency))?;
    Ok(if is_negative { -size } else { size })
}

/// A sum such as `1,234` is refused even where the currency allows only one reading. The person
/// may have meant the other, and the two differ by a factor of a thousand.
fn ambiguous(by_point: String, by_comma: String, currency: &Currency) -> Invalid {
    let (whole, fraction) =
        if by_point.contains('.') { (by_comma, by_point) } else { (by_point, by_comma) };
    let smaller = currency.parse_major_units(&fraction).ok();
    let smaller = smaller.map(|sum| format!(" or {}", currency.in_major_units(sum.get())));
    let choices = whole + &smaller.unwrap_or_default();
    Invalid::new(format!("can be read in two ways; type {choices} if that is what you mean"))
}

fn unfit(plain: &str, currency: &Currency) -> Invalid {
    let decimals = plain.split_once('.').map_or("", |(_, it)| it).trim_end_matches('0').len();
    Invalid::new(match currency.scale() {
        0 if decimals > 0 => format!("must be a whole number of {}", currency.code()),
        scale if decimals > scale.into() => format!("must have at most {scale} decimals"),
        _ => format!("must be at most {}", shown(Minor::MAX.get(), currency)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(text: &str, currency: &str) -> Result<i64, String> {
        read(text, &currency.parse().unwrap()).map(Minor::get).map_err(|why| why.cause)
    }

    #[test]
    fn a_sum_is_shown_at_its_scale_in_groups_of_three() {
        for (minor, currency, text) in [
            (0, "USD", "0.00 USD"),
            (-5, "USD", "−0.05 USD"),
            (123_456, "USD", "1,234.56 USD"),
            (123_456, "JPY", "123,456 JPY"),
            (1_234_567, "CREDIT/6", "1.234567 CREDIT"),
            (Minor::MAX.get(), "USD", "9,999,999,999,999.99 USD"),
        ] {
            assert_eq!(shown(minor, &currency.parse().unwrap()), text);
        }
    }

    #[test]
    fn a_sum_with_one_reading_is_read_exactly() {
        for (text, currency, minor) in [
            ("12", "USD", 1_200),
            (" 12.5 ", "USD", 1_250),
            ("12,50", "EUR", 1_250),
            ("$1,234.50", "USD", 123_450),
            ("1.234,50", "EUR", 123_450),
            ("−1,234.56 USD", "USD", -123_456),
            ("1234", "JPY", 1_234),
            ("1,200", "JPY", 1_200),
            ("1,000 CREDIT", "CREDIT/0", 1_000),
            ("1.234", "KWD", 1_234),
            ("0.001", "CREDIT/6", 1_000),
        ] {
            assert_eq!(typed(text, currency), Ok(minor), "{text}");
        }
    }

    #[test]
    fn any_other_is_refused_with_its_cause() {
        for (text, currency, cause) in [
            ("1,234", "USD", "two ways; type 1234 if"),
            ("1.230", "USD", "two ways; type 1230 or 1.23 if"),
            ("1,234", "KWD", "two ways; type 1234 or 1.234 if"),
            ("1.234", "CREDIT/6", "two ways; type 1234 or 1.234000 if"),
            ("12.3456", "USD", "at most 2 decimals"),
            ("1.200", "JPY", "two ways; type 1200 if"),
            ("1.5", "JPY", "a whole number of JPY"),
            ("1e3", "USD", "such as 25.00"),
            ("12 EUR", "USD", "a sum in USD"),
            ("", "USD", "a sum in USD"),
            ("10000000000000", "USD", "at most 9,999,999,999,999.99 USD"),
        ] {
            let refused = typed(text, currency).unwrap_err();
            assert!(refused.contains(cause), "{text}: {refused}");
        }
    }
}
