//! The real `payonce-api` binary, behind a stand-in for the Lambda Runtime API.

use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use axum::Router;
use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::routing::{get, post};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Mutex, Notify, mpsc};
use tokio::time::{sleep, timeout};

use crate::support::{DEV_KEY, Sandbox, Server, client, usd};

const PATIENCE: Duration = Duration::from_secs(60);

/// Serves until the test's runtime ends. Returns the host and port.
async fn listen(router: Router) -> String {
    let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(socket, router).into_future());
    address
}

/// One sandbox of the function. Killed with SIGKILL when dropped.
pub(crate) struct Function {
    process: Child,
    events: mpsc::UnboundedSender<Value>,
    replies: mpsc::UnboundedReceiver<Bytes>,
}

impl Function {
    pub(crate) async fn start(sandbox: &Sandbox) -> Self {
        let (events, queue) = mpsc::unbounded_channel::<Value>();
        let (replied, replies) = mpsc::unbounded_channel();
        let queue = Arc::new(Mutex::new(queue));
        let next = async move || {
            let event = queue.lock().await.recv().await.unwrap_or_default();
            let deadline = SystemTime::now().duration_since(UNIX_EPOCH).unwrap() + PATIENCE;
            let headers = [
                ("lambda-runtime-aws-request-id", "1".to_owned()),
                ("lambda-runtime-deadline-ms", deadline.as_millis().to_string()),
            ];
            (headers, event.to_string())
        };
        let runtime = Router::new().route("/2018-06-01/runtime/invocation/next", get(next)).route(
            "/2018-06-01/runtime/invocation/1/response",
            post(async move |reply| replied.send(reply).unwrap()),
        );
        let process = sandbox
            .command(env!("CARGO_BIN_EXE_payonce-api"))
            .env("AWS_LAMBDA_RUNTIME_API", listen(runtime).await)
            .env("AWS_LAMBDA_FUNCTION_NAME", "payonce-api")
            .env("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "128")
            .env("AWS_LAMBDA_FUNCTION_VERSION", "1")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { process, events, replies }
    }

    fn send(&self, method: &str, path: &str, body: &Value) {
        self.send_under("order-1", method, path, body);
    }

    fn send_under(&self, key: &str, method: &str, path: &str, body: &Value) {
        let event = json!({
            "version": "2.0", "rawPath": path, "body": body.to_string(), "isBase64Encoded": false,
            "headers": {"authorization": format!("Bearer {DEV_KEY}"), "idempotency-key": key},
            "requestContext": {"stage": "$default", "timeEpoch": 0, "http": {"method": method}},
        });
        self.events.send(event).unwrap();
    }

    /// The gateway reply, with its body parsed.
    pub(crate) async fn invoke(&mut self, method: &str, path: &str, body: &Value) -> Value {
        self.send(method, path, body);
        self.next_reply().await
    }

    async fn next_reply(&mut self) -> Value {
        let reply = timeout(PATIENCE, self.replies.recv()).await.unwrap().unwrap();
        let mut reply: Value = serde_json::from_slice(&reply).unwrap();
        reply["body"] = serde_json::from_str(reply["body"].as_str().unwrap()).unwrap();
        reply
    }

    /// Its log and its metrics, which must have no key.
    fn lines_until_killed(&mut self) -> Vec<Value> {
        self.process.kill().unwrap();
        let output = self.output();
        assert!(!output.contains(DEV_KEY), "{output}");
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What it wrote to standard output before it ended.
    fn output(&mut self) -> String {
        std::io::read_to_string(self.process.stdout.take().unwrap()).unwrap()
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// The function's settings, and the engine that has its tables.
fn with_a_demo_ledger() -> (Sandbox, Server) {
    let sandbox = Sandbox::new().with("PAYONCE_SETTINGS", "settings.json");
    sandbox.write("settings.json", json!({"api_key": DEV_KEY}).to_string());
    let engine = sandbox.start(&["dynamodb"]);
    let sandbox = sandbox.with("AWS_ENDPOINT_URL_DYNAMODB", &engine.url);
    sandbox.run(&["init", "--demo", "--store", "dynamodb"]).expect(0);
    (sandbox, engine)
}

/// Passes calls to the engine, but reports the first transaction and never answers it.
async fn withholding_proxy(engine: String, landed: Arc<Notify>) -> String {
    let armed = Arc::new(AtomicBool::new(true));
    let forward = async move |headers: HeaderMap, body: Bytes| {
        let commits = headers["x-amz-target"].as_bytes().ends_with(b"TransactWriteItems");
        let reply = client().post(&engine).headers(headers).body(body).send().await.unwrap();
        if commits && armed.swap(false, Ordering::SeqCst) {
            assert!(reply.status().is_success());
            landed.notify_one();
            std::future::pending::<()>().await;
        }
        (reply.status(), reply.bytes().await.unwrap())
    };
    format!("http://{}", listen(Router::new().fallback(forward)).await)
}

#[tokio::test]
async fn a_function_killed_just_after_its_transaction_lands_replays_the_retry() {
    let (sandbox, engine) = with_a_demo_ledger();
    let landed = Arc::new(Notify::new());
    let proxy = withholding_proxy(engine.url.clone(), Arc::clone(&landed)).await;
    let sandbox = sandbox.with("AWS_ENDPOINT_URL_DYNAMODB", &proxy);

    let mut doomed = Function::start(&sandbox).await;
    doomed.send("POST", "/api/payments", &usd("demo", 1250));
    timeout(PATIENCE, landed.notified()).await.unwrap();
    doomed.process.kill().unwrap();
    assert!(doomed.replies.is_empty());

    let mut function = Function::start(&sandbox).await;
    let retry = function.invoke("POST", "/api/payments", &usd("demo", 1250)).await;
    let account = function.invoke("GET", "/api/accounts/demo", &json!({})).await;

    assert_eq!(retry["statusCode"], 201, "{retry}");
    assert_eq!(retry["headers"]["idempotent-replayed"], "true");
    assert_eq!(account["body"]["balance"], 8_750);

    let lines = function.lines_until_killed();
    assert!(
        lines.iter().any(|it| it["request_id"] == retry["headers"]["x-request-id"]),
        "{lines:?}"
    );
}

/// Passes calls to the engine, and counts the transactions. Each takes as long as a slow one on AWS.
async fn slow_proxy(engine: String, transactions: Arc<AtomicUsize>) -> String {
    let forward = async move |headers: HeaderMap, body: Bytes| {
        if headers["x-amz-target"].as_bytes().ends_with(b"TransactWriteItems") {
            transactions.fetch_add(1, Ordering::SeqCst);
            sleep(Duration::from_millis(100)).await;
        }
        let reply = client().post(&engine).headers(headers).body(body).send().await.unwrap();
        (reply.status(), reply.bytes().await.unwrap())
    };
    format!("http://{}", listen(Router::new().fallback(forward)).await)
}

#[tokio::test]
async fn on_managed_instances_requests_share_commits_and_each_has_its_own_log_line_and_count() {
    const KEYS: usize = 24;
    let (sandbox, engine) = with_a_demo_ledger();
    let transactions = Arc::default();
    let proxy = slow_proxy(engine.url.clone(), Arc::clone(&transactions)).await;
    let sandbox =
        sandbox.with("AWS_ENDPOINT_URL_DYNAMODB", &proxy).with("AWS_LAMBDA_MAX_CONCURRENCY", "16");
    let mut function = Function::start(&sandbox).await;

    for key in 0..KEYS {
        function.send_under(&key.to_string(), "POST", "/api/payments", &usd("demo", 10));
    }
    let mut replies = Vec::new();
    for _ in 0..KEYS {
        replies.push(function.next_reply().await);
    }

    let account = function.invoke("GET", "/api/accounts/demo", &json!({})).await;
    assert_eq!(account["body"]["balance"], 10_000 - 10 * KEYS);
    assert!(transactions.load(Ordering::SeqCst) < KEYS);
    let lines = function.lines_until_killed();
    for reply in &replies {
        assert_eq!(reply["statusCode"], 201, "{reply}");
        let own = lines.iter().filter(|it| it["request_id"] == reply["headers"]["x-request-id"]);
        assert_eq!(Vec::from_iter(own.map(|it| &it["payment"])), [&reply["body"]["id"]]);
    }
    let total = |metric: &str| lines.iter().filter_map(|it| it[metric].as_u64()).sum::<u64>();
    assert_eq!((total("Succeeded"), total("Requests")), (KEYS as u64, KEYS as u64 + 1));
    assert_eq!(lines.iter().filter(|it| it["Latency"].is_number()).count(), KEYS + 1);
}

#[tokio::test]
async fn a_function_without_valid_settings_does_not_start() {
    let unset = Sandbox::new();
    let invalid = Sandbox::new().with("PAYONCE_SETTINGS", "settings.json");
    invalid.write("settings.json", r#"{"api_key": "short"}"#);
    let invalid_json = Sandbox::new().with("PAYONCE_SETTINGS_JSON", r#"{"api_key": "short"}"#);
    let both = Sandbox::with_settings().with("PAYONCE_SETTINGS_JSON", "{}");

    for (sandbox, named) in [
        (unset, "PAYONCE_SETTINGS"),
        (invalid, "api_key"),
        (invalid_json, "api_key"),
        (both, "unset one"),
    ] {
        let mut function = Function::start(&sandbox).await;
        assert!(function.output().contains(named));
        assert!(!function.process.wait().unwrap().success());
    }
}
