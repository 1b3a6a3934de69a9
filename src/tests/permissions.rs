//! Who may call each route, and what a client without `read` is shown.

use serde_json::{Value, json};
use strum::VariantArray;

use crate::api::route::{Access, Route};
use crate::api::routes;
use crate::ledger::Permission;
use crate::testing::{Answer, TestApp, on_every_store, usd};

/// Written out apart from the route table, so that a change to either one fails a test.
const ADMITTED: &[(&str, &[&str])] = &[
    ("pay", &["pay"]),
    ("deposit", &["deposit"]),
    ("expire", &["deposit"]),
    ("refund", &["refund", "adjust", "manage"]),
    ("extend", &["pay"]),
    ("withdraw", &["withdraw"]),
    ("refundWithdrawal", &["withdraw"]),
    ("hold", &["pay"]),
    ("capture", &["pay"]),
    ("release", &["pay"]),
    ("transfer", &["transfer"]),
    ("refundTransfer", &["transfer"]),
    ("adjust", &["adjust", "manage"]),
    ("getPayment", &["read"]),
    ("findPayments", &["read"]),
    ("openAccount", &["open", "manage"]),
    ("listAccounts", &["read"]),
    ("getAccount", &["read"]),
    ("amendAccount", &["freeze", "manage"]),
    ("setAllowance", &["deposit"]),
    ("removeAllowance", &["deposit"]),
    ("setLimits", &["limit", "manage"]),
    ("getLimits", &["read"]),
    ("listLimits", &["read"]),
    ("listChanges", &["read"]),
    ("getTotals", &["read"]),
    ("listEvents", &["read"]),
    ("getEvent", &["read"]),
    ("resendEvent", &["operate"]),
    ("listParked", &["operate"]),
    ("getParked", &["operate"]),
    ("retryParked", &["operate"]),
    ("dismissParked", &["operate"]),
];

fn every_permission() -> impl Iterator<Item = &'static str> {
    Permission::VARIANTS.iter().map(|permission| permission.into_str())
}

fn all_but_read() -> Vec<&'static str> {
    every_permission().filter(|name| *name != "read").collect()
}

async fn call(app: &TestApp, route: &Route, headers: &[(&str, &str)]) -> Answer {
    let method = format!("{:?}", route.method).to_uppercase();
    let path = route.path.replace("{id}", "alice").replace("{name}", "plan");
    app.call(&method, &path.replace("{spender}", "key:1"), headers, ()).await
}

fn fields(account: &Value) -> Vec<&str> {
    let mut names: Vec<_> = account.as_object().unwrap().keys().map(String::as_str).collect();
    names.sort_unstable();
    names
}

