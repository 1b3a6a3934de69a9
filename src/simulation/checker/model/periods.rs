//! When an allowance's periods end: that part of `docs/credit.md`, written a second time. It counts
//! boundaries one by one, where the product estimates.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::simulation::history::{Every, Terms};

/// Boundary 0 is `starts_at`. Times are in microseconds.
fn boundary(terms: &Terms, zone: &str, number: i64) -> i64 {
    let span = match terms.every {
        Every::Day => number.days(),
        Every::Week => number.weeks(),
        Every::Month => number.months(),
        Every::Year => number.years(),
    };
    let start = Timestamp::from_microsecond(terms.starts_at).unwrap();
    (&start.to_zoned(TimeZone::get(zone).unwrap()) + span).timestamp().as_microsecond()
}

/// Each boundary from `starts_at` on, after the one before it.
fn periods(terms: &Terms, zone: &str) -> impl Iterator<Item = (i64, i64)> {
    let first = boundary(terms, zone, -1);
    (0..).scan(first, move |before, number| {
        let end = boundary(terms, zone, number);
        Some((std::mem::replace(before, end), end))
    })
}

/// Of the period in which an allowance is first set, however little is left of that.
pub(super) fn end_of_first(terms: &Terms, zone: &str, now: i64) -> i64 {
    periods(terms, zone).find(|(_, end)| *end > now).unwrap().1
}

/// Of a period that begins at `start`: the first boundary that is at least half a period later.
pub(super) fn end_of_next(terms: &Terms, zone: &str, start: i64) -> i64 {
    periods(terms, zone).find(|(before, end)| 2 * (end - start) >= end - before).unwrap().1
}
