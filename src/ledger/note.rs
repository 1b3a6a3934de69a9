//! What users attach to records and accounts for their own purposes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Fields, FromJson, Invalid};

const MAX_TEXT_CHARS: usize = 500;
const MAX_PAIRS: usize = 20;
const MAX_NAME_CHARS: usize = 40;
/// Every payment rewrites its account, and DynamoDB bills by the kilobyte.
const MAX_ACCOUNT_METADATA_BYTES: usize = 512;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Note {
    pub(crate) description: Option<String>,
    pub(crate) metadata: Metadata,
}

impl Note {
    pub(crate) fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let description: Option<String> = fields.optional("description")?;
        let note = Self::described(description).map_err(|invalid| invalid.within("description"))?;
        Ok(Self { metadata: fields.or_default("metadata")?, ..note })
    }

    pub(crate) fn described(description: Option<String>) -> Result<Self, Invalid> {
        description.as_deref().map(check_length).transpose()?;
        Ok(Self { description, metadata: Metadata::default() })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Metadata(BTreeMap<String, String>);

impl Metadata {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sorted by name.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Reads the field `metadata` under the tighter limit of an account.
    pub(crate) fn read_for_account(fields: &mut Fields<'_>) -> Result<Option<Self>, Invalid> {
        let metadata: Option<Self> = fields.optional("metadata")?;
        let pairs = metadata.iter().flat_map(Self::pairs);
        let bytes: usize = pairs.map(|(name, value)| name.len() + value.len()).sum();
        if bytes > MAX_ACCOUNT_METADATA_BYTES {
            let cause = format!(
                "holds {bytes} bytes; an account's may hold {MAX_ACCOUNT_METADATA_BYTES} in all"
            );
            return Err(Invalid::new(cause).within("metadata"));
        }
        Ok(metadata)
    }
}

impl FromJson<'_> for Metadata {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        let pairs = BTreeMap::<String, String>::from_json(json)?;
        if pairs.len() > MAX_PAIRS {
            return Err(Invalid::new(format!("may hold at most {MAX_PAIRS} pairs")));
        }
        for (name, value) in &pairs {
            // DynamoDB cannot store an empty name.
            if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
                let cause = format!("must have keys of 1 to {MAX_NAME_CHARS} characters");
                return Err(Invalid::new(cause));
            }
            check_length(value).map_err(|invalid| invalid.within(name))?;
        }
        Ok(Self(pairs))
    }
}

fn check_length(text: &str) -> Result<(), Invalid> {
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(Invalid::new(format!("may be at most {MAX_TEXT_CHARS} characters long")));
    }
    Ok(())
}
