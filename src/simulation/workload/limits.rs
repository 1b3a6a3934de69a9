//! The workload's spenders and their limits.

use crate::simulation::history::{
    AccountId, Ask, Limits, LimitsSetting, ORDINARY, Patch, WHOLE_ACCOUNT, Window,
};
use crate::simulation::world::World;

/// Their midnight falls early in a simulated history, so instances disagree on which day it is.
pub(super) const ZONES: [&str; 2] = ["Pacific/Tarawa", "Etc/GMT+12"];
/// Each is in the order in which a record has it.
const SPENDERS: [&[&str]; 4] =
    [&["member:1"], &["member:2"], &["key:a", "member:1"], &["agent:x", "key:a", "member:2"]];
const LIMITED: [&str; 7] =
    ["member:*", "member:*", "member:1", "member:2", "key:a", "key:*", WHOLE_ACCOUNT];

/// Mostly none, so that most payments can take the shortcut.
pub(super) fn spenders(world: &World) -> Vec<String> {
    let names = world.pick(&SPENDERS).filter(|_| world.percent(40)).unwrap_or_default();
    names.iter().map(ToString::to_string).collect()
}

pub(super) fn spender(world: &World) -> &'static str {
    world.pick(&LIMITED).unwrap()
}

/// Sets, changes or removes a spender's limits.
pub(super) fn any_patch(account: AccountId, serial: u64, world: &World) -> Patch {
    let spender = spender(world);
    // A tight limit on the whole account would leave few of its payments for other rules to judge.
    let most = if spender == WHOLE_ACCOUNT { 600 } else { 150 };
    let windows = Window::ALL.into_iter().filter(|_| world.percent(40));
    let limits = windows.map(|window| (window, world.number(..most).cast_signed())).collect();
    patch(account, serial, LimitsSetting { spender, limits })
}

/// A default, and the first requests of a member whom nobody has seen. It admits only some of them.
pub(super) fn race_of_a_new_member(serial: u64, world: &World) -> (Patch, Vec<Ask>) {
    let (account, amount) = (world.pick(&ORDINARY).unwrap(), world.amount(8));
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

fn patch(account: AccountId, serial: u64, setting: LimitsSetting) -> Patch {
    Patch { account, serial: serial.to_string(), limits: Some(setting), ..Patch::default() }
}
