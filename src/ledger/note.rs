//! What users attach to records and accounts for their own purposes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::input::{Fields, FromFields, FromJson, Invalid, Text, limited, refuse_nul, request};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) description: Option<String>,
    pub(crate) metadata: Metadata,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reference: Option<Reference>,
}

request! {
    /// The fields that every operation takes, beside its own and its key.
    pub(crate) struct NewNote {
        description: Option<Description>,
        metadata: Option<Metadata>,
        reference: Option<Reference>,
    }
}

impl Note {
    /// For a description, and for each value in metadata.
    pub(crate) const MAX_TEXT_CHARS: usize = 500;

    pub(crate) fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let NewNote { description, metadata, reference } = NewNote::read(fields)?;
        let (description, metadata) = (description.map(|it| it.0), metadata.unwrap_or_default());
        Ok(Self { description, metadata, reference })
    }

    pub(crate) fn described(description: Option<String>) -> Result<Self, Invalid> {
        description.as_deref().map(check_length).transpose()?;
        Ok(Self { description, ..Self::default() })
    }
}

limited!(Description(String) if check_length);

/// What the caller knows a record by, such as an order's number. Unlike a key, it need not be unique.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reference(String);

impl Reference {
    pub(crate) const MAX_CHARS: usize = 128;

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Reference {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if !(1..=Self::MAX_CHARS).contains(&text.chars().count()) {
            return Err(Invalid::new(format!("must be 1 to {} characters long", Self::MAX_CHARS)));
        }
        refuse_nul(text).map(|()| Self(text.to_owned()))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text for Reference {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Metadata(BTreeMap<String, String>);

impl Metadata {
    pub(crate) const MAX_PAIRS: usize = 20;
    pub(crate) const MAX_KEY_CHARS: usize = 40;
    /// Every payment rewrites its account, and DynamoDB bills by the kilobyte.
    pub(crate) const MAX_BYTES_ON_ACCOUNT: usize = 512;

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For what payonce notes itself, which is always within the limits.
    pub(crate) fn of_one(key: &'static str, value: impl ToString) -> Self {
        Self([(key.to_owned(), value.to_string())].into())
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    /// Sorted by key.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// With those of `parent`'s pairs whose keys it lacks.
    pub(super) fn over(mut self, mut parent: Self) -> Self {
        parent.0.append(&mut self.0);
        parent
    }

    /// The keys whose value is not the same in both, sorted.
    pub(crate) fn keys_that_differ(&self, other: &Self) -> Vec<String> {
        let keys: BTreeSet<_> = self.0.keys().chain(other.0.keys()).collect();
        keys.into_iter().filter(|key| self.0.get(*key) != other.0.get(*key)).cloned().collect()
    }

    /// Of its keys and values together.
    pub(crate) fn bytes(&self) -> usize {
        self.pairs().map(|(key, value)| key.len() + value.len()).sum()
    }
}

impl FromJson<'_> for Metadata {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let pairs = BTreeMap::<String, String>::from_json(json)?;
        if pairs.len() > Self::MAX_PAIRS {
            return Err(Invalid::new(format!("may hold at most {} pairs", Self::MAX_PAIRS)));
        }
        for (key, value) in &pairs {
            // DynamoDB cannot store an empty key.
            if !(1..=Self::MAX_KEY_CHARS).contains(&key.chars().count()) {
                let cause = format!("must have keys of 1 to {} characters", Self::MAX_KEY_CHARS);
                return Err(Invalid::new(cause));
            }
            check_length(value).map_err(|invalid| invalid.within(key))?;
        }
        Ok(Self(pairs))
    }
}

limited!(AccountMetadata(Metadata) if fits_an_account);

fn fits_an_account(metadata: &Metadata) -> Result<(), Invalid> {
    let (bytes, most) = (metadata.bytes(), Metadata::MAX_BYTES_ON_ACCOUNT);
    let cause = || format!("holds {bytes} bytes; an account's may hold {most} in all");
    if bytes > most { Err(Invalid::new(cause())) } else { Ok(()) }
}

/// One key of metadata to group by, written `metadata.KEY`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MetadataKey(String);

impl MetadataKey {
    pub(crate) const PREFIX: &str = "metadata.";

    /// Without the prefix.
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for MetadataKey {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let longest = Metadata::MAX_KEY_CHARS;
        let fits = |key: &&str| (1..=longest).contains(&key.chars().count()) && !key.contains('\0');
        let key = text.strip_prefix(Self::PREFIX).filter(fits).ok_or_else(|| {
            Invalid::new(format!("must have a key of 1 to {longest} characters after `metadata.`"))
        })?;
        Ok(Self(key.to_owned()))
    }
}

impl fmt::Display for MetadataKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::PREFIX, self.0)
    }
}

fn check_length(text: &str) -> Result<(), Invalid> {
    if text.chars().count() > Note::MAX_TEXT_CHARS {
        return Err(Invalid::new(format!(
            "may be at most {} characters long",
            Note::MAX_TEXT_CHARS
        )));
    }
    Ok(())
}
