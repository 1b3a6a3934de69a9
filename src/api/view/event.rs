//! Outgoing events, as a destination gets them and as the API lists them.

use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{GrantView, ReachedLimitView, RecordView};
use crate::ledger::{AccountId, Currency, Event, EventId, EventType, Minor, Record};
use crate::store::{Delivery, DeliveryStatus, Outgoing};

/// What is posted to a destination, signed as Standard Webhooks.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct EventBody {
    #[serde(rename = "type")]
    kind: EventType,
    /// When it happened.
    #[schema(format = DateTime)]
    timestamp: String,
    #[schema(inline)]
    data: EventData,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct EventData {
    account: AccountId,
    #[schema(value_type = Currency)]
    currency: String,
    /// On `balance.*`: the balance just after `payment`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    balance: Option<i64>,
    /// On `top_up.due`: what was available just after `payment`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    available: Option<i64>,
    /// On `balance.*` and `top_up.due`: the threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    low_balance: Option<Minor>,
    /// On `balance.*`: it rises with each record on the account, so the highest is the latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    sequence: Option<u64>,
    /// The record that caused it, as first written. On all but `grant.expiring`. On `top_up.due` it may
    /// be a decline, and on `limit.reached` it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    payment: Option<RecordView>,
    /// On `grant.expiring`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    grant: Option<GrantView>,
    /// On `limit.reached`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    limit: Option<ReachedLimitView>,
}

impl EventBody {
    pub(crate) fn bytes_of(event: &Event) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(&Self::from(event.clone()))
    }
}

impl From<Event> for EventBody {
    fn from(event: Event) -> Self {
        let payment = event.record.map(|entry| RecordView::from(Record::from(*entry)));
        let data = EventData {
            account: event.account,
            currency: event.currency.to_string(),
            balance: event.crossing.map(|crossing| crossing.balance),
            available: event.shortfall.map(|shortfall| shortfall.available),
            low_balance: event
                .crossing
                .map(|it| it.low_balance)
                .or(event.shortfall.map(|it| it.low_balance)),
            sequence: event.crossing.map(|crossing| crossing.sequence),
            limit: payment.as_ref().and_then(|payment| payment.limit.clone()),
            payment,
            grant: event.grant.as_ref().map(GrantView::from),
        };
        Self { kind: event.kind, timestamp: event.created_at.to_string(), data }
    }
}

/// An event's body, with its id and how far it has got.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Event)]
pub(crate) struct EventView {
    #[serde(flatten)]
    body: EventBody,
    #[serde(flatten)]
    progress: EventProgress,
}

/// What the API adds to an event's body.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct EventProgress {
    id: EventId,
    /// One for each destination. Empty until a sender has chosen those, and if there are none.
    deliveries: Vec<DeliveryView>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Delivery)]
pub(crate) struct DeliveryView {
    /// Its name in the settings.
    destination: String,
    status: DeliveryStatus,
    attempts: u32,
    /// Why the last try failed. Null once one has succeeded.
    #[schema(required)]
    last_error: Option<String>,
}

impl From<Outgoing> for EventView {
    fn from(Outgoing { event, dispatch, .. }: Outgoing) -> Self {
        let view = |Delivery { destination, status, attempts, last_error, .. }| DeliveryView {
            destination,
            status,
            attempts,
            last_error,
        };
        let deliveries = dispatch.deliveries.into_iter().map(view).collect();
        Self { progress: EventProgress { id: event.id, deliveries }, body: event.into() }
    }
}

/// A page of events. Only a null `next_cursor` ends the list.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct EventList {
    #[schema(value_type = Vec<EventView>)]
    pub(crate) data: Vec<Box<RawValue>>,
    #[schema(required)]
    pub(crate) next_cursor: Option<String>,
}

/// The event is due to be sent again. Seeing what it says needs the permission `read`.
#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Resent {
    pub(crate) id: EventId,
}
