//! Webhook providers, one to a file or folder. Each checks a delivery's signature and turns its
//! bytes into facts. Nothing here does I/O.

mod adyen;
mod bill;
mod catalogue;
mod custom;
mod event;
mod fact;
mod instructions;
mod json;
pub(crate) mod keys;
mod line;
mod paddle;
mod payments;
mod razorpay;
mod reference;
mod sale;
mod signature;
mod square;
mod standard;
mod statement;
mod stripe;

use std::fmt;

use http::HeaderMap;
use sha2::{Digest, Sha256};

pub(crate) use event::{Event, quoted};
pub(crate) use fact::{Effect, Fact, Gist, WARNING};
pub(crate) use line::Rate;
pub(crate) use sale::{Credit, Item, Lot, Sale};
pub(crate) use signature::{Delivery, Draft, SignatureError, Signer};
pub(crate) use statement::{Credited, ReturnId, Says, Statement, Way};

use self::json::{Id, Json};
use self::signature::{Scheme, Secrets};
use crate::input::{Fields, Invalid};
use crate::ledger::KeySpace;

/// Reads the settings that are particular to one provider, whose name it is given.
type Setup = fn(&str, &mut Fields<'_>) -> Result<Box<dyn Provider>, Invalid>;

/// Their events ask for money to move, under the keys of an API key space.
const INSTRUCTING: [(&str, Setup); 2] = [("standard", standard::setup), ("custom", custom::setup)];
/// Their events say that money has moved. Each name is also a key space, and so is permanent.
const COLLECTING: [(&str, Setup); 5] = [
    ("stripe", stripe::setup),
    ("adyen", adyen::setup),
    ("square", square::setup),
    ("razorpay", razorpay::setup),
    ("paddle", paddle::setup),
];

trait Provider: fmt::Debug + Send + Sync {
    fn scheme(&self) -> &dyn Scheme;

    fn key_space(&self) -> &KeySpace;

    /// The events in one delivery.
    fn split<'a>(&self, body: Json<'a>) -> Result<Vec<Json<'a>>, Invalid> {
        Ok(vec![body])
    }

    /// Where an event has ids by which someone may look for it. The event's own comes first.
    fn id_pointers(&self) -> &'static [&'static str] {
        &[]
    }

    /// An error parks the event, since it may be about money.
    fn read(&self, event: &Json<'_>, headers: &HeaderMap) -> Result<Event, Invalid>;

    /// The text that the provider wants in place of our JSON reply.
    fn acknowledgement(&self) -> Option<&'static str> {
        None
    }

    /// Why its valid settings will park what they seem meant to credit.
    fn caveat(&self) -> Option<&'static str> {
        None
    }
}

/// A provider with its settings and secrets.
#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) provider_name: &'static str,
    provider: Box<dyn Provider>,
    /// `None` for a source that is revoked.
    secrets: Option<Secrets>,
}

/// One event of a verified delivery.
pub(crate) struct Reading<'a> {
    pub(crate) event: Event,
    /// The part of the body that it came from.
    pub(crate) text: &'a [u8],
}

impl Source {
    pub(crate) fn read(mut fields: Fields<'_>) -> Result<Self, Invalid> {
        let wanted: String = fields.required("provider")?;
        let known = || INSTRUCTING.into_iter().chain(COLLECTING);
        let (provider_name, setup) =
            known().find(|(name, _)| *name == wanted).ok_or_else(|| {
                let names: Vec<_> = known().map(|(name, _)| name).collect();
                Invalid::new(format!("must be one of: {}", names.join(", "))).within("provider")
            })?;
        let provider = setup(provider_name, &mut fields)?;
        let secrets = Secrets::read(&fields.required::<Vec<String>>("secrets")?, provider.scheme())
            .map_err(|invalid| invalid.within("secrets"))?;
        fields.finish()?;
        Ok(Self { provider_name, provider, secrets })
    }

