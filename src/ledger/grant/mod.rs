//! Grants: deposits that are spent before cash, and may expire.
//!
//! A grant has a balance and a held part of its own, which are parts of its account's. The rest of
//! the account's balance is *cash*. Each unit of a grant is spent, held, left or expired.
//! The rules by which records move them are in [`super::plan`].

mod list;
mod request;

use serde::{Deserialize, Serialize};

pub(crate) use self::list::Grants;
pub(crate) use self::request::{GrantRequest, Instant, Label, NewGrant, Priority};
use super::{Entry, Minor, Period, Record, RecordId, is_default};
use crate::clock::Timestamp;

/// What a deposit's record says of its grant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GrantRules {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) label: Option<Label>,
    pub(crate) priority: Priority,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) remind_at: Option<Timestamp>,
    /// Of an allowance's grant, whose `expires_at` only says when it is next cut to the rollover.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) period: Option<Period>,
}

/// A grant as its account keeps it, for as long as anything is left of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Grant {
    /// The id of its deposit.
    pub(crate) id: RecordId,
    pub(crate) granted_at: Timestamp,
    /// Its deposit's, except that ending a grant early moves `expires_at` to that moment, and that an
    /// allowance keeps its grants' expiry and priority up to date.
    pub(crate) rules: GrantRules,
    pub(crate) unheld: Minor,
    pub(crate) held: Minor,
    /// The part of `unheld` that its allowance has cut, until an expiration takes it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) lapsed: Minor,
    /// Set by the first record that comes after its expiry. From then on not even a server whose
    /// clock is behind will spend it.
    pub(crate) expired: bool,
    /// The sweep has dealt with its `remind_at`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) reminded: bool,
    /// Its deposit has [`super::ReturnSpending`], so freeing its credit must read that deposit.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_return_spending: bool,
}

impl Grant {
    pub(super) fn empty(deposit: &Entry, rules: GrantRules) -> Self {
        let (unheld, held) = (Minor::ZERO, Minor::ZERO);
        Self {
            id: deposit.id,
            granted_at: deposit.created_at,
            rules,
            unheld,
            held,
            lapsed: Minor::ZERO,
            expired: false,
            reminded: false,
            has_return_spending: false,
        }
    }

    /// The grant that a deposit made, with nothing in it. `None` if the record made none.
    pub(crate) fn made_by(Record { entry, progress }: &Record) -> Option<Self> {
        let rules = entry.details.grant.as_deref().filter(|_| entry.decline_code.is_none())?;
        let expires_at = progress.expired_at.or(rules.expires_at);
        let empty = Self::empty(entry, GrantRules { expires_at, ..rules.clone() });
        let has_return_spending = progress.details.return_spending.total() > 0;
        Some(Self { expired: progress.expired_at.is_some(), has_return_spending, ..empty })
    }

    pub(crate) fn balance(&self) -> i64 {
        self.unheld.get() + self.held.get()
    }

    pub(crate) fn has_expired(&self, now: Timestamp) -> bool {
        let goes_by_the_clock = self.rules.period.is_none();
        self.expired
            || goes_by_the_clock && self.rules.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// What it can pay, unless it has expired since its account's last record.
    pub(crate) fn usable(&self) -> Minor {
        if self.expired { Minor::ZERO } else { self.unheld.saturating_sub(self.lapsed) }
    }

    pub(super) fn lapse(&mut self, amount: Minor) {
        self.lapsed = self.lapsed.saturating_add(amount).min(self.unheld);
    }

    /// When the sweep must announce that it is expiring, if that is still to come.
    pub(crate) fn next_reminder(&self) -> Option<Timestamp> {
        self.rules.remind_at.filter(|_| !self.reminded && !self.expired)
    }

    pub(crate) fn needs_reminder(&self, now: Timestamp) -> bool {
        self.next_reminder().is_some_and(|reminder| reminder <= now)
    }

    /// Lowest priority first, then the soonest to expire, then the oldest. An allowance's go by their
    /// periods, since the time of a renewal depends on the sweep.
    pub(crate) fn spending_order(&self) -> impl Ord + use<> {
        let GrantRules { priority, expires_at, period, .. } = self.rules;
        (priority, expires_at.is_none(), expires_at, period, self.granted_at, self.id)
    }
}

/// One record's effect on one grant. These add up to the grant, as records do to an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GrantChange {
    pub(crate) id: RecordId,
    pub(crate) balance_change: Minor,
    pub(crate) held_change: Minor,
}

/// The part of a provider's return that was not taken, because that much of its deposit's grant
/// had expired. On a reversal, the part that was not given back for the same reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ExpiredPart {
    pub(crate) grant: RecordId,
    pub(crate) amount: Minor,
}
