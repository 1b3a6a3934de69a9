//! Finds records by whatever an operator has at hand.

use std::collections::BTreeSet;

use super::concurrently;
use super::labels::{Labelled, Labels};
use crate::inbox::lookup::records_under;
use crate::ledger::{Grant, Key, ProviderId, Record, RecordId};
use crate::service::{KeyLookup, Service};
use crate::store::StoreError;

const RECORDS_PER_READ: usize = 100;

#[derive(Debug)]
pub(crate) struct Family {
    pub(crate) record: Record,
    pub(crate) parent: Option<Record>,
    /// Oldest first. The newest may be missing for a moment.
    pub(crate) children: Vec<Record>,
    /// Of a transfer or its refund, in the order that it lists them.
    pub(crate) legs: Vec<Record>,
    pub(crate) grants: Vec<Labelled>,
    /// For a deposit that made a grant: that grant as it is now, which may be empty.
    pub(crate) grant: Option<Grant>,
}

#[derive(Debug, Default)]
pub(crate) struct Matches {
    /// Oldest first. Two key spaces can hold the same key, and a provider's id can have several.
    pub(crate) families: Vec<Family>,
    /// A request has claimed one of the keys and stored no outcome, so a record may yet appear.
    pub(crate) in_progress: bool,
}

pub(crate) async fn find(
    service: &Service,
    id: Option<RecordId>,
    keys: &[Key],
) -> Result<Matches, StoreError> {
    let ids: BTreeSet<_> = keys.iter().map(Key::record_id).chain(id).collect();
    let ids = Vec::from_iter(ids);
    let mut found = Matches::default();
    for lookup in concurrently::each(&ids, |&id| service.look_up_key(id)).await? {
        match lookup {
            KeyLookup::Recorded(record) => found.families.push(family_of(service, *record).await?),
            KeyLookup::Claimed { .. } => found.in_progress = true,
            KeyLookup::Unused => {}
        }
    }
    found.families.sort_by_key(|family| family.record.entry.position());
    Ok(found)
}

/// The keys of the records that a provider's id finds. Not all of them are made from the id.
pub(crate) async fn keys_of_provider_id(
    service: &Service,
    id: &ProviderId,
) -> Result<Vec<Key>, StoreError> {
    let (mut keys, mut after) = (Vec::new(), None);
    loop {
        let page = records_under(service, id, after, RECORDS_PER_READ).await?;
        keys.extend(page.items.into_iter().filter_map(|record| record.entry.key));
        after = page.next;
        if after.is_none() {
            return Ok(keys);
        }
    }
}

async fn family_of(service: &Service, record: Record) -> Result<Family, StoreError> {
    let children = service.children(record.entry.id).collect().await?;
    family_with(service, record, children).await
}

/// For a caller that reads the children itself, a page at a time.
pub(crate) async fn family_with(
    service: &Service,
    record: Record,
    children: Vec<Record>,
) -> Result<Family, StoreError> {
    let parent = match record.entry.parent {
        Some(id) => service.record(id).await?,
        None => None,
    };
    let grants = Labels::new(service).of(&record.entry).await?;
    let grant = grant_now(service, &record).await?;
    let legs = legs_of(service, &record).await?;
    Ok(Family { record, parent, children, legs, grants, grant })
}

async fn legs_of(service: &Service, whole: &Record) -> Result<Vec<Record>, StoreError> {
    let ids = Vec::from_iter(whole.entry.legs().into_iter().map(|(id, _)| id));
    let legs = concurrently::each(&ids, |&id| service.record(id)).await?;
    Ok(legs.into_iter().flatten().collect())
}

async fn grant_now(service: &Service, deposit: &Record) -> Result<Option<Grant>, StoreError> {
    let (Some(empty), Some(moved)) = (Grant::made_by(deposit), &deposit.entry.movement) else {
        return Ok(None);
    };
    let account = service.account(&moved.account).await?;
    let listed = account.and_then(|account| account.grants.find(empty.id).cloned());
    Ok(Some(listed.unwrap_or(empty)))
}
