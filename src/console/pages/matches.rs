//! Finding what matches the text in the search box, by the cheapest means first.
//!
//! ```text
//! whole ids, keys and references ─► else the starts of accounts' ids ─► else the text of every record
//!   └─ a key or a reference ─► the text of its account's other records
//!   └─ a number, or a word of a sentence ─► a glance at the text of every record
//! ```

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use crate::console::calendar::Day;
use crate::console::lists::ROWS_PER_PAGE;
use crate::console::parked_money::{self, ParkedPayment};
use crate::console::parts::{Link, Notice, Tone};
use crate::console::paths;
use crate::console::visit::Visit;
use crate::inbox::listing::{self, ParkedFilter};
use crate::inbox::lookup::{records_under, result_of};
use crate::ledger::{Account, AccountId, KeySpace, Permission, Record};
use crate::service::{KeyLookup, Search, SearchText, Service};
use crate::store::{Outgoing, Page, StoreError};

/// Of those that a key or a reference has led to.
const MOST_ACCOUNTS_SEARCHED: usize = 3;
const MOST_WORDS_TRIED: usize = 4;

#[derive(Default)]
pub(super) struct Matches {
    pub(super) accounts: Vec<Account>,
    pub(super) records: Vec<Record>,
    pub(super) parked: Vec<ParkedPayment>,
    pub(super) events: Vec<Outgoing>,
    /// The accounts of the records that have the text as their key or reference.
    named_on: BTreeSet<AccountId>,
    /// Something has only a part in common with the text, so a person should choose.
    is_loose: bool,
    /// Why more might match.
    pub(super) doubts: Vec<Notice>,
}

/// Also gives the part of `typed` that has matched, or that was looked for in vain.
pub(super) async fn find<'t>(
    visit: &Visit,
    typed: &'t str,
) -> Result<(Matches, &'t str), StoreError> {
    let mut found = Matches::default();
    let (phrase, words) = (bare(typed), words_like_ids(typed));
    let whole = found.add_whole_text(visit, typed).await?;
    let exact = match whole {
        Some(text) => Some(text),
        None => found.add_words(visit, &words).await?,
    };
    let mut text = exact.unwrap_or(if phrase.is_empty() { typed } else { phrase });
    if visit.may(Permission::Read) {
        found.add_loose_matches(visit, text).await?;
        // An order's number can be another customer's key, and a word of a sentence can be anything.
        let is_ambiguous = whole.is_none_or(|it| bare(it).bytes().all(|it| it.is_ascii_digit()));
        if exact.is_some() && is_ambiguous {
            found.add_mentions(&visit.service.glancing(), &[phrase, text]).await?;
        } else if found.is_empty() {
            let texts = Vec::from_iter(std::iter::once(text).chain(words));
            text = found.add_mentions(&visit.service, &texts).await?.unwrap_or(text);
        }
    }
    found.records.sort_by_key(|record| record.entry.position());
    found.records.dedup_by_key(|record| record.entry.id);
    found.accounts.dedup_by(|one, other| one.id == other.id);
    Ok((found, text))
}

/// Without what a sentence puts around an id.
fn bare(text: &str) -> &str {
    text.trim_matches(|it: char| !it.is_alphanumeric())
}

/// The words of a sentence that may be ids, which dates and sums are not. A `#` may be part of one.
fn words_like_ids(typed: &str) -> Vec<&str> {
    let is_like_an_id = |word: &&str| {
        let is_date_or_sum = word.parse::<Day>().is_ok()
            || word.contains(['.', ',', '/', ':']) && !word.contains(char::is_alphabetic);
        word.len() >= 4
            && word.contains(|it: char| it.is_ascii_digit() || "_@|-".contains(it))
            && !is_date_or_sum
    };
    let words = typed.split_whitespace().flat_map(|word| {
        let numbered = word.trim_end_matches(|it: char| !it.is_alphanumeric());
        Some(numbered).filter(|it| it.starts_with('#')).into_iter().chain([bare(word)])
    });
    words
        .filter(|word| *word != bare(typed) && *word != typed)
        .filter(is_like_an_id)
        .take(MOST_WORDS_TRIED)
        .collect()
}

pub(super) fn in_every_record(text: &str) -> Link {
    Link::new("Look in every record", paths::with_query(paths::RECORDS, [("search", text)]))
}

