//! What the route does with any source's deliveries, sound or not.

use std::time::Duration;

use axum::body::{Body, Bytes};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use lambda_runtime::{Context, LambdaEvent};
use serde_json::json;

use super::payloads::stripe::payment;
use super::support::{Hook, PROVIDERS, request, sample, signed, source};
use crate::clock::Clock;
use crate::lambda::Setup;
use crate::lambda::gateway::HttpFunction;
use crate::providers::Draft;
use crate::settings::{LiveSettings, Settings};
use crate::telemetry::{Metric, Publisher};
use crate::testing::{COMMIT, Fault, TestApp, on_every_store};

const MIB: usize = 1024 * 1024;

#[tokio::test(start_paused = true)]
async fn an_absent_wrong_or_stale_signature_gets_401_and_causes_no_store_call() {
    let (app, tap) = TestApp::tapped().await;
    tap.take_calls();
    for provider in PROVIDERS {
        let (hook, body) = (Hook::on(&app, provider, json!({})), sample(provider));
        let absent =
            Draft { headers: HeaderMap::new(), body: body.clone(), ..hook.sign("m", &body) };
        let wrong = Hook::on(&app, provider, json!({"secrets": ["abcdef12"]})).sign("m", &body);
        let mut cases = vec![(absent, "is missing"), (wrong, "no signature matches")];
        if ["standard", "stripe", "paddle"].contains(&provider) {
            let (now, skew) = (app.clock.now(), Duration::from_secs(301));
            let at = |time| (signed(&source(provider, json!({})), "m", &body, time), "301 s from");
            cases.extend([at(now.minus(skew)), at(now.plus(skew))]);
        }
        let count = cases.len() as u64;
        for (draft, logged) in cases {
            let answer = hook.send(draft).await.expect_problem(401, "invalid_signature");
            assert!(answer.trail.note.as_ref().unwrap().contains(logged), "{answer:?}");
        }
        assert_eq!(app.protocol.metrics.drain()[&Metric::SignatureFailures], count);
    }
    assert_eq!(tap.take_operations(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_source_gets_404_and_a_body_over_a_mebibyte_413() {
    let hook = Hook::for_alice(&TestApp::tapped().await.0, "stripe", json!({})).await;
    let mut body = payment("pi_1", Some("alice"), 1_000).to_string();
    for name in ["other", "%ff"] {
        hook.app.send(request(name, hook.sign("", &body))).await.expect_problem(404, "not_found");
    }
    body += &" ".repeat(MIB - body.len());
    hook.send(hook.sign("", format!("{body} "))).await.expect_problem(413, "too_large");
    assert_eq!(hook.accepted(hook.sign("", body)).await.body["result"], "applied");
}

#[tokio::test(start_paused = true)]
async fn unfinished_bodies_hold_bounded_memory_and_crowd_out_no_ordinary_delivery() {
    let hook = Hook::for_alice(&TestApp::tapped().await.0, "stripe", json!({})).await;
    let almost_a_mebibyte = Bytes::from(vec![b' '; MIB - 1]);
    let unfinished = async |_| {
        let start = stream::iter([Ok::<_, std::io::Error>(almost_a_mebibyte.clone())]);
        let body = Body::from_stream(start.chain(stream::pending()));
        let started = tokio::time::Instant::now();
        hook.app.call("POST", "/webhooks/hook", &[], body).await.expect(503);
        started.elapsed()
    };
    let ordinary = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        hook.expect(&payment("pi_1", Some("alice"), 1_000), "applied").await
    };

    let (waits, _) = tokio::join!(join_all((0..100).map(unfinished)), ordinary);

    assert_eq!(waits.iter().filter(|wait| !wait.is_zero()).count(), 66);
    let mut large = payment("pi_2", Some("alice"), 1_000).to_string();
    large += &" ".repeat(MIB - large.len());
    hook.accepted(hook.sign("", large)).await;
}

#[tokio::test(start_paused = true)]
async fn a_body_that_trickles_in_keeps_none_of_the_buffers_that_it_came_in() {
    let hook = Hook::for_alice(&TestApp::tapped().await.0, "stripe", json!({})).await;
    let buffer = Bytes::from(vec![b' '; 8192]);
    let pieces: Vec<_> = (0..100).map(|_| Ok::<_, std::io::Error>(buffer.slice(..1))).collect();
    let body = Body::from_stream(stream::iter(pieces).chain(stream::pending()));
    let meanwhile = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        buffer.is_unique()
    };

    let (answer, is_free) =
        tokio::join!(hook.app.call("POST", "/webhooks/hook", &[], body), meanwhile);

    answer.expect(503);
    assert!(is_free);
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_waits_for_the_first_delivery_and_gets_409_only_if_that_hangs() {
    let (app, tap) = TestApp::tapped().await;
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let twice = async |id| {
        let event = payment(id, Some("alice"), 1_000);
        let (first, second) = tokio::join!(hook.deliver(&event), hook.deliver(&event));
        [first.status.min(second.status), first.status.max(second.status)]
    };
    tap.once(COMMIT, Fault::Delay(Duration::from_millis(500)));
    assert_eq!(twice("pi_1").await, [200, 200]);
    tap.always(COMMIT, Fault::LoseRequest);
    assert_eq!(twice("pi_2").await, [409, 503]);
}

async fn a_signed_body_that_is_malformed_is_parked_and_never_a_500(app: TestApp) {
    let bodies = [
        b"".to_vec(),
        b"not\0json".to_vec(),
        b"{\"type\": \"\xff\"}".to_vec(),
        b"[1, 2]".to_vec(),
        br#"{"type": "a", "type": "b"}"#.to_vec(),
        ["[".repeat(100_000), "]".repeat(100_000)].concat().into_bytes(),
        "é".repeat(250_000).into_bytes(),
    ];
    // Adyen's signatures are inside the body, so such a body has none.
    for provider in PROVIDERS.into_iter().filter(|provider| *provider != "adyen") {
        let hook = Hook::on(&app, provider, json!({}));
        for body in &bodies {
            let reply = hook.accepted(hook.sign("m", body)).await.body;
            assert_eq!(reply["result"], "parked", "{provider}: {reply}");
        }
        assert_eq!(hook.parked().await.len(), bodies.len());
    }
}

async fn every_sample_is_applied_once_whatever_new_field_it_has(app: TestApp) {
    app.fund("demo", 10_000).await;
    let deep = format!(r#"{{"new": {}{},"#, "[".repeat(5_000), "]".repeat(5_000));
    let mut expected = 10_000;
    for provider in PROVIDERS {
        let hook = Hook::on(&app, provider, json!({"secrets": ["abcdef12"]}));
        let grown = |text: &[u8]| [deep.as_bytes(), &text[1..]].concat();
        let plain = hook.sign("m", sample(provider));
        let with_field = match provider {
            "adyen" => Draft { body: grown(&plain.body), ..hook.sign("m", sample(provider)) },
            _ => hook.sign("m", grown(&plain.body)),
        };
        for (draft, result) in [(with_field, "applied"), (plain, "duplicate")] {
            assert_eq!(hook.accepted(draft).await.trail.note.unwrap(), result, "{provider}");
        }
        expected += if ["standard", "custom"].contains(&provider) { -750 } else { 2_000 };
        assert_eq!(app.balance("demo").await, expected, "{provider}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_odd_body_in_base64_with_headers_in_any_case_passes_either_gateway() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let stripe = source("stripe", json!({}));
    let settings = Settings::parse(json!({"webhooks": {"hook": stripe}}).to_string().as_bytes());
    let publisher = Publisher::to("payonce", Box::new(|_| Ok(())));
    let (service, settings) = (app.service.clone(), LiveSettings::fixed(settings.unwrap()));
    let function = HttpFunction::for_api(Setup { service, settings, publisher, is_local: false });
    let gateways = [
        ("rawPath", include_str!("../../../events/payment.json")),
        ("path", include_str!("../../../events/rest-api.json")),
    ];
    for (path_field, template) in gateways {
        let body = payment(path_field, Some("alice"), 1_000).to_string();
        let body = format!("\r\n {{ \"note\" :\t\"é₹\\u00e9\" ,{}\n\n", &body[1..]);
        let draft = signed(&stripe, "", body.as_bytes(), app.clock.now());
        let signature = draft.headers["stripe-signature"].to_str().unwrap();

        let mut event: serde_json::Value = serde_json::from_str(template).unwrap();
        event[path_field] = "/webhooks/hook".into();
        event["headers"] = json!({"sTRIPE-sIGNATURE": signature});
        event["multiValueHeaders"] = json!({"sTRIPE-sIGNATURE": [signature]});
        (event["body"], event["isBase64Encoded"]) = (STANDARD.encode(body).into(), true.into());
        let event = serde_json::from_str(&event.to_string()).unwrap();
        let reply = function.handle(LambdaEvent::new(event, Context::default())).await.unwrap();
        assert_eq!(json!(reply)["statusCode"], 200);
    }
    assert_eq!(app.balance("alice").await, 2_000);
}

on_every_store!(
    a_signed_body_that_is_malformed_is_parked_and_never_a_500,
    every_sample_is_applied_once_whatever_new_field_it_has,
);
