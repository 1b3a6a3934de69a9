//! Square: payments, refunds and disputes.

use http::{HeaderMap, Uri};

use super::fact::{Formerly, Stage, quoted};
use super::json::Json;
use super::keys::Returned;
use super::payments::{OfPayment, Payments, Scales, Subject};
use super::reference::Reference;
use super::signature::{BodyHmac, Hmac, Scheme};
use super::{Event, Provider};
use crate::input::{Fields, Invalid, Text, one_of};
use crate::ledger::KeySpace;
use crate::ledger::operations::{Credit, Money};

/// The field of a payment that names the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum AccountField {
    ReferenceId,
    /// A payment link passes on only this.
    Note,
}

impl Text for AccountField {}

#[derive(Debug)]
struct Square {
    payments: Payments,
    account_field: AccountField,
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
    let account_field = fields.optional("account_field")?.unwrap_or(AccountField::ReferenceId);
    Ok(Box::new(Square { payments: Payments::read(name, fields)?, account_field, signature }))
}

impl Provider for Square {
    fn scheme(&self) -> &dyn Scheme {
        &self.signature
    }

    fn key_space(&self) -> &KeySpace {
        &self.payments.key_space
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
        let subject = subject.dated(captured_at.or(payment.time("/created_at")));
        match payment.required::<String>("/status")?.as_str() {
            "COMPLETED" => {}
            status @ ("APPROVED" | "PENDING" | "CANCELED" | "FAILED") => {
                return Ok(Event::no_money("status", status));
            }
            status => return Ok(Event::unknown("status", status).about(subject.gist_of_payment())),
        }
        let named_in = |field: AccountField| {
            Reference::at(&payment.member(field.into_str())?, field.into_str())
        };
        let reference = named_in(self.account_field)?;
        // With the tip, which a refund can include.
        let collected = money(&payment, "total_money")?;
        let event = match payment.optional::<String>("/source_type")?.as_deref() {
            Some(source @ ("CASH" | "EXTERNAL")) if reference.is_named() => subject
                .paid(reference, collected, Credit::Whole)
                .awaiting_operator(format!("Square only recorded this {} payment", quoted(source))),
            Some(source @ ("CASH" | "EXTERNAL")) => Event::no_money("source type", source),
            _ => subject.paid(reference, collected, Credit::Whole),
        };
        Ok(match self.account_field {
            AccountField::ReferenceId => event,
            AccountField::Note => event
                .formerly(Formerly::Naming(named_in(AccountField::ReferenceId)?.account().ok())),
        })
    }
}

fn refund((subject, refund): (Subject<'_>, Json<'_>)) -> Result<Event, Invalid> {
    Ok(match refund.required::<String>("/status")?.as_str() {
        "COMPLETED" => {
            let payment = OfPayment { id: refund.optional("/payment_id")?, reference: None };
            subject.returned(Returned::Refund, payment, money(&refund, "amount_money")?)
        }
        "FAILED" | "REJECTED" => subject.undone(Returned::Refund),
        status @ "PENDING" => Event::no_money("status", status),
        status => Event::unknown("status", status).about(subject.gist_of_return(Returned::Refund)),
    })
}

fn dispute((subject, dispute): (Subject<'_>, Json<'_>)) -> Result<Event, Invalid> {
    let stage = match dispute.required::<String>("/state")?.as_str() {
        "EVIDENCE_REQUIRED" | "PROCESSING" => Stage::Open,
        "LOST" | "ACCEPTED" => Stage::Lost,
        "WON" => return Ok(subject.undone(Returned::Chargeback)),
        state if state.starts_with("INQUIRY_") => return Ok(Event::no_money("state", state)),
        state => {
            let gist = subject.gist_of_return(Returned::Chargeback);
            return Ok(Event::unknown("state", state).about(gist));
        }
    };
    let id = dispute.optional("/disputed_payment/payment_id")?;
    let (payment, disputed) = (OfPayment { id, reference: None }, money(&dispute, "amount_money")?);
    Ok(subject.returned(Returned::Chargeback, payment, disputed).at_stage(stage))
}

fn money(object: &Json<'_>, name: &str) -> Result<Money, Invalid> {
    Scales::ISO.money(&object.member(name)?, "/amount", "/currency")
}
