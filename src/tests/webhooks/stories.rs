//! Any consistent story, told in a provider's own events, shuffled and repeated, leaves the
//! balance that it would leave if told once and in order. Meanwhile the account is opened, sweeps run,
//! and operators retry what is parked, saying what is true.
//!
//! `PAYONCE_STORIES` sets how many each provider tells. A story's number is its seed.

use fastrand::Rng;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::payloads::{adyen, dated, paddle, razorpay, square, stripe, with};
use super::support::Hook;
use crate::inbox::operator::OperatorError;
use crate::testing::{TestApp, on_every_store};

const STORIES: u64 = 12;
const ALICE: Option<&str> = Some("alice");

struct Payment {
    id: String,
    collected: i64,
    /// What the account gets, which only some sources can tell from what was collected.
    credit: i64,
    returns: Vec<Return>,
}

struct Return {
    id: String,
    amount: i64,
    is_dispute: bool,
    is_undone: bool,
}

impl Payment {
    fn invent(id: String, rng: &mut Rng, gets_all: bool) -> Self {
        let collected = rng.i64(100..100_000);
        let credit = if gets_all { collected } else { rng.i64(1..=collected) };
        let (count, disputed) = (rng.usize(..4), rng.usize(..3));
        let mut refundable = collected;
        let invent_return = |index| {
            let (is_dispute, is_undone) = (index == disputed, rng.bool());
            // A refund that fails leaves its money to be refunded again.
            let amount = rng.i64(1..=if is_dispute { collected } else { (refundable / 2).max(1) });
            refundable -= if is_dispute || is_undone { 0 } else { amount };
            Return { id: format!("{id}_{index}"), amount, is_dispute, is_undone }
        };
        let returns = (0..count).map(invent_return).collect();
        Self { id, collected, credit, returns }
    }

    fn worth(&self) -> i64 {
        let standing = self.returns.iter().filter(|taken| !taken.is_undone);
        self.credit - self.credit * standing.map(|taken| taken.amount).sum::<i64>() / self.collected
    }
}

/// Every event that a provider would send about a payment, in order.
type Teller = fn(&Payment) -> Vec<Value>;

fn told_by_stripe(payment: &Payment) -> Vec<Value> {
    let Payment { id: paid, collected, credit, returns } = payment;
    let session = stripe::session(paid, ALICE, *collected);
    let session = with(session, "/data/object/metadata/credits", credit.to_string());
    let session = with(session, "/data/object/id", format!("cs_{paid}"));
    let thin =
        stripe::thin(&format!("evt_{paid}"), "checkout.session.completed", &format!("cs_{paid}"));
    let (mut events, mut refunded) =
        (vec![stripe::payment(paid, None, *collected), session, thin], 0);
    for &Return { ref id, amount, is_dispute, is_undone } in returns {
        if is_dispute {
            // Some are appealed, and so end twice.
            let moves = [-amount, amount, -amount, amount];
            let count = 1 + usize::from(is_undone) + 2 * usize::from(amount % 2 == 0);
            events.extend((1..=count).map(|count| stripe::appealed(id, paid, &moves[..count])));
            continue;
        }
        events.extend(
            ["pending", "succeeded"].map(|status| stripe::refund(id, paid, amount, status)),
        );
        events.push(stripe::refunded(paid, refunded + amount));
        events.extend(is_undone.then(|| stripe::refund(id, paid, amount, "failed")));
        refunded += if is_undone { 0 } else { amount };
    }
    (0..).zip(events).map(|(second, event)| dated(event, second)).collect()
}

fn told_by_adyen(Payment { id: paid, collected, returns, .. }: &Payment) -> Vec<Value> {
    let authorisation = adyen::item("AUTHORISATION", paid, "", *collected);
    let capture = adyen::item("CAPTURE", &format!("{paid}_capture"), paid, *collected);
    let refusal = with(authorisation.clone(), "/success", "false");
    let mut events = vec![adyen::batch([refusal]), adyen::batch([authorisation, capture])];
    if collected % 2 == 0 {
        events.push(adyen::event("CAPTURE_FAILED", &format!("{paid}_capture"), paid, *collected));
        events.push(adyen::event("CAPTURE", &format!("{paid}_again"), paid, *collected));
    }
    for Return { id, amount, is_dispute, is_undone } in returns {
        let codes: &[_] = match (is_dispute, is_undone, amount % 2 == 0) {
            (false, false, _) => &["REFUND"],
            (false, true, false) => &["REFUND", "REFUND_FAILED"],
            (false, true, true) => &["REFUND", "REFUNDED_REVERSED"],
            (true, false, false) => &["NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK"],
            (true, false, true) => &["CHARGEBACK", "CHARGEBACK_REVERSED", "SECOND_CHARGEBACK"],
            (true, true, _) => &["CHARGEBACK", "CHARGEBACK_REVERSED"],
        };
        events.extend(codes.iter().map(|code| adyen::event(code, id, paid, *amount)));
    }
    events
}

fn told_by_square(Payment { id: paid, collected, returns, .. }: &Payment) -> Vec<Value> {
    let update = |status| square::payment(paid, ALICE, *collected, status);
    let mut events = vec![update("APPROVED"), update("COMPLETED")];
    for Return { id, amount, is_dispute, is_undone } in returns {
        let steps: &[_] = match (is_dispute, is_undone) {
            (false, false) => &["PENDING", "COMPLETED"],
            (false, true) => &["PENDING", "COMPLETED", "FAILED"],
            (true, false) => &["INQUIRY_PROCESSING", "EVIDENCE_REQUIRED", "LOST"],
            (true, true) => &["EVIDENCE_REQUIRED", "PROCESSING", "WON"],
        };
        let tell = if *is_dispute { square::dispute } else { square::refund };
        events.extend(steps.iter().map(|step| tell(id, paid, *amount, step)));
    }
    events
}

