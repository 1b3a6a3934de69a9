//! A transfer: a record on the payer and one for each leg, in one commit. One with several legs is
//! a split.

use std::borrow::Cow;

use super::legs::{self, NewLegs, beside_legs};
use super::{Declared, Operation, Rejection, Stamp};
use crate::input::{Invalid, request};
use crate::ledger::DeclineCode::{AccountFrozen, BalanceLimit, InsufficientFunds};
use crate::ledger::{
    AccountId, AccountRefusal, Amount, Currency, DeclineCode, Kind, Movement, Permission, Posting,
    ReadSet, Rule, Terms,
};

request! {
    /// Give either `to` and `amount`, or `legs`, whose sum must be a valid amount.
    #[schema(as = NewTransfer)]
    #[schema(examples(json!({"from": "demo", "to": "alice", "amount": 300, "currency": "USD"})))]
    pub(crate) struct Transfer {
        from: AccountId,
        to: Option<AccountId>,
        amount: Option<Amount>,
        #[schema(inline)]
        legs: Option<NewLegs>,
        currency: Currency,
        /// The cost is incurred, so this skips the funds check. Needs the permission `overdraw`.
        overdraw: bool = false,
    }
}

impl Declared for Transfer {
    const NAME: &str = "transfer";
    const SUMMARY: &str = "Move money to another account, or split it among several";
    const PATH: &str = "/api/transfers";
    const BATCH_TYPES: &[&str] = &["transfer"];
    const NEEDS: Permission = Permission::Transfer;
    const DECLINES: &[DeclineCode] = &[InsufficientFunds, AccountFrozen, BalanceLimit];

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.overdraw.then_some(Permission::Overdraw)
    }

    fn check(&self) -> Result<(), Invalid> {
        let legs = self.asked_legs()?;
        legs.total()?;
        let Some(field) = legs.field_naming(&self.from) else { return Ok(()) };
        let field = if self.legs.is_some() { &field } else { "to" };
        Err(Invalid::new("must be another account than `from`").within(field))
    }
}

impl Transfer {
    /// Those in `legs`, or the one that `to` and `amount` stand for.
    fn asked_legs(&self) -> Result<Cow<'_, NewLegs>, Invalid> {
        match (&self.legs, &self.to, self.amount) {
            (Some(legs), None, None) => Ok(Cow::Borrowed(legs)),
            (Some(_), Some(_), _) => Err(beside_legs("to")),
            (Some(_), None, Some(_)) => Err(beside_legs("amount")),
            (None, Some(to), Some(amount)) => Ok(Cow::Owned(NewLegs::only(to.clone(), amount))),
            (None, None, _) => Err(Invalid::missing("to")),
            (None, Some(_), None) => Err(Invalid::missing("amount")),
        }
    }
}

impl Operation for Transfer {
    fn terms(&self) -> Terms {
        Terms::new("transfer", Kind::TransferOut)
            .with_account("from", &self.from)
            .with_currency(&self.currency)
            .with_flag("overdraw", self.overdraw)
            .with_object(self.asked_legs().ok().as_deref(), NewLegs::added_to)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let legs = self.asked_legs()?;
        let paid = Movement::debit(&self.from, legs.total()?, &self.currency);
        let rule = if self.overdraw { Rule::Overdraw } else { Rule::Spend };
        Ok(legs.paying(Posting::new(legs.outgoing(paid.clone(), stamp), rule), &paid, stamp))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        legs::refused(self.legs.as_ref(), why)
    }

    fn names_who_declines(&self) -> bool {
        true
    }
}
