//! The figures under which money enters and leaves what is deferred.

use super::pool::Value;
use crate::clock::Timestamp;
use crate::ledger::Currency;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Figure {
    Sold,
    Recognised,
    Breakage,
    Returned,
    /// By transfers, withdrawals, adjustments and imports. It is positive for what comes in.
    Moved,
    /// What was collected beside `Sold`, less what went back beside `Returned`.
    Tax,
}

impl Figure {
    /// Whether it adds to what is deferred, or takes from it.
    fn sign(self) -> i128 {
        if matches!(self, Self::Sold | Self::Moved) { 1 } else { -1 }
    }
}

pub(crate) struct Booking<'a> {
    pub(crate) at: Timestamp,
    pub(crate) currency: &'a Currency,
    pub(crate) figure: Figure,
    pub(crate) amount: i128,
}

/// The bookings of one instant.
pub(super) struct Bookings<'a> {
    at: Timestamp,
    book: &'a mut dyn FnMut(Booking<'_>),
}

impl<'a> Bookings<'a> {
    pub(super) fn at(at: Timestamp, book: &'a mut dyn FnMut(Booking<'_>)) -> Self {
        Self { at, book }
    }

    pub(super) fn add(&mut self, figure: Figure, currency: &Currency, amount: i128) {
        if amount != 0 {
            (self.book)(Booking { at: self.at, currency, figure, amount });
        }
    }

    /// What is deferred has risen by `change`, for the sake of this figure.
    pub(super) fn defer(&mut self, figure: Figure, currency: &Currency, change: i128) {
        self.add(figure, currency, figure.sign() * change);
    }

    /// Books `amount` under the figure, and leaves what is deferred as it is.
    pub(super) fn against_revenue(&mut self, figure: Figure, currency: &Currency, amount: i128) {
        self.add(figure, currency, amount);
        self.add(Figure::Recognised, currency, figure.sign() * amount);
    }

    pub(super) fn take_in(&mut self, figure: Figure, value: &Value) {
        value.parts().for_each(|(currency, sum)| self.defer(figure, currency, sum));
    }

    pub(super) fn give_out(&mut self, figure: Figure, value: &Value) {
        value.parts().for_each(|(currency, sum)| self.defer(figure, currency, -sum));
    }
}
