//! Changes to an account: their keys, their list, and the places that must not show them.

use std::time::Duration;

use serde_json::{Value, json};

use super::webhooks::payloads::instruction;
use super::webhooks::support::Hook;
use crate::testing::{Answer, TestApp, on_every_store};

async fn changes(app: &TestApp) -> Vec<Value> {
    app.list("/api/accounts/alice/changes?limit=2").await
}

async fn changes_are_listed_newest_first_with_who_made_them_and_why(app: TestApp) {
    app.fund("alice", 0).await;
    app.fund("bob", 0).await;
    app.amend("bob", json!({"frozen": true})).await.expect(200);
    assert!(changes(&app).await.is_empty());
    let freeze = json!({"frozen": true, "description": "Card reported stolen"});
    let frozen = app.allowing(&["freeze"]).amend("alice", freeze).await.expect(200);
    for body in
        [json!({"frozen": true, "overdraft_limit": 50}), json!({"metadata": {"plan": "gold"}})]
    {
        app.clock.advance(Duration::from_secs(1));
        app.amend("alice", body).await.expect(200);
    }

    let listed = changes(&app).await;

    assert_eq!(listed.len(), 3);
    assert_eq!(listed[0]["changes"], json!({"metadata": {"keys": ["plan"]}}));
    assert_eq!(listed[1]["changes"], json!({"overdraft_limit": {"old": 0, "new": 50}}));
    let first = json!({
        "id": frozen.trail.payment, "account": "alice", "created_by": "limited",
        "description": "Card reported stolen", "created_at": listed[2]["created_at"],
        "request_id": frozen.headers["x-request-id"].to_str().unwrap(),
        "changes": {"frozen": {"old": false, "new": true}},
    });
    assert_eq!(listed[2], first);
    app.get("/api/accounts/nobody/changes").await.expect_problem(404, "account_not_found");
    let cursor = &app.get("/api/accounts/alice/changes?limit=1").await.body["next_cursor"];
    let of_bob = format!("/api/accounts/bob/changes?cursor={}", cursor.as_str().unwrap());
    assert_eq!(app.get(&of_bob).await.expect(400).body["field"], "cursor");
}

async fn a_keyed_change_applies_once_and_its_retry_sees_the_account_as_it_is(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);
    let unfreeze = json!({"frozen": false, "idempotency_key": "ticket-7"});
    let first = app.amend("alice", unfreeze.clone()).await.expect(200);
    assert_eq!((first.is_replay(), &first.body["frozen"]), (false, &json!(false)));
    app.pay("order-1", "alice", 300).await.expect(201);
    app.amend("alice", json!({"frozen": true})).await.expect(200);

    let retry = app.amend("alice", unfreeze).await.expect(200);

    assert!(retry.is_replay());
    assert_eq!((&retry.body["frozen"], &retry.body["balance"]), (&json!(true), &json!(700)));
    assert_eq!(changes(&app).await.len(), 3);
}

async fn a_key_that_belongs_to_another_request_changes_nothing(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    let keyed = |key: &str, plan: &str| json!({"idempotency_key": key, "metadata": {"plan": plan}});
    app.amend("alice", keyed("ticket-7", "gold")).await.expect(200);

    for refused in [
        app.amend("alice", keyed("ticket-7", "silver")).await,
        app.amend("bob", keyed("ticket-7", "gold")).await,
        app.amend("alice", keyed("fund-alice", "silver")).await,
        app.pay("ticket-7", "alice", 1).await,
    ] {
        refused.expect_problem(422, "idempotency_key_reused");
    }
    let hook = Hook::on(&app, "standard", json!({}));
    let event = instruction("payment", "ticket-7", "alice", 1);
    hook.expect_parked(&event, "a change to the account `alice`").await;
    app.amend("alice", keyed("a,b", "silver")).await.expect_problem(400, "idempotency_key_invalid");

    let alice = app.account("alice").await;
    assert_eq!((&alice["metadata"]["plan"], &alice["balance"]), (&json!("gold"), &json!(1_000)));
    assert_eq!(app.account("bob").await["metadata"], json!({}));
}

async fn patch(app: &TestApp, key: &str, body: Value) -> Answer {
    app.call("PATCH", "/api/accounts/alice", &[("idempotency-key", key)], body.to_string()).await
}

