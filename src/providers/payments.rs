//! What the payment providers share: their common settings, and how they make their facts.

use super::event::{Event, quoted};
use super::fact::{Effect, Fact, Gist};
use super::json::{Id, Json};
use super::reference::Reference;
use super::sale::{Credit, Sale, SaleDetails};
use super::statement::{ReturnId, Says, Statement, Way};
use crate::clock::Timestamp;
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::operations::{Money, ProviderReport};
use crate::ledger::{Amount, Currency, GrantRequest, KeySpace, Kind, Minor};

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

impl Basis {
    pub(super) fn part_of(self, total: Minor, tax: Minor) -> Minor {
        if self == Self::BeforeTax { total.saturating_sub(tax) } else { total }
    }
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
            grant: fields.object("grant", GrantRequest::read_setting)?,
        })
    }

    pub(super) fn about(&self, Id(id): Id, occurred_at: Option<Timestamp>) -> Subject<'_> {
        let report = ProviderReport { id: id.clone(), occurred_at };
        Subject {
            payments: self,
            report,
            return_id: id,
            payment: None,
            reference: None,
            subscription: None,
        }
    }

    /// Whether an event that says this about its account may be about somebody else's payment.
    fn may_be_foreign(&self, reference: Option<&Reference>) -> bool {
        self.unreferenced == Unreferenced::Ignore && !reference.is_some_and(Reference::is_named)
    }
}

/// A payment, invoice, refund or dispute of the provider's.
#[derive(Clone)]
pub(super) struct Subject<'a> {
    payments: &'a Payments,
    report: ProviderReport,
    return_id: String,
    payment: Option<String>,
    /// `None` from a provider whose returns cannot name an account.
    reference: Option<Reference>,
    /// Its account may be named for the whole of this.
    subscription: Option<String>,
}

