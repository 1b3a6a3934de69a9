//! The workload's thresholds, which it sets near the balances so that records cross them.

use std::collections::BTreeMap;

use crate::simulation::history::{AccountId, Answer, Ask, ORDINARY};
use crate::simulation::world::World;

/// What clients believe of the balances. It is often a little out.
#[derive(Default)]
pub(super) struct Balances(BTreeMap<AccountId, i64>);

impl Balances {
    pub(super) fn learn(&mut self, answer: &Answer) {
        let body = &answer.body;
        for account in ORDINARY {
            let balance = self.0.entry(account).or_default();
            if body["id"] == account {
                *balance = body["balance"].as_i64().unwrap();
            } else if body["account"] == account && answer.status == 201 && !answer.replayed {
                *balance += body["balance_change"].as_i64().unwrap();
            }
        }
    }

    /// Within `reach` of the balance and often at the very edge of that, or else 0, or none.
    pub(super) fn threshold(&self, account: AccountId, reach: i64, world: &World) -> Option<i64> {
        let balance = self.0.get(account).copied().unwrap_or_default();
        match world.number(..10) {
            0 => None,
            1 => Some(0),
            2..5 => world.pick(&[balance - reach, balance - 1, balance, balance + reach]),
            _ => Some(balance - reach + world.number(..2 * reach.cast_unsigned()).cast_signed()),
        }
    }
}

/// Operations that move an account's balance down and up again, or one of those beside a hold.
pub(super) fn to_and_fro(
    account: AccountId,
    amount: i64,
    in_batch: bool,
    world: &World,
) -> Vec<Ask> {
    let pay = Ask::pay(account, amount, true);
    let deposit = Ask::Deposit { account, amount };
    if in_batch {
        return vec![pay.clone(), deposit.clone(), deposit, pay];
    }
    if world.percent(35) {
        return vec![world.pick(&[pay, deposit]).unwrap(), small_hold(account)];
    }
    let from = world.pick(&Vec::from_iter(ORDINARY.into_iter().filter(|it| *it != account)));
    let legs = vec![(account, amount / 2), (account, amount - amount / 2)];
    let split = Ask::Split { from: from.unwrap(), legs, overdraw: true };
    vec![pay, split, deposit, Ask::Adjust { account, amount: -amount }]
}

/// A record that leaves the balance as it is.
pub(super) fn small_hold(account: AccountId) -> Ask {
    Ask::Hold { account, amount: 1, seconds: 900, cash_only: false, spenders: Vec::new() }
}
