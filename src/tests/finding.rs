//! Finding records and accounts.

use std::time::Duration;

use serde_json::{Value, json};

use crate::clock::Clock;
use crate::store::embedded::Reply;
use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

async fn keys(app: &TestApp, query: &str) -> Vec<Value> {
    let records = app.list(&format!("/api/payments?account=alice&{query}")).await;
    records.iter().map(|record| record["idempotency_key"].clone()).collect()
}

/// One record a day, from 25 December.
async fn five_days(app: &TestApp) {
    app.fund("alice", 0).await;
    app.fund("bob", 1).await;
    for (key, path, amount) in [
        ("25", "/api/deposits", 100),
        ("26", "/api/payments", 10),
        ("27", "/api/payments", 900),
        ("28", "/api/holds", 10),
        ("29", "/api/payments", 10),
    ] {
        app.post(path, key, usd("alice", amount)).await;
        app.clock.advance(Duration::from_secs(24 * 60 * 60));
    }
}

async fn an_account_s_records_come_newest_first_through_every_page(app: TestApp) {
    five_days(&app).await;

    for limit in [1, 2, 5, 200] {
        assert_eq!(keys(&app, &format!("limit={limit}")).await, ["29", "28", "27", "26", "25"]);
    }
    let first = app.get("/api/payments?account=alice&limit=2").await.body;
    assert_eq!(first["data"].as_array().unwrap().len(), 2);
    let cursor = first["next_cursor"].as_str().unwrap();
    let foreign = app.get(&format!("/api/payments?account=bob&cursor={cursor}")).await;
    assert_eq!(foreign.expect_problem(400, "invalid_request").body["field"], "cursor");
    let outside = format!("/api/payments?account=alice&from=2027-06-01&cursor={cursor}");
    assert_eq!(app.get(&outside).await.expect(200).body, json!({"data": [], "next_cursor": null}));
    app.get("/api/payments?account=nobody").await.expect_problem(404, "account_not_found");
}

async fn filters_select_by_kind_status_and_period(app: TestApp) {
    five_days(&app).await;

    assert_eq!(keys(&app, "kind=hold,deposit&limit=1").await, ["28", "25"]);
    assert_eq!(keys(&app, "kind=debit&status=succeeded").await, ["29", "26"]);
    assert_eq!(keys(&app, "status=declined").await, ["27"]);
    assert_eq!(keys(&app, "from=2026-12-26&to=2026-12-28&limit=1").await, ["27", "26"]);
    assert_eq!(keys(&app, "from=2026-12-29T10:00:00%2B01:00").await, ["29"]);
    assert!(keys(&app, "from=2026-12-28&to=2026-12-26").await.is_empty());
    assert!(keys(&app, "to=1969-01-01").await.is_empty());
}

async fn a_key_finds_its_record_as_it_is_now(app: TestApp) {
    app.fund("alice", 100).await;
    let by_key = || app.get("/api/payments?idempotency_key=order%201%2F%26");
    assert_eq!(by_key().await.expect(200).body, json!({"data": [], "next_cursor": null}));

    let paid = app.pay("order 1/&", "alice", 100).await;
    app.post(&format!("/api/payments/{}/refunds", paid.id()), "back", json!({})).await.expect(201);

    let found = by_key().await.expect(200).body["data"].clone();
    assert_eq!((&found[0]["id"], &found[0]["amount_refunded"]), (&paid.body["id"], &json!(100)));
}

async fn a_reference_lists_its_records_and_children_inherit_it(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let referring = |mut body: Value, reference: &str| {
        body["reference"] = reference.into();
        body
    };
    let order = |body| referring(body, "Order 7/é");
    let paid = app.post("/api/payments", "first", order(usd("alice", 100))).await.expect(201);
    let hold = app.post("/api/holds", "hold", order(usd("alice", 100))).await.expect(201);
    let transfer = order(json!({"from": "alice", "to": "bob", "amount": 10, "currency": "USD"}));
    let transfer = app.post("/api/transfers", "transfer", transfer).await.expect(201);
    let refunds = format!("/api/payments/{}/refunds", paid.id());
    for (path, key, body, status) in [
        (refunds.clone(), "refund", json!({"amount": 1}), 201),
        (refunds.clone(), "too much", json!({"amount": 999}), 402),
        (refunds, "its own", referring(json!({"amount": 1}), "ticket-9"), 201),
        (format!("/api/holds/{}/extend", hold.id()), "extend", json!({"amount": 1}), 201),
        (format!("/api/holds/{}/release", hold.id()), "release", json!({}), 201),
        (format!("/api/transfers/{}/refunds", transfer.id()), "back", json!({}), 201),
    ] {
        app.post(&path, key, body).await.expect(status);
    }

    let listed = app.list("/api/payments?reference=Order%207%2F%C3%A9&limit=3").await;
    let mut kinds = Vec::from_iter(listed.iter().map(|it| it["kind"].as_str().unwrap()));
    kinds.sort_unstable();
    let expected = "debit hold hold_extension refund refund release transfer_in transfer_out \
        transfer_refund_in transfer_refund_out";
    assert_eq!((kinds.join(" "), &listed[0]["id"]), (expected.to_owned(), &paid.body["id"]));
    assert_eq!(app.list("/api/payments?reference=ticket-9").await[0]["idempotency_key"], "its own");
    assert!(app.list("/api/payments?reference=TICKET-9").await.is_empty());

    assert!(app.post("/api/payments", "first", order(usd("alice", 100))).await.is_replay());
    for other in [usd("alice", 100), referring(usd("alice", 100), "8")] {
        assert_eq!(
            app.post("/api/payments", "first", other).await.expect(422).body["field"],
            "reference"
        );
    }
    for bad in [String::new(), "é".repeat(129), "a\0".to_owned()] {
        let refused = app.post("/api/payments", "bad", referring(usd("alice", 1), &bad)).await;
        assert_eq!(refused.expect(400).body["field"], "reference");
    }
    app.expect_clean_audit().await;
}

