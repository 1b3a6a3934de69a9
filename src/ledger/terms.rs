//! What a request asks for, in a form that tells a retry from another request under its key.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::identity::{framed_hash, write_hex};
use super::{AccountId, Currency, Entry, Kind, Note, RecordId, Spenders};
use crate::input::Invalid;

/// The parsed fields of a request. A field at its default is left out, so that adding an optional
/// field to an operation changes no existing fingerprint.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    operation: &'static str,
    kind: Kind,
    fields: BTreeMap<&'static str, Term>,
    note: Note,
    /// The record may take from its parent whatever the note leaves out.
    inherits_note: bool,
}

#[derive(Clone, Debug)]
struct Term {
    asked: String,
    /// What a record shows of it, in the same form. `None` if that cannot be told.
    shown: fn(&Entry) -> Option<String>,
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

    /// A field that records show, so that a reused key's error can name it.
    pub(crate) fn with_shown(
        mut self,
        name: &'static str,
        value: Option<impl fmt::Display>,
        shown: fn(&Entry) -> Option<String>,
    ) -> Self {
        self.fields.extend(value.map(|value| (name, Term { asked: value.to_string(), shown })));
        self
    }

    pub(crate) fn with(self, name: &'static str, value: impl fmt::Display) -> Self {
        self.with_some(name, Some(value))
    }

    pub(crate) fn with_some(self, name: &'static str, value: Option<impl fmt::Display>) -> Self {
        self.with_shown(name, value, |_| None)
    }

    /// The fields of an object in the request, if it was given.
    pub(super) fn with_object<T>(self, object: Option<&T>, add: fn(&T, Self) -> Self) -> Self {
        match object {
            Some(object) => add(object, self),
            None => self,
        }
    }

    pub(crate) fn with_flag(self, name: &'static str, set: bool) -> Self {
        self.with_some(name, set.then_some(true))
    }

    pub(crate) fn with_account(self, name: &'static str, account: &AccountId) -> Self {
        self.with_shown(name, Some(account), |it| Some(it.movement.as_ref()?.account.to_string()))
    }

    pub(crate) fn with_amount(self, amount: Option<impl fmt::Display>) -> Self {
        self.with_shown("amount", amount, |it| Some(it.movement.as_ref()?.amount.to_string()))
    }

    pub(crate) fn with_currency(self, currency: &Currency) -> Self {
        let shown = |it: &Entry| Some(it.movement.as_ref()?.currency.with_scale());
        self.with_shown("currency", Some(currency.with_scale()), shown)
    }

    pub(crate) fn with_spenders(self, spenders: Option<&Spenders>) -> Self {
        let named = spenders.filter(|spenders| !spenders.is_empty());
        self.with_shown("spenders", named, |it| Some(it.details.spenders.to_string()))
    }

    pub(crate) fn with_parent(self, id: RecordId) -> Self {
        self.with_shown("id", Some(id), |it| Some(it.parent?.to_string()))
    }

    pub(crate) fn with_note(self, note: &Note) -> Self {
        Self { note: note.clone(), ..self }
    }

    pub(crate) fn inheriting_note(self) -> Self {
        Self { inherits_note: true, ..self }
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let mut parts = vec!["payonce/fingerprint/1", self.operation];
        parts.extend(self.fields.iter().flat_map(|(name, term)| [*name, &term.asked]));
        parts.extend(self.note.description.iter().flat_map(|text| ["description", text]));
        parts.extend(self.note.metadata.pairs().flat_map(|(name, text)| ["metadata", name, text]));
        parts.extend(self.note.reference.iter().flat_map(|it| ["reference", it.as_str()]));
        Fingerprint(framed_hash(parts.into_iter().map(str::as_bytes)))
    }

    /// A field in which `stored` visibly differs. Another kind of record has no such field.
    pub(crate) fn difference_from(&self, stored: &Entry) -> Option<&'static str> {
        if stored.kind != self.kind {
            return None;
        }
        let differs = |term: &Term| (term.shown)(stored).is_some_and(|shown| shown != term.asked);
        let field = self.fields.iter().find(|(_, term)| differs(term)).map(|(name, _)| *name);
        let Note { description, metadata, reference } = &self.note;
        let sets_reference = reference.is_some() || stored.parent.is_none();
        let sets_description = description.is_some() || !self.inherits_note;
        let has_other_metadata = if self.inherits_note {
            metadata.pairs().any(|(name, value)| stored.metadata.get(name) != Some(value))
        } else {
            stored.metadata != *metadata
        };
        field
            .or((sets_description && stored.description != *description).then_some("description"))
            .or(has_other_metadata.then_some("metadata"))
            .or((sets_reference && stored.details.reference != *reference).then_some("reference"))
    }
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
        write_hex(f, &self.0)
    }
}
