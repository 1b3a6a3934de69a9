//! An allowance whose periods are paid for at a provider.
//!
//! A provider charges a renewal only after the period has ended. So a period stays open until the next is
//! credited or its grace is over, and what it carries then waits some weeks more.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Advance, Allowance, Closing, Gift, Giver};
use crate::clock::Timestamp;
use crate::ledger::{
    AccountRefusal, Boundaries, Every, GrantRequest, GrantRules, Key, KeySpace, Minor, RecordId,
    is_default,
};

const WAIT_FOR_A_LATE_RENEWAL: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Of the periods that are open, and of the payments for later ones. It bounds an account's row.
const MOST_AT_ONCE: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Subscription {
    /// The provider's.
    pub(crate) id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rollover: Minor,
    open: Vec<OpenPeriod>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) prepaid: Vec<Prepaid>,
    /// When what was carried expires, if no period is open.
    waits_until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct OpenPeriod {
    starts_at: Timestamp,
    ends_at: Timestamp,
    /// Unless a later period is credited.
    lasts_until: Timestamp,
}

/// The time that a payment has bought, with its source's settings. The inbox keeps it too.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PaidPeriod {
    pub(crate) subscription: String,
    pub(crate) starts_at: Timestamp,
    pub(crate) ends_at: Timestamp,
    pub(crate) instalments: Option<Instalments>,
    /// With a lifetime, each grant lasts that long in place of its period and the grace.
    pub(crate) grant: GrantRequest,
    pub(crate) rollover: Minor,
    pub(crate) grace_seconds: u32,
}

/// How a paid period divides into shorter ones, each with a grant of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Instalments {
    pub(crate) every: Every,
    pub(crate) count: u16,
    /// They are counted back from the end, so that the first is the one that may be short.
    pub(crate) is_prorated: bool,
    /// What each gives, but for the first.
    pub(crate) amount: Minor,
}

/// The instalments of one payment that come after its deposit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Prepaid {
    pub(crate) deposit: RecordId,
    pub(crate) period: PaidPeriod,
    pub(crate) credited_at: Timestamp,
    /// How many grants they have made, and of how much.
    pub(crate) grants: u32,
    pub(crate) given: Minor,
    /// What is still to come. A return lowers it, and so takes from the last instalments.
    pub(crate) left: Minor,
}

impl PaidPeriod {
    /// What is given after its first instalment.
    pub(crate) fn later(&self) -> Minor {
        self.later_by(i64::MAX)
    }

    /// Instalments are numbered from 0.
    fn later_by(&self, number: i64) -> Minor {
        let of =
            |it: Instalments| it.amount.get().saturating_mul(number.min(i64::from(it.count) - 1));
        Minor::clamped(self.instalments.map_or(0, of))
    }

    fn start_of(&self, number: i64) -> Timestamp {
        match self.instalments.filter(|it| number < it.count.into()) {
            _ if number == 0 => self.starts_at,
            None => self.ends_at,
            Some(Instalments { every, count, is_prorated: true, .. }) => {
                Boundaries::in_utc(self.ends_at, every).nth(number - i64::from(count))
            }
            Some(Instalments { every, .. }) => {
                Boundaries::in_utc(self.starts_at, every).nth(number)
            }
        }
    }

    /// The period of these instalments together. Credit that comes after its period has only the grace.
    fn opened(&self, first: i64, last: i64, credited_at: Timestamp) -> OpenPeriod {
        let (starts_at, ends_at) = (self.start_of(first), self.start_of(last + 1));
        let after = |at: Timestamp, seconds: u32| at.plus(Duration::from_secs(seconds.into()));
        let fixed_end = match self.grant.lifetime_seconds() {
            Some(lifetime) if first == 0 => Some(after(credited_at, lifetime)),
            Some(lifetime) => Some(after(credited_at.max(starts_at), lifetime)),
            None => (ends_at <= credited_at).then(|| after(credited_at, self.grace_seconds.max(1))),
        };
        let lasts_until = fixed_end.unwrap_or(after(ends_at, self.grace_seconds));
        OpenPeriod { starts_at, ends_at: fixed_end.unwrap_or(ends_at), lasts_until }
    }
}

