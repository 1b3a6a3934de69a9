//! An account's cash: one pool at its average price, or else a debt.

use std::collections::HashMap;

use super::bookings::{Bookings, Figure};
use super::pool::{Pool, Value, share};
use crate::ledger::{Currency, Entry, Kind, Minor, Movement, Price, Record, RecordId, wide};

#[derive(Clone, Default)]
pub(super) struct Cash {
    pool: Pool,
    /// The units that have been recognised, and so the most whose revenue a return can reverse.
    recognised: i128,
    /// It has no value until something pays it.
    debt: i128,
    /// The part of the debt that was moved away, and not used. Paying it is no revenue.
    moved_debt: i128,
    /// Cash that has paid a debt or stood in for a returned grant, and that can come back.
    spent_on_debts: Pool,
    /// The units of that which were booked as moved.
    moved_on_debts: i128,
    /// Returns of cash, and the records whose progress shows refunds that are still to come, each with
    /// how much of it can still be undone.
    undoable: HashMap<RecordId, (Taken, i128)>,
}

/// What a record has taken, so that undoing it gives that back at the same price.
#[derive(Clone)]
struct Taken {
    figure: Figure,
    cash: Pool,
    /// What it took beyond the pool, which is undone first.
    debt: i128,
    /// The part of a return's debt that is for money which had been moved away.
    moved: Pool,
}

fn face_value(units: i128, currency: &Currency) -> Value {
    let amount = Minor::clamped(units.try_into().unwrap_or(i64::MAX));
    let price = Price::at_face_value(amount, currency).map(Price::in_iso_units);
    price.map(|price| Value::of(&price.currency, wide(price.amount))).unwrap_or_default()
}

fn is_return(kind: Kind) -> bool {
    matches!(kind, Kind::ProviderRefund | Kind::Chargeback)
}

impl Cash {
    pub(super) fn figure_of_parent(&self, refund: &Entry) -> Option<Figure> {
        Some(self.undoable.get(&refund.parent?)?.0.figure)
    }

    /// `price` is that of the record's units, if it buys cash or returns some that was bought.
    pub(super) fn enter(
        &mut self,
        record: &Record,
        moved: &Movement,
        figure: Figure,
        price: Option<Value>,
        bookings: &mut Bookings<'_>,
    ) {
        let (entry, unit) = (&record.entry, &moved.currency);
        let change = wide(moved.balance_change) - entry.details.grant_balance_change();
        let given = change.max(0);
        if let Some((units, value)) = self.undo_parent(entry, moved, given, bookings) {
            self.cancel_debt(given - units, unit, figure, bookings);
            return self.receive(units, value, figure, Figure::Recognised, bookings);
        }
        let is_new_cash = matches!(entry.kind, Kind::Adjustment | Kind::Opening | Kind::TransferIn)
            && moved.balance_change > Minor::ZERO;
        // A debt that is written off brings no revenue.
        let of_debt = if entry.kind == Kind::Adjustment { figure } else { Figure::Recognised };
        match price {
            Some(price) if !is_return(entry.kind) => {
                self.receive(given, price, figure, of_debt, bookings)
            }
            None if is_new_cash => {
                self.receive(given, face_value(given, unit), figure, of_debt, bookings)
            }
            price => {
                self.cancel_debt(given, unit, figure, bookings);
                self.take(record, (-change).max(0), figure, price, bookings);
            }
        }
    }

    /// What the pool does not have becomes debt.
    fn take(
        &mut self,
        Record { entry, progress }: &Record,
        units: i128,
        figure: Figure,
        price: Option<Value>,
        bookings: &mut Bookings<'_>,
    ) {
        let covered = units.min(self.pool.left());
        // A refund of less than a unit's price takes value, and no unit.
        let part_of = |price: &Value, part| {
            price.mapped(|_, sum| if units == 0 { sum } else { share(sum, part, units) })
        };
        let value = match &price {
            Some(price) => self.pool.take_at(covered, &part_of(price, covered)),
            None => self.pool.take(covered),
        };
        bookings.give_out(figure, &value);
        let (debt, mut moved) = (units - covered, Pool::default());
        self.debt += debt;
        match &price {
            Some(price) if debt > self.recognised => {
                let units = debt - std::mem::take(&mut self.recognised);
                let value = part_of(price, units);
                bookings.give_out(Figure::Recognised, &value);
                bookings.take_in(Figure::Moved, &value);
                (self.moved_debt, moved) = (self.moved_debt + units, Pool::of(units, value));
            }
            Some(_) => self.recognised -= debt,
            None if figure == Figure::Moved => self.moved_debt += debt,
            None => self.recognised += covered,
        }
        if price.is_none() && is_return(entry.kind) {
            return self.spent_on_debts.add(covered, &value);
        }

        let to_undo = if price.is_some() { units } else { wide(progress.amount_refunded) };
        if to_undo > 0 {
            // A grant may have paid its debt at once, so the account's change does not show that.
            let of_grants = entry.spending().into_iter().filter(|part| part.grant().is_some());
            let of_grants: i128 = of_grants.map(|part| wide(part.amount)).sum();
            let debt = entry.refundable().map_or(debt, |all| wide(all) - of_grants - covered);
            let taken = Taken { figure, cash: Pool::of(covered, value), debt: debt.max(0), moved };
            self.undoable.insert(entry.id, (taken, to_undo));
        }
    }

