//! The requests that make the fixtures of the current format. A new format adds to the story, and
//! leaves the accounts of the earlier ones as they are.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Exchange;
use crate::idempotency::{Budget, Outcome};
use crate::inbox::operator::{Operator, dismiss};
use crate::jobs::sweep::sweep;
use crate::ledger::Note;
use crate::ledger::operations::{Opening, Request};
use crate::outbox::Round;
use crate::settings::Settings;
use crate::testing::{API_KEY, Mood, Receiver, TestApp, usd};
use crate::tests::splits::split;
use crate::tests::webhooks::payloads::{instruction, paddle, stripe, with};
use crate::tests::webhooks::support::Hook;

/// Leaves a record of every kind and status, and parked events.
pub(super) struct Story {
    app: TestApp,
    exchanges: Vec<Exchange>,
}

impl Story {
    pub(super) async fn told_to(app: TestApp) -> Vec<Exchange> {
        let mut story = Self { app, exchanges: Vec::new() };
        story.accounts().await;
        story.calls().await;
        story.deliveries().await;
        story.amendments().await;
        story.grants().await;
        story.wider_input().await;
        story.splits().await;
        story.providers().await;
        story.events().await;
        story.exchanges
    }

    async fn accounts(&self) {
        let alice = json!({"id": "alice", "currency": "USD", "overdraft_limit": 50, "metadata": {"tier": "gold"}});
        self.app.open(alice).await.expect(201);
        self.app.open(json!({"id": "meter", "currency": "CREDIT/0"})).await.expect(201);
        let (account, currency) = ("bob".parse().unwrap(), "USD".parse().unwrap());
        let opening = Opening::new(account, currency, "-70".parse().unwrap());
        let request = Request {
            key: opening.key(),
            operation: &opening,
            note: Note::default(),
            created_by: "import",
            request_id: "import",
            max_amount: None,
        };
        let opened = self.app.protocol.settle(&request, Budget::request(), None).await;
        assert!(matches!(opened.outcome, Outcome::Stored(_)));
        self.app.amend("bob", json!({"frozen": true})).await.expect(200);
    }

    async fn calls(&mut self) {
        self.call("/api/deposits", "funded", usd("alice", 10_000)).await;
        let credits = json!({"account": "meter", "amount": 6_000, "currency": "CREDIT/0"});
        self.call("/api/deposits", "credits", credits).await;
        let noted = json!({
            "account": "alice", "amount": 1_000, "currency": "USD",
            "description": "Café ☕", "metadata": {"order": "1042"},
        });
        let paid = self.call("/api/payments", "paid", noted).await;
        self.call(&format!("/api/payments/{paid}/refunds"), "part", json!({"amount": 300})).await;
        self.call("/api/payments", "declined", usd("alice", 99_000)).await;

        self.call("/api/holds", "open", usd("alice", 400)).await;
        self.call("/api/holds", "forgotten", usd("alice", 40)).await;
        let hold = self.call("/api/holds", "captured", usd("alice", 400)).await;
        self.call(&format!("/api/holds/{hold}/capture"), "capture", json!({"amount": 250})).await;
        let hold = self.call("/api/holds", "released", usd("alice", 400)).await;
        self.call(&format!("/api/holds/{hold}/release"), "release", json!({})).await;
        let brief = json!({"account": "alice", "amount": 400, "currency": "USD", "expires_in": 1});
        self.call("/api/holds", "expired", brief).await;
        self.app.clock.advance(Duration::from_secs(1));
        assert_eq!(sweep(&self.app.service).await.holds_expired, 1);

        let moved = json!({"from": "alice", "to": "bob", "amount": 500, "currency": "USD"});
        self.call("/api/transfers", "moved", moved).await;
        let fee =
            json!({"account": "alice", "amount": -70, "currency": "USD", "description": "Fee"});
        self.call("/api/adjustments", "fee", fee).await;
    }

