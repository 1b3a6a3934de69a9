//! A review says what will happen, and a form keeps what was typed.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::{ALICE, KEY, Ledger, Person, REASON, settings};
use crate::jobs::sweep::sweep_and_deliver;
use crate::settings::Settings;
use crate::testing::{Mood, Receiver, TestApp, usd};

async fn record(app: &TestApp, path: &str, mut body: Value, more: Value) -> String {
    body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let made = app.post(&format!("/api/{path}"), &format!("{path}-{}", body["amount"]), body).await;
    format!("/console/records/{}", made.expect(201).id())
}

#[tokio::test(start_paused = true)]
async fn what_goes_back_into_expired_credit_is_not_said_to_be_got() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 200).await;
    record(&app, "deposits", usd("alice", 800), json!({"grant": {"expires_in": 60}})).await;
    let hold = record(&app, "holds", usd("alice", 300), json!({})).await;
    let payment = record(&app, "payments", usd("alice", 700), json!({})).await;
    app.clock.advance(Duration::from_secs(61));
    let person = Person::with_everything(&app).await;

    let (review, result) = person.carry_out(&format!("{payment}/refund"), &[("amount", "3")]).await;
    review.says(&["alice gets 2.00 USD. 1.00 USD goes back into credit that has expired."]);
    result.says(&["1.00 USD of it is credit that has expired", "It has expired. +1.00 USD"]);
    let (review, _) = person.carry_out(&format!("{payment}/refund"), &[("amount", "4")]).await;
    review.says(&["alice gets nothing that it can spend. 4.00 USD goes back"]);
    let (review, result) = person.carry_out(&format!("{hold}/release"), &[]).await;
    result.says(&["3.00 USD of it is credit that has expired"]);
    review.says(&["frees nothing that alice can spend. 3.00 USD goes back"]);
    assert_eq!(app.account("alice").await["available"], 200);
}

#[tokio::test(start_paused = true)]
async fn a_grant_that_pays_overage_is_not_said_to_be_credit() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    record(&app, "payments", usd("alice", 700), json!({"overdraw": true})).await;
    let (person, form) = (Person::with_everything(&app).await, format!("{ALICE}/grant"));

    let (review, result) =
        person.carry_out(&form, &[("amount", "5"), ("grant.expires_at", "2027-01-31")]).await;
    review.says(&["alice gets no credit: all 5.00 USD pays what it owes."]).lacks(&["ends on"]);
    result.says(&["all of it paid what it owed"]);
    let (review, result) = person.carry_out(&form, &[("amount", "6")]).await;
    review.says(&[
        "alice gets 4.00 USD of credit, which never ends. Another 2.00 USD pays what it owes.",
    ]);
    result.says(&["of which 2.00 USD paid what it owed"]);
}

#[tokio::test(start_paused = true)]
async fn the_back_button_and_a_new_sign_in_keep_the_entries_of_that_form_alone() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let refund = format!("{}/refund", ledger.payment);
    let signed_out = Person { cookie: String::new(), ..person.clone() };
    let longest = "𝄞".repeat(500);
    for (sender, status) in [(&person, 200), (&signed_out, 303)] {
        let form = person.open(&refund).await;
        let sent =
            sender.review(&form, &[("amount", "2.50"), ("reason", &longest)]).await.expect(status);
        let draft = sent.header("set-cookie").split(';').next().unwrap();
        let back = Person { cookie: format!("{}; {draft}", person.cookie), ..person.clone() };

        let page = back.get(&form).await;
        assert!(
            page.html().contains(r#"name="amount" value="2.50""#) && page.html().contains(&longest)
        );
        assert!(back.visit(&refund).await.html().contains(r#"name="amount" value="""#));
    }
}

#[tokio::test(start_paused = true)]
async fn signing_in_on_the_way_to_a_statement_shows_its_account_and_then_fetches_it() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1).await;
    let statement = format!("{ALICE}/statement?from=2026-12-01");
    let stranger = Person::stranger(&app, &settings(["console", "read"]));
    let sign_in = stranger.open(&statement).await;
    let (_, next) =
        form_urlencoded::parse(sign_in.split_once('?').unwrap().1.as_bytes()).next().unwrap();
    let answer = stranger.post("/console/sign-in", &[("key", KEY), ("next", &next)]).await;

    let page = stranger.signed_in().await.get(&answer.header("refresh")["0; url=".len()..]).await;

    assert_eq!(page.says(&["Balance 0.01 USD"]).header("refresh"), format!("0; url={statement}"));
}

