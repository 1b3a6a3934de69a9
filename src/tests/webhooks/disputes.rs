//! Events that contradict how a refund or a dispute has ended.

use serde_json::{Value, json};

use super::payloads::{adyen, dated, razorpay, square, stripe};
use super::support::Hook;
use crate::testing::{TestApp, on_every_store};

const ALICE: Option<&str> = Some("alice");

/// A payment of 1,000, a return of 400, and its undoing.
fn stories() -> [(&'static str, [Value; 3]); 5] {
    let of_adyen = |code, id, amount| adyen::event(code, id, "P#", amount);
    [
        (
            "stripe",
            [
                stripe::payment("pi_#", ALICE, 1_000),
                stripe::refund("re_#", "pi_#", 400, "succeeded"),
                stripe::refund("re_#", "pi_#", 400, "failed"),
            ],
        ),
        (
            "stripe",
            [
                stripe::payment("pi_d#", ALICE, 1_000),
                stripe::dispute("dp_#", "pi_d#", 400, "withdrawn"),
                stripe::dispute("dp_#", "pi_d#", 400, "reinstated"),
            ],
        ),
        (
            "adyen",
            [
                adyen::event("AUTHORISATION", "P#", "", 1_000),
                of_adyen("CHARGEBACK", "D#", 400),
                of_adyen("CHARGEBACK_REVERSED", "D#", 400),
            ],
        ),
        (
            "square",
            [
                square::payment("p#", ALICE, 1_000, "COMPLETED"),
                square::dispute("d#", "p#", 400, "LOST"),
                square::dispute("d#", "p#", 400, "WON"),
            ],
        ),
        (
            "razorpay",
            [
                razorpay::order("pay_#", "alice", 1_000),
                razorpay::dispute("disp_#", "pay_#", 400, "lost"),
                razorpay::dispute("disp_#", "pay_#", 400, "won"),
            ],
        ),
    ]
}

async fn a_return_that_is_dated_before_its_undoing_has_only_come_late(app: TestApp) {
    app.fund("alice", 0).await;
    for (provider, [paid, taken, undone]) in stories() {
        let story = [paid, dated(taken, 1), dated(undone, 2)];
        Hook::on(&app, provider, json!({})).in_every_order(&story, 1_000, 0).await;
    }
}

async fn a_return_that_is_dated_after_its_undoing_takes_the_money_again(app: TestApp) {
    app.fund("alice", 0).await;
    for (provider, [paid, taken, undone]) in stories() {
        let hook = Hook::on(&app, provider, json!({}));
        // Adyen signs no time, so anyone could date an old event anew.
        let left = if provider == "adyen" { 1_000 } else { 600 };
        let story = [paid, dated(taken.clone(), 1), dated(undone, 2), dated(taken, 3)];
        for order in [[0, 1, 2, 3], [0, 3, 2, 1], [0, 2, 1, 3]] {
            let (before, tag) = (hook.balance().await, format!("{order:?}"));
            let tagged =
                |place: usize| story[place].to_string().replace('#', &tag).parse().unwrap();
            hook.settle(&order.map(tagged)).await;
            assert_eq!(
                (hook.balance().await - before, hook.parked().await),
                (left, vec![]),
                "{provider}"
            );
        }
    }
    Hook::on(&app, "stripe", json!({})).expect_clean_audit().await;
}

async fn a_loss_after_a_win_is_no_duplicate_even_at_the_same_time(app: TestApp) {
    let hook = Hook::for_alice(&app, "square", json!({})).await;
    let at = |state| square::dispute("d1", "p1", 400, state);
    hook.settle(&[square::payment("p1", ALICE, 1_000, "COMPLETED"), at("PROCESSING"), at("WON")])
        .await;

    hook.expect(&at("PROCESSING"), "duplicate").await;
    hook.dismiss(&hook.expect_parked(&at("LOST"), "the same time").await).await;
    hook.expect(&at("LOST"), "duplicate: an operator dismissed it").await;
    assert_eq!(hook.balance().await, 1_000);

    let other = |state| square::dispute("d2", "p1", 400, state);
    hook.expect(&other("WON"), "applied").await;
    hook.retry(&hook.expect_parked(&other("LOST"), "the same time").await, None, None)
        .await
        .unwrap();
    hook.settle(&[other("WON"), other("LOST")]).await;
    assert_eq!((hook.balance().await, hook.parked().await), (600, vec![]));
}

async fn a_win_that_comes_after_the_loss_which_followed_it_gives_nothing_back(app: TestApp) {
    let hook = Hook::for_alice(&app, "square", json!({})).await;
    let at = |state, time| dated(square::dispute("d1", "p1", 400, state), time);
    hook.settle(&[square::payment("p1", ALICE, 1_000, "COMPLETED"), at("PROCESSING", 1)]).await;

    hook.expect(&at("LOST", 3), "duplicate").await;
    hook.expect(&at("WON", 2), "duplicate").await;
    assert_eq!(hook.balance().await, 600);
}

async fn a_dispute_that_took_nothing_until_its_appeal_was_lost_takes_it_then(app: TestApp) {
    let hook = Hook::for_alice(&app, "razorpay", json!({})).await;
    let at = |stage, time| dated(razorpay::dispute("disp_1", "pay_1", 400, stage), time);
    let story = [razorpay::order("pay_1", "alice", 1_000), at("won", 1), at("lost", 2)];

    hook.settle(story.iter().chain(&story)).await;
    assert_eq!((hook.balance().await, hook.parked().await), (600, vec![]));

    hook.settle([&at("won", 3)].into_iter().chain(&story)).await;
    assert_eq!((hook.balance().await, hook.parked().await), (1_000, vec![]));
    hook.expect_clean_audit().await;
}

on_every_store!(
    a_return_that_is_dated_before_its_undoing_has_only_come_late,
    a_return_that_is_dated_after_its_undoing_takes_the_money_again,
    a_loss_after_a_win_is_no_duplicate_even_at_the_same_time,
    a_win_that_comes_after_the_loss_which_followed_it_gives_nothing_back,
    a_dispute_that_took_nothing_until_its_appeal_was_lost_takes_it_then,
);
