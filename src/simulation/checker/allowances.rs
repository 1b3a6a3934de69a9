//! An account's allowances: the rules of `docs/allowances.md`, written a second time. It goes through
//! the periods one by one. Times are in microseconds.

use std::borrow::Cow;

use super::grants::{Grant, take};
use super::model::Line;
use super::periods::{end_of_first, end_of_next};
use super::purse::{Lineage, Purse};
use crate::simulation::allowances::{Every, Setting, Terms};
use crate::simulation::history::{GrantRules, Period};

#[derive(Clone, Debug)]
pub(super) struct Allowance<'a> {
    /// Of the record that started it.
    pub(super) id: &'a str,
    /// Its name and its terms as they were last set. `None` for a period of a subscription, which is
    /// an allowance that is never renewed.
    pub(super) schedule: Option<(&'a str, Terms)>,
    current: Option<Current>,
    /// What it must give before anything else happens to its account.
    pub(super) owed: i64,
    room: i64,
}

#[derive(Clone, Copy, Debug)]
struct Current {
    ends_at: i64,
    priority: u8,
    /// What it began with, and the highest amount that has been set during it.
    gives: Option<(Every, i64)>,
}

impl Allowance<'_> {
    /// Its next boundary, which may be its first or its last.
    pub(super) fn next_boundary(&self) -> i64 {
        self.current.map_or_else(|| self.schedule.unwrap().1.starts_at, |current| current.ends_at)
    }

    pub(super) fn renews_at(&self) -> Option<i64> {
        let (_, terms) = self.schedule?;
        Some(self.next_boundary()).filter(|next| terms.is_in_force(*next))
    }

    fn begin(&mut self, terms: Terms, ends_at: i64) {
        let gives = Some((terms.every, terms.amount));
        self.current = Some(Current { ends_at, priority: terms.priority, gives });
        self.owed += terms.amount;
    }

    /// The deposit of what it owes.
    pub(super) fn renewal(&self, account: &str) -> Line<'static> {
        let Current { ends_at, priority, .. } = self.current.unwrap();
        let (expires_at, period) = (Some(ends_at), Some(Period { ends_at }));
        let grant = Some(GrantRules { priority, expires_at, remind_at: None, period });
        Line { grant, ..Line::new("deposit", account, self.owed, self.owed, 0) }
    }
}

impl Terms {
    fn is_in_force(&self, at: i64) -> bool {
        self.until.is_none_or(|until| at < until)
    }
}

