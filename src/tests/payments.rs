//! Payments, deposits and their keys.

use futures_util::future::join_all;
use serde_json::json;

use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

const MAX: i64 = 999_999_999_999_999;

async fn a_payment_is_answered_with_its_record(app: TestApp) {
    app.fund("alice", 10_000).await;
    let body = json!({
        "account": "alice", "amount": 1250, "currency": "usd",
        "description": "Café ☕ '; DROP TABLE payments; --", "metadata": {"order": "1042", "b": ""},
    });

    let paid = app.post("/api/payments", "order-1042", body.clone()).await.expect(201);

    let expected = json!({
        "id": paid.id(), "kind": "debit", "status": "succeeded", "account": "alice",
        "amount": 1250, "currency": "USD", "balance_change": -1250, "held_change": 0,
        "grant_changes": [], "amount_refunded": 0, "parent": null, "decline_code": null,
        "key_space": "api:default", "idempotency_key": "order-1042", "created_by": "default",
        "request_id": paid.headers["x-request-id"].to_str().unwrap(),
        "description": body["description"], "metadata": body["metadata"],
        "created_at": paid.body["created_at"],
    });
    assert_eq!(paid.body, expected);
    assert!(!paid.is_replay());
    assert_eq!(paid.body["created_at"].as_str().unwrap().len(), "2026-12-25T09:30:00.000Z".len());
    assert_eq!(app.get(paid.headers["location"].to_str().unwrap()).await.body, expected);
    assert_eq!(app.balance("alice").await, 8_750);
}

async fn a_retry_may_be_spelt_differently(app: TestApp) {
    app.fund("alice", 1_000).await;
    let first = app.pay("order-1", "alice", 300).await.expect(201);

    let respelt = "\u{feff}{ \"currency\":\"usd/2\", \"overdraw\":false, \"amount\":\"300\",\r\n\
        \"description\":null, \"metadata\":{}, \"account\":\"alice\", \"idempotency_key\":\"order-1\"}";
    for headers in [&[][..], &[("idempotency-key", "\"order-1\""), ("content-type", "text/plain")]]
    {
        let retry = app.call("POST", "/api/payments", headers, respelt).await.expect(201);
        assert!(retry.is_replay());
        assert_eq!(
            (&retry.body, &retry.headers["location"]),
            (&first.body, &first.headers["location"])
        );
        assert_ne!(retry.headers["x-request-id"], first.headers["x-request-id"]);
    }
    assert_eq!(app.balance("alice").await, 700);
}

async fn a_decline_is_final_even_after_a_deposit(app: TestApp) {
    app.fund("alice", 100).await;
    let declined = app.pay("order-1", "alice", 300).await.expect_problem(402, "insufficient_funds");
    let record = &declined.body["payment"];
    assert_eq!((&record["status"], &record["amount"]), (&json!("declined"), &json!(300)));
    assert_eq!(record["balance_change"], 0);

    app.post("/api/deposits", "top-up", usd("alice", 1_000)).await.expect(201);

    let retry = app.pay("order-1", "alice", 300).await.expect(402);
    assert!(retry.is_replay());
    assert_eq!(retry.body, declined.body);
    assert_eq!(app.balance("alice").await, 1_100);
    app.pay("order-2", "alice", 300).await.expect(201);
}

async fn a_key_reused_for_another_request_gets_422_and_the_first_outcome_stays(app: TestApp) {
    app.fund("alice", 1_000).await;
    let first = app.pay("order-1", "alice", 300).await.expect(201);

    for (field, value, named) in [
        ("amount", json!(301), json!("amount")),
        ("account", json!("bob"), json!("account")),
        ("currency", json!("USD/3"), json!("currency")),
        ("description", json!(""), json!("description")),
        ("metadata", json!({"a": "b"}), json!("metadata")),
        ("overdraw", json!(true), json!(null)),
    ] {
        let mut body = usd("alice", 300);
        body[field] = value;
        let reused = app.post("/api/payments", "order-1", body).await;
        assert_eq!(reused.expect_problem(422, "idempotency_key_reused").body["field"], named);
    }

    assert_eq!(app.pay("order-1", "alice", 300).await.expect(201).body, first.body);
    assert_eq!(app.balance("alice").await, 700);
}

async fn racing_payments_never_take_more_than_is_available(app: TestApp) {
    app.fund("alice", 1_000).await;
    let keys: Vec<_> = (0..12).map(|n| format!("order-{n}")).collect();

    let payments = keys.iter().map(|key| app.settle("/api/payments", key, usd("alice", 300)));
    let answers = join_all(payments).await;

    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!((count(201), count(402)), (3, 9));
    assert_eq!(app.balance("alice").await, 100);
}

