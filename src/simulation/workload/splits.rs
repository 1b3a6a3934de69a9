//! The workload's splits, and its refunds of transfers.

use serde_json::Value;

use crate::simulation::history::{AccountId, Ask, Extent, FULL, IN_EUROS, LATE, ORDINARY};
use crate::simulation::world::World;

/// The transfers that clients know of, each with the ids of its legs.
#[derive(Default)]
pub(super) struct Transfers(Vec<(String, Vec<String>)>);

impl Transfers {
    /// Remembers a transfer, though seldom a declined one.
    pub(super) fn learn(&mut self, record: &Value, world: &World) {
        if record["kind"] == "transfer_out"
            && (record["status"] == "succeeded" || world.percent(15))
        {
            let id = |of: &Value| of["id"].as_str().map(str::to_owned);
            let legs = record["legs"].as_array().unwrap().iter().filter_map(id).collect();
            self.0.push((id(record).unwrap(), legs));
        }
    }

    pub(super) fn ask(&self, world: &World) -> Ask {
        let recent = &self.0[self.0.len().saturating_sub(3)..];
        match world.pick(recent).filter(|_| world.percent(60)) {
            Some((transfer, legs)) => {
                let extent = self.extent(&legs, world);
                Ask::RefundTransfer { transfer, extent, overdraw: world.percent(25) }
            }
            None => split(world),
        }
    }

    fn extent(&self, legs: &[String], world: &World) -> Extent {
        let mut named = Vec::from_iter(legs.iter().filter(|_| world.percent(60)).cloned());
        // Now and then a leg of some other transfer.
        let stray = world.pick(&self.0).and_then(|(_, its)| world.pick(&its));
        named.extend(stray.filter(|id| !legs.contains(id) && world.percent(5)));
        named.reverse();
        match world.number(..10) {
            0..2 => Extent::AllThatIsLeft,
            2..6 if !named.is_empty() => {
                let with_amount = |id| (id, world.percent(60).then(|| world.amount(12)));
                Extent::Legs(named.into_iter().map(with_amount).collect())
            }
            _ => Extent::Shared(world.amount(25)),
        }
    }
}

/// There are so few payees that two legs often share one.
fn split(world: &World) -> Ask {
    let from = world.pick(&ORDINARY).unwrap();
    let others = Vec::from_iter(ORDINARY.into_iter().filter(|account| *account != from));
    let payee = || -> AccountId {
        let unusual = world.pick(&[FULL, FULL, LATE, IN_EUROS]).filter(|_| world.percent(10));
        unusual.or(world.pick(&others)).unwrap()
    };
    let legs = (0..world.number(2..=4)).map(|_| (payee(), world.amount(20))).collect();
    Ask::Split { from, legs, overdraw: world.percent(25) }
}
