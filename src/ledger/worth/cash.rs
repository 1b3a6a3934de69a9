//! An account's cash: one lot at its average price, or else a debt.

use std::collections::HashMap;

use super::books::{Books, Figure};
use super::lot::in_iso_units;
use super::pool::{Pool, Value, share};
use crate::ledger::{Currency, Entry, Kind, Minor, Movement, Price, Record, RecordId};

#[derive(Default)]
pub(super) struct Cash {
    lot: Pool,
    /// It has no value until something pays it.
    debt: i128,
    /// The part of that which transfers have left. Paying it is no revenue.
    transferred: i128,
    /// Cash that has paid a debt or stood in for a returned grant, and that can come back.
    spent_on_debts: Pool,
    /// Only the records that have refunds still to come, which their progress shows.
    refundable: HashMap<RecordId, Refundable>,
}

/// What a record took of the lot, so that its refunds give that back at the same price.
struct Refundable {
    figure: Figure,
    cash: Pool,
    /// What it took beyond the lot, which is refunded first.
    debt: i128,
    refunds_to_come: i128,
}

/// Real money is worth its own amount, and a unit of one's own nothing.
fn face_value(units: i128, currency: &Currency) -> Value {
    let amount = Minor::clamped(units.try_into().unwrap_or(i64::MAX));
    let price = currency.in_iso_units().map(|_| Price::clamped(amount, Minor::ZERO, currency));
    let value = |price: Price| Value::of(&price.currency, price.amount.get().into());
    price.map(in_iso_units).map(value).unwrap_or_default()
}

impl Cash {
    pub(super) fn unspent(&self) -> i128 {
        self.lot.left()
    }

    pub(super) fn figure_of_parent(&self, refund: &Entry) -> Option<Figure> {
        Some(self.refundable.get(&refund.parent?)?.figure)
    }

    /// Lowers the lot's value, for a tax that was in it.
    pub(super) fn mark_down(&mut self, by: &Value, books: &mut Books<'_>) {
        books.give_out(Figure::Recognised, &self.lot.take_at(0, by));
    }

    /// `price` is that of the record's units, if it buys cash or returns some that was bought.
    pub(super) fn enter(
        &mut self,
        record: &Record,
        moved: &Movement,
        (figure, price): (Figure, Option<Value>),
        books: &mut Books<'_>,
    ) {
        let entry = &record.entry;
        let change = i128::from(moved.balance_change.get()) - entry.details.grant_balance_change();
        let (covered, value) = self.take(entry, (-change).max(0), price.as_ref());
        books.give_out(figure, &value);
        self.remember(record, figure, Pool::of(covered, value));

        let change = change.max(0);
        let (priced, value) = match (price, entry.kind) {
            (Some(price), _) if change > 0 => (change, price),
            (_, Kind::Adjustment | Kind::Opening | Kind::TransferIn)
                if moved.balance_change.get() > 0 =>
            {
                (change, face_value(change, &moved.currency))
            }
            _ => self.refunded(entry, moved, change),
        };
        self.cancel_debt(entry, change - priced, &moved.currency, figure, books);
        self.receive(priced, value, figure, books);
    }

    /// Gives how many of `units` the lot had, and their value. The rest becomes debt.
    fn take(&mut self, entry: &Entry, units: i128, price: Option<&Value>) -> (i128, Value) {
        let covered = units.min(self.lot.left());
        self.debt += units - covered;
        if matches!(entry.kind, Kind::TransferOut | Kind::TransferRefundOut) {
            self.transferred += units - covered;
        }
        let value = match price {
            _ if covered == 0 => Value::default(),
            Some(price) => {
                self.lot.take_at(covered, &price.mapped(|_, sum| share(sum, covered, units)))
            }
            None => self.lot.take(covered),
        };
        if price.is_none() && matches!(entry.kind, Kind::ProviderRefund | Kind::Chargeback) {
            self.spent_on_debts.add(covered, &value);
        }
        (covered, value)
    }

    fn remember(&mut self, Record { entry, progress }: &Record, figure: Figure, cash: Pool) {
        let refunds_to_come = i128::from(progress.amount_refunded.get());
        let is_refunded = refunds_to_come > 0 && entry.kind != Kind::TransferIn;
        let Some(amount) = entry.refundable().filter(|_| is_refunded) else { return };
        let of_grants = entry.spending().into_iter().filter(|part| part.grant().is_some());
        let of_grants: i128 = of_grants.map(|part| i128::from(part.amount.get())).sum();
        let debt = (i128::from(amount.get()) - of_grants - cash.left()).max(0);
        self.refundable.insert(entry.id, Refundable { figure, cash, debt, refunds_to_come });
    }

    /// The units of the lot that a refund gives back, which are `most` at most, and their value.
    fn refunded(&mut self, refund: &Entry, moved: &Movement, most: i128) -> (i128, Value) {
        let is_refund =
            matches!(refund.kind, Kind::Refund | Kind::TransferRefundIn | Kind::WithdrawalRefund);
        let id = refund.parent.filter(|_| is_refund);
        let Some((id, mut parent)) = id.and_then(|id| self.refundable.remove_entry(&id)) else {
            return (0, Value::default());
        };
        let amount = i128::from(moved.amount.get());
        let of_debt = amount.min(parent.debt);
        let units = (amount - of_debt).min(parent.cash.left()).min(most);
        let value = parent.cash.take(units);
        parent.debt -= of_debt;
        parent.refunds_to_come -= amount;
        self.refundable.extend((parent.refunds_to_come > 0).then_some((id, parent)));
        (units, value)
    }

    /// For units that bring no value: a grant has paid the debt, or a refund has undone it. Any that
    /// are more than the debt come back from what has paid it.
    fn cancel_debt(
        &mut self,
        entry: &Entry,
        units: i128,
        unit: &Currency,
        figure: Figure,
        books: &mut Books<'_>,
    ) {
        let cancelled = units.min(self.debt);
        self.debt -= cancelled;
        if entry.kind == Kind::TransferRefundIn {
            self.transferred -= cancelled;
        }
        self.transferred = self.transferred.clamp(0, self.debt);
        if units > cancelled {
            let known = (units - cancelled).min(self.spent_on_debts.left());
            let value = self.spent_on_debts.take(known);
            self.receive(known, value, figure, books);
            // Before format 3, a debt that a grant had paid was refunded in cash.
            let rest = units - cancelled - known;
            self.receive(rest, face_value(rest, unit), figure, books);
        }
    }

    /// They pay the debt first.
    fn receive(&mut self, units: i128, value: Value, figure: Figure, books: &mut Books<'_>) {
        if units == 0 {
            return;
        }
        books.take_in(figure, &value);
        let (mut new, paid) = (Pool::of(units, value), units.min(self.debt));
        let for_transfers = paid.min(self.transferred);
        for (units, figure) in
            [(for_transfers, Figure::Moved), (paid - for_transfers, Figure::Recognised)]
        {
            let value = new.take(units);
            books.give_out(figure, &value);
            self.spent_on_debts.add(units, &value);
        }
        (self.debt, self.transferred) = (self.debt - paid, self.transferred - for_transfers);
        self.lot.add(units - paid, &new.take(units - paid));
    }
}