impl<'a> Purse<'a> {
    pub(super) fn zone(&self) -> &'a str {
        self.zone.unwrap_or("UTC")
    }

    pub(super) fn terms_of(&self, name: &str) -> Option<Terms> {
        let mut schedules = self.allowances.iter().filter_map(|it| it.schedule);
        schedules.find(|(its, _)| *its == name).map(|(_, terms)| terms)
    }

    /// Sets or removes one, as the amendment with this id does.
    pub(super) fn set_allowance(&mut self, id: &'a str, setting: &Setting, now: i64) {
        let (name, old, zone) = (setting.name, self.terms_of(setting.name), self.zone());
        let terms = match (setting.terms, old) {
            (Some(asked), _) if setting.states_its_start => asked,
            (Some(asked), _) => Terms { starts_at: old.map_or(now, |old| old.starts_at), ..asked },
            (None, Some(old)) => Terms { until: Some(old.until.unwrap_or(now).min(now)), ..old },
            (None, None) => return,
        };
        let schedule = Some((name, terms));
        if old.is_none() {
            self.allowances.push(Allowance { id, schedule, current: None, owed: 0, room: 0 });
        }
        let is_it = |it: &Allowance<'_>| it.schedule.is_some_and(|(its, _)| its == name);
        let place = self.allowances.iter().position(is_it).unwrap();
        let allowance = &mut self.allowances[place];
        allowance.schedule = schedule;
        match &mut allowance.current {
            None if !terms.is_in_force(now.max(terms.starts_at)) => {
                self.allowances.remove(place);
            }
            None if terms.starts_at <= now => {
                allowance.begin(terms, end_of_first(&terms, zone, now));
            }
            Some(Current { gives: Some((every, most)), .. })
                if *every == terms.every && terms.is_in_force(now) =>
            {
                allowance.owed = (terms.amount - *most).max(0);
                *most += allowance.owed;
            }
            _ => {}
        }
    }

    /// The place of the allowance that has something to do first, if that is due by `now`.
    pub(super) fn first_due(&self, now: i64) -> Option<usize> {
        let due_at = |it: &Allowance<'_>| if it.owed > 0 { 0 } else { it.next_boundary() };
        let first = self.allowances.iter().map(due_at).zip(0..).min();
        first.filter(|(at, _)| *at <= now).map(|(_, place)| place)
    }

    /// Takes an allowance past its next boundary. It then owes one more period, or it has ended.
    pub(super) fn pass_boundary(&mut self, place: usize) {
        let zone = self.zone();
        let allowance = &mut self.allowances[place];
        let next = allowance.renews_at().zip(allowance.schedule);
        allowance.room = next.map_or(0, |(_, (_, terms))| terms.rollover);
        let mut credit = Vec::from_iter(self.grants.of_allowance(allowance.id));
        credit.sort_by_key(|grant| (grant.period_ends_at(), grant.granted_at));
        for grant in credit.into_iter().rev() {
            grant.boundaries += 1;
            let usable = grant.usable(0);
            grant.lapsed += usable - take(&mut allowance.room, usable);
        }
        match next {
            Some((start, (_, terms))) => allowance.begin(terms, end_of_next(&terms, zone, start)),
            None => drop(self.allowances.remove(place)),
        }
        self.update_periods();
    }

    /// Passes the last boundaries that come before any renewal. They leave no record of their own.
    pub(super) fn end_allowances(&mut self, now: i64) {
        let is_over = |it: &Allowance<'_>| it.owed == 0 && it.renews_at().is_none();
        while let Some(place) = self.first_due(now).filter(|at| is_over(&self.allowances[*at])) {
            self.pass_boundary(place);
        }
    }

    /// As it would be if a sweep had come at each boundary until `now`.
    pub(super) fn renewed(&self, now: i64) -> Cow<'_, Self> {
        let mut purse = Cow::Borrowed(self);
        while let Some(place) = purse.first_due(now) {
            let purse = purse.to_mut();
            if purse.allowances[place].owed == 0 {
                purse.pass_boundary(place);
                continue;
            }
            // No record has given this grant an id.
            let id = format!("unwritten {}", purse.grants.count()).leak();
            let renewal = purse.allowances[place].renewal("");
            purse.post(id, &renewal, Lineage { parent: None, amount_held: 0 }, now);
        }
        purse
    }

    /// The allowance of a new grant that has a period: the one that owes it, or else a subscription's.
    pub(super) fn allowance_for(&mut self, deposit: &'a str, rules: GrantRules) -> &'a str {
        if let Some(owing) = self.allowances.iter_mut().find(|it| it.owed > 0) {
            owing.owed = 0;
            return owing.id;
        }
        let (ends_at, priority) = (rules.expires_at.unwrap(), rules.priority);
        let current = Some(Current { ends_at, priority, gives: None });
        self.allowances.push(Allowance { id: deposit, schedule: None, current, owed: 0, room: 0 });
        deposit
    }

    /// For credit that has come back into a grant, and that left it when it had passed this many boundaries.
    pub(super) fn keep_within_room(&mut self, id: &str, left_after: u32, amount: i64) {
        let grant = self.grants.get(id);
        if left_after < grant.boundaries && !grant.has_expired(0) {
            let allowance = self.allowances.iter_mut().find(|it| Some(it.id) == grant.allowance);
            grant.lapsed += amount - allowance.map_or(0, |it| take(&mut it.room, amount));
        }
    }

    pub(super) fn allowance_of(&self, grant: &Grant<'_>) -> Option<&Allowance<'a>> {
        self.allowances.iter().find(|it| Some(it.id) == grant.allowance)
    }

    /// Carried credit has the priority and the expiry of the current period.
    pub(super) fn update_periods(&mut self) {
        let allowances = &self.allowances;
        self.grants.update_periods(|id| {
            let current = allowances.iter().find(|it| it.id == id)?.current?;
            Some((current.priority, current.ends_at))
        });
    }
}