impl Prepaid {
    /// Of the deposit's later grants, which are numbered from 1.
    pub(crate) fn key_of(deposit: RecordId, number: u32) -> Key {
        KeySpace::system().key(format!("instalment:{deposit}:{number}"))
    }

    /// The reverse of [`Self::key_of`].
    pub(crate) fn deposit_of(key: &Key) -> Option<RecordId> {
        let (deposit, _) = key.name.strip_prefix("instalment:")?.split_once(':')?;
        deposit.parse().ok().filter(|_| key.space == KeySpace::system())
    }

    pub(crate) fn due_at(&self) -> Timestamp {
        self.period.start_of(self.next())
    }

    /// The first instalment that has not been given in full.
    fn next(&self) -> i64 {
        self.given.get().checked_div(self.period.later_by(1).get()).unwrap_or(0) + 1
    }

    /// Gives the next instalment. It joins only those that had ended when they were credited. If it joined
    /// missed ones too, what a return finds spent or expired of each would depend on the sweep.
    fn give(&mut self, closed_at: Option<Timestamp>) -> (Gift, OpenPeriod) {
        let (period, first) = (&self.period, self.next());
        let owed_by = |number| period.later_by(number).saturating_sub(self.given);
        let count = period
            .instalments
            .filter(|_| period.grant.lifetime_seconds().is_none())
            .map(|it| it.count);
        let joins =
            |it: &i64| period.start_of(it + 1) <= self.credited_at && owed_by(it - 1) < self.left;
        let last = (first + 1..count.unwrap_or(0).into()).take_while(joins).last().unwrap_or(first);
        // If the stored sums do not add up, it gives the whole rest, so as not to stay due for ever.
        let amount =
            Some(owed_by(last)).filter(|it| *it > Minor::ZERO).unwrap_or(self.left).min(self.left);
        let open =
            period.opened(first, last, self.credited_at.max(closed_at.unwrap_or(Timestamp::EPOCH)));
        (self.given, self.left) =
            (self.given.saturating_add(amount), self.left.saturating_sub(amount));
        self.grants = self.grants.saturating_add(1);
        let gift = Gift {
            key: Self::key_of(self.deposit, self.grants),
            amount,
            price: None,
            label: period.grant.label.clone(),
            priority: period.grant.priority,
            ends_at: open.ends_at,
        };
        (gift, open)
    }
}

impl Subscription {
    fn closes_at(&self, period: &OpenPeriod) -> Timestamp {
        let follows =
            |it: &OpenPeriod| it.starts_at > period.starts_at && it.ends_at > period.ends_at;
        if self.open.iter().any(follows) { period.ends_at } else { period.lasts_until }
    }

    /// When the next period closes, and its end.
    fn next_closing(&self) -> Option<(Timestamp, Timestamp)> {
        self.open.iter().map(|period| (self.closes_at(period), period.ends_at)).min()
    }

    pub(crate) fn next_cut(&self, ends_at: Timestamp) -> Timestamp {
        let own = self.open.iter().filter(|period| period.ends_at == ends_at);
        let own = own.map(|period| self.closes_at(period)).min();
        own.or(self.next_closing().map(|(at, _)| at)).unwrap_or(self.waits_until)
    }

    pub(super) fn due_at(&self) -> Timestamp {
        let closing = self.next_closing().map(|(at, _)| at);
        self.prepaid.iter().map(Prepaid::due_at).chain(closing).min().unwrap_or(self.waits_until)
    }

    fn add(&mut self, period: OpenPeriod) {
        if !self.open.contains(&period) {
            self.open.push(period);
        }
    }

    pub(super) fn advance(&mut self, closed_at: Option<Timestamp>) -> Advance {
        let due_at = self.due_at();
        if let Some(prepaid) = self.prepaid.iter_mut().find(|it| it.due_at() == due_at) {
            let (gift, period) = prepaid.give(closed_at);
            self.prepaid.retain(|it| it.left > Minor::ZERO);
            self.add(period);
            return Advance { gift: Some(gift), ..Advance::default() };
        }
        let Some((_, ends_at)) = self.next_closing() else {
            let closing = Closing { ends_at: Timestamp::MAX, rollover: Minor::ZERO };
            return Advance { closing: Some(closing), gift: None, is_last: true };
        };
        self.open.retain(|period| period.ends_at > ends_at);
        let waits = self.rollover > Minor::ZERO;
        self.waits_until = if waits { due_at.plus(WAIT_FOR_A_LATE_RENEWAL) } else { due_at };
        Advance {
            closing: Some(Closing { ends_at, rollover: self.rollover }),
            ..Advance::default()
        }
    }
}

