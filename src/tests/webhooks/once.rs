//! Ways in which an operator, the sweep and a provider could each post the same money.

use std::time::Duration;

use serde_json::{Value, json};

use super::payloads::stripe::{
    dispute, in_older_shape, invoice, invoice_payment, partly_reinstated, payment, refund, session,
    subscribed, thin,
};
use super::payloads::{instruction, with};
use super::support::Hook;
use crate::inbox::operator::OperatorError::{StaysParked, Unfit};
use crate::testing::{TestApp, on_every_store, usd};

const ALICE: Option<&str> = Some("alice");

fn period(id: &str, amount: i64) -> Value {
    invoice(id, json!({"account": "alice"}), amount, 1_900_000_000)
}

async fn subscribing(app: &TestApp) -> Hook {
    Hook::for_alice(app, "stripe", json!({"subscriptions": true})).await
}

async fn adjust(app: &TestApp, key: &str, amount: i64) -> String {
    let body = with(usd("alice", amount), "/description", "By hand");
    app.settle("/api/adjustments", key, body).await.expect(201).id().to_owned()
}

async fn only_an_operator_posts_to_an_account_that_was_adjusted_since_the_event_parked(
    app: TestApp,
) {
    let hook = Hook::on(&app, "stripe", json!({}));
    let named = payment("pi_1", ALICE, 1_000);
    let row = hook.expect_parked(&named, "no account").await;
    hook.expect(&payment("pi_2", None, 500), "parked").await;
    hook.expect(&refund("re_3", "pi_3", 70, "succeeded"), "parked").await;
    app.fund("alice", 0).await;
    let adjustment = adjust(&app, "made-up", 1_000).await;

    hook.expect_parked(&named, &adjustment).await;
    hook.expect_parked(&session("pi_2", ALICE, 500), &adjustment).await;
    hook.expect(&payment("pi_3", ALICE, 100), "applied").await;
    assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (0, 1_100));
    assert!(
        hook.parked()
            .await
            .iter()
            .any(|it| it.event.contains("re_3") && it.reason.contains(&adjustment))
    );

    hook.retry(&row, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 2_100);
}

async fn a_stuck_payment_whose_sum_was_deposited_by_hand_is_not_credited_again(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    let [by_hand, larger] =
        [("pi_1", 1_000), ("pi_2", 3_000)].map(|(id, sum)| payment(id, ALICE, sum));
    let row = hook.expect_parked(&by_hand, "no account").await;
    hook.expect(&larger, "parked").await;
    app.clock.advance(Duration::from_secs(60 * 60));
    app.fund("alice", 0).await;
    let deposit = app.settle("/api/deposits", "by-hand", usd("alice", 1_000)).await.expect(201);

    assert_eq!((hook.sweep().await.events_cleared, hook.balance().await), (1, 4_000));
    hook.expect_parked(&by_hand, deposit.id()).await;

    // Only a person can say that the deposit was for something else.
    hook.retry(&row, None, None).await.unwrap();
    assert_eq!(hook.balance().await, 5_000);
}

async fn an_adjustment_from_before_an_event_parked_holds_nothing_up(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    adjust(&app, "earlier", 5).await;
    hook.settle(&[refund("re_1", "pi_1", 300, "pending"), payment("pi_1", ALICE, 1_000)]).await;
    adjust(&app, "later", 5).await;

    hook.expect(&refund("re_1", "pi_1", 300, "failed"), "applied").await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_010, vec![]));
}

async fn a_redelivered_instruction_waits_for_an_operator_after_an_adjustment(app: TestApp) {
    let hook = Hook::on(&app, "standard", json!({"allow": ["deposit"]}));
    let event = instruction("deposit", "top-up", "alice", 500);
    hook.expect_parked(&event, "no account").await;
    app.fund("alice", 0).await;
    let adjustment = adjust(&app, "made-up", 500).await;

    hook.expect_parked(&event, &adjustment).await;
    assert_eq!(hook.balance().await, 500);
}

async fn a_stuck_deposit_instruction_that_was_made_by_hand_is_not_run_too(app: TestApp) {
    let hook = Hook::on(&app, "standard", json!({"allow": ["deposit"]}));
    let event = instruction("deposit", "top-up", "alice", 500);
    hook.expect_parked(&event, "no account").await;
    app.clock.advance(Duration::from_secs(60 * 60));
    app.fund("alice", 0).await;
    let deposit = app.settle("/api/deposits", "by-hand", usd("alice", 500)).await.expect(201);

    let listed = hook.expect_parked(&event, deposit.id()).await.reason;
    assert!(listed.contains(deposit.id()), "{listed}");
    assert_eq!(hook.balance().await, 500);
}

async fn an_invoice_or_a_session_is_posted_only_under_its_payment(app: TestApp) {
    let hook = subscribing(&app).await;
    let checkout = subscribed("cs_2", "in_2", json!({"account": "alice"}), 900);
    for (event, invoice, intent, wrong) in
        [(period("in_1", 900), "in_1", "pi_1", "evt_1"), (checkout, "in_2", "pi_2", "cs_2")]
    {
        let own = hook.expect_parked(&payment(intent, None, 900), "names no account").await;
        let row = hook.expect_parked(&event, "`provider_id`").await;
        assert!(matches!(hook.retry(&row, ALICE, Some(900)).await, Err(StaysParked(_))));
        assert!(matches!(hook.retry_under(wrong, &row, None, None).await, Err(Unfit(_))));

        assert!(hook.retry(&own, ALICE, None).await.unwrap().is_new);
        assert!(!hook.retry_under(intent, &row, None, None).await.unwrap().is_new);
        hook.settle(&[invoice_payment(invoice, intent, 900), period(invoice, 900)]).await;
    }
    assert_eq!((hook.balance().await, hook.parked().await), (1_800, vec![]));
    hook.expect_clean_audit().await;
}

