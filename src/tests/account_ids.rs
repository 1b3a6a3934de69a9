//! Account ids with `|` and `+`, which URLs treat specially.

use serde_json::json;

use super::webhooks::payloads::{instruction, stripe};
use super::webhooks::support::Hook;
use crate::testing::{TestApp, on_every_store, usd};

const IDS: [(&str, &str); 2] =
    [("auth0|64f1c2", "auth0%7C64f1c2"), ("a+b@example.com", "a%2Bb@example.com")];

async fn an_id_works_in_paths_and_queries_whether_or_not_it_is_encoded(app: TestApp) {
    for (id, encoded) in IDS {
        let opened = app.open(json!({"id": id, "currency": "USD"})).await.expect(201);
        assert_eq!(opened.headers["location"], format!("/api/accounts/{encoded}"));
        for (limit, written) in [(1, id), (2, encoded)] {
            app.post("/api/deposits", written, usd(id, 100)).await.expect(201);
            app.amend(written, json!({"overdraft_limit": limit})).await.expect(200);
        }

        for written in [id, encoded] {
            let account = app.account(written).await;
            assert_eq!((&account["id"], &account["available"]), (&json!(id), &json!(202)));
            assert_eq!(
                app.list(&format!("/api/payments?account={written}&limit=1")).await.len(),
                2
            );
            assert_eq!(
                app.list(&format!("/api/accounts/{written}/changes?limit=1")).await.len(),
                2
            );
        }
    }
    assert_eq!(app.list("/api/accounts?limit=1").await.len(), 2);
    app.get("/api/payments?account=a%20b@example.com").await.expect(400);
}

async fn an_id_works_in_webhooks(app: TestApp) {
    let (provider, sender) =
        (Hook::on(&app, "stripe", json!({})), Hook::on(&app, "standard", json!({})));
    for (number, (id, _)) in IDS.into_iter().enumerate() {
        app.fund(id, 0).await;
        provider.expect(&stripe::payment(&format!("pi_{number}"), Some(id), 500), "applied").await;
        sender.expect(&instruction("payment", id, id, 120), "applied").await;
        assert_eq!(app.balance(id).await, 380);
    }
    provider.expect_clean_audit().await;
}

on_every_store!(
    an_id_works_in_paths_and_queries_whether_or_not_it_is_encoded,
    an_id_works_in_webhooks,
);
