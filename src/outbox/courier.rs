//! One post of a signed event, and the seam between the outbox and the network.

use std::time::Duration;

use async_trait::async_trait;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use tokio::time::timeout;

use crate::clock::Timestamp;
use crate::ledger::EventId;
use crate::providers::Draft;
use crate::settings::{Destination, DestinationUrl};

pub(super) const LONGEST_POST: Duration = Duration::from_secs(15);

/// Signs a body and posts it once, within the time limit.
pub(crate) async fn post(
    courier: &dyn Courier,
    destination: &Destination,
    id: EventId,
    body: Vec<u8>,
    now: Timestamp,
) -> Result<(), Undelivered> {
    let headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let mut message = Draft { headers, body, message_id: id.to_string(), now };
    destination.signer.sign(&mut message).map_err(Undelivered::because)?;
    let late = |_| Undelivered::because(format!("no reply within {} s", LONGEST_POST.as_secs()));
    timeout(LONGEST_POST, courier.post(&destination.url, message)).await.map_err(late)?
}

#[async_trait]
pub(crate) trait Courier: Send + Sync {
    /// One try, with no time limit of its own.
    async fn post(&self, url: &DestinationUrl, message: Draft) -> Result<(), Undelivered>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub(crate) struct Undelivered {
    /// It is stored, logged and shown, so it holds no secret and nothing of the URL but its host.
    pub(crate) error: String,
    /// How long the destination has asked to be left alone.
    pub(crate) retry_after: Option<Duration>,
    /// `None` if there was no reply.
    pub(crate) status: Option<StatusCode>,
}

impl Undelivered {
    pub(crate) fn because(error: impl ToString) -> Self {
        Self { error: error.to_string(), retry_after: None, status: None }
    }

    pub(crate) fn answered(status: StatusCode) -> Self {
        Self { status: Some(status), ..Self::because(format!("answered {}", status.as_u16())) }
    }

    /// The destination does not want this event, now or later.
    pub(super) fn is_final(&self) -> bool {
        self.status == Some(StatusCode::GONE)
    }

    pub(super) fn is_overload(&self) -> bool {
        use StatusCode as S;
        matches!(self.status, Some(S::TOO_MANY_REQUESTS | S::BAD_GATEWAY | S::GATEWAY_TIMEOUT))
    }
}
