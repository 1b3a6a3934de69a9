//! Grants, through the API.

mod cash;
mod cost;
mod expiry;
mod races;
mod requests;
mod spending;
mod streams;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::jobs::sweep::sweep;
use crate::testing::{API_KEY, Answer, Tap, TestApp, TestClock, usd};

const HOUR: Duration = Duration::from_secs(3_600);

/// The account that these tests use. Each request through it has a new key.
struct Alice {
    app: TestApp,
}

fn granting(amount: i64, grant: Value) -> Value {
    let mut body = usd("alice", amount);
    body["grant"] = grant;
    body
}

/// A server that shares only the tables, and so remembers no grants yet.
fn another_process(tap: &Arc<Tap>) -> TestApp {
    let start = "2026-12-25T09:30:00Z".parse().unwrap();
    TestApp::new(tap.store(), Arc::new(TestClock::new(start, 2)), &json!({"api_key": API_KEY}))
}

impl Alice {
    async fn with(app: TestApp, cash: i64) -> Self {
        app.fund("alice", cash).await;
        Self { app }
    }

    async fn post(&self, path: &str, body: Value) -> Answer {
        self.app.settle(path, &self.app.service.new_request_id("key"), body).await
    }

    /// Returns the id of the record.
    async fn succeeds(&self, path: &str, body: Value) -> String {
        self.post(path, body).await.expect(201).id().to_owned()
    }

    async fn grant(&self, amount: i64, grant: Value) -> String {
        self.succeeds("/api/deposits", granting(amount, grant)).await
    }

    async fn grant_for_an_hour(&self, amount: i64) -> String {
        self.grant(amount, json!({"expires_in": HOUR.as_secs()})).await
    }

    async fn pay(&self, amount: i64) -> Answer {
        self.post("/api/payments", usd("alice", amount)).await
    }

    async fn hold(&self, amount: i64) -> String {
        self.succeeds("/api/holds", usd("alice", amount)).await
    }

    async fn refund(&self, payment: &Answer, body: Value) -> Answer {
        self.post(&format!("/api/payments/{}/refunds", payment.id()), body).await.expect(201)
    }

    async fn end(&self, grant: &str) -> Answer {
        self.post(&format!("/api/deposits/{grant}/expire"), json!({})).await
    }

    async fn sweep(&self) {
        assert_eq!(sweep(&self.app.service).await.errors, 0);
    }

    /// Its balance, what is held and what is available.
    async fn sums(&self) -> [i64; 3] {
        let account = self.app.account("alice").await;
        ["balance", "held", "available"].map(|sum| account[sum].as_i64().unwrap())
    }

    /// The id, balance and held sum of each grant, in spending order.
    async fn grants(&self) -> Value {
        rows(&self.app.account("alice").await["grants"], ["id", "balance", "held"])
    }

    /// What is in no grant.
    async fn cash(&self) -> i64 {
        let account = self.app.account("alice").await;
        let granted =
            account["grants"].as_array().unwrap().iter().map(|it| it["balance"].as_i64().unwrap());
        account["balance"].as_i64().unwrap() - granted.sum::<i64>()
    }

    async fn amount_expired(&self, grant: &str) -> i64 {
        let deposit = self.app.get(&format!("/api/payments/{grant}")).await.expect(200);
        deposit.body["amount_expired"].as_i64().unwrap()
    }

    async fn expect_clean_audit(&self) {
        self.app.expect_clean_audit().await;
    }
}

fn changes(record: &Answer) -> Value {
    rows(&record.body["grant_changes"], ["id", "balance_change", "held_change"])
}

fn rows(list: &Value, fields: [&str; 3]) -> Value {
    list.as_array().unwrap().iter().map(|item| json!(fields.map(|name| &item[name]))).collect()
}
