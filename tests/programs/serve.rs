//! `payonce serve`, and the commands that set it up.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;

use crate::support::{Answer, DEV_KEY, KEY, Sandbox, Server, client, usd};

fn connect(server: &Server) -> TcpStream {
    TcpStream::connect(server.url.trim_start_matches("http://")).unwrap()
}

fn payment_head(body: &str) -> String {
    format!(
        "POST /api/payments HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {DEV_KEY}\r\n\
         Idempotency-Key: k\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    )
}

fn read_to_close(stream: &mut TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

#[tokio::test]
async fn with_nothing_configured_it_pays_once_even_across_a_restart() {
    let sandbox = Sandbox::new();
    let pay = async |server: &Server| {
        server.api().post("/api/payments", "order-1042", usd("demo", 1250)).await.expect(201)
    };
    let mut server = sandbox.start(&["serve"]);
    let greeting: String = (0..5).map(|_| server.read_line()).collect();
    assert!(greeting.contains(&format!("curl -i {}/api/payments", server.url)), "{greeting}");
    let first = pay(&server).await;
    assert!(!first.is_replay() && pay(&server).await.is_replay());
    server.signal("INT");
    assert!(server.wait().success());

    let log = server.log();
    let request_id = first.headers["x-request-id"].to_str().unwrap();
    let line = log.lines().find(|line| line.contains(request_id)).unwrap();
    assert!(line.contains(r#"client="default" key_index=0"#) && !log.contains(DEV_KEY), "{log}");

    let server = sandbox.start(&["serve"]);
    assert_eq!(pay(&server).await.body, first.body);
    assert_eq!(server.api().balance("demo").await, 8_750);
}

#[tokio::test]
async fn it_sweeps_by_itself() {
    let sandbox = Sandbox::new();
    let hold = json!({"account": "demo", "amount": 500, "currency": "USD", "expires_in": 1});
    let server = sandbox.start(&["serve"]);
    server.api().post("/api/holds", "k", hold).await.expect(201);
    drop(server);
    tokio::time::sleep(Duration::from_secs(1)).await;

    // The first sweep is at start-up.
    let server = sandbox.start(&["serve"]);
    let freed = async {
        while server.api().get("/api/accounts/demo").await.body["held"] != 0 {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(90), freed).await.unwrap();
}

/// The request is known to be running once the server asks for its body.
#[test]
fn a_running_request_is_finished_after_sigterm() {
    let sandbox = Sandbox::new();
    let mut server = sandbox.start(&["serve"]);
    let (mut stream, body) = (connect(&server), usd("demo", 100).to_string());
    stream.write_all(payment_head(&body).as_bytes()).unwrap();
    stream.read_exact(&mut [0; b"HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();

    server.signal("TERM");
    server.log_with("stopping");
    stream.write_all(body.as_bytes()).unwrap();

    assert!(read_to_close(&mut stream).starts_with("HTTP/1.1 201"));
    assert!(server.wait().success());
}

#[tokio::test]
async fn oversized_heads_and_stalled_requests_are_cut_off() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let (mut no_head, mut no_body) = (connect(&server), connect(&server));
    no_head.write_all(b"GET /health HTTP/1.1\r\nHost:").unwrap();
    no_body.write_all(payment_head("{}").as_bytes()).unwrap();

    let padded =
        |bytes| server.api().request("GET", "/health").header("padding", "x".repeat(bytes));
    Answer::to(padded(15 * 1024)).await.unwrap().expect(200);
    Answer::to(padded(16 * 1024)).await.unwrap().expect(431);

    assert!(read_to_close(&mut no_body).contains("HTTP/1.1 503"));
    assert_eq!(read_to_close(&mut no_head), "");
}

#[test]
fn the_development_key_is_refused_off_loopback_and_off_the_embedded_store() {
    let sandbox = Sandbox::new();
    for arguments in [["serve", "--listen", "0.0.0.0:0"], ["serve", "--store", "dynamodb"]] {
        assert!(sandbox.run(&arguments).expect(2).stderr.contains("--settings"));
    }
    let engine = sandbox.run(&["dynamodb", "--listen", "0.0.0.0:0"]).expect(2);
    assert!(engine.stderr.contains("loopback"));
    assert!(!sandbox.path().join(".payonce").exists());
}

#[tokio::test]
async fn a_new_key_works_through_its_hash_and_replaces_the_defaults() {
    let sandbox = Sandbox::new().with("PAYONCE_SETTINGS", "settings.json");
    let printed = sandbox.run(&["key", "new"]).expect(0).stdout;
    let lines: Vec<_> = printed.lines().map(|line| line.trim().trim_matches('"')).collect();
    let (key, hash) = (lines[1], lines[3]);
    let settings = json!({"clients": {"shop": {"keys": [hash], "allow": ["read"]}}});
    sandbox.write("settings.json", settings.to_string());

    let checked = sandbox.run(&["settings", "check"]).expect(0).stdout;
    assert!(checked.contains("shop") && !checked.contains(hash), "{checked}");

    sandbox.run(&["init"]).expect(0);
    let server = sandbox.start(&["serve"]);
    server.api().get("/api/accounts").await.expect(401);
    let request = client().get(format!("{}/api/accounts", server.url)).bearer_auth(key);
    assert_eq!(Answer::to(request).await.unwrap().expect(200).body["data"], json!([]));
}

#[test]
fn bad_configuration_stops_start_up_and_shows_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("short.json", r#"{"api_key": "s3cret"}"#);
    for (arguments, named) in [
        (&["serve", "--settings", "short.json"][..], "`api_key`"),
        (&["settings", "check", "--settings", "short.json"], "`api_key`"),
        (&["serve", "--settings", "missing.json"], "missing.json"),
        (&["serve", "--settings", r#"'{"api_key": "s3cret-s3cret"}'"#], "not JSON"),
        (&["init", "postgres://user:s3cret@127.0.0.1/db"], "unexpected argument"),
        (&["postgres://user:s3cret@127.0.0.1/db"], "unrecognized subcommand"),
        (&["init", "--store", "mysql://user:s3cret@127.0.0.1/db"], "PAYONCE_STORE"),
    ] {
        let message = sandbox.run(arguments).expect(2).stderr;
        assert!(message.contains(named) && !message.contains("s3cret"), "{message}");
    }
}

#[tokio::test]
async fn it_serves_from_a_dynamodb_endpoint_once_init_has_made_the_tables() {
    let engine_home = Sandbox::new();
    let engine = engine_home.start(&["dynamodb"]);
    let sandbox = Sandbox::new()
        .with("AWS_ENDPOINT_URL_DYNAMODB", &engine.url)
        .with("PAYONCE_STORE", "dynamodb")
        .with("PAYONCE_TABLE_PREFIX", "shop")
        .with("PAYONCE_SETTINGS", "settings.json");
    sandbox.write("settings.json", json!({"api_key": KEY}).to_string());
    let too_early = sandbox.run(&["serve", "--listen", "127.0.0.1:0"]).expect(2);
    assert!(too_early.stderr.contains("payonce init"), "{}", too_early.stderr);

    sandbox.run(&["init", "--demo"]).expect(0);
    sandbox.run(&["init", "--demo"]).expect(0);

    let server = sandbox.start(&["serve"]);
    server.api().post("/api/payments", "k", usd("demo", 1250)).await.expect(201);
    assert_eq!(server.api().balance("demo").await, 8_750);
}

#[tokio::test]
async fn a_log_line_names_the_account_the_tries_and_the_trace() {
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let sandbox = Sandbox::new();
    let mut server = sandbox.start(&["serve", "--log-format", "json"]);
    let payment = server.api().post("/api/payments", "k", usd("demo", 5)).await.expect(201);
    let refunds = format!("/api/payments/{}/refunds", payment.body["id"].as_str().unwrap());
    server.api().post(&refunds, "refund", json!({})).await.expect(201);
    server.api().post("/api/payments", "stranger", usd("nobody", 5)).await.expect(404);
    for parent in ["00f067aa0ba902b7", "0000000000000000"] {
        let request =
            client().get(format!("{}/api/accounts/demo", server.url)).bearer_auth(DEV_KEY);
        request.header("traceparent", format!("00-{TRACE}-{parent}-01")).send().await.unwrap();
    }
    server.signal("INT");
    assert!(server.wait().success());

    let log = server.log();
    let lines = log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let found = Vec::from_iter(lines.filter(|it| it["client"].is_string()).map(|it| {
        assert!(it["store_ms"].as_u64().unwrap() <= it["ms"].as_u64().unwrap());
        json!([it["account"], it["tries"].is_u64(), it["trace_id"]])
    }));
    let (written, read) = (|id| json!([id, true, null]), |trace| json!(["demo", false, trace]));
    assert_eq!(
        found,
        [written("demo"), written("demo"), written("nobody"), read(Some(TRACE)), read(None)]
    );
}
