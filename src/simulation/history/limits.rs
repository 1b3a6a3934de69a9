//! A spender's limits, as a request sets them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) const WHOLE_ACCOUNT: &str = "account";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Window {
    Day,
    Week,
    Month,
    Total,
}

impl Window {
    pub(crate) const ALL: [Self; 4] = [Self::Day, Self::Week, Self::Month, Self::Total];
}

pub(crate) type Limits = BTreeMap<Window, i64>;

/// A `PUT` of a spender's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LimitsSetting {
    pub(crate) spender: &'static str,
    pub(crate) limits: Limits,
}
