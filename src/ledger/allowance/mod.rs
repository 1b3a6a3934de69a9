//! Allowances: credit that is given for a period, and of which only some is carried into the next.
//!
//! Each period's credit is a grant. The clock alone never expires it: when the period *closes*, the
//! credit that is left is cut to the allowance's rollover, and the cut *lapses*. Whatever uses an account
//! first brings its allowances up to date, so nothing depends on when the sweep runs.

mod request;
mod schedule;
mod subscription;

use serde::{Deserialize, Serialize};

pub(crate) use self::request::{AllowanceName, AllowanceTerms, NewAllowance};
pub(crate) use self::schedule::Schedule;
pub(crate) use self::subscription::{Instalments, PaidPeriod, Prepaid, Subscription};
use super::{Grant, GrantRules, Key, Label, Minor, Price, Priority, RecordId, Zone, is_default};
use crate::clock::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Allowance {
    /// That of the record which started it. One that is set again after its end has a new id.
    pub(crate) id: RecordId,
    /// The end of the last period that has closed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) closed_at: Option<Timestamp>,
    /// How much more of closed periods' credit may stay, if a hold or a refund frees it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) room: Minor,
    pub(crate) giver: Giver,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Giver {
    /// A client has set it.
    Schedule(Schedule),
    /// Its periods are paid for at a provider.
    Subscription(Subscription),
}

/// What makes a grant the credit of a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Period {
    pub(crate) allowance: RecordId,
    pub(crate) ends_at: Timestamp,
}

/// What an allowance does when it falls due.
#[derive(Default)]
pub(super) struct Advance {
    closing: Option<Closing>,
    gift: Option<Gift>,
    is_last: bool,
}

struct Closing {
    ends_at: Timestamp,
    rollover: Minor,
}

/// The credit of one period, or of several that have all ended.
pub(super) struct Gift {
    pub(super) key: Key,
    pub(super) amount: Minor,
    /// `None` for an instalment, which its deposit's price includes.
    pub(super) price: Option<Price>,
    label: Option<Label>,
    priority: Priority,
    ends_at: Timestamp,
}

impl Allowance {
    /// On one account.
    pub(crate) const MOST_SCHEDULES: usize = 10;

    pub(super) fn new(id: RecordId, giver: Giver) -> Self {
        Self { id, closed_at: None, room: Minor::ZERO, giver }
    }

    pub(crate) fn schedule(&self) -> Option<&Schedule> {
        if let Giver::Schedule(schedule) = &self.giver { Some(schedule) } else { None }
    }

    pub(super) fn due_at(&self) -> Timestamp {
        match &self.giver {
            Giver::Schedule(schedule) => schedule.due_at(),
            Giver::Subscription(subscription) => subscription.due_at(),
        }
    }

    /// Takes its next step. Periods that have ended by `horizon` may be given as one. Returns the grant
    /// that is due, and whether the allowance has ended.
    pub(super) fn advance(
        &mut self,
        grants: &mut [Grant],
        zone: Zone,
        horizon: Timestamp,
    ) -> (Option<(Gift, GrantRules)>, bool) {
        let Advance { closing, gift, is_last } = match &mut self.giver {
            Giver::Schedule(schedule) => schedule.advance(self.id, zone, horizon),
            Giver::Subscription(subscription) => subscription.advance(self.closed_at),
        };
        if let Some(closing) = closing {
            self.close(closing, grants);
        }
        self.update(grants);
        let with_rules = |gift: Gift| {
            let rules = self.rules(gift.label.clone(), gift.priority, gift.ends_at);
            (gift, rules)
        };
        (gift.map(with_rules), is_last)
    }

    pub(super) fn rules(
        &self,
        label: Option<Label>,
        priority: Priority,
        ends_at: Timestamp,
    ) -> GrantRules {
        let (period, expires_at) = (Period { allowance: self.id, ends_at }, self.next_cut(ends_at));
        GrantRules { label, priority, expires_at, remind_at: None, period: Some(period) }
    }

    /// Whether this is its credit, from a period that has closed.
    pub(super) fn has_closed(&self, grant: &Grant) -> bool {
        let period = grant.rules.period;
        period.is_some_and(|it| it.allowance == self.id && Some(it.ends_at) <= self.closed_at)
    }

    /// Cuts the credit of closed periods to the rollover, and keeps the newest.
    fn close(&mut self, Closing { ends_at, rollover }: Closing, grants: &mut [Grant]) {
        self.closed_at = self.closed_at.max(Some(ends_at));
        let mut closed = Vec::from_iter(grants.iter_mut().filter(|it| self.has_closed(it)));
        closed.sort_by_key(|grant| (grant.rules.period, grant.granted_at));
        self.room = rollover;
        for grant in closed.into_iter().rev().filter(|grant| !grant.expired) {
            self.carry(grant, grant.usable());
        }
    }

    /// This much of a closed period's grant stays as far as the room goes, and the rest lapses.
    pub(super) fn carry(&mut self, grant: &mut Grant, amount: Minor) {
        let stays = amount.min(self.room);
        self.room = self.room.saturating_sub(stays);
        grant.lapse(amount.saturating_sub(stays));
    }

    /// Gives its grants the time of their next cut. With the same priority and expiry as the newest
    /// credit, what was carried is spent first.
    pub(super) fn update(&self, grants: &mut [Grant]) {
        for grant in grants.iter_mut().filter(|grant| !grant.expired) {
            let Some(period) = grant.rules.period.filter(|it| it.allowance == self.id) else {
                continue;
            };
            grant.rules.expires_at = self.next_cut(period.ends_at);
            let priority = self.schedule().and_then(Schedule::priority);
            grant.rules.priority = priority.unwrap_or(grant.rules.priority);
        }
    }

    /// For the credit of the period that ends then.
    fn next_cut(&self, ends_at: Timestamp) -> Option<Timestamp> {
        match &self.giver {
            Giver::Schedule(schedule) => schedule.period_ends_at(),
            Giver::Subscription(subscription) => Some(subscription.next_cut(ends_at)),
        }
    }
}
