//! Any other sender of instructions, described by its settings alone.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderName};
use serde_json::value::RawValue;

use super::instructions::Instructions;
use super::json::{Id, Json, Scalar};
use super::signature::{BodyHmac, Credential, Hash, Hmac, Scheme, StandardWebhooks};
use super::{Event, Provider};
use crate::input::{Fields, FromJson, Invalid, Text, one_of};
use crate::ledger::operations::DebitOrDeposit;
use crate::ledger::{Amount, Currency, IdempotencyKey, KeySpace, Kind, Note};

/// Where senders keep an event's time.
const USUAL_TIMES: [&str; 4] = ["/timestamp", "/occurred_at", "/created_at", "/created"];

/// Each name starts keys, and so is permanent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Action {
    Payment,
    Deposit,
}

impl Text for Action {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Units {
    Minor,
    Major,
}

impl Text for Units {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Auth {
    Hmac,
    Standard,
    Bearer,
    Basic,
}

impl Text for Auth {}

#[derive(Debug)]
struct Custom {
    instructions: Instructions,
    scheme: Box<dyn Scheme>,
    events: BTreeMap<String, Action>,
    units: Units,
    layout: Layout,
}

/// Where an event keeps each value.
#[derive(Debug)]
struct Layout {
    event_type: Place<String>,
    key: Pointer,
    account: Pointer,
    amount: Pointer,
    currency: Place<Currency>,
    time: Option<Pointer>,
}

#[derive(Debug)]
struct Pointer(String);

#[derive(Debug)]
enum Place<T> {
    At(Pointer),
    Always(T),
}

pub(super) fn setup(_: &str, fields: &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid> {
    let custom = Custom {
        instructions: Instructions::read(fields.required("key_space")?, fields)?,
        scheme: read_scheme(fields.required("auth")?).map_err(|why| why.within("auth"))?,
        events: fields.required("events")?,
        units: fields.optional("amounts")?.unwrap_or(Units::Minor),
        layout: fields.required("fields")?,
    };
    // Either mistake would ignore every event.
    if custom.events.is_empty() {
        return Err(Invalid::new("must name at least one type of event").within("events"));
    }
    if matches!(&custom.layout.event_type, Place::Always(name) if !custom.events.contains_key(name))
    {
        let cause = "must be a JSON pointer, which starts with /, or a type that is in `events`";
        return Err(Invalid::new(cause).within("type").within("fields"));
    }
    Ok(Box::new(custom))
}

fn read_scheme(mut auth: Fields<'_>) -> Result<Box<dyn Scheme>, Invalid> {
    let scheme: Box<dyn Scheme> = match auth.required("scheme")? {
        Auth::Standard => Box::new(StandardWebhooks),
        Auth::Bearer => Box::new(Credential::Bearer),
        Auth::Basic => Box::new(Credential::Basic),
        Auth::Hmac => {
            let header = HeaderName::try_from(auth.required::<String>("header")?)
                .map_err(|_| Invalid::new("must be the name of a header").within("header"))?;
            let hmac = Hmac {
                hash: auth.optional("hash")?.unwrap_or(Hash::Sha256),
                encoding: auth.optional("encoding")?.unwrap_or(Hmac::HEX.encoding),
            };
            let prefix: String = auth.or_default("prefix")?;
            // No header would start with anything else, so every delivery would be refused.
            if prefix.starts_with(' ') || !prefix.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
                let cause = "must be printable ASCII, with no space at its start";
                return Err(Invalid::new(cause).within("prefix"));
            }
            Box::new(BodyHmac { prefix, ..BodyHmac::new(header.as_str(), hmac) })
        }
    };
    auth.finish()?;
    Ok(scheme)
}

impl FromJson<'_> for Layout {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let mut fields = Fields::from_json(json)?;
        let layout = Self {
            event_type: fields.required("type")?,
            key: fields.required("key")?,
            account: fields.required("account")?,
            amount: fields.required("amount")?,
            currency: fields.required("currency")?,
            time: fields.optional("time")?,
        };
        fields.finish()?;
        Ok(layout)
    }
}

impl FromJson<'_> for Pointer {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let pointer = Some(String::from_json(json)?).filter(|text| text.starts_with('/'));
        pointer.map(Self).ok_or_else(|| Invalid::new("must be a JSON pointer, such as /data/id"))
    }
}

impl<'a, T: FromJson<'a>> FromJson<'a> for Place<T> {
    fn from_json(json: &'a RawValue) -> Result<Self, Invalid> {
        Pointer::from_json(json).map(Self::At).or_else(|_| T::from_json(json).map(Self::Always))
    }
}

impl Action {
    fn kind(self) -> Kind {
        if self == Self::Deposit { Kind::Deposit } else { Kind::Debit }
    }
}

impl Custom {
    fn instruction(&self, action: Action, event: &Json<'_>) -> Result<DebitOrDeposit, Invalid> {
        let Layout { account: Pointer(account), amount: Pointer(amount), .. } = &self.layout;
        let currency = match &self.layout.currency {
            Place::At(Pointer(pointer)) => event.required(pointer)?,
            Place::Always(currency) => currency.clone(),
        };
        let (Id(name), Scalar(digits)) = (event.required(account)?, event.required(amount)?);
        let sum = match self.units {
            Units::Minor => digits.parse(),
            Units::Major => currency.parse_major_units(&digits),
        };
        Ok(DebitOrDeposit {
            grant: None,
            spenders: None,
            price: None,
            kind: action.kind(),
            account: name.parse().map_err(|why| event.fault(account, why))?,
            amount: sum.and_then(Amount::try_from).map_err(|why| event.fault(amount, why))?,
            currency,
            overdraw: false,
        })
    }
}

impl Provider for Custom {
    fn scheme(&self) -> &dyn Scheme {
        &*self.scheme
    }

    fn key_space(&self) -> &KeySpace {
        &self.instructions.key_space
    }

    fn read(&self, event: &Json<'_>, _: &HeaderMap) -> Result<Event, Invalid> {
        let event_type = match &self.layout.event_type {
            Place::At(Pointer(pointer)) => event.required::<Scalar>(pointer)?.0,
            Place::Always(name) => name.clone(),
        };
        let Some(&action) = self.events.get(&event_type) else {
            return Ok(Event::no_money("type", &event_type));
        };
        // The sender's invoice 7 and its top-up 7 are two things.
        let Id(id) = event.required(&self.layout.key.0)?;
        let key = format!("{action}:{id}").parse::<IdempotencyKey>();
        let key = key.map_err(|why| event.fault(&self.layout.key.0, why))?;
        let instruction = self.instruction(action, event).map(|asked| (asked, Note::default()));
        let sent_at = match &self.layout.time {
            Some(Pointer(pointer)) => event.time(pointer),
            None => USUAL_TIMES.into_iter().find_map(|pointer| event.time(pointer)),
        };
        Ok(self.instructions.event(key.to_string(), action.kind(), sent_at, instruction))
    }
}
