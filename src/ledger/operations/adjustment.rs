//! An adjustment: a correction in either direction. A positive one is new cash. A negative one is
//! spending, which may overdraw, and which a refund undoes.

use super::{Declared, Operation, Rejection, Stamp};
use crate::input::request;
use crate::ledger::{
    AccountId, Currency, DeclineCode, Entry, Funding, Kind, Minor, Movement, Permission, Posting,
    ReadSet, Rule, SignedAmount, Terms,
};

request! {
    #[schema(as = NewAdjustment)]
    #[schema(examples(json!({"account": "demo", "amount": -70, "currency": "USD", "description": "Fee"})))]
    pub(crate) struct Adjustment {
        pub(crate) account: AccountId,
        pub(crate) amount: SignedAmount,
        pub(crate) currency: Currency,
    }
}

impl Declared for Adjustment {
    const NAME: &str = "adjust";
    const SUMMARY: &str = "Correct a balance, in either direction";
    const PATH: &str = "/api/adjustments";
    const NEEDS: Permission = Permission::Adjust;
    const DECLINES: &[DeclineCode] = &[DeclineCode::BalanceLimit];
    const NEEDS_DESCRIPTION: bool = true;
}

impl Operation for Adjustment {
    fn terms(&self) -> Terms {
        Terms::new("adjustment", Kind::Adjustment)
            .with_account("account", &self.account)
            .with_amount(Some(self.amount.0))
            .with_currency(&self.currency)
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let movement = Movement::credit(&self.account, self.amount.0, &self.currency);
        Ok(adjusting(stamp.entry(Kind::Adjustment, movement)))
    }
}

pub(super) fn adjusting(adjustment: Entry) -> Posting {
    let takes = adjustment.movement.as_ref().is_some_and(|moved| moved.amount < Minor::ZERO);
    let funding = if takes { Funding::CashFirst } else { Funding::Cash };
    Posting::new(adjustment, Rule::Always).funded(funding)
}
