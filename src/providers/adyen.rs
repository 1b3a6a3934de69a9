//! Adyen's standard notifications.
//!
//! Each item of a batch has its own signature, over eight of its fields. Anyone could have changed
//! the others, so none of those decides where money goes.

use http::HeaderMap;
use serde_json::Value;

use super::event::quoted;
use super::json::{Id, Json, Scalar};
use super::payments::{Payments, Scales};
use super::reference::Reference;
use super::signature::{Delivery, Draft, Encoding, Hmac, Scheme, Secrets, SignatureError};
use super::{Credit, Event, Gist, Provider, Says, Way};
use crate::input::{Fields, Invalid};
use crate::ledger::{KeySpace, Kind, Minor};

const SCALES: Scales = Scales(&[("CLP", 2), ("ISK", 2), ("CVE", 0), ("IDR", 0)]);
const MERCHANT_REFERENCE: &str = "/merchantReference";
const SIGNED_FIELDS: [&str; 8] = [
    "/pspReference",
    "/originalReference",
    "/merchantAccountCode",
    MERCHANT_REFERENCE,
    "/amount/value",
    "/amount/currency",
    "/eventCode",
    "/success",
];

#[derive(Debug)]
struct Adyen(Payments);

pub(super) fn setup(name: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    if fields.required::<String>("capture")? != "automatic" {
        let cause = "must be `automatic`: under manual capture an authorisation is not money yet";
        return Err(Invalid::new(cause).within("capture"));
    }
    Ok(Box::new(Adyen(Payments::read(name, fields)?)))
}

impl Provider for Adyen {
    fn scheme(&self) -> &dyn Scheme {
        self
    }

    fn key_space(&self) -> &KeySpace {
        &self.0.key_space
    }

    fn split<'a>(&self, body: Json<'a>) -> Result<Vec<Json<'a>>, Invalid> {
        let wrapped = body.at("/notificationItems")?.items()?;
        wrapped.iter().map(|wrapper| wrapper.member("NotificationRequestItem")).collect()
    }

    fn id_pointers(&self) -> &'static [&'static str] {
        &["/pspReference"]
    }

    fn read(&self, item: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let code = signed(item, "/eventCode")?;
        let event = match signed(item, "/success")?.as_str() {
            "false" if code == "CAPTURE" => self.notified("CAPTURE_FAILED", item)?.awaiting_operator(
                "its capture was refused; retry it to take the money back, unless it was captured \
                 all the same",
            ),
            // It closes nothing: the same reference may still succeed.
            "false" => Event::Ignored(format!("the {} did not succeed", quoted(&code))),
            success => match self.notified(&code, item)? {
                Event::Fact(_) if success != "true" => {
                    return Err(item.fault("/success", Invalid::new("must be true or false")));
                }
                event => event,
            },
        };
        Ok(event.with_statement(|statement| statement.is_dated = false))
    }

    fn acknowledgement(&self) -> Option<&'static str> {
        Some("[accepted]")
    }
}

