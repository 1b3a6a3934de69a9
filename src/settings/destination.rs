//! Where outgoing events are sent.

use http::Uri;
use secrecy::{ExposeSecret, SecretString};
use serde_json::value::RawValue;
use strum::VariantArray;
use url::Url;

use crate::input::{Fields, FromJson, Invalid, is_loopback};
use crate::ledger::EventType;
use crate::providers::Signer;

#[derive(Debug)]
pub(crate) struct Destination {
    pub(crate) url: DestinationUrl,
    pub(crate) signer: Signer,
    /// The types that it gets.
    pub(crate) events: Vec<EventType>,
}

impl Destination {
    pub(super) fn read(mut fields: Fields<'_>) -> Result<Self, Invalid> {
        let url = fields.required("url")?;
        let signer = Signer::read(&fields.required::<Vec<String>>("secrets")?);
        let signer =
            signer.and_then(|it| it.ok_or_else(|| Invalid::new("must hold at least one secret")));
        let signer = signer.map_err(|why| why.within("secrets"))?;
        let patterns: Option<Vec<Pattern>> = fields.optional("events")?;
        if patterns.as_ref().is_some_and(Vec::is_empty) {
            return Err(Invalid::new("must not be empty; leave it out for all").within("events"));
        }
        fields.finish()?;

        let is_wanted = |kind: &EventType| {
            patterns.as_ref().is_none_or(|all| all.iter().any(|pattern| pattern.matches(*kind)))
        };
        let events = EventType::VARIANTS.iter().copied().filter(is_wanted).collect();
        Ok(Self { url, signer, events })
    }
}

/// A type's name, a family such as `grant.*`, or `*`.
struct Pattern(String);

impl Pattern {
    fn matches(&self, kind: EventType) -> bool {
        match self.0.strip_suffix('*').filter(|family| family.is_empty() || family.ends_with('.')) {
            Some(family) => kind.into_str().starts_with(family),
            None => kind.into_str() == self.0,
        }
    }
}

impl FromJson<'_> for Pattern {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let pattern = Self(String::from_json(json)?);
        if EventType::VARIANTS.iter().any(|kind| pattern.matches(*kind)) {
            return Ok(pattern);
        }
        let names: Vec<_> = EventType::VARIANTS.iter().map(|kind| kind.into_str()).collect();
        let names = names.join(", ");
        Err(Invalid::new(format!("must be a family such as `grant.*`, or one of: {names}")))
    }
}

/// Its user, password, path and query may each be a credential, so only its origin is ever shown.
#[derive(Debug)]
pub(crate) struct DestinationUrl {
    whole: SecretString,
    /// Such as `https://app.example.com:8443`.
    pub(crate) origin: String,
}

impl DestinationUrl {
    pub(crate) fn expose(&self) -> &str {
        self.whole.expose_secret()
    }

    /// A URL that is not https is always on loopback.
    pub(crate) fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }
}

impl FromJson<'_> for DestinationUrl {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let whole = String::from_json(json)?;
        if has_at_sign_after_host(&whole) {
            return Err(Invalid::new(
                "has an `@` after a `/`, `?` or `#`; percent-encode those three in a user or \
                 password, and write `@` as `%40` in a path or query",
            ));
        }
        let origin = origin_of(&whole)
            .ok_or_else(|| Invalid::new("must be a valid https URL, or an http URL on loopback"))?;
        Ok(Self { whole: whole.into(), origin })
    }
}

/// A credential with a `/` in it would be taken for the host, which is shown and gets the events.
fn has_at_sign_after_host(url: &str) -> bool {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    after_scheme.split_once(['/', '\\', '?', '#']).is_some_and(|(_, rest)| rest.contains('@'))
}

/// `None` for a URL that events may not be sent to.
fn origin_of(text: &str) -> Option<String> {
    // The sender reads it as a `Url`, which guesses at the meaning of slips such as `https:///x`.
    text.parse::<Uri>().ok()?.scheme()?;
    let url = Url::parse(text).ok()?;
    let is_private = url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url));
    (is_private && url.port() != Some(0)).then(|| url.origin().ascii_serialization())
}
