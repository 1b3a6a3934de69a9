//! Transfers.

use futures_util::future::join_all;
use serde_json::json;

use crate::testing::{Answer, TestApp, on_every_store};

async fn transfer(app: &TestApp, key: &str, from: &str, to: &str, amount: i64) -> Answer {
    let body = json!({"from": from, "to": to, "amount": amount, "currency": "USD"});
    app.settle("/api/transfers", key, body).await
}

async fn a_transfer_leaves_a_record_on_each_account(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 0).await;
    app.amend("bob", json!({"frozen": true})).await.expect(200);

    let out = transfer(&app, "move", "alice", "bob", 300).await.expect(201);
    assert!(transfer(&app, "move", "alice", "bob", 300).await.expect(201).is_replay());

    let [incoming] = &app.list("/api/payments?account=bob").await[..] else { panic!() };
    assert_eq!([&out.body["kind"], &out.body["counterparty"]], ["transfer_out", "bob"]);
    assert_eq!([&incoming["kind"], &incoming["counterparty"]], ["transfer_in", "alice"]);
    assert_eq!(
        (&incoming["parent"], &incoming["idempotency_key"]),
        (&out.body["id"], &json!(null))
    );
    assert_eq!((app.balance("alice").await, app.balance("bob").await), (700, 300));
    assert_eq!(transfer(&app, "move", "alice", "carol", 300).await.expect(422).body["field"], "to");
}

async fn a_transfer_that_either_account_refuses_moves_nothing(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("full", 999_999_999_999_999).await;
    app.open(json!({"id": "euro", "currency": "EUR"})).await.expect(201);

    // Short of funds as well: what can be mended without a new key is reported first.
    transfer(&app, "a", "alice", "nobody", 5_000).await.expect_problem(404, "account_not_found");
    transfer(&app, "a", "alice", "euro", 5_000).await.expect_problem(400, "currency_mismatch");
    assert_eq!(transfer(&app, "a", "alice", "alice", 1).await.expect(400).body["field"], "to");
    for (key, amount, code, account) in
        [("a", 5_000, "insufficient_funds", "alice"), ("b", 1, "balance_limit", "full")]
    {
        let declined = transfer(&app, key, "alice", "full", amount).await.expect_problem(402, code);
        let Answer { body, .. } = declined;
        assert_eq!([&body["account"], &body["payment"]["declined_by"]], [account; 2]);
        assert_eq!(transfer(&app, key, "alice", "full", amount).await.body, body);
    }

    assert_eq!(app.balance("alice").await, 1_000);
    assert_eq!(app.list("/api/payments?account=full").await.len(), 1);
}

async fn opposite_transfers_race_and_all_finish(app: TestApp) {
    app.fund("alice", 1_000).await;
    app.fund("bob", 1_000).await;
    let keys: Vec<_> = (0..16).map(|n| n.to_string()).collect();

    let answers = join_all(keys.iter().enumerate().map(|(n, key)| match n % 2 {
        0 => transfer(&app, key, "alice", "bob", 30),
        _ => transfer(&app, key, "bob", "alice", 20),
    }))
    .await;

    assert!(answers.iter().all(|answer| answer.status == 201));
    assert_eq!((app.balance("alice").await, app.balance("bob").await), (920, 1_080));
}

on_every_store!(
    a_transfer_leaves_a_record_on_each_account,
    a_transfer_that_either_account_refuses_moves_nothing,
    opposite_transfers_race_and_all_finish,
);
