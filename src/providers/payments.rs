//! What the payment providers share: their common settings, and how they make their three facts.

use super::fact::{Effect, Event, Fact, Formerly, Gist, Stage, quoted};
use super::json::{Id, Json};
use super::keys::{self, Returned};
use super::reference::Reference;
use crate::clock::Timestamp;
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::operations::{
    Credit, Money, ProviderPayment, Regained, Report, Return, Reversal,
};
use crate::ledger::{Amount, Currency, GrantRequest, Key, KeySpace, Kind, Minor};

pub(super) const SUBSCRIPTIONS_ARE_OFF: &str =
    "it pays for a subscription; set `subscriptions` to credit each paid period";

/// What to do with a payment that names no account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Unreferenced {
    Park,
    Ignore,
}

impl Text for Unreferenced {}

/// What the account gets of a payment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Basis {
    Total,
    BeforeTax,
}

impl Text for Basis {}

/// The currencies that a provider counts in other decimals than ISO 4217 does.
pub(super) struct Scales(pub(super) &'static [(&'static str, u8)]);

impl Scales {
    pub(super) const ISO: Self = Self(&[]);

    /// Reads the amount and the currency at these two pointers.
    pub(super) fn money(
        &self,
        json: &Json<'_>,
        amount: &str,
        currency: &str,
    ) -> Result<Money, Invalid> {
        let code = json.required::<String>(currency)?.to_ascii_uppercase();
        let parsed = match self.0.iter().find(|(odd, _)| *odd == code) {
            Some((_, scale)) => format!("{code}/{scale}").parse::<Currency>().ok(),
            None => code.parse().ok().filter(|_| !code.contains('/')),
        };
        let not_iso = || json.fault(currency, Invalid::new("is not an ISO 4217 currency"));
        let money = Money { amount: json.required(amount)?, currency: parsed.ok_or_else(not_iso)? };
        if money.amount < Minor::ZERO {
            return Err(json.fault(amount, Invalid::new("must not be negative")));
        }
        Ok(money)
    }
}

/// One source's way of making facts.
#[derive(Debug)]
pub(super) struct Payments {
    pub(super) key_space: KeySpace,
    unreferenced: Unreferenced,
    grant: Option<GrantRequest>,
}

impl Payments {
    pub(super) fn read(provider: &str, fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        Ok(Self {
            key_space: KeySpace::provider(provider),
            unreferenced: fields.optional("unreferenced")?.unwrap_or(Unreferenced::Park),
            grant: GrantRequest::read_setting(fields, "grant")?,
        })
    }

    pub(super) fn about(&self, Id(id): Id, occurred_at: Option<Timestamp>) -> Subject<'_> {
        Subject { payments: self, report: Report { id: id.clone(), occurred_at }, key_id: id }
    }

    /// Whether an event that says this about its account may be about somebody else's payment.
    fn may_be_foreign(&self, reference: Option<&Reference>) -> bool {
        self.unreferenced == Unreferenced::Ignore && !reference.is_some_and(Reference::is_named)
    }
}

/// A payment, refund or dispute of the provider's.
#[derive(Clone)]
pub(super) struct Subject<'a> {
    payments: &'a Payments,
    report: Report,
    key_id: String,
}

/// What a return or a reversal says about its payment.
#[derive(Clone)]
pub(super) struct OfPayment {
    pub(super) id: Option<Id>,
    /// `None` from a provider whose returns cannot name an account.
    pub(super) reference: Option<Reference>,
}

