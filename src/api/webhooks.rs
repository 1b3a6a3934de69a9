//! The route that providers deliver to.

use axum::Extension;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde::Serialize;

use super::arrival::Arrival;
use super::body::read_body;
use super::connection_standing::ConnectionStanding;
use super::problem::{Code, Problem};
use super::reply;
use super::trail::Trail;
use crate::inbox::{Inbox, Receipt, Settlement, Unsettled, why_nothing_moved};
use crate::ledger::operations::is_dismissal;
use crate::ledger::{ParkedId, RecordId, Status};
use crate::providers::Delivery;
use crate::telemetry::Metric;

pub(super) const MAX_BODY_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display)]
#[derive(serde_with::SerializeDisplay)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Handling {
    Applied,
    Duplicate,
    Declined,
    Parked,
    Ignored,
    Dismissed,
}

/// What became of an event. After any of these, its sender need not deliver it again.
#[derive(Debug, Serialize, utoipa::ToSchema)]
pub(super) struct WebhookResult {
    /// `applied`, `duplicate`, `declined`, `parked` or `ignored`; and for an operator, `dismissed`.
    #[schema(value_type = String, example = "applied")]
    result: Handling,
    /// The record that settles the event. One that has moved no money may have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    payment: Option<RecordId>,
    /// Its id among the parked events.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    parked: Option<ParkedId>,
    /// Why no money moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub(super) async fn receive(
    Extension(Arrival { request_id, service, settings, unverified, .. }): Extension<Arrival>,
    name: Result<Path<String>, PathRejection>,
    request: Request,
) -> Result<Response, Problem> {
    let found = name.ok().and_then(|Path(name)| settings.sources.get_key_value(&name));
    let (name, source) = found.ok_or_else(|| {
        Problem::new(
            Code::NotFound,
            "No webhook source has this name. Check the URL against the settings.",
        )
    })?;
    let (parts, body) = request.into_parts();
    let body = read_body(unverified.counting(body), MAX_BODY_BYTES, service.budget()).await?;

    let delivery = Delivery { headers: &parts.headers, body: &body, now: service.clock().now() };
    let readings = source.open(&delivery).map_err(|why| {
        service.metrics().count(Metric::SignatureFailures);
        let detail = "The signature is missing, wrong or too old. Check this source's secret.";
        Problem::new(Code::InvalidSignature, detail).because(&why)
    })?;
    ConnectionStanding::vouch_for(&parts.extensions);

    let inbox = Inbox::new(&service, name, &request_id);
    let mut replies = Vec::new();
    for reading in readings {
        replies.push(WebhookResult::from(inbox.receive(reading).await?));
    }
    let mut response = match (source.acknowledgement(), replies.as_slice()) {
        (Some(text), _) => text.into_response(),
        (None, [only]) => reply::json(StatusCode::OK, only),
        (None, several) => reply::json(StatusCode::OK, &several),
    };
    let trail = Trail::of(&mut response);
    trail.payment = replies.iter().find_map(|reply| reply.payment);
    trail.note = Some(replies.iter().map(WebhookResult::summary).collect::<Vec<_>>().join("; "));
    Ok(response)
}

impl WebhookResult {
    /// An operator's dismissal may find that something else has settled the event.
    pub(super) fn of_dismissal(settlement: Settlement) -> Self {
        let is_dismissed = settlement.record.as_ref().is_some_and(is_dismissal);
        let result = if is_dismissed { Handling::Dismissed } else { Handling::Duplicate };
        Self { result, ..Self::settled(settlement) }
    }

    pub(super) fn into_reply(self) -> Response {
        let mut response = reply::json(StatusCode::OK, &self);
        let trail = Trail::of(&mut response);
        (trail.payment, trail.note) = (self.payment, Some(self.summary()));
        response
    }

    fn summary(&self) -> String {
        let id = self.parked.map(|id| format!(" as {id}")).unwrap_or_default();
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{}{id}{reason}", self.result)
    }

    fn settled(Settlement { record, is_new, .. }: Settlement) -> Self {
        let result = match record.as_ref().map(|record| record.status) {
            Some(Status::Declined) => Handling::Declined,
            _ if is_new => Handling::Applied,
            _ => Handling::Duplicate,
        };
        let reason =
            record.as_ref().map_or(Some("it moves no money".to_owned()), why_nothing_moved);
        Self { result, payment: record.map(|record| record.id), parked: None, reason }
    }
}

impl From<Receipt> for WebhookResult {
    fn from(receipt: Receipt) -> Self {
        let (result, parked, reason) = match receipt {
            Receipt::Settled(settlement) => return Self::settled(*settlement),
            Receipt::Parked { id, reason } => (Handling::Parked, Some(id), reason),
            Receipt::Ignored(reason) => (Handling::Ignored, None, reason),
        };
        Self { result, payment: None, parked, reason: Some(reason) }
    }
}

impl From<Unsettled> for Problem {
    fn from(unsettled: Unsettled) -> Self {
        match unsettled {
            Unsettled::InProgress => Self::in_progress(),
            Unsettled::Store(error) => error.into(),
        }
    }
}
