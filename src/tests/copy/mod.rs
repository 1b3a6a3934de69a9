//! Copying a ledger from one store to another.

mod catching_up;
mod ends;
mod guards;
mod interruptions;
mod moving;
mod pairs;

use std::time::Duration;

use serde_json::json;

pub(super) use self::ends::End;
use super::webhooks::payloads::stripe::payment;
use super::webhooks::support::Hook;
use crate::testing::{TestApp, usd};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Makes a test for each kind of destination from every `async fn name(from: End, to: End)`.
macro_rules! into_every_store {
    ($($test:ident),+ $(,)?) => {
        mod on_dynamodb {
            use $crate::tests::copy::End;
            $(#[tokio::test]
            async fn $test() {
                super::$test(End::embedded().await, End::dynamodb().await).await;
            })+
        }

        #[cfg(feature = "postgres")]
        mod on_postgres {
            use $crate::tests::copy::End;
            $(#[tokio::test]
            #[ignore = "needs PostgreSQL: .ci/run postgres"]
            async fn $test() {
                super::$test(End::embedded().await, End::postgres().await).await;
            })+
        }
    };
}

use into_every_store;

/// A row of every kind. Alice is left with 6.00, of which 1.00 is held, and has had a `balance.low` and a
/// `top_up.due`. A payment for Carol, who has no account, is parked.
async fn fill(app: &TestApp) {
    app.fund("alice", 1_000).await;
    app.amend("alice", json!({"low_balance": 700})).await.expect(200);
    app.pay("order-1", "alice", 400).await.expect(201);
    app.post("/api/holds", "hold-1", usd("alice", 100)).await.expect(201);
    park(app, "carol").await;
}

async fn park(app: &TestApp, account: &str) {
    let event = payment(&format!("pi_{account}"), Some(account), 900);
    Hook::on(app, "stripe", json!({})).expect(&event, "parked").await;
}

async fn id_of(app: &TestApp, key: &str) -> String {
    let found = app.list(&format!("/api/payments?idempotency_key={key}")).await;
    found[0]["id"].as_str().unwrap().to_owned()
}
