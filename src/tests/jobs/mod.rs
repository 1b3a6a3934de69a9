//! The audit, the import, statements, exports and finding records.

mod audit;
mod busy_audit;
mod grants_audit;
mod import;
mod listings;
mod live_audit;
mod sheet;
mod splits_audit;
mod spreadsheets;

use std::time::Duration;

use serde_json::{Value, json};

use crate::jobs::audit::{AuditReport, audit};
use crate::jobs::sweep::sweep;
use crate::ledger::{KeySpace, RecordId};
use crate::store::embedded::Reply;
use crate::testing::{Fault, Tap, TestApp, usd};

async fn audited(app: &TestApp) -> AuditReport {
    audit(&app.service, &|_| ()).await.unwrap()
}

fn id_of(key: &str) -> RecordId {
    KeySpace::api_default().key(key).record_id()
}

fn transfer(from: &str, to: &str, amount: i64) -> Value {
    json!({"from": from, "to": to, "amount": amount, "currency": "USD"})
}

/// The answer of an index that has caught up with nothing.
fn empty_index() -> Fault {
    Fault::Answer(Reply { status: 200, body: json!({"Items": []}).to_string() })
}

/// Changes one attribute of an item behind the ledger's back. `path` is a JSON pointer.
fn alter(tap: &Tap, table: &str, id: impl ToString, path: &str, value: impl ToString) {
    edit(tap, table, id, |item| *item.pointer_mut(path).unwrap() = value.to_string().into());
}

fn edit(tap: &Tap, table: &str, id: impl ToString, change: impl FnOnce(&mut Value)) {
    let id = id.to_string();
    let mut item = tap.items(table).into_iter().find(|item| item["id"]["S"] == id).unwrap();
    change(&mut item);
    tap.put(table, &item);
}

fn delete(tap: &Tap, table: &str, id: impl ToString) {
    let key = json!({"id": {"S": id.to_string()}});
    tap.direct("DeleteItem", json!({"TableName": format!("payonce-{table}"), "Key": key}));
}

/// 15 records of every kind that the API writes. It leaves alice 71.00 with 4.00 held, bob 5.00
/// and carol 1.00.
async fn use_every_operation(app: &TestApp) {
    app.fund("alice", 10_000).await;
    app.fund("bob", 0).await;
    app.fund("carol", 100).await;
    app.amend("alice", json!({"overdraft_limit": 50})).await.expect(200);
    let act = async |parent: &str, action: &str, key: &str, body: Value| {
        let noun = if action == "refunds" { "payments" } else { "holds" };
        app.settle(&format!("/api/{noun}/{}/{action}", id_of(parent)), key, body).await
    };

    app.settle("/api/payments", "paid", usd("alice", 2_000)).await.expect(201);
    app.settle("/api/payments", "declined", usd("alice", 99_999)).await.expect(402);
    act("paid", "refunds", "refund", json!({"amount": 300})).await.expect(201);
    act("paid", "refunds", "excess", json!({"amount": 1_701})).await.expect(402);
    app.settle("/api/transfers", "sent", transfer("alice", "bob", 500)).await.expect(201);
    for (key, amount, seconds) in [("open", 400, 999), ("taken", 900, 999), ("lapsed", 10, 1)] {
        let mut hold = usd("alice", amount);
        hold["expires_in"] = seconds.into();
        app.settle("/api/holds", key, hold).await.expect(201);
    }
    act("taken", "capture", "capture", json!({"amount": 600})).await.expect(201);
    act("taken", "release", "too-late", json!({})).await.expect(402);
    app.clock.advance(Duration::from_secs(2));
    assert_eq!(sweep(&app.service).await.holds_expired, 1);
    let mut fee = usd("alice", -100);
    fee["description"] = "a fee".into();
    app.settle("/api/adjustments", "fee", fee).await.expect(201);
}
