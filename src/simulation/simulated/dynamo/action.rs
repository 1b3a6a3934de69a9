//! Reading the writes out of a call, in DynamoDB's JSON.

use serde_json::Value;

use crate::simulation::history::{Record, Write, in_commit_order};
use crate::simulation::world::Table;
use crate::testing::COMMIT;

pub(super) const IS_ABSENT: &str = "attribute_not_exists(#id)";

impl Table {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Accounts => "payonce-accounts",
            Self::Payments => "payonce-payments",
            Self::Idempotency => "payonce-idempotency",
            Self::Parked => "payonce-parked",
            Self::Events => "payonce-events",
            Self::SideRows => "payonce-side-rows",
        }
    }

    pub(super) fn of(request: &Value) -> Self {
        let all = [
            Self::Accounts,
            Self::Payments,
            Self::Idempotency,
            Self::Parked,
            Self::Events,
            Self::SideRows,
        ];
        all.into_iter().find(|table| request["TableName"] == table.name()).unwrap()
    }
}

/// A put, an update, a delete or a check, alone or in a transaction.
pub(super) struct Action<'a> {
    pub(super) table: Table,
    request: &'a Value,
}

impl<'a> Action<'a> {
    pub(super) fn all_in(operation: &str, body: &'a Value) -> Vec<Self> {
        let action = |request| Self { table: Table::of(request), request };
        match operation {
            "PutItem" | "UpdateItem" | "DeleteItem" => vec![action(body)],
            COMMIT => {
                let wrapped = body["TransactItems"].as_array().unwrap().iter();
                wrapped.flat_map(|one| one.as_object().unwrap().values()).map(action).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn id(&self) -> &'a str {
        self.put_item().unwrap_or(&self.request["Key"])["id"]["S"].as_str().unwrap()
    }

    pub(super) fn item(&self) -> (Table, String) {
        (self.table, self.id().to_owned())
    }

    pub(super) fn put_item(&self) -> Option<&'a Value> {
        self.request.get("Item")
    }

    pub(super) fn value(&self, placeholder: &str) -> &'a Value {
        &self.request["ExpressionAttributeValues"][placeholder]
    }

    /// Whether this update sets or removes the attribute.
    pub(super) fn updates(&self, name: &str) -> bool {
        self.request["UpdateExpression"].as_str().is_some_and(|update| update.contains(name))
    }

    /// The item that this puts where there is none.
    fn new_item(&self) -> Option<&'a Value> {
        let condition = self.request["ConditionExpression"].as_str()?;
        self.put_item().filter(|_| condition.contains(IS_ABSENT))
    }

    /// The new record that this puts, if it puts one.
    pub(super) fn record(&self) -> Option<Record> {
        let item = self.new_item().filter(|_| self.table == Table::Payments)?;
        Some(serde_json::from_value(untyped(&item["entry"])).unwrap())
    }

    /// Whose write to a claim this is.
    pub(super) fn owner(&self) -> &'a str {
        let owner = self.put_item().map_or(self.value(":owner"), |item| &item["owner"]);
        owner["S"].as_str().unwrap()
    }
}

/// The first record that a call puts. In a commit, that is its key's outcome.
pub(in crate::simulation::simulated) fn outcome_in(
    operation: &str,
    body: &Value,
) -> Option<Record> {
    Action::all_in(operation, body).iter().find_map(Action::record)
}

/// Whether the call stores an event that states a balance.
pub(in crate::simulation::simulated) fn announces_a_crossing(
    operation: &str,
    body: &Value,
) -> bool {
    let mut items = Action::all_in(operation, body).into_iter().filter_map(|it| it.put_item());
    items.any(|item| item["event"]["M"]["crossing"].is_object())
}

/// What the checker is told of actions that have landed. It works out balances for itself.
pub(super) fn writes(actions: &[Action<'_>], lists: Vec<Write>, true_time: i64) -> Vec<Write> {
    let text = |value: &Value| value["S"].as_str().unwrap().to_owned();
    let (mut writes, mut records) = (Vec::new(), Vec::<Record>::new());
    for action in actions {
        let id = action.id().to_owned();
        match (action.table, action.new_item()) {
            (Table::Idempotency, item) => {
                let (row, owner) = (id, action.owner().to_owned());
                writes.push(match item {
                    None => Write::Freed { row, owner },
                    Some(_) => Write::Claimed { row, owner },
                });
            }
            (Table::Payments, _) => records.extend(action.record()),
            // The model opens an imported account when it meets its record.
            (Table::Accounts, Some(item)) if actions.len() == 1 => {
                let (currency, low_balance) =
                    (text(&item["currency"]), number(&item["low_balance"]));
                writes.push(Write::Opened { account: id, currency, low_balance });
            }
            _ => {}
        }
    }
    let of_events = actions.iter().filter(|action| action.table == Table::Events);
    let to_events = of_events.map(|action| write_to_event(action, true_time));
    in_commit_order(writes, records, lists.into_iter().chain(to_events))
}

fn write_to_event(action: &Action<'_>, at: i64) -> Write {
    let event = action.id().to_owned();
    if let Some(item) = action.put_item() {
        Write::Announced(serde_json::from_value(untyped(&item["event"])).unwrap())
    } else if action.updates("#dispatch") {
        let deliveries = untyped(action.value(":dispatch"))["deliveries"].take();
        Write::Dispatched { event, deliveries: serde_json::from_value(deliveries).unwrap(), at }
    } else {
        Write::Deleted { event, at }
    }
}

pub(super) fn number(value: &Value) -> Option<i64> {
    value["N"].as_str()?.parse().ok()
}

/// An item without DynamoDB's type tags.
pub(super) fn plain(item: &Value) -> Value {
    let attributes = item.as_object().unwrap().iter();
    Value::Object(attributes.map(|(name, value)| (name.clone(), untyped(value))).collect())
}

fn untyped(value: &Value) -> Value {
    let (tag, inner) = value.as_object().unwrap().iter().next().unwrap();
    match tag.as_str() {
        "M" => plain(inner),
        "L" => inner.as_array().unwrap().iter().map(untyped).collect(),
        "N" => number(value).unwrap().into(),
        "NULL" => Value::Null,
        _ => inner.clone(),
    }
}
