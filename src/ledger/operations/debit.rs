//! A payment: takes money from an account.

use super::{Declared, Operation, Rejection, SPENDING, Stamp};
use crate::input::request;
use crate::ledger::{
    AccountId, Amount, Currency, DeclineCode, Funding, Kind, Movement, Permission, Posting,
    ReadSet, Rule, Terms,
};

request! {
    #[schema(as = NewPayment)]
    #[schema(examples(json!({"account": "demo", "amount": 1250, "currency": "USD"})))]
    pub(crate) struct Debit {
        pub(crate) account: AccountId,
        pub(crate) amount: Amount,
        pub(crate) currency: Currency,
        /// The cost is incurred, so this skips the funds check. Needs the permission `overdraw`.
        pub(crate) overdraw: bool = false,
    }
}

impl Declared for Debit {
    const NAME: &str = "pay";
    const SUMMARY: &str = "Take money from an account";
    const PATH: &str = "/api/payments";
    const BATCH_TYPES: &[&str] = &["payment"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] = SPENDING;

    fn also_needs(&self) -> impl IntoIterator<Item = Permission> {
        self.overdraw.then_some(Permission::Overdraw)
    }
}

impl Operation for Debit {
    fn terms(&self) -> Terms {
        Terms::new("payment", Kind::Debit)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount))
            .with_currency(&self.currency)
            .with_flag("overdraw", self.overdraw)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::debit(&self.account, self.amount.minor(), &self.currency);
        let rule = if self.overdraw { Rule::Overdraw } else { Rule::Spend };
        Ok(Posting::new(stamp.entry(Kind::Debit, movement), rule).funded(Funding::GrantsFirst))
    }
}
