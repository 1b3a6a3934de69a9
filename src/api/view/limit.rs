//! Spenders' limits, and what they have used.

use serde::Serialize;
use utoipa::ToSchema;

use crate::ledger::{Minor, ReachedLimit, Spender, Usage, Window, WindowUsage};

/// A spender's limits, and what it has used.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Limits)]
pub(crate) struct LimitsView {
    spender: Spender,
    /// It has no limits of its own, and these are its type's.
    uses_default: bool,
    /// In its open holds, which count in every window.
    held: Minor,
    day: WindowView,
    week: WindowView,
    month: WindowView,
    total: WindowView,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = LimitWindow)]
struct WindowView {
    /// Null where none applies, as `remaining` is.
    #[schema(required)]
    limit: Option<Minor>,
    /// What was paid in this window, less refunds of those payments.
    spent: i64,
    /// The limit, less `spent` and `held`. Never negative.
    #[schema(required)]
    remaining: Option<Minor>,
    /// Null for `total`.
    #[schema(required, format = DateTime)]
    resets_at: Option<String>,
}

impl From<Usage> for LimitsView {
    fn from(Usage { spender, uses_default, held, windows }: Usage) -> Self {
        let [day, week, month, total] =
            windows.map(|WindowUsage { limit, spent, remaining, resets_at, .. }| WindowView {
                limit,
                spent,
                remaining,
                resets_at: resets_at.map(|at| at.to_string()),
            });
        Self { spender, uses_default, held, day, week, month, total }
    }
}

/// For a client without the permission `read`.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct RestrictedLimits {
    pub(crate) spender: Spender,
}

/// A page of spenders. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct LimitsList {
    pub(crate) data: Vec<LimitsView>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}

/// The limit that declined a record, as it was then. Of several, the one that resets last.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = ReachedLimit)]
pub(crate) struct ReachedLimitView {
    /// A name that the record has, also under a default, or `account`.
    spender: Spender,
    per: Window,
    limit: Minor,
    remaining: Minor,
    /// Null for `total`.
    #[schema(required, format = DateTime)]
    resets_at: Option<String>,
}

impl From<ReachedLimit> for ReachedLimitView {
    fn from(ReachedLimit { spender, window, limit, remaining, resets_at }: ReachedLimit) -> Self {
        Self {
            spender,
            per: window,
            limit,
            remaining,
            resets_at: resets_at.map(|at| at.to_string()),
        }
    }
}
