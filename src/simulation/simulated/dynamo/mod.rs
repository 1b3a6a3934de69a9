//! The engine, made to behave as DynamoDB does: transactions take time and conflict, and indexes
//! lag. It also writes into the history whatever takes effect.

mod action;
mod guard;
mod index;
mod partition;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::time::sleep;

use self::action::{Action, plain};
pub(super) use self::action::{announces_a_crossing, outcome_in};
pub(crate) use self::guard::Guard;
use self::index::Indexes;
use self::partition::Partitions;
use crate::simulation::history::{Exchange, Fault, Write, allowances_in, short};
use crate::simulation::world::{Table, World};
use crate::store::embedded::{Call, Engine, Reply};
use crate::testing::dynamodb::fresh_engine;
use crate::testing::{COMMIT, billed};

pub(crate) struct Dynamo {
    world: Arc<World>,
    engine: Engine,
    removed: Option<Guard>,
    /// The items that running transactions hold.
    locked: Mutex<BTreeSet<(Table, String)>>,
    /// The ids of the claims' rows.
    claims: Mutex<BTreeSet<String>>,
    /// The ids of each account's allowances.
    allowances: Mutex<BTreeMap<String, Vec<String>>>,
    indexes: Mutex<Indexes>,
    partitions: Mutex<Partitions>,
    /// What the calls have cost. Working that out is slow, so `None` leaves it out.
    pub(crate) write_units: Mutex<Option<usize>>,
}

pub(super) fn error(status: u16, name: &str) -> Reply {
    Reply { status, body: error_body(name).to_string() }
}

fn error_body(name: &str) -> Value {
    json!({"__type": format!("com.amazonaws.dynamodb.v20120810#{name}"), "message": "simulated"})
}

fn parse(reply: &Reply) -> Value {
    serde_json::from_str(&reply.body).unwrap()
}

impl Dynamo {
    pub(crate) async fn new(world: Arc<World>, removed: Option<Guard>) -> Arc<Self> {
        let (locked, claims, allowances, indexes, partitions, write_units) = Default::default();
        Arc::new(Self {
            world,
            engine: fresh_engine().await,
            removed,
            locked,
            claims,
            allowances,
            indexes,
            partitions,
            write_units,
        })
    }

    pub(super) async fn execute(&self, mut call: Call) -> Reply {
        let mut body: Value = serde_json::from_slice(&call.body).unwrap();
        if let Some(guard) = self.removed {
            guard.remove_from(&call.operation, &mut body);
            call.body = body.to_string().into_bytes();
        }
        let actions = Action::all_in(&call.operation, &body);
        if call.operation == COMMIT {
            return self.transact(&call, &body, &actions).await;
        }
        if body["IndexName"].is_string() && self.world.is_stormy() {
            return self.indexes.lock().unwrap().query(&body, &self.world);
        }
        if let Some(action) = actions.iter().find(|action| self.is_locked(action)) {
            self.world.struck(Fault::TransactionConflict, short(action.id()));
            return error(400, "TransactionConflictException");
        }
        self.as_one_call(|| self.apply(&call, &actions))
    }

    /// Refuses the call as a whole, or a transaction by one of its actions.
    pub(super) fn throttle(&self, call: &Call, target: &str) -> Reply {
        let world = &self.world;
        if call.operation != COMMIT || world.percent(30) {
            world.struck(Fault::Throttled, target);
            let names = ["ThrottlingException", "ProvisionedThroughputExceededException"];
            return error(400, world.pick(&names).unwrap());
        }
        world.struck(Fault::ThrottledAction, target);
        let body: Value = serde_json::from_slice(&call.body).unwrap();
        let throttled = world.number(..Action::all_in(COMMIT, &body).len() as u64);
        let code = world.pick(&["ThrottlingError", "ProvisionedThroughputExceeded"]).unwrap();
        self.cancel(&body, code, |index| index as u64 == throttled)
    }

