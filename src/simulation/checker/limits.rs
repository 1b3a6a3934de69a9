//! Spending limits: the rules of `docs/limits.md`, written a second time. It keeps no counters, and adds
//! up an account's payments whenever it is asked. Times are in microseconds.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::model::{Account, Model, change};
use super::{Judgement, Promise};
use crate::simulation::history::{History, Record, Write};
use crate::simulation::limits::{
    Limits, LimitsChange, LimitsSetting, ReachedLimit, WHOLE_ACCOUNT, Window,
};
use crate::simulation::outgoing::Event;

pub(super) const LIMIT_REACHED: &str = "limit.reached";

/// One account's limits, and what they count.
#[derive(Clone, Debug, Default)]
pub(super) struct Budgets<'a> {
    /// A spender stays once it has had a limit.
    limits: BTreeMap<&'a str, Limits>,
    payments: Vec<Payment<'a>>,
    held: BTreeMap<&'a str, i64>,
    /// The latest day that a record has seen. No clock takes the account back from it.
    latest: Option<Day>,
    /// The limit that was last announced, and when.
    announced: BTreeMap<(&'a str, Window), (i64, Date)>,
}

#[derive(Clone, Debug)]
struct Payment<'a> {
    id: &'a str,
    date: Date,
    spenders: Vec<&'a str>,
    unrefunded: i64,
}

#[derive(Clone, Copy, Debug)]
struct Day {
    date: Date,
    ends_at: i64,
}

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

impl Budgets<'_> {
    pub(super) fn counts_the_whole(&self) -> bool {
        self.limits.contains_key(WHOLE_ACCOUNT)
    }

    fn own(&self, spender: &str) -> Limits {
        self.limits.get(spender).cloned().unwrap_or_default()
    }

    fn in_force(&self, spender: &str) -> Limits {
        match (self.own(spender), spender.split_once(':')) {
            (own, Some((kind, _))) if own.is_empty() => self.own(&format!("{kind}:*")),
            (own, _) => own,
        }
    }

    /// What an amendment's record should say of it.
    pub(super) fn change_by(&self, setting: &LimitsSetting) -> Option<LimitsChange> {
        let limits = change(self.own(setting.spender), Some(setting.limits.clone()))?;
        Some(LimitsChange { spender: setting.spender.to_owned(), limits })
    }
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
    pub(super) fn limit_passed_by(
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
    pub(super) fn count(&mut self, record: &'a Record) {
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

    pub(super) fn set_limits(&mut self, change: &'a LimitsChange) {
        self.budgets.limits.insert(&change.spender, change.limits.new.clone());
    }

    /// The day keeps its date. It ends at the new midnight, unless that has passed.
    pub(super) fn move_to(&mut self, zone: &'a str, now: i64) {
        let today = self.today(now);
        let moved = Some(day_in(zone, today.date)).filter(|day| now < day.ends_at);
        self.budgets.latest = self.budgets.latest.and(moved.or(Some(today)));
        self.purse.zone = Some(zone);
    }

    fn has_announced(&self, reached: &ReachedLimit, now: i64) -> bool {
        let last = self.budgets.announced.get(&(&*reached.spender, reached.window));
        last.is_some_and(|(limit, date)| {
            *limit == reached.limit && reached.window.has_both(self.today(now).date, *date)
        })
    }

    pub(super) fn announce(&mut self, reached: &'a ReachedLimit, now: i64) {
        let today = self.today(now);
        self.budgets.latest = Some(today);
        self.budgets
            .announced
            .insert((&reached.spender, reached.window), (reached.limit, today.date));
    }

    /// Whether a reply has the spender's limits and what it has used.
    pub(super) fn is_shown_for(&self, spender: &str, body: &Value, now: i64) -> bool {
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

pub(super) fn announces(event: &Event, decline: &Record) -> bool {
    event.kind == LIMIT_REACHED && event.record.as_ref() == Some(decline)
}

/// The first decline by a limit in its window is announced, by its own call, and no other is.
pub(super) fn check_announcements(history: &History, states: &[Rc<Model<'_>>]) -> Judgement {
    let mut explained = 0;
    for call in &history.calls {
        let writes = &history.writes[call.clone()];
        for (index, write) in call.clone().zip(writes) {
            let Some(record) = write.records().first() else { continue };
            let Some(reached) = &record.details.limit else { continue };
            let is_announced =
                writes.iter().any(|it| matches!(it, Write::Announced(it) if announces(it, record)));
            let was_known = |writes: usize| {
                let account = states[writes].accounts.get(record.account());
                account.is_some_and(|it| it.has_announced(reached, record.created_at))
            };
            // A decline that announces nothing may rest on any moment of its request.
            let sent = history.possible_authors(record).map(|author| author.writes_before).min();
            let from = sent.filter(|_| !is_announced).unwrap_or(index);
            Promise::Announced.demands(is_announced != (from..=index).any(was_known), || {
                format!("write {index}: {record} is announced twice, or is stored without its {LIMIT_REACHED}")
            })?;
            explained += usize::from(is_announced);
        }
    }
    let stored = history.events().filter(|event| event.kind == LIMIT_REACHED).count();
    Promise::Announced.demands(stored == explained, || format!("a {LIMIT_REACHED} has no cause"))
}
