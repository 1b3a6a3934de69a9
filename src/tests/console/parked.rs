//! Parked events: their list, the advice on each, and what their reviews compare.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Pairs, Person, REASON};
use crate::jobs::sweep::sweep;
use crate::testing::{TestApp, on_every_store, usd};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

on_every_store!(the_list_is_newest_first_across_pages_with_a_row_for_each_payment);

async fn page_of(hook: &Hook, event: &Value) -> String {
    format!("/console/parked/{}", hook.expect_parked(event, "").await.id)
}

fn in_yen(id: &str, account: Option<&str>) -> Value {
    let mut payment = stripe::payment(id, account, 5_000);
    payment["data"]["object"]["currency"] = "jpy".into();
    payment
}

async fn the_list_is_newest_first_across_pages_with_a_row_for_each_payment(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({}));
    for number in 10..62 {
        app.clock.advance(Duration::from_secs(1));
        page_of(&hook, &stripe::payment(&format!("pi_{number}"), None, 100)).await;
    }
    app.clock.advance(Duration::from_secs(1));
    let refund = page_of(&hook, &stripe::refund("re_1", "pi_11", 40, "succeeded")).await;
    let person = Person::with_everything(&app).await;

    let first = person.get("/console/parked").await;
    let first = first.says(&[
        "53 events, with payments that come to 52.00 USD",
        "And 1 more event of this payment",
    ]);
    let next =
        first.html().split("class=\"more\" href=\"").nth(1).unwrap().split('"').next().unwrap();
    let words = first.words() + &person.get(next).await.words();
    let ids = Vec::<u32>::from_iter(
        words.split(' ').filter_map(|word| word.strip_prefix("pi_")?.parse().ok()),
    );
    assert_eq!(ids, Vec::<u32>::from_iter([11].into_iter().chain((12..62).rev()).chain([10])));
    person.get(&refund).await.says(&["Other events of this payment", "Deposit of 1.00 USD"]);
}

#[tokio::test(start_paused = true)]
async fn too_many_to_sort_come_in_parts_that_say_so() {
    let (app, _) = TestApp::tapped().await;
    let hook = Hook::on(&app, "stripe", json!({}));
    for number in 0..75 {
        page_of(&hook, &stripe::payment(&format!("pi_{number}"), None, 100)).await;
    }
    let person = Person::with_everything(&app).await;
    let first = person.get("/console/parked").await.says(&["70 events", "only a part"]);
    let part = first.html().split("?part=").nth(1).unwrap().split('"').next().unwrap();
    person.get(&format!("/console/parked?part={part}")).await.says(&[": 5 events", "only a part"]);
}

#[tokio::test(start_paused = true)]
async fn a_settled_events_address_leads_to_its_record_whoever_settled_it() {
    let (app, _) = TestApp::tapped().await;
    let (hook, person) = (Hook::on(&app, "stripe", json!({})), Person::with_everything(&app).await);
    let payment = |amount| stripe::payment(&format!("pi_{amount}"), Some("alice"), amount);
    let (redelivered, swept) =
        (page_of(&hook, &payment(100)).await, page_of(&hook, &payment(200)).await);
    let sender = Hook::on(&app, "standard", json!({"allow": ["deposit"]}));
    let instructed =
        page_of(&sender, &json!({"type": "deposit.requested", "data": usd("alice", 300)})).await;
    app.fund("alice", 0).await;

    hook.expect(&payment(100), "applied").await;
    sweep(&app.service).await;
    person.carry_out(&format!("{instructed}/retry"), &[]).await;

    for (page, sum) in [(redelivered, "1.00"), (swept, "2.00"), (instructed, "3.00")] {
        person
            .visit(&page)
            .await
            .expect(200)
            .says(&["no longer parked", &format!("Deposit of {sum} USD")]);
        Person::allowed(&app, &["operate"]).await.get(&page).await.expect(404);
    }
}

