//! An account's settings as requests give them, and the amendments that change them.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Account, AccountId, AccountMetadata, AllowanceName, AllowanceTerms, AmountOrZero, Currency,
    Minor, Permission, Spender, SpenderLimits, Zone,
};
use crate::clock::Timestamp;
use crate::input::{FromJson, Invalid, request};

request! {
    #[schema(examples(json!({"id": "alice", "currency": "USD"})))]
    pub(crate) struct NewAccount {
        id: AccountId,
        currency: Currency,
        /// How far below zero the balance may go. More than 0 needs the permission `manage`.
        overdraft_limit: Option<AmountOrZero>,
        low_balance: Option<Threshold>,
        metadata: Option<AccountMetadata>,
        time_zone: Option<Zone>,
    }
}

impl NewAccount {
    pub(crate) const NEEDS: Permission = Permission::Open;

    pub(crate) fn also_needs(&self) -> Option<Permission> {
        self.overdraft_limit.filter(|limit| limit.0 > Minor::ZERO).map(|_| Permission::Manage)
    }

    pub(crate) fn opened_at(self, now: Timestamp) -> Account {
        let Self { id, currency, overdraft_limit, low_balance, metadata, time_zone } = self;
        let settings =
            Amendment { frozen: None, overdraft_limit, low_balance, metadata, time_zone };
        Account::empty(id, currency, now).amended(&settings)
    }
}

request! {
    /// New values for an account's settings. One that is left out stays as it is.
    #[derive(Default, PartialEq, Eq)]
    #[schema(as = AccountChanges)]
    #[schema(examples(json!({"overdraft_limit": 1000, "description": "Approved by finance"})))]
    pub(crate) struct Amendment {
        /// Decline payments, holds and outgoing transfers.
        pub(crate) frozen: Option<bool>,
        /// How far below zero the balance may go. Needs the permission `manage`.
        pub(crate) overdraft_limit: Option<AmountOrZero>,
        pub(crate) low_balance: Option<Threshold>,
        pub(crate) metadata: Option<AccountMetadata>,
        pub(crate) time_zone: Option<Zone>,
    }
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

impl Amendment {
    pub(crate) const NEEDS: Permission = Permission::Freeze;
    /// For every setting but `frozen`.
    pub(crate) const SETTINGS_NEED: Permission = Permission::Manage;

    pub(crate) fn also_needs(&self) -> Option<Permission> {
        (*self != Self { frozen: self.frozen, ..Self::default() }).then_some(Self::SETTINGS_NEED)
    }
}

/// What an amendment did, as its record keeps it. A setting that kept its value is left out.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Amended {
    pub(crate) account: AccountId,
    pub(crate) frozen: Option<OldAndNew<bool>>,
    pub(crate) overdraft_limit: Option<OldAndNew<Minor>>,
    pub(crate) low_balance: Option<OldAndNew<Option<Minor>>>,
    pub(crate) time_zone: Option<OldAndNew<Zone>>,
    pub(crate) allowance: Option<AllowanceChange>,
    pub(crate) limits: Option<LimitsChange>,
    /// The keys that were added, changed or removed. Their values may be personal, and a record is
    /// permanent, so it keeps none of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) metadata_keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct AllowanceChange {
    pub(crate) name: AllowanceName,
    pub(crate) terms: OldAndNew<Option<AllowanceTerms>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LimitsChange {
    pub(crate) spender: Spender,
    pub(crate) limits: OldAndNew<SpenderLimits>,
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
