//! A payment: takes money from an account.

use super::{Declared, LIMITED_SPENDING, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::{
    AccountId, Amount, Counter, Currency, DeclineCode, Funding, Kind, Movement, Permission,
    Posting, ReadSet, Rule, SideKey, Spenders, Terms,
};

request! {
    #[schema(as = NewPayment)]
    #[schema(examples(json!({"account": "demo", "amount": 1250, "currency": "USD"})))]
    pub(crate) struct Debit {
        pub(crate) account: AccountId,
        pub(crate) amount: Amount,
        pub(crate) currency: Currency,
        /// The cost is incurred, so this skips the checks of funds and limits. Needs the permission
        /// `overdraw`.
        pub(crate) overdraw: bool = false,
        pub(crate) spenders: Option<Spenders>,
    }
}

impl Declared for Debit {
    const NAME: &str = "pay";
    const SUMMARY: &str = "Take money from an account";
    const PATH: &str = "/api/payments";
    const BATCH_TYPES: &[&str] = &["payment"];
    const NEEDS: Permission = Permission::Pay;
    const DECLINES: &[DeclineCode] = LIMITED_SPENDING;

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
            .with_spenders(self.spenders.as_ref())
    }

    fn counters(&self) -> Vec<SideKey> {
        self.spenders.iter().flat_map(|spenders| Counter::keys(&self.account, spenders)).collect()
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::debit(&self.account, self.amount.minor(), &self.currency);
        let rule = if self.overdraw { Rule::Overdraw } else { Rule::Spend };
        let mut entry = stamp.entry(Kind::Debit, movement);
        entry.details.spenders = self.spenders.clone().unwrap_or_default();
        Ok(Posting::new(entry, rule).funded(Funding::GrantsFirst))
    }
}
