//! Takes each function down every path that makes a call or a metric of its own.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Functions, SecretState};
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::store_over;
use crate::testing::{COMMIT, Fault, usd};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// It leaves work behind for [`of_the_sweeper`].
pub(crate) async fn of_the_api(functions: &Functions) {
    start_up(functions).await;
    accounts(functions).await;
    movements(functions).await;
    failures(functions).await;
}

pub(crate) async fn of_the_sweeper(functions: &Functions) {
    start_up(functions).await;
    functions.app.clock.advance(8 * DAY);
    functions.tap.always(COMMIT, Fault::error(500, "InternalServerError"));
    let failed = functions.sweep().await;
    assert_eq!((&failed["holds_expired"], &failed["unfinished"]), (&json!(0), &json!(true)));

    functions.tap.heal();
    functions.app.clock.advance(DAY);
    let swept = functions.sweep().await;
    assert_eq!((&swept["holds_expired"], &swept["errors"]), (&json!(OPEN_HOLDS), &json!(0)));
}

/// Enough that failing to expire each of them takes a sweep all its time.
const OPEN_HOLDS: usize = 6;

async fn start_up(functions: &Functions) {
    store_over(functions.tap.clone(), &TablePrefix::default()).probe().await.unwrap();
}

async fn accounts(functions: &Functions) {
    for id in ["alice", "bob"] {
        let account = json!({"id": id, "currency": "USD"});
        functions.call("POST /api/accounts", None, account).await.expect(201);
    }
    let amendment = json!({"overdraft_limit": 10});
    functions.call("PATCH /api/accounts/bob", None, amendment).await.expect(200);
    for read in ["GET /api/accounts", "GET /api/accounts/bob"] {
        functions.call(read, None, Value::Null).await.expect(200);
    }
}

async fn movements(functions: &Functions) {
    let post = async |path: &str, key: &str, body| {
        functions.call(&format!("POST /api/{path}"), Some(key), body).await
    };
    post("deposits", "deposit", usd("alice", 5_000)).await.expect(201);
    let paid = post("payments", "payment", usd("alice", 300)).await.expect(201);
    assert!(post("payments", "payment", usd("alice", 300)).await.is_replay());
    post("payments", "payment", usd("alice", 301)).await.expect(422);
    post("payments", "decline", usd("alice", 9_000)).await.expect(402);
    post("payments", "stranger", usd("nobody", 1)).await.expect(404);
    post(&format!("payments/{}/refunds", paid.id()), "refund", Value::Null).await.expect(201);
    let transfer = json!({"from": "alice", "to": "bob", "amount": 5, "currency": "USD"});
    post("transfers", "transfer", transfer).await.expect(201);
    let correction = json!({"account": "bob", "amount": -1, "currency": "USD", "description": "x"});
    post("adjustments", "adjustment", correction).await.expect(201);

    for end in ["capture", "release"] {
        let hold = post("holds", &format!("to-{end}"), usd("alice", 100)).await.expect(201);
        post(&format!("holds/{}/{end}", hold.id()), end, Value::Null).await.expect(201);
    }
    for hold in 0..OPEN_HOLDS {
        post("holds", &format!("to-expire-{hold}"), usd("alice", 100)).await.expect(201);
    }

    let by_id = format!("/{}", paid.id());
    for read in [&by_id, "?account=alice", "?idempotency_key=payment", "?idempotency_key=unused"] {
        functions.call(&format!("GET /api/payments{read}"), None, Value::Null).await.expect(200);
    }
}

async fn failures(functions: &Functions) {
    let Functions { tap, secret, app, .. } = functions;
    let pay = |key| functions.call("POST /api/payments", Some(key), usd("alice", 1));

    tap.once(COMMIT, Fault::error(400, "ThrottlingException"));
    pay("throttled").await.expect(201);

    tap.always(COMMIT, Fault::LoseRequest);
    tap.always("DeleteItem", Fault::LoseRequest);
    pay("lost").await.expect(503);
    tap.heal();
    pay("lost").await.expect(409);

    secret.set([SecretState::Refuses("AccessDeniedException")]);
    app.clock.advance(DAY);
    pay("lost").await.expect(201);
}
