//! Who spends: the names that a payment gives, and all that can have limits.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::input::{FromJson, Invalid, Text, is_made_of};

/// Such as `member`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct SpenderType(String);

impl SpenderType {
    pub(crate) const MAX_CHARS: usize = 32;
}

impl FromStr for SpenderType {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let cause = "must have a type of 1 to 32 letters, digits, _ or -";
        let is_valid = is_made_of(text, Self::MAX_CHARS, b"_-");
        is_valid.then(|| Self(text.to_owned())).ok_or_else(|| Invalid::new(cause))
    }
}

impl fmt::Display for SpenderType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Such as `member:7`. Names are in the order of their text, as the stores list them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct SpenderName {
    text: Arc<str>,
    kind: SpenderType,
}

impl SpenderName {
    pub(crate) const MAX_ID_CHARS: usize = 128;

    pub(crate) fn kind(&self) -> &SpenderType {
        &self.kind
    }

    pub(crate) fn id(&self) -> &str {
        self.text.split_once(':').unwrap_or_default().1
    }
}

impl FromStr for SpenderName {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let no_type = || Invalid::new("must be a type and an id, such as member:7");
        let (kind, id) = text.split_once(':').ok_or_else(no_type)?;
        if !is_made_of(id, Self::MAX_ID_CHARS, b"_.:@|+-") {
            return Err(Invalid::new(
                "must have an id of 1 to 128 letters, digits or _ . : @ | + -",
            ));
        }
        Ok(Self { kind: kind.parse()?, text: text.into() })
    }
}

impl fmt::Display for SpenderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Text for SpenderName {}

/// Those of one payment or hold, each of another type.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spenders(Vec<SpenderName>);

impl Spenders {
    pub(crate) const MOST: usize = 3;

    pub(crate) fn iter(&self) -> impl Iterator<Item = &SpenderName> {
        self.0.iter()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of_type(&self, kind: &SpenderType) -> Option<&SpenderName> {
        self.iter().find(|name| name.kind == *kind)
    }
}

impl FromJson<'_> for Spenders {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let names = Vec::<SpenderName>::from_json(json)?;
        if names.len() > Self::MOST {
            return Err(Invalid::new(format!("may have at most {} names", Self::MOST)));
        }
        let repeats = |at: &usize| names[..*at].iter().any(|it| it.kind == names[*at].kind);
        match (0..names.len()).find(repeats) {
            Some(at) => {
                Err(Invalid::new("must be of another type than the others").within(&at.to_string()))
            }
            None => Ok(Self(names)),
        }
    }
}

/// In the order of their names, so that the order in a request makes no other request of it.
impl fmt::Display for Spenders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Vec::from_iter(self.iter().map(|name| &*name.text));
        names.sort_unstable();
        f.write_str(&names.join(", "))
    }
}

/// What can have limits, in the order in which they are listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub(crate) enum Spender {
    /// `account`: all its payments and holds together.
    Account,
    /// `member:*`: each spender of the type that has no limits of its own.
    Default(SpenderType),
    Named(SpenderName),
}

impl FromStr for Spender {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split_once(':') {
            None if text == "account" => Ok(Self::Account),
            None => Err(Invalid::new(
                "must be a name such as member:7, a default such as member:*, or account",
            )),
            Some((kind, "*")) => kind.parse().map(Self::Default),
            Some(_) => text.parse().map(Self::Named),
        }
    }
}

impl fmt::Display for Spender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account => f.write_str("account"),
            Self::Default(kind) => write!(f, "{kind}:*"),
            Self::Named(name) => name.fmt(f),
        }
    }
}