    /// Deletes the claim on the key that the call is about, or else any other.
    pub(super) fn lose_a_claim(&self, call: &Call) {
        let body: Value = serde_json::from_slice(&call.body).unwrap();
        let actions = Action::all_in(&call.operation, &body);
        let claims: Vec<_> = self.claims.lock().unwrap().iter().cloned().collect();
        let own = claims.iter().find(|row| actions.first().is_some_and(|first| first.id() == *row));
        let Some(row) = own.cloned().or_else(|| self.world.pick(&claims)) else { return };
        let key = json!({"TableName": Table::Idempotency.name(), "Key": {"id": {"S": row}}});
        assert_eq!(self.direct("DeleteItem", &key).status, 200);
        self.world.struck(Fault::RowVanished, short(&row));
        self.claims.lock().unwrap().remove(&row);
        self.world.enter_write(Write::Vanished { row });
    }

    /// Every item, as plain JSON.
    pub(crate) fn scan(&self, table: Table) -> Vec<Value> {
        let page = parse(&self.direct("Scan", &json!({"TableName": table.name()})));
        assert!(page["LastEvaluatedKey"].is_null(), "{table:?} has outgrown one page");
        page["Items"].as_array().unwrap().iter().map(plain).collect()
    }

    pub(crate) fn snapshot(&self) -> Engine {
        self.engine.snapshot().unwrap()
    }

