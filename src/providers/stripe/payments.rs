//! Stripe's PaymentIntents, charges and Checkout Sessions.

use super::{SCALES, Stripe};
use crate::input::Invalid;
use crate::ledger::Minor;
use crate::ledger::operations::Money;
use crate::providers::event::{quoted, unknown};
use crate::providers::json::{Id, Json};
use crate::providers::payments::{SUBSCRIPTIONS_ARE_OFF, Subject};
use crate::providers::reference::Reference;
use crate::providers::{Credit, Event, Sale};

/// The one `account_field` that a Checkout Session has outside its metadata.
const CLIENT_REFERENCE: &str = "client_reference_id";

/// What one of Stripe's objects says of a payment.
pub(super) struct Collection<'a> {
    /// The object whose metadata says what the account gets.
    pub(super) described_by: Json<'a>,
    pub(super) reference: Reference,
    pub(super) collected: Money,
    pub(super) tax: Result<Minor, Invalid>,
}

impl Stripe {
    pub(super) fn intent(&self, subject: Subject<'_>, intent: &Json<'_>) -> Result<Event, Invalid> {
        let (subject, status) = (subject.being_a_payment(), intent.optional::<String>("/status")?);
        if let Some(status) = status.filter(|status| status != "succeeded") {
            return Ok(subject.unclear_payment(unknown("status", &status)));
        }
        self.paid_without_session(subject, intent, "/amount_received")
    }

    /// A charge of the older Charges API has no PaymentIntent that would report it.
    pub(super) fn charge(&self, subject: Subject<'_>, charge: &Json<'_>) -> Result<Event, Invalid> {
        if charge.has("/payment_intent")? {
            return Ok(Event::Ignored("it repeats `payment_intent.succeeded`".to_owned()));
        }
        if charge.optional("/captured")? == Some(false) {
            return Ok(Event::Ignored("the charge is not captured".to_owned()));
        }
        if !self.account_field.on_or_in(charge)?.is_named() {
            return Ok(Event::Ignored("the charge names no account".to_owned()));
        }
        let is_old = charge.at("/amount_captured")?.is_absent();
        let collected = if is_old { "/amount" } else { "/amount_captured" };
        let reason = "the charge has no PaymentIntent; take payments through PaymentIntents";
        Ok(self
            .paid_without_session(subject.being_a_payment(), charge, collected)?
            .awaiting_operator(reason))
    }

    fn paid_without_session(
        &self,
        subject: Subject<'_>,
        object: &Json<'_>,
        collected: &str,
    ) -> Result<Event, Invalid> {
        let collected = SCALES.money(object, collected, "/currency")?;
        let authorised = object.optional::<Minor>("/amount")?;
        let uncaptured =
            authorised.and_then(|sum| sum.checked_sub(collected.amount)).unwrap_or_default();
        let price = authorised.filter(|_| self.credit_field.is_some());
        let shortfall = price.filter(|price| *price > collected.amount).map(|price| {
            format!("only {collected} of the pack's {} was collected", collected.part(price))
        });
        let tax = Err(Invalid::new("only its Checkout Session or its invoice shows the tax"));
        let reference = self.account_field.on_or_in(object)?;
        let event = self.paid(
            subject,
            Collection { described_by: object.clone(), reference, collected, tax },
        )?;
        let event = paying_its_invoice(event, object)?
            .with_sale(|sale| sale.details.uncaptured = uncaptured);
        Ok(shortfall.into_iter().fold(event, Event::awaiting_amount))
    }

    pub(super) fn session(&self, own: Subject<'_>, session: &Json<'_>) -> Result<Event, Invalid> {
        let mut reference = self.account_field.on_or_in(session)?;
        if self.account_field.name == CLIENT_REFERENCE {
            let own = Reference::at(&session.member(CLIENT_REFERENCE)?, CLIENT_REFERENCE)?;
            reference = own.or(reference);
        }
        let is_own = self.subscriptions && matches!(reference, Reference::Names(_));
        let subscription =
            session.first_of(["/subscription/id", "/subscription"])?.filter(|_| is_own);
        let subscriber =
            subscription.zip(reference.account().ok()).map(|(Id(subscription), account)| {
                Event::Subscriber { space: self.payments.key_space.clone(), subscription, account }
            });
        Ok(self.paid_in_session(own, session, reference)?.and(subscriber))
    }

    fn paid_in_session(
        &self,
        own: Subject<'_>,
        session: &Json<'_>,
        reference: Reference,
    ) -> Result<Event, Invalid> {
        let is_free = session.optional("/amount_total")? == Some(Minor::ZERO);
        let intent: Option<Id> = session.optional("/payment_intent")?;
        let subject = match intent.clone() {
            Some(intent) => own.other_object(intent).being_a_payment(),
            None if is_free => own.clone().being_a_payment(),
            None => own.clone(),
        };
        match session.required::<String>("/payment_status")?.as_str() {
            "paid" => {}
            "no_payment_required" if is_free => {}
            status @ ("unpaid" | "no_payment_required") => {
                return Ok(Event::no_money("payment status", status));
            }
            status => return Ok(subject.unclear_payment(unknown("payment status", status))),
        }
        if intent.is_none() && !is_free && !reference.is_named() {
            return Ok(Event::Ignored("the session has no `payment_intent`".to_owned()));
        }
        let collection = Collection {
            described_by: session.clone(),
            reference,
            collected: SCALES.money(session, "/amount_total", "/currency")?,
            tax: session.required("/total_details/amount_tax"),
        };
        let starts_subscription = session.has("/subscription")?
            || session.optional::<String>("/mode")?.as_deref() == Some("subscription");
        let event = match intent {
            None if starts_subscription => self.subscribed(own, session, collection)?,
            None if !is_free => self.without_payment(own, collection)?,
            _ => paying_its_invoice(self.paid(subject, collection)?, session)?,
        };
        let sellers = session.member("currency_conversion")?;
        let sellers = (!sellers.is_absent())
            .then(|| SCALES.money(&sellers, "/amount_total", "/source_currency"));
        let sellers = sellers.transpose()?;
        Ok(event
            .with_sale(|sale| sale.details.converted = sellers.and_then(|it| share_of(&it, sale))))
    }

