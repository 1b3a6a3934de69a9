//! The workload's allowances. Their boundaries fall while the faults last, so instances whose clocks
//! differ disagree on which period it is.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::history::{OldAndNew, Record};
use super::request::{Account, Patch};
use super::world::World;
use crate::clock::Timestamp;

pub(super) const NAMES: [&str; 2] = ["plan", "seats"];
const ZONES: [&str; 5] =
    ["UTC", "Europe/London", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"];
const SECOND: i64 = 1_000_000;
const DAY: i64 = 24 * 60 * 60 * SECOND;

/// A `PUT` of an allowance, or without terms a `DELETE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    pub(super) name: &'static str,
    pub(super) terms: Option<Terms>,
    /// Otherwise the request leaves out the terms' `starts_at`.
    pub(super) states_its_start: bool,
}

/// As an amendment's record has them. Times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Terms {
    pub(super) amount: i64,
    pub(super) every: Every,
    pub(super) starts_at: i64,
    pub(super) until: Option<i64>,
    #[serde(default)]
    pub(super) rollover: i64,
    #[serde(default = "default_priority")]
    pub(super) priority: u8,
}

fn default_priority() -> u8 {
    50
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Every {
    Day,
    Week,
    Month,
    Year,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct AllowanceChange {
    pub(super) name: String,
    pub(super) terms: OldAndNew<Option<Terms>>,
}

impl Setting {
    pub(super) fn removing(name: &'static str) -> Self {
        Self { name, terms: None, states_its_start: false }
    }

    pub(super) fn method(&self) -> &'static str {
        if self.terms.is_some() { "PUT" } else { "DELETE" }
    }

    pub(super) fn body(&self, description: &str) -> Value {
        let Some(terms) = self.terms else { return json!({"description": description}) };
        let text = |micros| Timestamp::try_from(micros).unwrap().to_string();
        json!({
            "amount": terms.amount,
            "every": terms.every,
            "starts_at": self.states_its_start.then(|| text(terms.starts_at)),
            "until": terms.until.map(text),
            "rollover": terms.rollover,
            "priority": terms.priority,
            "description": description,
        })
    }
}

impl Record {
    pub(super) fn is_renewal(&self) -> bool {
        self.is_by_an_allowance() && self.kind == "deposit"
    }

    pub(super) fn is_by_an_allowance(&self) -> bool {
        self.created_by == "allowance"
    }

    pub(super) fn gives_missed_periods(&self) -> bool {
        let ends_at = self.details.grant.and_then(|rules| rules.expires_at);
        self.is_renewal() && ends_at <= Some(self.created_at)
    }
}

/// Sets, changes or removes an allowance.
pub(super) fn any_patch(account: Account, serial: u64, world: &World) -> Patch {
    let name = world.pick(&NAMES).unwrap();
    let setting = if world.percent(20) { Setting::removing(name) } else { setting(name, world) };
    patch(account, serial.to_string(), setting)
}

pub(super) fn patch(account: Account, serial: String, setting: Setting) -> Patch {
    Patch { account, serial, allowance: Some(setting), ..Patch::default() }
}

/// Most have a boundary within the next 25 seconds. Boundaries are few, so that allowances share some.
pub(super) fn setting(name: &'static str, world: &World) -> Setting {
    let soon = (world.true_time() / (5 * SECOND) + world.number(1..=5).cast_signed()) * 5 * SECOND;
    // From a simulated Christmas, 84 days go back past a change of the clocks, and 55 to a 31st.
    let (every, days_ago) = world
        .pick(&[
            (Every::Day, 1),
            (Every::Day, 1),
            (Every::Day, 2),
            (Every::Day, 0),
            (Every::Day, -3),
            (Every::Week, 7),
            (Every::Week, 7),
            (Every::Week, 84),
            (Every::Month, 30),
            (Every::Month, 55),
            (Every::Year, 365),
        ])
        .unwrap();
    let (amount, starts_at) = (world.number(10..=120).cast_signed(), soon - days_ago * DAY);
    let until = world.pick(&[soon, soon + SECOND, soon + 9 * DAY]).filter(|_| world.percent(30));
    let terms = Terms {
        amount,
        every,
        starts_at,
        until: until.filter(|until| *until > starts_at),
        rollover: world.pick(&[0, amount / 4, amount / 2, amount, 3 * amount]).unwrap(),
        priority: world.pick(&[5, 10, 50]).unwrap(),
    };
    Setting { name, terms: Some(terms), states_its_start: world.percent(85) }
}

pub(super) fn zone(world: &World) -> Option<&'static str> {
    world.pick(&ZONES).filter(|_| world.percent(40))
}