    async fn transact(&self, call: &Call, body: &Value, actions: &[Action<'_>]) -> Reply {
        if let Some(held) = actions.iter().find(|action| self.is_locked(action)) {
            self.world.struck(Fault::TransactionConflict, short(held.id()));
            let conflicts = |index: usize| self.is_locked(&actions[index]);
            return self.bill(call, || self.cancel(body, "TransactionConflict", conflicts));
        }
        if let Some(rate) = self.world.weather.index_rate
            && !self.partitions.lock().unwrap().take(actions, rate)
        {
            self.world.struck(Fault::ThrottledAction, "a full partition of the index");
            let is_indexed = |index: usize| actions[index].table == Table::Payments;
            return self.cancel(body, "ThrottlingError", is_indexed);
        }
        self.locked.lock().unwrap().extend(actions.iter().map(Action::item));
        sleep(self.world.millis(self.world.weather.transaction_ms.clone())).await;
        for action in actions {
            self.locked.lock().unwrap().remove(&action.item());
        }
        let first_event = actions.iter().position(|action| action.table == Table::Events);
        match (self.removed, first_event) {
            (Some(Guard::Atomicity), _) => {
                self.as_one_call(|| self.apply_one_by_one(body, actions))
            }
            (Some(Guard::EventInCommit), Some(first_event)) => {
                let apply = |part| self.as_one_call(|| self.apply_part(body, actions, part));
                let reply = apply(0..first_event);
                if reply.status == 200 { apply(first_event..actions.len()) } else { reply }
            }
            _ => self.as_one_call(|| self.apply(call, actions)),
        }
    }

    /// Tells the checker which writes landed together.
    fn as_one_call(&self, apply: impl FnOnce() -> Reply) -> Reply {
        let first = self.world.history().writes.len();
        let (reply, mut history) = (apply(), self.world.history());
        let writes = first..history.writes.len();
        history.calls.extend(Some(writes).filter(|writes| !writes.is_empty()));
        reply
    }

    /// What a store without transactions would do: it stops at a failure, and undoes nothing.
    fn apply_one_by_one(&self, body: &Value, actions: &[Action<'_>]) -> Reply {
        let mut replies = (0..actions.len()).map(|at| self.apply_part(body, actions, at..at + 1));
        replies
            .find(|reply| reply.status != 200)
            .unwrap_or(Reply { status: 200, body: "{}".into() })
    }

    /// Applies some of a transaction's actions, and answers as if for all of them.
    fn apply_part(&self, body: &Value, actions: &[Action<'_>], part: Range<usize>) -> Reply {
        let items = &body["TransactItems"].as_array().unwrap()[part.clone()];
        let alone = call(COMMIT, &json!({"TransactItems": items}));
        let reply = self.apply(&alone, &actions[part.clone()]);
        if reply.status == 200 {
            return reply;
        }
        let mut reasons = vec![json!({"Code": "None"}); actions.len()];
        reasons[part].clone_from_slice(parse(&reply)["CancellationReasons"].as_array().unwrap());
        cancellation(reasons)
    }

    /// Gives `code` as the reason of some actions. The others may report a failed condition, or
    /// `None` whether or not their condition holds.
    fn cancel(&self, body: &Value, code: &str, applies: impl Fn(usize) -> bool) -> Reply {
        let mut reasons = vec![json!({"Code": "None"}); Action::all_in(COMMIT, body).len()];
        if self.world.is_stormy() && self.world.percent(60) {
            // One more action, which always fails, makes the engine judge without writing.
            let mut trial = body.clone();
            trial["TransactItems"].as_array_mut().unwrap().push(json!({"ConditionCheck": {
                "TableName": Table::Accounts.name(),
                "Key": {"id": {"S": "-"}},
                "ConditionExpression": "attribute_exists(id)",
            }}));
            let judged = parse(&self.direct(COMMIT, &trial));
            reasons = judged["CancellationReasons"].as_array().unwrap()[..reasons.len()].to_vec();
        }
        for index in (0..reasons.len()).filter(|index| applies(*index)) {
            reasons[index] = json!({"Code": code});
        }
        if reasons.iter().any(|reason| reason["Code"] == "ConditionalCheckFailed") {
            self.world.struck(Fault::BusyBesideFailedCondition, code);
        }
        cancellation(reasons)
    }

    fn apply(&self, call: &Call, actions: &[Action<'_>]) -> Reply {
        let reply = self.bill(call, || self.engine.answer(call));
        if reply.status == 200 {
            actions.iter().for_each(|action| self.follow(action));
            let writes =
                action::writes(actions, self.changed_lists(actions), self.world.true_time());
            self.count_late_commit(&writes);
            writes.into_iter().for_each(|write| self.world.enter_write(write));
        }
        reply
    }

    fn bill(&self, call: &Call, answer: impl FnOnce() -> Reply) -> Reply {
        let Some(total) = &mut *self.write_units.lock().unwrap() else { return answer() };
        let (reply, units) = billed(&self.engine, call, answer);
        *total += units;
        reply
    }

    /// Keeps the list of claims and the indexes in step with a write that has landed.
    fn follow(&self, action: &Action<'_>) {
        match (action.table, action.put_item()) {
            // A check, or the shortcut, which changes no key of an index.
            (Table::Accounts | Table::Payments, None) | (Table::SideRows, _) => {}
            (Table::Idempotency, None) => drop(self.claims.lock().unwrap().remove(action.id())),
            (Table::Idempotency, Some(_)) => {
                if !self.claims.lock().unwrap().insert(action.id().to_owned()) {
                    self.world.struck(Fault::Takeover, short(action.id()));
                }
            }
            (table, put) => {
                let item = put.cloned().unwrap_or_else(|| {
                    let key = json!({"TableName": table.name(), "Key": {"id": {"S": action.id()}}});
                    parse(&self.direct("GetItem", &key))["Item"].take()
                });
                let lag = self.world.millis(..=self.world.weather.longest_index_lag_ms);
                self.indexes.lock().unwrap().follow(action.item(), item, lag);
            }
        }
    }

    fn changed_lists(&self, actions: &[Action<'_>]) -> Vec<Write> {
        let mut known = self.allowances.lock().unwrap();
        let has_changed = |write: &Write| {
            matches!(write, Write::Listed { account, allowances, .. }
                if known.insert(account.clone(), allowances.clone()).unwrap_or_default() != *allowances)
        };
        let accounts = actions.iter().filter(|action| action.table == Table::Accounts);
        let lists = accounts.filter_map(Action::put_item).map(|item| allowances_in(&plain(item)));
        lists.filter(has_changed).collect()
    }

    fn count_late_commit(&self, writes: &[Write]) {
        for write in writes {
            let Write::Records(records) = write else { continue };
            let is_answered = |author: &Exchange| author.answer.is_some();
            let is_late = self.world.history().possible_authors(&records[0]).any(is_answered);
            if is_late {
                self.world.struck(Fault::CommitAfterAnswer, short(&records[0].id));
            }
        }
    }

    fn is_locked(&self, action: &Action<'_>) -> bool {
        self.locked.lock().unwrap().contains(&action.item())
    }

    fn direct(&self, operation: &str, body: &Value) -> Reply {
        self.engine.answer(&call(operation, body))
    }
}

fn call(operation: &str, body: &Value) -> Call {
    Call { operation: operation.to_owned(), body: body.to_string().into_bytes() }
}

fn cancellation(reasons: Vec<Value>) -> Reply {
    let mut body = error_body("TransactionCanceledException");
    body["CancellationReasons"] = reasons.into();
    Reply { status: 400, body: body.to_string() }
}
