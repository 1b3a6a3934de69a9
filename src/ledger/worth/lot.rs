//! One sale: its price, and what is left of it in grants and in periods still to come.

use super::bookings::{Bookings, Figure};
use super::pool::{Value, share};
use crate::ledger::operations::Money;
use crate::ledger::{Entry, Kind, Movement, Prepaid, Price, Record, RecordId, wide};

#[derive(Clone)]
pub(super) struct Lot {
    /// `None` if it is free.
    price: Option<Price>,
    units: i128,
    /// The units of a lot of cash are in the account's pool, so none are `left`.
    is_cash: bool,
    left: i128,
    returned: i128,
    /// The money that went back for the returned units, with tax.
    paid_back: i128,
}

/// The record that it belongs to, unless it is a lot of its own.
pub(super) fn origin_of(entry: &Entry) -> Option<RecordId> {
    match entry.kind {
        Kind::Deposit => Prepaid::deposit_of(entry.key.as_ref()?),
        _ => entry.parent,
    }
}

/// Whether it brings credit that counts as free only because nothing says what it cost.
pub(crate) fn is_unpriced(entry: &Entry) -> bool {
    let is_new_credit = match entry.kind {
        Kind::Deposit => origin_of(entry).is_none() && price_of(entry).is_none(),
        kind => matches!(kind, Kind::Opening | Kind::Adjustment | Kind::TransferIn),
    };
    let is_own_unit = |it: &Movement| it.amount.get() > 0 && it.currency.in_iso_units().is_none();
    is_new_credit && entry.movement.as_ref().is_some_and(is_own_unit)
}

/// Of a deposit, or of a provider's return that follows from none.
fn price_of(entry: &Entry) -> Option<Price> {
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
        (None, None) => Price::at_face_value(own.amount, &own.currency)?,
    };
    Some(price.in_iso_units())
}

impl Lot {
    pub(super) fn of(record: &Record, knows_its_tax: bool) -> Self {
        let is_taxed = knows_its_tax && record.progress.details.late_tax.is_some();
        let taxed = record.price().filter(|_| is_taxed).map(Price::in_iso_units);
        let units = record.entry.share().map_or(0, wide);
        Self {
            price: taxed.or_else(|| price_of(&record.entry)).filter(|_| units > 0),
            units,
            is_cash: record.entry.details.grant.is_none(),
            left: 0,
            returned: 0,
            paid_back: 0,
        }
    }

    /// Whether its record says all that there is to know of it.
    pub(super) fn is_idle(&self) -> bool {
        (self.left, self.returned, self.paid_back) == (0, 0, 0)
    }

    /// Without tax.
    fn net(&self) -> i128 {
        self.price.as_ref().map_or(0, |price| wide(price.amount) - wide(price.tax))
    }

    /// What returns have paid back beyond the price of their units comes off the others.
    fn value_of(&self, units: i128) -> i128 {
        let at_its_price = self.net() - share(self.net(), self.units - units, self.units);
        let beyond = self.paid_back_net() - share(self.net(), self.returned, self.units);
        let kept = (self.units - self.returned).max(0);
        (at_its_price - share(beyond, units.clamp(0, kept), kept)).max(at_its_price.min(0))
    }

    fn paid_back_net(&self) -> i128 {
        share(self.net(), self.paid_back, self.price.as_ref().map_or(0, |it| wide(it.amount)))
    }

    /// Changes what is left by `units`.
    pub(super) fn shift(&mut self, units: i128, figure: Figure, bookings: &mut Bookings<'_>) {
        let change = self.value_of(self.left + units) - self.value_of(self.left);
        self.left += units;
        self.price.iter().for_each(|price| bookings.defer(figure, &price.currency, change));
    }

    /// Books its sale, an instalment, a return or a reversal, but for what that does to grants and
    /// cash. If it is a lot of cash, gives the price of the record's units.
    pub(super) fn trade(&mut self, entry: &Entry, bookings: &mut Bookings<'_>) -> Option<Value> {
        let is_instalment = entry.kind == Kind::Deposit && origin_of(entry).is_some();
        let gives = if matches!(entry.kind, Kind::Deposit | Kind::Reversal) { 1 } else { -1 };
        let scheduled = if is_instalment {
            -entry.share().map_or(0, wide)
        } else {
            gives * wide(entry.details.amount_scheduled)
        };
        self.shift(scheduled, Figure::Recognised, bookings);

        let Some(price) = self.price.clone().filter(|_| !is_instalment) else {
            return self.is_cash.then(Value::default);
        };
        let net = if entry.kind == Kind::Deposit {
            bookings.against_revenue(Figure::Sold, &price.currency, self.net());
            bookings.add(Figure::Tax, &price.currency, wide(price.tax));
            self.net()
        } else {
            self.pay_back(entry, -gives, &price, bookings).abs()
        };
        self.is_cash.then(|| Value::of(&price.currency, net))
    }

    /// `sign` is negative for a reversal. Gives what went back, without tax.
    fn pay_back(
        &mut self,
        entry: &Entry,
        sign: i128,
        price: &Price,
        bookings: &mut Bookings<'_>,
    ) -> i128 {
        // Credit that had expired was breakage, and not revenue.
        let expired = self.value_of(entry.details.expired_part.map_or(0, |part| wide(part.amount)));
        bookings.against_revenue(Figure::Breakage, &price.currency, -sign * expired);

        let (gross, value) = (wide(price.amount), self.value_of(self.left));
        let (gross_before, net_before) = (self.paid_back, self.paid_back_net());
        self.returned += sign * entry.share().map_or(0, wide);
        let by_units = share(gross, self.returned, self.units);
        // A return's units are rounded down, so the provider's sum is the more exact one. It counts only
        // within a unit's price, since it may be that of several records.
        let stated = Money::reported_in(entry).and_then(|sum| sum.exactly_in(&price.currency));
        let is_near = |sum: &i128| (sum - by_units).abs().saturating_mul(self.units) < gross;
        let stated = stated.map(|sum| gross_before + sign * wide(sum)).filter(is_near);
        self.paid_back = stated.filter(|_| self.returned != self.units).unwrap_or(by_units);

        let net = self.paid_back_net() - net_before;
        if entry.details.is_correction {
            bookings.against_revenue(Figure::Sold, &price.currency, -net);
        } else {
            bookings.against_revenue(Figure::Returned, &price.currency, net);
        }
        bookings.add(Figure::Tax, &price.currency, net - (self.paid_back - gross_before));
        bookings.defer(Figure::Recognised, &price.currency, self.value_of(self.left) - value);
        net
    }
}
