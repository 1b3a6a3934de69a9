//! Looking for records and accounts by what a person knows of them.
//!
//! A store narrows a list as far as its indexes allow. What matches is decided here, for all stores alike.

use std::str::FromStr;

use strum::VariantArray;

use super::{Pages, Service, listed_kinds};
use crate::input::{Invalid, refuse_nul};
use crate::ledger::{
    Account, AccountId, Entry, Kind, Note, Position, Record, RecordId, Reference, Status,
};
use crate::store::{Direction, History, Page, StoreError};

/// A filter may drop most of what is read, so it reads this many items whatever the limit.
const ITEMS_PER_FILTERED_READ: usize = 200;

/// Text that is looked for in any letter case.
#[derive(Clone, Debug)]
pub(crate) struct SearchText {
    upper_case: String,
}

impl FromStr for SearchText {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        if !(1..=Self::MAX_CHARS).contains(&text.chars().count()) {
            return Err(Invalid::new(format!("must be 1 to {} characters long", Self::MAX_CHARS)));
        }
        // Lower case would not do: a Greek sigma has two, depending on its place in a word.
        refuse_nul(text).map(|()| Self { upper_case: text.to_uppercase() })
    }
}

impl SearchText {
    pub(crate) const MAX_CHARS: usize = Note::MAX_TEXT_CHARS;

    fn is_in(&self, entry: &Entry) -> bool {
        let key = entry.key.as_ref().map(|key| key.name.as_str());
        let reference = entry.details.reference.as_ref().map(Reference::as_str);
        let texts = [key, reference, entry.description.as_deref()].into_iter().flatten();
        let mut texts = texts.chain(entry.metadata.pairs().map(|(_, value)| value));
        texts.any(|text| text.to_uppercase().contains(&self.upper_case))
    }
}

/// Some of an account's records. A filter that is `None` lets every record through.
#[derive(Debug)]
pub(crate) struct Search {
    pub(crate) history: History,
    pub(crate) kinds: Option<Vec<Kind>>,
    pub(crate) statuses: Option<Vec<Status>>,
    /// In its key, reference, description or a value of its metadata.
    pub(crate) text: Option<SearchText>,
}

impl Search {
    /// All its records, newest first.
    pub(crate) fn of(account: &AccountId) -> Self {
        let history = History::whole(account.clone(), Direction::NewestFirst);
        Self { history, kinds: None, statuses: None, text: None }
    }

    fn is_filtered(&self) -> bool {
        self.kinds.is_some() || self.statuses.is_some() || self.text.is_some()
    }

    fn wants(&self, (kind, status): (Kind, Status)) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
            && self.statuses.as_ref().is_none_or(|statuses| statuses.contains(&status))
    }

    fn matches(&self, Record { entry, progress }: &Record) -> bool {
        self.wants((entry.kind, progress.status))
            && self.text.as_ref().is_none_or(|text| text.is_in(entry))
    }
}

impl Service {
    /// One page of the records that match. `None` if there is no such account.
    pub(crate) async fn search(
        &self,
        search: &Search,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Option<Page<Record, Position>>, StoreError> {
        let pairs =
            listed_kinds().flat_map(|kind| Status::VARIANTS.iter().map(move |it| (kind, *it)));
        let wanted = Vec::from_iter(pairs.filter(|pair| search.wants(*pair)));
        let history = search.history.clone();
        let pages = Pages::new(self, move |store, after, size| {
            let (wanted, history) = (wanted.clone(), history.clone());
            Box::pin(async move { store.history_narrowed_to(&wanted, &history, after, size).await })
        });
        let size = if search.is_filtered() { ITEMS_PER_FILTERED_READ.max(limit) } else { limit };
        // Reading one record more than is needed shows whether another page follows.
        let pages = pages.after(after).of_size(size.saturating_add(1));
        let matches = |record: &Record| search.matches(record);
        let page = pages.filtered_page(limit, matches, |record| record.entry.position()).await?;
        self.page_of_account(&search.history.account, page).await
    }

    /// One page of the records of any account that have this text, in no order. No index helps it.
    pub(crate) async fn search_everywhere(
        &self,
        text: &SearchText,
        after: Option<RecordId>,
        limit: usize,
    ) -> Result<Page<Record, RecordId>, StoreError> {
        let matches = |record: &Record| text.is_in(&record.entry);
        self.records().after(after).filtered_page(limit, matches, |record| record.entry.id).await
    }

    /// One page, oldest first. May lag.
    pub(crate) async fn records_of_reference(
        &self,
        reference: &Reference,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Page<Record, Position>, StoreError> {
        self.ask(|store| store.records_of_reference(reference, after, limit)).await
    }

    /// One page of the accounts whose ids start with this, in any letter case and in no promised order.
    pub(crate) async fn accounts_starting_with(
        &self,
        prefix: &str,
        after: Option<AccountId>,
        limit: usize,
    ) -> Result<Page<Account, AccountId>, StoreError> {
        // The start of an id is an id too.
        let Ok(id) = prefix.parse::<AccountId>() else {
            return Ok(Page::empty());
        };
        let pages = Pages::new(self, move |store, after: Option<AccountId>, size| {
            let prefix = id.clone();
            Box::pin(async move { store.accounts_narrowed_to(&prefix, after.as_ref(), size).await })
        });
        let matches = |account: &Account| {
            let start = account.id.as_str().get(..prefix.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        let pages = pages.after(after).of_size(ITEMS_PER_FILTERED_READ.max(limit));
        pages.filtered_page(limit, matches, |account| account.id.clone()).await
    }
}
