//! What a subscriber can spend does not depend on when the sweep runs.

use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::tests::webhooks::payloads::dated;
use crate::tests::webhooks::payloads::stripe::{dispute, refund};

/// In the last, a return follows instalments that a late sweep gives together.
const SEEDS: [u64; 6] = [0, 1, 2, 3, 4, 39];
const STEPS: i64 = 14;
const DAY: Duration = Duration::from_secs(86_400);

/// An event of a subscriber whose time is `now`, and who has paid `bought` invoices of 1,200 each.
fn any_event(dice: &mut Rng, now: Timestamp, bought: &mut u32, step: i64) -> Value {
    let payment = format!("pi_{}", dice.u32(0..(*bought).max(1)));
    let stage = if dice.bool() { "withdrawn" } else { "reinstated" };
    match dice.u8(if *bought == 0 { 0..1 } else { 0..5 }) {
        0 | 1 => {
            let starts_at = now.minus(DAY * dice.choice([0, 0, 2, 45]).unwrap());
            let ends_at = starts_at.plus(DAY * dice.choice([30, 91, 365]).unwrap());
            let line = if dice.bool() { line } else { proration }("small", 1200, DECEMBER);
            let period = json!({"start": starts_at.seconds(), "end": ends_at.seconds()});
            *bought += 1;
            paid(&(*bought - 1).to_string(), &[with(line, "/period", period)])
        }
        2 => refund(&format!("re_{step}"), &payment, dice.i64(1..600), "succeeded"),
        _ => dated(dispute(&format!("dp_{payment}"), &payment, 1200, stage), step),
    }
}

/// What is available after each step.
async fn story(seed: u64, is_swept: bool) -> Vec<i64> {
    let (mut dice, mut bought, mut seen) = (Rng::with_seed(seed), 0, Vec::new());
    let grant =
        json!({"rollover": dice.choice([0, 1000, 9000]), "grace": dice.choice([0, 259_200])});
    let hook = selling(&TestApp::tapped().await.0, grant).await;
    let mut now = time(DECEMBER[0]);
    for step in 0..STEPS {
        let days = dice.choice([0, 1, 9, 31, 100]).unwrap();
        for day in 1..=days {
            hook.app.clock.advance(DAY);
            if is_swept && (day % 13 == 0 || day == days) {
                hook.sweep().await;
            }
        }
        now = now.plus(DAY * days);
        if bought > 0 && dice.bool() {
            hook.app.pay(&format!("use-{step}"), "alice", dice.i64(1..4000)).await;
        } else {
            hook.outcome(&any_event(&mut dice, now, &mut bought, step)).await;
        }
        seen.push(hook.available().await);
    }
    hook.expect_clean_audit().await;
    seen
}

#[tokio::test(start_paused = true)]
async fn a_subscriber_has_the_same_with_sweeps_and_without() {
    for seed in SEEDS {
        let unswept = story(seed, false).await;
        assert!(unswept.iter().any(|available| *available > 0), "seed {seed}");
        assert_eq!(story(seed, true).await, unswept, "seed {seed}");
    }
}
