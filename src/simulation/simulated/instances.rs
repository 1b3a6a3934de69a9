//! Instances of payonce in this process, each with a faulty link to the simulated DynamoDB.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::dynamo::Dynamo;
use super::link::{LONGEST_DELAY_MS, Link};
use super::receiver::Receiver;
use crate::api::view::EventBody;
use crate::clock::Clock;
use crate::outbox::Outbox;
use crate::settings::Settings;
use crate::simulation::history::{Fault, Request};
use crate::simulation::world::{
    Deployment, Process, Reply, Table, World, http_request, settings_document,
};
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::store_over;
use crate::testing::{TestApp, TestClock};

pub(crate) struct Instances {
    world: Arc<World>,
    dynamo: Arc<Dynamo>,
    settings: Value,
    clocks: Vec<Arc<TestClock>>,
    running: Mutex<Vec<Option<Instance>>>,
}

#[derive(Clone)]
struct Instance {
    process: Process,
    link: Arc<Link>,
}

impl Instances {
    pub(crate) fn new(world: Arc<World>, dynamo: Arc<Dynamo>, count: usize) -> Self {
        let greatest = Duration::from_millis(world.weather.greatest_skew_ms);
        let clock = |instance| {
            let ahead = world.millis(..=2 * world.weather.greatest_skew_ms);
            if ahead.abs_diff(greatest) >= Duration::from_secs(60) {
                let seconds = ahead.as_secs_f64() - greatest.as_secs_f64();
                world.struck(Fault::ClockSkew, format!("instance {instance} by {seconds:+.0} s"));
            }
            Arc::new(TestClock::new(world.start.minus(greatest).plus(ahead), world.number(..)))
        };
        let clocks = (0..count).map(clock).collect();
        let settings = settings_document(|name| format!("https://{name}/events"));
        Self { world, dynamo, settings, clocks, running: Mutex::new(vec![None; count]) }
    }

    fn instance(&self, instance: usize) -> Instance {
        let slot = &mut self.running.lock().unwrap()[instance];
        slot.take_if(|running| running.link.has_crashed());
        let start = || {
            let link = Link::new(self.world.clone(), self.dynamo.clone(), instance);
            let store = Arc::new(store_over(link.clone(), &TablePrefix::default()));
            let mut app = TestApp::new(store, Arc::clone(&self.clocks[instance]), &self.settings);
            // Its dispatcher calls through the same link, and so crashes and freezes with it.
            if instance < self.world.weather.servers {
                app = app.grouping().with_settings(&self.settings);
            }
            let receiver = Receiver { world: self.world.clone(), link: link.clone() };
            let outbox = Outbox::new(&app.service, Arc::new(receiver), EventBody::bytes_of);
            Instance { process: Process { app, outbox }, link }
        };
        slot.get_or_insert_with(start).clone()
    }
}

#[async_trait(?Send)]
impl Deployment for Instances {
    fn instances(&self) -> usize {
        self.clocks.len()
    }

    fn settings(&self) -> Settings {
        Settings::parse(self.settings.to_string().as_bytes()).unwrap()
    }

    fn process(&self, instance: usize) -> Process {
        self.instance(instance).process
    }

    async fn call(&self, instance: usize, request: &Request) -> Option<Reply> {
        let Instance { process: Process { app, .. }, link } = self.instance(instance);
        link.thawed().await;
        let request = http_request(request, app.clock.now(), &self.world);
        let (started, clock_before) = (Instant::now(), app.clock.now());
        let reply = app.send(request).await;
        let (took, clock) = (started.elapsed(), [clock_before, app.clock.now()]);
        link.thawed().await;
        if link.has_crashed() {
            return None;
        }
        if let Some(exit) = reply.trail.exit {
            *self.world.exits().entry(exit).or_default() += 1;
        }
        Some(Reply { http: reply, clock, took: Some(took) })
    }

    async fn scan(&self, table: Table) -> Vec<Value> {
        self.dynamo.scan(table)
    }

    /// The engine enters each write as it lands.
    async fn catch_up(&self) {}

    /// Every fault here strikes a call or a post.
    async fn cause_faults(&self) {}

    /// Long enough for a call that was late and also held up by a freeze.
    async fn recover(&self) {
        sleep(Duration::from_millis(3 * LONGEST_DELAY_MS)).await;
    }

    /// An instance works only when it is called.
    async fn stop_servers(&self) {}

    fn can_advance_clocks(&self) -> bool {
        true
    }

    fn advance_clocks(&self, by: Duration) {
        self.clocks.iter().for_each(|clock| clock.advance(by));
    }
}
