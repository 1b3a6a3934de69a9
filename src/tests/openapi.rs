//! The OpenAPI description says what the routes do.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use strum::VariantArray;

use crate::ledger::{DeclineCode, EventType};
use crate::testing::description::{DESCRIPTION, conforms};
use crate::testing::{TestApp, usd};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

const CHECKED_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");

async fn description(app: &TestApp) -> Value {
    app.call("GET", "/openapi.json", &[("authorization", "")], ()).await.expect(200).body
}

#[tokio::test]
async fn the_checked_in_description_is_the_one_that_is_served() {
    let (app, _) = TestApp::tapped().await;

    let renew = "curl -s http://127.0.0.1:3000/openapi.json | python3 -m json.tool --indent 2";
    assert!(
        description(&app).await == *DESCRIPTION,
        "with `cargo run` going: {renew} > {CHECKED_IN}"
    );
}

#[tokio::test]
async fn every_reference_resolves_and_every_decline_is_named() {
    let (app, _) = TestApp::tapped().await;
    let description = description(&app).await;

    let text = description.to_string();
    for reference in text.split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer}");
    }
    assert!(DeclineCode::VARIANTS.iter().all(|code| text.contains(&format!("`{code}`"))));
}

#[tokio::test(start_paused = true)]
async fn each_body_s_example_works_and_its_fields_are_the_parser_s() {
    let (app, _) = TestApp::tapped().await;
    let description = description(&app).await;
    app.fund("demo", 100_000).await;
    app.fund("alice", 0).await;
    let mut bodies = 0;

    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let body = &operation["requestBody"]["content"]["application/json"]["schema"]["$ref"];
            let Some(pointer) = body.as_str() else { continue };
            let schema = description.pointer(&pointer[1..]).unwrap();
            let id = match path.split('/').nth(2).unwrap() {
                "accounts" => "demo".to_owned(),
                "deposits" => {
                    let mut grant = usd("alice", 500);
                    grant["grant"] = json!({});
                    app.post("/api/deposits", &format!("for {path}"), grant).await.id().to_owned()
                }
                "parked" => {
                    let hook = Hook::on(&app, "stripe", json!({}));
                    hook.expect_parked(&stripe::payment(path, None, 500), "").await.id.to_string()
                }
                "transfers" => {
                    let sent =
                        json!({"from": "demo", "to": "alice", "amount": 500, "currency": "USD"});
                    app.post("/api/transfers", &format!("for {path}"), sent).await.id().to_owned()
                }
                parents => {
                    let has_its_own = ["holds", "withdrawals"].contains(&parents);
                    let route = format!("/api/{}", if has_its_own { parents } else { "payments" });
                    app.post(&route, &format!("for {path}"), usd("demo", 500)).await.id().to_owned()
                }
            };
            let url = path
                .replace("{id}", &id)
                .replace("{name}", "plan")
                .replace("{spender}", "member:7");
            let method = method.to_uppercase();
            let send = async |body: &Value| {
                app.call(&method, &url, &[("idempotency-key", path)], body.to_string()).await
            };

            for field in schema["properties"].as_object().unwrap().keys() {
                let mut body = schema["examples"][0].clone();
                body[field] = if field == "spenders" { json!(true) } else { json!([]) };
                let refused = send(&body).await.expect(400).body;
                assert_eq!(refused["field"], *field);
                assert!(!refused["detail"].as_str().unwrap().contains("not a known field"));
            }
            for field in schema["required"].as_array().into_iter().flatten() {
                let mut body = schema["examples"][0].clone();
                body[field.as_str().unwrap()] = Value::Null;
                assert_eq!(send(&body).await.expect(400).body["field"], *field);
            }
            assert_eq!(schema["additionalProperties"], false, "{path}");
            let status = send(&schema["examples"][0]).await.status;
            assert!(
                status < 300 && operation["responses"][status.to_string()].is_object(),
                "{path}"
            );
            bodies += 1;
        }
    }
    assert_eq!(bodies, 20);
}

