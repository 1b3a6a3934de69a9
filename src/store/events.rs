//! Keeping outgoing events, and how far each has got towards its destinations.
//!
//! Only a commit adds an event. Afterwards only its [`Dispatch`] changes.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Page, StoreError};
use crate::clock::Timestamp;
use crate::input::{Invalid, Text, one_of};
use crate::ledger::{AccountId, Event, EventId, Position};

/// An event as it is now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outgoing {
    pub(crate) event: Event,
    pub(crate) dispatch: Dispatch,
    /// Counts the changes to `dispatch`, so that two senders cannot both act on the same state.
    pub(crate) version: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Dispatch {
    /// A sender has chosen its destinations. An event's writer may not know the settings.
    pub(crate) is_routed: bool,
    pub(crate) deliveries: Vec<Delivery>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) resent_at: Option<Timestamp>,
}

/// One event's way to one destination.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Delivery {
    pub(crate) destination: String,
    pub(crate) status: DeliveryStatus,
    /// Every try that has begun.
    pub(crate) attempts: u32,
    /// It holds no NUL, and nothing that the destination wrote.
    pub(crate) last_error: Option<String>,
    /// When it was routed or last resent, and how many tries have failed since.
    pub(crate) since: Timestamp,
    pub(crate) failures: u32,
    /// While it is pending: when it is due. During a try, that is the end of the sender's lease.
    pub(crate) next_try: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(serialize_all = "snake_case", parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

impl Text for DeliveryStatus {}

impl Delivery {
    /// It has been given up, or a try has failed since it was last resent.
    pub(crate) fn is_failing(&self) -> bool {
        match self.status {
            DeliveryStatus::Pending => self.failures > 0,
            DeliveryStatus::Delivered => false,
            DeliveryStatus::Failed => true,
        }
    }
}

impl Outgoing {
    pub(crate) fn new(event: Event) -> Self {
        Self { event, dispatch: Dispatch::default(), version: 0 }
    }

    /// When a sender must next look at it. `None` once it has nowhere left to go.
    pub(crate) fn due_at(&self) -> Option<Timestamp> {
        let Dispatch { is_routed, deliveries, .. } = &self.dispatch;
        let pending = deliveries.iter().filter(|it| it.status == DeliveryStatus::Pending);
        let routing = (!is_routed).then_some(self.event.created_at);
        pending.map(|delivery| delivery.next_try).chain(routing).min()
    }

    /// Since when it has waited for a sender to route it, if it still does.
    pub(crate) fn unrouted_since(&self) -> Option<Timestamp> {
        let Dispatch { is_routed, resent_at, .. } = self.dispatch;
        (!is_routed).then(|| resent_at.unwrap_or(self.event.created_at))
    }

    /// An event that no sender has routed yet counts as pending.
    pub(crate) fn has_delivery(&self, status: DeliveryStatus) -> bool {
        let Dispatch { is_routed, deliveries, .. } = &self.dispatch;
        (!is_routed && status == DeliveryStatus::Pending)
            || deliveries.iter().any(|delivery| delivery.status == status)
    }
}

#[async_trait]
pub(crate) trait Events {
    /// A consistent read of those that exist, in any order.
    async fn events_by_id(&self, ids: &[EventId]) -> Result<Vec<Outgoing>, StoreError>;

    /// Writes each dispatch and version where the stored version is one less, and says where it did.
    async fn save_dispatches(&self, events: &[&Outgoing]) -> Result<Vec<EventId>, StoreError>;

    /// The events of one account or of all, newest first. May lag.
    async fn events(
        &self,
        account: Option<&AccountId>,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Outgoing, Position>, StoreError>;

    /// Events that a sender must look at by `now`, earliest first. May lag.
    async fn due_events(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<EventId, Position>, StoreError>;

    /// Deletes some of the oldest events that were made by `until` and have nowhere left to go,
    /// and counts them.
    async fn delete_old_events(&self, until: Timestamp) -> Result<usize, StoreError>;
}
