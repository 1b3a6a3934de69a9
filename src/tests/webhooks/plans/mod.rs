//! Subscriptions go by their lines.
//!
//! The tests' clock starts on 25 December. The month from then has 31 days, so the small plan gives
//! 100 credits a day.

mod changes;
mod lines;
mod other_providers;
mod periods;
mod returns;
mod revenue;
mod sweeps;

use serde_json::{Value, json};

use super::payloads::stripe::{event, invoice_payment};
use super::payloads::with;
use super::support::Hook;
use crate::clock::{Clock, Timestamp};
use crate::testing::TestApp;

const DECEMBER: [&str; 2] = ["2026-12-25", "2027-01-25"];
const JANUARY: [&str; 2] = ["2027-01-25", "2027-02-25"];
const LAST_TEN_DAYS: [&str; 2] = ["2027-01-15", "2027-01-25"];
const YEAR: [&str; 2] = ["2026-12-25", "2027-12-25"];

fn time(day: &str) -> Timestamp {
    format!("{day}T09:00:00Z").parse().unwrap()
}

fn prices() -> Value {
    json!({
        "small": {"credits": 3100, "per": "month"},
        "large": {"credits": 9300, "per": "month"},
        "hobby": {"credits": 310, "per": "month", "free": true},
        "pack": {"credits": 500},
        "metered": {"credits": 0},
    })
}

/// A Stripe source for Alice. Without a `grant`, its credit is cash.
async fn selling(app: &TestApp, grant: Value) -> Hook {
    let settings = json!({"subscriptions": true, "prices": prices(), "subscription_grant": grant});
    Hook::for_alice(app, "stripe", settings).await
}

fn line(price: &str, amount: i64, period: [&str; 2]) -> Value {
    let [start, end] = period.map(|day| time(day).seconds());
    json!({"amount": amount, "quantity": 1, "period": {"start": start, "end": end},
        "pricing": {"price_details": {"price": price}},
        "parent": {"type": "subscription_item_details", "subscription_item_details": {"proration": false}}})
}

fn proration(price: &str, amount: i64, period: [&str; 2]) -> Value {
    with(line(price, amount, period), "/parent/subscription_item_details/proration", true)
}

fn one_off(price: &str, amount: i64) -> Value {
    let parent =
        json!({"type": "invoice_item_details", "invoice_item_details": {"proration": false}});
    with(line(price, amount, [DECEMBER[0]; 2]), "/parent", parent)
}

/// The invoice `in_NAME` of Alice's subscription. If its total is negative, that goes to her balance.
fn invoice(name: &str, lines: &[Value]) -> Value {
    let total: i64 = lines.iter().map(|line| line["amount"].as_i64().unwrap()).sum();
    let subscription =
        json!({"subscription": "sub_#", "metadata": {"account": "alice", "credits": "7"}});
    event(
        "invoice.paid",
        json!({"id": format!("in_{name}"), "status": "paid", "billing_reason": "subscription_update",
            "currency": "usd", "total": total, "total_excluding_tax": total,
            "amount_due": total.max(0), "amount_paid": total.max(0),
            "starting_balance": 0, "ending_balance": total.min(0),
            "period_start": time("2026-11-25").seconds(), "period_end": time(DECEMBER[0]).seconds(),
            "lines": {"data": lines, "has_more": false}, "parent": {"subscription_details": subscription}}),
    )
}

/// The event that says that `pi_NAME` has paid it.
fn link_of(invoice: &Value) -> Value {
    let (id, paid) = (
        invoice["data"]["object"]["id"].as_str().unwrap(),
        &invoice["data"]["object"]["amount_paid"],
    );
    invoice_payment(id, &id.replace("in_", "pi_"), paid.as_i64().unwrap())
}

/// The invoice as API versions before 2025-03-31 send it, which needs no link.
fn paid(name: &str, lines: &[Value]) -> Value {
    let mut event = invoice(name, lines);
    let object = &mut event["data"]["object"];
    object["subscription_details"] = object["parent"].take()["subscription_details"].take();
    object["subscription"] = object["subscription_details"]["subscription"].take();
    object["payment_intent"] = format!("pi_{name}").into();
    for line in object["lines"]["data"].as_array_mut().unwrap() {
        let parent = line["parent"].take();
        let details = &parent[parent["type"].as_str().unwrap()];
        let is_one_off = parent["type"] == "invoice_item_details" || details["proration"] == true;
        line["type"] = if is_one_off { "invoiceitem" } else { "subscription" }.into();
        line["proration"] = details["proration"].clone();
        line["proration_details"] = details["proration_details"].clone();
        line["price"] = json!({"id": line["pricing"].take()["price_details"]["price"]});
    }
    event
}

fn first_month() -> Value {
    paid("a#", &[line("small", 3100, DECEMBER)])
}

fn upgrade() -> Value {
    paid("b#", &[proration("small", -1000, LAST_TEN_DAYS), proration("large", 3000, LAST_TEN_DAYS)])
}

/// Unused time that says which invoice bought it.
fn naming(line: Value, invoice: &str) -> Value {
    let details = json!({"credited_items": {"invoice": invoice}});
    with(line, "/parent/subscription_item_details/proration_details", details)
}

fn changed(event: Value, fields: Value) -> Value {
    let set = |event, (name, value): (&String, &Value)| {
        with(event, &format!("/data/object/{name}"), value.clone())
    };
    fields.as_object().unwrap().iter().fold(event, set)
}

impl Hook {
    /// Until half past nine on that day, with no sweep.
    fn wait_until(&self, day: &str) {
        let then: Timestamp = format!("{day}T09:30:00Z").parse().unwrap();
        self.app.clock.advance(then.since(self.app.clock.now()));
    }

    async fn available(&self) -> i64 {
        self.app.account("alice").await["available"].as_i64().unwrap()
    }

    async fn spend(&self, amount: i64) {
        self.app.pay(&self.app.service.new_request_id("key"), "alice", amount).await.expect(201);
    }

    /// What is available on each of these days.
    async fn expect_days(&self, days: &[(&str, i64)]) {
        for (day, available) in days {
            self.wait_until(day);
            assert_eq!(self.available().await, *available, "on {day}");
        }
        self.sweep().await;
        assert_eq!(Some(self.balance().await), days.last().map(|(_, available)| *available));
        self.expect_clean_audit().await;
    }
}
