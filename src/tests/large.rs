//! Requests and replies that are large.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::testing::{COMMIT, Fault, TestApp, on_every_store, usd};

async fn a_page_ends_before_it_is_too_large_for_lambda(app: TestApp) {
    app.fund("alice", 1_000).await;
    let metadata = Value::from_iter((0..20).map(|key| (key.to_string(), "\u{1f4b8}".repeat(500))));
    for number in 0..70 {
        let mut payment = usd("alice", 1);
        payment["metadata"] = metadata.clone();
        app.settle("/api/payments", &format!("order-{number}"), payment).await.expect(201);
    }

    let target = "/api/payments?account=alice&limit=200";
    let first = app.get(target).await.expect(200).body;
    let rest =
        app.get(&format!("{target}&cursor={}", first["next_cursor"].as_str().unwrap())).await.body;

    assert!(first.to_string().len() < 2_600_000);
    let counts = [&first, &rest].map(|page| page["data"].as_array().unwrap().len());
    assert_eq!((counts[0] + counts[1], &rest["next_cursor"]), (71, &Value::Null));
}

on_every_store!(a_page_ends_before_it_is_too_large_for_lambda);

#[tokio::test(start_paused = true)]
async fn an_empty_filter_is_refused_and_an_empty_cursor_is_the_first_page() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1).await;
    for target in
        ["parked?provider_id=", "parked?account=", "events?type=", "payments?account=alice&kind="]
    {
        app.get(&format!("/api/{target}")).await.expect_problem(400, "invalid_request");
    }
    app.get("/api/parked?cursor=&limit=").await.expect(200);
}

#[tokio::test(start_paused = true)]
async fn large_bodies_beyond_the_shared_memory_get_503_and_small_ones_pass() {
    let (app, tap) = TestApp::tapped().await;
    for number in 0..=12 {
        app.fund(&format!("a{number}"), 1).await;
    }
    tap.always(COMMIT, Fault::Delay(Duration::from_millis(1_500)));
    let send = async |number: u32, padding: usize| {
        let mut payment = usd(&format!("a{number}"), 1);
        (payment["type"], payment["idempotency_key"]) =
            ("payment".into(), format!("k{number}").into());
        let body = json!({"operations": [payment]}).to_string() + &" ".repeat(padding);
        app.call("POST", "/api/batches", &[], body).await.status
    };

    let (large, small) =
        tokio::join!(join_all((0..12).map(|number| send(number, 1_000_000))), send(12, 0));

    assert_eq!((large.iter().filter(|status| **status == 503).count(), small), (4, 200));
    assert_eq!(send(11, 1_000_000).await, 200);
}
