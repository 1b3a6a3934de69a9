//! Two server processes on one database.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::sleep;

use super::cluster::Cluster;
use super::load::{
    assert_racing_payments_never_overdraw, eventually, initialised, open_funded, pay_at_once,
    settle,
};
use crate::support::stores::Schema;
use crate::support::{Api, Sandbox, Server, usd};

const LEASE: Duration = Duration::from_secs(5);

struct Pair {
    servers: [Server; 2],
    apis: [Api; 2],
    sandbox: Sandbox,
}

impl Pair {
    fn on(url: &str) -> Self {
        let sandbox = initialised(url);
        let servers = [sandbox.start(&["serve"]), sandbox.start(&["serve"])];
        Self { apis: servers.each_ref().map(Server::api), servers, sandbox }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn simultaneous_duplicates_on_two_servers_debit_once() {
    let pair = Pair::on(&Schema::empty().await.url);
    for round in 1..=10 {
        let answers = pay_at_once(&pair.apis, &vec![format!("order-{round}"); 16], 300).await;
        assert!(answers.iter().all(|one| one.status == 201 && one.body == answers[0].body));
        assert_eq!(pair.apis[0].balance("demo").await, 10_000 - 300 * round);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn racing_payments_on_two_servers_never_overdraw() {
    let pair = Pair::on(&Schema::empty().await.url);
    assert_racing_payments_never_overdraw(&pair.apis).await;
    pair.sandbox.run(&["audit"]).expect(0);
}

/// A retry would hide a deadlock from the client, so the test reads the database's own log, on a
/// server that looks for one after a millisecond.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn opposite_transfers_never_deadlock() {
    let cluster = Cluster::new(&["deadlock_timeout = 1ms"]);
    cluster.start();
    let pair = Pair::on(&cluster.url());
    open_funded(&pair.apis[0], "other", 10_000).await;

    let client = async |number: usize| {
        let (from, to) = [("demo", "other"), ("other", "demo")][number % 2];
        for round in 0..20 {
            let body = json!({"from": from, "to": to, "amount": 7, "currency": "USD"});
            let key = format!("{number}-{round}");
            settle(&pair.apis[number / 4], "/api/transfers", &key, body).await.expect(201);
        }
    };
    join_all((0..8).map(client)).await;

    let log = std::fs::read_to_string(cluster.directory.join("server.log")).unwrap();
    assert!(!log.contains("deadlock"), "{log}");
    assert_eq!(pair.apis[0].balance("demo").await, 10_000);
    pair.sandbox.run(&["audit"]).expect(0);
}

/// The first server is stopped while it holds the account's lock. It does so between two calls only
/// when another writer has made its plan stale.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_server_frozen_inside_its_transaction_blocks_the_account_for_less_than_a_lease() {
    const TOUCH: &str = "UPDATE accounts SET frozen = false
        WHERE id IN (SELECT id FROM accounts FOR UPDATE SKIP LOCKED)";
    let schema = Schema::empty().await;
    let pair = Pair::on(&schema.url);
    let (paid, is_over) = (Cell::new(0), Cell::new(false));

    let client = async |number: usize| {
        for round in (0..).take_while(|_| !is_over.get()) {
            let key = format!("{number}-{round}");
            schema.sql(TOUCH).await;
            settle(&pair.apis[0], "/api/payments", &key, usd("demo", 1)).await.expect(201);
            paid.set(paid.get() + 1);
        }
    };
    let freeze = async {
        let frozen_at = eventually(async || {
            pair.servers[0].signal("STOP");
            let stopped_at = Instant::now();
            sleep(Duration::from_millis(200)).await;
            if schema.sql("SELECT id FROM accounts FOR UPDATE SKIP LOCKED").await.is_empty() {
                return Some(stopped_at);
            }
            pair.servers[0].signal("CONT");
            None
        })
        .await;
        settle(&pair.apis[1], "/api/payments", "meanwhile", usd("demo", 1)).await.expect(201);
        let blocked_for = frozen_at.elapsed();
        is_over.set(true);
        pair.servers[0].signal("CONT");
        blocked_for
    };
    let (blocked_for, _) = tokio::join!(freeze, join_all((0..8).map(client)));

    assert!(blocked_for < LEASE, "{blocked_for:?}");
    assert_eq!(pair.apis[1].balance("demo").await, 10_000 - 1 - paid.get());
    pair.sandbox.run(&["audit"]).expect(0);
}