impl Adyen {
    fn notified(&self, code: &str, item: &Json<'_>) -> Result<Event, Invalid> {
        let way = match code {
            "AUTHORISATION" => None,
            "CAPTURE" | "CAPTURE_FAILED" | "EXPIRE" => Some(Way::Uncaptured),
            "CANCELLATION" | "TECHNICAL_CANCEL" => Some(Way::Cancellation),
            "REFUND"
            | "CANCEL_OR_REFUND"
            | "REFUND_FAILED"
            | "REFUNDED_REVERSED"
            | "REFUND_WITH_DATA"
            | "VOID_PENDING_REFUND" => Some(Way::Refund),
            "CHARGEBACK" | "CHARGEBACK_REVERSED" => Some(Way::Chargeback),
            "SECOND_CHARGEBACK" => Some(Way::SecondChargeback),
            other => return Ok(Event::no_money("event code", other)),
        };
        let own = self.0.about(item.required("/pspReference")?, item.time("/eventDate"));
        let reference = signed(item, MERCHANT_REFERENCE)?;
        let account = reference.split('/').next().unwrap_or_default();
        let account = Reference::new(account, "merchantReference");
        let money = || SCALES.money(item, "/amount/value", "/amount/currency");
        let Some(way) = way else {
            return Ok(own.being_a_payment().paid(account, money()?, Credit::Whole));
        };

        let original = Some(signed(item, "/originalReference")?).filter(|id| !id.is_empty());
        let own = match original.map(Id::try_from).transpose()? {
            // An `EXPIRE` can come under the payment's own reference.
            None if code == "EXPIRE" => own.being_a_payment(),
            original => own.of_payment(original),
        };
        let own =
            if way == Way::Uncaptured { own.known_by_its_payment() } else { own }.naming(account);
        let is_stated = item.optional("/amount/value")?.is_some_and(|sum| Minor::ZERO != sum);
        let stated = is_stated.then(money).transpose()?;
        let unmatched = || format!("a `{code}` moves money, and need not name its payment");
        Ok(match (code, stated) {
            ("REFUND_WITH_DATA", _) => own.unclear_return(way, unmatched()),
            ("VOID_PENDING_REFUND", _) => {
                let gist = Gist { is_part: true, ..own.gist(way, Kind::Reversal) };
                own.unclear(gist, unmatched())
            }
            ("REFUND_FAILED", whole) => own.says(way, Says::Undone { whole }),
            ("REFUNDED_REVERSED" | "CHARGEBACK_REVERSED", Some(part)) => {
                own.says(way, Says::Part(part))
            }
            // Its reference is not known to be its return's, so it must wait for one that has it.
            ("REFUNDED_REVERSED" | "CHARGEBACK_REVERSED", None) => own
                .says(way, Says::Undone { whole: None })
                .with_statement(|it| it.needs_its_return = true),
            ("CAPTURE", Some(sum)) => own.says(way, Says::Captured(sum)),
            (_, Some(sum)) => own.says(way, Says::taken(sum)),
            (_, None) => {
                own.unclear_return(way, format!("the `{code}` does not say how much it moved"))
            }
        })
    }
}

/// A field as it is signed, for which absent, null and empty are the same.
fn signed(item: &Json<'_>, pointer: &str) -> Result<String, Invalid> {
    Ok(item.optional::<Scalar>(pointer)?.unwrap_or_default().0)
}

/// Nothing is escaped, so a colon in a second field would let one signature fit two items.
fn message(item: &Json<'_>) -> Result<String, Invalid> {
    let field = |pointer| match signed(item, pointer)? {
        text if text.contains(':') && pointer != MERCHANT_REFERENCE => {
            Err(item.fault(pointer, Invalid::new("must not hold a colon")))
        }
        text => Ok(text),
    };
    Ok(SIGNED_FIELDS.into_iter().map(field).collect::<Result<Vec<_>, _>>()?.join(":"))
}

impl Scheme for Adyen {
    fn key(&self, secret: &str) -> Result<Vec<u8>, Invalid> {
        Encoding::Hex.decode(secret).ok_or_else(|| Invalid::new("must be the HMAC key, in hex"))
    }

    fn verify(&self, delivery: &Delivery<'_>, secrets: &Secrets) -> Result<(), SignatureError> {
        let malformed = |_| SignatureError::Malformed("notificationItems".to_owned());
        let unsigned = || SignatureError::Missing("hmacSignature".to_owned());
        let items = Json::parse(delivery.body).and_then(|body| self.split(body));
        let items = Some(items.map_err(malformed)?).filter(|items| !items.is_empty());
        items.ok_or_else(unsigned)?.iter().try_for_each(|item| {
            let offered = item.optional("/additionalData/hmacSignature").map_err(malformed)?;
            let offered: String = offered.ok_or_else(unsigned)?;
            let message = message(item).map_err(malformed)?;
            secrets.verify(Hmac::BASE64, &[message.as_bytes()], [offered.as_str()])
        })
    }

    fn sign(&self, draft: &mut Draft, secrets: &Secrets) -> Result<(), Invalid> {
        let body = Json::parse(&draft.body)?;
        let mut batch: Value = serde_json::from_str(body.text())
            .map_err(|error| Invalid::new(format!("the body cannot be rewritten: {error}")))?;
        for (index, item) in self.split(body)?.iter().enumerate() {
            let signature = secrets.sign(Hmac::BASE64, &[message(item)?.as_bytes()])?;
            let pointer = format!("/notificationItems/{index}/NotificationRequestItem");
            let fields = batch.pointer_mut(&pointer).and_then(Value::as_object_mut);
            let data = fields.and_then(|fields| {
                fields.entry("additionalData").or_insert(serde_json::json!({})).as_object_mut()
            });
            let cause = "must be an object, and so must its `additionalData`";
            data.ok_or_else(|| item.fault("", Invalid::new(cause)))?
                .insert("hmacSignature".to_owned(), signature.into());
        }
        draft.body = batch.to_string().into_bytes();
        Ok(())
    }
}
