//! Square: payments, refunds and disputes.

use http::{HeaderMap, Uri};

use super::event::{quoted, unknown};
use super::json::Json;
use super::payments::{Payments, Scales, Subject};
use super::reference::Reference;
use super::signature::{BodyHmac, Hmac, Scheme};
use super::{Event, Provider, Says, Way};
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::KeySpace;
use crate::ledger::operations::Money;

/// The field of a payment that names the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum PaymentField {
    ReferenceId,
    /// A payment link passes on only this.
    Note,
}

impl Text for PaymentField {}

#[derive(Debug)]
struct Square {
    payments: Payments,
    account_field: PaymentField,
    signature: BodyHmac,
}

pub(super) fn setup(name: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    // Square signs it, and behind a gateway the request does not show what it was.
    let url: String = fields.required("url")?;
    if !url.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https"))) {
        let cause = "must be the whole notification URL, exactly as it is registered with Square";
        return Err(Invalid::new(cause).within("url"));
    }
    let signature =
        BodyHmac { preamble: url, ..BodyHmac::new("x-square-hmacsha256-signature", Hmac::BASE64) };
    let account_field = fields.optional("account_field")?.unwrap_or(PaymentField::ReferenceId);
    Ok(Box::new(Square { payments: Payments::read(name, fields)?, account_field, signature }))
}

impl Provider for Square {
    fn scheme(&self) -> &dyn Scheme {
        &self.signature
    }

    fn key_space(&self) -> &KeySpace {
        &self.payments.key_space
    }

    fn id_pointers(&self) -> &'static [&'static str] {
        &[
            "/event_id",
            "/data/object/payment/id",
            "/data/object/payment/order_id",
            "/data/object/refund/id",
            "/data/object/dispute/id",
        ]
    }

    fn read(&self, event: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let object = |name| {
            let object = event.at("/data/object")?.member(name)?;
            let subject = self.payments.about(object.required("/id")?, event.time("/created_at"));
            Ok::<_, Invalid>((subject, object))
        };
        match event.required::<String>("/type")?.as_str() {
            "payment.created" | "payment.updated" => self.payment(object("payment")?),
            "refund.created" | "refund.updated" => refund(object("refund")?),
            "dispute.created" | "dispute.state.updated" => dispute(object("dispute")?),
            other => Ok(Event::no_money("type", other)),
        }
    }
}

impl Square {
    fn payment(&self, (subject, payment): (Subject<'_>, Json<'_>)) -> Result<Event, Invalid> {
        // A refund sends its payment again, however old, so the event's time says nothing.
        let captured_at = payment.time("/card_details/card_payment_timeline/captured_at");
        let subject = subject.being_a_payment().dated(captured_at.or(payment.time("/created_at")));
        match payment.required::<String>("/status")?.as_str() {
            "COMPLETED" => {}
            status @ ("APPROVED" | "PENDING" | "CANCELED" | "FAILED") => {
                return Ok(Event::no_money("status", status));
            }
            status => return Ok(subject.unclear_payment(unknown("status", status))),
        }
        let field = self.account_field.into_str();
        let reference = Reference::at(&payment.member(field)?, field)?;
        let source = payment.optional::<String>("/source_type")?;
        let recorded = source.filter(|source| matches!(source.as_str(), "CASH" | "EXTERNAL"));
        if let Some(source) = recorded.as_ref().filter(|_| !reference.is_named()) {
            return Ok(Event::no_money("source type", source));
        }
        let tip = payment.or_default("/tip_money/amount");
        let event =
            subject.paid_with_extra(reference, money(&payment, "total_money")?, ("tip", tip));
        let reason =
            recorded.map(|it| format!("Square only recorded this {} payment", quoted(&it)));
        Ok(reason.into_iter().fold(event, Event::awaiting_operator))
    }
}

fn refund((subject, refund): (Subject<'_>, Json<'_>)) -> Result<Event, Invalid> {
    let subject = subject.of_payment(refund.optional("/payment_id")?);
    let sum = money(&refund, "amount_money");
    Ok(match refund.required::<String>("/status")?.as_str() {
        "COMPLETED" => subject.says(Way::Refund, Says::taken(sum?)),
        "FAILED" | "REJECTED" => subject.says(Way::Refund, Says::Undone { whole: sum.ok() }),
        status @ "PENDING" => Event::no_money("status", status),
        status => subject.unclear_return(Way::Refund, unknown("status", status)),
    })
}

fn dispute((subject, dispute): (Subject<'_>, Json<'_>)) -> Result<Event, Invalid> {
    let subject = subject.of_payment(dispute.optional("/disputed_payment/payment_id")?);
    let sum = money(&dispute, "amount_money");
    let says = match dispute.required::<String>("/state")?.as_str() {
        "EVIDENCE_REQUIRED" | "PROCESSING" => Says::taken(sum?),
        "LOST" | "ACCEPTED" => Says::lost(sum?),
        "WON" => Says::Undone { whole: sum.ok() },
        state if state.starts_with("INQUIRY_") => return Ok(Event::no_money("state", state)),
        state => return Ok(subject.unclear_return(Way::Chargeback, unknown("state", state))),
    };
    Ok(subject.says(Way::Chargeback, says))
}

fn money(object: &Json<'_>, name: &str) -> Result<Money, Invalid> {
    Scales::ISO.money(&object.member(name)?, "/amount", "/currency")
}
