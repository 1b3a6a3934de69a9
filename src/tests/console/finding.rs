//! Finding what a customer quotes, as they quote it.

use serde_json::json;

use super::{ALICE, Person};
use crate::testing::{TestApp, on_every_store, usd};

on_every_store!(both_charges_for_an_order_are_found, an_account_is_found_from_a_part_of_its_id);

async fn both_charges_for_an_order_are_found(app: TestApp) {
    app.fund("alice", 10_000).await;
    for (key, amount, name, value) in [
        ("55123", 101, "description", json!("Photos")),
        ("retry-1", 102, "metadata", json!({"order": "55123"})),
        ("first", 201, "reference", json!("77001")),
        ("second", 202, "reference", json!("77001")),
        ("third", 301, "description", json!("Order #88002")),
    ] {
        let mut payment = usd("alice", amount);
        payment[name] = value;
        app.post("/api/payments", key, payment).await.expect(201);
    }
    let person = Person::with_everything(&app).await;
    for (text, sums) in [
        ("55123", &["−1.01", "−1.02"][..]),
        ("I+was+charged+twice+for+order+55123.", &["−1.01", "−1.02"]),
        ("%2377001", &["Reference 77001 · Key first", "−2.01", "−2.02"]),
        ("Order+55123,+charged+2027-01-03,+for+$120.00+to+bob@example.com", &["−1.01", "−1.02"]),
        ("order+88002", &["−3.01"]),
        ("PHOTOS", &["−1.01"]),
    ] {
        person.get(&format!("/console/search?q={text}")).await.expect(200).says(sums);
    }
    for page in [&format!("{ALICE}/records"), "/console/records"] {
        let page = person.get(&format!("{page}?search=55123")).await;
        page.says(&["Key 55123", "Key retry-1"]).lacks(&["77001"]);
    }
}

async fn an_account_is_found_from_a_part_of_its_id(app: TestApp) {
    for id in ["acme-studio", "Acme-Labs", "other"] {
        app.fund(id, 0).await;
    }
    let person = Person::with_everything(&app).await;
    for text in
        ["ACME-STUDIO", "%22acme-studio%22", "acme-studio.", "%E2%80%9CAcme-Studio%E2%80%9D,"]
    {
        assert_eq!(
            person.open(&format!("/console/search?q={text}")).await,
            "/console/accounts/acme-studio"
        );
    }
    for page in ["search?q=acme", "accounts?search=ACME"] {
        let page = person.get(&format!("/console/{page}")).await.expect(200);
        page.says(&["Acme-Labs", "acme-studio"]).lacks(&["/other"]);
    }
    person.get("/console/search?q=oth").await.expect(200).says(&["other"]);
    person.get("/console/search?q=zebra").await.says(&["Nothing found", "Browse the accounts"]);
}

#[tokio::test(start_paused = true)]
async fn another_customers_key_does_not_hide_what_was_meant() {
    let (app, _) = TestApp::tapped().await;
    for (account, amount, key, name, value) in [
        ("eve", 1, "99123", "description", "-"),
        ("eve", 2, "a100", "reference", "4455"),
        ("bob", 101, "first", "description", "order 99123"),
        ("bob", 102, "second", "reference", "#4455"),
        ("bob", 103, "third", "description", "GPU hours a100 march"),
    ] {
        app.open(json!({"id": account, "currency": "USD", "overdraft_limit": 1_000})).await;
        let mut payment = usd(account, amount);
        payment[name] = value.into();
        app.post("/api/payments", key, payment).await.expect(201);
    }
    app.fund("acme-studio", 0).await;
    let person = Person::with_everything(&app).await;
    for (text, meant) in [
        ("99123", "−1.01"),
        ("order+%234455", "−1.02"),
        ("GPU+hours+a100+march", "−1.03"),
        ("my+account+is+acme-studio", "/acme-studio"),
    ] {
        let page = person.get(&format!("/console/search?q={text}")).await.expect(200);
        assert!(page.html().contains(meant), "{text}");
    }
}
