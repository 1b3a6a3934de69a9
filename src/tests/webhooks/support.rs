//! Sources of every kind, and deliveries to them.

use axum::body::Body;
use http::{HeaderMap, Request};
use serde_json::{Value, json};

use crate::clock::{Clock, Timestamp};
use crate::inbox::Settlement;
use crate::inbox::operator::{self, Correction, Operator, OperatorError};
use crate::input::Fields;
use crate::jobs::sweep::{SweepReport, sweep_under};
use crate::providers::{Draft, Source};
use crate::settings::Settings;
use crate::store::Parked;
use crate::testing::{API_KEY, Answer, TestApp};

pub(crate) const SECRET: &str = "whsec_dGVzdC1rZXk=";
pub(crate) const SAM: Operator = Operator::new("sam", "by-hand");
pub(crate) const PROVIDERS: [&str; 7] =
    ["standard", "custom", "stripe", "adyen", "square", "razorpay", "paddle"];

/// Valid settings for a source of this provider, changed by `extra`.
pub(crate) fn source(provider: &str, extra: Value) -> Value {
    let mut source = match provider {
        "standard" | "stripe" => json!({"secrets": [SECRET]}),
        "adyen" => json!({"secrets": ["746573742d6b6579"], "capture": "automatic"}),
        "square" => json!({"secrets": ["test-key"], "url": "https://example.com/hook"}),
        "paddle" => json!({"secrets": ["test-key"], "amount": "total"}),
        "custom" => json!({
            "secrets": ["test-key"],
            "key_space": "billing",
            "auth": {"scheme": "hmac", "header": "X-Signature", "prefix": "sha256="},
            "events": {"invoice.due": "payment", "wallet.topped_up": "deposit"},
            "allow": ["pay", "deposit"],
            "fields": {
                "type": "/event_type", "key": "/data/id", "account": "/data/customer",
                "amount": "/data/total", "currency": "USD",
            },
        }),
        _ => json!({"secrets": ["test-key"]}),
    };
    source["provider"] = provider.into();
    source.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    source
}

pub(crate) fn parse(source: &Value) -> Source {
    Source::read(Fields::parse(source.to_string().as_bytes()).unwrap()).unwrap()
}

/// The headers and body that the source's provider would send at `now`.
pub(crate) fn signed(source: &Value, message_id: &str, body: &[u8], now: Timestamp) -> Draft {
    let message_id = message_id.to_owned();
    let mut draft = Draft { headers: HeaderMap::new(), body: body.to_vec(), message_id, now };
    parse(source).sign(&mut draft).unwrap();
    draft
}

pub(crate) fn request(source_name: &str, draft: Draft) -> Request<Body> {
    let request = Request::post(format!("/webhooks/{source_name}"));
    let mut request = request.body(draft.body.into()).unwrap();
    *request.headers_mut() = draft.headers;
    request
}

fn correction(account: Option<&str>, amount: Option<i64>) -> Correction {
    Correction {
        account: account.map(|id| id.parse().unwrap()),
        amount: amount.map(|units| units.try_into().unwrap()),
        reason: Some("Checked at the provider".to_owned()),
        ..Correction::default()
    }
}

/// An app with one source, named `hook`.
#[derive(Clone)]
pub(crate) struct Hook {
    pub(crate) app: TestApp,
    source: Value,
}

impl Hook {
    pub(crate) fn on(app: &TestApp, provider: &str, extra: Value) -> Self {
        let source = source(provider, extra);
        let app = app.with_settings(&json!({"api_key": API_KEY, "webhooks": {"hook": source}}));
        Self { app, source }
    }

    /// Also opens the account `alice`, in USD and empty.
    pub(crate) async fn for_alice(app: &TestApp, provider: &str, extra: Value) -> Self {
        app.fund("alice", 0).await;
        Self::on(app, provider, extra)
    }

    pub(crate) fn sign(&self, message_id: &str, body: impl AsRef<[u8]>) -> Draft {
        signed(&self.source, message_id, body.as_ref(), self.app.clock.now())
    }

    pub(crate) async fn send(&self, draft: Draft) -> Answer {
        self.app.send(request("hook", draft)).await
    }

    pub(crate) async fn deliver(&self, event: &Value) -> Answer {
        self.send(self.sign("msg_1", event.to_string())).await
    }

    /// Sends again after a 409 or a 503, as a provider does, and expects a 200.
    pub(crate) async fn accepted(&self, draft: Draft) -> Answer {
        for _ in 0..10 {
            let answer = self.send(draft.clone()).await;
            if ![409, 503].contains(&answer.status) {
                return answer.expect(200);
            }
        }
        panic!("it was never accepted");
    }

    /// What the log line says of the event: the result, then any reason.
    pub(crate) async fn outcome(&self, event: &Value) -> String {
        self.accepted(self.sign("msg_1", event.to_string())).await.trail.note.unwrap()
    }

    pub(crate) async fn expect(&self, event: &Value, result: &str) -> String {
        let outcome = self.outcome(event).await;
        assert!(outcome.starts_with(result), "{outcome}, not {result}, for {event}");
        outcome
    }

