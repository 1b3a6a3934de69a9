//! An amendment that sets or removes one of an account's allowances.

use super::{Operation, Rejection, Stamp, declined_or_rejected};
use crate::input::Invalid;
use crate::ledger::{
    AccountId, AccountRefusal, AllowanceName, DeclineCode, Grants, Kind, Minor, NewAllowance,
    Permission, Posting, Price, Priority, ReadSet, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct SetAllowance {
    pub(crate) account: AccountId,
    pub(crate) name: AllowanceName,
    /// `None` removes it.
    pub(crate) asked: Option<NewAllowance>,
}

impl SetAllowance {
    pub(crate) const NEEDS: Permission = Permission::Deposit;
}

impl Operation for SetAllowance {
    fn terms(&self) -> Terms {
        let terms = Terms::new("allowance", Kind::Amendment)
            .with("account", &self.account)
            .with("name", &self.name);
        let Some(NewAllowance { amount, every, starts_at, until, rollover, priority, ref price }) =
            self.asked
        else {
            return terms;
        };
        terms
            .with_object(price.as_ref(), Price::added_to)
            .with("amount", amount)
            .with("every", every)
            .with_some("starts_at", starts_at.map(|at| at.0.micros()))
            .with_some("until", until.map(|at| at.0.micros()))
            .with_some("rollover", rollover.map(|it| it.0).filter(|it| *it != Minor::ZERO))
            .with_some("priority", Some(priority).filter(|it| *it != Priority::default()))
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        self.asked.iter().try_for_each(NewAllowance::check)?;
        Ok(Posting::new(stamp.amendment(), Rule::SetAllowance(Box::new(self.clone()))))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        if why == AccountRefusal::GrantLimit {
            let cause = format!("cannot rise while allowances have {} grants", Grants::MOST);
            return Err(Invalid::new(cause).within("amount").into());
        }
        declined_or_rejected(why)
    }
}
