//! A deposit: adds money to an account that exists, frozen or not. It may be a grant.

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::{
    AccountId, Amount, Currency, DeclineCode, GrantRequest, Kind, Movement, NewGrant, NewPrice,
    Permission, Posting, Price, ReadSet, Rule, Terms,
};

request! {
    #[schema(as = NewDeposit)]
    #[schema(examples(json!({"account": "demo", "amount": 5000, "currency": "USD"})))]
    pub(crate) struct Deposit {
        pub(crate) account: AccountId,
        pub(crate) amount: Amount,
        pub(crate) currency: Currency,
        #[schema(value_type = Option<NewGrant>)]
        pub(crate) grant: Option<GrantRequest>,
        #[schema(value_type = Option<NewPrice>)]
        pub(crate) price: Option<Price>,
    }
}

impl Declared for Deposit {
    const NAME: &str = "deposit";
    const SUMMARY: &str = "Add money to an account, or a grant of credit";
    const PATH: &str = "/api/deposits";
    const BATCH_TYPES: &[&str] = &["deposit"];
    const NEEDS: Permission = Permission::Deposit;
    const DECLINES: &[DeclineCode] = &[DeclineCode::BalanceLimit, DeclineCode::GrantLimit];
}

impl Operation for Deposit {
    fn terms(&self) -> Terms {
        Terms::new("deposit", Kind::Deposit)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount))
            .with_currency(&self.currency)
            .with_object(self.price.as_ref(), Price::added_to)
            .with_object(self.grant.as_ref(), GrantRequest::added_to)
    }

    /// A grant that is invalid now can become valid, as its `expires_in` moves past its reminder.
    fn may_touch(&self, _: &ReadSet) -> Vec<AccountId> {
        vec![self.account.clone()]
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::credit(&self.account, self.amount.minor(), &self.currency);
        let entry = stamp.entry(Kind::Deposit, movement).priced(self.price.as_ref());
        let rules = self.grant.as_ref().map(|grant| grant.made_at(stamp.at)).transpose();
        let rules = rules.map_err(|why| Rejection::Invalid(why.within("grant")))?;
        Ok(match rules {
            Some(rules) => Posting::granting(entry, rules),
            None => Posting::new(entry, Rule::Always),
        })
    }
}
