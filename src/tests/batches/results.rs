//! Each operation gets what its own route would have answered.

use serde_json::{Value, json};
use strum::VariantArray;

use super::{operation, payment, payments, post_batch, replayed, results, settled, statuses};
use crate::testing::{TestApp, on_every_store, usd};

on_every_store!(
    every_type_of_operation_is_its_route_s_and_replays_there,
    a_bad_operation_gets_its_route_s_problem_and_stops_no_other,
    a_key_is_the_same_alone_in_any_batch_and_twice_in_one,
    batches_and_single_requests_that_race_pay_each_key_once,
);

async fn every_type_of_operation_is_its_route_s_and_replays_there(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let captured = app.post("/api/holds", "h1", usd("alice", 100)).await.id().to_owned();
    let released = app.post("/api/holds", "h2", usd("alice", 100)).await.id().to_owned();
    let refunded = app.pay("paid", "alice", 50).await.id().to_owned();
    let transfer = json!({"from": "alice", "to": "bob", "amount": 5, "currency": "USD"});
    let cases = [
        ("payment", "/api/payments".to_owned(), usd("alice", 12), None),
        ("deposit", "/api/deposits".to_owned(), usd("bob", 30), None),
        ("hold", "/api/holds".to_owned(), usd("alice", 40), None),
        (
            "capture",
            format!("/api/holds/{captured}/capture"),
            json!({"amount": 7}),
            Some(("hold", captured)),
        ),
        ("release", format!("/api/holds/{released}/release"), json!({}), Some(("hold", released))),
        (
            "refund",
            format!("/api/payments/{refunded}/refunds"),
            json!({"amount": 20}),
            Some(("payment", refunded)),
        ),
        ("transfer", "/api/transfers".to_owned(), transfer, None),
    ];
    let in_batch = cases.clone().map(|(kind, _, mut body, parent)| {
        parent.into_iter().for_each(|(field, id)| body[field] = id.into());
        operation(kind, kind, body)
    });

    let first = results(&app, &in_batch).await;

    assert_eq!((statuses(&first), replayed(&first)), (vec![201; 7], vec![false; 7]));
    for ((key, path, body, _), result) in cases.into_iter().zip(&first) {
        let alone = app.post(&path, key, body).await.expect(201);
        assert!(alone.is_replay() && alone.body == result["body"], "{key}");
    }
    let alice = app.account("alice").await;
    assert_eq!((&alice["balance"], &alice["held"]), (&json!(946), &json!(40)));
    assert_eq!(app.balance("bob").await, 35);
}

async fn a_bad_operation_gets_its_route_s_problem_and_stops_no_other(app: TestApp) {
    app.fund("alice", 100).await;
    let mut overdrawn = payment("overdraw", "alice", 1);
    overdrawn["overdraw"] = true.into();
    let mut huge = payment("huge", "alice", 1);
    huge["description"] = "x".repeat(70_000).into();
    let cases = [
        (json!(7), 400, "invalid_request"),
        (json!(null), 400, "invalid_request"),
        (usd("alice", 1), 400, "invalid_request"),
        (operation("adjustment", "kind", usd("alice", 1)), 400, "invalid_request"),
        (json!({"type": "payment", "account": "alice"}), 400, "idempotency_key_missing"),
        (payment("", "alice", 1), 400, "idempotency_key_invalid"),
        (payment("negative", "alice", -1), 400, "invalid_request"),
        (payment("nobody", "nobody", 1), 404, "account_not_found"),
        (
            operation(
                "payment",
                "euros",
                json!({"account": "alice", "amount": 1, "currency": "EUR"}),
            ),
            400,
            "currency_mismatch",
        ),
        (payment("too much", "alice", 101), 402, "insufficient_funds"),
        (overdrawn, 403, "forbidden"),
        (operation("deposit", "gift", usd("alice", 1)), 403, "forbidden"),
        (operation("capture", "no hold", json!({})), 400, "invalid_request"),
        (operation("capture", "bad hold", json!({"hold": "nonsense"})), 404, "not_found"),
        (
            operation("release", "lost hold", json!({"hold": format!("pay_{:032}", 0)})),
            404,
            "not_found",
        ),
        (huge, 413, "too_large"),
    ];
    let mut batch: Vec<_> = cases.iter().map(|(operation, ..)| operation.clone()).collect();
    batch.push(payment("good", "alice", 60));

    let results = results(&app.allowing(&["pay"]), &batch).await;

    for ((_, status, code), result) in cases.iter().zip(&results) {
        assert_eq!((&result["status"], &result["body"]["code"]), (&json!(status), &json!(code)));
    }
    assert_eq!(results[cases.len()]["status"], 201);
    assert_eq!(app.balance("alice").await, 40);
    app.pay("nobody", "alice", 1).await.expect(201);
    assert!(app.pay("too much", "alice", 101).await.expect(402).is_replay());
}

