//! The listener on loopback, in front of the real router, with room for a few connections.

use std::future::pending;
use std::io::ErrorKind;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, duplex};
use tokio::time::Instant;

use super::*;
use crate::testing::{API_KEY, TestApp, usd};
use crate::tests::webhooks::payloads::stripe::payment;
use crate::tests::webhooks::support::Hook;

const WITHOUT_KEY: &str = "GET /health HTTP/1.1\r\n\r\n";

struct Server {
    address: SocketAddr,
    metrics: ConnectionMetrics,
}

struct Client(BufReader<TcpStream>);

impl Server {
    async fn start(app: &TestApp, limits: Limits) -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, metrics) = (socket.local_addr().unwrap(), ConnectionMetrics::default());
        tokio::spawn(serve(socket, app.router.clone(), limits, metrics.clone(), pending()));
        Self { address, metrics }
    }

    async fn connect(&self) -> Client {
        Client(BufReader::new(TcpStream::connect(self.address).await.unwrap()))
    }

    async fn connect_and_ask(&self, request: &str) -> Client {
        let mut client = self.connect().await;
        assert_eq!(client.ask(request).await, Some(200));
        client
    }
}

impl Client {
    /// The reply's status, or `None` if the server has closed the connection.
    async fn ask(&mut self, request: &str) -> Option<u16> {
        self.0.write_all(request.as_bytes()).await.ok()?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            self.0.read_line(&mut head).await.ok().filter(|&bytes| bytes > 0)?;
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        self.0.read_exact(&mut body).await.unwrap();
        head.split(' ').nth(1)?.parse().ok()
    }

    async fn is_open(&mut self) -> bool {
        self.ask(WITHOUT_KEY).await.is_some()
    }
}

fn with_key() -> String {
    format!("GET /api/accounts HTTP/1.1\r\nAuthorization: Bearer {API_KEY}\r\n\r\n")
}

#[tokio::test]
async fn the_oldest_stranger_gives_way_and_those_with_a_key_or_a_signature_stay() {
    let hook = Hook::for_alice(&TestApp::tapped().await.0, "stripe", json!({})).await;
    let draft = hook.sign("", payment("pi_1", Some("alice"), 100).to_string());
    let signed = format!(
        "POST /webhooks/hook HTTP/1.1\r\nStripe-Signature: {}\r\nContent-Length: {}\r\n\r\n{}",
        draft.headers["stripe-signature"].to_str().unwrap(),
        draft.body.len(),
        String::from_utf8_lossy(&draft.body),
    );
    let server = Server::start(&hook.app, Limits::with_connections(4)).await;
    let mut client = server.connect_and_ask(&with_key()).await;
    let mut provider = server.connect_and_ask(&signed).await;
    let mut older = server.connect().await;
    assert_eq!(older.ask(&with_key().replace(API_KEY, "a-wrong-key-0000")).await, Some(401));
    let mut newer = server.connect_and_ask(WITHOUT_KEY).await;

    server.connect_and_ask(&with_key()).await;

    assert!(!older.is_open().await);
    assert!(client.is_open().await && provider.is_open().await && newer.is_open().await);
    assert_eq!(server.metrics.displaced.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_connection_is_cut_off_only_after_its_first_second_or_75_seconds_after_its_last_key() {
    for (shows_key, seconds) in [(false, 1), (true, 75)] {
        let mut connections = Connections::new(1, ConnectionMetrics::default());
        // It is always busy, so asking it to close does nothing.
        connections.add(|standing, _| {
            let mut request = http::Extensions::new();
            request.insert(standing);
            if shows_key {
                ConnectionStanding::vouch_for(&request);
            }
            pending()
        });
        let started = Instant::now();

        connections.make_room().await;

        assert_eq!(started.elapsed().as_secs(), seconds);
    }
}

#[tokio::test]
async fn among_clients_the_quietest_gives_way() {
    let server = Server::start(&TestApp::tapped().await.0, Limits::with_connections(2)).await;
    let mut busy = server.connect_and_ask(&with_key()).await;
    let mut quiet = server.connect_and_ask(&with_key()).await;
    busy.ask(&with_key()).await;

    server.connect_and_ask(&with_key()).await;

    assert!(busy.is_open().await && !quiet.is_open().await);
}

/// The payment is known to be running once the server asks for its body.
#[tokio::test]
async fn a_client_that_gives_way_gets_its_reply_first() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let server = Server::start(&app, Limits::with_connections(1)).await;
    let (mut paying, body) = (server.connect().await, usd("alice", 100).to_string());
    let head = format!(
        "POST /api/payments HTTP/1.1\r\nAuthorization: Bearer {API_KEY}\r\nIdempotency-Key: k\r\n\
         Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    assert_eq!(paying.ask(&head).await, Some(100));

    let mut waiting = server.connect().await;
    while server.metrics.displaced.get() == 0 {
        sleep(Duration::from_millis(5)).await;
    }

    assert_eq!(paying.ask(&body).await, Some(201));
    assert!(waiting.is_open().await && !paying.is_open().await);
}

#[tokio::test]
async fn a_client_that_never_reads_is_dropped() {
    let limits = Limits { connections: 1, time_to_write: Duration::from_millis(100) };
    let router = Router::new().fallback(async || vec![0_u8; 64 * 1024 * 1024]);
    let server = Server::start(&TestApp { router, ..TestApp::tapped().await.0 }, limits).await;
    let mut deaf = server.connect().await;
    deaf.0.write_all(WITHOUT_KEY.as_bytes()).await.unwrap();
    deaf.0.fill_buf().await.unwrap();

    let dropped = async {
        while server.metrics.open.get() > 0 {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(STRANGER_IDLE_TIME / 2, dropped).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn each_reply_has_the_whole_time_and_a_trickle_does_not_extend_it() {
    let (ours, mut theirs) = duplex(1);
    let mut ours = TimedWrites::new(ours, Duration::from_secs(30));
    tokio::spawn(async move {
        while theirs.read_u8().await.is_ok() {
            sleep(Duration::from_secs(7)).await;
        }
    });
    for _ in 0..3 {
        ours.write_all(b"abc").await.unwrap();
        ours.flush().await.unwrap();
    }

    let started = Instant::now();
    let error = ours.write_all(&[0; 100]).await.unwrap_err();
    assert_eq!((error.kind(), started.elapsed().as_secs()), (ErrorKind::TimedOut, 30));
}

#[tokio::test]
async fn an_idle_connection_outlasts_a_load_balancers_only_if_it_has_shown_a_key() {
    let server = Server::start(&TestApp::tapped().await.0, Limits::with_connections(4)).await;
    let mut client = server.connect_and_ask(&with_key()).await;
    let mut stranger = server.connect_and_ask(WITHOUT_KEY).await;
    let pass = async |seconds| {
        sleep(Duration::from_millis(20)).await;
        tokio::time::pause();
        sleep(Duration::from_secs(seconds)).await;
        tokio::time::resume();
    };

    pass(70).await;
    assert!(client.is_open().await && !stranger.is_open().await);
    pass(76).await;
    assert!(!client.is_open().await);
}
