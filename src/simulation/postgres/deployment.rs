//! How the actors reach the real servers and their database.

use std::time::Duration;

use async_trait::async_trait;
use axum::body::Body;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::{PATIENCE, SERVERS, Servers, process};
use crate::clock::{Clock, SystemClock};
use crate::settings::Settings;
use crate::simulation::history::Request;
use crate::simulation::world::{Deployment, Process, Reply, Table, http_request};

#[async_trait(?Send)]
impl Deployment for Servers {
    fn instances(&self) -> usize {
        SERVERS
    }

    fn settings(&self) -> Settings {
        Settings::parse(self.settings.to_string().as_bytes()).unwrap()
    }

    fn process(&self, _: usize) -> Process {
        self.jobs.borrow().clone()
    }

    async fn call(&self, instance: usize, request: &Request) -> Option<Reply> {
        let app = self.process(instance).app;
        let clock: &dyn Clock = if self.are_stopped() { &*app.clock } else { &SystemClock };
        let before = clock.now();
        let request = http_request(request, before, &self.world);
        let reply = match self.are_stopped() {
            true => app.send(request).await,
            false => self.send(instance, request).await?,
        };
        Some(Reply { http: reply, clock: [before, clock.now()], took: None })
    }

    async fn scan(&self, table: Table) -> Vec<Value> {
        self.journal.scan(table).await
    }

    async fn catch_up(&self) {
        self.journal.catch_up().await;
    }

    async fn cause_faults(&self) {
        self.strike_until_calm().await;
    }

    /// Nothing is restarted. Each server must get over its dead connections by itself.
    async fn recover(&self) {
        let deadline = Instant::now() + PATIENCE;
        for instance in 0..SERVERS {
            let ready = || http::Request::get("/ready").body(Body::empty()).unwrap();
            while self.send(instance, ready()).await.is_none_or(|reply| reply.status != 200) {
                assert!(Instant::now() < deadline, "instance {instance} never recovers");
                sleep(Duration::from_millis(200)).await;
            }
        }
    }

    async fn stop_servers(&self) {
        let (mut servers, deadline) = (self.running.take(), Instant::now() + PATIENCE);
        servers.iter().flatten().for_each(|server| server.signal("TERM"));
        while servers.iter_mut().flatten().any(|server| server.exit_status().is_none()) {
            assert!(Instant::now() < deadline, "a server does not stop");
            sleep(Duration::from_millis(20)).await;
        }
        // A job that starts now has no connection from before a crash.
        let clock = self.process(0).app.clock;
        self.jobs.replace(process(&self.cluster.url(), clock, &self.settings));
    }

    fn can_advance_clocks(&self) -> bool {
        self.are_stopped()
    }

    fn advance_clocks(&self, by: Duration) {
        self.jobs.borrow().app.clock.advance(by);
    }
}
