//! What a release stored opens, whole, in this one.
//!
//! Each `format-N` folder holds a ledger from each store as that format wrote it, with the
//! requests that made it and their replies. Once a format is released, its files are never edited.

mod copies;
mod format_1;
mod format_2;
mod format_3;
mod golden;
mod recording;
#[cfg(feature = "postgres")]
mod story;
mod tables;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::webhooks::support::Hook;
use crate::testing::{COMMIT, Fault, Tap, TestApp};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Exchange {
    Call { path: String, key: String, body: Value, status: u16, reply: Value },
    Amendment { account: String, body: Value },
    Setting { path: String, body: Value },
    Delivery { provider: String, event: Value, again: String },
}

/// A recorded ledger, opened by this release a day later.
struct Recorded {
    app: TestApp,
    exchanges: Vec<Exchange>,
}

pub(super) fn fixture(format: u32, name: &str) -> PathBuf {
    format!("{}/src/tests/compatibility/format-{format}/{name}", env!("CARGO_MANIFEST_DIR")).into()
}

fn lines<T: serde::de::DeserializeOwned>(file: &Path) -> Vec<T> {
    let text = std::fs::read_to_string(file).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

async fn tap_holding(folder: &Path) -> Arc<Tap> {
    let tap = Tap::new().await;
    for (table, item) in lines::<(String, Value)>(&folder.join("dynamodb.jsonl")) {
        tap.put(&table, &item);
    }
    tap
}

async fn on_dynamodb(folder: &Path) -> Recorded {
    let app = TestApp::on(tap_holding(folder).await.store());
    Recorded::new(app, &folder.join("dynamodb-requests.jsonl"))
}

#[cfg(feature = "postgres")]
async fn on_postgres(folder: &Path) -> Recorded {
    use crate::testing::postgres::{Schema, store_at};

    let schema = Schema::empty().await;
    schema.sql(&std::fs::read_to_string(folder.join("postgres.sql")).unwrap()).await;
    store_at(&schema.url).apply_schema().await.unwrap();
    Recorded::new(schema.app(), &folder.join("postgres-requests.jsonl"))
}

#[tokio::test(start_paused = true)]
async fn a_dynamodb_ledger_in_format_1_carries_on() {
    format_1::carries_on(on_dynamodb(&fixture(1, "")).await).await;
}

/// An older server changes the account between this one's read and its commit, and raises no version.
#[tokio::test(start_paused = true)]
async fn the_first_write_to_an_earlier_account_overwrites_no_change() {
    for (attribute, value, status) in
        [("frozen", json!({"BOOL": true}), 402), ("balance", json!({"N": "5000"}), 201)]
    {
        let tap = tap_holding(&fixture(2, "")).await;
        let app = TestApp::on(tap.store());
        let is_fay = |item: &Value| item["id"]["S"] == "fay";
        let mut item = tap.items("accounts").into_iter().find(is_fay).unwrap();
        item[attribute] = value;
        // The first commit is the shortcut, whose refusal shows the account.
        tap.once(COMMIT, Fault::Delay(Duration::ZERO));
        tap.once(COMMIT, Fault::Delay(Duration::from_millis(200)));
        let old_server = async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            tap.put("accounts", &item);
        };

        tokio::join!(app.pay("raced", "fay", 1), old_server).0.expect(status);

        let left = item["balance"]["N"].as_str().unwrap().parse::<i64>().unwrap();
        assert_eq!(app.balance("fay").await, left - i64::from(status == 201));
    }
}

#[tokio::test(start_paused = true)]
async fn a_dynamodb_ledger_in_format_2_carries_on() {
    format_2::carries_on(on_dynamodb(&fixture(2, "")).await).await;
}

#[tokio::test(start_paused = true)]
async fn a_dynamodb_ledger_in_format_3_carries_on() {
    format_3::carries_on(on_dynamodb(&fixture(3, "")).await).await;
}

#[cfg(feature = "postgres")]
mod on_postgres {
    use super::{fixture, format_1, format_2, format_3, on_postgres};

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_ledger_in_format_1_carries_on() {
        format_1::carries_on(on_postgres(&fixture(1, "")).await).await;
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_ledger_in_format_2_carries_on() {
        format_2::carries_on(on_postgres(&fixture(2, "")).await).await;
    }

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_ledger_in_format_3_carries_on() {
        format_3::carries_on(on_postgres(&fixture(3, "")).await).await;
    }
}

impl Recorded {
    fn new(app: TestApp, requests: &Path) -> Self {
        app.clock.advance(DAY);
        Self { app, exchanges: lines(requests) }
    }

    /// It has records of just these kinds and statuses, and its requests add none.
    async fn opens_whole(&self, kinds: &str, statuses: &str) {
        let read = async || self.app.protocol.store.all_records(None, 1_000).await.unwrap().items;
        let records = read().await;
        let found: BTreeSet<_> = records.iter().map(|one| one.entry.kind.into_str()).collect();
        assert_eq!(found, kinds.split(' ').collect());
        let found: BTreeSet<_> = records.iter().map(|one| one.progress.status.into_str()).collect();
        assert_eq!(found, statuses.split(' ').collect());
        self.replay().await;
        assert_eq!(read().await, records);
    }

    async fn id_of(&self, key: &str) -> String {
        let found = self.app.list(&format!("/api/payments?idempotency_key={key}")).await;
        found[0]["id"].as_str().unwrap().to_owned()
    }

    async fn replay(&self) {
        let app = &self.app;
        for exchange in &self.exchanges {
            match exchange {
                Exchange::Call { path, key, body, status, reply } => {
                    let again = app.post(path, key, body.clone()).await.expect(*status);
                    assert!(again.is_replay(), "{key}");
                    // Replies may gain fields, and a problem's wording may change.
                    let record = |body: &Value| body.get("payment").unwrap_or(body).clone();
                    let now = record(&again.body);
                    for (field, then) in record(reply).as_object().unwrap() {
                        assert_eq!(now[field], *then, "{key}: {field}");
                    }
                }
                Exchange::Amendment { account, body } => {
                    assert!(
                        app.amend(account, body.clone()).await.expect(200).is_replay(),
                        "{body}"
                    );
                }
                Exchange::Setting { path, body } => {
                    let again = app.call("PUT", path, &[], body.to_string()).await;
                    assert!(again.expect(200).is_replay(), "{path}");
                }
                Exchange::Delivery { provider, event, again } => {
                    Hook::on(app, provider, json!({})).expect(event, again).await;
                }
            }
        }
    }
}
