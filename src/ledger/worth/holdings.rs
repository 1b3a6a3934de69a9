//! All of an account's lots, and which of them a record moves.

use std::collections::HashMap;

use super::bookings::{Bookings, Figure};
use super::cash::Cash;
use super::lot::{Lot, origin_of};
use crate::ledger::{Entry, Kind, Record, RecordId, wide};

/// Lots that hold nothing are forgotten beyond this many, and asked for again if a record needs them.
const MOST_IDLE_LOTS: usize = if cfg!(test) { 2 } else { 1_000 };

/// The earlier record that must be recalled first.
#[derive(Debug)]
pub(crate) struct Unknown(pub(crate) RecordId);

#[derive(Clone, Default)]
pub(super) struct Holdings {
    lots: HashMap<RecordId, Lot>,
    /// Leads from an instalment or a return towards its deposit.
    origins: HashMap<RecordId, RecordId>,
    /// How many lots were left when some were last forgotten.
    kept: usize,
    cash: Cash,
}

fn concerns_a_sale(kind: Kind) -> bool {
    matches!(kind, Kind::Deposit | Kind::ProviderRefund | Kind::Chargeback | Kind::Reversal)
}

impl Holdings {
    /// For a record that has been recalled.
    pub(super) fn enter(
        &mut self,
        record: &Record,
        bookings: &mut Bookings<'_>,
    ) -> Result<(), Unknown> {
        let entry = &record.entry;
        let Some(moved) = &entry.movement else { return Ok(()) };
        let sale = concerns_a_sale(entry.kind).then(|| self.lot_of(entry.id)).transpose()?;
        let changes = entry.details.grant_changes.iter();
        let changes = changes.map(|it| Ok((self.lot_of(it.id)?, wide(it.balance_change))));
        let changes: Vec<(RecordId, i128)> = changes.collect::<Result<_, _>>()?;

        let figure = self.figure_of(entry);
        let price =
            sale.and_then(|id| self.lots.get_mut(&id)).and_then(|it| it.trade(entry, bookings));
        for (id, change) in changes {
            self.lots.get_mut(&id).into_iter().for_each(|lot| lot.shift(change, figure, bookings));
        }
        self.cash.enter(record, moved, figure, price, bookings);
        self.forget_idle_lots();
        Ok(())
    }

    pub(super) fn recall(&mut self, record: &Record, knows_its_tax: bool) {
        let Entry { id, kind, .. } = record.entry;
        match origin_of(&record.entry) {
            _ if !concerns_a_sale(kind) => {}
            Some(origin) => drop(self.origins.insert(id, origin)),
            None => drop(self.lots.entry(id).or_insert_with(|| Lot::of(record, knows_its_tax))),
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
