//! How the DynamoDB store reads: consistently, and without trusting what it finds.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{funded, pay};
use crate::clock::Clock;
use crate::ledger::{AccountId, ParkedId, RecordId};
use crate::store::{FORMAT, Parked, StoreError};
use crate::testing::{Tap, TestApp};

const TABLES: [&str; 4] = ["accounts", "payments", "idempotency", "parked"];

/// An item in every table.
struct Fixture {
    app: TestApp,
    tap: std::sync::Arc<Tap>,
    account: AccountId,
    payment: RecordId,
    event: ParkedId,
}

impl Fixture {
    async fn new() -> Self {
        let (app, tap) = funded().await;
        let payment = pay(&app).await.expect(201).id().parse().unwrap();
        let (event, now) = (ParkedId::of(&[b"event"]), app.clock.now());
        let parked = Parked {
            account: None,
            id: event,
            source: "shop".to_owned(),
            reason: "no account".to_owned(),
            event: "{}".to_owned(),
            body: "{}".to_owned(),
            parked_at: now,
            next_try: now,
            tries: 0,
        };
        assert_eq!(app.protocol.store.park(&parked).await, Ok(true));
        Self { app, tap, account: "alice".parse().unwrap(), payment, event }
    }

    fn item(&self, table: &str) -> Value {
        let ids = [self.account.to_string(), self.payment.to_string(), self.event.to_string()];
        let mut items = self.tap.items(table).into_iter();
        items.find(|item| ids.iter().any(|id| item["id"]["S"] == *id)).unwrap()
    }

    /// Reads the table's item by itself and, where the store can, in a list.
    async fn reads(&self, table: &str) -> Vec<Result<(), StoreError>> {
        let store = &self.app.protocol.store;
        match table {
            "accounts" => vec![
                self.app.service.account(&self.account).await.map(drop),
                store.all_accounts(None, 10).await.map(drop),
            ],
            "payments" => vec![
                self.app.service.record(self.payment).await.map(drop),
                store.all_records(None, 10).await.map(drop),
            ],
            "idempotency" => vec![store.claims().unwrap().lease(self.payment).await.map(drop)],
            _ => vec![
                store.parked(self.event).await.map(drop),
                store.all_parked(None, 10).await.map(drop),
            ],
        }
    }

    async fn assert_unreadable(&self, table: &str, item: &Value, saying: &str) {
        self.tap.put(table, item);
        for read in self.reads(table).await {
            let Err(StoreError::Fatal(message)) = read else { panic!("{read:?} for {item}") };
            let id = item["id"]["S"].as_str().unwrap();
            assert!(message.contains(id) && message.contains(saying), "{message}, for {item}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn every_read_of_a_table_is_consistent_on_the_wire() {
    let fixture = Fixture::new().await;
    for table in TABLES {
        assert!(fixture.reads(table).await.iter().all(Result::is_ok));
    }
    fixture.app.amend("alice", json!({"frozen": true})).await.expect(200);
    fixture.app.get("/api/payments?account=alice").await.expect(200);

    let mut seen = BTreeSet::new();
    for call in fixture.tap.take_calls() {
        let body: Value = serde_json::from_slice(&call.body).unwrap();
        if ["GetItem", "Scan", "Query"].contains(&&*call.operation) {
            // DynamoDB refuses a consistent read of an index.
            assert_eq!(body["ConsistentRead"] == true, body["IndexName"].is_null(), "{body}");
            seen.insert((call.operation.clone(), body["TableName"].to_string()));
        }
        for (table, keys) in body["RequestItems"].as_object().into_iter().flatten() {
            assert_eq!(keys["ConsistentRead"], true, "{body}");
            seen.insert((call.operation.clone(), table.clone()));
        }
    }
    assert_eq!(seen.len(), 10, "four gets, two in a batch, three scans and a query: {seen:?}");
}

fn from_the_future(mut item: Value) -> Value {
    item["format"] = json!({"N": (FORMAT + 1).to_string()});
    item
}

#[tokio::test(start_paused = true)]
async fn an_item_of_a_newer_format_says_to_upgrade_whatever_its_shape() {
    let fixture = Fixture::new().await;
    for table in TABLES {
        let item = fixture.item(table);
        for newer in [json!({"id": item["id"]}), item].map(from_the_future) {
            fixture.assert_unreadable(table, &newer, "upgrade payonce").await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_of_a_newer_format_is_never_written() {
    let (app, tap) = funded().await;
    let newer = from_the_future(tap.items("accounts").remove(0));
    tap.put("accounts", &newer);

    for answer in [pay(&app).await, app.amend("alice", json!({"frozen": true})).await] {
        let answer = answer.expect_problem(500, "internal");
        assert!(answer.trail.note.unwrap().contains("upgrade payonce"));
    }

    assert_eq!((tap.items("accounts"), tap.items("idempotency")), (vec![newer], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_damaged_item_is_an_error_that_names_it() {
    let fixture = Fixture::new().await;
    let essentials = [
        &["format", "currency", "balance", "held", "frozen", "posted"][..],
        &["format", "entry", "status", "amount_refunded", "version"],
        &["format"],
        &["format", "next_try", "tries"],
    ];
    let nonsense = [json!({"S": "?"}), json!({"N": "1.5"}), json!({"N": "1e30"}), json!({"L": []})];
    for (table, names) in TABLES.into_iter().zip(essentials) {
        let sound = fixture.item(table);
        for name in names {
            let mut damaged = sound.clone();
            for value in &nonsense {
                damaged[name] = value.clone();
                fixture.assert_unreadable(table, &damaged, "cannot be read").await;
            }
            damaged.as_object_mut().unwrap().remove(*name);
            fixture.assert_unreadable(table, &damaged, "cannot be read").await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_account_or_record_is_a_500_that_moves_and_declines_nothing() {
    for (table, name) in [("accounts", "currency"), ("payments", "entry")] {
        let fixture = Fixture::new().await;
        let (app, tap) = (&fixture.app, &fixture.tap);
        let mut damaged = fixture.item(table);
        damaged[name] = json!({"S": "?"});
        tap.put(table, &damaged);
        let stored = || ["accounts", "payments"].map(|table| tap.items(table));
        let before = stored();
        let key = if table == "accounts" { "order-2" } else { "order-1" };

        let answer = app.pay(key, "alice", 300).await.expect_problem(500, "internal");

        assert!(answer.trail.note.unwrap().contains("cannot be read"));
        assert!(!answer.body.to_string().contains("cannot be read"));
        assert_eq!(stored(), before);
    }
}