#[tokio::test(start_paused = true)]
async fn every_route_in_the_table_admits_exactly_its_permissions() {
    let (app, tap) = TestApp::tapped().await;
    let mut for_others = Vec::new();
    for route in routes::all() {
        let Access::Clients(_) = route.access() else {
            for_others.push(route.path);
            continue;
        };
        let name = route.name;
        let (_, admitted) = ADMITTED.iter().find(|(listed, _)| *listed == name).expect(name);
        for permission in *admitted {
            let status = call(&app.allowing(&[permission]), &route, &[]).await.status;
            assert!(![401, 403].contains(&status) && status < 500, "{name}: {status}");
        }
        tap.take_calls();

        let others: Vec<_> = every_permission().filter(|one| !admitted.contains(one)).collect();
        let refused = call(&app.allowing(&others), &route, &[]).await;
        let detail = refused.expect_problem(403, "forbidden").body["detail"].to_string();
        assert!(admitted.iter().all(|one| detail.contains(one)), "{name}: {detail}");
        call(&app, &route, &[("authorization", "")]).await.expect_problem(401, "unauthorized");
        assert!(tap.take_calls().is_empty(), "{name}");
    }
    assert_eq!(
        for_others,
        [
            "/api/batches",
            "/webhooks/{source}",
            "/health",
            "/ready",
            "/problems/{code}",
            "/openapi.json"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn what_a_body_asks_for_can_need_a_further_permission() {
    let (app, tap) = TestApp::tapped().await;
    let capture = format!("/api/holds/pay_{:032}/capture", 0);
    let incurred = json!({"account": "a", "amount": 1, "currency": "USD", "overdraw": true});
    let overdraft = json!({"id": "y", "currency": "USD", "overdraft_limit": 1});
    let cases: [(_, &str, _, &[&str]); 6] = [
        ("POST", "/api/payments", incurred, &["overdraw", "pay"]),
        ("POST", &capture, json!({"overdraw": true}), &["overdraw", "pay"]),
        ("POST", "/api/accounts", overdraft, &["manage"]),
        ("PATCH", "/api/accounts/a", json!({"overdraft_limit": 0}), &["manage"]),
        ("PATCH", "/api/accounts/a", json!({"metadata": {}}), &["manage"]),
        ("PATCH", "/api/accounts/a", json!({"frozen": true, "metadata": {}}), &["manage"]),
    ];
    for (method, path, body, needed) in cases {
        let call_with = async |allow: &[&str]| {
            let headers = [("idempotency-key", "k")];
            app.allowing(allow).call(method, path, &headers, body.to_string()).await
        };
        let others: Vec<_> = every_permission().filter(|name| *name != needed[0]).collect();
        let refused = call_with(&others).await.expect_problem(403, "forbidden");
        assert!(refused.body["detail"].to_string().contains(needed[0]), "{body}");
        assert!(tap.take_calls().is_empty(), "{body}");

        assert_ne!(call_with(needed).await.status, 403, "{body}");
        assert!(!tap.take_calls().is_empty(), "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn manage_alone_opens_an_account_with_or_without_an_overdraft() {
    let (app, _) = TestApp::tapped().await;
    for (id, limit) in [("plain", json!(null)), ("zero", json!(0)), ("trusted", json!(50))] {
        let asked = json!({"id": id, "currency": "USD", "overdraft_limit": limit});
        app.allowing(&["manage"]).open(asked).await.expect(201);
        assert_eq!(app.account(id).await["overdraft_limit"], limit.as_i64().unwrap_or(0));
    }
}

async fn opening_an_account_shows_no_sums_without_read(app: TestApp) {
    let asked = json!({"id": "alice", "currency": "USD", "metadata": {"plan": "gold"}});
    let restricted = ["created_at", "created_by", "currency", "id", "metadata", "overdraft_limit"];
    let new = app.allowing(&["manage"]).open(asked.clone()).await.expect(201).body;
    assert_eq!(fields(&new), restricted);
    app.post("/api/deposits", "top-up", usd("alice", 4_321)).await.expect(201);
    app.amend("alice", json!({"frozen": true, "low_balance": 10})).await.expect(200);

    for allow in [&["open"][..], &["manage"], &all_but_read()] {
        let shown = app.allowing(allow).open(asked.clone()).await.expect(200).body;
        assert_eq!(fields(&shown), restricted);
    }
    let whole = app.allowing(&["open", "read"]).open(asked).await.expect(200).body;
    assert_eq!((&whole["balance"], &whole["frozen"]), (&json!(4_321), &json!(true)));
}

async fn a_change_shows_the_sums_only_to_a_client_with_read(app: TestApp) {
    app.fund("alice", 4_321).await;
    app.amend("alice", json!({"overdraft_limit": 50, "metadata": {"plan": "gold"}}))
        .await
        .expect(200);

    for body in [json!({"frozen": true}), json!({}), json!({"idempotency_key": "replayed"})] {
        let shown = app.allowing(&["freeze"]).amend("alice", body.clone()).await.expect(200).body;
        assert_eq!(fields(&shown), ["created_at", "created_by", "currency", "frozen", "id"]);
        assert_eq!(shown["frozen"], true);

        for allow in [&["manage"][..], &all_but_read()] {
            let shown = app.allowing(allow).amend("alice", body.clone()).await.expect(200).body;
            let with_settings = [
                "created_at",
                "created_by",
                "currency",
                "frozen",
                "id",
                "metadata",
                "overdraft_limit",
                "time_zone",
            ];
            assert_eq!(fields(&shown), with_settings);
        }
        let whole = app.allowing(&["freeze", "read"]).amend("alice", body).await.expect(200).body;
        assert_eq!(whole, app.account("alice").await);
    }
}

#[tokio::test(start_paused = true)]
async fn no_outcome_or_error_shows_a_balance_without_read() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 987_654_321_000).await;
    let client = app.allowing(&all_but_read());
    let fee = json!({"account": "alice", "amount": -1, "currency": "USD", "description": "Fee"});
    for (path, key, body, status) in [
        ("/api/adjustments", "fee", fee, 201),
        ("/api/payments", "small", usd("alice", 1), 201),
        ("/api/payments", "large", usd("alice", 999_999_999_999), 402),
        ("/api/deposits", "fund-alice", usd("alice", 1), 422),
        ("/api/accounts", "unused", json!({"id": "alice", "currency": "EUR"}), 409),
    ] {
        let headers = [("idempotency-key", key), ("prefer", "balance")];
        let answer = client.call("POST", path, &headers, body.to_string()).await.expect(status);
        let reply = format!("{:?} {}", answer.headers, answer.body);
        assert!(!reply.contains("98765432"), "{reply}");
    }
}

on_every_store!(
    opening_an_account_shows_no_sums_without_read,
    a_change_shows_the_sums_only_to_a_client_with_read,
);
