//! An operator's word on an event that does not fit its payment, or is not to be posted at all.

use std::collections::BTreeSet;

use super::{Merge, Merged};
use crate::inbox::kept;
use crate::inbox::obstacle::Stop;
use crate::inbox::state::{Closure, NewRecord, Payment, Return, Scope, less, narrow, total};
use crate::ledger::operations::Change;
use crate::ledger::{Kind, Minor, RecordId};
use crate::providers::{Effect, Says, Statement, Way};

impl Merge<'_, '_> {
    pub(super) fn dismissal(&mut self) -> Result<NewRecord, Stop> {
        let fact = self.case.fact;
        if fact.kind() == Kind::Deposit && self.rows.awaits_replacement() {
            let reason = "its payment's deposit was taken back to be replaced, so retry it";
            return Err(Stop::waiting(reason));
        }
        let (key, invoice) = (kept::operators_key(self.case.id), fact.invoice.clone());
        let (scope, is_firm) = match (&fact.effect, fact.return_id()) {
            (Effect::Linked(_) | Effect::Uncollected, _) => (None, false),
            (Effect::Paid(sale), _) => {
                let scope = Scope::Sale { invoice, paid: Some(sale.collected.amount) };
                (Some(scope), fact.account.is_some() && !fact.needs_amount)
            }
            (Effect::Returned(said), _) => {
                let only = Some(Scope::mark_of(said, fact));
                let scope =
                    Scope::Return { of: said.of.clone(), is_reversal: said.is_reversal(), only };
                (Some(scope), !fact.needs_amount)
            }
            (_, Some(of)) => {
                let is_reversal = fact.kind() == Kind::Reversal;
                (Some(Scope::Return { of: of.clone(), is_reversal, only: None }), false)
            }
            _ if fact.kind() == Kind::Deposit => (Some(Scope::Sale { invoice, paid: None }), false),
            _ => (Some(Scope::Anything), false),
        };
        let refunded = match &fact.effect {
            Effect::Returned(said) if is_firm => self.refunded_by(said),
            _ => Minor::ZERO,
        };
        let closure = |scope| Closure { record: key.record_id(), scope, is_firm, refunded };
        self.close(key.record_id(), scope.map(closure));
        Ok(NewRecord { key, account: None, money: None, change: Change::Dismissal(fact.kind()) })
    }

    /// Posts it beside what it contradicts. The payment's later events take no account of it.
    pub(super) fn despite_conflict(&mut self) -> Result<NewRecord, Stop> {
        let new = self.apart_from_its_payment()?;
        self.mark_settled(Some(new.key.record_id()));
        Ok(new)
    }

    /// For an event of which not even the direction is known. It could be any of its payment's money.
    pub(super) fn adjustment(&mut self) -> Result<Merged, Stop> {
        let deposit = self.payment()?.deposits.first().map(|deposit| deposit.record);
        self.case.admit()?;
        self.account(self.case.given_account())?;
        if deposit.is_some() && self.case.required_amount()?.get() > 0 {
            return Err(self.may_repeat(deposit));
        }
        let new = self.apart_from_its_payment()?;
        let record = new.key.record_id();
        self.close(record, Some(Closure::new(record, Scope::Anything, false)));
        Ok(Merged::Post(new))
    }

    fn apart_from_its_payment(&self) -> Result<NewRecord, Stop> {
        let (fact, account) = (self.case.fact, self.account(self.case.given_account())?);
        let kind = match &fact.effect {
            Effect::Returned(Statement { says: Says::Captured(_), .. }) => Kind::Reversal,
            _ => fact.kind(),
        };
        let change = Change::alone(kind, account, self.case.required_amount()?);
        let key = kept::operators_key(self.case.id);
        Ok(NewRecord { key, account: Some(account.id.clone()), money: fact.money(), change })
    }

    fn close(&mut self, record: RecordId, closure: Option<Closure>) {
        self.mark_settled(Some(record));
        let anchor = self.case.anchor();
        let ids = match self.rows.payment_ids.first() {
            // Whoever comes to an invoice's payment reads the invoice too.
            _ if self.case.fact.invoice.is_some() => BTreeSet::from([anchor.to_owned()]),
            Some(payment) => BTreeSet::from([payment.clone()]),
            // Any id of an event that cannot be read may be its payment's.
            None => {
                let is_unreadable = self.case.fact.report.is_none();
                let others =
                    self.case.ids().filter(|id| is_unreadable && self.rows.state(id).is_some());
                others.chain([anchor]).map(str::to_owned).collect()
            }
        };
        for id in ids {
            self.rows.state_mut(&id).closures.extend(closure.clone());
        }
    }

    /// How much of its payment's refunds is settled by hand once this statement is dismissed.
    fn refunded_by(&self, said: &Statement) -> Minor {
        let before = self.rows.first_payment().cloned().unwrap_or_default();
        match (&said.says, said.of.way) {
            (Says::Taken { sum, .. }, Way::Refund) => sum.amount,
            (Says::Total(sum), _) => {
                less(sum.amount, narrow(before.out_by(Way::Refund)).unwrap_or_default())
            }
            _ => Minor::ZERO,
        }
    }

    /// The part of a total of refunds that dismissals have settled.
    pub(super) fn refunded_by_hand(&self, payment: &Payment) -> Minor {
        let of_way = |way| {
            let stands = move |closure: &&Closure| {
                matches!(&closure.scope, Scope::Return { of, .. }
                    if of.way == way && !payment.find(of).is_some_and(Return::is_undone))
            };
            self.rows.closures().filter(stands).map(|closure| closure.refunded)
        };
        of_way(Way::RefundTotal).fold(total(of_way(Way::Refund)), Ord::max)
    }
}
