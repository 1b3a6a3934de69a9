//! The functions on one tapped store, given events as JSON and answering in JSON.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lambda_runtime::{Context, LambdaEvent};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Secret, SecretState, each};
use crate::api::Trail;
use crate::idempotency::{Protocol, StateWatch};
use crate::lambda::Setup;
use crate::lambda::gateway::HttpFunction;
use crate::lambda::sweeper::SweeperFunction;
use crate::service::Service;
use crate::settings::LiveSettings;
use crate::store::LedgerState;
use crate::store::dynamodb::TablePrefix;
use crate::telemetry::Publisher;
use crate::testing::{Answer, Receiver, Tap, TestApp};

pub(crate) struct Functions {
    /// The same store and clock, without Lambda.
    pub(crate) app: TestApp,
    pub(crate) tap: Arc<Tap>,
    pub(crate) secret: Secret,
    pub(crate) receiver: Arc<Receiver>,
    api: HttpFunction,
    console: HttpFunction,
    sweeper: SweeperFunction,
    metric_lines: Arc<Mutex<Vec<Value>>>,
}

impl Functions {
    /// With the local loop's settings, which the sample events are written for.
    pub(crate) async fn start() -> Self {
        let (app, tap) = TestApp::tapped().await;
        let secret = Secret::new(SecretState::holding(&development_settings()));
        let settings = LiveSettings::follow(secret.origin(), &*app.clock).await.unwrap();
        let metric_lines = Arc::new(Mutex::new(Vec::new()));
        let publisher = || {
            let lines = Arc::clone(&metric_lines);
            let keep = move |line: &str| {
                lines.lock().unwrap().push(serde_json::from_str(line)?);
                Ok(())
            };
            Publisher::to(TablePrefix::DEFAULT, Box::new(keep))
        };
        // Each has counters of its own, as separate processes do.
        let state = StateWatch::Fixed(LedgerState::Development);
        let service = || {
            Service::new(Protocol::new(tap.store(), app.clock.clone()).with_state(state.clone()))
        };
        let setup = |settings| Setup {
            service: service(),
            settings,
            publisher: publisher(),
            is_local: true,
        };
        let its_own = LiveSettings::follow(secret.origin(), &*app.clock).await.unwrap();
        let console = HttpFunction::for_console(setup(its_own));
        let api = HttpFunction::for_api(setup(settings));
        let (receiver, service) = (Arc::new(Receiver::default()), service());
        let sweeper = SweeperFunction::new(
            receiver.outbox(&service),
            service,
            Some(secret.origin()),
            publisher(),
        );
        Self { app, tap, secret, receiver, api, console, sweeper, metric_lines }
    }

    pub(crate) async fn invoke(&self, event: &Value) -> Answer {
        let reply = json!(self.api.handle(invocation(event)).await.unwrap());
        assert_eq!(reply["isBase64Encoded"], false);
        let mut headers = http::HeaderMap::new();
        for field in ["headers", "multiValueHeaders"] {
            for (name, values) in reply[field].as_object().into_iter().flatten() {
                let value = each(values)[0].as_str().unwrap().parse().unwrap();
                headers.insert(name.parse::<http::HeaderName>().unwrap(), value);
            }
        }
        Answer {
            status: serde_json::from_value(reply["statusCode"].clone()).unwrap(),
            headers,
            body: serde_json::from_str(reply["body"].as_str().unwrap()).unwrap(),
            trail: Trail::default(),
        }
    }

    /// `request` is a method and a target, such as `GET /health`.
    pub(crate) async fn call(&self, request: &str, key: Option<&str>, body: Value) -> Answer {
        let headers = Vec::from_iter(key.map(|key| ("Idempotency-Key", key)));
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.invoke(&Gateway::Http { stage: "$default" }.event(request, &headers, &body)).await
    }

    /// The console's whole reply to a browser on the gateway's own host.
    pub(crate) async fn browse(&self, request: &str, cookies: &Value, form: &str) -> Value {
        let headers = [("Host", "localhost"), ("Origin", "https://localhost")];
        let mut event = Gateway::Http { stage: "$default" }.event(request, &headers, form);
        event["cookies"] = cookies.clone();
        json!(self.console.handle(invocation(&event)).await.unwrap())
    }

