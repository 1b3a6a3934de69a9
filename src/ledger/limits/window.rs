//! The windows of the calendar that limits are for.
//!
//! A window is named by a local date. An account remembers its latest, and never goes back from it, so
//! neither a slow clock nor a new time zone can open a window twice.

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::clock::Timestamp;
use crate::ledger::{Account, Zone};

/// From the shortest to the longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Window {
    Day,
    /// From Monday.
    Week,
    Month,
    Total,
}

impl Window {
    /// Of the window that has this day. `None` if it never ends.
    fn last_day(self, day: Date) -> Option<Date> {
        match self {
            Self::Day => Some(day),
            Self::Week => {
                Some(day.saturating_add((7 - day.weekday().to_monday_one_offset()).days()))
            }
            Self::Month => Some(day.last_of_month()),
            Self::Total => None,
        }
    }

    pub(crate) fn has_both(self, one: Date, other: Date) -> bool {
        self.last_day(one) == self.last_day(other)
    }
}

/// An account's current day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Today {
    pub(crate) date: Date,
    ends_at: Timestamp,
}

impl Today {
    pub(super) fn end_of(self, window: Window, zone: &Zone) -> Option<Timestamp> {
        Some(zone.end_of(window.last_day(self.date)?).max(self.ends_at))
    }
}

impl Account {
    pub(in crate::ledger) fn today(&self, now: Timestamp) -> Today {
        let latest = self.details.limits.latest_day;
        latest.filter(|day| now < day.ends_at).unwrap_or_else(|| {
            let (zone, next) = (self.zone(), latest.map(|day| day.date.saturating_add(1.day())));
            let date = zone.date_at(now).max(next.unwrap_or(Date::MIN));
            Today { date, ends_at: zone.end_of(date) }
        })
    }

    /// The day to remember after a move to this zone. It keeps its date, and ends at the new midnight.
    /// If that has passed, it keeps its end too, or the move would reset every count.
    pub(in crate::ledger) fn today_moved_to(&self, zone: &Zone, now: Timestamp) -> Option<Today> {
        self.details.limits.latest_day?;
        let today = self.today(now);
        let ends_at = Some(zone.end_of(today.date)).filter(|end| *end > now);
        Some(Today { ends_at: ends_at.unwrap_or(today.ends_at), ..today })
    }
}
