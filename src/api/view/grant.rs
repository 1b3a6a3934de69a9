//! Grants, as they appear on accounts and on records.

use serde::Serialize;
use utoipa::ToSchema;

use crate::ledger::{Grant, GrantChange, GrantRules, Label, Minor, Priority, Progress, RecordId};

/// Credit that is spent before cash. Its sums are parts of its account's.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Grant)]
pub(crate) struct GrantView {
    /// The id of its deposit.
    id: RecordId,
    #[schema(required)]
    label: Option<Label>,
    priority: Priority,
    /// Null if it never expires. For a grant that was ended early, when that was. For an
    /// allowance's, when it is next cut to the rollover.
    #[schema(required, format = DateTime)]
    expires_at: Option<String>,
    balance: i64,
    held: Minor,
}

impl From<&Grant> for GrantView {
    fn from(grant: &Grant) -> Self {
        Self {
            id: grant.id,
            label: grant.rules.label.clone(),
            priority: grant.rules.priority,
            expires_at: grant.rules.expires_at.map(|at| at.to_string()),
            balance: grant.balance(),
            held: grant.held,
        }
    }
}

/// What makes a deposit a grant.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = GrantRules)]
pub(crate) struct GrantRulesView {
    #[schema(required)]
    label: Option<Label>,
    priority: Priority,
    /// As it was granted. Null if it never expires.
    #[schema(required, format = DateTime)]
    expires_at: Option<String>,
    #[schema(required, format = DateTime)]
    remind_at: Option<String>,
    /// When it expired or was ended, once it has an expiration.
    #[schema(required, format = DateTime)]
    expired_at: Option<String>,
}

impl GrantRulesView {
    pub(super) fn new(rules: GrantRules, progress: &Progress) -> Self {
        let [expires_at, remind_at, expired_at] =
            [rules.expires_at, rules.remind_at, progress.expired_at]
                .map(|time| time.map(|at| at.to_string()));
        Self { label: rules.label, priority: rules.priority, expires_at, remind_at, expired_at }
    }
}

/// The part of a record's `balance_change` and `held_change` that falls on one grant.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = GrantChange)]
pub(crate) struct GrantChangeView {
    id: RecordId,
    balance_change: Minor,
    held_change: Minor,
}

impl From<GrantChange> for GrantChangeView {
    fn from(GrantChange { id, balance_change, held_change }: GrantChange) -> Self {
        Self { id, balance_change, held_change }
    }
}