    /// The only way to a delivery's events, so that none is read before all are verified.
    pub(crate) fn open<'a>(
        &self,
        delivery: &Delivery<'a>,
    ) -> Result<Vec<Reading<'a>>, SignatureError> {
        let secrets = self.secrets.as_ref().ok_or(SignatureError::NoSecrets)?;
        self.provider.scheme().verify(delivery, secrets)?;
        let read = |json: Json<'a>| Reading {
            event: self.read_event(&json, delivery.headers),
            text: json.text().as_bytes(),
        };
        Ok(match Json::parse(delivery.body).and_then(|body| self.provider.split(body)) {
            Ok(events) => events.into_iter().map(read).collect(),
            Err(why) => {
                let event = unreadable(&why).changed(|fact| self.stamp(fact, delivery.body));
                vec![Reading { event, text: delivery.body }]
            }
        })
    }

    /// A parked event of a payment provider, under today's settings. `None` if the text is not a
    /// whole event, or the source sends instructions, whose keys can come from headers.
    pub(crate) fn read_again(&self, text: &str) -> Option<Event> {
        let json =
            Json::parse(text.as_bytes()).ok().filter(|_| self.key_space().is_of_provider())?;
        Some(self.read_event(&json, &HeaderMap::new()))
    }

    fn read_event(&self, json: &Json<'_>, headers: &HeaderMap) -> Event {
        let event = self.provider.read(json, headers).unwrap_or_else(|why| unreadable(&why));
        event.each_changed(|fact| {
            self.stamp(fact, json.text().as_bytes());
            // Unused time belongs to an earlier payment than the one that the event's ids lead to.
            if fact.unused_time().is_some() {
                return;
            }
            // An expanded object in place of an id is no error: nobody can search for it, that is all.
            let id_at = |pointer: &&str| json.optional(pointer).ok().flatten().map(|Id(id)| id);
            fact.ids = self.provider.id_pointers().iter().filter_map(id_at).collect();
            if let (Effect::Unclear { key: key @ None, .. }, Some(id), Ok(data)) =
                (&mut fact.effect, fact.ids.first(), json.member("data"))
                && !data.is_absent()
            {
                // What lies around its data can change from one delivery to the next.
                *key = Some(format!("unclear:{id}:{}", digest_of(data.text().as_bytes())));
            }
        })
    }

    fn stamp(&self, fact: &mut Fact, text: &[u8]) {
        (fact.space, fact.digest) = (self.key_space().clone(), digest_of(text));
    }

    /// Signs as the provider would, with the first secret.
    pub(crate) fn sign(&self, draft: &mut Draft) -> Result<(), Invalid> {
        let secrets =
            self.secrets.as_ref().ok_or_else(|| Invalid::new("the source has no secret"))?;
        self.provider.scheme().sign(draft, secrets)
    }

    pub(crate) fn key_space(&self) -> &KeySpace {
        self.provider.key_space()
    }

    pub(crate) fn caveat(&self) -> Option<&'static str> {
        self.provider.caveat()
    }

    pub(crate) fn secret_count(&self) -> usize {
        self.secrets.as_ref().map_or(0, Secrets::count)
    }

    pub(crate) fn acknowledgement(&self) -> Option<&'static str> {
        self.provider.acknowledgement()
    }
}

fn unreadable(why: &Invalid) -> Event {
    Event::unclear(format!("it cannot be read: {why}"))
}

fn digest_of(text: &[u8]) -> String {
    hex::encode(Sha256::digest(text))
}

/// The key spaces of the payment providers.
pub(crate) fn key_spaces() -> [KeySpace; COLLECTING.len()] {
    COLLECTING.map(|(name, _)| KeySpace::provider(name))
}

/// False for the ids of Stripe's other objects, which an operator may mistake for a payment's.
pub(crate) fn can_be_a_payment(space: &KeySpace, id: &str) -> bool {
    let others = ["cs_", "ch_", "py_", "in_", "evt_", "sub_", "cus_", "inpay_"];
    *space != KeySpace::provider("stripe") || !others.iter().any(|start| id.starts_with(start))
}
