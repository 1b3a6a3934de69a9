//! Keeping the provider events that cannot be applied yet.

use super::pages::DUE_IDS_PER_PAGE;
use super::{Pages, Service};
use crate::ledger::{AccountId, ParkedId, Position};
use crate::store::{Page, Parked, StoreError};

/// Fewer than of other items, because a parked event holds up to about 100 KB.
const EVENTS_PER_PAGE: usize = 100;

impl Service {
    /// Stores the event unless its id is parked already, and says whether it was new.
    pub(crate) async fn park(&self, event: &Parked) -> Result<bool, StoreError> {
        self.write(|store| store.park(event)).await
    }

    /// Writes a changed event, unless it has been unparked meanwhile.
    pub(crate) async fn repark(&self, mut event: Parked) -> Result<(), StoreError> {
        event.tries = event.tries.saturating_add(1);
        self.write(|store| store.repark(&event)).await
    }

    pub(crate) async fn unpark(&self, id: ParkedId) -> Result<(), StoreError> {
        self.write(|store| store.unpark(id)).await
    }

    pub(crate) async fn parked_event(&self, id: ParkedId) -> Result<Option<Parked>, StoreError> {
        self.ask(|store| store.parked(id)).await
    }

    /// Every parked event, in the store's own order.
    pub(crate) fn parked_events(&self) -> Pages<Parked, ParkedId> {
        Pages::new(self, |store, after, size| store.all_parked(after, size))
            .of_size(EVENTS_PER_PAGE)
    }

    /// One page of the events that would change an account. May lag.
    pub(crate) async fn parked_on(
        &self,
        account: &AccountId,
        after: Option<ParkedId>,
        limit: usize,
    ) -> Result<Page<ParkedId, ParkedId>, StoreError> {
        self.ask(|store| store.parked_on(account, after, limit)).await
    }

    /// The parked events whose next try is due now, earliest first. May lag.
    pub(crate) fn due_parked_events(&self) -> Pages<ParkedId, Position> {
        let now = self.clock().now();
        Pages::new(self, move |store, after, size| store.due_parked(now, after, size))
            .of_size(DUE_IDS_PER_PAGE)
    }
}
