//! The real router and store on an engine in memory, with a wire that can be made to fail.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use axum::Router;
use axum::body::{Body, to_bytes};
use http::response::Parts;
use http::{Request, StatusCode, request};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::api::Api;
use crate::cli::{Failure, development};
use crate::clock::SystemClock;
use crate::idempotency::{Protocol, StateWatch};
use crate::service::Service;
use crate::settings::{DEVELOPMENT_KEY, LiveSettings};
use crate::store::LedgerState;
use crate::store::dynamodb::TablePrefix;
use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};

/// Enough of a record's id to see that two replies show the same one.
const SHOWN_ID_CHARS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(super) enum Trouble {
    None,
    /// The next commit lands, and from then on nothing gets through.
    SilenceAfterCommit,
    Silence,
    SlowCommit(Duration),
    /// No commit reaches the store. Other calls do.
    CommitFails,
}

struct FaultyWire {
    engine: Engine,
    trouble: Mutex<Trouble>,
}

impl FaultyWire {
    fn trouble(&self) -> MutexGuard<'_, Trouble> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Wire for FaultyWire {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        let trouble = *self.trouble();
        match (trouble, call.operation == "TransactWriteItems") {
            (Trouble::SilenceAfterCommit, true) => {
                self.engine.answer(&call);
                *self.trouble() = Trouble::Silence;
                Err(Lost)
            }
            (Trouble::Silence, _) | (Trouble::CommitFails, true) => Err(Lost),
            (Trouble::SlowCommit(delay), true) => {
                tokio::time::sleep(delay).await;
                Ok(self.engine.answer(&call))
            }
            _ => Ok(self.engine.answer(&call)),
        }
    }
}

pub(super) struct Stage {
    wire: Arc<FaultyWire>,
    router: Router,
}

/// What a client makes of a reply to a payment.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PaymentReply {
    status: StatusCode,
    /// The start of the record's id, or the problem's code.
    subject: String,
    replayed: bool,
}

impl fmt::Display for PaymentReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let replayed = if self.replayed { " (replayed)" } else { "" };
        write!(f, "{} {}{replayed}", self.status.as_u16(), self.subject)
    }
}

impl Stage {
    /// With the account `demo` open.
    pub(super) async fn new() -> Result<Self, Failure> {
        let wire = Arc::new(FaultyWire {
            engine: Engine::in_memory()?,
            trouble: Mutex::new(Trouble::None),
        });
        let store = store_over(wire.clone(), &TablePrefix::default());
        store.create_tables().await?;
        let protocol = Protocol::new(Arc::new(store), Arc::new(SystemClock));
        let service =
            Service::new(protocol.with_state(StateWatch::Fixed(LedgerState::Development)));
        development::open_demo_account(&service).await?;
        let router = Api::new(service, LiveSettings::fixed(development::settings()?)).router();
        Ok(Self { wire, router })
    }

    pub(super) fn cause(&self, trouble: Trouble) {
        *self.wire.trouble() = trouble;
    }

    pub(super) async fn pay(&self, key: &str, cents: i64) -> Result<PaymentReply, Failure> {
        let request = Request::post("/api/payments").header("idempotency-key", key);
        let payment = json!({"account": "demo", "amount": cents, "currency": "USD"});
        let (head, body) = self.send(request, payment.to_string().into()).await?;
        let subject = match (body["id"].as_str(), body["code"].as_str()) {
            (Some(id), _) => format!("{id:.SHOWN_ID_CHARS$}..."),
            (None, code) => code.unwrap_or_default().to_owned(),
        };
        let replayed = head.headers.contains_key("idempotent-replayed");
        Ok(PaymentReply { status: head.status, subject, replayed })
    }

    pub(super) async fn balance(&self) -> Result<i64, Failure> {
        let (_, account) = self.send(Request::get("/api/accounts/demo"), Body::empty()).await?;
        let unreadable = || format!("the account could not be read: {account}").into();
        account["balance"].as_i64().ok_or_else(unreadable)
    }

    async fn send(&self, request: request::Builder, body: Body) -> Result<(Parts, Value), Failure> {
        let request = request.header("authorization", format!("Bearer {DEVELOPMENT_KEY}"));
        let (head, body) = self.router.clone().oneshot(request.body(body)?).await?.into_parts();
        Ok((head, serde_json::from_slice(&to_bytes(body, usize::MAX).await?)?))
    }
}