async fn an_unfreeze_retried_under_its_header_s_key_does_not_undo_a_later_freeze(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.amend("alice", json!({"frozen": true})).await.expect(200);
    let first = patch(&app, "ticket-7", json!({"frozen": false})).await.expect(200);
    assert_eq!((first.is_replay(), &first.body["frozen"]), (false, &json!(false)));
    app.allowing(&["freeze"]).amend("alice", json!({"frozen": true})).await.expect(200);

    let retry = patch(&app, "ticket-7", json!({"frozen": false})).await.expect(200);

    assert_eq!((retry.is_replay(), &retry.body["frozen"]), (true, &json!(true)));
    app.pay("order-1", "alice", 300).await.expect_problem(402, "account_frozen");
    assert_eq!(changes(&app).await.len(), 3);
}

async fn a_change_s_key_is_the_same_in_the_header_and_in_the_body(app: TestApp) {
    app.fund("alice", 0).await;
    let in_body = json!({"frozen": true, "idempotency_key": "ticket-7"});
    patch(&app, "\"ticket-7\"", json!({"frozen": true})).await.expect(200);

    assert!(app.amend("alice", in_body.clone()).await.expect(200).is_replay());
    assert!(patch(&app, "ticket-7", in_body.clone()).await.expect(200).is_replay());
    let unfreeze = || json!({"frozen": false});
    patch(&app, "ticket-7", unfreeze()).await.expect_problem(422, "idempotency_key_reused");
    patch(&app, "ticket-8", in_body).await.expect_problem(400, "idempotency_key_invalid");
    patch(&app, "not, valid", unfreeze()).await.expect_problem(400, "idempotency_key_invalid");
    assert_eq!(changes(&app).await.len(), 1);
}

async fn without_a_key_each_body_is_a_change_but_an_empty_one_only_reads(app: TestApp) {
    app.fund("alice", 0).await;
    for _ in 0..2 {
        assert!(!app.amend("alice", json!({"frozen": true})).await.expect(200).is_replay());
    }
    assert_eq!(app.amend("alice", json!({})).await.expect(200).body, app.account("alice").await);
    assert_eq!(changes(&app).await.len(), 2);
}

async fn metadata_reaches_the_log_and_the_record_by_key_only(app: TestApp) {
    app.fund("alice", 0).await;
    for metadata in [json!({"email": "private-1"}), json!({"email": "private-2"}), json!({})] {
        let answer = app.amend("alice", json!({"metadata": metadata})).await.expect(200);

        assert_eq!(answer.trail.note.unwrap(), r#"{"metadata":{"keys":["email"]}}"#);
        let record = app.service.record(answer.trail.payment.unwrap()).await.unwrap().unwrap();
        assert!(!format!("{record:?}").contains("private"), "{record:?}");
    }
}

async fn a_change_is_not_among_the_records(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.amend("alice", json!({"frozen": true, "idempotency_key": "ticket-7"})).await.expect(200);
    let id = changes(&app).await[0]["id"].as_str().unwrap().to_owned();

    assert_eq!(app.list("/api/payments?account=alice").await.len(), 1);
    assert!(app.list("/api/payments?idempotency_key=ticket-7").await.is_empty());
    let by_kind = app.get("/api/payments?account=alice&kind=amendment").await.expect(400).body;
    assert!(by_kind["field"] == "kind" && !by_kind.to_string().contains("amendment"), "{by_kind}");
    app.get(&format!("/api/payments/{id}")).await.expect_problem(404, "not_found");
    app.post(&format!("/api/payments/{id}/refunds"), "k", json!({})).await.expect(404);
    assert_eq!(app.service.records().collect().await.unwrap().len(), 1);
}

on_every_store!(
    changes_are_listed_newest_first_with_who_made_them_and_why,
    a_keyed_change_applies_once_and_its_retry_sees_the_account_as_it_is,
    a_key_that_belongs_to_another_request_changes_nothing,
    an_unfreeze_retried_under_its_header_s_key_does_not_undo_a_later_freeze,
    a_change_s_key_is_the_same_in_the_header_and_in_the_body,
    without_a_key_each_body_is_a_change_but_an_empty_one_only_reads,
    metadata_reaches_the_log_and_the_record_by_key_only,
    a_change_is_not_among_the_records,
);
