//! The limit on writes to one partition of an index, which holds all of an account's records.
//!
//! DynamoDB throttles writes to a table whose index cannot keep up. A record costs the index one
//! write unit, in a transaction too.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use super::action::Action;

/// Unused capacity is kept for this long.
const BURST: Duration = Duration::from_secs(1);

/// For each account, the time up to which its capacity is used. It starts with none saved, so that
/// a short measurement cannot exceed the rate.
#[derive(Default)]
pub(super) struct Partitions(BTreeMap<String, Instant>);

impl Partitions {
    /// Takes the units for a transaction's records, or none if some partition lacks them.
    pub(super) fn take(&mut self, actions: &[Action<'_>], records_a_second: u32) -> bool {
        let (now, unit) = (Instant::now(), Duration::from_secs(1) / records_a_second);
        let mut after = self.0.clone();
        for record in actions.iter().filter_map(Action::record) {
            let used_until = after.entry(record.account().to_owned()).or_insert(now - unit);
            *used_until = (*used_until).max(now - BURST) + unit;
        }
        let has_room = after.values().all(|used_until| *used_until <= now);
        if has_room {
            self.0 = after;
        }
        has_room
    }
}
