//! What the pages show.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::{ALICE, Ledger, Person, REASON};
use crate::jobs::sweep::sweep_and_deliver;
use crate::settings::Settings;
use crate::testing::{API_KEY, Fault, Mood, Receiver, TestApp, on_every_store, usd};
use crate::tests::webhooks::payloads::stripe;

on_every_store!(
    an_account_shows_its_money_and_at_its_top_what_is_parked,
    one_box_finds_each_kind_of_id,
);

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

async fn an_account_shows_its_money_and_at_its_top_what_is_parked(app: TestApp) {
    let (_, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let parked = ["Parked money names this account", "Deposit of 20.00 EUR"];
    let page = person.get(ALICE).await.expect(200).says(&parked).says(&[
        "Balance 89.00 USD Includes 4.00 USD in grants",
        "Held 3.00 USD",
        "Available 86.00 USD",
        "25 Dec: 109.00 USD in, 20.00 USD out",
        "spare Never 4.00 USD End grant",
        "3.00 USD Release hold",
    ]);
    assert!(page.html().find(parked[0]).unwrap() < page.html().find("<dt>Balance").unwrap());
    person.visit(&format!("{ALICE}/adjust")).await.says(&parked);
    person.visit("/console/accounts/bob/adjust").await.lacks(&parked);
    person.get("/console/accounts/bob").await.expect(200).lacks(&parked);
}

async fn one_box_finds_each_kind_of_id(app: TestApp) {
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let id = |page: &str| page.rsplit('/').next().unwrap().to_owned();
    for (text, page) in [
        ("+alice+".to_owned(), ALICE),
        ("order-1".to_owned(), &ledger.payment),
        ("pi_euros".to_owned(), &ledger.parked),
        (id(&ledger.hold), &ledger.hold),
        (id(&ledger.parked), &ledger.parked),
        (id(&ledger.event), &ledger.event),
    ] {
        assert_eq!(person.open(&format!("/console/search?q={text}")).await, page);
    }
    person.visit("/console/search?q=pi_paid").await.says(&["Deposit of 100.00 USD"]);
    app.pay("bob", "alice", 1).await.expect(201);
    person.get("/console/search?q=bob").await.says(&["Accounts", "6.00 USD", "−0.01 USD"]);
    for nothing in ["alicia", "%00", "%FF", &"x".repeat(3_000)] {
        let page = person.get(&format!("/console/search?q={nothing}")).await;
        page.expect(200).says(&["Nothing found"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_record_says_what_happened_and_links_its_relatives() {
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let refunds = ledger.payment.replace("/console/records", "/api/payments") + "/refunds";
    let refund = app.post(&refunds, "refund", json!({"amount": 200})).await.expect(201);
    let refund = format!("/console/records/{}", refund.id());

    let payment = person.get(&ledger.payment).await.says(&[
        "alice paid 12.00 USD. 2.00 USD has been refunded.",
        "Made by default",
        "promo −5.00 USD The account’s own money −7.00 USD",
        "Idempotency key order-1",
    ]);
    assert!(payment.html().contains(&refund));
    assert!(person.get(&refund).await.html().contains(&ledger.payment));
    person.get(&ledger.split).await.says(&["sent 8.00 USD to 2 payees", "bob", "+2.00 USD"]);

    app.pay("too-much", "alice", 99_999).await.expect(402);
    let declined = person.visit("/console/search?q=too-much").await;
    declined.says(&["had too little available, so no money moved"]).lacks(&["/refund"]);
}

#[tokio::test(start_paused = true)]
async fn the_overview_lists_what_is_parked_and_what_a_destination_refuses() {
    let (app, _) = TestApp::tapped().await;
    let person = Person::with_everything(&app).await;
    let nothing = ["Nothing is parked", "No delivery is failing", "No account has been opened"];
    person.get("/console").await.says(&nothing);

    let ledger = Ledger::fill(&app).await;
    person.get("/console").await.says(&["20.00 EUR has no exact equal", nothing[1], "89.00 USD"]);
    let receiver = Arc::new(Receiver::default());
    receiver.set("app", Mood::Refuses);
    let settings =
        json!({"api_key": API_KEY, "destinations": {"app": Receiver::destination("app")}});
    let settings = Arc::new(Settings::parse(settings.to_string().as_bytes()).unwrap());
    sweep_and_deliver(&app.service, &receiver.outbox(&app.service), &settings).await;
    for page in ["/console", "/console/events", "/console/events?show=failing", &ledger.event] {
        person.get(page).await.says(&["answered 500 Retrying"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_history_is_paged_filtered_and_charted_as_far_as_it_can_be() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 10_000).await;
    for payment in 0..80 {
        app.clock.advance(DAY * u32::from(payment % 40 == 0));
        app.pay(&format!("order-{payment}"), "alice", 1).await.expect(201);
    }
    let person = Person::with_everything(&app).await;
    let rows = async |query: &str| {
        let page = person.get(&format!("{ALICE}/records?{query}")).await.expect(200);
        let next = page.html().split_once("class=\"more\" href=\"").map(|(_, it)| it);
        let next = next.filter(|it| it.contains("Next page"));
        let next = next.map(|it| it.split(['?', '"']).nth(1).unwrap().replace("&#38;", "&"));
        (page.html().matches("/console/records/").count(), next)
    };
    let (first, next) = rows("kind=debit").await;
    assert_eq!((first, rows(&next.unwrap()).await), (50, (30, None)));
    assert_eq!(rows("from=2026-12-26&to=2026-12-26&kind=&status=").await, (40, None));
    assert_eq!(rows("status=declined").await, (0, None));
    for bad in ["from=soon", "from=2026-12-27&to=2026-12-26", "kind=gift", "after=1"] {
        person.get(&format!("{ALICE}/records?{bad}")).await.expect(400);
    }
    person.get(ALICE).await.says(&["In 100.00 USD Out 0.80 USD", "26 Dec: 0.00 USD in, 0.40"]);
    person.get(&format!("{ALICE}/statement")).await.expect(422).says(&["too many movements"]);
}

#[tokio::test(start_paused = true)]
async fn a_statement_covers_both_its_days_and_keeps_formulas_as_text() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 10_000).await;
    for (key, description) in [("first", "=1+1".to_owned()), ("second", "x".repeat(500))] {
        app.clock.advance(DAY);
        let mut payment = usd("alice", 70);
        payment["description"] = description.into();
        for copy in 0..if key == "first" { 1 } else { 12 } {
            app.post("/api/payments", &format!("{key}{copy}"), payment.clone()).await.expect(201);
        }
    }
    let person = Person::with_everything(&app).await;
    let file = person.get(&format!("{ALICE}/statement?from=2026-12-26&to=2026-12-26")).await;
    let name = "attachment; filename=\"statement-alice-from-2026-12-26-through-2026-12-26.csv\"";
    assert_eq!(file.header("content-disposition"), name);
    let [_, opening, line, closing] = file.html().lines().collect::<Vec<_>>()[..] else {
        panic!("{}", file.body)
    };
    assert!(
        opening.starts_with("2026-12-26T00:00:00.000Z,,opening_balance,0.00,100.00,"),
        "{opening}"
    );
    assert!(
        closing.starts_with("2026-12-27T00:00:00.000Z,,closing_balance,0.00,99.30,"),
        "{closing}"
    );
    assert!(line.contains(",debit,-0.70,99.30,0.00,USD,first0,'=1+1,"), "{line}");
    person.get(&format!("{ALICE}/statement")).await.expect(422).says(&["a shorter period"]);
}

#[tokio::test(start_paused = true)]
async fn what_users_and_providers_write_stays_text_on_every_page() {
    const MARKUP: &str = "\"'><u>x</u>";
    let (app, _) = TestApp::tapped().await;
    let (ledger, person) = (Ledger::fill(&app).await, Person::with_everything(&app).await);
    let note = json!({"description": MARKUP, "metadata": {MARKUP: MARKUP}});
    app.amend("alice", note.clone()).await.expect(200);
    let mut deposit = json!({"account": "alice", "amount": 1, "currency": "USD"});
    deposit["grant"] = json!({"label": MARKUP});
    deposit.as_object_mut().unwrap().extend(note.as_object().unwrap().clone());
    let deposit = app.post("/api/deposits", MARKUP, deposit).await.expect(201);
    let unknown = stripe::refund("re_1", "pi_paid", 1, MARKUP);
    let parked = ledger.hook.expect_parked(&unknown, "unknown").await;

    let mut pages = Vec::new();
    for page in [
        "/console",
        "/console/parked",
        "/console/search?q=%22%3E%3Cu%3E",
        ALICE,
        &format!("{ALICE}/records"),
        &format!("{ALICE}/changes"),
        &format!("{ALICE}/records?from=%22%3E%3Cu%3E"),
        &format!("/console/records/{}", deposit.id()),
        &format!("/console/parked/{}", parked.id),
        &format!("/console/parked/{}/retry", parked.id),
    ] {
        pages.push(person.visit(page).await);
    }
    let form = person.open(&format!("{ALICE}/grant")).await;
    for amount in ["1", MARKUP] {
        let typed = [("amount", amount), ("grant.label", MARKUP), (REASON.0, MARKUP)];
        pages.push(person.review(&form, &typed).await);
    }
    for page in pages {
        assert!(page.html().contains("&#60;u&#62;"), "{}", page.html());
        page.lacks(&["<u>", "\"'>"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_that_fails_gives_a_page_with_the_request_id_and_not_the_cause() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    // An account must never look as if nothing were parked.
    tap.always_with("Query", "payonce-parked", Fault::error(500, "InternalServerError"));
    let page = person.get(ALICE).await.expect(503).lacks(&["injected"]);
    let id = page.header("x-request-id").to_owned();
    page.says(&["cannot be read", &id]);
}
