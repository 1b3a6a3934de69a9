//! An allowance that a client has set, and that renews itself by the calendar.

use serde::{Deserialize, Serialize};

use super::{
    Advance, Allowance, AllowanceName, AllowanceTerms, Closing, Gift, Giver, NewAllowance,
};
use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountRefusal, Boundaries, Entry, Every, Grants, KeySpace, Minor, OldAndNew, Price,
    Priority, RecordId, Zone, is_default,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub(crate) name: AllowanceName,
    /// As they were last set. The current period keeps its own.
    pub(crate) terms: AllowanceTerms,
    /// `None` until the first has begun.
    period: Option<CurrentPeriod>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct CurrentPeriod {
    ends_at: Timestamp,
    every: Every,
    #[serde(default, skip_serializing_if = "is_default")]
    priority: Priority,
    /// The highest that has been set during it.
    amount: Minor,
    /// The part of `amount` that is not given yet.
    #[serde(default, skip_serializing_if = "is_default")]
    owed: Minor,
    /// Of `amount`.
    #[serde(default, skip_serializing_if = "is_default")]
    price: Option<Price>,
    #[serde(default, skip_serializing_if = "is_default")]
    owed_price: Option<Price>,
}

impl CurrentPeriod {
    /// The difference costs what the price has risen by. If the currency has changed, it costs its part
    /// of the new price.
    fn raise(&mut self, amount: Minor, price: Option<Price>) {
        (self.owed, self.amount) = (amount.saturating_sub(self.amount), amount);
        self.owed_price = price.as_ref().map(|new| match &self.price {
            None => new.clone(),
            Some(old) if old.currency == new.currency => new.less(old),
            Some(_) => new.scaled(|sum| sum.times(self.owed, amount).unwrap_or_default()),
        });
        let stays_highest = |old: &Price| {
            price.as_ref().is_none_or(|new| new.currency == old.currency && new.amount < old.amount)
        };
        self.price = self.price.take().filter(stays_highest).or(price);
    }
}

impl Schedule {
    pub(crate) fn renews_at(&self) -> Option<Timestamp> {
        let next = self.period_ends_at().unwrap_or(self.terms.starts_at);
        Some(next).filter(|next| self.gives_at(*next))
    }

    pub(crate) fn period_ends_at(&self) -> Option<Timestamp> {
        self.period.as_ref().map(|period| period.ends_at)
    }

    pub(super) fn priority(&self) -> Option<Priority> {
        self.period.as_ref().map(|period| period.priority)
    }

    fn gives_at(&self, at: Timestamp) -> bool {
        self.terms.until.is_none_or(|until| at < until)
    }

    fn owes(&self) -> bool {
        self.period.as_ref().is_some_and(|period| period.owed > Minor::ZERO)
    }

    pub(super) fn due_at(&self) -> Timestamp {
        if self.owes() {
            return Timestamp::EPOCH;
        }
        self.period_ends_at().unwrap_or(self.terms.starts_at)
    }

    fn boundaries(&self, zone: Zone) -> Boundaries {
        Boundaries { origin: self.terms.starts_at, every: self.terms.every, zone }
    }

    fn begin(&mut self, ends_at: Timestamp, periods: i64) {
        let AllowanceTerms { amount, every, priority, .. } = self.terms;
        let amount = amount.minor();
        let of_all = |sum: Minor| Minor::clamped(sum.get().saturating_mul(periods));
        let (owed, price) = (of_all(amount), self.terms.price.clone());
        let owed_price = price.as_ref().map(|price| price.scaled(of_all));
        self.period =
            Some(CurrentPeriod { ends_at, every, priority, amount, owed, price, owed_price });
    }

    /// For a schedule that is up to date.
    fn set(&mut self, terms: AllowanceTerms, zone: Zone, now: Timestamp) {
        let AllowanceTerms { amount, every, starts_at, .. } = terms;
        self.terms = terms;
        if !self.gives_at(now) {
            return;
        }
        match &mut self.period {
            None if starts_at <= now => {
                let boundaries = self.boundaries(zone);
                self.begin(boundaries.nth(boundaries.last_by(now) + 1), 1);
            }
            Some(period) if period.every == every && period.amount < amount.minor() => {
                period.raise(amount.minor(), self.terms.price.clone());
            }
            _ => {}
        }
    }