    async fn deliveries(&mut self) {
        for event in [
            stripe::payment("pi_1", Some("alice"), 2_000),
            stripe::refund("re_1", "pi_1", 300, "succeeded"),
            stripe::refund("re_2", "pi_1", 200, "failed"),
            stripe::dispute("dp_1", "pi_1", 700, "withdrawn"),
            stripe::dispute("dp_1", "pi_1", 700, "reinstated"),
        ] {
            self.deliver("stripe", event, "duplicate").await;
        }
        self.deliver("standard", instruction("payment", "invoice-1", "alice", 25), "duplicate")
            .await;

        self.deliver("stripe", stripe::payment("pi_2", None, 800), "duplicate").await;
        let parked = Hook::on(&self.app, "stripe", json!({})).parked().await;
        let why = "Settled by hand".to_owned();
        let root = Operator::new("root", "dismiss");
        dismiss(&self.app.service, parked[0].id, root, why).await.unwrap();

        self.deliver("stripe", stripe::payment("pi_3", Some("carol"), 900), "parked").await;
        self.deliver("stripe", stripe::refund("re_3", "pi_3", 150, "succeeded"), "parked").await;
        self.deliver("standard", instruction("payment", "invoice-2", "nobody", 25), "parked").await;
    }

    async fn amendments(&mut self) {
        self.app.fund("dana", 1_000).await;
        let stolen = json!({
            "frozen": true, "description": "Card reported stolen", "idempotency_key": "ticket-7",
        });
        let replaced = json!({
            "frozen": false, "overdraft_limit": 25, "metadata": {"plan": "gold"},
            "idempotency_key": "ticket-8",
        });
        for body in [stolen, replaced] {
            self.app.amend("dana", body.clone()).await.expect(200);
            self.exchanges.push(Exchange::Amendment { account: "dana".to_owned(), body });
        }
    }

    /// Leaves a grant in each state: used up, partly spent and held, untouched, expired and ended.
    async fn grants(&mut self) {
        self.grant("used-up", 20, json!({"priority": 0})).await;
        let welcome = json!({
            "label": "Café ☕", "priority": 10,
            "expires_at": "2027-01-25T00:00:00Z", "remind_at": "2027-01-20T00:00:00Z",
        });
        self.grant("welcome", 500, welcome).await;
        self.grant("pack", 300, json!({})).await;
        self.call("/api/payments", "paid-from-grants", usd("dana", 120)).await;
        self.call("/api/holds", "held-from-grants", usd("dana", 150)).await;

        self.grant("brief", 50, json!({"expires_in": 1})).await;
        self.app.clock.advance(Duration::from_secs(1));
        assert_eq!(sweep(&self.app.service).await.errors, 0);
        let ended = self.grant("ended", 40, json!({})).await;
        for key in ["end", "end-again"] {
            self.call(&format!("/api/deposits/{ended}/expire"), key, json!({})).await;
        }
        assert_eq!(self.app.balance("dana").await, 1_700);

        let mut early = instruction("deposit", "bonus", "erin", 60);
        early["data"]["grant"] = json!({"label": "bonus", "expires_in": 3_600});
        self.deliver("standard", early, "parked").await;
    }

    async fn grant(&mut self, key: &str, amount: i64, grant: Value) -> String {
        let mut body = usd("dana", amount);
        body["grant"] = grant;
        self.call("/api/deposits", key, body).await
    }

    /// Leaves a threshold, and events that are delivered, being retried and not yet routed.
    async fn events(&mut self) {
        self.app.open(json!({"id": "fay", "currency": "USD", "low_balance": 10})).await.expect(201);
        self.call("/api/deposits", "recovers", usd("fay", 50)).await;

        let destinations = ["app", "broken"].map(|name| (name, Receiver::destination(name)));
        let settings = json!({"api_key": API_KEY, "destinations": Value::from_iter(destinations)});
        let settings = Arc::new(Settings::parse(settings.to_string().as_bytes()).unwrap());
        let receiver = Arc::new(Receiver::default());
        receiver.set("broken", Mood::Refuses);
        let mut round = Round::new(&receiver.outbox(&self.app.service));
        round.start_due(&settings).await;
        assert_eq!(round.finish().await.errors, 0);

        self.call("/api/payments", "runs-low", usd("fay", 45)).await;
    }