    /// Expects the event to be parked for this reason, and returns its row.
    pub(crate) async fn expect_parked(&self, event: &Value, reason: &str) -> Parked {
        let outcome = self.expect(event, "parked").await;
        assert!(outcome.contains(reason), "{outcome}");
        let mut rows = self.parked().await.into_iter();
        rows.find(|row| outcome.contains(&row.id.to_string())).unwrap()
    }

    /// As the operator `sam`.
    pub(crate) async fn retry(
        &self,
        row: &Parked,
        account: Option<&str>,
        amount: Option<i64>,
    ) -> Result<Settlement, OperatorError> {
        self.retry_despite_conflict(false, row, account, amount).await
    }

    pub(crate) async fn retry_despite_conflict(
        &self,
        despite_conflict: bool,
        row: &Parked,
        account: Option<&str>,
        amount: Option<i64>,
    ) -> Result<Settlement, OperatorError> {
        let correction = Correction { despite_conflict, ..correction(account, amount) };
        operator::retry(&self.app.service, row.id, SAM, &correction).await
    }

    /// For an event that does not show its payment.
    pub(crate) async fn retry_under(
        &self,
        payment: &str,
        row: &Parked,
        account: Option<&str>,
        amount: Option<i64>,
    ) -> Result<Settlement, OperatorError> {
        let correction =
            Correction { provider_id: payment.parse().ok(), ..correction(account, amount) };
        operator::retry(&self.app.service, row.id, SAM, &correction).await
    }

    /// For an event whose own object is to stand for its payment.
    pub(crate) async fn insist_on(
        &self,
        id: &str,
        row: &Parked,
        account: &str,
        amount: i64,
    ) -> Result<Settlement, OperatorError> {
        let given = correction(Some(account), Some(amount));
        let correction =
            Correction { provider_id: id.parse().ok(), despite_conflict: true, ..given };
        operator::retry(&self.app.service, row.id, SAM, &correction).await
    }

    pub(crate) async fn dismiss(&self, row: &Parked) -> Settlement {
        let reason = "Done by hand".to_owned();
        operator::dismiss(&self.app.service, row.id, SAM, reason).await.unwrap()
    }

    /// Delivers the events, and sweeps until that clears nothing more.
    pub(crate) async fn settle(&self, events: impl IntoIterator<Item = &Value>) {
        for event in events {
            self.outcome(event).await;
        }
        while !self.parked().await.is_empty() && self.sweep().await.events_cleared > 0 {}
    }

    /// Tells a story in every order, each time twice over and with a new `#` in its ids. Each
    /// telling must change Alice's balance by `change`, and leave `parked` more events parked.
    pub(crate) async fn in_every_order(&self, story: &[Value], change: i64, parked: usize) {
        let mut orders = vec![Vec::new()];
        for event in story {
            let with_it =
                |order: &Vec<_>, place| [&order[..place], &[event], &order[place..]].concat();
            let longer =
                orders.iter().flat_map(|order| (0..=order.len()).map(|at| with_it(order, at)));
            orders = longer.collect();
        }
        for order in orders {
            let (before, tag) =
                (self.balance().await, format!("{:x}", self.app.clock.random() as u32));
            let tagged = |event: &&Value| event.to_string().replace('#', &tag).parse().unwrap();
            let events: Vec<Value> = order.iter().map(tagged).collect();
            for _ in 0..2 {
                self.settle(&events).await;
            }
            let left = self.parked().await;
            let found = (self.balance().await - before, left.len());
            assert_eq!(found, (change, parked), "{events:#?} left {left:#?}");
            for row in &left {
                assert!(self.dismiss(row).await.is_new);
            }
            if parked > 0 {
                self.settle(&events).await;
                assert_eq!((self.balance().await - before, self.parked().await), (change, vec![]));
            }
        }
    }

    /// Alice's.
    pub(crate) async fn balance(&self) -> i64 {
        self.app.balance("alice").await
    }

    pub(crate) async fn sweep(&self) -> SweepReport {
        let settings = json!({"webhooks": {"hook": self.source}}).to_string();
        let settings = Settings::parse(settings.as_bytes()).unwrap();
        let report = sweep_under(&self.app.service, Some(settings.into())).await;
        assert_eq!(report.errors, 0);
        report
    }

    pub(crate) async fn expect_clean_audit(&self) {
        self.app.expect_clean_audit().await;
    }

    pub(crate) async fn parked(&self) -> Vec<Parked> {
        let (mut rows, mut after) = (Vec::new(), None);
        loop {
            let page = self.app.protocol.store.all_parked(after, 100).await.unwrap();
            rows.extend(page.items);
            after = page.next;
            if after.is_none() {
                return rows;
            }
        }
    }
}

/// The provider's payload in `events/webhooks`, which pays into or out of the account `demo`.
pub(crate) fn sample(provider: &str) -> Vec<u8> {
    let path = format!("{}/events/webhooks/{provider}-payment.json", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(path).unwrap()
}
