//! Spending limits, through the API.

mod audit;
mod cost;
mod counting;
mod declines;
mod requests;
mod windows;

use std::time::Duration;

use serde_json::{Value, json};

use crate::clock::{Clock, Timestamp};
use crate::testing::{API_KEY, Answer, TestApp, usd};

const DAY: Duration = Duration::from_secs(86_400);
const MEMBER: &str = "member:7";

/// The account `org`, with 10,000. Each request through it has a new key.
struct Org(TestApp);

fn by(spenders: &[&str], amount: i64) -> Value {
    json!({"account": "org", "amount": amount, "currency": "USD", "spenders": spenders})
}

fn path_of(spender: &str) -> String {
    format!("/api/accounts/org/limits/{spender}")
}

impl Org {
    async fn new(app: &TestApp) -> Self {
        app.fund("org", 10_000).await;
        Self(app.clone())
    }

    async fn limiting(app: &TestApp, spender: &str, limits: Value) -> Self {
        let org = Self::new(app).await;
        org.limit(spender, limits).await;
        org
    }

    /// One that remembers nothing of this one's rows.
    fn other_process(&self) -> Self {
        let (store, clock) = (self.0.protocol.store.clone(), self.0.clock.clone());
        Self(TestApp::new(store, clock, &json!({"api_key": API_KEY})))
    }

    async fn put(&self, spender: &str, limits: Value) -> Answer {
        self.0.call("PUT", &path_of(spender), &[], limits.to_string()).await
    }

    async fn limit(&self, spender: &str, limits: Value) -> Value {
        self.put(spender, limits).await.expect(200).body
    }

    async fn post(&self, path: &str, body: Value) -> Answer {
        self.0.settle(path, &self.0.service.new_request_id("key"), body).await
    }

    async fn pay(&self, spenders: &[&str], amount: i64) -> Answer {
        self.post("/api/payments", by(spenders, amount)).await
    }

    async fn hold(&self, spenders: &[&str], amount: i64) -> Answer {
        self.post("/api/holds", by(spenders, amount)).await
    }

    /// `step` is `capture`, `extend` or `release`.
    async fn on(&self, hold: &Answer, step: &str, body: Value) -> Answer {
        self.post(&format!("/api/holds/{}/{step}", hold.id()), body).await
    }

    async fn refund(&self, payment: &Answer, amount: i64) -> Answer {
        let path = format!("/api/payments/{}/refunds", payment.id());
        self.post(&path, json!({"amount": amount})).await.expect(201)
    }

    async fn shown(&self, spender: &str) -> Value {
        self.0.get(&path_of(spender)).await.expect(200).body
    }

    /// What is held, and then what is spent in the day, the week, the month and in total.
    async fn used(&self, spender: &str) -> [i64; 5] {
        let shown = self.shown(spender).await;
        ["/held", "/day/spent", "/week/spent", "/month/spent", "/total/spent"]
            .map(|pointer| shown.pointer(pointer).unwrap().as_i64().unwrap())
    }

    async fn events(&self) -> Vec<Value> {
        self.0.list("/api/events?type=limit.reached").await
    }

    fn wait(&self, days: u32) {
        self.0.clock.advance(days * DAY);
    }

    fn wait_until(&self, time: &str) {
        let time: Timestamp = format!("{time}Z").parse().unwrap();
        self.0.clock.advance(time.since(self.0.clock.now()));
    }

    /// By a read, by what a payment can take, and by the books.
    async fn expect_left_today(&self, spender: &str, remaining: i64) {
        assert_eq!(self.shown(spender).await["day"]["remaining"], remaining);
        let spenders: &[_] = if spender == "account" { &[] } else { &[spender] };
        let declined =
            self.pay(spenders, remaining + 1).await.expect_problem(402, "limit_exceeded");
        assert_eq!(declined.body["limit"]["remaining"], remaining);
        self.0.expect_clean_audit().await;
    }
}
