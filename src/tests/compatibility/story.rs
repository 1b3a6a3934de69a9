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
        story.budgets().await;
        story.cash().await;
        story.debts().await;
        story.plans().await;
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

    /// Leaves an allowance with 80 unheld, limits of which one was reached, and a hold of 50 that was
    /// extended and partly captured.
    async fn budgets(&mut self) {
        let ivy = json!({"id": "ivy", "currency": "USD", "time_zone": "Asia/Kolkata", "low_balance": 200});
        self.app.open(ivy).await.expect(201);
        let plan = json!({
            "amount": 300, "every": "day", "starts_at": "2026-12-25T00:00:00+05:30", "rollover": 100,
            "price": {"amount": 50, "currency": "USD"},
        });
        self.set("allowances/plan", plan).await;
        self.set("limits/member:*", json!({"day": 200})).await;
        self.set("limits/account", json!({"total": 5_000})).await;

        let by = |spender: &str, amount| with(usd("ivy", amount), "/spenders", json!([spender]));
        self.call("/api/payments", "counted", by("member:1", 150)).await;
        self.call("/api/payments", "over-limit", by("member:1", 100)).await;
        let hold = self.call("/api/holds", "stream", by("member:2", 40)).await;
        self.call(&format!("/api/holds/{hold}/extend"), "more", json!({"amount": 30})).await;
        let part = json!({"amount": 20, "final": false});
        self.call(&format!("/api/holds/{hold}/capture"), "so-far", part).await;
    }

    /// Leaves Ivy 750 of cash, of which 200 are in escrow.
    async fn cash(&mut self) {
        let price = json!({"amount": 1_200, "currency": "USD", "tax": 200});
        let sold = with(with(usd("ivy", 1_000), "/price", price), "/reference", "order-7");
        self.call("/api/deposits", "sold", sold).await;
        let withdrawal = self.call("/api/withdrawals", "withdrawn", usd("ivy", 200)).await;
        let refunds = format!("/api/withdrawals/{withdrawal}/refunds");
        self.call(&refunds, "bounced", json!({"amount": 50})).await;

        self.app.fund("joy", 0).await;
        let escrow = with(usd("ivy", 300), "/cash_only", true);
        let escrow = self.call("/api/holds", "escrow", escrow).await;
        let shipped = json!({"legs": [{"to": "joy", "amount": 100}], "final": false});
        self.call(&format!("/api/holds/{escrow}/capture"), "shipped", shipped).await;
    }

    /// Leaves overage with more repayments than an account keeps itself, and a cash debt.
    async fn debts(&mut self) {
        self.app.fund("lou", 0).await;
        self.call("/api/payments", "overage", with(usd("lou", 60), "/overdraw", true)).await;
        for n in 0..3 {
            let grant = with(usd("lou", 10), "/grant", json!({}));
            self.call("/api/deposits", &format!("repaid-by-grant-{n}"), grant).await;
            self.call("/api/deposits", &format!("repaid-by-cash-{n}"), usd("lou", 10)).await;
        }

        self.app.fund("max", 0).await;
        let debt =
            json!({"from": "max", "to": "joy", "amount": 40, "currency": "USD", "overdraw": true});
        self.call("/api/transfers", "cash-debt", debt).await;
    }

    /// Leaves a yearly plan of which a quarter is refunded, and a used pack that was charged back.
    async fn plans(&mut self) {
        self.app.fund("kim", 0).await;
        let [start, end] = [1_798_189_200, 1_829_725_200];
        let year = json!({
            "id": "in_6", "status": "paid", "currency": "usd", "payment_intent": "pi_6",
            "amount_paid": 12_000, "total": 12_000, "total_excluding_tax": 10_000,
            "subscription": "sub_6", "subscription_details": {"metadata": {"account": "kim"}},
            "lines": {"data": [{"type": "subscription", "price": {"id": "pro"}, "amount": 10_000,
                "quantity": 1, "period": {"start": start, "end": end}}]},
        });
        let prices = json!({"pro": {"credits": 100, "per": "month"}});
        let plans = json!({"subscriptions": true, "prices": prices, "subscription_grant": {}});
        self.deliver_under(plans, "stripe", stripe::event("invoice.paid", year), "duplicate").await;
        self.deliver("stripe", stripe::refund("re_6", "pi_6", 3_000, "pending"), "duplicate").await;

        self.app.fund("ned", 0).await;
        let pack = stripe::payment("pi_7", Some("ned"), 500);
        self.deliver_under(json!({"grant": {"label": "pack"}}), "stripe", pack, "duplicate").await;
        self.call("/api/payments", "used-pack", usd("ned", 400)).await;
        self.deliver("stripe", stripe::dispute("dp_7", "pi_7", 500, "withdrawn"), "duplicate")
            .await;
    }

    /// Sets something of Ivy's account, under its path as the key.
    async fn set(&mut self, setting: &str, body: Value) {
        let (path, body) =
            (format!("/api/accounts/ivy/{setting}"), with(body, "/idempotency_key", setting));
        self.app.call("PUT", &path, &[], body.to_string()).await.expect(200);
        self.exchanges.push(Exchange::Setting { path, body });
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
