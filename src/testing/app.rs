//! The real router over a store, called as a client would.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use http::{HeaderMap, Request};
use serde_json::{Value, json};
use tower::ServiceExt;

use super::description::{DESCRIPTION, conforms, expect_described_reply};
use super::{Meter, Tap, TestClock};
use crate::api::{Api, Trail};
use crate::idempotency::Protocol;
use crate::jobs::audit::audit;
use crate::service::Service;
use crate::settings::{LiveSettings, Settings};
use crate::store::Store;

/// Has every permission.
pub(crate) const API_KEY: &str = "test-key-with-every-permission";

#[derive(Clone)]
pub(crate) struct TestApp {
    /// For tests that reach the store directly.
    pub(crate) protocol: Protocol,
    pub(crate) service: Service,
    pub(crate) clock: Arc<TestClock>,
    pub(crate) router: Router,
}

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    /// A body that is not JSON appears as a string.
    pub(crate) body: Value,
    pub(crate) trail: Trail,
}

pub(crate) fn usd(account: &str, amount: i64) -> Value {
    json!({"account": account, "amount": amount, "currency": "USD"})
}

impl TestApp {
    pub(crate) fn on(store: Arc<dyn Store>) -> Self {
        let clock = Arc::new(TestClock::new("2026-12-25T09:30:00Z".parse().unwrap(), 1));
        Self::new(store, clock, &json!({"api_key": API_KEY}))
    }

    pub(crate) fn new(store: Arc<dyn Store>, clock: Arc<TestClock>, settings: &Value) -> Self {
        let protocol = Protocol::new(store, clock.clone());
        let service = Service::new(protocol.clone());
        Self { protocol, service, clock, router: Router::new() }.with_settings(settings)
    }

    /// On the embedded engine, with the wire in the test's hands.
    pub(crate) async fn tapped() -> (Self, Arc<Tap>) {
        let tap = Tap::new().await;
        (Self::on(tap.store()), tap)
    }

    /// On the embedded engine, with a count of what its calls would cost on DynamoDB.
    pub(crate) async fn metered() -> (Self, Arc<Meter>) {
        let meter = Meter::new().await;
        (Self::on(meter.store()), meter)
    }

    /// Another instance, which commits its requests in groups as `payonce serve` does.
    pub(crate) fn grouping(&self) -> Self {
        let (service, dispatcher) = self.service.grouping();
        tokio::spawn(dispatcher);
        Self { service, ..self.clone() }.with_settings(&json!({"api_key": API_KEY}))
    }

    /// Another instance on the same store and clock.
    pub(crate) fn with_settings(&self, settings: &Value) -> Self {
        let settings = Settings::parse(settings.to_string().as_bytes()).unwrap();
        self.with_live_settings(LiveSettings::fixed(settings))
    }

    /// Another instance, on which [`API_KEY`] has only these permissions.
    pub(crate) fn allowing(&self, permissions: &[&str]) -> Self {
        self.with_settings(
            &json!({"clients": {"limited": {"keys": [API_KEY], "allow": permissions}}}),
        )
    }

    pub(crate) fn with_live_settings(&self, settings: LiveSettings) -> Self {
        Self { router: Api::new(self.service.clone(), settings).router(), ..self.clone() }
    }

    pub(crate) async fn send(&self, request: Request<Body>) -> Answer {
        let (method, uri) = (request.method().clone(), request.uri().clone());
        let (mut parts, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let bytes = to_bytes(body, usize::MAX).await.unwrap();
        let as_text = |_| String::from_utf8_lossy(&bytes).into();
        let body = serde_json::from_slice(&bytes).unwrap_or_else(as_text);
        expect_described_reply(&method, uri.path(), parts.status.as_u16(), &body);
        Answer {
            status: parts.status.as_u16(),
            body,
            trail: parts.extensions.remove().unwrap_or_default(),
            headers: parts.headers,
        }
    }

    /// Sends [`API_KEY`], unless `headers` has an `authorization` of its own.
    pub(crate) async fn call(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> Answer {
        let mut request = Request::builder().method(method).uri(path);
        if !headers.iter().any(|(name, _)| *name == "authorization") {
            request = request.header("authorization", format!("Bearer {API_KEY}"));
        }
        for (name, value) in headers {
            request = request.header(*name, value.as_bytes());
        }
        self.send(request.body(body.into()).unwrap()).await
    }

    pub(crate) async fn get(&self, path: &str) -> Answer {
        self.call("GET", path, &[], ()).await
    }

    pub(crate) async fn post(&self, path: &str, key: &str, body: Value) -> Answer {
        self.call("POST", path, &[("idempotency-key", key)], body.to_string()).await
    }

    /// Retries as a client should, for races that a loaded machine can push past the budget.
    pub(crate) async fn settle(&self, path: &str, key: &str, body: Value) -> Answer {
        for seconds in [1, 2, 4] {
            let answer = self.post(path, key, body.clone()).await;
            if !matches!(answer.status, 409 | 503) {
                return answer;
            }
            tokio::time::sleep(Duration::from_secs(seconds)).await;
        }
        self.post(path, key, body).await
    }

    pub(crate) async fn pay(&self, key: &str, account: &str, amount: i64) -> Answer {
        self.post("/api/payments", key, usd(account, amount)).await
    }

    pub(crate) async fn open(&self, account: Value) -> Answer {
        self.call("POST", "/api/accounts", &[], account.to_string()).await
    }

    pub(crate) async fn amend(&self, account: &str, body: Value) -> Answer {
        self.call("PATCH", &format!("/api/accounts/{account}"), &[], body.to_string()).await
    }

    /// Opens an account in USD, and deposits the balance unless it is zero.
    pub(crate) async fn fund(&self, account: &str, balance: i64) {
        self.open(json!({"id": account, "currency": "USD"})).await.expect(201);
        if balance != 0 {
            let key = format!("fund-{account}");
            self.post("/api/deposits", &key, usd(account, balance)).await.expect(201);
        }
    }

    pub(crate) async fn account(&self, account: &str) -> Value {
        self.get(&format!("/api/accounts/{account}")).await.expect(200).body
    }

    pub(crate) async fn balance(&self, account: &str) -> i64 {
        self.account(account).await["balance"].as_i64().unwrap()
    }

    pub(crate) async fn expect_clean_audit(&self) {
        let report = audit(&self.service, &|_| ()).await.unwrap();
        assert!(report.is_clean(), "{report:?}");
    }

    /// Every item of a list, through all its pages. `path` has a query already.
    pub(crate) async fn list(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("{path}&cursor={cursor}")).await.expect(200).body;
            items.extend(page["data"].as_array().unwrap().iter().cloned());
            match page["next_cursor"].as_str() {
                Some(next) => next.clone_into(&mut cursor),
                None => return items,
            }
        }
    }
}

impl Answer {
    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{} {:?}", self.body, self.trail);
        self
    }

    #[track_caller]
    pub(crate) fn expect_problem(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, &self.body["code"]), (status, &json!(code)), "{}", self.body);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        let known = &DESCRIPTION["components"]["schemas"]["KnownProblemCode"];
        assert_eq!(conforms(known, &self.body["code"]), Ok(()));
        self
    }

    pub(crate) fn id(&self) -> &str {
        self.body["id"].as_str().unwrap()
    }

    pub(crate) fn is_replay(&self) -> bool {
        self.headers.get("idempotent-replayed").is_some_and(|value| value == "true")
    }
}
