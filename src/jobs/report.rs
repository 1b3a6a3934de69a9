//! The report of a period: opening balances, movements by kind, and closing balances.
//!
//! Every figure is a sum of records, whose money never changes, so a period that has ended always
//! gives the same ones. Accounts are added up one by one, since only an account's own closing
//! balance says whether it is owed or overdrawn. Memory grows only with the groups.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use super::Tick;
use super::movements::{Accumulator, ReadError, Walk};
use crate::clock::Timestamp;
use crate::input::Invalid;
use crate::ledger::{Currency, Kind, MetadataKey, Minor, Record};
use crate::service::{Service, listed_kinds};

/// Rows that are summed over accounts stay in memory until the end.
pub(crate) const MOST_GROUPS: usize = if cfg!(test) { 25 } else { 10_000 };

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReportError {
    #[error("there are more than {MOST_GROUPS} groups; `--by account` has no such limit")]
    TooManyGroups,
    #[error(transparent)]
    Read(#[from] ReadError),
}

/// What has a row of its own within each currency.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum GroupBy {
    Account,
    /// Of the accounts, as it is now. The ledger does not keep its earlier values.
    Metadata(MetadataKey),
}

impl FromStr for GroupBy {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text {
            "account" => Ok(Self::Account),
            _ if text.starts_with(MetadataKey::PREFIX) => text.parse().map(Self::Metadata),
            _ => Err(Invalid::new("must be account or metadata.KEY")),
        }
    }
}

/// The kinds of record that can change a balance.
pub(crate) fn moving_kinds() -> impl Iterator<Item = Kind> {
    listed_kinds().filter(|kind| !matches!(kind, Kind::Hold | Kind::HoldExtension | Kind::Release))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) currency: Currency,
    /// `None` without a grouping, and for the accounts that lack the key.
    pub(crate) group: Option<String>,
    pub(crate) figures: Figures,
}

/// In minor units.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Figures {
    pub(crate) opening: i128,
    /// Only the kinds that changed a balance in the period.
    pub(crate) movements: BTreeMap<Kind, i128>,
    pub(crate) closing: i128,
    /// The closing balances above zero, and those below. Together they are `closing`.
    pub(crate) owed: i128,
    pub(crate) overdrawn: i128,
    /// The part of `owed` that is in grants.
    pub(crate) granted: i128,
}

impl Figures {
    fn add(&mut self, other: Self) {
        self.opening += other.opening;
        for (kind, sum) in other.movements {
            *self.movements.entry(kind).or_default() += sum;
        }
        self.closing += other.closing;
        self.owed += other.owed;
        self.overdrawn += other.overdrawn;
        self.granted += other.granted;
    }
}

pub(crate) struct Report<'a> {
    walk: Walk<'a>,
    by: Option<GroupBy>,
    /// By the currency's name, and then by group.
    sums: BTreeMap<(String, Option<String>), Row>,
}

impl<'a> Report<'a> {
    /// If the period has only just ended, or has not ended, it first waits for commits in flight.
    pub(crate) async fn start(
        service: &'a Service,
        period: Range<Timestamp>,
        by: Option<GroupBy>,
    ) -> Self {
        Self { walk: Walk::start(service, period).await, by, sums: BTreeMap::new() }
    }

    /// If the period has not, the figures go only up to now, and will change.
    pub(crate) fn has_ended(&self) -> bool {
        self.walk.has_ended
    }

    /// Some more rows, perhaps none. Only `None` ends the report. Rows of single accounts come in
    /// the store's order, and any others come last, sorted.
    pub(crate) async fn next(&mut self, tick: Tick<'_>) -> Result<Option<Vec<Row>>, ReportError> {
        let Range { start, end } = self.walk.period;
        let Some(accounts) = self.walk.next(|| Sums::new(start), tick).await? else {
            let rows = Vec::from_iter(std::mem::take(&mut self.sums).into_values());
            return Ok(Some(rows).filter(|rows| !rows.is_empty()));
        };
        let mut rows = Vec::new();
        for (account, sums) in accounts {
            let figures = sums.into_figures();
            // An account that was opened later must not add a row to a period that has ended.
            if account.created_at >= end && figures == Figures::default() {
                continue;
            }
            let group = self.by.as_ref().and_then(|by| match by {
                GroupBy::Account => Some(account.id.to_string()),
                GroupBy::Metadata(key) => account.metadata.get(key.as_str()).map(str::to_owned),
            });
            let row = Row { currency: account.currency, group, figures };
            match self.by {
                Some(GroupBy::Account) => rows.push(row),
                _ => self.add(row)?,
            }
        }
        Ok(Some(rows))
    }

    fn add(&mut self, Row { currency, group, figures }: Row) -> Result<(), ReportError> {
        let sum = self.sums.entry((currency.to_string(), group.clone()));
        sum.or_insert(Row { currency, group, figures: Figures::default() }).figures.add(figures);
        if self.sums.len() > MOST_GROUPS { Err(ReportError::TooManyGroups) } else { Ok(()) }
    }
}

/// Of one account's records.
struct Sums {
    from: Timestamp,
    opening: i128,
    movements: BTreeMap<Kind, i128>,
    /// At the end of the period.
    in_grants: i128,
    overage: i128,
}

impl Accumulator for Sums {
    async fn add(&mut self, Record { entry, .. }: &Record) -> Result<(), ReadError> {
        let change = entry.movement.as_ref().map_or(Minor::ZERO, |moved| moved.balance_change);
        self.in_grants += entry.details.grant_balance_change();
        self.overage += i128::from(entry.details.overage_change.get());
        if entry.created_at < self.from {
            self.opening += i128::from(change.get());
        } else if change != Minor::ZERO {
            *self.movements.entry(entry.kind).or_default() += i128::from(change.get());
        }
        Ok(())
    }
}

impl Sums {
    fn new(from: Timestamp) -> Self {
        Self { from, opening: 0, movements: BTreeMap::new(), in_grants: 0, overage: 0 }
    }

    fn into_figures(self) -> Figures {
        let Self { opening, movements, in_grants, overage, .. } = self;
        let closing = opening + movements.values().sum::<i128>();
        // No grant will pay a cash debt, so the two are not netted.
        let cash_debt = (in_grants - closing - overage).max(0);
        let owed = (closing + cash_debt).max(0);
        let (overdrawn, granted) = (closing - owed, in_grants.clamp(0, owed));
        Figures { opening, movements, closing, owed, overdrawn, granted }
    }
}