async fn an_overdraft_limit_is_available_and_overdraw_goes_past_it(app: TestApp) {
    app.open(json!({"id": "alice", "currency": "USD", "overdraft_limit": 500})).await.expect(201);

    app.pay("a", "alice", 501).await.expect_problem(402, "insufficient_funds");
    app.pay("b", "alice", 500).await.expect(201);
    let incurred = json!({"account": "alice", "amount": 70, "currency": "USD", "overdraw": true});
    app.post("/api/payments", "c", incurred).await.expect(201);

    let account = app.account("alice").await;
    assert_eq!((&account["balance"], &account["available"]), (&json!(-570), &json!(-70)));
}

async fn a_balance_stops_at_its_limit_in_both_directions(app: TestApp) {
    app.fund("rich", MAX).await;
    app.post("/api/deposits", "a", usd("rich", 1)).await.expect_problem(402, "balance_limit");
    assert_eq!(app.balance("rich").await, MAX);

    app.fund("poor", 0).await;
    let owe =
        |amount| json!({"account": "poor", "amount": amount, "currency": "USD", "overdraw": true});
    app.post("/api/payments", "b", owe(MAX)).await.expect(201);
    app.post("/api/payments", "c", owe(1)).await.expect_problem(402, "balance_limit");
    assert_eq!(app.balance("poor").await, -MAX);
}

async fn a_missing_account_or_another_currency_leaves_the_key_usable(app: TestApp) {
    app.pay("order-1", "alice", 300).await.expect_problem(404, "account_not_found");
    app.post("/api/deposits", "d", usd("alice", 1)).await.expect_problem(404, "account_not_found");
    app.fund("alice", 1_000).await;
    for currency in ["EUR", "USD/6"] {
        let body = json!({"account": "alice", "amount": 300, "currency": currency});
        let refused = app.post("/api/payments", "order-1", body).await;
        assert_eq!(refused.expect_problem(400, "currency_mismatch").body["field"], "currency");
    }

    assert!(!app.pay("order-1", "alice", 300).await.expect(201).is_replay());
    assert_eq!(app.list("/api/payments?account=alice").await.len(), 2);
}

async fn an_account_can_count_in_a_unit_of_its_own(app: TestApp) {
    for (id, given, shown) in
        [("a", "credit/0", "CREDIT/0"), ("b", "USD/6", "USD/6"), ("c", "JPY/0", "JPY")]
    {
        let opened = app.open(json!({"id": id, "currency": given})).await.expect(201);
        let deposit = json!({"account": id, "amount": 7, "currency": shown});
        let deposited = app.post("/api/deposits", id, deposit).await.expect(201);
        assert_eq!([&opened.body["currency"], &deposited.body["currency"]], [shown, shown]);
    }
}

async fn an_adjustment_corrects_in_either_direction_even_when_frozen(app: TestApp) {
    app.fund("alice", 100).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);
    let adjust = |amount: i64| json!({"account": "alice", "amount": amount, "currency": "USD", "description": "typo"});

    let down = app.post("/api/adjustments", "a", adjust(-170)).await.expect(201);
    app.post("/api/adjustments", "b", adjust(20)).await.expect(201);

    assert_eq!((&down.body["kind"], &down.body["amount"]), (&json!("adjustment"), &json!(-170)));
    assert_eq!(app.balance("alice").await, -50);
    for (body, field) in [(adjust(0), "amount"), (usd("alice", 5), "description")] {
        assert_eq!(app.post("/api/adjustments", "c", body).await.expect(400).body["field"], field);
    }
}

async fn a_child_under_its_parent_s_key_gets_422_even_a_month_later(app: TestApp) {
    app.fund("alice", 1_000).await;
    let paid = app.pay("paid", "alice", 100).await;
    let held = app.post("/api/holds", "held", usd("alice", 100)).await;

    for _ in ["with its row", "once that has expired"] {
        for (key, path) in [
            ("paid", format!("/api/payments/{}/refunds", paid.id())),
            ("held", format!("/api/holds/{}/capture", held.id())),
            ("held", format!("/api/holds/{}/release", held.id())),
        ] {
            app.post(&path, key, json!({})).await.expect_problem(422, "idempotency_key_reused");
        }
        app.clock.advance(std::time::Duration::from_secs(31 * 24 * 60 * 60));
    }
    assert_eq!(app.account("alice").await["available"], 800);
}