impl Matches {
    /// The page of the one match, unless there may be others or a person should choose.
    pub(super) fn only_address(&self) -> Option<String> {
        let [only] = <[String; 1]>::try_from(self.addresses()).ok()?;
        (self.doubts.is_empty() && !self.is_loose).then_some(only)
    }

    fn is_empty(&self) -> bool {
        self.addresses().is_empty()
    }

    fn addresses(&self) -> Vec<String> {
        let accounts = self.accounts.iter().map(|account| paths::account(&account.id));
        let records = self.records.iter().map(|record| paths::record(record.entry.id));
        let parked = self.parked.iter().map(|payment| paths::parked(payment.lead.row.id));
        let events = self.events.iter().map(|outgoing| paths::event(outgoing.event.id));
        accounts.chain(records).chain(parked).chain(events).collect()
    }

    /// Notes that a search was cut short. `rest` leads to where it goes on.
    fn doubt(&mut self, title: &str, rest: Link) {
        let text = "There are too many to look through at once.";
        self.doubts.push(Notice::new(Tone::Warning, title, text).with_links([rest]));
    }

    /// Tries the text as it was typed, and then [`bare`]. Gives the one that has matched.
    async fn add_whole_text<'t>(
        &mut self,
        visit: &Visit,
        typed: &'t str,
    ) -> Result<Option<&'t str>, StoreError> {
        if self.add_exact(visit, typed).await? {
            return Ok(Some(typed));
        }
        let phrase = bare(typed);
        let is_worth_trying = phrase != typed && !phrase.is_empty();
        Ok((is_worth_trying && self.add_exact(visit, phrase).await?).then_some(phrase))
    }

    /// Tries every word, and gives the first that has matched.
    async fn add_words<'t>(
        &mut self,
        visit: &Visit,
        words: &[&'t str],
    ) -> Result<Option<&'t str>, StoreError> {
        let mut first = None;
        for &word in words {
            if self.add_exact(visit, word).await? {
                first.get_or_insert(word);
            }
        }
        Ok(first)
    }

    /// Says whether anything has just this text as its id, key or reference.
    async fn add_exact(&mut self, visit: &Visit, text: &str) -> Result<bool, StoreError> {
        let before = self.addresses();
        // Parked events come first. One that is posted between the two searches is then found in the
        // ledger, where the other order would miss it in both.
        if visit.may(Permission::Operate) {
            self.add_parked(visit, text).await?;
        }
        if visit.may(Permission::Read) {
            self.add_from_ledger(visit, text).await?;
        }
        Ok(self.addresses() != before)
    }

    async fn add_parked(&mut self, visit: &Visit, text: &str) -> Result<(), StoreError> {
        if let Ok(id) = text.parse() {
            self.parked.extend(listing::find(&visit.service, id).await?.map(ParkedPayment::from));
        }
        let nothing = ParkedFilter::default;
        let filters = [
            text.parse().map(|id| ("account", ParkedFilter { account: Some(id), ..nothing() })),
            text.parse().map(|id| ("id", ParkedFilter { provider_id: Some(id), ..nothing() })),
        ];
        let filters: Vec<_> = filters.into_iter().flatten().collect();
        let look = |filter| parked_money::matching(visit, filter, None, ROWS_PER_PAGE);
        let pages = try_join_all(filters.iter().map(|(_, filter)| look(filter))).await?;
        for ((name, _), page) in filters.iter().zip(pages) {
            if page.next.is_some() {
                let all = paths::with_query(paths::PARKED, [(*name, text)]);
                self.doubt("More parked events may match", Link::new("See them all", all));
            }
            self.parked.extend(page.items);
        }
        Ok(())
    }

    async fn add_from_ledger(&mut self, visit: &Visit, text: &str) -> Result<(), StoreError> {
        let service = &visit.service;
        if let Ok(id) = text.parse() {
            self.accounts.extend(service.account(&id).await?);
        }
        // The account's own page warns of its parked events, so they are not listed here too.
        if let Some(account) = self.accounts.first() {
            self.parked.retain(|it| it.lead.row.account.as_ref() != Some(&account.id));
        }
        if let Ok(id) = text.parse() {
            self.events.extend(service.event(id).await?);
        }
        if let Ok(id) = text.parse() {
            self.records.extend(result_of(service, id).await?);
        }
        if let Ok(id) = text.parse() {
            self.records.extend(records_under(service, &id, None, ROWS_PER_PAGE).await?.items);
        }
        if let Ok(reference) = text.parse() {
            let Page { items, next } =
                service.records_of_reference(&reference, None, ROWS_PER_PAGE).await?;
            if next.is_some() {
                self.doubt("More records have this reference", in_every_record(text));
            }
            items.into_iter().for_each(|record| self.add_named(record));
        }

        let spaces = [KeySpace::api_default(), KeySpace::system()];
        let spaces = visit.settings.key_spaces().into_iter().chain(spaces);
        let own_id = text.parse().ok();
        let ids = spaces.map(|space| space.key(text).record_id()).chain(own_id);
        let lookups = BTreeSet::from_iter(ids).into_iter().map(|id| service.look_up_key(id));
        for lookup in try_join_all(lookups).await? {
            match lookup {
                KeyLookup::Recorded(record) if own_id.is_some() => self.records.push(*record),
                KeyLookup::Recorded(record) => self.add_named(*record),
                KeyLookup::Claimed { .. } => self.doubts.push(Notice::new(
                    Tone::Warning,
                    "A request with this key has no outcome yet",
                    "It may still move money. Search again in a moment.",
                )),
                KeyLookup::Unused => {}
            }
        }
        Ok(())
    }

    fn add_named(&mut self, record: Record) {
        // A payee's record has the same text as its payer's.
        let moved = record.entry.movement.as_ref().filter(|_| record.entry.key.is_some());
        self.named_on.extend(moved.map(|it| it.account.clone()));
        self.records.push(record);
    }

    async fn add_loose_matches(&mut self, visit: &Visit, text: &str) -> Result<(), StoreError> {
        let (Ok(sought), service) = (text.parse::<SearchText>(), &visit.service) else {
            return Ok(());
        };
        let is_empty = self.is_empty();
        if self.accounts.is_empty() && (is_empty || !self.named_on.is_empty()) {
            let service = if is_empty { service.clone() } else { service.glancing() };
            let Page { items, next } =
                service.accounts_starting_with(text, None, ROWS_PER_PAGE).await?;
            if is_empty && next.is_some() {
                let more = paths::with_query(paths::ACCOUNTS, [("search", text)]);
                self.doubt("More accounts may match", Link::new("Look for more", more));
            }
            self.is_loose = items.iter().any(|account| account.id.as_str().len() > text.len());
            self.accounts = items;
            self.accounts.sort_by_cached_key(|account| account.id.as_str().to_ascii_lowercase());
        }

        // A customer who was charged twice quotes what is the key of only one of the payments.
        let ids = self.named_on.iter().take(MOST_ACCOUNTS_SEARCHED);
        let searches =
            Vec::from_iter(ids.map(|id| Search { text: Some(sought.clone()), ..Search::of(id) }));
        let pages =
            try_join_all(searches.iter().map(|it| service.search(it, None, ROWS_PER_PAGE))).await?;
        for (search, page) in searches.iter().zip(pages) {
            let Some(Page { items, next }) = page else { continue };
            if next.is_some() {
                let id = &search.history.account;
                let further = paths::with_query(&paths::records_of(id), [("search", text)]);
                let link = Link::new(format!("Look further on {id}"), further);
                self.doubt("Older records may mention it", link);
            }
            self.records.extend(items);
        }
        Ok(())
    }

    /// Adds the records that mention the first of the texts that any record does, and gives that text.
    async fn add_mentions<'t>(
        &mut self,
        service: &Service,
        texts: &[&'t str],
    ) -> Result<Option<&'t str>, StoreError> {
        let mut sought = Vec::from_iter(
            texts.iter().filter_map(|text| Some((*text, text.parse::<SearchText>().ok()?))),
        );
        sought.dedup_by_key(|(text, _)| *text);
        let searches =
            sought.iter().map(|(_, it)| service.search_everywhere(it, None, ROWS_PER_PAGE));
        let pages = try_join_all(searches).await?;
        // Of equals, the first is taken.
        let best = std::iter::zip(sought, pages).min_by_key(|(_, page)| page.items.is_empty());
        let Some(((text, _), Page { items, next })) = best else { return Ok(None) };
        if next.is_some() {
            self.doubt("Other records may mention it", in_every_record(text));
        }
        self.is_loose |= self.is_empty() || texts.first() != texts.last();
        self.records.extend(items);
        Ok(Some(text))
    }
}
