//! At the end, the tables must hold just what the model does.

use serde::Deserialize;
use serde_json::{Value, json};

use super::model::{Account, Model};
use super::plans;
use super::promise::{Judgement, Promise};
use crate::simulation::history::{History, Record, SUBSCRIBERS};

pub(crate) struct Tables {
    pub(crate) accounts: Vec<Value>,
    pub(crate) payments: Vec<Value>,
    pub(crate) parked: Vec<Value>,
}

pub(super) fn check(history: &History, model: &Model<'_>, tables: &Tables) -> Judgement {
    let counts = (tables.accounts.len(), tables.payments.len());
    Promise::Atomic.demands(counts == (model.accounts.len(), model.records.len()), || {
        format!("the tables hold {counts:?} accounts and records, which is not what was written")
    })?;
    for item in &tables.accounts {
        let due = model.accounts.get(item["id"].as_str().unwrap());
        let differs = || format!("the records add up to {due:?}, and the table has {item}");
        let due = due.ok_or_else(|| Promise::Atomic.broken(differs()))?;
        if SUBSCRIBERS.iter().any(|id| item["id"] == *id) {
            Promise::Atomic.demands(shows_account(item, due), differs)?;
            plans::check_row(history, item)?;
            continue;
        }
        Promise::Atomic.demands(shows_account(item, due) && derives_rightly(item, due), differs)?;
        Promise::AccountedFor.demands(stores_grants(item, due), differs)?;
        let is_swept = due.purse.grants.listed().all(|grant| match due.purse.allowance_of(grant) {
            Some(allowance) => allowance.schedule.is_some() && grant.usable(0) == grant.balance,
            None => grant.expires_at.is_none(),
        });
        Promise::NeverStuck.demands(is_swept, || format!("a grant never expired: {item}"))?;
    }

    let written = |stored: &Value| {
        let stored = Record::deserialize(stored).ok()?;
        model.records.iter().copied().find(|record| **record == stored)
    };
    for item in &tables.payments {
        let in_step = written(&item["entry"]).is_some_and(|record| {
            let grant = model
                .accounts
                .get(record.account())
                .and_then(|it| it.purse.grants.find(&record.id));
            let refunded = grant.map_or(model.refunded(record), |grant| grant.counted);
            let expired = item["amount_expired"].as_i64().unwrap_or_default();
            item["status"] == model.status(record)
                && (item["amount_refunded"] == refunded || record.is_of_a_subscriber())
                && expired == model.total_of("expiration", record)
        });
        Promise::Atomic.demands(in_step, || format!("a record or its children changed: {item}"))?;
        Promise::NeverStuck
            .demands(item["status"] != "held", || format!("a hold never expired: {item}"))?;
    }
    Promise::NeverStuck
        .demands(tables.parked.is_empty(), || format!("still parked: {:?}", tables.parked))
}

/// What a store works out from an account, and keeps beside it.
fn derives_rightly(item: &Value, account: &Account<'_>) -> bool {
    let unheld = account.balance - account.held;
    let is_plain = !account.frozen
        && account.low_balance.is_none()
        && !account.budgets.counts_the_whole()
        && account.purse.allowances.is_empty()
        && account.purse.grants.listed().next().is_none();
    // PostgreSQL's sum knows no time, so it counts expired credit until the sweep comes.
    item.get("available").is_none_or(|sum| *sum == unheld + account.overdraft_limit)
        && item["details"]["overage"].as_i64().unwrap_or(0) == account.purse.overage
        && item.get("plain_funds").is_none_or(|sum| is_plain && *sum == unheld)
}

fn stores_grants(item: &Value, account: &Account<'_>) -> bool {
    let stored = item["grants"].as_array().into_iter().flatten().map(|it| {
        json!([
            it["id"],
            it["rules"]["priority"],
            it["rules"]["expires_at"],
            it["unheld"],
            it["held"]
        ])
    });
    let due = account.purse.grants.listed();
    stored.eq(due.map(|it| json!([it.id, it.priority, it.expires_at, it.unheld(), it.held])))
}

/// The fields that are alike in an item and in a reply.
pub(super) fn shows_account(shown: &Value, account: &Account<'_>) -> bool {
    shown["balance"] == account.balance
        && shown["held"] == account.held
        && shown["overdraft_limit"] == account.overdraft_limit
        && shown["low_balance"].as_i64() == account.low_balance
        && shown["frozen"] == account.frozen
        && shown["metadata"]["serial"].as_str() == account.serial
}
