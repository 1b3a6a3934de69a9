//! What a hold reserves now, after its extensions and partial captures.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Entry, Kind, Minor, Part, Progress, Record, RecordId, Status};
use crate::clock::Timestamp;

/// One sum for each grant, and the rest in cash. So it stays small however often it is extended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reservation {
    pub(crate) amount: Minor,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) grants: BTreeMap<RecordId, Minor>,
    /// The parts of those sums that are carried credit. A grant has at most one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) carried: Vec<Part>,
    pub(crate) expires_at: Timestamp,
}

impl Reservation {
    /// The furthest that one request can put a hold's expiry. No hold outlasts a grant that it has
    /// reserved by more, or extending it would keep credit from ever expiring.
    pub(crate) const LONGEST_SECONDS: u32 = 30 * 24 * 60 * 60;
    pub(crate) const LONGEST: Duration = Duration::from_secs(Self::LONGEST_SECONDS as u64);

    /// With the changes of one more record. `None` if they free more than it has.
    pub(super) fn after(mut self, entry: &Entry) -> Option<Self> {
        let add = |sum: Minor, change| sum.checked_add(change).filter(|new| *new >= Minor::ZERO);
        self.amount = add(self.amount, entry.movement.as_ref()?.held_change)?;
        for change in &entry.details.grant_changes {
            let sum = self.grants.entry(change.id).or_default();
            *sum = add(*sum, change.held_change)?;
        }
        self.grants.retain(|_, sum| *sum > Minor::ZERO);
        for new in entry.details.spending.iter().filter(|_| entry.kind == Kind::HoldExtension) {
            let alike = self.carried.iter().find(|old| old.is_like(new));
            let sum = new.resized(new.amount.get() + alike.map_or(0, |old| old.amount.get()));
            self.carried.retain(|old| old.source != new.source);
            self.carried.extend(sum);
        }
        // A capture takes the rest of a grant's sum first.
        let still_held =
            |part: &Part| part.resized(part.amount.min(*self.grants.get(&part.grant()?)?).get());
        self.carried = self.carried.iter().filter_map(still_held).collect();
        self.expires_at = entry.expires_at.unwrap_or(self.expires_at);
        Some(self)
    }
}

impl Record {
    /// Of a hold. Once that has ended, it is what it last reserved.
    pub(crate) fn reservation(&self) -> Option<Reservation> {
        if let Some(changed) = &self.progress.details.reservation {
            return Some(Reservation::clone(changed));
        }
        let changes = self.entry.details.grant_changes.iter();
        Some(Reservation {
            amount: self.entry.movement.as_ref()?.amount,
            grants: changes.map(|change| (change.id, change.held_change)).collect(),
            carried: self.entry.details.spending.clone(),
            expires_at: self.entry.expires_at?,
        })
    }

    pub(crate) fn amount_held(&self) -> Minor {
        let open = self.reservation().filter(|_| self.progress.status == Status::Held);
        open.map_or(Minor::ZERO, |reservation| reservation.amount)
    }

    /// With a hold's extensions.
    pub(crate) fn expires_at(&self) -> Option<Timestamp> {
        self.progress.extended_expiry().or(self.entry.expires_at)
    }
}

impl Progress {
    /// `None` if the expiry is as the record was written.
    pub(crate) fn extended_expiry(&self) -> Option<Timestamp> {
        self.details.reservation.as_ref().map(|reservation| reservation.expires_at)
    }
}