#[tokio::test(start_paused = true)]
async fn the_same_sum_is_warned_of_whichever_kind_of_record_gave_it() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let forms = [
        format!("{ALICE}/grant"),
        format!("{}/refund", ledger.payment),
        format!("{}/refund-transfer", ledger.split),
        format!("{ALICE}/adjust"),
    ];
    for (place, first) in forms.iter().enumerate() {
        let amount = format!("1.1{place}");
        let typed = [("amount", &*amount), ("direction", "add"), REASON];
        person.carry_out(first, &typed[..2]).await.0.lacks(&["done already"]);
        for second in &forms {
            person.review(&person.open(second).await, &typed).await.says(&["done already"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resend_leaves_out_who_has_had_the_event_and_says_what_came_of_it() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let receiver = Arc::new(Receiver::default());
    let parsed = Arc::new(Settings::parse(settings(["read"]).to_string().as_bytes()).unwrap());
    let send = async || {
        sweep_and_deliver(&app.service, &receiver.outbox(&app.service), &parsed).await;
    };
    receiver.set("mail", Mood::Refuses);
    send().await;
    let resend = format!("{}/resend", ledger.event);
    let form = person
        .visit(&resend)
        .await
        .says(&["app It has had the event already", "mail Answered 500"]);
    assert_eq!(form.html().matches(" checked").count(), 1);
    person.review(&person.open(&resend).await, &[REASON]).await.expect(422).says(&["at least one"]);

    for (mood, outcome) in
        [(Mood::Refuses, "It has failed again"), (Mood::Accepts, "Delivered Deliveries")]
    {
        receiver.set("mail", mood);
        app.clock.advance(Duration::from_secs(1));
        let (review, result) = person.carry_out(&resend, &[("to-mail", "yes")]).await;
        review.says(&["queued for mail."]);
        result.says(&["not delivered yet", "app Delivered 1"]).lacks(&["Done"]);
        send().await;
        person.get(&format!("{}?sent=now", ledger.event)).await.says(&[outcome, "app Delivered 1"]);
    }

    let nowhere = json!({"clients": settings(["console", "read", "operate"])["clients"]});
    let person = Person::stranger(&app, &nowhere).signed_in().await;
    app.clock.advance(Duration::from_secs(1));
    let form = person.open(&resend).await;
    for step in ["review", "confirm"] {
        person
            .post(&form, &[("step", step), REASON])
            .await
            .expect(422)
            .says(&["nothing can send it"]);
    }
}

#[tokio::test(start_paused = true)]
async fn refunding_the_other_half_of_a_double_charge_is_warned_of() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let form =
        async |key| format!("/console/records/{}/refund", app.pay(key, "alice", 500).await.id());
    let (first, second, person) =
        (form("1").await, form("2").await, Person::with_everything(&app).await);
    person.carry_out(&first, &[("amount", "5")]).await;
    person
        .review(&person.open(&second).await, &[("amount", "5"), REASON])
        .await
        .says(&["done already"]);
}

#[tokio::test(start_paused = true)]
async fn a_key_with_a_max_amount_gets_no_further_by_skipping_the_review() {
    let (app, _) = TestApp::tapped().await;
    let ledger = Ledger::fill(&app).await;
    let mut capped = settings(["console", "read", "deposit", "operate", "adjust"]);
    capped["clients"]["support"]["max_amount"] = json!({"USD": 100});
    let person = Person::stranger(&app, &capped).signed_in().await;
    person.get(ALICE).await.lacks(&["Set allowance"]);
    for form in [format!("{ALICE}/grant"), format!("{}/retry", ledger.parked)] {
        for step in ["review", "confirm"] {
            let typed = [("amount", "1.01"), ("step", step), REASON];
            person
                .post(&person.open(&form).await, &typed)
                .await
                .expect(403)
                .says(&["at most 1.00 USD"]);
        }
        person.carry_out(&form, &[("amount", "1")]).await.1.says(&["Done"]);
    }
    assert_eq!(app.balance("alice").await, Ledger::BALANCE + 200);
}
