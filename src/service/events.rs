//! Finding outgoing events, and noting how far each has got.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::sync::broadcast;

use super::pages::DUE_IDS_PER_PAGE;
use super::{Pages, Service};
use crate::ledger::plan::reminders;
use crate::ledger::{Account, AccountId, EventId, EventType, Position};
use crate::store::{Delivery, DeliveryStatus, Outgoing, Page, StoreError};

pub(crate) const EVENT_LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Fewer than of other items, because each event holds a whole record.
const EVENTS_PER_PAGE: usize = 200;
/// A try is lost only to another write to the same event, and each destination makes two.
const MAX_TRIES_TO_DISPATCH: usize = 32;

/// Which events a list shows. `None` lets all through.
#[derive(Clone, Debug, Default)]
pub(crate) struct EventFilter {
    pub(crate) account: Option<AccountId>,
    pub(crate) kind: Option<EventType>,
    /// At least one of its deliveries has this status.
    pub(crate) delivery: Option<DeliveryStatus>,
}

impl Service {
    pub(crate) async fn event(&self, id: EventId) -> Result<Option<Outgoing>, StoreError> {
        Ok(self.events_by_id(&[id]).await?.pop())
    }

    /// Oldest first, so that those which have waited longest get their turns first.
    async fn events_by_id(&self, ids: &[EventId]) -> Result<Vec<Outgoing>, StoreError> {
        let mut events = self.ask(|store| store.events_by_id(ids)).await?;
        events.sort_by_key(|it| it.event.position());
        Ok(events)
    }

    /// One page, newest first. May lag. `None` if the filter names an account that does not exist.
    pub(crate) async fn events(
        &self,
        filter: &EventFilter,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Option<Page<Outgoing, Position>>, StoreError> {
        let skips_some = filter.kind.is_some() || filter.delivery.is_some();
        let size = if skips_some { EVENTS_PER_PAGE } else { limit };
        let pages = self.events_of(filter.account.clone()).of_size(size).after(after);
        let is_wanted = |it: &Outgoing| {
            filter.kind.is_none_or(|kind| kind == it.event.kind)
                && filter.delivery.is_none_or(|status| it.has_delivery(status))
        };
        let page = pages.filtered_page(limit, is_wanted, |it| it.event.position()).await?;
        match &filter.account {
            Some(account) => self.page_of_account(account, page).await,
            None => Ok(Some(page)),
        }
    }

    /// One page of the events that a destination has refused so far, newest first. May lag.
    pub(crate) async fn failing_events(
        &self,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Outgoing, Position>, StoreError> {
        let is_failing = |it: &Outgoing| it.dispatch.deliveries.iter().any(Delivery::is_failing);
        let pages = self.events_of(None).of_size(EVENTS_PER_PAGE).after(after);
        pages.filtered_page(limit, is_failing, |it| it.event.position()).await
    }

    fn events_of(&self, account: Option<AccountId>) -> Pages<Outgoing, Position> {
        Pages::new(self, move |store, after, size| {
            let account = account.clone();
            Box::pin(async move { store.events(account.as_ref(), after, size).await })
        })
    }

    /// The events that a sender must look at by now, earliest first. May lag.
    pub(crate) fn due_events(&self) -> Pages<EventId, Position> {
        let now = self.clock().now();
        Pages::new(self, move |store, after, size| store.due_events(now, after, size))
            .of_size(DUE_IDS_PER_PAGE)
    }

    /// The ids of the events that this process commits from now on, or of most of them.
    pub(crate) fn new_events(&self) -> broadcast::Receiver<EventId> {
        self.protocol.new_events.subscribe()
    }

    /// Changes an event's dispatch as one step, and returns the event with what `change` gave.
    /// `change` runs again whenever someone else got there first. `None` if there is no such event.
    pub(crate) async fn change_dispatch<T>(
        &self,
        id: EventId,
        change: impl Fn(&mut Outgoing) -> T,
    ) -> Result<Option<(Outgoing, T)>, StoreError> {
        let mut stored = self.events_by_id(&[id]).await?;
        for _ in 0..MAX_TRIES_TO_DISPATCH {
            let (mut done, unsaved) = self.save_changed(stored, &change).await?;
            if unsaved.is_empty() {
                return Ok(done.pop());
            }
            stored = unsaved;
        }
        Err(StoreError::Busy)
    }

    /// One try at that for each of these events that exists. Also gives those that someone else had.
    pub(crate) async fn try_dispatches<T>(
        &self,
        ids: &[EventId],
        change: impl Fn(&mut Outgoing) -> T,
    ) -> Result<(Vec<(Outgoing, T)>, Vec<EventId>), StoreError> {
        let (done, unsaved) = self.save_changed(self.events_by_id(ids).await?, change).await?;
        Ok((done, unsaved.iter().map(|it| it.event.id).collect()))
    }

    /// Gives the events that are done, and those that someone else had, as they are stored now.
    async fn save_changed<T>(
        &self,
        stored: Vec<Outgoing>,
        change: impl Fn(&mut Outgoing) -> T,
    ) -> Result<(Vec<(Outgoing, T)>, Vec<Outgoing>), StoreError> {
        let (mut done, mut changed) = (Vec::new(), Vec::new());
        for before in stored {
            let mut after = before.clone();
            let result = change(&mut after);
            if after == before {
                done.push((after, result));
            } else {
                after.version = before.version.saturating_add(1);
                changed.push((after, result));
            }
        }
        if !changed.is_empty() {
            let events = Vec::from_iter(changed.iter().map(|(after, _)| after));
            let saved = self.write(|store| store.save_dispatches(&events)).await?;
            done.extend(changed.extract_if(.., |(after, _)| saved.contains(&after.event.id)));
        }
        if changed.is_empty() {
            return Ok((done, Vec::new()));
        }
        let ids = Vec::from_iter(changed.iter().map(|(after, _)| after.event.id));
        let mut unsaved = self.events_by_id(&ids).await?;
        // Our own write, met again after a lost reply.
        done.extend(changed.into_iter().filter(|(after, _)| unsaved.contains(after)));
        unsaved.retain(|it| done.iter().all(|(saved, _)| saved.event.id != it.event.id));
        Ok((done, unsaved))
    }

    /// Announces the account's grants whose `remind_at` has come, and counts them.
    pub(crate) async fn remind(&self, account: &AccountId) -> Result<usize, StoreError> {
        let now = self.clock().now();
        let due = self.account(account).await?.and_then(|account| reminders(account, now));
        let mut is_new = BTreeMap::new();
        for event in due.into_iter().flat_map(|commit| commit.events) {
            is_new.insert(event.id, self.event(event.id).await?.is_none());
        }
        let plan = |account: Option<&Account>| {
            let mut commit = reminders(account?.clone(), now)?;
            // If another has fallen due since, they are all left to the next sweep.
            if commit.events.iter().any(|event| !is_new.contains_key(&event.id)) {
                return None;
            }
            commit.events.retain(|event| is_new.get(&event.id) == Some(&true));
            Some(commit)
        };
        let written = self.ask(|_| self.protocol.change_account(account, plan)).await?;
        Ok(written.map_or(0, |commit| commit.events.len()))
    }

    /// Deletes some events that are past their time and have nowhere left to go, and counts them.
    pub(crate) async fn delete_old_events(&self) -> Result<usize, StoreError> {
        let until = self.clock().now().minus(EVENT_LIFETIME);
        self.write(|store| store.delete_old_events(until)).await
    }
}
