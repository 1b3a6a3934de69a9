//! Who may call or deliver, with what permissions, and where events go. The settings are read from
//! a file, a secret or a variable.
//!
//! No error from this module holds a value from the settings, since any of them may be a secret.

mod client;
mod credentials;
mod destination;
mod live;
mod origin;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use client::{ApiKey, Caller, Client};
#[cfg(feature = "cli")]
pub(crate) use credentials::DEVELOPMENT_KEY;
pub(crate) use destination::{Destination, DestinationUrl};
pub(crate) use live::{LiveSettings, UnreadableSettings};
pub(crate) use origin::{Origin, SettingsError};

use self::credentials::{Document, is_published};
use crate::input::{Fields, Invalid};
use crate::ledger::KeySpace;
use crate::providers::Source;

#[derive(Debug)]
pub(crate) struct Settings {
    pub(crate) clients: Vec<Arc<Client>>,
    /// By the name in `/webhooks/{source}`.
    pub(crate) sources: BTreeMap<String, Source>,
    pub(crate) destinations: BTreeMap<String, Destination>,
    /// A destination is missing only because the document is invalid. No event may be routed until
    /// that is mended, or the destination would never get it.
    pub(crate) lacks_a_destination: bool,
    pub(crate) published: Option<Published>,
}

/// Of settings that hold a key or a secret from the docs.
#[derive(Debug)]
pub(crate) struct Published {
    /// The first field that holds one.
    pub(crate) field: String,
    pub(crate) without: Arc<Settings>,
}

impl Settings {
    pub(crate) fn parse(document: &[u8]) -> Result<Self, Invalid> {
        let settings = Self::read(document)?;
        if settings.clients.is_empty() && settings.sources.is_empty() {
            return Err(Invalid::new("is required, or `api_key` or `webhooks`").within("clients"));
        }
        Ok(settings)
    }

    /// Also accepts a document with no client and no source.
    fn read(text: &[u8]) -> Result<Self, Invalid> {
        let settings = Self::read_fields(text).map_err(without_credentials)?;
        let document = Document::parse(text)?;
        let Some((field, _)) = document.credentials().into_iter().find(|(_, it)| is_published(it))
        else {
            return Ok(settings);
        };
        let without = Arc::new(Self::read_fields(&document.without(is_published))?);
        Ok(Self { published: Some(Published { field, without }), ..settings })
    }

    fn read_fields(document: &[u8]) -> Result<Self, Invalid> {
        let mut fields = Fields::parse(document)?;
        let shorthand = fields.optional("api_key")?.map(Client::all_powerful);
        let named: BTreeMap<String, Fields<'_>> = fields.or_default("clients")?;
        let webhooks: BTreeMap<String, Fields<'_>> = fields.or_default("webhooks")?;
        let receivers: BTreeMap<String, Fields<'_>> = fields.or_default("destinations")?;
        fields.finish()?;

        let mut clients: Vec<Arc<Client>> = shorthand.into_iter().map(Arc::new).collect();
        for (name, fields) in named {
            let client = Client::read(&name, fields, &clients);
            clients.push(Arc::new(client.map_err(|why| why.within(&name).within("clients"))?));
        }
        let mut sources = BTreeMap::new();
        for (name, fields) in webhooks {
            let source = check_name(&name).and_then(|()| Source::read(fields));
            let source = source.map_err(|why| why.within(&name).within("webhooks"))?;
            sources.insert(name, source);
        }
        let mut destinations = BTreeMap::new();
        for (name, fields) in receivers {
            let read = check_name(&name).and_then(|()| Destination::read(fields));
            let read = read.map_err(|why| why.within(&name).within("destinations"))?;
            destinations.insert(name, read);
        }
        Ok(Self { clients, sources, destinations, lacks_a_destination: false, published: None })
    }

    /// Each key space that a client or a source writes to, once.
    pub(crate) fn key_spaces(&self) -> Vec<KeySpace> {
        let of_clients = self.clients.iter().map(|client| &client.key_space);
        let all = of_clients.chain(self.sources.values().map(Source::key_space));
        all.cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub(crate) fn authenticate(&self, presented: &str) -> Option<Caller> {
        let presented = ApiKey::hashing(presented);
        self.clients.iter().find_map(|client| {
            let key_index = client.keys.iter().position(|key| *key == presented)?;
            Some(Caller { client: Arc::clone(client), key_index })
        })
    }
}

/// An error names its field. A name with any of these marks may be a URL, a key or a secret that was
/// put in the wrong place.
fn without_credentials(Invalid { field, cause }: Invalid) -> Invalid {
    let marks = [":", "/", "@", "=", "payonce_", "whsec_"];
    let field = field.map(|path| match marks.iter().filter_map(|mark| path.find(mark)).min() {
        Some(at) => format!("{}<hidden>", path[..at].trim_end_matches(|it| it != '.')),
        None => path,
    });
    Invalid { field, cause }
}

/// Names of clients, sources and destinations reach logs, records and URLs.
fn check_name(name: &str) -> Result<(), Invalid> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    if !(1..=64).contains(&name.len()) || !name.bytes().all(allowed) {
        return Err(Invalid::new("needs a name of 1 to 64 letters, digits, or any of _ . -"));
    }
    Ok(())
}
