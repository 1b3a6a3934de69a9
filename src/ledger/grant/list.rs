//! The grants of one account.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::Grant;
use crate::clock::Timestamp;
use crate::ledger::{Minor, Position, RecordId};

/// In spending order, and none of them empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Grant>")]
pub(crate) struct Grants(Vec<Grant>);

impl Grants {
    /// An account that has this many unexpired ones takes no new grant.
    pub(crate) const MOST_FOR_A_NEW_ONE: usize = 50;
    /// With those that have expired or that refunds bring back. Allowances may have as many again.
    pub(crate) const MOST: usize = 200;
    /// Of allowances' grants. The two limits keep the account well within one DynamoDB item, and every
    /// total of its grants within an `i64`.
    pub(crate) const MOST_FOR_A_RENEWAL: usize = 400;
    /// How many earlier records one refund may go back to. Each takes one of the 100 items of a
    /// DynamoDB transaction.
    pub(crate) const MOST_REFUNDED: usize = 90;

    /// Drops the empty ones, and puts the rest in spending order.
    pub(in crate::ledger) fn of(mut grants: Vec<Grant>) -> Self {
        grants.retain(|grant| grant.balance() != 0);
        grants.sort_by_key(Grant::spending_order);
        Self(grants)
    }

    pub(crate) fn find(&self, id: RecordId) -> Option<&Grant> {
        self.iter().find(|grant| grant.id == id)
    }

    pub(crate) fn of_periods(&self) -> usize {
        self.iter().filter(|grant| grant.rules.period.is_some()).count()
    }

    /// Those of no allowance that have something for an expiration to take.
    pub(crate) fn due_by(&self, now: Timestamp) -> impl Iterator<Item = &Grant> {
        let ordinary = self.iter().filter(|grant| grant.rules.period.is_none());
        ordinary.filter(move |grant| grant.has_expired(now) && grant.unheld > Minor::ZERO)
    }

    /// The next reminder, or the next expiry that will take something.
    pub(in crate::ledger) fn next_due(&self) -> Option<Position> {
        let due_at = |grant: &Grant| match grant.rules.period {
            Some(_) => (grant.usable() < grant.unheld).then_some(grant.granted_at),
            None => grant.rules.expires_at.filter(|_| grant.unheld > Minor::ZERO),
        };
        let expiries = self.iter().filter_map(|grant| Some(grant.id.at(due_at(grant)?)));
        let reminders = self.iter().filter_map(|grant| Some(grant.id.at(grant.next_reminder()?)));
        expiries.chain(reminders).min()
    }
}

impl Deref for Grants {
    type Target = [Grant];

    fn deref(&self) -> &[Grant] {
        &self.0
    }
}

impl From<Grants> for Vec<Grant> {
    fn from(Grants(grants): Grants) -> Self {
        grants
    }
}

/// Checks a stored list, so that no arithmetic on it can overflow.
impl TryFrom<Vec<Grant>> for Grants {
    type Error = &'static str;

    fn try_from(grants: Vec<Grant>) -> Result<Self, Self::Error> {
        if grants.len() > Self::MOST + Self::MOST_FOR_A_RENEWAL {
            return Err("it has more grants than an account can");
        }
        if grants.iter().any(|grant| {
            grant.held.min(grant.lapsed).min(grant.unheld.saturating_sub(grant.lapsed))
                < Minor::ZERO
        }) {
            return Err("one of its grants has a negative sum");
        }
        Ok(Self(grants))
    }
}
