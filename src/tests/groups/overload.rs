//! More requests than the store can serve, in simulated time.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep, timeout};

use crate::idempotency::Exit;
use crate::store::Limits;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};
use crate::testing::TestApp;
use crate::testing::dynamodb::fresh_engine;

/// Slow enough that a few hundred clients are far too many.
const CALL: Duration = Duration::from_millis(20);
const WAITING: usize = 200;

/// A store that takes one call at a time, each claim too.
struct SlowDisk {
    engine: Engine,
    disk: Mutex<()>,
    limits: Limits,
}

#[async_trait]
impl Wire for SlowDisk {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        let _disk = self.disk.lock().await;
        sleep(CALL).await;
        Ok(self.engine.answer(&call))
    }

    fn limits(&self) -> Limits {
        self.limits
    }
}

async fn server() -> TestApp {
    let engine = fresh_engine().await;
    let limits = Limits { requests: 32, waiting: WAITING, ..engine.limits() };
    let wire = SlowDisk { limits, engine, disk: Mutex::default() };
    let app = TestApp::on(Arc::new(store_over(Arc::new(wire), &TablePrefix::default()))).grouping();
    app.fund("alice", 100_000).await;
    app
}

/// The payments made in six seconds, and how long each refusal took.
async fn load(clients: usize) -> (usize, Vec<Duration>) {
    let app = server().await;
    let end = Instant::now() + Duration::from_secs(6);
    let client = async |client: usize| {
        let (mut paid, mut refusals) = (0, Vec::new());
        sleep(Duration::from_millis(client as u64 * 5)).await;
        while Instant::now() < end {
            let started = Instant::now();
            let answer = app.pay(&format!("{client}-{paid}"), "alice", 1).await;
            if answer.status == 201 {
                paid += usize::from(Instant::now() < end);
                continue;
            }
            assert_eq!((answer.status, answer.trail.exit), (503, Some(Exit::NotAdmitted)));
            assert_eq!(answer.headers["retry-after"], "1");
            refusals.push(started.elapsed());
            sleep(Duration::from_secs(1)).await;
        }
        (paid, refusals)
    };
    let (paid, refusals): (Vec<_>, Vec<_>) =
        join_all((0..clients).map(client)).await.into_iter().unzip();
    (paid.iter().sum(), refusals.concat())
}

/// The first crowd fits the queue, and is refused only after a wait. The second does not.
#[tokio::test(start_paused = true)]
async fn too_many_clients_are_refused_and_the_rest_are_served_as_before() {
    let (best, none) = load(30).await;
    assert!(none.is_empty());

    for (clients, is_queue_full) in [(110, false), (400, true)] {
        let (paid, refusals) = load(clients).await;
        assert!(paid * 10 >= best * 9, "{paid} of {best}, with {clients} clients");
        let at_once = refusals.iter().filter(|took| took.is_zero()).count();
        assert!(!refusals.is_empty(), "{clients} clients");
        assert_eq!(at_once * 2 > refusals.len(), is_queue_full, "{at_once} at once");
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_whose_caller_leaves_before_it_starts_is_dropped() {
    let app = server().await;
    // One account's share.
    let places = app.protocol.store.limits().requests / 2;

    let hang_up = async |n| timeout(CALL / 2, app.pay(&format!("k{n}"), "alice", 1)).await;
    assert!(join_all((0..places + 20).map(hang_up)).await.iter().all(Result::is_err));
    sleep(Duration::from_secs(5)).await;

    assert_eq!(app.balance("alice").await, 100_000 - i64::from(places));
}
