//! Changes to an account's settings. They move no money, and the API calls them changes.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Account, AccountId, Metadata, Minor};
use crate::clock::Timestamp;
use crate::input::{Fields, FromJson, Invalid};

/// New values for an account's settings. `None` leaves one as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Amendment {
    pub(crate) frozen: Option<bool>,
    pub(crate) overdraft_limit: Option<Minor>,
    pub(crate) low_balance: Option<Threshold>,
    pub(crate) metadata: Option<Metadata>,
}

/// A value for `low_balance`. `None` is `"off"`, since a `null` in a request counts as absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Threshold(pub(crate) Option<Minor>);

impl FromJson<'_> for Threshold {
    fn from_json(json: &RawValue) -> Result<Self, Invalid> {
        if String::from_json(json).is_ok_and(|text| text == "off") {
            return Ok(Self(None));
        }
        let or_off = |why: Invalid| Invalid::new(format!("must be \"off\", or else {}", why.cause));
        Minor::from_json(json).map(Some).map(Self).map_err(or_off)
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(sum) => sum.fmt(f),
            None => f.write_str("off"),
        }
    }
}

impl Account {
    /// Reads a request to open an account.
    pub(crate) fn read(fields: &mut Fields<'_>, now: Timestamp) -> Result<Self, Invalid> {
        let empty = Self::empty(fields.required("id")?, fields.required("currency")?, now);
        Ok(empty.amended(&Amendment::read_at_opening(fields)?))
    }
}

impl Amendment {
    pub(crate) fn read(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        Ok(Self { frozen: fields.optional("frozen")?, ..Self::read_at_opening(fields)? })
    }

    /// The settings that an account can be opened with.
    pub(super) fn read_at_opening(fields: &mut Fields<'_>) -> Result<Self, Invalid> {
        let overdraft_limit = fields.optional("overdraft_limit")?;
        if overdraft_limit.is_some_and(|limit| limit < Minor::ZERO) {
            return Err(Invalid::new("must not be negative").within("overdraft_limit"));
        }
        Ok(Self {
            frozen: None,
            overdraft_limit,
            low_balance: fields.optional("low_balance")?,
            metadata: Metadata::read_for_account(fields)?,
        })
    }

    pub(super) fn low_balance_after(&self, before: Option<Minor>) -> Option<Minor> {
        self.low_balance.map_or(before, |Threshold(new)| new)
    }

    /// One amendment with the effect of this one and then `later`.
    pub(super) fn followed_by(self, later: &Self) -> Self {
        Self {
            frozen: later.frozen.or(self.frozen),
            overdraft_limit: later.overdraft_limit.or(self.overdraft_limit),
            low_balance: later.low_balance.or(self.low_balance),
            metadata: later.metadata.clone().or(self.metadata),
        }
    }
}

/// What an amendment did, as its record keeps it. A setting that kept its value is left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amended {
    pub(crate) account: AccountId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) frozen: Option<OldAndNew<bool>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) overdraft_limit: Option<OldAndNew<Minor>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) low_balance: Option<OldAndNew<Option<Minor>>>,
    /// The keys that were added, changed or removed. Their values may be personal, and a record is
    /// permanent, so it keeps none of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) metadata_keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct OldAndNew<T> {
    pub(crate) old: T,
    pub(crate) new: T,
}

impl<T: PartialEq> OldAndNew<T> {
    pub(super) fn if_different(old: T, new: T) -> Option<Self> {
        (old != new).then_some(Self { old, new })
    }
}