    fn without_payment(
        &self,
        session: Subject<'_>,
        collection: Collection<'_>,
    ) -> Result<Event, Invalid> {
        let former_key = format!("unclear:session:{}", session.id());
        let reason = "the session names an account but no `payment_intent`";
        Ok(self.paid(session, collection)?.awaiting_operator(reason).formerly_under(former_key))
    }

    /// The session of a subscription, whose money comes in a payment that does not name it.
    fn subscribed(
        &self,
        own: Subject<'_>,
        session: &Json<'_>,
        collection: Collection<'_>,
    ) -> Result<Event, Invalid> {
        let is_free = collection.collected.amount == Minor::ZERO;
        let has_price = session.optional("/amount_subtotal")?.is_some_and(|it| Minor::ZERO < it);
        let has_no_coupon =
            session.optional("/total_details/amount_discount")? == Some(Minor::ZERO);
        let is_trial = is_free && (!has_price || has_no_coupon);
        if is_trial && self.subscriptions || !collection.reference.is_named() {
            return Ok(Event::Ignored("the subscription's invoices say what it pays".to_owned()));
        }
        if is_trial {
            let reason = "it starts a free trial, which has paid for nothing; set `subscriptions` \
                          to credit each paid period";
            return Ok(self.paid(own.being_a_payment(), collection)?.awaiting_operator(reason));
        }
        if is_free && !self.subscriptions {
            return self.paid(own.being_a_payment(), collection);
        }
        let Some(invoice) = session.optional::<Id>("/invoice")? else {
            return self.without_payment(own, collection);
        };
        // Only the invoice is credited. The session stays parked until then, so that an
        // endpoint which gets no invoices does not go unnoticed.
        let reason = match self.subscriptions {
            true => "its invoice has not been applied; subscribe the endpoint to `invoice.paid`",
            false => SUBSCRIPTIONS_ARE_OFF,
        };
        let former_key =
            format!("{}:{}", if is_free { "paid" } else { "unclear:session" }, own.id());
        let subject =
            own.other_object(invoice.clone()).of_payment(is_free.then(|| invoice.clone()));
        let event = match self.catalogue.prices {
            Some(_) if self.subscriptions => subject
                .paid(collection.reference, collection.collected, Credit::Whole)
                .changed(|fact| fact.needs_amount = true),
            _ => self.paid(subject, collection)?,
        };
        let grant = self.catalogue.period_grant.as_ref().map(|it| it.grant.clone());
        let event = event.with_sale(|sale| sale.grant = grant.or(sale.grant.take()));
        Ok(event
            .changed(|it| it.invoice = Some(invoice.0))
            .awaiting_operator(reason)
            .formerly_under(former_key))
    }

    pub(super) fn paid(
        &self,
        subject: Subject<'_>,
        collection: Collection<'_>,
    ) -> Result<Event, Invalid> {
        let tax = collection.tax.clone().ok();
        Ok(self.credited(subject, collection)?.showing_tax(tax))
    }

    fn credited(&self, subject: Subject<'_>, collection: Collection<'_>) -> Result<Event, Invalid> {
        let Collection { described_by, reference, collected, tax } = collection;
        let Some(field) = &self.credit_field else {
            return Ok(subject.paid_on_basis(self.basis, reference, collected, tax));
        };
        Ok(match described_by.member("metadata")?.member(field)?.optional("") {
            Ok(Some(credit)) => subject.paid(reference, collected, Credit::Named(credit)),
            Ok(None) if !reference.is_named() => subject.paid(reference, collected, Credit::Whole),
            Ok(None) => subject
                .paid(reference, collected, Credit::Whole)
                .awaiting_amount(format!("it has no {} to say what it is worth", quoted(field))),
            Err(why) if collected.amount == Minor::ZERO => return Err(why),
            Err(why) => subject.paid(reference, collected, Credit::Whole).awaiting_amount(why),
        })
    }
}

fn paying_its_invoice(event: Event, object: &Json<'_>) -> Result<Event, Invalid> {
    let invoice = object.optional("/invoice")?.map(|Id(id)| id);
    Ok(event.with_sale(|sale| sale.details.pays_invoice = invoice))
}

/// The account's part of a total in the seller's currency.
fn share_of(total: &Money, sale: &Sale) -> Option<Money> {
    match sale.credit {
        Credit::Part(part) => {
            total.amount.times(part.minor(), sale.collected.amount).map(|it| total.part(it))
        }
        Credit::Whole | Credit::Named(_) | Credit::Nothing => Some(total.clone()),
    }
}
