//! Rows that a spreadsheet or an export has made, and that are no accounts. An account is permanent, so
//! these are refused unless the file is to be taken as written.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::Fault;
use super::sheet::Row;
use crate::ledger::numeral::is_digits;

const OR_AS_WRITTEN: &str = "or pass --as-written if it is an account";
const TOTAL_LABELS: [&str; 17] = [
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "grand total",
    "gesamt",
    "gesamtergebnis",
    "summe",
    "ergebnis",
    "somme",
    "suma",
    "totaal",
    "totale",
    "totalt",
    "razem",
    "toplam",
];
const NO_VALUES: [&str; 8] = ["na", "null", "none", "nil", "nan", "undefined", "true", "false"];
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Takes them out of `rows`.
pub(super) fn refuse(rows: &mut Vec<Row>) -> Vec<Fault> {
    let mut faults = Vec::new();
    let totals = lines_of_totals(rows);
    rows.retain(|Row { line, opening }| {
        let id = opening.account.as_str();
        let (kind, cause) = if totals.contains(line) {
            ("totals", format!("`{id}` looks like a row of totals; delete it, {OR_AS_WRITTEN}"))
        } else if let Some((what, advice)) = accident_in(id) {
            (what, format!("the account `{id}` looks like {what}; {advice}, {OR_AS_WRITTEN}"))
        } else {
            return true;
        };
        faults.push(Fault::new(*line, kind, cause));
        false
    });
    faults
}

/// What the id looks like, and what to do about that.
fn accident_in(id: &str) -> Option<(&'static str, &'static str)> {
    const AS_TEXT: &str = "format the column as text, and export it again";
    let id = id.to_ascii_lowercase();
    // An id in hex can be digits around an `e`, but has neither a sign nor a point.
    let is_rounded = id.contains(['+', '.'])
        && id.split_once('e').is_some_and(|(digits, exponent)| {
            is_digits(&digits.replacen('.', "", 1)) && is_digits(exponent.trim_start_matches('+'))
        });
    let has_gained_decimals = id
        .split_once('.')
        .is_some_and(|(whole, decimals)| is_digits(whole) && ["0", "00"].contains(&decimals));
    let is_a_day = |text: &str| text.len() <= 2 && is_digits(text);
    let is_a_date = match Vec::from_iter(id.split('-'))[..] {
        [day, month] | [month, day] if MONTHS.contains(&month) => is_a_day(day),
        [day, month, year] => is_a_day(day) && MONTHS.contains(&month) && is_digits(year),
        _ => false,
    };
    if NO_VALUES.contains(&&*id) {
        Some(("a missing value", "fill in its id"))
    } else if is_rounded || has_gained_decimals {
        Some(("an id that was taken for a number", AS_TEXT))
    } else {
        is_a_date.then_some(("an id that was taken for a date", AS_TEXT))
    }
}

pub(super) fn is_label_of_totals(cell: &str) -> bool {
    let name = cell.trim_end_matches([':', '.']);
    TOTAL_LABELS.iter().any(|label| label.eq_ignore_ascii_case(name))
}

/// Imported as accounts, they would double the money in the ledger. They are:
///
/// - a row with a known label. On top of its currency's accounts, it must also be their sum;
/// - a currency's last row, if its id is a word and its balance is the sum of those above it.
fn lines_of_totals(rows: &[Row]) -> BTreeSet<usize> {
    let is_labelled = |row: &Row| is_label_of_totals(row.opening.account.as_str());
    let last_account = rows.iter().rfind(|row| !is_labelled(row)).map(|row| row.line);
    let (mut lines, mut columns) = (BTreeSet::new(), BTreeMap::<_, Column>::new());
    for row @ Row { line, opening } in rows {
        let is_first = !columns.contains_key(&opening.currency.to_string());
        let column = columns.entry(opening.currency.to_string()).or_default();
        if is_labelled(row) && !(is_first && Some(*line) < last_account) {
            lines.insert(*line);
            continue;
        }
        let balance = i128::from(opening.balance.get());
        if is_labelled(row) && balance != 0 {
            column.label_on_top = Some((*line, balance));
        }
        let id = opening.account.as_str();
        let is_a_word = id.chars().all(|it| it.is_ascii_alphabetic() || "-_.:".contains(it));
        column.sum_on_line =
            (is_a_word && column.terms >= 2 && balance != 0 && balance == column.sum)
                .then_some(*line);
        column.sum += balance;
        column.terms += usize::from(balance != 0);
    }
    for Column { sum, sum_on_line, label_on_top, .. } in columns.into_values() {
        let sum_on_top = label_on_top.filter(|(_, balance)| sum == 2 * balance);
        lines.extend(sum_on_top.map(|(line, _)| line).or(sum_on_line));
    }
    lines
}

/// The balances of one currency so far.
#[derive(Default)]
struct Column {
    sum: i128,
    terms: usize,
    /// The last row, if it is the sum of those above it.
    sum_on_line: Option<usize>,
    /// The first row and its balance, if it has a known label.
    label_on_top: Option<(usize, i128)>,
}
