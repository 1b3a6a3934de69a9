//! Finding the account that an event names.

use super::event::quoted;
use super::json::{Json, Scalar};
use crate::input::{Fields, Invalid};
use crate::ledger::AccountId;

/// Deeper than any provider nests an object that has metadata.
const DEEPEST_OBJECT: usize = 6;

/// The metadata key that names the account.
#[derive(Debug)]
pub(super) struct AccountField {
    pub(super) name: String,
    /// What the provider calls an object's metadata.
    container: &'static str,
}

impl AccountField {
    pub(super) fn read(fields: &mut Fields<'_>, container: &'static str) -> Result<Self, Invalid> {
        let name = metadata_key(fields, "account_field")?.unwrap_or_else(|| "account".to_owned());
        Ok(Self { name, container })
    }

    /// Looks in the object's own metadata.
    pub(super) fn on(&self, object: &Json<'_>) -> Result<Reference, Invalid> {
        Reference::at(&object.member(self.container)?.member(&self.name)?, &self.name)
    }

    /// Looks in the object's own metadata, and then in that of every object that it carries.
    pub(super) fn on_or_in(&self, object: &Json<'_>) -> Result<Reference, Invalid> {
        let own = self.on(object)?;
        if own.is_named() {
            return Ok(own);
        }
        let mut level = object.parts()?;
        for _ in 0..DEEPEST_OBJECT {
            let mut deeper = Vec::new();
            for part in level {
                if let Reference::Names(name) = self.on(&part)? {
                    return Ok(Reference::Elsewhere { name, place: part.pointer().to_owned() });
                }
                deeper.extend(part.parts()?);
            }
            level = deeper;
        }
        Ok(own)
    }
}

pub(super) fn metadata_key(fields: &mut Fields<'_>, name: &str) -> Result<Option<String>, Invalid> {
    match fields.optional::<String>(name)? {
        Some(key) if key.is_empty() => Err(Invalid::new("must not be empty").within(name)),
        key => Ok(key),
    }
}

/// What an event says about its account.
#[derive(Clone)]
pub(super) enum Reference {
    Names(String),
    /// Only another object, at this place in the event, names one. It may mean something else.
    Elsewhere {
        name: String,
        place: String,
    },
    /// It has nothing in the field of this name.
    Lacks(String),
}

impl Reference {
    pub(super) fn new(text: &str, field: &str) -> Self {
        if text.is_empty() { Self::Lacks(field.to_owned()) } else { Self::Names(text.to_owned()) }
    }

    pub(super) fn at(json: &Json<'_>, field: &str) -> Result<Self, Invalid> {
        let Scalar(text) = json.or_default("")?;
        Ok(Self::new(&text, field))
    }

    pub(super) fn is_named(&self) -> bool {
        !matches!(self, Self::Lacks(_))
    }

    pub(super) fn or(self, other: Self) -> Self {
        if self.is_named() { self } else { other }
    }

    /// The account, or why there is none.
    pub(super) fn account(&self) -> Result<AccountId, String> {
        match self {
            Self::Names(name) | Self::Elsewhere { name, .. } => {
                name.parse().map_err(|_| format!("{} cannot be the id of an account", quoted(name)))
            }
            Self::Lacks(field) => Err(format!("it names no account: it has no {}", quoted(field))),
        }
    }
}