    /// For a refund or a reversal: the units of the pool that come back, which are `most` at most, and
    /// their value.
    fn undo_parent(
        &mut self,
        entry: &Entry,
        moved: &Movement,
        most: i128,
        bookings: &mut Bookings<'_>,
    ) -> Option<(i128, Value)> {
        let undoes = matches!(
            entry.kind,
            Kind::Refund | Kind::Reversal | Kind::TransferRefundIn | Kind::WithdrawalRefund
        );
        let id = entry.parent.filter(|_| undoes)?;
        let (mut parent, to_undo) = self.undoable.remove(&id)?;
        let amount = wide(moved.amount);
        let of_debt = amount.min(parent.debt);
        parent.debt -= of_debt;
        if entry.kind == Kind::Reversal {
            let units = of_debt.min(parent.moved.left());
            let value = parent.moved.take(units);
            bookings.give_out(Figure::Moved, &value);
            bookings.take_in(Figure::Recognised, &value);
            self.moved_debt = (self.moved_debt - units).max(0);
            self.recognised += of_debt - units;
        }
        let units = (amount - of_debt).min(parent.cash.left()).min(most);
        if entry.kind == Kind::Refund && parent.figure == Figure::Recognised {
            self.recognised = (self.recognised - units).max(0);
        }
        let value = parent.cash.take(units);
        self.undoable.extend((to_undo > amount).then_some((id, (parent, to_undo - amount))));
        Some((units, value))
    }

    /// For units that bring no value: a grant has paid the debt, or a refund has undone it. Any that
    /// are more than the debt come back from what has paid it, under the figure that they left by.
    fn cancel_debt(
        &mut self,
        units: i128,
        unit: &Currency,
        figure: Figure,
        bookings: &mut Bookings<'_>,
    ) {
        let (cancelled, is_moved) = (units.min(self.debt), figure == Figure::Moved);
        self.debt -= cancelled;
        self.moved_debt =
            (self.moved_debt - if is_moved { cancelled } else { 0 }).clamp(0, self.debt);
        if units == cancelled {
            return;
        }

        let known = (units - cancelled).min(self.spent_on_debts.left());
        let recognised = self.spent_on_debts.left() - self.moved_on_debts;
        let moved =
            if is_moved { known.min(self.moved_on_debts) } else { (known - recognised).max(0) };
        self.moved_on_debts -= moved;
        self.recognised = (self.recognised - (known - moved)).max(0);
        for (units, figure) in [(moved, Figure::Moved), (known - moved, Figure::Recognised)] {
            let value = self.spent_on_debts.take(units);
            self.receive(units, value, figure, figure, bookings);
        }
        // Before format 3, a debt that a grant had paid was refunded in cash.
        let rest = units - cancelled - known;
        self.receive(rest, face_value(rest, unit), figure, figure, bookings);
    }

    /// The units come in under `figure`, and pay the debt first. Those that pay for use go out under
    /// `of_debt`.
    fn receive(
        &mut self,
        units: i128,
        value: Value,
        figure: Figure,
        of_debt: Figure,
        bookings: &mut Bookings<'_>,
    ) {
        if units == 0 {
            return;
        }
        bookings.take_in(figure, &value);
        let (mut new, paid) = (Pool::of(units, value), units.min(self.debt));
        let moved = paid.min(self.moved_debt);
        for (units, figure) in [(moved, Figure::Moved), (paid - moved, of_debt)] {
            let value = new.take(units);
            bookings.give_out(figure, &value);
            self.spent_on_debts.add(units, &value);
            match figure {
                Figure::Moved => self.moved_on_debts += units,
                _ => self.recognised += units,
            }
        }
        (self.debt, self.moved_debt) = (self.debt - paid, self.moved_debt - moved);
        self.pool.add(units - paid, &new.take(units - paid));
    }
}