    /// An account id and a capture that format 1's requests could not have.
    async fn wider_input(&mut self) {
        self.app.fund("auth0|a+b", 90).await;
        let hold = self.call("/api/holds", "unused", usd("auth0|a+b", 30)).await;
        self.call(&format!("/api/holds/{hold}/capture"), "nothing", json!({"amount": 0})).await;
    }

    /// A split with a refund of every leg, one of a single leg, and one that a payee declines.
    async fn splits(&mut self) {
        for (account, balance) in [("buyer", 500), ("seller", 0), ("fees", 0)] {
            self.app.fund(account, balance).await;
        }
        let mut order = split("buyer", &[("seller", 200), ("seller", 100), ("fees", 30)]);
        order["legs"][0]["description"] = json!("Lamp");
        let refunds =
            format!("/api/transfers/{}/refunds", self.call("/api/transfers", "split", order).await);
        self.call(&refunds, "tenth", json!({"amount": 33})).await;
        self.call(&refunds, "unit", json!({"amount": 1})).await;
        self.call("/api/payments", "payout", usd("seller", 269)).await;
        self.call(&refunds, "paid-out", json!({})).await;
    }

    /// Leaves an expired allowance with a partly reversed dispute, a chargeback that its warning
    /// covers, and an invoice that waits for its payment.
    async fn providers(&mut self) {
        self.app.fund("gil", 0).await;
        let invoice = |id| stripe::invoice(id, json!({"account": "gil"}), 1_000, 1_900_000_000);
        let brief = json!({"subscriptions": true, "subscription_grant": {"expires_in": 1}});
        self.deliver("stripe", stripe::invoice_payment("in_1", "pi_4", 1_000), "duplicate").await;
        self.deliver_under(brief, "stripe", invoice("in_1"), "duplicate").await;
        self.call("/api/payments", "usage", usd("gil", 400)).await;
        self.app.clock.advance(Duration::from_secs(1));
        assert_eq!(sweep(&self.app.service).await.grants_expired, 1);
        for event in [
            stripe::dispute("dp_4", "pi_4", 1_000, "withdrawn"),
            stripe::partly_reinstated("dp_4", "pi_4", 1_000, &[500]),
        ] {
            self.deliver("stripe", event, "duplicate").await;
        }
        self.deliver_under(json!({"subscriptions": true}), "stripe", invoice("in_2"), "parked")
            .await;

        let paid =
            with(paddle::transaction("paid", "txn_1", 900, 0), "/data/custom_data/account", "gil");
        let taken = |action| paddle::adjustment(action, action, "txn_1", 700, "approved");
        for event in [paid, taken("chargeback_warning"), taken("chargeback")] {
            self.deliver("paddle", event, "duplicate").await;
        }
        assert_eq!(self.app.balance("gil").await, 200);
    }

    /// Returns the record's id, unless it was declined.
    async fn call(&mut self, path: &str, key: &str, body: Value) -> String {
        let answer = self.app.post(path, key, body.clone()).await;
        assert!([201, 402].contains(&answer.status), "{}", answer.body);
        let id = answer.body["id"].as_str().unwrap_or_default().to_owned();
        let (path, key) = (path.to_owned(), key.to_owned());
        self.exchanges.push(Exchange::Call {
            path,
            key,
            body,
            status: answer.status,
            reply: answer.body,
        });
        id
    }

    /// `again` is what a later delivery of the event gets.
    async fn deliver(&mut self, provider: &str, event: Value, again: &str) {
        self.deliver_under(json!({}), provider, event, again).await;
    }

    /// The later delivery goes to a source without these settings.
    async fn deliver_under(&mut self, settings: Value, provider: &str, event: Value, again: &str) {
        Hook::on(&self.app, provider, settings).outcome(&event).await;
        let (provider, again) = (provider.to_owned(), again.to_owned());
        self.exchanges.push(Exchange::Delivery { provider, event, again });
    }
}
