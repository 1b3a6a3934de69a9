//! PostgreSQL crashes under load, and comes back.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::task::spawn_blocking;

use super::cluster::Cluster;
use super::load::{eventually, initialised, settle};
use crate::support::usd;

/// The cluster's default is to acknowledge commits from memory, where this crash would lose them.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn no_acknowledged_payment_is_lost_when_postgresql_stops_in_immediate_mode() {
    let cluster = Arc::new(Cluster::new(&["synchronous_commit = off", "wal_writer_delay = 10s"]));
    cluster.start();
    let sandbox = initialised(&cluster.url());
    let server = sandbox.start(&["serve"]);
    let (api, acknowledged, is_over) = (server.api(), RefCell::new(Vec::new()), Cell::new(false));

    let client = async |number: usize| {
        for round in (0..).take_while(|_| !is_over.get()) {
            let key = format!("{number}-{round}");
            let paid = settle(&api, "/api/payments", &key, usd("demo", 1)).await.expect(201);
            acknowledged.borrow_mut().push(paid.body);
        }
    };
    let more_payments = async || {
        let enough = acknowledged.borrow().len() + 100;
        eventually(async || (acknowledged.borrow().len() >= enough).then_some(())).await;
    };
    // On another thread, so that the clients keep going.
    let under_load = async |act: fn(&Cluster)| {
        let cluster = cluster.clone();
        spawn_blocking(move || act(&cluster)).await.unwrap();
    };
    let outage = async {
        more_payments().await;
        under_load(Cluster::crash).await;
        let pay = api.post("/api/payments", "meanwhile", usd("demo", 1));
        let (pay, read) = tokio::join!(pay, api.get("/api/accounts/demo"));
        assert!(pay.expect(503).headers.contains_key("retry-after"));
        read.expect(503);
        under_load(Cluster::start).await;
        more_payments().await;
        is_over.set(true);
    };
    tokio::join!(outage, join_all((0..8).map(client)));

    let acknowledged = acknowledged.take();
    for payment in &acknowledged {
        let path = format!("/api/payments/{}", payment["id"].as_str().unwrap());
        assert_eq!(api.get(&path).await.expect(200).body, *payment);
    }
    assert_eq!(api.balance("demo").await, 10_000 - acknowledged.len() as i64);
    sandbox.run(&["audit"]).expect(0);
}
