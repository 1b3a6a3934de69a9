//! What surrounds the sample ledger: its clock, its clients, a provider and two destinations.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use axum::body::{Body, to_bytes};
use http::header::RETRY_AFTER;
use http::{HeaderMap, Request, StatusCode};
use serde_json::{Value, json};
use strum::VariantArray;
use tower::ServiceExt;

use crate::api::Api;
use crate::api::view::EventBody;
use crate::cli::Failure;
use crate::clock::{Clock, SystemClock, Timestamp};
use crate::jobs::sweep::sweep_and_deliver;
use crate::ledger::Permission;
use crate::outbox::{Courier, Outbox, Undelivered};
use crate::providers::Draft;
use crate::service::Service;
use crate::settings::{DestinationUrl, LiveSettings, Settings};
use crate::telemetry::Metrics;

pub(super) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const CLIENTS: [&str; 4] = ["checkout", "metering", "support", "finance"];
const SOURCE: &str = "cards";
const MOST_RETRIES: usize = 3;

struct SetClock(Mutex<Timestamp>);

impl SetClock {
    fn time(&self) -> MutexGuard<'_, Timestamp> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clock for SetClock {
    /// Never the same twice, so that records have an order.
    fn now(&self) -> Timestamp {
        let mut time = self.time();
        *time = time.plus(Timestamp::TICK);
        *time
    }

    fn random(&self) -> u128 {
        SystemClock.random()
    }
}

/// Sends nothing anywhere. The application takes every event, and the mailer none.
struct Destinations;

#[async_trait]
impl Courier for Destinations {
    async fn post(&self, url: &DestinationUrl, _: Draft) -> Result<(), Undelivered> {
        if url.origin.contains("mailer") {
            Err(Undelivered::because("answered 503"))
        } else {
            Ok(())
        }
    }
}

pub(super) struct World {
    start: Timestamp,
    clock: Arc<SetClock>,
    service: Service,
    settings: LiveSettings,
    router: Router,
    outbox: Outbox,
    keys_used: AtomicU32,
}

impl World {
    /// Its clock starts this many days ago.
    pub(super) fn new(service: &Service, days: u32) -> Result<Self, Failure> {
        let start = SystemClock.now().minus(DAY * days);
        let clock = Arc::new(SetClock(Mutex::new(start)));
        let service = service.by_clock(clock.clone());
        let settings = LiveSettings::fixed(Settings::parse(settings().to_string().as_bytes())?);
        Ok(Self {
            router: Api::new(service.clone(), settings.clone()).router(),
            outbox: Outbox::new(&service, Arc::new(Destinations), EventBody::bytes_of),
            keys_used: AtomicU32::new(0),
            start,
            clock,
            service,
            settings,
        })
    }

    pub(super) fn start_day(&self, day: u32) {
        let morning = Duration::from_secs(u64::from(day) * 7_919 % (6 * 60 * 60));
        *self.clock.time() = self.start.plus(DAY * day + morning);
    }

    /// Sweeps, and tries the deliveries that are due.
    pub(super) async fn sweep(&self) -> Result<(), Failure> {
        let settings = self.settings.current(&*self.clock, &Metrics::default()).await;
        match sweep_and_deliver(&self.service, &self.outbox, &settings).await.errors {
            0 => Ok(()),
            _ => Err("a sweep of the sample failed".into()),
        }
    }

    /// `route` is a path under `/api`, with its method in front unless that is `POST`. A decline
    /// counts as a success.
    pub(super) async fn call(&self, by: &str, route: &str, body: Value) -> Result<Value, Failure> {
        let (method, path) = route.split_once(' ').unwrap_or(("POST", route));
        let key = format!("sample-{}", self.keys_used.fetch_add(1, Ordering::Relaxed) + 1);
        let request = Request::builder().method(method).uri(format!("/api/{path}"));
        let request = request.header("authorization", format!("Bearer {}", key_of(by)));
        self.send(request.header("idempotency-key", key).body(body.to_string().into_bytes())?).await
    }

    /// Delivers an event in Stripe's form.
    pub(super) async fn webhook(&self, kind: &str, object: Value) -> Result<(), Failure> {
        let now = self.clock.now();
        let event = json!({"object": "event", "type": kind, "livemode": true,
            "created": now.seconds(), "data": {"object": object}});
        let (headers, body) = (HeaderMap::new(), serde_json::to_vec_pretty(&event)?);
        let mut draft = Draft { headers, body, message_id: String::new(), now };
        let settings = self.settings.current(&*self.clock, &Metrics::default()).await;
        settings.sources.get(SOURCE).ok_or("the sample has no source")?.sign(&mut draft)?;
        let mut request = Request::post(format!("/webhooks/{SOURCE}")).body(draft.body)?;
        *request.headers_mut() = draft.headers;
        self.send(request).await.map(drop)
    }

    async fn send(&self, request: Request<Vec<u8>>) -> Result<Value, Failure> {
        let ask = || self.router.clone().oneshot(request.clone().map(Body::from));
        let mut reply = ask().await?;
        // A slow disk can outlast a request's budget.
        for _ in 0..MOST_RETRIES {
            if reply.headers().contains_key(RETRY_AFTER) {
                reply = ask().await?;
            }
        }
        let (head, body) = reply.into_parts();
        let body: Value = serde_json::from_slice(&to_bytes(body, usize::MAX).await?)?;
        if !head.status.is_success() && head.status != StatusCode::PAYMENT_REQUIRED {
            return Err(format!("a step of the sample was refused: {body}").into());
        }
        // Up to half an hour, so that no day's requests reach the next.
        let pause = 180 + u64::from(self.keys_used.load(Ordering::Relaxed)) * 677 % 1_620;
        let mut time = self.clock.time();
        *time = time.plus(Duration::from_secs(pause));
        Ok(body)
    }
}

fn key_of(client: &str) -> String {
    format!("sample-key-of-{client}")
}

/// The sample's keys and secrets exist only in this process, so they open nothing afterwards.
fn settings() -> Value {
    let client = |name| (name, json!({"keys": [key_of(name)], "allow": Permission::VARIANTS}));
    let destination = |name: &str, events: &[&str]| {
        let url = format!("https://{name}.example.com/payonce");
        json!({"url": url, "secrets": ["whsec_c2VjcmV0LW9mLXRoZS1zYW1wbGU="], "events": events})
    };
    json!({
        "clients": Value::from_iter(CLIENTS.map(client)),
        "webhooks": {SOURCE: {"provider": "stripe", "secrets": ["whsec_secret-of-the-sample"]}},
        "destinations": {
            "app": destination("app", &["balance.*", "grant.*", "hold.*", "limit.*", "provider.*", "top_up.*"]),
            "mailer": destination("mailer", &["balance.low", "grant.expired"]),
        },
    })
}
