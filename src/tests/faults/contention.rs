//! Conflicts and throttling, which no local engine produces.

use serde_json::{Value, json};

use super::{CLAIM, RELEASE, ending, funded, pay};
use crate::idempotency::Exit;
use crate::store::embedded::Reply;
use crate::testing::{COMMIT, Fault, Tap};

const BUSY_REASONS: [&str; 4] =
    ["TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded", "NotYetInvented"];
const BUSY_ERRORS: [&str; 4] = [
    "TransactionConflictException",
    "ThrottlingException",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
];

/// A payment's reasons are those of its record and its account.
fn cancelled(reasons: [Value; 2]) -> Fault {
    let body = json!({
        "__type": "com.amazonaws.dynamodb.v20120810#TransactionCanceledException",
        "CancellationReasons": reasons,
    });
    Fault::Answer(Reply { status: 400, body: body.to_string() })
}

fn reason(code: &str) -> Value {
    json!({"Code": code})
}

/// The account's condition has failed, at a moment when it had nothing.
fn no_funds(tap: &Tap) -> Value {
    let mut account = tap.items("accounts").remove(0);
    for name in ["balance", "plain_funds"] {
        account[name] = json!({"N": "0"});
    }
    json!({"Code": "ConditionalCheckFailed", "Item": account})
}

#[tokio::test(start_paused = true)]
async fn a_conflict_or_a_throttle_is_retried_alone_or_beside_a_failed_funds_condition() {
    let (app, tap) = funded().await;
    let none = || reason("None");
    for code in BUSY_REASONS {
        let cancellations =
            [[none(), reason(code)], [reason(code), none()], [reason(code), no_funds(&tap)]];
        for (index, reasons) in cancellations.into_iter().enumerate() {
            tap.once(COMMIT, cancelled(reasons));
            app.pay(&format!("{code}-{index}"), "alice", 10).await.expect(201);
            assert_eq!(tap.take_operations(), [CLAIM, COMMIT, COMMIT]);
        }
    }
    assert_eq!(app.balance("alice").await, 880);

    // By itself, that same failed condition is a decline.
    tap.once(COMMIT, cancelled([none(), no_funds(&tap)]));
    pay(&app).await.expect_problem(402, "insufficient_funds");
}

#[tokio::test(start_paused = true)]
async fn conflicts_that_outlast_the_budget_give_503_and_store_nothing() {
    let (app, tap) = funded().await;
    let records = tap.items("payments");
    tap.always(COMMIT, cancelled([reason("TransactionConflict"), no_funds(&tap)]));

    assert_eq!(ending(&pay(&app).await), (503, Exit::Released));

    assert_eq!((tap.items("payments"), tap.items("idempotency")), (records, vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_busy_claim_or_release_is_tried_again() {
    let (app, tap) = funded().await;
    for name in BUSY_ERRORS {
        tap.once(CLAIM, Fault::error(400, name));
        tap.once(RELEASE, Fault::error(400, name));

        assert_eq!(ending(&app.pay("order-1", "nobody", 1).await), (404, Exit::Rejected));

        assert_eq!(tap.take_operations(), [CLAIM, CLAIM, COMMIT, COMMIT, RELEASE, RELEASE]);
        assert!(tap.items("idempotency").is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_claim_or_release_that_always_conflicts_is_never_a_500() {
    let (app, tap) = funded().await;
    let conflict = Fault::error(400, "TransactionConflictException");

    tap.always(CLAIM, conflict.clone());
    assert_eq!(ending(&pay(&app).await), (503, Exit::ClaimFailed));

    tap.heal();
    tap.always(RELEASE, conflict);
    assert_eq!(ending(&app.pay("order-2", "nobody", 1).await), (404, Exit::LeftToLease));
}
