//! The options that choose a period.

use std::ops::Range;

use clap::Args;

use super::Failure;
use crate::clock::Timestamp;
use crate::jobs::Period;
use crate::ledger::{Moment, Zone};

pub(super) const HAS_NOT_ENDED: &str =
    "the period has not ended, so these are its figures up to now";

#[derive(Args)]
pub(super) struct PeriodOptions {
    /// Only records from this date or RFC 3339 time on
    #[arg(long, value_name = "DATE")]
    from: Option<Moment>,

    /// Only records before this date or RFC 3339 time
    #[arg(long, value_name = "DATE")]
    to: Option<Moment>,

    /// The IANA time zone of those dates, such as Europe/Paris
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    time_zone: Zone,
}

/// A period with both its ends.
#[derive(Args)]
pub(super) struct BoundedPeriod {
    /// The period's first date, or RFC 3339 time
    #[arg(long, value_name = "DATE")]
    from: Moment,

    /// The date or RFC 3339 time just after the period
    #[arg(long, value_name = "DATE")]
    to: Moment,

    /// The IANA time zone of its dates, such as Europe/Paris
    #[arg(long, value_name = "ZONE", default_value = "UTC")]
    pub(super) time_zone: Zone,
}

impl PeriodOptions {
    pub(super) fn period(&self) -> Result<Period, Failure> {
        let [from, to] = [self.from, self.to].map(|end| Some(end?.in_zone(&self.time_zone)));
        if let Some((from, to)) = from.zip(to) {
            check_order(from, to)?;
        }
        Ok(Period { from, to })
    }
}

impl BoundedPeriod {
    pub(super) fn range(&self) -> Result<Range<Timestamp>, Failure> {
        let [from, to] = [self.from, self.to].map(|end| end.in_zone(&self.time_zone));
        check_order(from, to).map(|()| from..to)
    }
}

/// An empty period is refused, since its empty result would read as "no payments".
fn check_order(from: Timestamp, to: Timestamp) -> Result<(), Failure> {
    if to <= from {
        return Err("--to must be later than --from: a period stops just before --to, so for one \
            day, give the day after it"
            .into());
    }
    Ok(())
}