impl Subject<'_> {
    /// For a return whose reversal will name only its payment.
    pub(super) fn keyed_by(self, Id(key_id): Id) -> Self {
        Self { key_id, ..self }
    }

    /// Another object of the same event.
    pub(super) fn renamed(self, id: Id) -> Self {
        self.payments.about(id, self.report.occurred_at)
    }

    pub(super) fn into_report(self) -> Report {
        self.report
    }

    /// Takes the object's own time, where it has one, in place of the event's.
    pub(super) fn dated(mut self, at: Option<Timestamp>) -> Self {
        self.report.occurred_at = at.or(self.report.occurred_at);
        self
    }

    pub(super) fn key(&self, how: Returned) -> Key {
        how.key(&self.payments.key_space, &self.key_id)
    }

    pub(super) fn paid_key(&self) -> Key {
        keys::paid(&self.payments.key_space, &self.key_id)
    }

    pub(super) fn unclear_key(&self, topic: &str) -> Key {
        keys::unclear(&self.payments.key_space, topic, &self.report.id)
    }

    pub(super) fn paid(self, reference: Reference, collected: Money, credit: Credit) -> Event {
        if collected.amount == Minor::ZERO && credit == Credit::Whole {
            return Event::Ignored("nothing was collected".to_owned());
        }
        let (key, grant) = (self.paid_key(), self.payments.grant.clone());
        let (report, named) = (self.report, reference.account());
        let payment =
            ProviderPayment { report, account: named.clone().ok(), collected, credit, grant };
        let event = Event::from(Fact::new(key, Effect::Paid(payment)));
        match (named, &reference) {
            (Err(why), _) if self.payments.may_be_foreign(Some(&reference)) => Event::Ignored(why),
            (Err(why), _) => event.awaiting_operator(why),
            (Ok(_), Reference::Elsewhere { place, .. }) => {
                let reason = "names the account; name it on the payment itself";
                let reason = format!("only the object at {} {reason}", quoted(place));
                event.awaiting_operator(reason).formerly(Formerly::Naming(None))
            }
            // payonce 0.1 did not take it for an account's id.
            (Ok(id), _) if id.as_str().contains(['|', '+']) => {
                event.formerly(Formerly::Naming(None))
            }
            (Ok(_), _) => event,
        }
    }

    /// The account gets what was collected, less `tax`.
    pub(super) fn paid_before_tax(
        self,
        reference: Reference,
        collected: Money,
        tax: Result<Minor, Invalid>,
    ) -> Event {
        let part = tax.and_then(|tax| {
            let part = collected.amount.checked_sub(tax).filter(|part| *part <= collected.amount);
            let part = part.and_then(|part| Amount::try_from(part).ok());
            part.ok_or_else(|| Invalid::new("the tax is not a part of the total"))
        });
        match part {
            Ok(part) => self.paid(reference, collected, Credit::Part(part)),
            Err(why) => self
                .paid(reference, collected, Credit::Whole)
                .awaiting_amount(format!("its amount before tax is unknown: {why}")),
        }
    }

    pub(super) fn returned(self, how: Returned, payment: OfPayment, returned: Money) -> Event {
        if Amount::try_from(returned.amount).is_err() {
            let reason = format!("it does not say how much the {} took", how.kind());
            return Event::unclear(reason).about(self.gist_of_return(how));
        }
        let (key, space) = (self.key(how), &self.payments.key_space);
        let effect = Effect::Returned {
            stage: Stage::Open,
            may_be_foreign: self.payments.may_be_foreign(payment.reference.as_ref()),
            account: payment.reference.and_then(|reference| reference.account().ok()),
            shares_key: self.key_id != self.report.id,
            operation: Return {
                report: self.report,
                kind: how.kind(),
                deposit: payment.id.map(|Id(id)| keys::paid(space, &id).record_id()),
                returned,
                before_tax: None,
            },
        };
        Fact::new(key, effect).into()
    }

    /// If the return has not arrived, this closes its key.
    pub(super) fn undone(self, how: Returned) -> Event {
        self.reversal(how, Regained::All, None)
    }

    /// For a reversal that says how much came back. That may be only a part, so it waits for its
    /// return.
    pub(super) fn undone_by(self, how: Returned, payment: OfPayment, regained: Regained) -> Event {
        let (payments, returned) = (self.payments, self.key(how));
        let id = payment.id.filter(|_| payments.may_be_foreign(payment.reference.as_ref()));
        let deposit = id.map(|Id(id)| keys::paid(&payments.key_space, &id));
        self.reversal(how, regained, deposit).requiring(returned)
    }

    /// For a reversal whose id is not known to be its return's. A void could close the wrong key
    /// and lose the money, so it waits for a return with that id.
    pub(super) fn undone_if_matched(self, how: Returned, regained: Regained) -> Event {
        self.undone_by(how, OfPayment { id: None, reference: None }, regained)
    }

    fn reversal(self, how: Returned, regained: Regained, foreign_without: Option<Key>) -> Event {
        let undoes = self.key(how);
        let key = keys::step(&undoes, 1);
        let operation = Reversal { report: self.report, undoes, kind: how.kind(), regained };
        let foreign_without = foreign_without.map(|deposit| deposit.record_id());
        Fact::new(key, Effect::Undone { operation, is_of_warning: false, foreign_without }).into()
    }

    /// Keyed by the object, so that a dismissal also covers a redelivery whose bytes differ.
    pub(super) fn unclear(self, topic: &str, kind: Kind, reason: &str) -> Event {
        let reason = format!("{reason} ({})", quoted(&self.report.id));
        let (key, gist) = (Some(self.unclear_key(topic)), Some(Box::new(self.gist(kind, None))));
        Event::Unclear { reason, key, gist }
    }

    pub(super) fn gist_of_payment(&self) -> Gist {
        self.gist(Kind::Deposit, Some(self.paid_key()))
    }

    pub(super) fn gist_of_return(&self, how: Returned) -> Gist {
        self.gist(how.kind(), Some(self.key(how)))
    }

    pub(super) fn gist_of_reversal(&self, how: Returned) -> Gist {
        self.gist(Kind::Reversal, Some(keys::step(&self.key(how), 1)))
    }

    pub(super) fn gist(&self, kind: Kind, key: Option<Key>) -> Gist {
        Gist { report: Some(self.report.clone()), key, ..Gist::of_kind(kind) }
    }
}
