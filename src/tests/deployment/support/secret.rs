//! A stand-in for Secrets Manager, behind the real SDK.

use std::sync::{Arc, Mutex};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_secretsmanager::config::{Credentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use serde_json::{Value, json};

use crate::settings::Origin;

pub(crate) const SECRET_ARN: &str =
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:Settings-AbCdEf";

#[derive(Clone, Debug)]
pub(crate) enum SecretState {
    Holds(String),
    /// An error with this code.
    Refuses(&'static str),
    Silent,
}

#[derive(Debug)]
pub(crate) struct SecretCall {
    pub(crate) operation: String,
    pub(crate) secret: String,
    /// It names the region that the call was signed for.
    pub(crate) authorization: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Secret {
    /// Each call takes the first, and the last stays.
    states: Arc<Mutex<Vec<SecretState>>>,
    calls: Arc<Mutex<Vec<SecretCall>>>,
}

impl SecretState {
    pub(crate) fn holding(settings: &Value) -> Self {
        Self::Holds(settings.to_string())
    }
}

impl Secret {
    pub(crate) fn new(state: SecretState) -> Self {
        Self { states: Arc::new(Mutex::new(vec![state])), calls: Arc::default() }
    }

    pub(crate) fn set(&self, states: impl Into<Vec<SecretState>>) {
        *self.states.lock().unwrap() = states.into();
    }

    pub(crate) fn take_calls(&self) -> Vec<SecretCall> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    pub(crate) fn origin(&self) -> Origin {
        let connector = SharedHttpConnector::new(self.clone());
        let credentials = Credentials::new("local", "local", None, None, "tests");
        let aws = SdkConfig::builder()
            .behavior_version(BehaviorVersion::v2026_12_14())
            .region(Region::from_static("us-east-1"))
            .endpoint_url("http://127.0.0.1")
            .credentials_provider(SharedCredentialsProvider::new(credentials))
            .http_client(http_client_fn(move |_, _| connector.clone()));
        Origin::secret(&aws.build(), SECRET_ARN)
    }
}

impl HttpConnector for Secret {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let header = |name| request.headers().get(name).unwrap();
        let body: Value = serde_json::from_slice(request.body().bytes().unwrap()).unwrap();
        self.calls.lock().unwrap().push(SecretCall {
            operation: header("x-amz-target").rsplit('.').next().unwrap().to_owned(),
            secret: body["SecretId"].as_str().unwrap().to_owned(),
            authorization: header("authorization").to_owned(),
        });
        let mut states = self.states.lock().unwrap();
        let state = if states.len() > 1 { states.remove(0) } else { states[0].clone() };
        let (status, body) = match state {
            SecretState::Holds(text) => (200, json!({"SecretString": text})),
            SecretState::Refuses(code) => (400, json!({"__type": code, "Message": "private"})),
            SecretState::Silent => return HttpConnectorFuture::new(std::future::pending()),
        };
        let reply = HttpResponse::new(status.try_into().unwrap(), body.to_string().into());
        HttpConnectorFuture::ready(Ok(reply))
    }
}
