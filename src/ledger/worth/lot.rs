//! One sale: its price, and what is left of it in grants and in periods still to come.

use super::books::{Books, Figure};
use super::cash::Cash;
use super::pool::{Value, share};
use crate::ledger::operations::Money;
use crate::ledger::{Entry, Kind, Minor, Price, Record};

pub(super) struct Lot {
    /// `None` if it is free.
    price: Option<Price>,
    /// What the price becomes once its tax is learned.
    later_price: Option<Price>,
    units: i128,
    /// The units of a lot of cash are in the account's pool, so none are `left`.
    is_cash: bool,
    left: i128,
    expired: i128,
    returned: i128,
    /// For those, with tax.
    paid_back: i128,
}

fn wide(sum: Minor) -> i128 {
    sum.get().into()
}

/// So that one currency has one row, whatever scale its accounts and providers count in.
pub(super) fn in_iso_units(price: Price) -> Price {
    let converted = || {
        let currency = price.currency.in_iso_units().filter(|iso| *iso != price.currency)?;
        let exact =
            |amount| Money { amount, currency: price.currency.clone() }.exactly_in(&currency);
        Some(Price { amount: exact(price.amount)?, tax: exact(price.tax)?, currency })
    };
    converted().unwrap_or(price)
}

/// Of a deposit, or of a provider's return that follows from none.
pub(super) fn price_of(entry: &Entry) -> Option<Price> {
    let moved = entry.movement.as_ref()?;
    let own = Money { amount: moved.amount, currency: moved.currency.clone() };
    let price = match (&entry.details.price, Money::reported_in(entry)) {
        (Some(price), _) => (**price).clone(),
        // Records before format 3 have no tax. An account that got less than was paid was not given it.
        (None, Some(paid)) => {
            let is_as_reported = !entry.created_by.starts_with("operator:");
            let got = own.exactly_in(&paid.currency).filter(|_| is_as_reported);
            let withheld = got.map(|got| paid.amount.saturating_sub(got));
            let tax = entry.details.provider_tax.or(withheld).unwrap_or_default();
            Price::clamped(paid.amount, tax, &paid.currency)
        }
        (None, None) if entry.details.grant.is_some() => return None,
        (None, None) => Price::clamped(
            own.amount,
            Minor::ZERO,
            own.currency.in_iso_units().and(Some(&own.currency))?,
        ),
    };
    Some(in_iso_units(price))
}

impl Lot {
    pub(super) fn of(record: &Record, knows_its_tax: bool) -> Self {
        let (first, units) = (price_of(&record.entry), record.entry.share().map_or(0, wide));
        let with_tax = record.progress.details.late_tax.and(record.price()).and_then(|price| {
            // At the scale that the sale was booked in.
            let first = first.as_ref()?;
            let tax = first.amount.times(price.tax, price.amount)?;
            Some(Price { tax, ..first.clone() })
        });
        let (price, later_price) = match knows_its_tax {
            true => (with_tax.or(first), None),
            false => (first, with_tax),
        };
        Self {
            price: price.filter(|_| units > 0),
            later_price,
            units,
            is_cash: record.entry.details.grant.is_none(),
            left: 0,
            expired: 0,
            returned: 0,
            paid_back: 0,
        }
    }

    /// Whether its record says all that there is to know of it.
    pub(super) fn is_idle(&self) -> bool {
        (self.left, self.returned, self.paid_back) == (0, 0, 0) && self.later_price.is_none()
    }

    /// Without tax.
    fn net(&self) -> i128 {
        self.price.as_ref().map_or(0, |price| wide(price.amount) - wide(price.tax))
    }

    fn value_of(&self, units: i128) -> i128 {
        self.net() - share(self.net(), self.units - units, self.units)
    }

    fn paid_back_net(&self) -> i128 {
        share(self.net(), self.paid_back, self.price.as_ref().map_or(0, |it| wide(it.amount)))
    }

