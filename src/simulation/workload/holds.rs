//! The workload's holds, and what it then does with them.

use serde_json::Value;

use super::limits;
use crate::simulation::history::{AccountId, Ask, FULL, LATE, ORDINARY, Taking};
use crate::simulation::world::World;

/// The longest outlasts any grant by more than an extension may.
const LIFETIMES: [i64; 6] = [1, 5, 900, 900, 900, 30 * 24 * 60 * 60];

/// The holds that clients know of, each with whether it is escrow.
#[derive(Default)]
pub(super) struct Holds(Vec<(String, bool)>);

impl Holds {
    pub(super) fn learn(&mut self, hold: &Value) {
        self.0.push((hold["id"].as_str().unwrap().to_owned(), hold["cash_only"] == true));
    }

    pub(super) fn ids(&self) -> Vec<String> {
        self.0.iter().map(|(id, _)| id.clone()).collect()
    }

    /// Mostly for the latest hold, and now and then for one of `others`, which are no holds.
    pub(super) fn ask(&mut self, account: AccountId, others: &[String], world: &World) -> Ask {
        let chosen = if world.percent(75) { self.0.last().cloned() } else { world.pick(&self.0) };
        let Some((hold, is_escrow)) = chosen.filter(|_| world.percent(60)) else {
            let (seconds, cash_only) = (world.pick(&LIFETIMES[..5]).unwrap(), world.percent(25));
            let spenders = if cash_only { Vec::new() } else { limits::spenders(world) };
            return Ask::Hold { account, amount: world.amount(50), seconds, cash_only, spenders };
        };
        let hold = world.pick(others).filter(|_| world.percent(4)).unwrap_or(hold);
        let is_final = match world.number(..100) {
            0..30 => return extension(hold, world),
            30..50 => false,
            _ => true,
        };
        if is_final && world.percent(75) {
            self.0.retain(|(id, _)| *id != hold);
        }
        if is_final && world.percent(25) {
            return Ask::Release { hold };
        }
        let most = if is_final { 70 } else { 20 };
        let taking = if is_escrow != world.percent(4) {
            let payees = [ORDINARY, ORDINARY, ORDINARY, [FULL, LATE, LATE]].concat();
            let leg = |_| (world.pick(&payees).unwrap(), world.amount(most / 3));
            Taking::Legs((0..world.number(1..=2)).map(leg).collect())
        } else {
            let part = if world.percent(20) { 0 } else { world.amount(most) };
            // One that is not final and takes all would look like a final one.
            Taking::Amount((!is_final || world.percent(70)).then_some(part))
        };
        Ask::Capture { hold, taking, is_final, overdraw: world.percent(20) }
    }
}

pub(super) fn extension(hold: String, world: &World) -> Ask {
    let amount = world.percent(70).then(|| world.amount(30));
    let seconds = world.pick(&LIFETIMES).filter(|_| amount.is_none() || world.percent(50));
    Ask::Extend { hold, amount, seconds }
}

pub(super) fn whole_capture(hold: String) -> Ask {
    Ask::Capture { hold, taking: Taking::Amount(None), is_final: true, overdraw: false }
}
