//! A wire between the SDK and the engine that records calls and plays scripted faults.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::dynamodb::fresh_engine;
use crate::store::Store;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};

pub(crate) const COMMIT: &str = "TransactWriteItems";

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    LoseRequest,
    /// The call takes effect.
    LoseReply,
    /// The call lands after this long, even if its sender has given up.
    Delay(Duration),
    /// The call never reaches the engine, and gets this.
    Answer(Reply),
}

impl Fault {
    /// An error in DynamoDB's format, such as `ThrottlingException`.
    pub(crate) fn error(status: u16, name: &str) -> Self {
        let kind = format!("com.amazonaws.dynamodb.v20120810#{name}");
        let body = json!({"__type": kind, "message": "injected"}).to_string();
        Self::Answer(Reply { status, body })
    }
}

struct Rule {
    operation: &'static str,
    /// Only calls whose body holds this are struck.
    text: &'static str,
    times: usize,
    fault: Fault,
}

pub(crate) struct Tap {
    pub(crate) engine: Engine,
    rules: Mutex<Vec<Rule>>,
    locked: Mutex<Option<&'static str>>,
    calls: Mutex<Vec<Call>>,
}

impl Tap {
    pub(crate) async fn new() -> Arc<Self> {
        let engine = fresh_engine().await;
        Arc::new(Self {
            engine,
            rules: Mutex::default(),
            locked: Mutex::default(),
            calls: Mutex::default(),
        })
    }

    pub(crate) fn store(self: &Arc<Self>) -> Arc<dyn Store> {
        Arc::new(store_over(self.clone(), &TablePrefix::default()))
    }

    /// Strikes the next call of this operation. Rules apply in the order given.
    pub(crate) fn once(&self, operation: &'static str, fault: Fault) {
        self.rules.lock().unwrap().push(Rule { operation, text: "", times: 1, fault });
    }

    /// Strikes every call of this operation, or of any for `"*"`, until [`Self::heal`].
    pub(crate) fn always(&self, operation: &'static str, fault: Fault) {
        self.always_with(operation, "", fault);
    }

    /// The same, for the calls whose body holds this text.
    pub(crate) fn always_with(&self, operation: &'static str, text: &'static str, fault: Fault) {
        self.rules.lock().unwrap().push(Rule { operation, text, times: usize::MAX, fault });
    }

    /// Cancels every transaction on the account, as if another process had it, until [`Self::heal`].
    pub(crate) fn lock_account(&self, id: &'static str) {
        *self.locked.lock().unwrap() = Some(id);
    }

    pub(crate) fn heal(&self) {
        *self.locked.lock().unwrap() = None;
        self.rules.lock().unwrap().clear();
    }

    /// The calls since the last look.
    pub(crate) fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    pub(crate) fn take_operations(&self) -> Vec<String> {
        self.take_calls().into_iter().map(|call| call.operation).collect()
    }

    /// Calls the engine behind the store's back, as an operator's console would.
    pub(crate) fn direct(&self, operation: &str, body: Value) -> Value {
        let call = Call { operation: operation.to_owned(), body: body.to_string().into_bytes() };
        let reply = self.engine.answer(&call);
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    /// Every item of the table with this suffix, in DynamoDB's JSON.
    pub(crate) fn items(&self, table: &str) -> Vec<Value> {
        let reply = self.direct("Scan", json!({"TableName": format!("payonce-{table}")}));
        reply["Items"].as_array().unwrap().clone()
    }

    pub(crate) fn put(&self, table: &str, item: &Value) {
        self.direct("PutItem", json!({"TableName": format!("payonce-{table}"), "Item": item}));
    }

    /// Empties the idempotency table, as its TTL does in time.
    pub(crate) fn forget_keys(&self) {
        for row in self.items("idempotency") {
            let key = json!({"id": row["id"]});
            self.direct("DeleteItem", json!({"TableName": "payonce-idempotency", "Key": key}));
        }
    }

    fn conflict_for(&self, call: &Call) -> Option<Fault> {
        let locked = (*self.locked.lock().unwrap())?;
        let body: Value = serde_json::from_slice(&call.body).unwrap();
        let reasons = Vec::from_iter(body["TransactItems"].as_array()?.iter().map(|action| {
            let write = action.as_object().unwrap().values().next().unwrap();
            let is_locked = ["Key", "Item"].iter().any(|part| write[part]["id"]["S"] == locked);
            json!({"Code": if is_locked { "TransactionConflict" } else { "None" }})
        }));
        reasons.iter().find(|reason| reason["Code"] != "None")?;
        let kind = "com.amazonaws.dynamodb.v20120810#TransactionCanceledException";
        let body = json!({"__type": kind, "CancellationReasons": reasons}).to_string();
        Some(Fault::Answer(Reply { status: 400, body }))
    }

    fn fault_for(&self, call: &Call) -> Option<Fault> {
        let mut rules = self.rules.lock().unwrap();
        let strikes = |rule: &&mut Rule| {
            [call.operation.as_str(), "*"].contains(&rule.operation)
                && (rule.text.is_empty() || String::from_utf8_lossy(&call.body).contains(rule.text))
        };
        let rule = rules.iter_mut().filter(|rule| rule.times > 0).find(strikes)?;
        rule.times -= 1;
        Some(rule.fault.clone())
    }
}

#[async_trait]
impl Wire for Tap {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        self.calls.lock().unwrap().push(call.clone());
        // Lets other requests run between two calls, as a network would.
        tokio::task::yield_now().await;
        match self.conflict_for(&call).or_else(|| self.fault_for(&call)) {
            None => Ok(self.engine.answer(&call)),
            Some(Fault::LoseRequest) => Err(Lost),
            Some(Fault::LoseReply) => {
                self.engine.answer(&call);
                Err(Lost)
            }
            Some(Fault::Delay(delay)) => {
                let engine = self.engine.clone();
                let in_flight = tokio::spawn(async move {
                    tokio::time::sleep(delay).await;
                    engine.answer(&call)
                });
                in_flight.await.map_err(|_| Lost)
            }
            Some(Fault::Answer(reply)) => Ok(reply),
        }
    }
}
