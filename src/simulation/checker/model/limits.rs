//! Spending limits: the rules of `docs/limits.md`, written a second time. It keeps no counters, and adds
//! up an account's payments whenever it is asked. Times are in microseconds.

use std::cmp::Reverse;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::account::Account;
use super::budgets::{Day, Payment};
use crate::simulation::history::{LimitsChange, ReachedLimit, Record, WHOLE_ACCOUNT, Window};

impl Window {
    fn has_both(self, one: Date, other: Date) -> bool {
        let week = |date: Date| (date.iso_week_date().year(), date.iso_week_date().week());
        match self {
            Self::Day => one == other,
            Self::Week => week(one) == week(other),
            Self::Month => (one.year(), one.month()) == (other.year(), other.month()),
            Self::Total => true,
        }
    }
}

fn start_of(date: Date, zone: &str) -> i64 {
    date.in_tz(zone).unwrap().timestamp().as_microsecond()
}

fn day_in(zone: &str, date: Date) -> Day {
    Day { date, ends_at: start_of(date.tomorrow().unwrap(), zone) }
}

impl<'a> Account<'a> {
    fn today(&self, now: i64) -> Day {
        let zone = self.purse.zone();
        let date =
            TimeZone::get(zone).unwrap().to_datetime(Timestamp::from_microsecond(now).unwrap());
        match self.budgets.latest {
            Some(latest) if now < latest.ends_at => latest,
            Some(latest) if date.date() <= latest.date => {
                day_in(zone, latest.date.tomorrow().unwrap())
            }
            _ => day_in(zone, date.date()),
        }
    }

    fn resets_at(&self, window: Window, now: i64) -> Option<i64> {
        let today = self.today(now);
        let mut later = today.date.series(jiff::Span::new().days(1)).take(32);
        let next = later.find(|date| !window.has_both(today.date, *date))?;
        Some(start_of(next, self.purse.zone()).max(today.ends_at))
    }

    fn spent_by(&self, spender: &str, window: Window, now: i64) -> i64 {
        let (payments, today) = (self.budgets.payments.iter(), self.today(now).date);
        let its =
            payments.filter(|it| it.spenders.contains(&spender) && window.has_both(today, it.date));
        its.map(|payment| payment.unrefunded).sum()
    }

    fn held_by(&self, spender: &str) -> i64 {
        match spender {
            WHOLE_ACCOUNT => self.held - self.escrow,
            _ => self.budgets.held.get(spender).copied().unwrap_or_default(),
        }
    }

    fn remaining(&self, spender: &str, window: Window, limit: i64, now: i64) -> i64 {
        (limit - self.spent_by(spender, window, now) - self.held_by(spender)).max(0)
    }

    /// Of the limits that this much more would pass, the one that resets last.
    pub(crate) fn limit_passed_by(
        &self,
        amount: i64,
        spenders: &[String],
        now: i64,
    ) -> Option<ReachedLimit> {
        let mut passed = Vec::new();
        for spender in spenders.iter().map(String::as_str).chain([WHOLE_ACCOUNT]) {
            for (window, limit) in self.budgets.in_force(spender) {
                let remaining = self.remaining(spender, window, limit, now);
                if amount > remaining {
                    let (spender, resets_at) = (spender.to_owned(), self.resets_at(window, now));
                    passed.push(ReachedLimit { spender, window, limit, remaining, resets_at });
                }
            }
        }
        passed.into_iter().max_by_key(|it| {
            let name = Some(it.spender.clone()).filter(|name| name != WHOLE_ACCOUNT);
            (it.resets_at.unwrap_or(i64::MAX), it.window, Reverse(it.remaining), name)
        })
    }

    /// For a record that has moved something.
    pub(crate) fn count(&mut self, record: &'a Record) {
        let (today, moved) = (self.today(record.created_at), &record.movement);
        let named = record.details.spenders.iter().map(String::as_str);
        let budgets = &mut self.budgets;
        let whole = budgets.counts_the_whole().then_some(WHOLE_ACCOUNT);
        let spenders = Vec::from_iter(named.clone().chain(whole));
        let refunded =
            budgets.payments.iter_mut().find(|it| record.parent.as_deref() == Some(it.id));
        match (&*record.kind, refunded) {
            _ if spenders.is_empty() => return,
            ("refund", Some(payment)) => payment.unrefunded -= moved.amount,
            ("debit", _) => {
                let (id, date, unrefunded) = (&*record.id, today.date, moved.amount);
                budgets.payments.push(Payment { id, date, spenders, unrefunded });
            }
            ("hold" | "hold_extension" | "release", _) => {}
            _ => return,
        }
        named.for_each(|spender| *budgets.held.entry(spender).or_default() += moved.held_change);
        budgets.latest = Some(today);
    }

    pub(crate) fn set_limits(&mut self, change: &'a LimitsChange) {
        self.budgets.limits.insert(&change.spender, change.limits.new.clone());
    }

    /// The day keeps its date. It ends at the new midnight, unless that has passed.
    pub(crate) fn move_to(&mut self, zone: &'a str, now: i64) {
        let today = self.today(now);
        let moved = Some(day_in(zone, today.date)).filter(|day| now < day.ends_at);
        self.budgets.latest = self.budgets.latest.and(moved.or(Some(today)));
        self.purse.zone = Some(zone);
    }

    pub(crate) fn has_announced(&self, reached: &ReachedLimit, now: i64) -> bool {
        let last = self.budgets.announced.get(&(&*reached.spender, reached.window));
        last.is_some_and(|(limit, date)| {
            *limit == reached.limit && reached.window.has_both(self.today(now).date, *date)
        })
    }

    pub(crate) fn announce(&mut self, reached: &'a ReachedLimit, now: i64) {
        let today = self.today(now);
        self.budgets.latest = Some(today);
        self.budgets
            .announced
            .insert((&reached.spender, reached.window), (reached.limit, today.date));
    }

    /// Whether a reply has the spender's limits and what it has used.
    pub(crate) fn is_shown_for(&self, spender: &str, body: &Value, now: i64) -> bool {
        let limits = self.budgets.in_force(spender);
        let shows_window = |window: Window| {
            let (shown, limit) = (&body[json!(window).as_str().unwrap()], limits.get(&window));
            let resets_at = shown["resets_at"].as_str().map(|it| it.parse::<Timestamp>().unwrap());
            shown["limit"] == json!(limit)
                && shown["spent"] == self.spent_by(spender, window, now)
                && shown["remaining"]
                    == json!(limit.map(|it| self.remaining(spender, window, *it, now)))
                && resets_at.map(Timestamp::as_microsecond) == self.resets_at(window, now)
        };
        body["spender"] == spender
            && body["uses_default"] == (limits != self.budgets.own(spender))
            && body["held"] == self.held_by(spender)
            && Window::ALL.into_iter().all(shows_window)
    }
}
