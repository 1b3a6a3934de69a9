//! What a request asks for, in a form that tells a retry from another request under its key.

use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use super::identity::framed_hash;
use super::{Currency, Entry, Kind, Leg, Note};
use crate::input::Invalid;

/// The parsed fields of a request. A field at its default is left out, so that adding an optional
/// field to an operation changes no existing fingerprint.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    operation: &'static str,
    kind: Kind,
    fields: BTreeMap<&'static str, String>,
    note: Note,
    /// The record takes from its parent whatever the note leaves out.
    inherits_note: bool,
}

impl Terms {
    /// `operation` is permanent. `kind` is that of the record which the operation writes.
    pub(crate) fn new(operation: &'static str, kind: Kind) -> Self {
        Self {
            operation,
            kind,
            fields: BTreeMap::new(),
            note: Note::default(),
            inherits_note: false,
        }
    }

    pub(crate) fn with(mut self, name: &'static str, value: impl fmt::Display) -> Self {
        self.fields.insert(name, value.to_string());
        self
    }

    pub(crate) fn with_some(self, name: &'static str, value: Option<impl fmt::Display>) -> Self {
        value.into_iter().fold(self, |terms, value| terms.with(name, value))
    }

    pub(crate) fn with_flag(self, name: &'static str, set: bool) -> Self {
        self.with_some(name, set.then_some(true))
    }

    pub(crate) fn with_currency(self, currency: &Currency) -> Self {
        self.with("currency", currency.with_scale())
    }

    pub(crate) fn with_note(self, note: &Note) -> Self {
        Self { note: note.clone(), ..self }
    }

    pub(crate) fn inheriting_note(self) -> Self {
        Self { inherits_note: true, ..self }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let mut parts = vec!["payonce/fingerprint/1", self.operation];
        parts.extend(self.fields.iter().flat_map(|(name, value)| [*name, value]));
        parts.extend(self.note.description.iter().flat_map(|text| ["description", text]));
        parts.extend(self.note.metadata.pairs().flat_map(|(name, text)| ["metadata", name, text]));
        Fingerprint(framed_hash(parts.into_iter().map(str::as_bytes)))
    }

    /// A field in which `stored` visibly differs. Another kind of record has no such field.
    pub(crate) fn difference_from(&self, stored: &Entry) -> Option<&'static str> {
        if stored.kind != self.kind {
            return None;
        }
        let differs = |(name, asked): &(&&'static str, &String)| {
            shown_by(stored, name).is_some_and(|shown| shown != **asked)
        };
        let field = self.fields.iter().find(differs).map(|(name, _)| *name);
        let Note { description, metadata } = &self.note;
        let sets_description = description.is_some() || !self.inherits_note;
        let sets_metadata = !metadata.is_empty() || !self.inherits_note;
        field
            .or((sets_description && stored.description != *description).then_some("description"))
            .or((sets_metadata && stored.metadata != *metadata).then_some("metadata"))
    }
}

fn shown_by(entry: &Entry, field: &str) -> Option<String> {
    let (movement, grant) = (entry.movement.as_ref()?, entry.details.grant.as_ref());
    Some(match field {
        "account" | "from" => movement.account.to_string(),
        "amount" => movement.amount.to_string(),
        "currency" => movement.currency.with_scale(),
        "expires_in" => entry.expires_at?.since(entry.created_at).as_secs().to_string(),
        "grant" => grant.is_some().to_string(),
        "grant.expires_at" => grant?.expires_at?.micros().to_string(),
        "grant.expires_in" => grant?.expires_at?.since(entry.created_at).as_secs().to_string(),
        "grant.label" => grant?.label.as_ref()?.to_string(),
        "grant.priority" => grant?.priority.to_string(),
        "grant.remind_at" => grant?.remind_at?.micros().to_string(),
        "id" => entry.parent?.to_string(),
        "legs" => Leg::list_as_text(entry.legs().into_iter().map(|(_, leg)| leg)),
        "to" => entry.counterparty.as_ref()?.to_string(),
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Fingerprint([u8; 32]);

impl FromStr for Fingerprint {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let bytes = hex::FromHex::from_hex(text);
        bytes.map(Self).map_err(|_| Invalid::new("must be 64 hex digits"))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
