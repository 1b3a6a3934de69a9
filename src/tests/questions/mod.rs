//! What support and finance ask: providers' ids, parked events, totals and reports.

mod parked;
mod provider_ids;
mod report;
pub(super) mod revenue;
mod totals;

use std::time::Duration;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
