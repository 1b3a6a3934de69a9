//! Time zones, and periods of the calendar.

use std::fmt;
use std::str::FromStr;

use jiff::Span;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::clock::{InvalidTime, Timestamp};
use crate::input::{Invalid, Text, one_of};

/// From the database that is built into the program, so that every server has the same days.
#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct Zone(TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

impl Zone {
    /// What its clocks show at that instant, as if they were in UTC.
    pub(crate) fn wall_time(&self, at: Timestamp) -> Timestamp {
        converted(at, &self.0, &TimeZone::UTC).unwrap_or(at)
    }

    pub(crate) fn date_at(&self, at: Timestamp) -> Date {
        self.0.to_datetime(within_calendar(at)).date()
    }

    /// The first instant of the next day.
    pub(super) fn end_of(&self, day: Date) -> Timestamp {
        let midnight = day.tomorrow().and_then(|next| self.0.to_timestamp(next.into())).ok();
        midnight.and_then(|at| at.as_microsecond().try_into().ok()).unwrap_or(Timestamp::MAX)
    }

    /// Its seconds ahead of UTC at `from`, and at each change of its clocks after that, with that time.
    pub(crate) fn offsets_from(&self, from: Timestamp) -> impl Iterator<Item = (Timestamp, i32)> {
        let start = within_calendar(from);
        let changes = self.0.following(start).map_while(|change| {
            Some((change.timestamp().as_microsecond().try_into().ok()?, change.offset().seconds()))
        });
        std::iter::once((from, self.0.to_offset(start).seconds())).chain(changes)
    }

    /// The reverse of [`Self::wall_time`].
    pub(crate) fn instant(&self, wall_time: Timestamp) -> Timestamp {
        converted(wall_time, &TimeZone::UTC, &self.0).unwrap_or(wall_time)
    }
}

/// The calendar ends a little before the last [`Timestamp`].
fn within_calendar(at: Timestamp) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(at.micros()).unwrap_or(jiff::Timestamp::MAX)
}

/// When the clocks of `to` show what those of `from` show at `at`.
fn converted(at: Timestamp, from: &TimeZone, to: &TimeZone) -> Option<Timestamp> {
    let shown = from.to_datetime(jiff::Timestamp::from_microsecond(at.micros()).ok()?);
    to.to_timestamp(shown).ok()?.as_microsecond().try_into().ok()
}

impl FromStr for Zone {
    type Err = Invalid;

    fn from_str(name: &str) -> Result<Self, Invalid> {
        let zone = TimeZone::get(name).ok().filter(|zone| zone.iana_name().is_some());
        zone.map(Self).ok_or_else(|| Invalid::new("must be an IANA time zone such as Europe/Paris"))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.iana_name().unwrap_or_default())
    }
}

impl Text for Zone {}

/// One end of a period, as a user gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// The start of a day, as if that were in UTC.
    Date(Timestamp),
    Instant(Timestamp),
}

impl Moment {
    pub(crate) fn in_zone(self, zone: &Zone) -> Timestamp {
        match self {
            Self::Date(midnight) => zone.instant(midnight),
            Self::Instant(at) => at,
        }
    }
}

impl FromStr for Moment {
    type Err = InvalidTime;

    fn from_str(text: &str) -> Result<Self, InvalidTime> {
        text.parse().map(if text.contains(':') { Self::Instant } else { Self::Date })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "snake_case", const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum Every {
    Day,
    Week,
    Month,
    Year,
}

impl Text for Every {}

/// The instants at which one period ends and the next begins. Each is counted from the origin, and not
/// from the one before, so the 31st comes back after a shorter month.
pub(crate) struct Boundaries {
    pub(crate) origin: Timestamp,
    pub(crate) every: Every,
    pub(crate) zone: Zone,
}

impl Boundaries {
    pub(crate) fn in_utc(origin: Timestamp, every: Every) -> Self {
        Self { origin, every, zone: Zone::default() }
    }

    /// The origin is number 0. One that no timestamp can hold is the first or the last that can.
    pub(crate) fn nth(&self, number: i64) -> Timestamp {
        let exact = || {
            let span = match self.every {
                Every::Day => Span::new().try_days(number),
                Every::Week => Span::new().try_weeks(number),
                Every::Month => Span::new().try_months(number),
                Every::Year => Span::new().try_years(number),
            };
            let origin = jiff::Timestamp::from_microsecond(self.origin.micros()).ok()?;
            let at = origin.to_zoned(self.zone.0.clone()).checked_add(span.ok()?).ok()?;
            Timestamp::try_from(at.timestamp().as_microsecond()).ok()
        };
        exact().unwrap_or(if number < 0 { Timestamp::EPOCH } else { Timestamp::MAX })
    }

    /// The number of the last one that is not after `at`.
    pub(crate) fn last_by(&self, at: Timestamp) -> i64 {
        let average_seconds = match self.every {
            Every::Day => 86_400,
            Every::Week => 604_800,
            Every::Month => 2_629_746,
            Every::Year => 31_556_952,
        };
        let estimate = (at.seconds() - self.origin.seconds()) / average_seconds;
        (estimate - 2..=estimate + 2).rfind(|it| self.nth(*it) <= at).unwrap_or(estimate)
    }

    /// The number of the one that is closest to `at`, or the earlier of two.
    pub(crate) fn nearest_to(&self, at: Timestamp) -> i64 {
        let last = self.last_by(at);
        last + i64::from(self.nth(last + 1).since(at) < at.since(self.nth(last)))
    }
}
