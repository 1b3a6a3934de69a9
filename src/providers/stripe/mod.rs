//! Stripe: its settings, and which events it has that move money.

mod invoices;
mod lines;
mod payments;
mod returns;

use std::collections::BTreeMap;

use http::HeaderMap;

use super::catalogue::Catalogue;
use super::event::quoted;
use super::json::{Id, Json};
use super::payments::{Basis, Payments, Scales, Subject};
use super::reference::{AccountField, metadata_key};
use super::signature::{Scheme, TimedHmac};
use super::{Effect, Event, Gist, Provider, Way};
use crate::input::{Fields, Invalid};
use crate::ledger::{KeySpace, Kind};

const SIGNATURE: TimedHmac = TimedHmac {
    header: "stripe-signature",
    separator: ',',
    time_label: "t",
    signature_label: "v1",
    joint: b".",
};
const SCALES: Scales = Scales(&[("ISK", 2), ("UGX", 2), ("MGA", 0)]);

#[derive(Debug)]
struct Stripe {
    payments: Payments,
    account_field: AccountField,
    /// The metadata key that says what the account gets.
    credit_field: Option<String>,
    basis: Basis,
    live: bool,
    connected_accounts: Vec<String>,
    subscriptions: bool,
    catalogue: Catalogue,
}

pub(super) fn setup(name: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    let mut stripe = Stripe {
        payments: Payments::read(name, fields)?,
        account_field: AccountField::read(fields, "metadata")?,
        credit_field: metadata_key(fields, "credit_field")?,
        basis: fields.optional("amount")?.unwrap_or(Basis::Total),
        live: fields.optional("live")?.unwrap_or(true),
        connected_accounts: fields.or_default("connected_accounts")?,
        subscriptions: fields.or_default("subscriptions")?,
        catalogue: Catalogue::read(fields)?,
    };
    stripe.catalogue.check_against(stripe.subscriptions)?;
    if stripe.credit_field.is_some() {
        // A source that sells credits must not take an invoice's money for them.
        stripe.catalogue.prices.get_or_insert_default();
    }
    if let Some(index) = stripe.connected_accounts.iter().position(|id| !id.starts_with("acct_")) {
        let invalid = Invalid::new("must be the id of a Stripe account, which starts with acct_");
        return Err(invalid.within(&index.to_string()).within("connected_accounts"));
    }
    Ok(Box::new(stripe))
}

/// Reads an event's object.
type Read = fn(&Stripe, Subject<'_>, &Json<'_>) -> Result<Event, Invalid>;

/// Before this API version, what is not captured of a payment comes as a refund.
const RELEASES_ARE_NO_REFUNDS: &str = "2025-03-31";

fn reader_of(event_type: &str) -> Option<Read> {
    Some(match event_type {
        "payment_intent.succeeded" => Stripe::intent,
        "charge.succeeded" | "charge.captured" => Stripe::charge,
        "checkout.session.completed" | "checkout.session.async_payment_succeeded" => {
            Stripe::session
        }
        "invoice.paid" => Stripe::invoice,
        "invoice_payment.paid" => Stripe::invoice_payment,
        "refund.created" | "refund.updated" | "refund.failed" | "charge.refund.updated" => {
            Stripe::refund
        }
        "charge.refunded" => Stripe::refunded_charge,
        "credit_note.created" => Stripe::credit_note,
        "charge.dispute.funds_withdrawn" => Stripe::withdrawal,
        "charge.dispute.funds_reinstated" => Stripe::reinstatement,
        _ => return None,
    })
}

impl Provider for Stripe {
    fn scheme(&self) -> &dyn Scheme {
        &SIGNATURE
    }

    fn key_space(&self) -> &KeySpace {
        &self.payments.key_space
    }

    fn id_pointers(&self) -> &'static [&'static str] {
        &[
            "/id",
            "/data/object/id",
            "/data/object/payment_intent",
            "/data/object/charge",
            "/data/object/latest_charge",
            "/data/object/latest_charge/id",
            "/data/object/charges/data/0/id",
            "/data/object/payment/charge",
        ]
    }

    fn caveat(&self) -> Option<&'static str> {
        let lists_no_price = self.catalogue.prices.as_ref().is_some_and(BTreeMap::is_empty);
        (self.subscriptions && lists_no_price).then_some(
            "it sells credits but lists no `prices`, so its subscriptions' invoices are parked",
        )
    }

    fn read(&self, event: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let full_type: String = event.required("/type")?;
        let event_type = full_type.strip_prefix("v1.").unwrap_or(&full_type);
        let Some(read) = reader_of(event_type) else {
            return Ok(Event::no_money("type", &full_type));
        };
        let is_live: bool = event.required("/livemode")?;
        if self.live && !is_live {
            return Ok(Event::Ignored(
                "it is a test-mode event, and the source has `live`: true".to_owned(),
            ));
        }
        let (object, at) = (event.at("/data/object")?, event.time("/created"));
        let mut read = if object.is_absent() && event.has("/related_object")? {
            let subject = self.payments.about(event.required("/related_object/id")?, at);
            thin(event_type, subject, event.required("/id")?)
        } else {
            read(self, self.payments.about(object.required("/id")?, at), &object)?
        };
        let version = event.optional::<String>("/api_version")?;
        if version.is_none_or(|version| version.as_str() < RELEASES_ARE_NO_REFUNDS) {
            read = returns::without_releases(read, &object)?;
        }
        if is_live && !self.live {
            read =
                read.awaiting_operator("it is a live-mode event, and the source has `live`: false");
        }
        Ok(match event.optional::<String>("/account")? {
            Some(other) if !self.connected_accounts.contains(&other) => {
                read.awaiting_operator(format!(
                    "it is from the connected account {}, which is not in `connected_accounts`",
                    quoted(&other)
                ))
            }
            _ => read,
        })
    }
}

/// A thin event has only the id of its object.
fn thin(event_type: &str, subject: Subject<'_>, Id(event_id): Id) -> Event {
    let repeating = |gist| Gist { is_repeat: true, ..gist };
    let gist = match event_type {
        "refund.created" => repeating(subject.gist(Way::Refund, Kind::ProviderRefund)),
        "refund.failed" => repeating(subject.gist(Way::Refund, Kind::Reversal)),
        "refund.updated" | "charge.refund.updated" => subject.gist(Way::Refund, Kind::Adjustment),
        "charge.refunded" => Gist::of_kind(Kind::Adjustment),
        "credit_note.created" => repeating(subject.gist(Way::Credit, Kind::ProviderRefund)),
        "charge.dispute.funds_withdrawn" => {
            repeating(subject.gist(Way::Chargeback, Kind::Chargeback))
        }
        "charge.dispute.funds_reinstated" => {
            repeating(subject.gist(Way::Chargeback, Kind::Reversal))
        }
        _ => repeating(Gist::of_kind(Kind::Deposit)),
    };
    let invoice = (event_type == "invoice.paid").then(|| subject.id().to_owned());
    let subject =
        if event_type == "payment_intent.succeeded" { subject.being_a_payment() } else { subject };
    let key = Some(format!("unclear:thin:{event_id}"));
    subject
        .fact(Effect::Unclear { key, gist })
        .changed(|fact| fact.invoice = invoice)
        .awaiting_operator(format!(
            "it is a thin {} event, which has no amount; have the endpoint send snapshot events",
            quoted(event_type)
        ))
}