async fn text_is_found_in_keys_references_descriptions_and_metadata_values(app: TestApp) {
    app.fund("alice", 1_000).await;
    for (key, name, value) in [
        ("Order-55123", "description", json!("Photos")),
        ("described", "description", json!("Für ORDER-55123, 100%_ΟΔΟΣ")),
        ("referred", "reference", json!("order-55123")),
        ("noted", "metadata", json!({"order": "x-order-55123"})),
        ("named", "metadata", json!({"order-55123": "no"})),
    ] {
        let mut payment = usd("alice", 1);
        payment[name] = value;
        app.post("/api/payments", key, payment).await.expect(201);
    }

    let all = ["noted", "referred", "described", "Order-55123"];
    assert_eq!(keys(&app, "search=oRder-55123&limit=1").await, all);
    for text in ["F%C3%9CR+order", "%25_", "%CE%BF%CE%B4%CE%BF%CF%83"] {
        assert_eq!(keys(&app, &format!("search={text}")).await, ["described"], "{text}");
    }
    assert!(keys(&app, "search=55123&kind=deposit").await.is_empty());
}

async fn accounts_are_found_by_the_start_of_their_ids_in_any_letter_case(app: TestApp) {
    for id in ["acme", "ACME-studio", "Acme|1", "acm", "acmf", "my-acme", "a+b@c", "a_b"] {
        app.fund(id, 0).await;
    }
    for (text, expected) in [
        ("aCMe", &["ACME-studio", "Acme|1", "acme"][..]),
        ("acme-STUDIO", &["ACME-studio"]),
        ("a+b", &["a+b@c"]),
        ("a_", &["a_b"]),
        ("%25", &[]),
        ("%00", &[]),
    ] {
        let listed = app.list(&format!("/api/accounts?search={text}&limit=1")).await;
        let mut ids = Vec::from_iter(listed.iter().map(|it| it["id"].as_str().unwrap()));
        ids.sort_unstable();
        assert_eq!(ids, expected, "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_search_goes_on_until_it_has_a_page_or_its_time_is_up() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    app.pay("order-1", "alice", 1).await.expect(201);
    let position = format!("{:018}.{}", app.clock.now().micros() + 60_000_000, "0".repeat(32));
    let body = json!({"Items": [], "LastEvaluatedKey": {"position": {"S": position}}}).to_string();
    for _ in 0..20 {
        tap.once("Query", Fault::Answer(Reply { status: 200, body: body.clone() }));
    }
    let page = app.get("/api/payments?account=alice&kind=deposit").await.expect(200).body;
    assert_eq!(json!([page["data"][0]["kind"], page["next_cursor"]]), json!(["deposit", null]));

    let body = json!({"Items": [], "LastEvaluatedKey": {"id": {"S": "other-1"}}}).to_string();
    for _ in 0..3 {
        tap.once("Scan", Fault::Delay(Duration::from_secs(2)));
    }
    tap.always("Scan", Fault::Answer(Reply { status: 200, body }));
    let page = app.get("/api/accounts?search=alice").await.expect(200).body;
    assert!(page["data"] == json!([]) && page["next_cursor"].is_string(), "{page}");
}

on_every_store!(
    a_reference_lists_its_records_and_children_inherit_it,
    text_is_found_in_keys_references_descriptions_and_metadata_values,
    accounts_are_found_by_the_start_of_their_ids_in_any_letter_case,
    an_account_s_records_come_newest_first_through_every_page,
    filters_select_by_kind_status_and_period,
    a_key_finds_its_record_as_it_is_now,
);

#[tokio::test(start_paused = true)]
async fn looking_up_a_key_under_a_live_claim_gives_409() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(500)));

    let (_, meanwhile) = tokio::join!(app.pay("order-1", "alice", 10), async {
        tokio::time::sleep(Duration::from_millis(100)).await;
        app.get("/api/payments?idempotency_key=order-1").await
    });

    meanwhile.expect_problem(409, "request_in_progress");
}

#[tokio::test(start_paused = true)]
async fn a_bad_query_names_its_parameter() {
    let (app, _) = TestApp::tapped().await;
    for (query, field) in [
        ("", "account"),
        ("account=a&account=b", "account"),
        ("account=a&limit=0", "limit"),
        ("account=a&limit=201", "limit"),
        ("account=a&kind=debit,gift", "kind"),
        ("account=a&status=ok", "status"),
        ("account=a&from=25/12/2026", "from"),
        ("account=a&cursor=%00", "cursor"),
        ("account=a&sort=asc", "sort"),
        ("account=a&idempotency_key=k", "account"),
        ("provider_id=%00", "provider_id"),
        ("provider_id=pi_1&account=a", "account"),
        ("provider_id=pi_1&kind=debit", "kind"),
        ("parent=pi_1", "parent"),
        ("reference=%00", "reference"),
        ("reference=7&kind=debit", "kind"),
        ("search=7", "account"),
        ("account=a&search=", "search"),
        ("idempotency_key=a,b", "idempotency_key"),
    ] {
        let refused = app.get(&format!("/api/payments?{query}")).await.expect(400);
        assert_eq!(refused.body["field"], field, "{query}");
    }
}
