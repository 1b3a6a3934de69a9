//! The same histories on PostgreSQL, with real `payonce serve` processes and in real time.
//!
//! ```text
//! workload ─► payonce serve ─► relay ─► PostgreSQL ─► journal ─► history ─► checker
//!             (killed, frozen)  (cut)    (crashed)
//! ```
//!
//! Jobs run in this process, through a relay of their own. A seed decides the dice and not the
//! timing, so no history can be repeated exactly.
//!
//! The checker demands the same as in simulated time, but cannot judge how long an answer took. The
//! servers' clocks agree, and a crash loses no write that has reached the operating system.

mod deployment;
mod destinations;
mod faults;
mod guard;
mod journal;
mod server;
mod tests;

use std::cell::RefCell;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::time::{Instant, sleep};

use self::guard::Guard;
use self::journal::Journal;
use self::server::Server;
use crate::api::view::EventBody;
use crate::clock::{Clock, SystemClock};
use crate::outbox::{HttpCourier, Outbox};
use crate::simulation::history::Fault;
use crate::simulation::world::{Process, World, settings_document};
use crate::testing::postgres::{Cluster, Relay, store_at};
use crate::testing::{self, TestApp, TestClock};

const SERVERS: usize = 3;
/// Far longer than a server takes to start or to stop, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

struct Servers {
    world: Arc<World>,
    /// `None` while a server is starting, and empty once all have been stopped.
    running: RefCell<Vec<Option<Server>>>,
    /// One for each server, and then one for the jobs.
    relays: Vec<Relay>,
    jobs: RefCell<Process>,
    journal: Arc<Journal>,
    client: reqwest::Client,
    settings: Value,
    settings_file: NamedTempFile,
    cluster: Arc<Cluster>,
}

impl Servers {
    async fn new(world: Arc<World>, removed: Option<Guard>) -> Self {
        // An address of its own, or another history could take its port while it is down.
        let host = Ipv4Addr::new(127, 1, fastrand::u8(..), fastrand::u8(1..255));
        // With these, a crash loses whatever payonce has not asked to be made durable.
        let lax = ["synchronous_commit = off", "wal_writer_delay = 10s"];
        // These only save time, since the operating system outlives the crash.
        let cheap = ["fsync = off", "shared_buffers = 16MB"];
        let cluster = Arc::new(Cluster::at(host, &[lax, cheap].concat()));
        cluster.start();
        let url = format!("{}?pool_size=8", cluster.url());
        store_at(&url).apply_schema().await.unwrap();
        if let Some(guard) = removed {
            guard.remove_from(&cluster.url()).await;
        }
        let journal = Arc::new(Journal::install(Arc::clone(&world), cluster.url()).await);

        let receiver = destinations::serve(&world, &journal).await;
        let settings = settings_document(|name| format!("{receiver}/{name}"));
        let settings_file = NamedTempFile::new().unwrap();
        std::fs::write(&settings_file, settings.to_string()).unwrap();

        let mut relays = Vec::new();
        for _ in 0..=SERVERS {
            relays.push(relay(&url, &world).await);
        }
        let clock = Arc::new(TestClock::new(SystemClock.now(), world.number(..)));
        let jobs = process(&relays[SERVERS].url, clock, &settings).into();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let running = RefCell::new((0..SERVERS).map(|_| None).collect());
        let servers = Self {
            world,
            running,
            relays,
            jobs,
            journal,
            client,
            settings,
            settings_file,
            cluster,
        };
        for instance in 0..SERVERS {
            servers.start(instance).await;
        }
        servers
    }

    /// Tries again while its database is out of reach, as a supervisor would.
    async fn start(&self, instance: usize) {
        let (store, deadline) = (&self.relays[instance].url, Instant::now() + PATIENCE);
        loop {
            match Server::start(store, self.settings_file.path()).await {
                Ok(server) => return self.running.borrow_mut()[instance] = Some(server),
                Err(log) => {
                    assert!(Instant::now() < deadline, "instance {instance} does not start:\n{log}")
                }
            }
            sleep(Duration::from_millis(300)).await;
        }
    }

    fn kill(&self, instance: usize) {
        let mut server = self.running.borrow_mut()[instance].take().unwrap();
        assert_eq!(server.exit_status(), None, "instance {instance} ended by itself");
    }

    fn signal(&self, instance: usize, name: &str) {
        self.running.borrow()[instance].as_ref().unwrap().signal(name);
    }

    async fn send(&self, instance: usize, request: http::Request<Body>) -> Option<testing::Answer> {
        let url = self.running.borrow()[instance].as_ref()?.url.clone();
        let (head, body) = request.into_parts();
        let request = self.client.request(head.method, format!("{url}{}", head.uri));
        let request = request.headers(head.headers).body(to_bytes(body, usize::MAX).await.unwrap());
        let reply = request.send().await.ok()?;
        let (status, headers) = (reply.status().as_u16(), reply.headers().clone());
        let body = serde_json::from_slice(&reply.bytes().await.ok()?).unwrap();
        Some(testing::Answer { status, headers, body, trail: Default::default() })
    }

    fn are_stopped(&self) -> bool {
        self.running.borrow().is_empty()
    }
}

async fn relay(url: &str, world: &Arc<World>) -> Relay {
    let (relay, world) = (Relay::to(url).await, Arc::clone(world));
    relay.stall_commits(move || stall(&world));
    relay
}

/// How long a relay holds back the end of a commit. Its locks are held meanwhile, so others meet them.
fn stall(world: &World) -> Duration {
    if !world.is_stormy() {
        Duration::ZERO
    } else if world.percent(4) {
        world.struck(Fault::SlowCall, "a commit");
        // On either side of the second that a call is allowed.
        world.millis(300..=1_500)
    } else {
        world.millis(..30)
    }
}

fn process(url: &str, clock: Arc<TestClock>, settings: &Value) -> Process {
    let app = TestApp::new(Arc::new(store_at(url)), clock, settings);
    let outbox = Outbox::new(&app.service, Arc::new(HttpCourier::default()), EventBody::bytes_of);
    Process { app, outbox }
}
