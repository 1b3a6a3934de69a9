//! Bad input gets an error that names its cause, reaches no store, and leaves its key usable.

use serde_json::{Value, json};

use crate::input::schema::Body;
use crate::input::{Fields, Invalid, request};
use crate::testing::{TestApp, on_every_store, usd};

/// A valid payment with one field replaced by, or added as, this JSON text.
fn payment_with(field: &str, json: &str) -> String {
    let mut body = usd("alice", 300);
    body[field] = json!("<here>");
    body.to_string().replace("\"<here>\"", json)
}

fn pairs(count: usize, name_chars: usize, value: &str) -> Value {
    (0..count).map(|n| (format!("{n:é>name_chars$}"), json!(value))).collect()
}

#[tokio::test(start_paused = true)]
async fn a_bad_field_is_named_with_its_cause() {
    let quoted = |text: &str| json!(text).to_string();
    let cases = [
        ("amount", "12.5".to_owned(), "whole number"),
        ("amount", "12.0".to_owned(), "whole number"),
        ("amount", "1e3".to_owned(), "whole number"),
        ("amount", quoted("12,50"), "whole number"),
        ("amount", quoted("+5"), "whole number"),
        ("amount", quoted(""), "whole number"),
        ("amount", "true".to_owned(), "whole number"),
        ("amount", "0".to_owned(), "at least 1"),
        ("amount", "-5".to_owned(), "at least 1"),
        ("amount", "1000000000000000".to_owned(), "at most 999999999999999"),
        ("amount", "9".repeat(40), "at most 999999999999999"),
        ("amount", "null".to_owned(), "is required"),
        ("amount", "300, \"amount\": 300".to_owned(), "twice"),
        ("currency", quoted("US"), "3 to 16 letters"),
        ("currency", quoted("ÜSD"), "3 to 16 letters"),
        ("currency", quoted("XAU"), "minor unit"),
        ("currency", quoted("CREDIT"), "CODE/SCALE"),
        ("currency", quoted("USD/10"), "0 to 9"),
        ("account", quoted("-alice"), "letter or digit"),
        ("account", quoted("al ice"), "letter or digit"),
        ("account", quoted(&"a".repeat(129)), "up to 127"),
        ("account", "7".to_owned(), "string"),
        ("overdraw", quoted("true"), "true or false"),
        ("description", quoted(&"é".repeat(501)), "500 characters"),
        ("description", quoted("a\0b"), "NUL"),
        ("description", "\"\\ud800\"".to_owned(), "valid Unicode"),
        ("metadata", pairs(21, 2, "").to_string(), "20 pairs"),
        ("metadata", pairs(1, 41, "").to_string(), "40 characters"),
        ("metadata", "[".repeat(20_000) + &"]".repeat(20_000), "object"),
        ("ammount", "300".to_owned(), "not a known field"),
    ];
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.take_calls();

    let post = |body| app.call("POST", "/api/payments", &[("idempotency-key", "order-1")], body);
    for (field, json, cause) in cases {
        let problem =
            post(payment_with(field, &json)).await.expect_problem(400, "invalid_request").body;
        assert_eq!(problem["field"], field);
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    for json in [r#"{"n": 1}"#, r#"{"n": "1", "n": "2"}"#] {
        assert_eq!(
            post(payment_with("metadata", json)).await.expect(400).body["field"],
            "metadata.n"
        );
    }

    assert!(tap.take_calls().is_empty());
    assert!(!app.pay("order-1", "alice", 300).await.expect(201).is_replay());
}

#[tokio::test(start_paused = true)]
async fn a_bad_body_or_key_is_refused_before_the_store() {
    let (app, tap) = TestApp::tapped().await;
    let post = async |keys: &[&str], body: Vec<u8>| {
        let headers: Vec<_> = keys.iter().map(|key| ("idempotency-key", *key)).collect();
        app.call("POST", "/api/payments", &headers, body).await
    };
    let valid = usd("alice", 300).to_string().into_bytes();
    let key_in_body = |json| payment_with("idempotency_key", json).into_bytes();

    for body in [&b"{"[..], b"[]", b"null", b"account=alice", b"{} {}", b"{\"a\": \"\xff\"}", b""] {
        post(&["k"], body.to_vec()).await.expect_problem(400, "invalid_request");
    }
    post(&["k"], vec![b' '; 64 * 1024 + 1]).await.expect_problem(413, "too_large");
    post(&[], valid.clone()).await.expect_problem(400, "idempotency_key_missing");
    for keys in
        [&[""][..], &["\"\""], &["a,b"], &["a", "a"], &["clé"], &["a\tb"], &[&"k".repeat(256)]]
    {
        let refused =
            post(keys, valid.clone()).await.expect_problem(400, "idempotency_key_invalid");
        assert_eq!(refused.body["field"], "idempotency_key");
    }
    // In a header the last three would be `k`, and so a second key for one payment.
    for json in ["7", r#""k ""#, r#"" k""#, r#""\"k\"""#] {
        post(&[], key_in_body(json)).await.expect_problem(400, "idempotency_key_invalid");
    }
    post(&["a"], key_in_body("\"b\"")).await.expect_problem(400, "idempotency_key_invalid");
    assert!(tap.take_calls().is_empty());
}

#[tokio::test(start_paused = true)]
async fn accounts_and_holds_have_limits_of_their_own() {
    let (app, tap) = TestApp::tapped().await;
    let heavy = json!({"a": "é".repeat(256)});
    for (field, value) in
        [("overdraft_limit", json!(-1)), ("metadata", heavy), ("balance", json!(5))]
    {
        let opening = app.open(json!({"id": "a", "currency": "USD", field: value})).await;
        assert_eq!(opening.expect(400).body["field"], field);
        assert_eq!(app.amend("a", json!({field: value})).await.expect(400).body["field"], field);
    }
    for seconds in [json!(0), json!(2_592_001), json!(1.5), json!(-1)] {
        let hold = json!({"account": "a", "amount": 1, "currency": "USD", "expires_in": seconds});
        assert_eq!(app.post("/api/holds", "k", hold).await.expect(400).body["field"], "expires_in");
    }
    assert!(tap.take_calls().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_id_in_a_path_cannot_be_given_in_the_body() {
    let (app, tap) = TestApp::tapped().await;
    let id = format!("pay_{:032}", 0);
    for (path, field) in [
        ("holds/ID/capture", "hold"),
        ("holds/ID/release", "hold"),
        ("payments/ID/refunds", "payment"),
        ("transfers/ID/refunds", "transfer"),
        ("deposits/ID/expire", "grant"),
    ] {
        let url = |id: &str| format!("/api/{}", path.replace("ID", id));
        let refused = app.post(&url(&id), "k", json!({field: id})).await.expect(400);
        assert_eq!(refused.body["field"], field);
        app.post(&url("pay_1"), "k", json!({field: id})).await.expect_problem(404, "not_found");
    }
    assert!(tap.take_calls().is_empty());
}

#[test]
fn a_declared_field_is_required_unless_it_is_an_option_or_has_a_default() {
    request! {
        struct Sample {
            name: String,
            note: Option<String>,
            r#final: bool = true,
        }
    }
    let read = |body: Value| Fields::parse(body.to_string().as_bytes())?.whole::<Sample>();

    let least = read(json!({"name": "a", "final": null})).unwrap();
    assert_eq!((&*least.name, least.note, least.r#final), ("a", None, true));
    assert!(!read(json!({"name": "a", "final": false})).unwrap().r#final);
    assert_eq!(read(json!({"note": "b"})).unwrap_err(), Invalid::missing("name"));

    let schema = json!(Body::of::<Sample>().object);
    assert_eq!(schema["required"], json!(["name"]));
    assert_eq!(schema["properties"]["final"]["default"], true);
}

#[tokio::test(start_paused = true)]
async fn a_reused_key_s_error_names_the_part_of_a_grant_or_the_id_that_differs() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let mut asked = usd("alice", 5);
    asked["grant"] = json!({
        "label": "promo", "priority": 7,
        "expires_at": "2030-01-01T00:00:00Z", "remind_at": "2029-01-01T00:00:00Z",
    });
    let grant = app.post("/api/deposits", "gift", asked.clone()).await.expect(201);
    for (field, value) in [
        ("label", json!("other")),
        ("priority", json!(8)),
        ("expires_at", json!("2031-01-01T00:00:00Z")),
        ("remind_at", json!("2028-01-01T00:00:00Z")),
    ] {
        let mut other = asked.clone();
        other["grant"][field] = value;
        let reused = app.post("/api/deposits", "gift", other).await.expect(422);
        assert_eq!(reused.body["field"], format!("grant.{field}"));
    }

    let end =
        async |id: &str| app.post(&format!("/api/deposits/{id}/expire"), "end", json!({})).await;
    end(grant.id()).await.expect(201);
    assert_eq!(end(&format!("pay_{:032}", 0)).await.expect(422).body["field"], "id");
}

#[tokio::test(start_paused = true)]
async fn the_router_s_own_errors_are_problems_with_a_request_id() {
    let (app, _) = TestApp::tapped().await;
    let lost = app.get("/api/payment").await.expect_problem(404, "not_found");
    let wrong = app.call("DELETE", "/api/payments", &[], ()).await;
    let wrong = wrong.expect_problem(405, "method_not_allowed");

    assert!(wrong.headers["allow"].to_str().unwrap().contains("POST"));
    assert!(
        lost.headers.contains_key("x-request-id") && wrong.headers.contains_key("x-request-id")
    );
    app.get("/api/payments/pay_123").await.expect_problem(404, "not_found");
}

async fn input_at_every_limit_is_stored_whole(app: TestApp) {
    let (account, key) = ("a".repeat(128), "~ \"'".repeat(64)[..255].to_owned());
    let currency = "ABCDEFGHIJKLMNOP/9";
    let metadata = json!({"m": "x".repeat(255), "n": "x".repeat(255)});
    app.open(json!({"id": account, "currency": currency, "metadata": metadata})).await.expect(201);
    let body = json!({
        "account": account, "amount": 999_999_999_999_999_i64, "currency": currency,
        "description": "💶".repeat(499) + "\u{1b}", "metadata": pairs(20, 40, &"💶".repeat(500)),
    });

    let stored = app.post("/api/deposits", &key, body.clone()).await.expect(201);

    let read = app.get(&format!("/api/payments/{}", stored.id())).await.body;
    assert!(body.as_object().unwrap().iter().all(|(field, value)| read[field] == *value));
    assert_eq!(read["idempotency_key"], key);
}

on_every_store!(input_at_every_limit_is_stored_whole);
