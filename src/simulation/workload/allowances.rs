//! The workload's allowances. Their boundaries fall while the faults last, so instances whose clocks
//! differ disagree on which period it is.

use crate::simulation::history::{AccountId, AllowanceSetting, DAY, Every, Patch, SECOND, Terms};
use crate::simulation::world::World;

pub(crate) const ALLOWANCE_NAMES: [&str; 2] = ["plan", "seats"];
const ZONES: [&str; 5] =
    ["UTC", "Europe/London", "America/New_York", "Australia/Lord_Howe", "Pacific/Kiritimati"];

/// Sets, changes or removes an allowance.
pub(super) fn any_patch(account: AccountId, serial: u64, world: &World) -> Patch {
    let name = world.pick(&ALLOWANCE_NAMES).unwrap();
    let setting =
        if world.percent(20) { AllowanceSetting::removing(name) } else { setting(name, world) };
    allowance_patch(account, serial.to_string(), setting)
}

pub(crate) fn allowance_patch(
    account: AccountId,
    serial: String,
    setting: AllowanceSetting,
) -> Patch {
    Patch { account, serial, allowance: Some(setting), ..Patch::default() }
}

/// Most have a boundary within the next 25 seconds. Boundaries are few, so that allowances share some.
pub(super) fn setting(name: &'static str, world: &World) -> AllowanceSetting {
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
    AllowanceSetting { name, terms: Some(terms), states_its_start: world.percent(85) }
}

pub(super) fn zone(world: &World) -> Option<&'static str> {
    world.pick(&ZONES).filter(|_| world.percent(40))
}
