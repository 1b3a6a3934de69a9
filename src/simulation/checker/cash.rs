//! Credit is not cash. Both demands go by the records alone, and by no rule of where a unit goes.

use std::collections::BTreeMap;

use super::promise::{Judgement, Promise};
use crate::simulation::history::{History, Record, Write};

#[derive(Debug, Default)]
struct Sums {
    balance: i64,
    cash: i64,
    /// All cash that came in, less all that went out other than as spending.
    net_cash: i64,
}

pub(crate) fn check_cash(history: &History) -> Judgement {
    let mut accounts = BTreeMap::<_, Sums>::new();
    // For each grant, and each return of one: the grant's deposit.
    let mut grant_of = BTreeMap::<&str, &Record>::new();
    let mut returned = BTreeMap::<&str, (&Record, i64)>::new();
    let records = history.writes.iter().flat_map(Write::records);
    for record in records.filter(|record| record.is_posted()) {
        let change = record.movement.balance_change;
        let grant = record.parent.as_deref().and_then(|parent| grant_of.get(parent)).copied();
        let is_cash = match &*record.kind {
            "deposit" => record.details.grant.is_none(),
            "adjustment" => change > 0,
            "provider_refund" | "chargeback" | "reversal" => grant.is_none(),
            kind => {
                kind == "opening" || kind.starts_with("transfer") || kind.starts_with("withdrawal")
            }
        };
        if record.details.grant.is_some() {
            grant_of.insert(&record.id, record);
        } else if let Some(grant) = grant.filter(|_| record.kind != "expiration") {
            grant_of.insert(&record.id, grant);
            let (_, total) = returned.entry(&grant.id).or_insert((grant, 0));
            *total += if record.is_return() { record.share() } else { -record.share() };
        }
        let of_grants: i64 = record.details.grant_changes.iter().map(|it| it.balance_change).sum();
        let sums = accounts.entry(record.account()).or_default();
        sums.balance += change;
        sums.cash += change - of_grants;
        sums.net_cash += if is_cash { change } else { 0 };
        Promise::NotCash.demands(sums.cash <= sums.net_cash, || {
            format!("after {record}, there is more cash than came in: {sums:?}")
        })?;
    }
    let beyond = returned.values().filter(|(grant, total)| *total > grant.movement.amount);
    let overreturned = Vec::from_iter(beyond.map(|(grant, _)| grant.account()));

    let Some(id) = history.wound_up.filter(|id| !overreturned.contains(id)) else { return Ok(()) };
    let sums = &accounts[id];
    Promise::NotCash.demands(sums.balance == sums.net_cash, || {
        format!("{id} is wound up, and its balance is not its net cash: {sums:?}")
    })
}