impl Allowance {
    pub(crate) fn subscription(&self) -> Option<&Subscription> {
        if let Giver::Subscription(subscription) = &self.giver { Some(subscription) } else { None }
    }

    fn subscription_mut(&mut self) -> Option<&mut Subscription> {
        if let Giver::Subscription(it) = &mut self.giver { Some(it) } else { None }
    }

    /// The allowance of the period's subscription, which the record `id` starts if the account has none.
    fn find_or_start<'a>(
        all: &'a mut Vec<Self>,
        id: RecordId,
        period: &PaidPeriod,
    ) -> Result<&'a mut Self, AccountRefusal> {
        let is_it = |it: &Self| it.subscription().is_some_and(|it| it.id == period.subscription);
        let taken = all.iter().filter_map(Self::subscription);
        if taken.map(|it| (it.open.len() + it.prepaid.len()).max(1)).sum::<usize>() >= MOST_AT_ONCE
        {
            return Err(AccountRefusal::GrantLimit);
        }
        if !all.iter().any(is_it) {
            let new = Subscription {
                id: period.subscription.clone(),
                rollover: period.rollover,
                open: Vec::new(),
                prepaid: Vec::new(),
                waits_until: Timestamp::EPOCH,
            };
            all.push(Self::new(id, Giver::Subscription(new)));
        }
        all.iter_mut().find(|it| is_it(it)).ok_or(AccountRefusal::Mismatch(id))
    }

    /// Takes in a provider's deposit, and gives the rules of its grant.
    pub(in crate::ledger) fn credit(
        all: &mut Vec<Self>,
        deposit: RecordId,
        period: &PaidPeriod,
        now: Timestamp,
    ) -> Result<GrantRules, AccountRefusal> {
        let allowance = Self::find_or_start(all, deposit, period)?;
        let credited_at = now.max(allowance.closed_at.unwrap_or(now));
        let (first, left) = (period.opened(0, 0, credited_at), period.later());
        let subscription = allowance.subscription_mut().ok_or(AccountRefusal::Mismatch(deposit))?;
        subscription.rollover = period.rollover;
        subscription.add(first);
        if left > Minor::ZERO {
            let (period, grants, given) = (period.clone(), 0, Minor::ZERO);
            let prepaid = Prepaid { deposit, period, credited_at, grants, given, left };
            subscription.prepaid.push(prepaid);
        }
        Ok(allowance.rules(period.grant.label.clone(), period.grant.priority, first.ends_at))
    }

    /// Takes `amount` off a deposit's last instalments. Says whether that much was still to come.
    pub(in crate::ledger) fn withhold(all: &mut [Self], deposit: RecordId, amount: Minor) -> bool {
        for Subscription { prepaid, .. } in all.iter_mut().filter_map(Self::subscription_mut) {
            if let Some(it) =
                prepaid.iter_mut().find(|it| it.deposit == deposit && it.left >= amount)
            {
                it.left = it.left.saturating_sub(amount);
                prepaid.retain(|it| it.left > Minor::ZERO);
                return true;
            }
        }
        false
    }

    /// Gives back what was withheld, as the record `id` does. The account may have forgotten the
    /// payment by now, so `restored` has all of it.
    pub(in crate::ledger) fn restore(
        all: &mut Vec<Self>,
        id: RecordId,
        restored: &Prepaid,
    ) -> Result<(), AccountRefusal> {
        let allowance = Self::find_or_start(all, id, &restored.period)?;
        let subscription = allowance.subscription_mut().ok_or(AccountRefusal::Mismatch(id))?;
        match subscription.prepaid.iter_mut().find(|it| it.deposit == restored.deposit) {
            Some(known) => known.left = known.left.saturating_add(restored.left),
            None => subscription.prepaid.push(restored.clone()),
        }
        Ok(())
    }
}
