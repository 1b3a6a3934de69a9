//! The revenue of a period: what was deferred at its ends, and what changed that.
//!
//! [`crate::ledger::worth`] has the method. This feeds it each account's records, and adds up the result.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::civil::Date;

use super::Tick;
use super::movements::{Accumulator, ReadError, Walk};
use crate::clock::Timestamp;
use crate::ledger::worth::{Booking, Figure, Unknown, Worth, is_unpriced};
use crate::ledger::{AccountId, Currency, Kind, Record, Zone};
use crate::service::Service;
use crate::store::StoreError;

/// What has a row of its own within each currency.
#[derive(Clone, Default)]
pub(crate) struct Grouping {
    pub(crate) by_account: bool,
    /// Each day in this zone. Such a row has no `opening`.
    pub(crate) by_day: Option<Zone>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Row {
    pub(crate) account: Option<AccountId>,
    pub(crate) day: Option<Date>,
    pub(crate) currency: Currency,
    pub(crate) figures: Figures,
}

/// In minor units, and all but `tax` without tax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Figures {
    pub(crate) opening: i128,
    pub(crate) sold: i128,
    pub(crate) recognised: i128,
    pub(crate) breakage: i128,
    pub(crate) returned: i128,
    pub(crate) moved: i128,
    pub(crate) tax: i128,
}

impl Figures {
    pub(crate) fn closing(&self) -> i128 {
        self.opening + self.sold - self.recognised - self.breakage - self.returned + self.moved
    }

    pub(crate) fn book(&mut self, figure: Figure, amount: i128) {
        *match figure {
            Figure::Sold => &mut self.sold,
            Figure::Recognised => &mut self.recognised,
            Figure::Breakage => &mut self.breakage,
            Figure::Returned => &mut self.returned,
            Figure::Moved => &mut self.moved,
            Figure::Tax => &mut self.tax,
        } += amount;
    }

    fn add(&mut self, more: Self) {
        *self = Self {
            opening: self.opening + more.opening,
            sold: self.sold + more.sold,
            recognised: self.recognised + more.recognised,
            breakage: self.breakage + more.breakage,
            returned: self.returned + more.returned,
            moved: self.moved + more.moved,
            tax: self.tax + more.tax,
        };
    }
}

/// Counts the period's records that bring credit in a unit that is not money, without a price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Unpriced {
    pub(crate) deposits: u64,
    /// Transfers, adjustments and imported balances.
    pub(crate) others: u64,
}

type Sums = BTreeMap<(Option<Date>, Currency), Figures>;

pub(crate) struct Revenue<'a> {
    /// Of the accounts that have been read so far.
    pub(crate) unpriced: Unpriced,
    walk: Walk<'a>,
    grouping: Grouping,
    sums: Sums,
}

impl<'a> Revenue<'a> {
    /// If the period has only just ended, or has not ended, it first waits for commits in flight.
    pub(crate) async fn start(
        service: &'a Service,
        period: Range<Timestamp>,
        grouping: Grouping,
    ) -> Self {
        let walk = Walk::start(service, period).await;
        Self { unpriced: Unpriced::default(), walk, grouping, sums: Sums::new() }
    }

    /// If the period has not, the figures go only up to now, and will change.
    pub(crate) fn has_ended(&self) -> bool {
        self.walk.has_ended
    }

    /// Some more rows, perhaps none. Only `None` ends them. Accounts come in the store's order, and
    /// within that the rows go by day and currency.
    pub(crate) async fn next(&mut self, tick: Tick<'_>) -> Result<Option<Vec<Row>>, ReadError> {
        let (service, Range { start, end }) = (self.walk.service, self.walk.period.clone());
        let new = || Valuation {
            service,
            worth: Worth::default(),
            books: Books { from: start, days: self.grouping.by_day.as_ref(), sums: Sums::new() },
            unpriced: Unpriced::default(),
        };
        let Some(accounts) = self.walk.next(new, tick).await? else {
            let rows = Vec::from_iter(rows_of(None, std::mem::take(&mut self.sums)));
            return Ok(Some(rows).filter(|rows| !rows.is_empty()));
        };
        let mut rows = Vec::new();
        for (account, Valuation { mut worth, mut books, unpriced, .. }) in accounts {
            worth.learn_taxes_by(end.minus(Timestamp::TICK), &mut |booking| books.add(booking));
            self.unpriced.deposits += unpriced.deposits;
            self.unpriced.others += unpriced.others;
            if self.grouping.by_account {
                rows.extend(rows_of(Some(account.id), books.sums));
            } else {
                for (row, more) in books.sums {
                    self.sums.entry(row).or_default().add(more);
                }
            }
        }
        Ok(Some(rows))
    }
}

fn rows_of(account: Option<AccountId>, sums: Sums) -> impl Iterator<Item = Row> {
    let row =
        move |((day, currency), figures)| Row { account: account.clone(), day, currency, figures };
    sums.into_iter().map(row)
}

/// Of one account.
struct Valuation<'a> {
    service: &'a Service,
    worth: Worth,
    books: Books<'a>,
    unpriced: Unpriced,
}

struct Books<'a> {
    from: Timestamp,
    days: Option<&'a Zone>,
    sums: Sums,
}

impl Books<'_> {
    fn add(&mut self, Booking { at, currency, figure, amount }: Booking<'_>) {
        let mut change = Figures::default();
        change.book(figure, amount);
        let change = match self.days {
            _ if at >= self.from => change,
            None => Figures { opening: change.closing(), ..Figures::default() },
            Some(_) => return,
        };
        let day = self.days.map(|zone| zone.date_at(at));
        self.sums.entry((day, currency.clone())).or_default().add(change);
    }
}

impl Accumulator for Valuation<'_> {
    async fn add(&mut self, record: &Record) -> Result<(), ReadError> {
        let (entry, mut recalled) = (&record.entry, BTreeSet::new());
        while let Err(Unknown(id)) = self.worth.enter(record, &mut |it| self.books.add(it)) {
            let earlier = self.service.record(id).await?.filter(|_| recalled.insert(id));
            let Some(earlier) = earlier else {
                let lost = format!(
                    "{} follows from {id}, which is missing; run `payonce audit`",
                    entry.id
                );
                return Err(StoreError::Fatal(lost).into());
            };
            self.worth.recall(&earlier, entry.created_at);
        }
        if entry.created_at >= self.books.from && is_unpriced(entry) {
            let Unpriced { deposits, others } = &mut self.unpriced;
            *if entry.kind == Kind::Deposit { deposits } else { others } += 1;
        }
        Ok(())
    }
}
