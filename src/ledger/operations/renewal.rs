//! A renewal: the grant that an allowance gives for a period. The plan makes it, and no client can.

use super::{Operation, Rejection, Stamp};
use crate::ledger::{
    AccountId, Amount, Currency, GrantRules, Kind, Movement, Posting, Price, ReadSet, Terms,
};

#[derive(Clone, Debug)]
pub(in crate::ledger) struct Renewal {
    pub(in crate::ledger) account: AccountId,
    pub(in crate::ledger) amount: Amount,
    pub(in crate::ledger) currency: Currency,
    pub(in crate::ledger) rules: GrantRules,
    pub(in crate::ledger) price: Option<Price>,
}

impl Operation for Renewal {
    fn terms(&self) -> Terms {
        Terms::new("renewal", Kind::Deposit).with_account("account", &self.account)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::credit(&self.account, self.amount.minor(), &self.currency);
        let entry = stamp.entry(Kind::Deposit, movement).priced(self.price.as_ref());
        Ok(Posting::granting(entry, self.rules.clone()))
    }
}
