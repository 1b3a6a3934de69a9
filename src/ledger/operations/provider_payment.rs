//! A payment that a provider collected, which becomes a deposit.

use super::{Money, Operation, Rejection, Report, Stamp, never_declined};
use crate::ledger::{
    Account, AccountId, AccountRefusal, Amount, DeclineCode, EventType, GrantRequest, Kind,
    Movement, Posting, ReadSet, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct ProviderPayment {
    pub(crate) report: Report,
    /// Of several events about one payment, some may not name it.
    pub(crate) account: Option<AccountId>,
    pub(crate) collected: Money,
    pub(crate) credit: Credit,
    /// It comes from the source's settings, which may change, and so is in no fingerprint.
    pub(crate) grant: Option<GrantRequest>,
}

/// What the account gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Credit {
    /// All that was collected.
    Whole,
    /// This much of it, in the provider's units.
    Part(Amount),
    /// This much in the account's own units, whatever was collected.
    Named(Amount),
}

impl ProviderPayment {
    pub(crate) fn terms(&self) -> Terms {
        let terms =
            Terms::new("collection", Kind::Deposit).with_some("account", self.account.as_ref());
        self.collected.added_to(match self.credit {
            Credit::Whole => terms,
            Credit::Part(part) => terms.with("part", part),
            Credit::Named(credit) => terms.with("credit", credit),
        })
    }

    /// An operator's `amount` replaces the event's. The terms stay the event's, whatever the
    /// account and amount, so that its redelivery is a replay.
    pub(crate) fn paid_into(
        &self,
        account: &Account,
        amount: Option<Amount>,
    ) -> Result<impl Operation + use<>, Rejection> {
        let amount = match amount.map_or(self.credit, Credit::Named) {
            Credit::Whole => self.collected.in_units_of(account)?,
            Credit::Part(part) => self.collected.part(part.minor()).in_units_of(account)?,
            Credit::Named(credit) => credit.minor(),
        };
        let movement = Movement::credit(&account.id, amount, &account.currency);
        Ok(PaidInto { payment: self.clone(), movement })
    }
}

#[derive(Clone)]
struct PaidInto {
    payment: ProviderPayment,
    movement: Movement,
}

impl Operation for PaidInto {
    fn terms(&self) -> Terms {
        self.payment.terms()
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let ProviderPayment { report, collected, grant, .. } = &self.payment;
        let entry = stamp.entry(Kind::Deposit, self.movement.clone());
        let entry = report.added_to(entry, Some(collected));
        // A period can end before its payment is delivered. The grant is made all the same, and
        // expires at once, so that a refund finds that nothing of it was spent.
        let posting = match grant {
            Some(grant) => Posting::granting(entry, grant.rules_at(stamp.at)),
            None => Posting::new(entry, Rule::Always),
        };
        Ok(posting.announced_as(EventType::ProviderDeposited))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        Err(never_declined(why))
    }
}
