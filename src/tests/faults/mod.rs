//! Single faults, each played by script. `crate::simulation` mixes them at random.

mod amendments;
mod contention;
mod deadlines;
mod leases;
mod lost_replies;
mod memory;
mod stored_items;

use std::sync::Arc;

use crate::idempotency::Exit;
use crate::testing::{Answer, Tap, TestApp};

const CLAIM: &str = "PutItem";
const READ: &str = "GetItem";
const RELEASE: &str = "DeleteItem";

/// `alice` has 1,000, and the tap has recorded no call yet.
async fn funded() -> (TestApp, Arc<Tap>) {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.forget_keys();
    tap.take_calls();
    (app, tap)
}

async fn pay(app: &TestApp) -> Answer {
    app.pay("order-1", "alice", 300).await
}

/// The status, and the way that the protocol came to it.
fn ending(answer: &Answer) -> (u16, Exit) {
    (answer.status, answer.trail.exit.unwrap())
}