#[tokio::test]
async fn replies_share_one_copy_of_the_description() {
    use axum::body::{Body, to_bytes};
    use tower::ServiceExt;

    let (app, _) = TestApp::tapped().await;
    let fetch = async || {
        let request = http::Request::get("/openapi.json").body(Body::empty()).unwrap();
        let reply = app.router.clone().oneshot(request).await.unwrap();
        assert_eq!(reply.status(), 200);
        to_bytes(reply.into_body(), usize::MAX).await.unwrap()
    };

    let (first, second) = (fetch().await, fetch().await);

    assert_eq!(first.as_ptr(), second.as_ptr());
}

fn schema(name: &str) -> &'static Value {
    &DESCRIPTION["components"]["schemas"][name]
}

#[tokio::test]
async fn every_code_is_explained_by_the_service_and_in_the_docs() {
    let (app, _) = TestApp::tapped().await;
    let codes = schema("KnownProblemCode")["enum"].as_array().unwrap();
    let declines = schema("KnownDeclineCode")["enum"].as_array().unwrap();
    assert!(declines.iter().all(|code| codes.contains(code)));

    for code in codes.iter().map(|code| code.as_str().unwrap()) {
        let link = format!("/problems/{code}");
        let found = app.call("GET", &link, &[("authorization", "")], ()).await.expect(200).body;
        assert_eq!(found["code"], code);
        let is_its_row = |row: &str| {
            let cells = Vec::from_iter(row.split('|'));
            matches!(cells[..], ["", statuses, names, ..]
                if statuses.contains(&found["status"].to_string())
                    && names.contains(&format!("`{code}`")))
        };
        assert!(include_str!("../../docs/api.md").lines().any(is_its_row), "{code}");
    }
    app.get("/problems/invented").await.expect_problem(404, "not_found");
    app.get("/problems/%FF").await.expect_problem(404, "not_found");
}

#[tokio::test(start_paused = true)]
async fn a_problem_s_type_leads_to_its_explanation() {
    let (app, _) = TestApp::tapped().await;
    app.fund("demo", 0).await;

    for problem in [app.pay("a", "demo", 1).await, app.pay("b", "nobody", 1).await] {
        let found = app.get(problem.body["type"].as_str().unwrap()).await.expect(200).body;
        assert_eq!(found["code"], problem.body["code"]);
        assert_eq!(found["status"], problem.status);
    }
}

#[tokio::test(start_paused = true)]
async fn a_record_has_the_fields_of_its_kind_and_an_amount_unless_it_is_void() {
    let (app, _) = TestApp::tapped().await;
    app.fund("demo", 10).await;
    let debit = app.pay("a", "demo", 1).await.expect(201).body;
    let is_a_record_with = |changes: Value| {
        let mut record = debit.clone();
        record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        conforms(schema("Payment"), &record).is_ok()
    };

    assert!(is_a_record_with(json!({})));
    assert!(is_a_record_with(
        json!({"status": "void", "account": null, "amount": null, "currency": null})
    ));
    for wrong in [
        json!({"amount": null}),
        json!({"status": "void"}),
        json!({"kind": "hold", "status": "held"}),
        json!({"amount_held": 1}),
    ] {
        assert!(!is_a_record_with(wrong.clone()), "{wrong}");
    }
}

#[test]
fn every_type_of_event_is_a_webhook_and_every_tag_is_used() {
    for kind in EventType::VARIANTS {
        assert!(DESCRIPTION["webhooks"][kind.into_str()]["post"].is_object(), "{kind}");
    }
    let paths = DESCRIPTION["paths"].as_object().unwrap().values();
    let operations = paths.flat_map(|methods| methods.as_object().unwrap().values());
    let used = BTreeSet::from_iter(operations.map(|operation| operation["tags"][0].as_str()));
    let tags = DESCRIPTION["tags"].as_array().unwrap();
    assert_eq!(used, tags.iter().map(|tag| tag["name"].as_str()).collect());
}
