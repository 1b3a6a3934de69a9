//! Transfers with several legs, and the refunds of transfers.

mod batches;
mod cost;
mod escrow;
mod paying;
mod races;
mod refunding;

use serde_json::{Value, json};

use crate::testing::{Answer, TestApp};

const TRANSFERS: &str = "/api/transfers";
const LARGEST: i64 = 999_999_999_999_999;

pub(super) fn split(from: &str, legs: &[(&str, i64)]) -> Value {
    let legs = Vec::from_iter(legs.iter().map(|(to, amount)| json!({"to": to, "amount": amount})));
    json!({"from": from, "currency": "USD", "legs": legs})
}

/// Opens `buyer` with 1,000, and `ann`, `bob` and `fees` with nothing.
async fn open_market(app: &TestApp) {
    app.fund("buyer", 1_000).await;
    for payee in ["ann", "bob", "fees"] {
        app.fund(payee, 0).await;
    }
}

/// Of the buyer, Ann, Bob and the fees.
async fn balances(app: &TestApp) -> [i64; 4] {
    let mut balances = [0; 4];
    for (balance, account) in balances.iter_mut().zip(["buyer", "ann", "bob", "fees"]) {
        *balance = app.balance(account).await;
    }
    balances
}

/// Opens the market, and has the buyer pay these legs.
async fn order(app: &TestApp, legs: &[(&str, i64)]) -> Answer {
    open_market(app).await;
    app.settle(TRANSFERS, "order", split("buyer", legs)).await.expect(201)
}

async fn refund(app: &TestApp, transfer: &Answer, key: &str, body: Value) -> Answer {
    app.settle(&format!("{TRANSFERS}/{}/refunds", transfer.id()), key, body).await
}

fn legs_of(record: &Value) -> Vec<(&str, i64)> {
    let legs = record["legs"].as_array().unwrap().iter();
    legs.map(|leg| (leg["account"].as_str().unwrap(), leg["amount"].as_i64().unwrap())).collect()
}

fn leg_id(whole: &Answer, place: usize) -> &str {
    whole.body["legs"][place]["id"].as_str().unwrap()
}

async fn record(app: &TestApp, id: &str) -> Value {
    app.get(&format!("/api/payments/{id}")).await.expect(200).body
}
