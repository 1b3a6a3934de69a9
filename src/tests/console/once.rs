//! One form moves money once, whatever the browser, the person or the store does.

use std::time::Duration;

use futures_util::future::join_all;

use super::{ALICE, Ledger, Pairs, Person, REASON};
use crate::testing::{COMMIT, Fault, TestApp, on_every_store};

on_every_store!(a_form_that_is_confirmed_many_times_at_once_moves_money_once);

const ADD_FIVE: Pairs = &[("direction", "add"), ("amount", "5"), REASON];

async fn a_form_that_is_confirmed_many_times_at_once_moves_money_once(app: TestApp) {
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let mut balance = Ledger::BALANCE;
    for (form, typed) in [
        (format!("{ALICE}/adjust"), ADD_FIVE),
        (format!("{ALICE}/grant"), ADD_FIVE),
        (format!("{}/refund", ledger.payment), ADD_FIVE),
        (format!("{}/refund-transfer", ledger.split), ADD_FIVE),
        (format!("{}/retry", ledger.parked), ADD_FIVE),
    ] {
        let form = person.open(&form).await;
        let review = person.review(&form, typed).await.expect(200);
        let clicks = join_all((0..4).map(|_| person.submit(&form, &review))).await;
        let last = person.submit(&form, &review).await.expect(303);
        let result = last.header("location").strip_suffix("?sent=before").unwrap();
        // A loaded machine can leave a click's outcome unknown.
        for click in clicks.into_iter().filter(|click| click.status != 503) {
            assert!(click.expect(303).header("location").starts_with(result), "{form}");
        }
        balance += 500;
        assert_eq!(app.balance("alice").await, balance, "{form}");
    }
    ledger.hook.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn going_back_to_a_form_that_was_sent_shows_that_and_moves_nothing() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    let form = person.open(&format!("{ALICE}/adjust")).await;
    assert_ne!(form, person.open(&format!("{ALICE}/adjust")).await);
    let review = person.review(&form, ADD_FIVE).await;
    person.submit(&form, &review).await.expect(303);
    tap.forget_keys();

    for page in [person.get(&form).await, person.review(&form, ADD_FIVE).await] {
        page.says(&["This form has been sent"]).lacks(&["name=\"step\""]);
    }
    let other = [("direction", "add"), ("amount", "6"), REASON, ("step", "confirm")];
    let result = person.post(&form, &other).await.expect(303);
    person.get(result.header("location")).await.says(&["were not used", "Adjustment of 5.00 USD"]);
    for cut_short in [&form[..form.len() - 1], form.split('?').next().unwrap()] {
        person.post(cut_short, &other).await.expect(400);
    }
    assert_eq!(app.balance("alice").await, 500);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_says_so_and_sending_the_same_again_settles_it() {
    let late = Duration::from_secs(60);
    for fault in [Fault::Delay(late), Fault::LoseRequest] {
        let (app, tap) = TestApp::tapped().await;
        let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
        for form in [format!("{}/refund", ledger.payment), format!("{}/retry", ledger.parked)] {
            let (form, before) = (person.open(&form).await, app.balance("alice").await);
            let review = person.review(&form, &[("amount", "12"), REASON]).await.expect(200);
            tap.always(COMMIT, fault.clone());
            tap.always("DeleteItem", Fault::LoseRequest);
            let unknown = person.submit(&form, &review).await.expect(503);
            // With the store gone altogether, the offer stands.
            tap.always("*", Fault::LoseRequest);
            let unknown = person.submit(&form, &unknown).await.expect(503);
            let unknown = unknown.says(&["The outcome is unknown", "Send the same again"]);
            let back = person.review(&form, &[("amount", "12"), REASON]).await.expect(503);
            back.says(&["may have gone through"]).lacks(&["Nothing has been done"]);

            tap.heal();
            tokio::time::sleep(late).await;
            app.clock.advance(Duration::from_secs(6));
            let result = person.submit(&form, &unknown).await.expect(303);
            person.get(result.header("location")).await.says(&["Done"]);
            assert_eq!(app.balance("alice").await, before + 1_200, "{form} {fault:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_form_for_the_same_sum_warns_and_a_refund_past_the_payment_is_declined() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let refund = format!("{}/refund", ledger.payment);
    let (late, all) = (person.open(&refund).await, [("amount", "12"), REASON]);
    let stale = person.review(&late, &all).await.lacks(&["done already"]);
    person.carry_out(&refund, &all[..1]).await;

    let result = person.submit(&late, &stale).await.expect(303);
    person.get(result.header("location")).await.says(&["Declined Nothing moved"]).lacks(&["Done"]);
    let adjust = person.open(&format!("{ALICE}/adjust")).await;
    let review = person.review(&adjust, &[all[0], REASON, ("direction", "add")]).await;
    review.says(&["Has this been done already?", "Refund of 12.00 USD, by support"]);
    assert_eq!(app.balance("alice").await, Ledger::BALANCE + 1_200);
}

#[tokio::test(start_paused = true)]
async fn a_dismissal_that_comes_after_a_colleagues_retry_does_not_claim_success() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let form = person.open(&format!("{}/dismiss", ledger.parked)).await;
    let review = person.review(&form, &[REASON]).await.expect(200);
    let retry = ledger.parked.replace("/console", "/api") + "/retry";
    app.post(&retry, "unused", serde_json::json!({"amount": 2_100})).await.expect(200);

    let result = person.submit(&form, &review).await.expect(303);
    person.get(result.header("location")).await.says(&["settled already", "Deposit of 21.00 USD"]);
    person.visit(&form).await.says(&["no longer parked", "Deposit of 21.00 USD"]);
}

#[tokio::test(start_paused = true)]
async fn a_retry_does_not_claim_success_after_ones_own_dismissal_or_retry_for_another_sum() {
    for (first, moved) in [("dismiss", 0), ("retry", 2_100)] {
        let (app, _) = TestApp::tapped().await;
        let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
        let form = person.open(&format!("{}/retry", ledger.parked)).await;
        let review = person.review(&form, &[("amount", "25"), REASON]).await.expect(200);
        person.carry_out(&format!("{}/{first}", ledger.parked), &[("amount", "21")]).await;

        let result = person.submit(&form, &review).await.expect(303);
        person.get(result.header("location")).await.says(&["settled already"]).lacks(&["Done"]);
        assert_eq!(app.balance("alice").await, Ledger::BALANCE + moved);
    }
}

#[tokio::test(start_paused = true)]
async fn one_form_resends_an_event_once() {
    let (app, tap) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let form = person.open(&format!("{}/resend", ledger.event)).await;
    let review = person.review(&form, &[REASON]).await.expect(200);
    for (sent, writes) in [("now", true), ("before", false)] {
        tap.take_calls();
        assert!(person.submit(&form, &review).await.header("location").ends_with(sent));
        assert_eq!(tap.take_operations().contains(&"UpdateItem".to_owned()), writes);
    }
}
