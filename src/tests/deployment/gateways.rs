//! Every kind of gateway and stage reaches the same routes with the same request.

use serde_json::json;

use super::support::{Functions, Gateway};
use crate::testing::usd;

/// Some stages are named like the start of a route, on purpose.
fn gateways() -> Vec<Gateway> {
    let mut gateways = Vec::new();
    for stage in ["$default", "prod", "api", "ap", "health", "webhooks"] {
        gateways.extend([Gateway::Http { stage }, Gateway::HttpWithOldPayload { stage }]);
        gateways.extend((stage != "$default").then_some(Gateway::Rest { stage }));
    }
    gateways
}

#[tokio::test(start_paused = true)]
async fn every_gateway_and_stage_reaches_the_same_routes() {
    let functions = Functions::start().await;
    functions.app.fund("ann@example.com", 1_000).await;
    let key = "a b&c+d%41/?";
    let paid = functions.app.pay(key, "ann@example.com", 300).await.expect(201);
    let payment = usd("ann@example.com", 300).to_string();
    let by_id = format!("GET /api/payments/{}", paid.id());
    let requests = [
        ("POST /api/payments", 201),
        (&by_id, 200),
        ("GET /api/payments?idempotency_key=a+b%26c%2Bd%2541%2F%3F", 200),
        ("GET /api/payments?account=ann%40example.com&kind=debit,deposit&limit=1", 200),
        ("GET /api/accounts/ann%40example.com", 200),
        ("GET /api/accounts/ann%2540example.com", 404),
        ("DELETE /api/payments", 405),
        ("GET /health", 200),
        ("GET /ready", 200),
        ("GET /problems/not_found", 200),
        ("POST /webhooks/health-plans", 404),
        ("GET /", 404),
    ];

    for (request, status) in requests {
        let (method, target) = request.split_once(' ').unwrap();
        let headers = [("Idempotency-Key", key)];
        let body = if method == "POST" { payment.as_str() } else { "" };
        let direct = functions.app.call(method, target, &headers, body.to_owned()).await;
        for gateway in gateways() {
            let answer = functions.invoke(&gateway.event(request, &headers, body)).await;
            assert_eq!(
                (answer.status, &answer.body),
                (status, &direct.body),
                "{gateway:?} {request}"
            );
            assert_eq!(answer.headers["content-type"], direct.headers["content-type"]);
        }
    }
    assert_eq!(functions.app.balance("ann@example.com").await, 700);
}

#[tokio::test(start_paused = true)]
async fn every_gateway_passes_on_an_id_with_a_bar_or_a_plus_encoded_or_not() {
    let functions = Functions::start().await;
    let id = "auth0|a+b@example.com";
    functions.app.fund(id, 1_000).await;
    for gateway in gateways() {
        for written in [id, "auth0%7Ca%2Bb%40example.com"] {
            let get = async |target: String| {
                functions.invoke(&gateway.event(&format!("GET {target}"), &[], "")).await.body
            };
            let account = get(format!("/api/accounts/{written}")).await;
            assert_eq!(account["id"], id, "{gateway:?} {written}");
            let records = get(format!("/api/payments?account={written}")).await;
            assert_eq!(records["data"][0]["account"], id, "{gateway:?} {written}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_gateway_picks_one_of_two_idempotency_keys() {
    let functions = Functions::start().await;
    functions.app.fund("alice", 1_000).await;
    let headers = [("Idempotency-Key", "one"), ("Idempotency-Key", "two")];
    for gateway in gateways() {
        let event = gateway.event("POST /api/payments", &headers, &usd("alice", 1).to_string());
        functions.invoke(&event).await.expect_problem(400, "idempotency_key_invalid");
    }
}

#[tokio::test(start_paused = true)]
async fn text_that_makes_no_valid_uri_gets_an_ordinary_refusal() {
    let functions = Functions::start().await;
    for gateway in gateways() {
        for odd in ["a é", "é", "%", "%ff", "%00", "\"<>`{|}^\\", "#x", "[::"] {
            // The development key works under this one, though no URI can hold it.
            let host = [("Host", "not a host.execute-api.us-east-1.amazonaws.com")];
            let in_path = gateway.event(&format!("GET /api/accounts/{odd}"), &host, "");
            assert_eq!(functions.invoke(&in_path).await.status, 404, "{gateway:?} {odd}");
            let in_query = gateway.event(&format!("GET /api/payments?account={odd}"), &host, "");
            let refusal = functions.invoke(&in_query).await.expect(400);
            assert_eq!(refusal.body["field"], json!("account"), "{gateway:?} {odd}");
        }
    }
}
