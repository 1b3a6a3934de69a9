//! A return: a provider gave money back to the payer, by refund or chargeback.
//!
//! It has already happened, so it may overdraw the account. Several returns together may exceed
//! their deposit, as when a payment is refunded and also disputed.

use super::{Money, Operation, Rejection, Report, Stamp, never_declined};
use crate::ledger::{
    AccountRefusal, DeclineCode, Entry, EventType, Funding, Grant, Kind, Minor, Movement, Posting,
    ReadSet, RecordId, Rule, Terms,
};

#[derive(Clone, Debug)]
pub(crate) struct Return {
    pub(crate) report: Report,
    pub(crate) kind: Kind,
    /// Absent if the event names no payment.
    pub(crate) deposit: Option<RecordId>,
    pub(crate) returned: Money,
    /// The part of it that is not tax, from a source whose accounts get no tax.
    pub(crate) before_tax: Option<Minor>,
}

impl Return {
    pub(crate) fn terms(&self) -> Terms {
        let terms = Terms::new("return", self.kind).with("provider_id", &self.report.id);
        self.returned.added_to(terms.with_some("id", self.deposit))
    }

    /// What the account loses, or why that is in doubt. Each return is rounded down by itself, so
    /// that their order cannot change their sum.
    pub(crate) fn share_of(&self, deposit: &Entry) -> Result<Minor, String> {
        let returned = &self.returned;
        let (Some(got), Some(collected)) = (&deposit.movement, Money::reported_in(deposit)) else {
            return Err(format!("{} does not say what was collected", deposit.id));
        };
        if collected.currency != returned.currency {
            return Err(format!("{returned} is no share of the {collected} collected"));
        }
        if returned.amount > collected.amount {
            return Err(format!("{returned} is more than the {collected} collected"));
        }
        let got_no_tax = collected.exactly_in(&got.currency) != Some(got.amount);
        let before_tax = self.before_tax.filter(|_| got_no_tax).and_then(|part| match part {
            Minor::ZERO => Some(part),
            _ => returned.part(part).exactly_in(&got.currency),
        });
        match before_tax {
            Some(part) => Ok(part.min(got.amount)),
            None => got
                .amount
                .times(returned.amount, collected.amount)
                .ok_or_else(|| format!("{returned} is no share of the {collected} collected")),
        }
    }

    pub(crate) fn taking(&self, share: Minor, deposit: RecordId) -> impl Operation + use<> {
        Taking { said: self.clone(), deposit, share }
    }
}

#[derive(Clone)]
struct Taking {
    said: Return,
    deposit: RecordId,
    share: Minor,
}

impl Operation for Taking {
    fn terms(&self) -> Terms {
        self.said.terms()
    }

    fn parent(&self) -> Option<RecordId> {
        Some(self.deposit)
    }

    fn decide(&self, stamp: &Stamp<'_>, rows: &ReadSet) -> Result<Posting, Rejection> {
        let Return { report, kind, returned, .. } = &self.said;
        let (deposit, got) = stamp.parent(Kind::Deposit, rows)?;
        let entry = stamp.entry(*kind, Movement::debit(&got.account, self.share, &got.currency));
        let mut entry = report.added_to(entry, Some(returned));
        let grant = Grant::made_by(deposit);
        entry.details.returns_a_grant = grant.is_some();
        let funding = grant.map_or(Funding::Cash, |grant| Funding::Returns(grant.id));
        Ok(Posting::new(entry, Rule::Always)
            .funded(funding)
            .announced_as(EventType::ProviderReturned))
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        Err(never_declined(why))
    }
}