fn told_by_razorpay(Payment { id: paid, collected, returns, .. }: &Payment) -> Vec<Value> {
    let mut events = vec![
        razorpay::payment("payment.failed", paid, None, *collected),
        razorpay::payment("payment.captured", paid, None, *collected),
        razorpay::order(paid, "alice", *collected),
    ];
    for Return { id, amount, is_dispute, is_undone } in returns {
        let last = [["processed", "failed"], ["lost", "won"]][usize::from(*is_dispute)];
        let tell = if *is_dispute { razorpay::dispute } else { razorpay::refund };
        let stages = ["created", last[usize::from(*is_undone)]];
        events.extend(stages.map(|stage| tell(id, paid, *amount, stage)));
    }
    events
}

fn told_by_paddle(Payment { id: paid, collected, credit, returns }: &Payment) -> Vec<Value> {
    let at = |stage| paddle::transaction(stage, paid, *collected, collected - credit);
    let mut events = vec![at("paid"), at("completed")];
    for Return { id, amount, is_dispute, is_undone } in returns {
        let steps: &[_] = match (is_dispute, is_undone) {
            (false, false) => &[("refund", "pending_approval"), ("refund", "approved")],
            (false, true) => &[("refund", "pending_approval"), ("refund", "rejected")],
            (true, false) => &[("chargeback", "approved")],
            (true, true) => &[
                ("chargeback", "approved"),
                ("chargeback_reverse", "approved"),
                ("chargeback", "reversed"),
            ],
        };
        events.extend(steps.iter().map(|(action, status)| {
            paddle::adjustment(action, &format!("{id}_{action}"), paid, *amount, status)
        }));
    }
    events
}

/// Retries one parked event. An amount is given only for a payment, since a return's own depends on
/// the others. Whether the retry is taken or refused, the story must end the same.
async fn act_truthfully(hook: &Hook, payments: &[Payment], account: &str, mut rng: Rng) {
    let Some(row) = rng.choice(hook.parked().await) else { return };
    let payment = payments.iter().find(|payment| row.body.contains(&payment.id)).unwrap();
    let shown = hook.app.get(&format!("/api/parked/{}", row.id)).await.body;
    let is_payment = shown["kind"] == "deposit";
    // Without a deposit, a return takes its own sum. A total of refunds does not say which it covers.
    let is_priced = payment.credit == payment.collected && !row.body.contains("charge.refunded");
    let account = Some(account).filter(|_| (is_payment || is_priced) && rng.bool());
    let amount = Some(payment.credit).filter(|_| is_payment);
    if let Err(error @ OperatorError::Store(_)) =
        hook.retry_under(&payment.id, &row, account, amount).await
    {
        panic!("{error}");
    }
}

/// `share_setting` is the setting, if any, under which an account gets less than was collected.
async fn tell_stories(app: &TestApp, provider: &str, share_setting: Value, tell: Teller) {
    let gets_all = share_setting == json!({});
    let hook = Hook::on(app, provider, share_setting);
    let stories = std::env::var("PAYONCE_STORIES").map_or(STORIES, |count| count.parse().unwrap());
    for seed in 0..stories {
        let (mut rng, account) = (Rng::with_seed(seed), format!("buyer-{seed}"));
        let payments =
            [0, 1].map(|index| Payment::invent(format!("p{seed}_{index}x"), &mut rng, gets_all));
        let mut deliveries = Vec::<Value>::new();
        for event in payments.iter().flat_map(tell) {
            let event = event.to_string().replace("alice", &account).parse().unwrap();
            deliveries.extend(std::iter::repeat_n(event, rng.usize(1..=2)));
        }
        rng.shuffle(&mut deliveries);

        let rounds = Vec::from_iter(deliveries.chunks(rng.usize(1..=3)));
        let opened_before = rng.usize(..rounds.len().div_ceil(2));
        for (round, together) in rounds.into_iter().enumerate() {
            if round == opened_before {
                app.fund(&account, 0).await;
            }
            let sweep = join_all((rng.u8(..10) == 0).then(|| hook.sweep()));
            let operators = (0..rng.u64(..3) * (seed % 2))
                .map(|_| act_truthfully(&hook, &payments, &account, rng.fork()));
            let operators = join_all(Vec::from_iter(operators));
            tokio::join!(
                join_all(together.iter().map(|event| hook.outcome(event))),
                sweep,
                operators
            );
        }
        hook.settle([]).await;
        let expected = payments.iter().map(Payment::worth).sum();
        assert_eq!(
            (app.balance(&account).await, hook.parked().await),
            (expected, vec![]),
            "seed {seed}"
        );
    }
    hook.expect_clean_audit().await;
}

async fn stripes_stories_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "stripe", json!({}), told_by_stripe).await;
}

async fn stripes_stories_of_credit_packs_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "stripe", json!({"credit_field": "credits"}), told_by_stripe).await;
}

async fn adyens_stories_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "adyen", json!({}), told_by_adyen).await;
}

async fn squares_stories_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "square", json!({}), told_by_square).await;
}

async fn razorpays_stories_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "razorpay", json!({}), told_by_razorpay).await;
}

async fn paddles_stories_end_the_same_in_any_order(app: TestApp) {
    tell_stories(&app, "paddle", json!({"amount": "before_tax"}), told_by_paddle).await;
}

on_every_store!(
    stripes_stories_end_the_same_in_any_order,
    stripes_stories_of_credit_packs_end_the_same_in_any_order,
    adyens_stories_end_the_same_in_any_order,
    squares_stories_end_the_same_in_any_order,
    razorpays_stories_end_the_same_in_any_order,
    paddles_stories_end_the_same_in_any_order,
);