async fn a_key_is_the_same_alone_in_any_batch_and_twice_in_one(app: TestApp) {
    app.fund("alice", 100).await;
    app.fund("bob", 100).await;
    let alone = app.pay("alone", "alice", 1).await.expect(201);
    let batch = [
        payment("alone", "alice", 1),
        payment("alone", "alice", 2),
        payment("twice", "alice", 10),
        payment("twice", "alice", 10),
        payment("twice", "bob", 10),
        payment("second try", "nobody", 20),
        payment("second try", "alice", 20),
    ];

    let first = results(&app, &batch).await;

    assert_eq!(statuses(&first), [201, 422, 201, 201, 422, 404, 201]);
    assert_eq!(replayed(&first), [true, false, false, true, false, false, false]);
    assert_eq!((&first[0]["body"], &first[2]["body"]), (&alone.body, &first[3]["body"]));
    let again = results(&app, &batch[2..]).await;
    assert_eq!(statuses(&again), [201, 201, 422, 422, 201]);
    assert_eq!(replayed(&again), [true, true, false, false, true]);
    assert_eq!((app.balance("alice").await, app.balance("bob").await), (69, 100));
}

async fn batches_and_single_requests_that_race_pay_each_key_once(app: TestApp) {
    app.fund("alice", 1_000).await;
    let all = payments(40, "alice", 1);
    let backwards: Vec<_> = all.iter().rev().cloned().collect();
    let singles = futures_util::future::join_all((0..8).map(async |n| {
        app.settle("/api/payments", &format!("alice-{}", n * 5), usd("alice", 1)).await.expect(201)
    }));

    let (one, other, singles) =
        tokio::join!(settled(&app, &all), settled(&app, &backwards), singles);

    let bodies = |results: &[Value]| Vec::from_iter(results.iter().map(|it| it["body"].clone()));
    assert_eq!(bodies(&one), Vec::from_iter(bodies(&other).into_iter().rev()));
    assert!(singles.iter().enumerate().all(|(n, single)| single.body == one[n * 5]["body"]));
    assert_eq!(app.balance("alice").await, 960);
}

#[tokio::test(start_paused = true)]
async fn only_a_body_that_is_no_list_of_the_right_length_fails_as_a_whole() {
    let (app, tap) = TestApp::tapped().await;
    let one = payment("k", "alice", 1);
    let padded = format!("{}{}", json!({"operations": [one]}), " ".repeat(1024 * 1024));
    for (body, status) in [
        (String::new(), 400),
        ("[]".to_owned(), 400),
        (r#"{"operations": [{"type": "payment"}"#.to_owned(), 400),
        (json!({"operations": []}).to_string(), 400),
        (json!({"operations": one}).to_string(), 400),
        (json!({"operations": [one], "atomic": true}).to_string(), 400),
        (json!({"operations": payments(1001, "alice", 1)}).to_string(), 413),
        (padded, 413),
    ] {
        app.call("POST", "/api/batches", &[], body).await.expect(status);
    }
    app.call("POST", "/api/batches", &[("authorization", "")], "{}").await.expect(401);
    assert!(tap.take_calls().is_empty());
}

#[tokio::test(start_paused = true)]
async fn each_type_needs_exactly_the_permission_of_its_route() {
    let (app, tap) = TestApp::tapped().await;
    let needs: [(_, &[_]); 10] = [
        ("payment", &["pay"]),
        ("deposit", &["deposit"]),
        ("hold", &["pay"]),
        ("extend", &["pay"]),
        ("capture", &["pay"]),
        ("release", &["pay"]),
        ("refund", &["refund", "adjust", "manage"]),
        ("transfer", &["transfer"]),
        ("withdrawal", &["withdraw"]),
        ("withdrawal_refund", &["withdraw"]),
    ];
    let batch = needs.map(|(kind, _)| operation(kind, kind, json!({})));
    for permission in crate::ledger::Permission::VARIANTS.iter().map(|it| it.into_str()) {
        let found = statuses(&results(&app.allowing(&[permission]), &batch).await);
        assert_eq!(found, needs.map(|(_, any)| if any.contains(&permission) { 400 } else { 403 }));
    }
    assert!(tap.take_calls().is_empty());
}

/// Each capture inherits its hold's metadata, so a small batch can have a huge reply.
#[tokio::test(start_paused = true)]
async fn a_reply_stays_within_lambda_s_limit_and_a_resend_shows_the_rest() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let metadata: Value = (0..20).map(|n| (format!("k{n}"), "💳".repeat(500))).collect();
    let mut captures = Vec::new();
    for n in 0..70 {
        let mut hold = usd("alice", 1);
        hold["metadata"] = metadata.clone();
        let hold = app.post("/api/holds", &format!("hold {n}"), hold).await.expect(201);
        captures.push(operation("capture", &format!("capture {n}"), json!({"hold": hold.id()})));
    }

    let reply = post_batch(&app, &captures).await.expect(200);

    assert!(reply.body.to_string().len() < 3_000_000 && reply.headers["retry-after"] == "1");
    let found = statuses(reply.body["results"].as_array().unwrap());
    let shown = found.iter().position(|status| *status == 503).unwrap();
    assert_eq!(replayed(&results(&app, &captures[shown..]).await), vec![true; 70 - shown]);
    assert_eq!(app.balance("alice").await, 930);
}
