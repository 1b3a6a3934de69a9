//! A withdrawal: cash that leaves the ledger, such as a payout. It takes no grant and no overdraft.

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::DeclineCode::{AccountFrozen, InsufficientFunds};
use crate::ledger::{
    AccountId, Amount, Currency, DeclineCode, Kind, Movement, Permission, Posting, ReadSet, Rule,
    Terms,
};

request! {
    #[schema(as = NewWithdrawal)]
    #[schema(examples(json!({"account": "demo", "amount": 5400, "currency": "USD"})))]
    pub(crate) struct Withdrawal {
        pub(crate) account: AccountId,
        pub(crate) amount: Amount,
        pub(crate) currency: Currency,
    }
}

impl Declared for Withdrawal {
    const NAME: &str = "withdraw";
    const SUMMARY: &str = "Take cash out of the ledger, such as for a payout";
    const PATH: &str = "/api/withdrawals";
    const BATCH_TYPES: &[&str] = &["withdrawal"];
    const NEEDS: Permission = Permission::Withdraw;
    const DECLINES: &[DeclineCode] = &[InsufficientFunds, AccountFrozen];
}

impl Operation for Withdrawal {
    fn terms(&self) -> Terms {
        Terms::new("withdrawal", Kind::Withdrawal)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount))
            .with_currency(&self.currency)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::debit(&self.account, self.amount.minor(), &self.currency);
        Ok(Posting::new(stamp.entry(Kind::Withdrawal, movement), Rule::Withdraw))
    }
}
