//! What an account's credit is worth in money, worked out from its records alone.
//!
//! A deposit is a lot at its price, and cash is one pool at its average. What these hold is
//! *deferred*. Every change of that is booked under one [`Figure`], so nothing is created or lost.
//!
//! A sale is first booked as if it had been used at once, and a return as if it had all been used. The
//! units that they move then correct that, as those of any record do. So a deposit that pays a debt, or
//! the chargeback of a pack that is half spent, needs no rule of its own.

mod bookings;
mod cash;
mod holdings;
mod lot;
mod pool;

use std::collections::BTreeMap;

use self::bookings::Bookings;
pub(crate) use self::bookings::{Booking, Figure};
use self::holdings::Holdings;
pub(crate) use self::holdings::Unknown;
pub(crate) use self::lot::is_unpriced;
use super::{Currency, Record};
use crate::clock::Timestamp;

/// Takes one account's posted records, oldest first.
///
/// A tax that is learned late would have changed all that followed its deposit. So until its time comes
/// the account is also valued as if it were known, and then the difference is booked.
#[derive(Default)]
pub(crate) struct Worth {
    present: Scenario,
    /// By the time at which a tax is learned. Each knows that tax and the earlier ones.
    later: BTreeMap<Timestamp, Scenario>,
}

/// The account as valued with some of the late taxes known.
#[derive(Clone, Default)]
struct Scenario {
    holdings: Holdings,
    booked: BTreeMap<(Currency, Figure), i128>,
}

impl Scenario {
    fn enter(&mut self, record: &Record, book: &mut dyn FnMut(Booking<'_>)) -> Result<(), Unknown> {
        let mut note = |booking: Booking<'_>| {
            *self.booked.entry((booking.currency.clone(), booking.figure)).or_default() +=
                booking.amount;
            book(booking);
        };
        self.holdings.enter(record, &mut Bookings::at(record.entry.created_at, &mut note))
    }
}

impl Worth {
    /// Books the next record. After an error nothing of it is booked.
    pub(crate) fn enter(
        &mut self,
        record: &Record,
        book: &mut dyn FnMut(Booking<'_>),
    ) -> Result<(), Unknown> {
        self.learn_taxes_by(record.entry.created_at, book);
        self.recall(record, record.entry.created_at);
        self.present.enter(record, book)?;
        self.later.values_mut().try_for_each(|later| later.enter(record, &mut |_| ()))
    }

    /// Takes in a deposit or a return, for the sake of a record of the time `now`.
    pub(crate) fn recall(&mut self, record: &Record, now: Timestamp) {
        let tax_at = record.progress.details.late_tax.map(|tax| tax.learned_at);
        if let Some(at) = tax_at.filter(|at| *at > now && !self.later.contains_key(at)) {
            let before = self.later.range(..at).next_back().map_or(&self.present, |(_, it)| it);
            self.later.insert(at, before.clone());
        }
        self.present.holdings.recall(record, tax_at <= Some(now));
        for (from, later) in &mut self.later {
            later.holdings.recall(record, tax_at <= Some(*from));
        }
    }

    /// Books the taxes that were learned after the last record, and by `now`.
    pub(crate) fn learn_taxes_by(&mut self, now: Timestamp, book: &mut dyn FnMut(Booking<'_>)) {
        while let Some(next) = self.later.first_entry().filter(|next| *next.key() <= now) {
            let (at, next) = next.remove_entry();
            let mut difference = next.booked.clone();
            for (key, sum) in std::mem::replace(&mut self.present, next).booked {
                *difference.entry(key).or_default() -= sum;
            }
            let mut bookings = Bookings::at(at, book);
            for ((currency, figure), sum) in difference {
                bookings.add(figure, &currency, sum);
            }
        }
    }
}