on_every_store!(
    a_payment_is_answered_with_its_record,
    a_retry_may_be_spelt_differently,
    a_decline_is_final_even_after_a_deposit,
    a_key_reused_for_another_request_gets_422_and_the_first_outcome_stays,
    racing_payments_never_take_more_than_is_available,
    an_overdraft_limit_is_available_and_overdraw_goes_past_it,
    a_balance_stops_at_its_limit_in_both_directions,
    a_missing_account_or_another_currency_leaves_the_key_usable,
    an_account_can_count_in_a_unit_of_its_own,
    an_adjustment_corrects_in_either_direction_even_when_frozen,
    a_child_under_its_parent_s_key_gets_422_even_a_month_later,
);

#[tokio::test(start_paused = true)]
async fn a_fresh_payment_makes_two_store_calls_and_so_does_a_replay() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    tap.take_calls();

    app.pay("order-1", "alice", 300).await.expect(201);
    assert_eq!(tap.take_operations(), ["PutItem", COMMIT]);

    app.pay("order-1", "alice", 300).await.expect(201);
    assert_eq!(tap.take_operations(), ["PutItem", "GetItem"]);
}

#[tokio::test(start_paused = true)]
async fn the_record_answers_a_duplicate_once_its_claim_is_gone() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let paid = app.pay("paid", "alice", 300).await.expect(201);
    let declined = app.pay("declined", "alice", 900).await.expect(402);
    app.post(&format!("/api/payments/{}/refunds", paid.id()), "back", json!({})).await.expect(201);
    tap.forget_keys();

    for (key, amount, first) in [("paid", 300, paid), ("declined", 900, declined)] {
        let retry = app.pay(key, "alice", amount).await.expect(first.status);
        assert!(retry.is_replay());
        assert_eq!(retry.body, first.body, "a replay shows the record as first written");
        app.pay(key, "alice", 1).await.expect_problem(422, "idempotency_key_reused");
        app.pay(key, "nobody", 1).await.expect_problem(422, "idempotency_key_reused");
    }
    assert_eq!(app.balance("alice").await, 1_000);
}

#[tokio::test(start_paused = true)]
async fn any_other_store_error_is_a_5xx_and_never_a_duplicate_or_a_decline() {
    let errors = [
        (400, "ValidationException", 500),
        (400, "AccessDeniedException", 500),
        (400, "ResourceNotFoundException", 500),
        (400, "IdempotentParameterMismatchException", 500),
        (400, "ThrottlingException", 503),
        (400, "TransactionInProgressException", 503),
        (500, "InternalServerError", 503),
    ];
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    for operation in ["PutItem", COMMIT] {
        for (status, name, expected) in errors {
            tap.always(operation, Fault::error(status, name));
            let failed = app.pay("order-1", "alice", 300).await.expect(expected);
            assert!(!failed.is_replay() && !failed.body.to_string().contains(name));
            assert_eq!(tap.items("payments").len(), 1);
            tap.heal();
        }
    }

    assert!(!app.pay("order-1", "alice", 300).await.expect(201).is_replay());
    assert_eq!(app.balance("alice").await, 700);
}

#[tokio::test(start_paused = true)]
async fn a_key_reused_on_any_other_route_gets_422_with_or_without_its_row() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let debit = app.pay("debit", "alice", 10).await;
    let holds = [("h1", 10), ("h2", 10)]
        .map(|(key, amount)| app.post("/api/holds", key, usd("alice", amount)));
    let holds = join_all(holds).await;
    let adjustment =
        json!({"account": "alice", "amount": 10, "currency": "USD", "description": "x"});
    let requests = [
        ("/api/payments".to_owned(), usd("alice", 10)),
        ("/api/deposits".to_owned(), usd("alice", 10)),
        ("/api/holds".to_owned(), usd("alice", 10)),
        ("/api/adjustments".to_owned(), adjustment),
        (
            "/api/transfers".to_owned(),
            json!({"from": "alice", "to": "bob", "amount": 10, "currency": "USD"}),
        ),
        (format!("/api/payments/{}/refunds", debit.id()), json!({})),
        (format!("/api/holds/{}/capture", holds[0].id()), json!({})),
        (format!("/api/holds/{}/release", holds[1].id()), json!({})),
    ];
    for (path, body) in &requests {
        app.post(path, path, body.clone()).await.expect(201);
    }
    let unknown_parent = (format!("/api/holds/pay_{:032}/capture", 0), json!({}));
    let before = tap.items("payments");

    for _ in ["with its row", "without"] {
        for (key, _) in &requests {
            let others = requests.iter().chain([&unknown_parent]).filter(|(path, _)| path != key);
            for (path, body) in others {
                app.post(path, key, body.clone())
                    .await
                    .expect_problem(422, "idempotency_key_reused");
            }
        }
        tap.forget_keys();
    }
    assert_eq!(tap.items("payments"), before);
}
