//! An operator's word on an event that does not fit its payment, or is not to be posted at all.

use super::{Merge, Merged};
use crate::inbox::kept;
use crate::inbox::obstacle::Stop;
use crate::inbox::state::{Closure, Draft, Scope};
use crate::ledger::operations::Change;
use crate::ledger::{Kind, RecordId};
use crate::providers::Effect;

impl Merge<'_, '_> {
    pub(super) fn dismissal(&mut self) -> Draft {
        let fact = self.case.fact;
        let (key, invoice) = (kept::key_of_word(self.case.id), fact.invoice.clone());
        let (scope, is_firm) = match (&fact.effect, fact.return_id()) {
            (Effect::Linked(_) | Effect::Uncollected, _) => (None, false),
            (Effect::Paid(sale), _) => {
                let scope = Scope::Sale { invoice, paid: Some(sale.collected.amount) };
                (Some(scope), fact.account.is_some() && !fact.needs_amount)
            }
            (Effect::Returned(said), _) => {
                let only = Some(Scope::mark_of(said, fact.object_id()));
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
        self.close(key.record_id(), scope, is_firm);
        Draft { key, account: None, money: None, change: Change::Dismissal(fact.kind()) }
    }

    /// Posts it beside what it contradicts. The payment's later events take no account of it.
    pub(super) fn beside(&mut self) -> Result<Draft, Stop> {
        let draft = self.alone()?;
        self.mark_settled(Some(draft.key.record_id()));
        Ok(draft)
    }

    /// For an event of which not even the direction is known. It could be any of its payment's money.
    pub(super) fn adjustment(&mut self) -> Result<Merged, Stop> {
        let deposit = self.payment()?.deposits.first().map(|deposit| deposit.record);
        self.case.admit()?;
        self.account(self.case.given_account())?;
        if deposit.is_some() && self.case.required_amount()?.get() > 0 {
            return Err(self.may_repeat(deposit));
        }
        let draft = self.alone()?;
        self.close(draft.key.record_id(), Some(Scope::Anything), false);
        Ok(Merged::Post(draft))
    }

    fn alone(&self) -> Result<Draft, Stop> {
        let (fact, account) = (self.case.fact, self.account(self.case.given_account())?);
        let change = Change::alone(fact.kind(), account, self.case.required_amount()?);
        let key = kept::key_of_word(self.case.id);
        Ok(Draft { key, account: Some(account.id.clone()), money: fact.money(), change })
    }

    fn close(&mut self, record: RecordId, scope: Option<Scope>, is_firm: bool) {
        self.mark_settled(Some(record));
        // Whoever comes to an invoice's payment reads the invoice too.
        let own = self.rows.payments.first().filter(|_| self.case.fact.invoice.is_none());
        let id = own.cloned().unwrap_or_else(|| self.case.anchor().to_owned());
        self.rows.state_mut(&id).closures.extend(scope.map(|scope| Closure {
            record,
            scope,
            is_firm,
        }));
    }
}
