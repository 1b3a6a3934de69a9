//! What a destination is sent: a stored event of a type that it takes, truly told, signed with every
//! secret, and with the same bytes on every try.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::answers;
use super::promise::{Judgement, Promise};
use crate::simulation::history::{DESTINATIONS, Destination, Event, History, Post, Write};

/// How old or new a signature may be for a Standard Webhooks library to accept it.
const TOLERANCE_SECONDS: i64 = 5 * 60;

pub(super) fn check(history: &History) -> Judgement {
    let mut bodies = BTreeMap::new();
    for (index, post) in history.posts.iter().enumerate() {
        let broken = |why: &str| {
            let body = String::from_utf8_lossy(&post.body);
            Promise::Announced.broken(format!("post {index}: {why}: {body}"))
        };
        let stored = history.writes[..post.writes_before].iter().find_map(|write| match write {
            Write::Announced(event) if event.id == post.event() => Some(event),
            _ => None,
        });
        let event = stored.ok_or_else(|| broken("no stored event has its id"))?;
        let destination = destinations_of(event).find(|it| it.name == post.destination);
        let destination = destination.ok_or_else(|| broken("its destination does not take it"))?;
        if *bodies.entry(&event.id).or_insert(&post.body) != &post.body {
            return Err(broken("an earlier post under this id had another body"));
        }
        if !serde_json::from_slice(&post.body).is_ok_and(|body| tells_of(&body, event)) {
            return Err(broken(&format!("it misstates {event}")));
        }
        if !destination.secrets.iter().all(|secret| is_signed(post, secret)) {
            return Err(broken("it is not signed with every secret"));
        }
    }
    Ok(())
}

pub(super) fn destinations_of(event: &Event) -> impl Iterator<Item = Destination> {
    let family = format!("{}.*", event.kind.split('.').next().unwrap());
    DESTINATIONS.into_iter().filter(move |destination| {
        destination.events.is_none_or(|it| it.contains(&&*event.kind) || it.contains(&&*family))
    })
}

/// Whether a post's body, or an item of the API's list, says what the event does.
pub(super) fn tells_of(body: &Value, event: &Event) -> bool {
    let (data, crossing) = (&body["data"], event.crossing);
    let time = body["timestamp"].as_str().and_then(|it| OffsetDateTime::parse(it, &Rfc3339).ok());
    let millis = time.map(|time| time.unix_timestamp_nanos() / 1_000_000);
    let (payment, grant) = (&data["payment"], &data["grant"]);
    body["type"] == event.kind
        && millis == Some((event.created_at / 1_000).into())
        && data["account"] == event.account
        && data["currency"] == "USD"
        && data["balance"] == json!(crossing.map(|it| it.balance))
        && data["low_balance"]
            == json!(crossing.map(|it| it.low_balance).or(event.shortfall.map(|it| it.low_balance)))
        && data["available"] == json!(event.shortfall.map(|it| it.available))
        && data["sequence"] == json!(crossing.map(|it| it.sequence))
        && event.record.as_ref().map_or(payment.is_null(), |it| answers::shows(payment, it))
        && event.grant.as_ref().map_or(grant.is_null(), |it| {
            grant["id"] == it.id
                && grant["balance"] == it.unheld + it.held
                && grant["held"] == it.held
        })
}

fn is_signed(post: &Post, secret: &str) -> bool {
    let timestamp = post.header("webhook-timestamp");
    let is_fresh = |seconds: i64| (seconds - post.sent_at / 1_000_000).abs() <= TOLERANCE_SECONDS;
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    let mac = mac.chain_update(format!("{}.{timestamp}.", post.event())).chain_update(&post.body);
    let signature = format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()));
    timestamp.parse().is_ok_and(is_fresh)
        && post.header("webhook-signature").split(' ').any(|given| given == signature)
}
