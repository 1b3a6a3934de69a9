//! How a purse's allowances are set, and pass from one period to the next: the rules of
//! `docs/credit.md`, written a second time. It goes through the periods one by one.

use std::borrow::Cow;

use super::allowances::{Allowance, Current};
use super::grants::take;
use super::periods::{end_of_first, end_of_next};
use super::purse::{Lineage, Purse};
use crate::simulation::history::{AllowanceSetting, Terms};

impl<'a> Purse<'a> {
    pub(crate) fn zone(&self) -> &'a str {
        self.zone.unwrap_or("UTC")
    }

    pub(crate) fn terms_of(&self, name: &str) -> Option<Terms> {
        let mut schedules = self.allowances.iter().filter_map(|it| it.schedule);
        schedules.find(|(its, _)| *its == name).map(|(_, terms)| terms)
    }

    /// Sets or removes one, as the amendment with this id does.
    pub(crate) fn set_allowance(&mut self, id: &'a str, setting: &AllowanceSetting, now: i64) {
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
    pub(crate) fn first_due(&self, now: i64) -> Option<usize> {
        let due_at = |it: &Allowance<'_>| if it.owed > 0 { 0 } else { it.next_boundary() };
        let first = self.allowances.iter().map(due_at).zip(0..).min();
        first.filter(|(at, _)| *at <= now).map(|(_, place)| place)
    }

    /// Takes an allowance past its next boundary. It then owes one more period, or it has ended.
    pub(crate) fn pass_boundary(&mut self, place: usize) {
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
    pub(crate) fn end_allowances(&mut self, now: i64) {
        let is_over = |it: &Allowance<'_>| it.owed == 0 && it.renews_at().is_none();
        while let Some(place) = self.first_due(now).filter(|at| is_over(&self.allowances[*at])) {
            self.pass_boundary(place);
        }
    }

    /// As it would be if a sweep had come at each boundary until `now`.
    pub(crate) fn renewed(&self, now: i64) -> Cow<'_, Self> {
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
}