    pub(crate) async fn sweep(&self) -> Value {
        json!(self.sweeper.handle(invocation(&sample("sweep"))).await.unwrap())
    }

    /// Gives the settings the destination `app`. A function that has read them notices in a minute.
    pub(crate) fn add_destination(&self) {
        let mut settings = development_settings();
        settings["destinations"] = json!({"app": Receiver::destination("app")});
        self.secret.set([SecretState::holding(&settings)]);
    }

    /// What the stream does when this event has been written.
    pub(crate) async fn nudge(&self, event_id: &Value) -> Value {
        let mut event = sample("stream");
        event["Records"][0]["dynamodb"]["Keys"]["id"]["S"] = event_id.clone();
        json!(self.sweeper.handle(invocation(&event)).await.unwrap())
    }

    pub(crate) fn take_metric_lines(&self) -> Vec<Value> {
        std::mem::take(&mut self.metric_lines.lock().unwrap())
    }
}

/// The deadline is in 1970, like that of `cargo lambda watch`.
fn invocation<Payload: DeserializeOwned>(event: &Value) -> LambdaEvent<Payload> {
    LambdaEvent::new(serde_json::from_str(&event.to_string()).unwrap(), Context::default())
}

pub(super) fn development_settings() -> Value {
    serde_json::from_str(include_str!("../../../../.dev/settings.json")).unwrap()
}

pub(crate) fn sample(name: &str) -> Value {
    let path = format!("{}/events/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Gateway {
    /// Decodes the path, and puts a named stage in front of it. Joins repeated headers.
    Http { stage: &'static str },
    /// An HTTP API set to payload format 1.0: a REST API's event, with the stage in the path.
    HttpWithOldPayload { stage: &'static str },
    /// Leaves the path encoded and the stage out of it. Keeps the case of headers.
    Rest { stage: &'static str },
}

impl Gateway {
    /// What this gateway makes of a request. It sends the development key.
    pub(crate) fn event(self, request: &str, headers: &[(&str, &str)], body: &str) -> Value {
        let (method, target) = request.split_once(' ').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = [&[("Authorization", "Bearer local-dev-key")], headers].concat();
        let (Self::Http { stage } | Self::HttpWithOldPayload { stage } | Self::Rest { stage }) =
            self;
        let path = match self {
            Self::Rest { .. } => path.to_owned(),
            _ if stage == "$default" => path.to_owned(),
            _ => format!("/{stage}{path}"),
        };

        let mut event;
        if let Self::Http { .. } = self {
            let headers = headers.iter().map(|(name, value)| (name.to_lowercase(), *value));
            event = sample("payment");
            event["requestContext"]["http"]["method"] = method.into();
            event["rawPath"] = percent_decode_str(&path).decode_utf8_lossy().into();
            event["rawQueryString"] = query.into();
            event["headers"] = folded(&grouped(headers), |values| values.join(","));
        } else {
            let last = |values: &[String]| values[values.len() - 1].clone();
            let (headers, query) =
                (grouped(headers), grouped(form_urlencoded::parse(query.as_bytes())));
            event = sample("rest-api");
            event["httpMethod"] = method.into();
            event["path"] = path.into();
            event["headers"] = folded(&headers, last);
            event["multiValueHeaders"] = json!(headers);
            event["queryStringParameters"] = folded(&query, last);
            event["multiValueQueryStringParameters"] = json!(query);
        }
        event["requestContext"]["stage"] = stage.into();
        event["body"] = body.into();
        event["isBase64Encoded"] = false.into();
        event
    }
}

type Groups = BTreeMap<String, Vec<String>>;

fn grouped(pairs: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Groups {
    let mut groups = Groups::new();
    for (name, value) in pairs {
        groups.entry(name.to_string()).or_default().push(value.to_string());
    }
    groups
}

fn folded(groups: &Groups, fold: impl Fn(&[String]) -> String) -> Value {
    Map::from_iter(groups.iter().map(|(name, values)| (name.clone(), fold(values).into()))).into()
}