#[tokio::test(start_paused = true)]
async fn the_advice_works_and_asks_only_what_the_person_may_do() {
    let (app, _) = TestApp::tapped().await;
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    app.fund("bob", 0).await;
    hook.expect(&stripe::payment("pi_paid", Some("alice"), 900), "applied").await;
    let (able, unable) =
        (Person::with_everything(&app).await, Person::allowed(&app, &["read", "operate"]).await);
    let cases: [(_, _, Pairs<'_>); 6] = [
        (
            stripe::payment("pi_1", Some("alcie"), 100),
            "retry it with the right account.",
            &[("account", "alice")],
        ),
        (
            in_yen("pi_2", Some("alice")),
            "retry it with what it is worth in USD.",
            &[("amount", "33")],
        ),
        (
            stripe::refund("re_1", "pi_old", 50, "succeeded"),
            "retry it with the right account, or",
            &[("account", "alice")],
        ),
        (
            stripe::refund("re_2", "pi_paid", 5_000, "succeeded"),
            "retry it with what it is worth in USD.",
            &[("amount", "9")],
        ),
        (
            stripe::payment("pi_paid", Some("bob"), 900),
            "retry it with the right account and what it is worth, despite the conflict",
            &[("account", "bob"), ("amount", "9"), ("despite", "yes")],
        ),
        (
            stripe::invoice("in_1", json!({"account": "alice"}), 900, 1_900_000_000),
            "retry it with its payment’s id, or",
            &[("provider_id", "pi_3")],
        ),
    ];
    for (event, advice, typed) in cases {
        let page = page_of(&hook, &event).await;
        able.get(&page).await.says(&[advice]).lacks(&["ask someone", "provider_id"]);
        let needs_adjust = typed[0].0 != "provider_id";
        assert_eq!(
            unable.get(&page).await.says(&[advice]).words().contains("ask someone"),
            needs_adjust
        );
        let person = if needs_adjust { &able } else { &unable };
        person.carry_out(&format!("{page}/retry"), typed).await.1.says(&["Done"]);
    }

    let page = page_of(&hook, &stripe::payment("pi_4", Some("carol"), 100)).await;
    app.fund("carol", 0).await;
    unable
        .get(&page)
        .await
        .says(&["When it was parked: there is no account", "Nothing stops a retry now"])
        .lacks(&["ask someone"]);
}

#[tokio::test(start_paused = true)]
async fn a_retrys_amount_names_its_unit_and_is_compared_with_what_was_paid() {
    let (app, _) = TestApp::tapped().await;
    let (hook, person) =
        (Hook::for_alice(&app, "stripe", json!({})).await, Person::with_everything(&app).await);
    let form =
        person.open(&(page_of(&hook, &in_yen("pi_1", Some("alice"))).await + "/retry")).await;
    let empty = person.get(&form).await.says(&["Amount USD The customer paid 5,000 JPY."]);
    assert!(empty.html().contains(r#"inputmode="decimal" aria-required="true""#));
    person.review(&form, &[REASON]).await.expect(422).says(&["Amount is required", "worth in USD"]);
    for (amount, gets, warns) in
        [("5000", "5,000.00", true), ("500", "500.00", true), ("33.50", "33.50", false)]
    {
        let review = person.review(&form, &[("amount", amount), ("unit", "USD"), REASON]).await;
        let review =
            review.says(&[&format!("The customer paid 5,000 JPY, and alice gets {gets} USD")]);
        assert_eq!(review.words().contains("about 149 JPY for 1 USD"), !warns);
        assert_eq!(review.words().contains("may be far from"), warns, "{amount}");
    }

    // Until an account is typed, the form can only show the event's unit.
    let form = person.open(&(page_of(&hook, &in_yen("pi_2", None)).await + "/retry")).await;
    assert!(person.get(&form).await.html().contains(r#"name="unit" value="JPY""#));
    for step in ["review", "confirm"] {
        let typed =
            [("account", "alice"), ("amount", "5000"), ("unit", "JPY"), ("step", step), REASON];
        let refused = person
            .post(&form, &typed)
            .await
            .expect(422)
            .says(&["Amount is in USD, the currency of alice"]);
        assert!(refused.html().contains(r#"name="unit" value="USD""#));
    }
    assert_eq!(app.balance("alice").await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_parked_refund_goes_the_way_of_its_parked_payment() {
    let (app, _) = TestApp::tapped().await;
    let (hook, person) =
        (Hook::for_alice(&app, "stripe", json!({})).await, Person::with_everything(&app).await);
    let pages = async |id: &str| {
        let payment = page_of(&hook, &stripe::payment(id, None, 4_000)).await;
        (
            payment,
            page_of(&hook, &stripe::refund(&format!("re_{id}"), id, 1_500, "succeeded")).await,
        )
    };
    let (payment, refund) = pages("pi_posted").await;
    person.get(&refund).await.says(&["Its payment is parked too. Settle that first"]);
    let (review, _) = person.carry_out(&format!("{payment}/retry"), &[("account", "alice")]).await;
    review.says(&["has been refunded or disputed", "15.00 USD"]).lacks(&["No deposit"]);
    assert_eq!((app.balance("alice").await, hook.parked().await.len()), (2_500, 0));

    let (payment, refund) = pages("pi_dismissed").await;
    person.carry_out(&format!("{payment}/dismiss"), &[]).await;
    person.get(&refund).await.says(&["so dismiss this too"]);
    let form = person.open(&format!("{refund}/retry")).await;
    person
        .review(&form, &[("account", "alice"), REASON])
        .await
        .says(&["No deposit of this payment is on alice"]);
}

#[tokio::test(start_paused = true)]
async fn a_review_shows_no_debt_to_a_person_without_read() {
    let (app, _) = TestApp::tapped().await;
    let page = page_of(
        &Hook::on(&app, "stripe", json!({})),
        &stripe::payment("pi_1", Some("alice"), 5_000),
    )
    .await;
    app.fund("alice", 0).await;
    let overdrawing =
        json!({"account": "alice", "amount": 777, "currency": "USD", "overdraw": true});
    app.post("/api/payments", "debt", overdrawing).await.expect(201);
    for (allowed, sees_it) in [(&["operate"][..], false), (&["operate", "read"], true)] {
        let person = Person::allowed(&app, allowed).await;
        let review = person.review(&person.open(&format!("{page}/retry")).await, &[REASON]).await;
        assert_eq!(review.says(&["alice gets 50.00 USD"]).words().contains("7.77"), sees_it);
    }
}