    /// Changes what is left by `units`.
    pub(super) fn shift(&mut self, units: i128, figure: Figure, books: &mut Books<'_>) {
        let change = self.value_of(self.left + units) - self.value_of(self.left);
        self.left += units;
        if figure == Figure::Breakage {
            self.expired -= units;
        }
        self.price.iter().for_each(|price| books.defer(figure, &price.currency, change));
    }

    /// Books its sale, an instalment, a return or a reversal, but for what that does to grants and
    /// cash. If it is a lot of cash, gives the price of the record's units.
    pub(super) fn trade(&mut self, entry: &Entry, books: &mut Books<'_>) -> Option<Value> {
        let is_instalment = entry.kind == Kind::Deposit && super::origin_of(entry).is_some();
        let gives = if matches!(entry.kind, Kind::Deposit | Kind::Reversal) { 1 } else { -1 };
        let scheduled = match is_instalment {
            true => -entry.share().map_or(0, wide),
            false => gives * wide(entry.details.amount_scheduled),
        };
        self.shift(scheduled, Figure::Recognised, books);

        let Some(price) = self.price.clone().filter(|_| !is_instalment) else {
            return self.is_cash.then(Value::default);
        };
        let net = if entry.kind == Kind::Deposit {
            books.against_revenue(Figure::Sold, &price.currency, self.net());
            books.add(Figure::Tax, &price.currency, wide(price.tax));
            self.net()
        } else {
            self.pay_back(entry, -gives, &price, books).abs()
        };
        self.is_cash.then(|| Value::of(&price.currency, net))
    }

    /// `sign` is negative for a reversal. Gives what went back, without tax.
    fn pay_back(
        &mut self,
        entry: &Entry,
        sign: i128,
        price: &Price,
        books: &mut Books<'_>,
    ) -> i128 {
        let (gross, before) = (wide(price.amount), (self.paid_back, self.paid_back_net()));
        self.returned += sign * entry.share().map_or(0, wide);
        let by_units = share(gross, self.returned, self.units);
        // A return's units are rounded down, so the provider's sum is the more exact one. It counts only
        // within a unit's price, since it may be that of several records.
        let stated = Money::reported_in(entry).and_then(|sum| sum.exactly_in(&price.currency));
        let is_near = |sum: &i128| (sum - by_units).abs().saturating_mul(self.units) < gross;
        let stated = stated.map(|sum| before.0 + sign * wide(sum)).filter(is_near);
        self.paid_back = stated.filter(|_| self.returned != self.units).unwrap_or(by_units);

        let net = self.paid_back_net() - before.1;
        books.against_revenue(Figure::Returned, &price.currency, net);
        books.add(Figure::Tax, &price.currency, net - (self.paid_back - before.0));
        // Credit that had expired was breakage, and not revenue.
        let expired = entry.details.expired_part.map_or(0, |part| wide(part.amount));
        self.expired -= sign * expired;
        books.against_revenue(Figure::Breakage, &price.currency, -sign * self.value_of(expired));
        net
    }

    /// Corrects each figure that the sale has reached so far.
    pub(super) fn learn_tax(&mut self, cash: &mut Cash, books: &mut Books<'_>) {
        let Some(price) = self.later_price.take().filter(|_| self.price.is_some()) else { return };
        let figures = |it: &Self| {
            [it.net(), it.paid_back_net(), it.value_of(it.expired), it.value_of(it.left)]
        };
        let (before, currency) = (figures(self), price.currency.clone());
        self.price = Some(price);
        let after = figures(self);
        let [sold, returned, breakage, deferred] = [0, 1, 2, 3].map(|it| after[it] - before[it]);

        books.against_revenue(Figure::Sold, &currency, sold);
        books.against_revenue(Figure::Returned, &currency, returned);
        books.against_revenue(Figure::Breakage, &currency, breakage);
        books.add(Figure::Tax, &currency, returned - sold);
        books.defer(Figure::Recognised, &currency, deferred);
        if self.is_cash {
            let unspent = cash.unspent().min(self.units - self.returned).max(0);
            cash.mark_down(&Value::of(&currency, share(-sold, unspent, self.units)), books);
        }
    }
}
