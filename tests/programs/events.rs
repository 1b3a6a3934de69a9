//! Outgoing events, from `payonce serve` and the commands to a real receiver on loopback.

use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::support::stores::on_every_store;
use crate::support::{Api, KEY, Sandbox, usd};

on_every_store!(
    an_event_arrives_under_the_same_id_after_its_sender_was_killed,
    only_a_2xx_is_a_delivery_and_no_credential_is_ever_shown,
);

const SECRET: &str = "whsec_aHVzaC1odXNoLWh1c2g=";
/// Only so that a broken test ends.
const PATIENCE: Duration = Duration::from_secs(120);

struct Post {
    path: String,
    headers: HeaderMap,
    body: Value,
}

/// The first part of a request's path says how it is answered.
struct Receiver {
    address: String,
    posts: UnboundedReceiver<Post>,
}

impl Receiver {
    /// On a thread of its own, since the test blocks while a command runs.
    fn start() -> Self {
        let socket = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let (address, (arrived, posts)) =
            (socket.local_addr().unwrap().to_string(), unbounded_channel());
        let closed = arrived.clone();
        let answer = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let (path, body) =
                (uri.path().to_owned(), serde_json::from_slice(&body).unwrap_or_default());
            arrived.send(Post { path, headers, body }).unwrap();
            let status = match uri.path() {
                "/hangs" => std::future::pending().await,
                "/moved" => StatusCode::TEMPORARY_REDIRECT,
                _ => StatusCode::ACCEPTED,
            };
            (status, [("location", "/accepts"), ("retry-after", "3600")], uri.to_string())
        };
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.unwrap().block_on(async {
                let serve = axum::serve(
                    TcpListener::from_std(socket).unwrap(),
                    Router::new().fallback(answer),
                );
                tokio::select! {
                    served = serve.into_future() => served.unwrap(),
                    () = closed.closed() => {}
                }
            });
        });
        Self { address, posts }
    }

    /// Writes settings with the one destination `app`, and returns the file's name.
    fn settings(&self, sandbox: &Sandbox, path: &'static str) -> &'static str {
        let url = format!("http://hush:hush@{}/{path}?token=hush", self.address);
        let app = json!({"url": url, "secrets": [SECRET]});
        sandbox.write(path, json!({"api_key": KEY, "destinations": {"app": app}}).to_string());
        path
    }

    async fn next(&mut self) -> Post {
        tokio::time::timeout(PATIENCE, self.posts.recv()).await.expect("nothing arrived").unwrap()
    }
}

async fn cross_a_threshold(api: &Api) {
    let account =
        json!({"id": "alice", "currency": "USD", "low_balance": -1, "overdraft_limit": 9});
    api.post("/api/accounts", "unused", account).await.expect(201);
    api.post("/api/payments", "order-1", usd("alice", 5)).await.expect(201);
}

fn the_event(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.run(&["events", "list", "--json"]).expect(0).stdout).unwrap()
}

/// The first server dies between the post and noting it. The second waits out its lease.
async fn an_event_arrives_under_the_same_id_after_its_sender_was_killed(sandbox: Sandbox) {
    let mut receiver = Receiver::start();
    sandbox.run(&["init"]).expect(0);
    let server = sandbox.start(&["serve", "--settings", receiver.settings(&sandbox, "hangs")]);
    cross_a_threshold(&server.api()).await;
    let first = receiver.next().await;
    drop(server);

    let _server = sandbox.start(&["serve", "--settings", receiver.settings(&sandbox, "accepts")]);
    let second = receiver.next().await;

    assert_eq!(
        (&first.body["type"], &first.body["data"]["balance"]),
        (&json!("balance.low"), &json!(-5))
    );
    assert_eq!(
        (&second.headers["webhook-id"], &second.body),
        (&first.headers["webhook-id"], &first.body)
    );
    assert_eq!(second.headers["authorization"], "Basic aHVzaDpodXNo");
}

#[tokio::test]
async fn a_server_without_settings_leaves_its_events_to_a_later_sender() {
    let (sandbox, mut receiver) = (Sandbox::new(), Receiver::start());
    let server = sandbox.start(&["serve"]);
    let api = server.api();
    cross_a_threshold(&api).await;
    // A sender would have routed the event long before these have been answered.
    for n in 0..20 {
        api.post("/api/payments", &format!("later-{n}"), usd("demo", 1)).await.expect(201);
    }
    drop(server);

    let swept = sandbox
        .run(&["sweep", "--json", "--settings", receiver.settings(&sandbox, "accepts")])
        .expect(0);

    assert!(swept.stdout.contains(r#""outgoing_delivered":1"#), "{}", swept.stdout);
    assert_eq!(receiver.next().await.body["type"], "balance.low");
}

async fn only_a_2xx_is_a_delivery_and_no_credential_is_ever_shown(sandbox: Sandbox) {
    let mut receiver = Receiver::start();
    let [moved, accepts] = ["moved", "accepts"].map(|path| receiver.settings(&sandbox, path));
    sandbox.run(&["init"]).expect(0);
    let server = sandbox.start(&["serve", "--settings", moved]);
    cross_a_threshold(&server.api()).await;
    assert_eq!(receiver.next().await.path, "/moved");
    let noted = async {
        while the_event(&sandbox)["deliveries"][0]["last_error"] != "answered 307" {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(PATIENCE, noted).await.expect("the try was never noted");
    let mut shown = server.log_with("an event was not delivered");
    let id = the_event(&sandbox)["id"].as_str().unwrap().to_owned();
    drop(server);

    for (arguments, code, expected) in [
        (&["settings", "check", "--settings", moved][..], 0, "destination app: http://127.0.0.1:"),
        (&["events", "list", "--delivery", "pending"], 0, "answered 307"),
        (&["events", "test", "app", "--settings", moved], 1, "answered 307"),
        (&["events", "test", "app", "--settings", accepts], 0, "app accepted msg_"),
        (&["events", "test", "other", "--settings", accepts], 2, ""),
        (&["events", "resend"], 2, ""),
        (&["events", "resend", "--failed"], 0, "0 event(s)"),
        (&["events", "resend", &id], 0, "due to be sent again"),
        (&["sweep", "--json", "--settings", accepts], 0, r#""outgoing_delivered":1"#),
        (&["sweep", "--json", "--settings", "missing.json"], 2, r#""errors":1"#),
    ] {
        let finished = sandbox.run(arguments).expect(code);
        assert!(finished.stdout.contains(expected), "{arguments:?}: {}", finished.stdout);
        shown += &(finished.stdout + &finished.stderr);
    }

    assert_eq!(the_event(&sandbox)["deliveries"][0]["status"], "delivered");
    let posts = std::iter::from_fn(|| receiver.posts.try_recv().ok());
    let posts: Value = posts.map(|post| json!([post.path, post.body["type"]])).collect();
    assert_eq!(
        posts,
        json!([["/moved", "test"], ["/accepts", "test"], ["/accepts", "balance.low"]])
    );
    assert!(!shown.contains("hush") && !shown.contains(SECRET), "{shown}");
}
