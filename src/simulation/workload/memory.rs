//! What the clients have sent and been told, which later requests repeat or refer to.

use super::holds::Holds;
use super::splits::Transfers;
use super::thresholds::Balances;
use crate::simulation::history::{AccountId, Answer, Ask, Fact, ORDINARY, Request};
use crate::simulation::world::World;

#[derive(Default)]
pub(super) struct Memory {
    pub(super) serial: u64,
    /// Everything that may be sent again.
    pub(super) repeatable: Vec<Request>,
    /// Provider events that have happened and are still to be sent for the first time.
    pub(super) untold: Vec<Fact>,
    /// The ids of payments and of adjustments.
    pub(super) debits: Vec<String>,
    pub(super) withdrawals: Vec<String>,
    pub(super) holds: Holds,
    pub(super) transfers: Transfers,
    pub(super) balances: Balances,
    /// Grants, and now and then a deposit that is none.
    pub(super) deposits: Vec<String>,
    /// Open holds that are kept for a capture during a freeze, with their accounts.
    pub(super) to_exceed: Vec<(AccountId, String)>,
}

impl Memory {
    pub(super) fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(super) fn remember(&mut self, request: Request) -> Request {
        self.repeatable.push(request.clone());
        request
    }

    pub(super) fn under_new_key(&mut self, ask: Ask) -> Request {
        let key = format!("k{}", self.next_serial());
        self.remember(Request::Keyed { key, ask })
    }

    /// Remembers a record, so that later requests can name it as their parent.
    pub(super) fn learn(&mut self, answer: &Answer, world: &World) {
        let record = answer.record();
        self.transfers.learn(record, world);
        self.balances.learn(answer);
        // Only its account shows the grant of a period.
        let listed = record["grants"].as_array().and_then(|grants| world.pick(grants));
        let listed = listed.filter(|grant| grant["label"].is_string() && world.percent(15));
        self.deposits.extend(listed.map(|grant| grant["id"].as_str().unwrap().to_owned()));
        let account = ORDINARY.into_iter().find(|account| record["account"] == *account);
        let is_new_hold =
            record["status"] == "held" && !answer.replayed && record["cash_only"] == false;
        if let Some(account) = account.filter(|_| is_new_hold && world.percent(25)) {
            return self.to_exceed.push((account, record["id"].as_str().unwrap().to_owned()));
        }
        if answer.replayed || answer.status != 201 && world.percent(70) {
            return;
        }
        let ids = match record["kind"].as_str() {
            Some("debit" | "adjustment") => &mut self.debits,
            Some("withdrawal") => &mut self.withdrawals,
            Some("hold") => return self.holds.learn(record),
            Some("deposit") if record["grant"].is_object() || world.percent(20) => {
                &mut self.deposits
            }
            _ => return,
        };
        ids.push(record["id"].as_str().unwrap().to_owned());
    }
}
