//! One fact, and who wants what done with it.

use super::obstacle::{Cause, Obstacle, Stop};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, Amount, Kind, Minor, ParkedId, ProviderId, RowKey};
use crate::providers::{Effect, Fact};

#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub(super) fact: &'a Fact,
    /// Of the row that it is or would be parked in.
    pub(super) id: ParkedId,
    /// `None` for a delivery.
    pub(super) parked_at: Option<Timestamp>,
    pub(super) will: Will<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Will<'a> {
    /// A delivery's or the sweep's: post it, if there is no doubt.
    Apply,
    Retry(&'a Correction),
    /// Holds the operator's reason.
    Dismiss(&'a str),
}

/// What an operator says in place of the event.
#[derive(Clone, Debug, Default)]
pub(crate) struct Correction {
    pub(crate) account: Option<AccountId>,
    /// In the account's minor units. The event gives the direction. If it does not say even that,
    /// a negative amount takes money.
    pub(crate) amount: Option<Minor>,
    /// The provider's id of its payment.
    pub(crate) provider_id: Option<ProviderId>,
    /// For the record's description.
    pub(crate) reason: Option<String>,
    /// With an account and an amount: post it even beside a record that it contradicts.
    pub(crate) despite_conflict: bool,
}

impl Correction {
    /// Whether the operator, and not the event, says where the money goes or how much.
    pub(crate) fn is_an_adjustment(&self) -> bool {
        self.account.is_some() || self.amount.is_some()
    }
}

impl<'a> Case<'a> {
    pub(super) fn correction(&self) -> Option<&'a Correction> {
        if let Will::Retry(correction) = self.will { Some(correction) } else { None }
    }

    pub(super) fn is_despite_conflict(&self) -> bool {
        self.correction().is_some_and(|correction| correction.despite_conflict)
    }

    pub(super) fn provider_id(&self) -> Option<&'a str> {
        self.correction()?.provider_id.as_ref().map(ProviderId::as_str)
    }

    pub(super) fn given_account(&self) -> Option<&'a AccountId> {
        self.correction()?.account.as_ref()
    }

    /// The operator's amount. It has a sign only for an event whose direction is unknown.
    pub(super) fn given_amount(&self) -> Result<Option<Minor>, Stop> {
        let amount = self.correction().and_then(|correction| correction.amount);
        if amount.is_some_and(|sum| {
            self.fact.kind() != Kind::Adjustment && Amount::try_from(sum).is_err()
        }) {
            let why = "the event says which way the money goes, so the amount must be positive";
            return Err(Stop::Unfit(why.to_owned()));
        }
        Ok(amount)
    }

    pub(super) fn required_amount(&self) -> Result<Minor, Stop> {
        let why = "the event does not say what it is worth, so it needs an amount";
        self.given_amount()?.ok_or_else(|| Stop::Unfit(why.to_owned()))
    }

    pub(super) fn reason(&self) -> Option<String> {
        match self.will {
            Will::Apply => None,
            Will::Retry(correction) => correction.reason.clone(),
            Will::Dismiss(reason) => Some(reason.to_owned()),
        }
    }

    /// Stops any try but an operator's.
    pub(super) fn doubt(&self, reason: Option<impl Into<String>>) -> Result<(), Stop> {
        match reason.filter(|_| self.correction().is_none()) {
            Some(reason) => Err(Obstacle::new(Cause::Waiting, reason).into()),
            None => Ok(()),
        }
    }

    /// Stops a fact that only an operator may post, and one that lacks the amount it needs.
    pub(super) fn admit(&self) -> Result<(), Stop> {
        self.doubt(self.fact.awaits_operator.as_ref())?;
        if self.fact.needs_amount { self.required_amount().map(drop) } else { Ok(()) }
    }

    /// The id whose row is the fact's own, whether or not its payment is known.
    pub(super) fn anchor(&self) -> &'a str {
        let Fact { invoice, payment, .. } = self.fact;
        invoice.as_deref().or(payment.as_deref()).unwrap_or(self.fact.object_id())
    }

    /// The invoice that its payment pays, if it says.
    pub(super) fn invoice(&self) -> Option<&'a str> {
        match &self.fact.effect {
            Effect::Paid(sale) => {
                self.fact.invoice.as_deref().or(sale.details.pays_invoice.as_deref())
            }
            _ => self.fact.invoice.as_deref(),
        }
    }

    /// The row that will say whose it is: its subscription's, or that of the item which it gives back.
    pub(super) fn awaited(&self) -> Option<&'a str> {
        let item = self.fact.unused_time().and_then(|unused| unused.item.as_ref());
        item.map(|item| &*item.name).or(self.fact.subscription.as_deref())
    }

    /// Every id that the event carries.
    pub(super) fn ids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let own = [self.anchor(), self.fact.object_id()].into_iter().chain(self.invoice());
        own.chain(self.fact.ids.iter().map(String::as_str))
    }

    /// Whoever comes back to a parked event's own id is led to what settled it.
    pub(super) fn parked_id(&self) -> Option<String> {
        self.parked_at.map(|_| self.id.to_string())
    }

    pub(super) fn accounts(&self) -> impl Iterator<Item = RowKey> + use<'a> {
        self.fact.account.iter().chain(self.given_account()).cloned().map(RowKey::Account)
    }
}
