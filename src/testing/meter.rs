//! A wire that counts calls, and the write units that DynamoDB would bill for them.
//!
//! A write costs a unit for each started kilobyte of its item, doubled in a transaction, and the
//! same again for each index entry that it changes. A write that is refused is billed too.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::COMMIT;
use super::dynamodb::fresh_engine;
use crate::store::Store;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};

/// In DynamoDB's JSON. It is empty if the item does not exist.
type Item = Map<String, Value>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cost {
    pub(crate) calls: usize,
    pub(crate) write_units: usize,
}

pub(crate) struct Meter {
    engine: Engine,
    total: Mutex<Cost>,
}

impl Meter {
    pub(crate) async fn new() -> Arc<Self> {
        Arc::new(Self { engine: fresh_engine().await, total: Mutex::default() })
    }

    pub(crate) fn store(self: &Arc<Self>) -> Arc<dyn Store> {
        Arc::new(store_over(self.clone(), &TablePrefix::default()))
    }

    /// The result of `work`, and the cost of all calls while it ran.
    pub(crate) async fn measure<T>(&self, work: impl Future<Output = T>) -> (T, Cost) {
        *self.total.lock().unwrap() = Cost::default();
        let result = work.await;
        (result, *self.total.lock().unwrap())
    }
}

#[async_trait]
impl Wire for Meter {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        // Lets other requests run between two calls, as a network would.
        tokio::task::yield_now().await;
        // The lock keeps other calls from changing an item between the two looks at it.
        let mut total = self.total.lock().unwrap();
        let (reply, write_units) = billed(&self.engine, &call, || self.engine.answer(&call));
        (total.calls, total.write_units) = (total.calls + 1, total.write_units + write_units);
        Ok(reply)
    }
}

/// The reply that `answer` gives, and the write units of the call.
pub(crate) fn billed(
    engine: &Engine,
    call: &Call,
    answer: impl FnOnce() -> Reply,
) -> (Reply, usize) {
    let body: Value = serde_json::from_slice(&call.body).unwrap();
    let (writes, factor) = match call.operation.as_str() {
        COMMIT => {
            let wrapped = body["TransactItems"].as_array().unwrap().iter();
            (wrapped.flat_map(|one| one.as_object().unwrap().values()).collect(), 2)
        }
        "PutItem" | "UpdateItem" | "DeleteItem" => (vec![&body], 1),
        _ => (Vec::new(), 0),
    };
    let before: Vec<_> = writes.iter().map(|write| item(engine, write)).collect();
    let reply = answer();
    let each = std::iter::zip(writes, &before);
    (reply, each.map(|(write, before)| units_of(engine, write, before, factor)).sum())
}

fn ask(engine: &Engine, operation: &str, body: &Value) -> Value {
    let call = Call { operation: operation.to_owned(), body: body.to_string().into_bytes() };
    let reply = engine.answer(&call);
    assert_eq!(reply.status, 200, "{}", reply.body);
    serde_json::from_str(&reply.body).unwrap()
}

/// The item that this write names, as it is now.
fn item(engine: &Engine, write: &Value) -> Item {
    let named = write.get("Item").unwrap_or(&write["Key"]).as_object().unwrap().clone();
    let key: Item = named.into_iter().filter(|(name, _)| name == "id" || name == "sort").collect();
    let reply = ask(engine, "GetItem", &json!({"TableName": write["TableName"], "Key": key}));
    reply["Item"].as_object().cloned().unwrap_or_default()
}

fn units_of(engine: &Engine, write: &Value, before: &Item, factor: usize) -> usize {
    let after = item(engine, write);
    let sizes = [Some(before), Some(&after), write["Item"].as_object()];
    let largest = sizes.into_iter().flatten().map(kilobytes).fold(1, usize::max);
    // Describing a table takes longer as it grows, so only a write that has changed its item asks.
    if *before == after {
        return largest * factor;
    }
    let table = ask(engine, "DescribeTable", &json!({"TableName": write["TableName"]}));
    let indexes = table["Table"]["GlobalSecondaryIndexes"].as_array().into_iter().flatten();
    largest * factor + indexes.map(|index| index_units(index, before, &after)).sum::<usize>()
}

/// An entry whose keys change is deleted and put again.
fn index_units(index: &Value, before: &Item, after: &Item) -> usize {
    let schema = index["KeySchema"].as_array().unwrap().iter();
    let keys: Vec<_> = schema.map(|key| key["AttributeName"].as_str().unwrap()).collect();
    let projects = |name: &str| match index["Projection"]["ProjectionType"].as_str().unwrap() {
        "ALL" => true,
        "KEYS_ONLY" => name == "id" || keys.contains(&name),
        other => panic!("no cost is known for an index that projects {other}"),
    };
    let [old, new] = [before, after].map(|item| {
        let is_listed = keys.iter().all(|key| item.contains_key(*key));
        item.clone().into_iter().filter(|(name, _)| is_listed && projects(name)).collect::<Item>()
    });
    if old == new {
        0
    } else if keys.iter().all(|key| old.get(*key) == new.get(*key)) {
        kilobytes(&old).max(kilobytes(&new))
    } else {
        kilobytes(&old) + kilobytes(&new)
    }
}

fn kilobytes(item: &Item) -> usize {
    item_bytes(item).div_ceil(1_024)
}

fn item_bytes(item: &Item) -> usize {
    item.iter().map(|(name, value)| name.len() + value_bytes(value)).sum()
}

fn value_bytes(value: &Value) -> usize {
    let (tag, inner) = value.as_object().unwrap().iter().next().unwrap();
    match (tag.as_str(), inner) {
        ("S", Value::String(text)) => text.len(),
        ("N", Value::String(digits)) => digits.len().div_ceil(2) + 1,
        ("M", Value::Object(members)) => 3 + members.len() + item_bytes(members),
        ("L", Value::Array(list)) => 3 + list.len() + list.iter().map(value_bytes).sum::<usize>(),
        ("BOOL" | "NULL", _) => 1,
        _ => panic!("no size is known for {value}"),
    }
}