    pub(super) fn advance(&mut self, id: RecordId, zone: Zone, horizon: Timestamp) -> Advance {
        let mut advance = Advance::default();
        if !self.owes() {
            let next = self.renews_at();
            let rollover = if next.is_some() { self.terms.rollover } else { Minor::ZERO };
            advance.closing = self.period_ends_at().map(|ends_at| Closing { ends_at, rollover });
            let Some(starts_at) = next else { return Advance { is_last: true, ..advance } };
            self.renew(starts_at, &self.boundaries(zone), horizon);
        }
        advance.gift = self.period.as_mut().map(|period| Gift {
            key: KeySpace::system().key(format!(
                "renew:{id}:{}:{}",
                period.ends_at.micros(),
                period.amount
            )),
            amount: std::mem::take(&mut period.owed),
            price: period.owed_price.take(),
            label: Some(self.name.label()),
            priority: period.priority,
            ends_at: period.ends_at,
        });
        advance
    }

    /// A period lasts at least half as long as a whole one, so that moving the boundaries gives
    /// nothing twice.
    fn renew(&mut self, starts_at: Timestamp, boundaries: &Boundaries, horizon: Timestamp) {
        let next = (boundaries.last_by(starts_at) + 1).max(0);
        let (before, end) = (boundaries.nth(next - 1), boundaries.nth(next));
        let first = next + i64::from(end.since(starts_at) * 2 < end.since(before));
        let last_start = self.terms.until.map(|until| until.minus(Timestamp::TICK));
        let last_of_all = last_start.map_or(i64::MAX, |start| boundaries.last_by(start) + 1);
        let last = boundaries.last_by(horizon).min(last_of_all).max(first);
        self.begin(boundaries.nth(last), last - first + 1);
    }
}

impl Account {
    pub(crate) fn schedules(&self) -> impl Iterator<Item = &Schedule> {
        self.details.allowances.iter().filter_map(Allowance::schedule)
    }

    /// Sets an allowance, or with `None` removes it. `change` is the record of that.
    pub(in crate::ledger) fn set_allowance(
        &mut self,
        name: &AllowanceName,
        asked: Option<&NewAllowance>,
        change: &Entry,
    ) -> Result<Option<OldAndNew<Option<AllowanceTerms>>>, AccountRefusal> {
        let (id, now) = (change.id, change.created_at);
        let is_it = |it: &Allowance| it.schedule().is_some_and(|schedule| schedule.name == *name);
        let old = self.schedules().find(|schedule| schedule.name == *name).cloned();
        let old_terms = old.as_ref().map(|old| old.terms.clone());
        let terms = match (asked, old_terms.clone()) {
            (Some(asked), old) => asked.terms(old.map_or(now, |old| old.starts_at)),
            (None, Some(old)) => {
                AllowanceTerms { until: old.until.into_iter().chain([now]).min(), ..old }
            }
            (None, None) => return Ok(None),
        };
        let mut schedule = old.unwrap_or_else(|| Schedule {
            name: name.clone(),
            terms: terms.clone(),
            period: None,
        });
        schedule.set(terms, self.zone(), now);

        if schedule.owes() && self.grants.of_periods() >= Grants::MOST {
            return Err(AccountRefusal::GrantLimit);
        }
        let will_begin = schedule.renews_at().is_some_and(|start| start > now);
        let new = (schedule.period.is_some() || will_begin).then_some(schedule);
        let new_terms = new.as_ref().map(|new| new.terms.clone());
        let is_full = self.schedules().count() >= Allowance::MOST_SCHEDULES;
        let allowances = &mut self.details.allowances;
        match (allowances.iter_mut().find(|it| is_it(it)), new) {
            (Some(existing), Some(new)) => existing.giver = Giver::Schedule(new),
            (None, Some(_)) if is_full => return Err(AccountRefusal::AllowanceLimit),
            (None, Some(new)) => allowances.push(Allowance::new(id, Giver::Schedule(new))),
            (_, None) => allowances.retain(|it| !is_it(it)),
        }
        Ok(OldAndNew::if_different(old_terms, new_terms))
    }
}