async fn a_thin_event_and_its_snapshot_are_one_payment(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row =
        hook.expect_parked(&thin("evt_1", "checkout.session.completed", "cs_1"), "thin").await;
    assert!(matches!(hook.retry(&row, ALICE, Some(2_000)).await, Err(StaysParked(_))));
    hook.retry_under("pi_1", &row, ALICE, Some(2_000)).await.unwrap();

    hook.expect(&session("pi_1", ALICE, 2_000), "duplicate").await;
    hook.expect(&thin("evt_2", "checkout.session.completed", "cs_1"), "duplicate").await;
    hook.expect(&refund("re_1", "pi_1", 500, "succeeded"), "applied").await;
    assert_eq!(hook.balance().await, 1_500);

    let row = hook.expect_parked(&thin("evt_3", "payment_intent.succeeded", "pi_2"), "thin").await;
    hook.retry(&row, ALICE, Some(200)).await.unwrap();
    hook.expect_parked(&payment("pi_2", ALICE, 2_000), "disagrees").await;
}

async fn a_dismissed_invoice_settles_its_payment(app: TestApp) {
    let hook = subscribing(&app).await;
    hook.dismiss(&hook.expect_parked(&period("in_1", 900), "").await).await;
    hook.settle(&[invoice_payment("in_1", "pi_1", 900), payment("pi_1", ALICE, 900)]).await;
    hook.expect(&in_older_shape(period("in_1", 900), "pi_1"), "duplicate: an operator dismissed")
        .await;
    assert_eq!((hook.balance().await, hook.parked().await), (0, vec![]));

    // Nothing could tell that these two were one, until the link came.
    hook.dismiss(&hook.expect_parked(&period("in_2", 900), "").await).await;
    hook.expect(&payment("pi_2", ALICE, 900), "applied").await;
    hook.expect_parked(&invoice_payment("in_2", "pi_2", 900), "whether both credited it").await;
}

async fn what_an_operator_gives_back_is_a_part_of_what_the_dispute_gives_back(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.settle(&[payment("pi_1", ALICE, 1_000), dispute("dp_1", "pi_1", 1_000, "withdrawn")])
        .await;
    let unreadable = |id| with(partly_reinstated("dp_1", "pi_1", 1_000, &[]), "/id", id);

    for (id, amount, balance) in [("evt_1", 400, 400), ("evt_2", 100, 500)] {
        hook.retry(&hook.expect_parked(&unreadable(id), "only a part").await, None, Some(amount))
            .await
            .unwrap();
        hook.expect(&with(unreadable(id), "/pending_webhooks", 2), "duplicate").await;
        assert_eq!(hook.balance().await, balance);
    }
    for (event, balance) in [
        (partly_reinstated("dp_1", "pi_1", 1_000, &[400, 100]), 500),
        (partly_reinstated("dp_1", "pi_1", 1_000, &[400, 100, 200]), 700),
        (dispute("dp_1", "pi_1", 1_000, "reinstated"), 1_000),
    ] {
        hook.settle([&event]).await;
        assert_eq!((hook.balance().await, hook.parked().await), (balance, vec![]));
    }
    hook.expect_clean_audit().await;
}

async fn refunds_together_take_no_more_than_the_payment_gave(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let whole = |id, status| refund(id, "pi_#", 1_000, status);
    let story = [payment("pi_#", ALICE, 1_000), whole("a#", "succeeded"), whole("b#", "succeeded")];

    hook.in_every_order(&story, 0, 0).await;
    hook.in_every_order(&[&story[..], &[whole("a#", "failed")]].concat(), 0, 0).await;
    hook.expect_clean_audit().await;
}

async fn an_event_of_unknown_direction_puts_the_rest_of_its_payment_in_doubt(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let row = hook
        .expect_parked(&with(payment("pi_1", ALICE, 1), "/data/object/amount_received", 9.5), "")
        .await;
    let posted = hook.retry_under("pi_1", &row, ALICE, Some(950)).await.unwrap().record.unwrap();

    hook.expect_parked(&session("pi_1", ALICE, 950), &posted.id.to_string()).await;
    assert_eq!(hook.balance().await, 950);
}

on_every_store!(
    only_an_operator_posts_to_an_account_that_was_adjusted_since_the_event_parked,
    a_stuck_payment_whose_sum_was_deposited_by_hand_is_not_credited_again,
    an_adjustment_from_before_an_event_parked_holds_nothing_up,
    a_redelivered_instruction_waits_for_an_operator_after_an_adjustment,
    a_stuck_deposit_instruction_that_was_made_by_hand_is_not_run_too,
    an_invoice_or_a_session_is_posted_only_under_its_payment,
    a_thin_event_and_its_snapshot_are_one_payment,
    a_dismissed_invoice_settles_its_payment,
    what_an_operator_gives_back_is_a_part_of_what_the_dispute_gives_back,
    refunds_together_take_no_more_than_the_payment_gave,
    an_event_of_unknown_direction_puts_the_rest_of_its_payment_in_doubt,
);
