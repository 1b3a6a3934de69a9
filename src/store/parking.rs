//! Keeping verified provider events that cannot be applied yet.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Page, StoreError};
use crate::clock::Timestamp;
use crate::ledger::{AccountId, ParkedId, Position};

/// No text here holds a NUL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Parked {
    pub(crate) id: ParkedId,
    /// The name of the webhook source.
    pub(crate) source: String,
    /// Why the last try failed.
    pub(crate) reason: String,
    /// The account that it would change, which need not exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) account: Option<AccountId>,
    /// What the inbox needs for another try, as JSON that no store looks into.
    pub(crate) event: String,
    /// The start of the delivery's body, for an operator to read.
    pub(crate) body: String,
    pub(crate) parked_at: Timestamp,
    pub(crate) next_try: Timestamp,
    /// How often the row has been written again.
    pub(crate) tries: u32,
}

#[async_trait]
pub(crate) trait Parking {
    /// Stores the event, unless its id is parked already. Says whether it was new.
    async fn park(&self, parked: &Parked) -> Result<bool, StoreError>;

    /// Writes all that a try can change, unless the event has left meanwhile.
    async fn repark(&self, parked: &Parked) -> Result<(), StoreError>;

    /// Deletes the event, if it is there.
    async fn unpark(&self, id: ParkedId) -> Result<(), StoreError>;

    /// A consistent read.
    async fn parked(&self, id: ParkedId) -> Result<Option<Parked>, StoreError>;

    /// Every parked event, in the store's own order. Consistent, but no snapshot.
    async fn all_parked(
        &self,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<Parked, ParkedId>, StoreError>;

    /// The events with this `account`, by id. May lag.
    async fn parked_on(
        &self,
        account: &AccountId,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<ParkedId, ParkedId>, StoreError>;

    /// Events whose next try is due by `now`, earliest first. May lag.
    async fn due_parked(
        &self,
        now: Timestamp,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<ParkedId, Position>, StoreError>;
}
