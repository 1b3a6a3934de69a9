//! What an account's credit is worth in money, worked out from its records alone.
//!
//! A deposit is a [`Lot`] at its price, and cash is one pool at its average. What these hold is
//! *deferred*. Every change of that is booked under one [`Figure`], so nothing is created or lost.
//!
//! A sale is first booked as if it had been used at once, and a return as if it had all been used. The
//! units that they move then correct that, as those of any record do. So a deposit that pays a debt, or
//! the chargeback of a pack that is half spent, needs no rule of its own.

mod books;
mod cash;
mod lot;
mod pool;

use std::collections::HashMap;

use self::books::Books;
pub(crate) use self::books::{Booking, Figure};
use self::cash::Cash;
use self::lot::Lot;
use super::{Entry, Kind, Movement, Prepaid, Record, RecordId};
use crate::clock::Timestamp;

/// Lots that hold nothing are forgotten beyond this many, and asked for again if a record needs them.
const MOST_IDLE_LOTS: usize = if cfg!(test) { 2 } else { 1_000 };

/// The earlier record that [`Worth::recall`] must be given first.
#[derive(Debug)]
pub(crate) struct Unknown(pub(crate) RecordId);

/// Takes one account's posted records, oldest first.
#[derive(Default)]
pub(crate) struct Worth {
    lots: HashMap<RecordId, Lot>,
    /// Leads from an instalment or a return towards its deposit.
    origins: HashMap<RecordId, RecordId>,
    /// How many of those two were left when some were last forgotten.
    kept: usize,
    /// The lots whose tax will be learned later, and when.
    late_taxes: Vec<(Timestamp, RecordId)>,
    cash: Cash,
}

/// The record that it belongs to, unless it is a lot of its own.
fn origin_of(entry: &Entry) -> Option<RecordId> {
    match entry.kind {
        Kind::Deposit => Prepaid::deposit_of(entry.key.as_ref()?),
        _ => entry.parent,
    }
}

fn concerns_a_sale(kind: Kind) -> bool {
    matches!(kind, Kind::Deposit | Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal)
}

/// Whether it brings credit that counts as free only because nothing says what it cost.
pub(crate) fn is_unpriced(entry: &Entry) -> bool {
    let is_new_credit = match entry.kind {
        Kind::Deposit => origin_of(entry).is_none() && lot::price_of(entry).is_none(),
        kind => matches!(kind, Kind::Opening | Kind::Adjustment | Kind::TransferIn),
    };
    let is_own_unit = |it: &Movement| it.amount.get() > 0 && it.currency.in_iso_units().is_none();
    is_new_credit && entry.movement.as_ref().is_some_and(is_own_unit)
}

impl Worth {
    /// Books the next record. After an error nothing of it is booked.
    pub(crate) fn enter(
        &mut self,
        record: &Record,
        book: &mut dyn FnMut(Booking<'_>),
    ) -> Result<(), Unknown> {
        let entry = &record.entry;
        let Some(moved) = &entry.movement else { return Ok(()) };
        self.learn_taxes_by(entry.created_at, book);
        let sale = concerns_a_sale(entry.kind).then(|| {
            self.recall(record, entry.created_at);
            self.lot_of(entry.id)
        });
        let sale = sale.transpose()?;
        let changes = entry.details.grant_changes.iter();
        let changes = changes.map(|it| Ok((self.lot_of(it.id)?, it.balance_change.get().into())));
        let changes: Vec<(RecordId, i128)> = changes.collect::<Result<_, _>>()?;

        let (books, figure) = (&mut Books::at(entry.created_at, book), self.figure_of(entry));
        let price =
            sale.and_then(|id| self.lots.get_mut(&id)).and_then(|it| it.trade(entry, books));
        for (id, change) in changes {
            self.lots.get_mut(&id).into_iter().for_each(|lot| lot.shift(change, figure, books));
        }
        self.cash.enter(record, moved, (figure, price), books);
        self.forget_idle_lots();
        Ok(())
    }

    /// Takes in a deposit or a return, for the sake of a record of the time `now`.
    pub(crate) fn recall(&mut self, record: &Record, now: Timestamp) {
        let id = record.entry.id;
        if let Some(origin) = origin_of(&record.entry) {
            self.origins.insert(id, origin);
        } else if !self.lots.contains_key(&id) {
            let tax_at = record.progress.details.late_tax.map(|tax| tax.learned_at);
            let tax_at = tax_at.filter(|at| *at > now);
            self.late_taxes.extend(tax_at.map(|at| (at, id)));
            self.lots.insert(id, Lot::of(record, tax_at.is_none()));
        }
    }

    /// Books the taxes that were learned after the last record, and by `now`.
    pub(crate) fn learn_taxes_by(&mut self, now: Timestamp, book: &mut dyn FnMut(Booking<'_>)) {
        let mut learned = Vec::from_iter(self.late_taxes.extract_if(.., |(at, _)| *at <= now));
        learned.sort();
        for (at, id) in learned {
            if let Some(lot) = self.lots.get_mut(&id) {
                lot.learn_tax(&mut self.cash, &mut Books::at(at, book));
            }
        }
    }

    /// A reversal leads to its return, that to an instalment, and that to its deposit.
    fn lot_of(&self, id: RecordId) -> Result<RecordId, Unknown> {
        let chain = std::iter::successors(Some(id), |id| self.origins.get(id).copied());
        let last = chain.take(4).last().unwrap_or(id);
        if self.lots.contains_key(&last) { Ok(last) } else { Err(Unknown(last)) }
    }

    /// Where the value goes that the record takes, and comes from that it gives.
    fn figure_of(&self, entry: &Entry) -> Figure {
        match entry.kind {
            Kind::Expiration => Figure::Breakage,
            Kind::Refund => self.cash.figure_of_parent(entry).unwrap_or(Figure::Recognised),
            Kind::Adjustment
            | Kind::Opening
            | Kind::TransferIn
            | Kind::TransferOut
            | Kind::TransferRefundIn
            | Kind::TransferRefundOut
            | Kind::Withdrawal
            | Kind::WithdrawalRefund => Figure::Moved,
            _ => Figure::Recognised,
        }
    }

    fn forget_idle_lots(&mut self) {
        if self.lots.len() + self.origins.len() > 2 * self.kept + MOST_IDLE_LOTS {
            self.lots.retain(|_, lot| !lot.is_idle());
            self.origins.clear();
            self.kept = self.lots.len();
        }
    }
}
