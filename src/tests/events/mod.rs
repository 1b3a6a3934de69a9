//! Outgoing events: what is announced, and how it is delivered.

mod causes;
mod cost;
mod delivery;
mod refusals;
mod routes;
mod settings;
mod thresholds;
mod top_ups;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::outbox::{DeliveryReport, Outbox, Round};
use crate::settings::Settings;
use crate::testing::{API_KEY, Receiver, TestApp, usd};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);
const DAY: Duration = Duration::from_secs(86_400);

/// Opens an account that has this balance and this threshold, and has had no event.
async fn watched(app: &TestApp, account: &str, balance: i64, low_balance: i64) {
    app.fund(account, balance).await;
    app.amend(account, json!({"low_balance": low_balance})).await.expect(200);
}

/// Oldest first, and without `top_up.due`, which has tests of its own.
async fn events(app: &TestApp) -> Vec<Value> {
    let all = app.list("/api/events?limit=200").await.into_iter().rev();
    all.filter(|event| event["type"] != "top_up.due").collect()
}

async fn types(app: &TestApp) -> Vec<Value> {
    events(app).await.iter().map(|event| event["type"].clone()).collect()
}

/// Makes one `balance.low`, on a new account, and returns its id.
async fn one_event(app: &TestApp, account: &str) -> String {
    watched(app, account, 10, 5).await;
    app.post("/api/withdrawals", account, usd(account, 5)).await.expect(201);
    let listed = app.list(&format!("/api/events?account={account}")).await;
    listed[0]["id"].as_str().unwrap().to_owned()
}

async fn deliveries(app: &TestApp, id: &str) -> Value {
    app.get(&format!("/api/events/{id}")).await.expect(200).body["deliveries"].take()
}

fn parse(destinations: Value) -> Result<Settings, String> {
    let document = json!({"api_key": API_KEY, "destinations": destinations}).to_string();
    Settings::parse(document.as_bytes()).map_err(|invalid| invalid.to_string())
}

/// A process that sends events.
struct Sender {
    receiver: Arc<Receiver>,
    outbox: Outbox,
    settings: Arc<Settings>,
}

impl Sender {
    fn to(app: &TestApp, destinations: &[&str]) -> Self {
        Self::with(
            app,
            destinations.iter().map(|name| (*name, Receiver::destination(name))).collect(),
        )
    }

    fn with(app: &TestApp, destinations: Value) -> Self {
        let receiver = Arc::new(Receiver::default());
        let settings = Arc::new(parse(destinations).unwrap());
        Self { outbox: receiver.outbox(&app.service), receiver, settings }
    }

    async fn start(&self) -> Round {
        let mut round = Round::new(&self.outbox);
        round.start_due(&self.settings).await;
        round
    }

    async fn send(&self) -> DeliveryReport {
        self.start().await.finish().await
    }

    /// The `webhook-id` of each post to this destination since the last look.
    fn ids_at(&self, destination: &str) -> Vec<String> {
        let posts = self.receiver.take(destination);
        posts.iter().map(|post| post.headers["webhook-id"].to_str().unwrap().to_owned()).collect()
    }
}
