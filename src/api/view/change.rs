//! The record of an amendment, which users know as a change to an account.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::allowance::TermsView;
use crate::ledger::{
    AccountId, AllowanceChange, AllowanceName, Entry, LimitsChange, Minor, RecordId, Spender,
    Window, Zone,
};

/// One change to an account's settings.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Change)]
pub(crate) struct ChangeView {
    id: RecordId,
    account: AccountId,
    /// The client that asked for it.
    created_by: String,
    #[schema(required)]
    description: Option<String>,
    request_id: String,
    #[schema(format = DateTime)]
    created_at: String,
    #[schema(inline)]
    pub(crate) changes: ChangedSettings,
}

/// A setting that kept its value is left out.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ChangedSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    frozen: Option<ChangedFlag>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    overdraft_limit: Option<ChangedSum>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    low_balance: Option<ChangedThreshold>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    metadata: Option<ChangedKeys>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    time_zone: Option<ChangedZone>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    allowance: Option<ChangedAllowance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline, nullable = false)]
    limits: Option<ChangedLimits>,
}

#[derive(Debug, Serialize, ToSchema)]
struct ChangedFlag {
    old: bool,
    new: bool,
}

#[derive(Debug, Serialize, ToSchema)]
struct ChangedSum {
    old: Minor,
    new: Minor,
}

/// Null stands for no threshold.
#[derive(Debug, Serialize, ToSchema)]
struct ChangedThreshold {
    #[schema(required)]
    old: Option<Minor>,
    #[schema(required)]
    new: Option<Minor>,
}

#[derive(Debug, Serialize, ToSchema)]
struct ChangedZone {
    old: Zone,
    new: Zone,
}

/// Null stands for no allowance of that name.
#[derive(Debug, Serialize, ToSchema)]
struct ChangedAllowance {
    name: AllowanceName,
    #[schema(required)]
    old: Option<TermsView>,
    #[schema(required)]
    new: Option<TermsView>,
}

/// Its own limits, by window. A window without one is left out.
#[derive(Debug, Serialize, ToSchema)]
struct ChangedLimits {
    spender: Spender,
    old: BTreeMap<Window, Minor>,
    new: BTreeMap<Window, Minor>,
}

#[derive(Debug, Serialize, ToSchema)]
struct ChangedKeys {
    /// Those that were added, changed or removed. Their values may be personal, and are not kept.
    keys: Vec<String>,
}

impl ChangeView {
    /// `None` for any record that is not an amendment's.
    pub(crate) fn of(entry: &Entry) -> Option<Self> {
        let amended = entry.details.amended.as_deref()?;
        let keys = &amended.metadata_keys;
        Some(Self {
            id: entry.id,
            account: amended.account.clone(),
            created_by: entry.created_by.clone(),
            description: entry.description.clone(),
            request_id: entry.request_id.clone(),
            created_at: entry.created_at.to_string(),
            changes: ChangedSettings {
                frozen: amended.frozen.map(|flag| ChangedFlag { old: flag.old, new: flag.new }),
                overdraft_limit: amended
                    .overdraft_limit
                    .map(|sum| ChangedSum { old: sum.old, new: sum.new }),
                low_balance: amended
                    .low_balance
                    .map(|sum| ChangedThreshold { old: sum.old, new: sum.new }),
                metadata: (!keys.is_empty()).then(|| ChangedKeys { keys: keys.clone() }),
                time_zone: amended
                    .time_zone
                    .clone()
                    .map(|it| ChangedZone { old: it.old, new: it.new }),
                limits: amended.limits.clone().map(|LimitsChange { spender, limits }| {
                    ChangedLimits { spender, old: limits.old, new: limits.new }
                }),
                allowance: amended.allowance.as_ref().map(|AllowanceChange { name, terms }| {
                    ChangedAllowance {
                        name: name.clone(),
                        old: terms.old.as_ref().map(Into::into),
                        new: terms.new.as_ref().map(Into::into),
                    }
                }),
            },
        })
    }
}

/// A page of changes. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct ChangeList {
    #[schema(value_type = Vec<ChangeView>)]
    pub(crate) data: Vec<Box<RawValue>>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}
