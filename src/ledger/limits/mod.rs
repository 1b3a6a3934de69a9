//! Spending limits: what a spender may use in a window, and what it has used.

mod counter;
mod spender;
mod window;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub(crate) use self::counter::{Counted, Counter};
pub(crate) use self::spender::{Spender, SpenderName, SpenderType, Spenders};
use self::window::Today;
pub(crate) use self::window::Window;
use super::{Account, AmountOrZero, Minor, is_default};
use crate::clock::Timestamp;
use crate::input::request;

/// The most that may be used in each window that has a limit.
pub(crate) type SpenderLimits = BTreeMap<Window, Minor>;

request! {
    /// Replaces all the spender's limits, so `{}` removes them. A limit of 0 allows nothing.
    #[schema(examples(json!({"day": 500, "month": 5000})))]
    pub(crate) struct NewLimits {
        day: Option<AmountOrZero>,
        /// From Monday.
        week: Option<AmountOrZero>,
        month: Option<AmountOrZero>,
        /// It never resets.
        total: Option<AmountOrZero>,
    }
}

impl From<NewLimits> for SpenderLimits {
    fn from(NewLimits { day, week, month, total }: NewLimits) -> Self {
        let asked = std::iter::zip(Window::VARIANTS, [day, week, month, total]);
        asked.filter_map(|(window, limit)| Some((*window, limit?.0))).collect()
    }
}

/// What an account's own row keeps. It does not grow with the number of its spenders.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AccountLimits {
    /// From when the whole account first gets a limit. It stays, so that removing and setting a limit
    /// resets nothing.
    pub(crate) counter: Option<Box<Counter>>,
    pub(crate) defaults: BTreeMap<SpenderType, SpenderLimits>,
    /// Some named spender has a counter.
    pub(crate) has_spenders: bool,
    /// Read it through [`Account::today`].
    pub(in crate::ledger) latest_day: Option<Today>,
}

impl AccountLimits {
    pub(crate) const MOST_DEFAULTS: usize = 5;

    /// The spenders whose limits are in the account's row, in order.
    pub(crate) fn spenders(&self) -> impl Iterator<Item = Spender> {
        let defaults = self.defaults.keys().cloned().map(Spender::Default);
        self.counter.iter().map(|_| Spender::Account).chain(defaults)
    }

    pub(crate) fn default_for(&self, spender: &Spender) -> Option<&SpenderLimits> {
        if let Spender::Named(name) = spender { self.defaults.get(name.kind()) } else { None }
    }

    /// For one of [`Self::spenders`]. A default has used nothing, like a spender that is new.
    pub(crate) fn counter_of(&self, spender: &Spender) -> Counter {
        match spender {
            Spender::Account => self.counter.as_deref().cloned().unwrap_or_default(),
            Spender::Default(kind) => Counter {
                limits: self.defaults.get(kind).cloned().unwrap_or_default(),
                ..Counter::default()
            },
            Spender::Named(_) => Counter::default(),
        }
    }
}

/// Where a spender stands at one moment.
#[derive(Clone, Debug)]
pub(crate) struct Usage {
    pub(crate) spender: Spender,
    /// Its limits are its type's.
    pub(crate) uses_default: bool,
    pub(crate) held: Minor,
    /// In the order of [`Window`].
    pub(crate) windows: [WindowUsage; 4],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowUsage {
    pub(crate) window: Window,
    pub(crate) spent: i64,
    pub(crate) limit: Option<Minor>,
    /// The limit, less what is spent and held. Never negative.
    pub(crate) remaining: Option<Minor>,
    pub(crate) resets_at: Option<Timestamp>,
}

/// The limit that has declined a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ReachedLimit {
    pub(crate) spender: Spender,
    pub(crate) window: Window,
    pub(crate) limit: Minor,
    pub(crate) remaining: Minor,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) resets_at: Option<Timestamp>,
}

impl Account {
    pub(crate) fn usage(&self, spender: Spender, mut counter: Counter, now: Timestamp) -> Usage {
        let (today, zone) = (self.today(now), self.zone());
        counter.advance_to(today.date);
        let default =
            self.details.limits.default_for(&spender).filter(|_| counter.limits.is_empty());
        let held = match spender {
            Spender::Account => self.held.saturating_sub(self.details.escrow),
            _ => counter.held,
        };
        let windows = [Window::Day, Window::Week, Window::Month, Window::Total].map(|window| {
            let spent = counter.spent.get(&window).copied().unwrap_or_default();
            let limit = default.unwrap_or(&counter.limits).get(&window).copied();
            let used = Minor::clamped(spent).saturating_add(held);
            let remaining = limit.map(|limit| limit.saturating_sub(used).max(Minor::ZERO));
            WindowUsage { window, spent, limit, remaining, resets_at: today.end_of(window, &zone) }
        });
        Usage { spender, uses_default: default.is_some(), held, windows }
    }
}

impl Usage {
    /// The limits that using this much more would pass.
    pub(super) fn passed_by(self, amount: Minor) -> impl Iterator<Item = ReachedLimit> {
        self.windows.into_iter().filter_map(move |it| {
            let (limit, remaining) =
                it.limit.zip(it.remaining).filter(|(_, left)| amount > *left)?;
            let (spender, window) = (self.spender.clone(), it.window);
            Some(ReachedLimit { spender, window, limit, remaining, resets_at: it.resets_at })
        })
    }
}
