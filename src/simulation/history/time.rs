//! Lengths of time, in the microseconds in which a history keeps its times.

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 24 * 60 * 60 * SECOND;
