//! The workload's spenders and their limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::history::OldAndNew;
use super::request::{Account, Ask, Patch};
use super::workload::ORDINARY;
use super::world::World;

pub(super) const WHOLE_ACCOUNT: &str = "account";
/// Their midnight falls early in a simulated history, so instances disagree on which day it is.
pub(super) const ZONES: [&str; 2] = ["Pacific/Tarawa", "Etc/GMT+12"];
/// Each is in the order in which a record has it.
const SPENDERS: [&[&str]; 4] =
    [&["member:1"], &["member:2"], &["key:a", "member:1"], &["agent:x", "key:a", "member:2"]];
const LIMITED: [&str; 7] =
    ["member:*", "member:*", "member:1", "member:2", "key:a", "key:*", WHOLE_ACCOUNT];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Window {
    Day,
    Week,
    Month,
    Total,
}

impl Window {
    pub(super) const ALL: [Self; 4] = [Self::Day, Self::Week, Self::Month, Self::Total];
}

pub(super) type Limits = BTreeMap<Window, i64>;

/// A `PUT` of a spender's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct LimitsSetting {
    pub(super) spender: &'static str,
    pub(super) limits: Limits,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct LimitsChange {
    pub(super) spender: String,
    pub(super) limits: OldAndNew<Limits>,
}

/// As a decline's record has it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct ReachedLimit {
    pub(super) spender: String,
    pub(super) window: Window,
    pub(super) limit: i64,
    pub(super) remaining: i64,
    /// In microseconds.
    pub(super) resets_at: Option<i64>,
}

/// Mostly none, so that most payments can take the shortcut.
pub(super) fn spenders(world: &World) -> Vec<String> {
    let names = world.pick(&SPENDERS).filter(|_| world.percent(40)).unwrap_or_default();
    names.iter().map(ToString::to_string).collect()
}

pub(super) fn spender(world: &World) -> &'static str {
    world.pick(&LIMITED).unwrap()
}

/// Sets, changes or removes a spender's limits.
pub(super) fn any_patch(account: Account, serial: u64, world: &World) -> Patch {
    let spender = spender(world);
    // A tight limit on the whole account would leave few of its payments for other rules to judge.
    let most = if spender == WHOLE_ACCOUNT { 600 } else { 150 };
    let windows = Window::ALL.into_iter().filter(|_| world.percent(40));
    let limits = windows.map(|window| (window, world.number(..most).cast_signed())).collect();
    patch(account, serial, LimitsSetting { spender, limits })
}

/// A default, and the first requests of a member whom nobody has seen. It admits only some of them.
pub(super) fn race_of_a_new_member(serial: u64, world: &World) -> (Patch, Vec<Ask>) {
    let (account, amount) = (world.pick(&ORDINARY).unwrap(), world.number(1..=8).cast_signed());
    let limits = Limits::from([(world.pick(&Window::ALL).unwrap(), 2 * amount)]);
    let ask = |_| {
        let spenders = vec![format!("member:new-{serial}")];
        if world.percent(70) {
            Ask::Pay { account, amount, overdraw: false, spenders }
        } else {
            Ask::Hold { account, amount, seconds: 900, cash_only: false, spenders }
        }
    };
    let asks = (0..world.number(3..=5)).map(ask).collect();
    (patch(account, serial, LimitsSetting { spender: "member:*", limits }), asks)
}

fn patch(account: Account, serial: u64, setting: LimitsSetting) -> Patch {
    Patch { account, serial: serial.to_string(), limits: Some(setting), ..Patch::default() }
}
