//! A spender's limits and what it has used, as they are stored.

use std::collections::BTreeMap;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::VariantArray;

use super::{SpenderLimits, SpenderName, Spenders, Window};
use crate::ledger::{AccountId, Minor, Movement, SideKey, SideRow, is_default};

const PARTITION_PREFIX: &str = "spenders of ";

/// A named spender's is a side row, and the whole account's is in the account.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Counter {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) limits: SpenderLimits,
    /// `spent` and `announced` are for the windows that have this day.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) day: Option<Date>,
    /// Wider than a balance, since any number of deposits can be spent.
    pub(crate) spent: BTreeMap<Window, i64>,
    /// The whole account's is always 0, since the account knows what is held.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) held: Minor,
    /// The limits that `limit.reached` has told of.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) announced: SpenderLimits,
    /// How many records it has counted, and the `sequence` of the last. With these an audit finds
    /// just those records, however busy the account.
    pub(crate) records: u64,
    pub(crate) sequence: u64,
}

/// How counters have counted a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Counted {
    /// It is in the windows that have this day. A refund has its payment's.
    pub(crate) day: Date,
    /// The whole account's counter has it, beside those of its spenders.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_for_account: bool,
    /// How many records have changed the account, this one included.
    pub(crate) sequence: u64,
}

impl Counter {
    /// That of all the account's named spenders.
    pub(crate) fn partition(account: &AccountId) -> String {
        format!("{PARTITION_PREFIX}{account}")
    }

    pub(crate) fn key(account: &AccountId, name: &SpenderName) -> SideKey {
        SideKey { partition: Self::partition(account), sort: name.to_string() }
    }

    pub(crate) fn keys(account: &AccountId, spenders: &Spenders) -> Vec<SideKey> {
        spenders.iter().map(|name| Self::key(account, name)).collect()
    }

    pub(crate) fn is_at(key: &SideKey) -> bool {
        key.partition.starts_with(PARTITION_PREFIX)
    }

    /// A spender without a row has used nothing.
    pub(crate) fn of(row: Option<&SideRow>) -> serde_json::Result<Self> {
        row.map_or_else(|| Ok(Self::default()), |row| Self::deserialize(&row.body))
    }

    pub(in crate::ledger) fn row(&self, account: &AccountId, name: &SpenderName) -> SideRow {
        SideRow { key: Self::key(account, name), version: 0, body: json!(self) }
    }

    /// Forgets the windows that have ended by this day.
    pub(in crate::ledger) fn advance_to(&mut self, day: Date) {
        if let Some(last) = self.day.filter(|last| *last < day) {
            self.spent.retain(|window, _| window.has_both(last, day));
            self.announced.retain(|window, _| window.has_both(last, day));
        }
        self.day = self.day.max(Some(day));
    }

    /// `None` if a sum would fall below zero or overflow.
    pub(in crate::ledger) fn add(&mut self, moved: &Movement, counted: Counted) -> Option<()> {
        let today = self.day?;
        for window in Window::VARIANTS.iter().filter(|window| window.has_both(today, counted.day)) {
            let spent = self.spent.entry(*window).or_default();
            *spent = spent.checked_sub(moved.balance_change.get()).filter(|sum| *sum >= 0)?;
        }
        self.held = self.held.checked_add(moved.held_change).filter(|sum| *sum >= Minor::ZERO)?;
        (self.records, self.sequence) = (self.records.checked_add(1)?, counted.sequence);
        Some(())
    }
}
