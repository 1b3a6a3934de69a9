//! A deposit: adds money to an account that exists, frozen or not. It may be a grant.

use super::{Operation, Rejection, Stamp};
use crate::input::{Fields, Invalid};
use crate::ledger::{
    AccountId, Amount, Currency, GrantRequest, Kind, Movement, Posting, Records, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Deposit {
    pub(crate) account: AccountId,
    pub(crate) amount: Amount,
    pub(crate) currency: Currency,
    pub(crate) grant: Option<GrantRequest>,
}

impl Deposit {
    pub(crate) fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        Ok(Self {
            account: fields.required("account")?,
            amount: fields.required("amount")?,
            currency: fields.required("currency")?,
            grant: fields.optional("grant")?,
        })
    }
}

impl Operation for Deposit {
    fn terms(&self) -> Terms {
        let terms = Terms::new("deposit", Kind::Deposit)
            .with("account", &self.account)
            .with("amount", self.amount)
            .with_currency(&self.currency);
        self.grant.iter().fold(terms, |terms, grant| grant.added_to(terms))
    }

    /// A grant that is invalid now can become valid, as its `expires_in` moves past its reminder.
    fn may_touch(&self, _: &Records) -> Vec<AccountId> {
        vec![self.account.clone()]
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &Records) -> Result<Posting, Rejection> {
        let movement = Movement::credit(&self.account, self.amount.minor(), &self.currency);
        let entry = stamp.entry(Kind::Deposit, movement);
        let rules = self.grant.as_ref().map(|grant| grant.made_at(stamp.at)).transpose();
        let rules = rules.map_err(|why| Rejection::Invalid(why.within("grant")))?;
        Ok(match rules {
            Some(rules) => Posting::granting(entry, rules),
            None => Posting::new(entry, Rule::Always),
        })
    }
}
