//! The seam between the SDK and whatever answers it.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use aws_config::BehaviorVersion;
use aws_sdk_dynamodb::config::{IdentityCache, Region};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::http::StatusCode;
use aws_smithy_types::body::SdkBody;

use crate::store::Limits;
use crate::store::dynamodb::{self, DynamoStore, LocalFiles, TablePrefix};

/// One request in DynamoDB's JSON protocol.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    /// Such as `PutItem`.
    pub(crate) operation: String,
    pub(crate) body: Vec<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: String,
}

/// The connection broke, before the call took effect or after.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the connection was lost")]
pub(crate) struct Lost;

#[async_trait]
pub(crate) trait Wire: Send + Sync {
    async fn send(&self, call: Call) -> Result<Reply, Lost>;

    fn limits(&self) -> Limits {
        dynamodb::LIMITS
    }

    /// Whether keys are claimed in the idempotency table, where other processes see them.
    fn keeps_claims(&self) -> bool {
        true
    }

    fn files(&self) -> Option<Arc<dyn LocalFiles>> {
        None
    }
}

/// The real store and SDK over `wire`. It reads no profile and no environment.
pub(crate) fn store_over(wire: Arc<dyn Wire>, prefix: &TablePrefix) -> DynamoStore {
    let (limits, keeps_claims, files) = (wire.limits(), wire.keeps_claims(), wire.files());
    let connector = SharedHttpConnector::new(Connector(wire));
    let config = aws_sdk_dynamodb::Config::builder()
        .behavior_version(BehaviorVersion::v2026_12_14())
        .region(Region::from_static("local"))
        .endpoint_url("http://127.0.0.1")
        // The engine checks no signature, so making one would only cost time.
        .allow_no_auth()
        .identity_cache(IdentityCache::no_cache())
        .http_client(http_client_fn(move |_, _| connector.clone()));
    let mut store = DynamoStore::new(config, prefix, limits);
    (store.keeps_claims, store.files) = (keeps_claims, files);
    store
}

struct Connector(Arc<dyn Wire>);

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("in-process connector")
    }
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let target = request.headers().get("x-amz-target").unwrap_or_default();
        let call = Call {
            operation: target.rsplit('.').next().unwrap_or_default().to_owned(),
            body: request.body().bytes().unwrap_or_default().to_vec(),
        };
        let wire = Arc::clone(&self.0);
        HttpConnectorFuture::new(async move {
            let reply = wire.send(call).await.map_err(|lost| ConnectorError::io(lost.into()))?;
            let status = StatusCode::try_from(reply.status)
                .map_err(|invalid| ConnectorError::other(invalid.into(), None))?;
            Ok(HttpResponse::new(status, SdkBody::from(reply.body)))
        })
    }
}
