//! Reading records, and noting a tax that was learned late.

use std::collections::HashMap;
use std::hash::Hash;

use strum::VariantArray;

use super::pages::DUE_IDS_PER_PAGE;
use super::{Pages, Service};
use crate::clock::Timestamp;
use crate::ledger::plan::{Change, Commit};
use crate::ledger::{
    Account, AccountId, Entry, Kind, LateTax, Minor, Position, ProviderId, Record, RecordId,
    RowKey, Versioned,
};
use crate::store::{History, Page, StoreError};

/// Whether users see this as a record. An amendment moves no money, so they see it only among its
/// account's changes.
pub(crate) fn is_listed(record: &Record) -> bool {
    listed_kinds().any(|kind| kind == record.entry.kind)
}

pub(crate) fn listed_kinds() -> impl Iterator<Item = Kind> {
    Kind::VARIANTS.iter().copied().filter(|kind| *kind != Kind::Amendment)
}

/// Fewer records than this are read together with those of other lists.
const SHORT_LIST: usize = 20;

/// Sorts the first records of several lists into those lists, and keeps the ones that are complete.
fn short_lists<Id: Eq + Hash>(
    ids: Vec<Id>,
    first: Option<Vec<Record>>,
    id_of: impl Fn(&Entry) -> Option<Id>,
) -> HashMap<Id, Vec<Record>> {
    let Some(mut records) = first else { return HashMap::new() };
    records.sort_by_cached_key(|record| record.entry.position());
    let mut lists = HashMap::<_, _>::from_iter(ids.into_iter().map(|id| (id, Vec::new())));
    for record in records {
        if let Some(list) = id_of(&record.entry).and_then(|id| lists.get_mut(&id)) {
            list.push(record);
        }
    }
    lists.retain(|_, list| list.len() < SHORT_LIST);
    lists
}

impl Service {
    /// Says whether it was written, which it is only if the deposit is still as it was read.
    pub(crate) async fn note_late_tax(
        &self,
        deposit: &Record,
        amount: Minor,
    ) -> Result<bool, StoreError> {
        let write = || async {
            // A report waits only so long for what is dated in its period, so each try has its own time.
            let learned_at = self.clock().now().max(deposit.entry.created_at.plus(Timestamp::TICK));
            let mut taxed = deposit.clone();
            taxed.progress.details.late_tax = Some(LateTax { amount, learned_at });
            taxed.progress.version = taxed.progress.version.saturating_add(1);
            let change = Change::writing(Some(deposit.clone().into()), taxed.into(), learned_at);
            let commit = Commit { changes: vec![change], ..Commit::default() };
            self.protocol.write_if_unchanged(&commit).await
        };
        self.protocol.retrying(self.budget(), write).await
    }

    /// A record of any kind, even an amendment's.
    pub(crate) async fn record(&self, id: RecordId) -> Result<Option<Record>, StoreError> {
        Ok(self.some_records(&[id]).await?.pop())
    }

    /// Those that exist, in any order.
    pub(crate) async fn some_records(&self, ids: &[RecordId]) -> Result<Vec<Record>, StoreError> {
        let rows = self.read(ids.iter().copied().map(RowKey::Record)).await?;
        Ok(rows.found().filter_map(Versioned::record).cloned().collect())
    }

    /// Holds every record that was committed before its first page was asked for, in no order.
    /// Amendments are left out.
    pub(crate) fn records(&self) -> Pages<Record, RecordId> {
        Pages::new(self, |store, after, size| {
            Box::pin(async move {
                let mut page = store.all_records(after, size).await?;
                page.items.retain(is_listed);
                Ok(page)
            })
        })
    }

    /// As [`Self::records`], with nothing left out.
    pub(crate) fn records_and_amendments(&self) -> Pages<Record, RecordId> {
        Pages::new(self, |store, after, size| store.all_records(after, size))
    }

    /// One account's records. May lag.
    pub(crate) fn history(&self, history: History) -> Pages<Record, Position> {
        Pages::new(self, move |store, after, size| {
            let history = history.clone();
            Box::pin(async move { store.history(&history, after, size).await })
        })
    }

    /// The whole histories of those accounts that have few records, oldest first, if one call can give them.
    pub(crate) async fn short_histories(
        &self,
        accounts: &[&Account],
    ) -> Result<HashMap<AccountId, Vec<Record>>, StoreError> {
        let few = accounts.iter().filter(|account| account.posted < SHORT_LIST as u64);
        let ids = Vec::from_iter(few.map(|account| account.id.clone()));
        let records = self.ask(|store| store.first_records(&ids, SHORT_LIST)).await?;
        Ok(short_lists(ids, records, |entry| Some(entry.movement.as_ref()?.account.clone())))
    }

    /// The same for the children of these records.
    pub(crate) async fn few_children(
        &self,
        parents: Vec<RecordId>,
    ) -> Result<HashMap<RecordId, Vec<Record>>, StoreError> {
        if parents.is_empty() {
            return Ok(HashMap::new());
        }
        let records = self.ask(|store| store.first_children(&parents, SHORT_LIST)).await?;
        Ok(short_lists(parents, records, |entry| entry.parent))
    }

    /// The records whose parent this is, oldest first. May lag.
    pub(crate) fn children(&self, parent: RecordId) -> Pages<Record, Position> {
        Pages::new(self, move |store, after, size| store.children(parent, after, size))
    }

    /// One page of the same. `None` if there is no such record.
    pub(crate) async fn page_of_children(
        &self,
        parent: RecordId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Option<Page<Record, Position>>, StoreError> {
        let page = self.children(parent).after(after).page(limit).await?;
        let exists =
            !page.items.is_empty() || self.record(parent).await?.is_some_and(|it| is_listed(&it));
        Ok(exists.then_some(page))
    }

    /// One page of the records that name a provider's id, oldest first. May lag.
    pub(crate) async fn records_naming(
        &self,
        id: &ProviderId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.ask(|store| store.records_of_provider_id(id, after, limit)).await
    }

    /// The open holds that have expired by now, earliest first. May lag, and so offer closed ones.
    pub(crate) fn due_holds(&self) -> Pages<RecordId, Position> {
        let now = self.clock().now();
        Pages::new(self, move |store, after, size| store.due_holds(now, after, size))
            .of_size(DUE_IDS_PER_PAGE)
    }
}
