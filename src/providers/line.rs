//! One line of an invoice, in the terms that all providers share, and what its price gives for it.

use serde::{Deserialize, Serialize};

use super::catalogue::ListedPrice;
use super::event::quoted;
use super::json::Json;
use super::sale::Item;
use crate::clock::Timestamp;
use crate::ledger::{Boundaries, Every, Instalments, Minor};

/// A year of days, with room to spare. A return reads the grants of them all.
const MOST_INSTALMENTS: u16 = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    OneOff,
    Recurring,
    /// It is billed after its period, and so is owed.
    Usage,
    /// The rest of a period, after a change or before the first billing day.
    Proration,
    /// The rest of a period that an earlier line has bought, and that a change gives back.
    Unused,
}

pub(super) struct Line {
    pub(super) role: Role,
    pub(super) price: Option<String>,
    pub(super) quantity: Minor,
    /// It cost nothing before discounts.
    pub(super) is_free: bool,
    /// Its part of the total that the source credits. It is never negative.
    pub(super) money: Minor,
    /// What it costs with tax, and that tax. Neither is ever negative.
    pub(super) total: Minor,
    pub(super) tax: Minor,
    pub(super) period: Option<Span>,
    /// Of unused time: the invoice that bought it, if the provider says.
    pub(super) bought_by: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    pub(super) starts_at: Timestamp,
    pub(super) ends_at: Timestamp,
}

/// What a line gives.
#[derive(Clone, Copy, Default)]
pub(super) struct Credits {
    pub(super) total: Minor,
    /// If it is for more than one `per`.
    pub(super) instalments: Option<Instalments>,
}

/// What a line's price and quantity give for each `per`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rate {
    each: Minor,
    per: Every,
}

impl Rate {
    pub(super) fn of(line: &Line, price: &ListedPrice) -> Option<Self> {
        let each = price.credits.times(line.quantity, Minor::clamped(1))?;
        Some(Self {
            each: if line.is_trial(Some(price)) { Minor::ZERO } else { each },
            per: price.per?,
        })
    }

    /// What it gives for the time of a prorated item.
    pub(crate) fn over(self, &Item { starts_at, ends_at, .. }: &Item) -> Option<Minor> {
        let (count, first) = prorated(self.each, self.per, Span { starts_at, ends_at });
        self.each.times(Minor::clamped(count - 1), Minor::clamped(1))?.checked_add(first)
    }
}

impl Span {
    pub(super) fn at(json: &Json<'_>, start: &str, end: &str) -> Option<Self> {
        let (starts_at, ends_at) = (json.time(start)?, json.time(end)?);
        (starts_at < ends_at).then_some(Self { starts_at, ends_at })
    }

    /// The one of the same length that follows it.
    pub(super) fn next(self) -> Self {
        let Self { starts_at, ends_at } = self;
        let months = Boundaries::in_utc(starts_at, Every::Month);
        let end = match months.last_by(ends_at) {
            count if months.nth(count) == ends_at => months.nth(2 * count),
            _ => ends_at.plus(ends_at.since(starts_at)),
        };
        Self { starts_at: ends_at, ends_at: end }
    }
}

impl Line {
    pub(super) fn is_trial(&self, price: Option<&ListedPrice>) -> bool {
        self.is_free && !price.is_some_and(|price| price.is_free)
    }

    /// `price` is what the settings list for it. An error says why an operator must judge it.
    pub(super) fn credits(&self, price: Option<&ListedPrice>) -> Result<Credits, String> {
        if self.is_trial(price) {
            return Ok(Credits::default());
        }
        let name = quoted(self.price.as_deref().ok_or("a line of it has no price")?);
        let price = price.ok_or_else(|| format!("its price {name} is not in `prices`"))?;
        let too_much =
            || format!("its price {name} comes to more credits than an account can have");
        let each = price.credits.times(self.quantity, Minor::clamped(1)).ok_or_else(too_much)?;
        let is_prorated = matches!(self.role, Role::Proration | Role::Unused);
        let (every, span) = match (price.per, self.period) {
            _ if each == Minor::ZERO => return Ok(Credits::default()),
            (None, _) if !is_prorated => return Ok(Credits { total: each, instalments: None }),
            (None, _) => return Err(format!("it prorates the price {name}, which has no `per`")),
            (Some(_), None) => {
                return Err(format!("its price {name} has a `per`, and its line no period"));
            }
            (Some(every), Some(span)) => (every, span),
        };
        let (count, first) = match is_prorated {
            true => prorated(each, every, span),
            false => (Boundaries::in_utc(span.starts_at, every).nearest_to(span.ends_at), each),
        };
        let count = u16::try_from(count).ok().filter(|it| (1..=MOST_INSTALMENTS).contains(it));
        let count = count.ok_or_else(|| {
            format!(
                "its period is not from 1 to {MOST_INSTALMENTS} times the `per` of its price {name}"
            )
        })?;
        let later = each.times(Minor::clamped(i64::from(count) - 1), Minor::clamped(1));
        let total = later.and_then(|later| later.checked_add(first)).ok_or_else(too_much)?;
        let instalments =
            (count > 1).then_some(Instalments { every, count, is_prorated, amount: each });
        Ok(Credits { total, instalments })
    }
}

/// How many `every` the span reaches into, counted back from its end, and what the first of them gives.
fn prorated(each: Minor, every: Every, Span { starts_at, ends_at }: Span) -> (i64, Minor) {
    let boundaries = Boundaries::in_utc(ends_at, every);
    let first = boundaries.last_by(starts_at);
    let (start, end) = (boundaries.nth(first), boundaries.nth(first + 1));
    let seconds_from = |at: Timestamp| Minor::clamped(end.seconds() - at.seconds());
    (-first, each.times(seconds_from(starts_at), seconds_from(start)).unwrap_or_default())
}
