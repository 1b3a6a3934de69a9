//! Allowances, through the API.

mod changes;
mod cost;
mod periods;
mod requests;
mod rollover;
mod sweeps;

use std::time::Duration;

use serde_json::{Value, json};

use crate::clock::{Clock, Timestamp};
use crate::jobs::sweep::{SweepReport, sweep};
use crate::testing::{Answer, TestApp, usd};

const DAY: Duration = Duration::from_secs(86_400);

/// An account in USD. Each request through it has a new key.
struct Customer {
    app: TestApp,
    id: String,
}

fn daily(amount: i64, rollover: i64) -> Value {
    json!({"amount": amount, "every": "day", "rollover": rollover})
}

impl Customer {
    async fn new(app: &TestApp, id: &str, cash: i64) -> Self {
        app.fund(id, cash).await;
        Self { app: app.clone(), id: id.to_owned() }
    }

    /// With the allowance `plan`.
    async fn on_plan(app: &TestApp, plan: Value) -> Self {
        let alice = Self::new(app, "alice", 0).await;
        alice.set(plan).await;
        alice
    }

    async fn call(&self, method: &str, name: &str, body: String) -> Answer {
        let path = format!("/api/accounts/{}/allowances/{name}", self.id);
        self.app.call(method, &path, &[], body).await
    }

    /// Gives the account.
    async fn set(&self, plan: Value) -> Value {
        self.call("PUT", "plan", plan.to_string()).await.expect(200).body
    }

    async fn remove(&self) -> Value {
        self.call("DELETE", "plan", String::new()).await.expect(200).body
    }

    async fn post(&self, path: &str, body: Value) -> Answer {
        self.app.settle(path, &self.app.service.new_request_id("key"), body).await
    }

    async fn pay(&self, amount: i64) -> Answer {
        self.post("/api/payments", usd(&self.id, amount)).await
    }

    /// Gives the hold's path.
    async fn hold(&self, amount: i64) -> String {
        let mut body = usd(&self.id, amount);
        body["expires_in"] = (20 * DAY).as_secs().into();
        format!("/api/holds/{}", self.post("/api/holds", body).await.expect(201).id())
    }

    async fn refund(&self, payment: &Answer) {
        self.post(&format!("/api/payments/{}/refunds", payment.id()), json!({})).await.expect(201);
    }

    async fn shown(&self, pointer: &str) -> Value {
        self.app.account(&self.id).await.pointer(pointer).cloned().unwrap_or_default()
    }

    async fn available(&self) -> i64 {
        self.shown("/available").await.as_i64().unwrap()
    }

    /// To the second.
    async fn renews_at(&self) -> String {
        self.shown("/allowances/0/renews_at").await.as_str().unwrap()[..19].to_owned()
    }

    fn wait(&self, days: u32) {
        self.app.clock.advance(days * DAY);
    }

    fn wait_until(&self, time: &str) {
        let time: Timestamp = format!("{time}Z").parse().unwrap();
        self.app.clock.advance(time.since(self.app.clock.now()));
    }

    async fn sweep(&self) -> SweepReport {
        let report = sweep(&self.app.service).await;
        assert_eq!((report.errors, report.unfinished), (0, false));
        report
    }

    async fn records(&self, kind: &str) -> Vec<Value> {
        self.app.list(&format!("/api/payments?account={}&kind={kind}", self.id)).await
    }

    /// By a read, by what a payment can take, and by the books.
    async fn expect_to_have(&self, available: i64) {
        assert_eq!(self.available().await, available);
        self.pay(available + 1).await.expect(402);
        assert_eq!(self.available().await, available);
        self.app.expect_clean_audit().await;
    }
}
