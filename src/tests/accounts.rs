//! Opening, changing and listing accounts.

use serde_json::{Value, json};

use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

async fn opening_the_same_account_again_is_200_and_another_is_409(app: TestApp) {
    let asked =
        json!({"id": "a@b.c", "currency": "USD", "overdraft_limit": 50, "metadata": {"k": "v"}});
    let opened = app.open(asked.clone()).await.expect(201);
    let expected = json!({
        "id": "a@b.c", "currency": "USD", "balance": 0, "held": 0, "available": 50,
        "overdraft_limit": 50, "grants": [], "frozen": false, "metadata": {"k": "v"},
        "withdrawable": 0, "overage": 0, "allowances": [], "time_zone": "UTC",
        "low_balance": null, "created_by": "default", "created_at": opened.body["created_at"],
    });
    assert_eq!(opened.body, expected);
    assert_eq!(opened.headers["location"], "/api/accounts/a@b.c");
    assert_eq!(app.account("a%40b.c").await, expected);

    app.pay("order-1", "a@b.c", 20).await.expect(201);
    assert_eq!(app.open(asked.clone()).await.expect(200).body["balance"], -20);
    for (field, value) in
        [("currency", json!("EUR")), ("overdraft_limit", json!(0)), ("metadata", json!(null))]
    {
        let mut other = asked.clone();
        other[field] = value;
        assert_eq!(
            app.open(other).await.expect_problem(409, "account_exists").body["field"],
            field
        );
    }
    for unknown in ["A@B.C", "no%20such", "%FF"] {
        app.get(&format!("/api/accounts/{unknown}")).await.expect_problem(404, "account_not_found");
    }
}

async fn a_frozen_account_declines_spending_and_still_receives(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    assert_eq!(app.amend("alice", json!({"frozen": true})).await.expect(200).body["frozen"], true);

    let incurred = json!({"account": "alice", "amount": 1, "currency": "USD", "overdraw": true});
    let transfer = json!({"from": "alice", "to": "bob", "amount": 1, "currency": "USD"});
    for (key, path, body) in [
        ("a", "/api/payments", usd("alice", 5_000)),
        ("b", "/api/payments", incurred),
        ("c", "/api/holds", usd("alice", 1)),
        ("d", "/api/transfers", transfer),
    ] {
        app.post(path, key, body).await.expect_problem(402, "account_frozen");
    }
    app.post("/api/deposits", "e", usd("alice", 1)).await.expect(201);

    app.amend("alice", json!({"frozen": false})).await.expect(200);
    app.pay("f", "alice", 1_001).await.expect(201);
}

async fn a_new_overdraft_limit_changes_what_is_available(app: TestApp) {
    app.fund("alice", 100).await;
    app.post("/api/holds", "hold", usd("alice", 30)).await.expect(201);

    let raised =
        app.amend("alice", json!({"overdraft_limit": 500, "metadata": {"tier": "gold"}})).await;
    assert_eq!(raised.body["available"], 570);
    assert_eq!(raised.body, app.account("alice").await);
    let logged: Value = serde_json::from_str(&raised.trail.note.unwrap()).unwrap();
    let (limit, metadata) = (json!({"old": 0, "new": 500}), json!({"keys": ["tier"]}));
    assert_eq!(logged, json!({"overdraft_limit": limit, "metadata": metadata}));

    app.pay("a", "alice", 570).await.expect(201);
    let lowered = app.amend("alice", json!({"overdraft_limit": 0})).await.expect(200).body;
    assert_eq!(
        (&lowered["available"], &lowered["metadata"]),
        (&json!(-500), &json!({"tier": "gold"}))
    );
    assert_eq!(app.amend("alice", json!({})).await.expect(200).body, lowered);
    assert_eq!(app.amend("alice", json!({"metadata": {}})).await.body["metadata"], json!({}));
}

async fn amending_a_missing_account_does_not_open_it(app: TestApp) {
    for body in [json!({"frozen": true}), json!({"overdraft_limit": 1}), json!({})] {
        app.amend("nobody", body).await.expect_problem(404, "account_not_found");
    }
    assert!(app.list("/api/accounts?").await.is_empty());
}

async fn following_the_cursor_lists_every_account_once(app: TestApp) {
    let ids = ["0", "A", "a", "a-1", "a.1", "b", "z:z"];
    for id in ids {
        app.fund(id, 0).await;
    }

    let listed = app.list("/api/accounts?limit=2").await;

    let mut listed: Vec<_> = listed.iter().map(|account| account["id"].as_str().unwrap()).collect();
    listed.sort_unstable();
    assert_eq!(listed, ids);
    assert_eq!(app.get("/api/accounts?cursor=x").await.expect(400).body["field"], "cursor");
}

on_every_store!(
    opening_the_same_account_again_is_200_and_another_is_409,
    a_frozen_account_declines_spending_and_still_receives,
    a_new_overdraft_limit_changes_what_is_available,
    amending_a_missing_account_does_not_open_it,
    following_the_cursor_lists_every_account_once,
);

#[tokio::test(start_paused = true)]
async fn writes_to_an_account_survive_a_lost_reply() {
    let (app, tap) = TestApp::tapped().await;
    tap.once("PutItem", Fault::LoseReply);
    tap.once(COMMIT, Fault::LoseReply);

    app.open(json!({"id": "alice", "currency": "USD"})).await.expect(201);
    let amended = app.amend("alice", json!({"overdraft_limit": 500})).await.expect(200);

    assert_eq!(amended.trail.note.unwrap(), r#"{"overdraft_limit":{"new":500,"old":0}}"#);
    assert_eq!(app.account("alice").await["available"], 500);
}