impl Subject<'_> {
    pub(super) fn id(&self) -> &str {
        &self.report.id
    }

    /// Says that this object is itself a payment.
    pub(super) fn being_a_payment(self) -> Self {
        Self { payment: Some(self.report.id.clone()), ..self }
    }

    pub(super) fn of_payment(self, id: Option<Id>) -> Self {
        Self { payment: id.map(|Id(id)| id), ..self }
    }

    pub(super) fn naming(self, reference: Reference) -> Self {
        Self { reference: Some(reference), ..self }
    }

    /// For a return of which some events name only the payment.
    pub(super) fn known_by_its_payment(self) -> Self {
        Self { return_id: self.payment.clone().unwrap_or(self.return_id), ..self }
    }

    pub(super) fn of_subscription(self, subscription: Option<String>) -> Self {
        Self { subscription, ..self }
    }

    /// The line at this place, whose id counts from 1.
    pub(super) fn line(&self, place: usize) -> Self {
        self.other_object(Id(format!("{}/{}", self.id(), place + 1)))
    }

    /// It shares only the event's time with this one.
    pub(super) fn other_object(&self, id: Id) -> Self {
        self.payments.about(id, self.report.occurred_at)
    }

    /// Takes the object's own time, where it has one, in place of the event's.
    pub(super) fn dated(mut self, at: Option<Timestamp>) -> Self {
        self.report.occurred_at = at.or(self.report.occurred_at);
        self
    }

    pub(super) fn fact(self, effect: Effect) -> Event {
        let reference = self.reference.as_ref();
        let is_return = matches!(effect, Effect::Returned(_));
        Event::from(Fact {
            may_be_foreign: is_return && self.payments.may_be_foreign(reference),
            account: reference.and_then(|reference| reference.account().ok()),
            report: Some(self.report),
            payment: self.payment,
            ..Fact::new(effect)
        })
    }

    pub(super) fn paid(self, reference: Reference, collected: Money, credit: Credit) -> Event {
        if collected.amount == Minor::ZERO && credit == Credit::Whole {
            return Event::nothing_collected();
        }
        let (payments, details) = (self.payments, SaleDetails::default());
        let sale = Sale { collected, credit, grant: payments.grant.clone(), details };
        let subscription = self.subscription.clone().filter(|_| !reference.is_named());
        let event = self.naming(reference.clone()).fact(Effect::Paid(sale));
        if subscription.is_some() {
            return event.changed(|fact| {
                fact.subscription = subscription;
                fact.may_be_foreign = payments.may_be_foreign(None);
            });
        }
        match (reference.account(), &reference) {
            (Err(why), _) if payments.may_be_foreign(Some(&reference)) => Event::Ignored(why),
            (Err(why), _) => event.awaiting_operator(why),
            (Ok(_), Reference::Elsewhere { place, .. }) => {
                let reason = "names the account; name it on the payment itself";
                event.awaiting_operator(format!("only the object at {} {reason}", quoted(place)))
            }
            (Ok(_), _) => event,
        }
    }

    /// The account gets what was collected, with or without `tax`.
    pub(super) fn paid_on_basis(
        self,
        basis: Basis,
        reference: Reference,
        collected: Money,
        tax: Result<Minor, Invalid>,
    ) -> Event {
        match basis {
            Basis::Total => self.paid(reference, collected, Credit::Whole),
            Basis::BeforeTax => self.paid_less("tax", tax, reference, collected),
        }
    }

    /// The account gets what was collected, less a tip or a fee that is not the buyer's to spend.
    pub(super) fn paid_with_extra(
        self,
        reference: Reference,
        collected: Money,
        (name, extra): (&str, Result<Minor, Invalid>),
    ) -> Event {
        if matches!(extra, Ok(Minor::ZERO)) {
            return self.paid(reference, collected, Credit::Whole);
        }
        self.paid_less(name, extra, reference, collected).with_sale(|sale| {
            if let Credit::Part(price) = sale.credit {
                sale.details.price = Some(price.minor());
            }
        })
    }

    fn paid_less(
        self,
        name: &str,
        less: Result<Minor, Invalid>,
        reference: Reference,
        collected: Money,
    ) -> Event {
        let part = less.and_then(|less| {
            let part = collected.amount.checked_sub(less).filter(|part| *part <= collected.amount);
            let part = part.and_then(|part| Amount::try_from(part).ok());
            part.ok_or_else(|| Invalid::new(format!("the {name} is not a part of the total")))
        });
        match part {
            Ok(part) => self.paid(reference, collected, Credit::Part(part)),
            Err(why) => self
                .paid(reference, collected, Credit::Whole)
                .awaiting_amount(format!("its amount before {name} is unknown: {why}")),
        }
    }

    pub(super) fn says(self, way: Way, says: Says) -> Event {
        if matches!(&says, Says::Taken { sum, .. } if sum.amount == Minor::ZERO) {
            return self
                .unclear_return(way, format!("it does not say how much the {} took", way.kind()));
        }
        let of = self.return_of(way);
        self.fact(Effect::Returned(Statement::new(of, says)))
    }

    pub(super) fn return_of(&self, way: Way) -> ReturnId {
        ReturnId { way, id: self.return_id.clone() }
    }

    pub(super) fn unclear(self, gist: Gist, reason: String) -> Event {
        self.fact(Effect::Unclear { key: None, gist }).awaiting_operator(reason)
    }

    pub(super) fn unclear_payment(self, reason: String) -> Event {
        self.unclear(Gist::of_kind(Kind::Deposit), reason)
    }

    pub(super) fn unclear_return(self, way: Way, reason: String) -> Event {
        let gist = self.gist(way, way.kind());
        self.unclear(gist, reason)
    }

    /// Of an event about a return, which would write a record of this kind.
    pub(super) fn gist(&self, way: Way, kind: Kind) -> Gist {
        Gist { of: Some(self.return_of(way)), ..Gist::of_kind(kind) }
    }
}
