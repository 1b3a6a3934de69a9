//! What an account keeps for its spending limits. `limits` has the rules.

use std::collections::BTreeMap;

use jiff::civil::Date;

use super::line::change;
use crate::simulation::history::{Limits, LimitsChange, LimitsSetting, WHOLE_ACCOUNT, Window};

/// One account's limits, and what they count.
#[derive(Clone, Debug, Default)]
pub(crate) struct Budgets<'a> {
    /// A spender stays once it has had a limit.
    pub(super) limits: BTreeMap<&'a str, Limits>,
    pub(super) payments: Vec<Payment<'a>>,
    pub(super) held: BTreeMap<&'a str, i64>,
    /// The latest day that a record has seen. No clock takes the account back from it.
    pub(super) latest: Option<Day>,
    /// The limit that was last announced, and when.
    pub(super) announced: BTreeMap<(&'a str, Window), (i64, Date)>,
}

#[derive(Clone, Debug)]
pub(super) struct Payment<'a> {
    pub(super) id: &'a str,
    pub(super) date: Date,
    pub(super) spenders: Vec<&'a str>,
    pub(super) unrefunded: i64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Day {
    pub(super) date: Date,
    pub(super) ends_at: i64,
}

impl Budgets<'_> {
    pub(crate) fn counts_the_whole(&self) -> bool {
        self.limits.contains_key(WHOLE_ACCOUNT)
    }

    pub(super) fn own(&self, spender: &str) -> Limits {
        self.limits.get(spender).cloned().unwrap_or_default()
    }

    pub(super) fn in_force(&self, spender: &str) -> Limits {
        match (self.own(spender), spender.split_once(':')) {
            (own, Some((kind, _))) if own.is_empty() => self.own(&format!("{kind}:*")),
            (own, _) => own,
        }
    }

    /// What an amendment's record should say of it.
    pub(super) fn change_by(&self, setting: &LimitsSetting) -> Option<LimitsChange> {
        let limits = change(self.own(setting.spender), Some(setting.limits.clone()))?;
        Some(LimitsChange { spender: setting.spender.to_owned(), limits })
    }
}
