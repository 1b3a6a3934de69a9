//! What an operator posts for a parked event.

use super::adjustment::adjusting;
use super::{Money, Operation, Rejection, Report, Stamp, declined_or_rejected, never_declined};
use crate::ledger::{
    Account, AccountRefusal, DeclineCode, EventType, Funding, Kind, Minor, Movement, Posting,
    ReadSet, Rule, Terms,
};

/// A movement that follows from no earlier record, such as the refund of a payment from before
/// the import. The operator says what it does.
#[derive(Clone)]
pub(crate) struct ByHand {
    /// The event's, so that its redelivery is a replay.
    terms: Terms,
    kind: Kind,
    movement: Movement,
    reported: Option<(Report, Option<Money>)>,
}

impl ByHand {
    /// `amount` has a sign only for an adjustment. Otherwise the kind gives the direction.
    pub(crate) fn new(terms: Terms, kind: Kind, account: &Account, amount: Minor) -> Self {
        let takes = matches!(kind, Kind::Debit | Kind::ProviderRefund | Kind::Chargeback);
        let movement = if takes { Movement::debit } else { Movement::credit };
        let movement = movement(&account.id, amount, &account.currency);
        Self { terms, kind, movement, reported: None }
    }

    pub(crate) fn reporting(self, report: Option<&Report>, money: Option<&Money>) -> Self {
        Self { reported: report.map(|report| (report.clone(), money.cloned())), ..self }
    }
}

impl Operation for ByHand {
    fn terms(&self) -> Terms {
        self.terms.clone()
    }

    fn decide(&self, stamp: &Stamp<'_>, _: &ReadSet) -> Result<Posting, Rejection> {
        let mut entry = stamp.entry(self.kind, self.movement.clone());
        if let Some((report, money)) = &self.reported {
            entry = report.added_to(entry, money.as_ref());
        }
        if self.kind == Kind::Debit {
            return Ok(Posting::new(entry, Rule::Spend).funded(Funding::GrantsFirst));
        }
        if self.kind == Kind::Adjustment {
            return Ok(adjusting(entry));
        }
        let posting = Posting::new(entry, Rule::Always);
        Ok(match self.kind {
            _ if self.reported.is_none() => posting,
            Kind::Deposit => posting.announced_as(EventType::ProviderDeposited),
            Kind::Reversal => posting.announced_as(EventType::ProviderReversed),
            Kind::ProviderRefund | Kind::Chargeback => {
                posting.announced_as(EventType::ProviderReturned)
            }
            _ => posting,
        })
    }

    fn refused(&self, why: AccountRefusal) -> Result<DeclineCode, Rejection> {
        if self.kind == Kind::Debit { declined_or_rejected(why) } else { Err(never_declined(why)) }
    }
}
