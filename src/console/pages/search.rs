//! One box for whatever a customer quotes: an account, a reference, a key, any id, or other text.
//!
//! ```text
//! whole ids, keys and references ─► else the starts of accounts' ids ─► else the text of every record
//!   └─ a key or a reference ─► the text of its account's other records
//!   └─ a number, or a word of a sentence ─► a glance at the text of every record
//! ```

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::overview::Sections;
use crate::console::calendar::Day;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parked_money::{self, ParkedPayment};
use crate::console::parts::{Heading, Link, Notice, Searchable, Tone};
use crate::console::paths;
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::inbox::listing::{self, ParkedFilter};
use crate::inbox::lookup::{records_under, result_of};
use crate::ledger::{Account, AccountId, KeySpace, Permission, Record};
use crate::service::{KeyLookup, Search, SearchText, Service};
use crate::store::{Outgoing, Page, StoreError};

const WHAT_IT_TAKES: &str = "Search for the start of an account’s id, for a reference, a key or any id, \
    or for words of a description.";
/// Of those that a key or a reference has led to.
const MOST_ACCOUNTS_SEARCHED: usize = 3;
const MOST_WORDS_TRIED: usize = 4;

#[derive(Default)]
struct Matches {
    accounts: Vec<Account>,
    records: Vec<Record>,
    parked: Vec<ParkedPayment>,
    events: Vec<Outgoing>,
    /// The accounts of the records that have the text as their key or reference.
    named_on: BTreeSet<AccountId>,
    /// Something has only a part in common with the text, so a person should choose.
    is_loose: bool,
    /// Why more might match.
    doubts: Vec<Notice>,
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let typed = visit.query.text("q");
    if typed.is_empty() {
        return Ok(Reply::message(Heading::new("Search", WHAT_IT_TAKES)));
    }
    let (may_read, mut found) = (visit.may(Permission::Read), Matches::default());
    let (phrase, words) = (bare(typed), words_like_ids(typed));
    let mut matched = None;
    for text in
        std::iter::once(typed).chain(Some(phrase).filter(|it| *it != typed && !it.is_empty()))
    {
        if found.add_exact(&visit, text).await? {
            matched = Some(text);
            break;
        }
    }
    // An order's number can be another customer's key, and a word of a sentence can be anything.
    let is_ambiguous = matched.is_none_or(|text| bare(text).bytes().all(|it| it.is_ascii_digit()));
    if matched.is_none() {
        for word in &words {
            if found.add_exact(&visit, word).await? {
                matched.get_or_insert(word);
            }
        }
    }
    let mut text = matched.unwrap_or(if phrase.is_empty() { typed } else { phrase });
    if may_read {
        found.add_loose_matches(&visit, text).await?;
        if matched.is_some() && is_ambiguous {
            found.add_mentions(&visit.service.glancing(), &[phrase, text]).await?;
        } else if found.addresses().is_empty() {
            let texts = Vec::from_iter(std::iter::once(text).chain(words));
            text = found.add_mentions(&visit.service, &texts).await?.unwrap_or(text);
        }
    }
    found.records.sort_by_key(|record| record.entry.position());
    found.records.dedup_by_key(|record| record.entry.id);
    found.accounts.dedup_by(|one, other| one.id == other.id);
    if let ([only], [], false) =
        (found.addresses().as_slice(), found.doubts.as_slice(), found.is_loose)
    {
        return Ok(Reply::see(only));
    }

    let Matches { accounts, records, parked, events, doubts, .. } = found;
    let mut sections = vec![
        ("Accounts", lists::accounts(&accounts, visit.now())),
        ("Records", lists::records(&records, None, visit.now())),
        ("Parked events", lists::parked(&parked, visit.now())),
        ("Outgoing events", lists::events(&events)),
    ];
    sections.retain(|(_, table)| !table.is_empty());
    let (heading, further) = if sections.is_empty() {
        let unseen = match (may_read, visit.may(Permission::Operate)) {
            (true, true) => "",
            (true, false) => " It could still be a parked event, which your key cannot see.",
            (false, _) => " Your key cannot see accounts or records.",
        };
        let title = if doubts.is_empty() { "Nothing found" } else { "Nothing found yet" };
        let summary = format!("Nothing matches “{text}”. {WHAT_IT_TAKES}{unseen}");
        (Heading::new(title, summary), Link::new("Browse the accounts", paths::ACCOUNTS))
    } else {
        (Heading::new("Search", format!("What matches “{text}”.")), in_every_record(text))
    };
    let actions = Vec::from_iter(may_read.then_some(further));
    Ok(Reply::page(Heading { notices: doubts, actions, ..heading }, &Sections { sections }))
}

/// The records of all accounts that have some text.
pub(in crate::console) async fn everywhere(visit: Visit) -> Result<Reply, Trouble> {
    let Page { mut items, next } = match visit.query.optional("search")? {
        Some(text) => {
            visit.service.search_everywhere(&text, visit.cursor()?, ROWS_PER_PAGE).await?
        }
        None => Page { items: Vec::new(), next: None },
    };
    items.sort_by_key(|record| record.entry.position());
    let none = match next {
        Some(_) => "The time ran out before any was found. The next page looks further.",
        None => "No more records match.",
    };
    let table = lists::records(&items, None, visit.now())
        .with_more(visit.other_pages(next))
        .or_saying(none);
    let about = "This reads every record’s key, reference, description and metadata, in no order. The filter on \
        an account’s page is quicker.";
    let page = Searchable {
        action: paths::RECORDS,
        field: ["search", "Text", visit.query.text("search")],
        table,
    };
    Ok(Reply::page(Heading::new("All records", about), &page))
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

fn more(title: &str, label: impl ToString, path: &str, parameter: (&str, &str)) -> Notice {
    unfinished(title, Link::new(label, paths::with_query(path, [parameter])))
}

fn in_every_record(text: &str) -> Link {
    Link::new("Look in every record", paths::with_query(paths::RECORDS, [("search", text)]))
}

fn unfinished(title: &str, link: Link) -> Notice {
    Notice::new(Tone::Warning, title, "There are too many to look through at once.")
        .with_links([link])
}

impl Matches {
    fn addresses(&self) -> Vec<String> {
        let accounts = self.accounts.iter().map(|account| paths::account(&account.id));
        let records = self.records.iter().map(|record| paths::record(record.entry.id));
        let parked = self.parked.iter().map(|payment| paths::parked(payment.lead.row.id));
        let events = self.events.iter().map(|outgoing| paths::event(outgoing.event.id));
        accounts.chain(records).chain(parked).chain(events).collect()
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
            self.add_whole_matches(visit, text).await?;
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
            let doubt = || {
                more("More parked events may match", "See them all", paths::PARKED, (name, text))
            };
            self.doubts.extend(page.next.map(|_| doubt()));
            self.parked.extend(page.items);
        }
        Ok(())
    }

    async fn add_whole_matches(&mut self, visit: &Visit, text: &str) -> Result<(), StoreError> {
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
            self.doubts.extend(
                next.map(|_| unfinished("More records have this reference", in_every_record(text))),
            );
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
        let is_empty = self.addresses().is_empty();
        if self.accounts.is_empty() && (is_empty || !self.named_on.is_empty()) {
            let service = if is_empty { service.clone() } else { service.glancing() };
            let Page { items, next } =
                service.accounts_starting_with(text, None, ROWS_PER_PAGE).await?;
            let doubt = || {
                more("More accounts may match", "Look for more", paths::ACCOUNTS, ("search", text))
            };
            self.doubts.extend(next.filter(|_| is_empty).map(|_| doubt()));
            self.is_loose = items.iter().any(|account| account.id.as_str().len() > text.len());
            self.accounts = items;
            self.accounts.sort_by_cached_key(|account| account.id.as_str().to_ascii_lowercase());
        }

        // A customer who was charged twice quotes what is the key of only one of the payments.
        let accounts = Vec::from_iter(self.named_on.iter().take(MOST_ACCOUNTS_SEARCHED));
        let searches = Vec::from_iter(
            accounts.iter().map(|id| Search { text: Some(sought.clone()), ..Search::of(id) }),
        );
        let pages =
            try_join_all(searches.iter().map(|it| service.search(it, None, ROWS_PER_PAGE))).await?;
        for (id, Page { items, next }) in
            accounts.into_iter().zip(pages).filter_map(|(id, it)| Some((id, it?)))
        {
            let label = format!("Look further on {id}");
            let doubt = || {
                more(
                    "Older records may mention it",
                    label,
                    &paths::records_of(id),
                    ("search", text),
                )
            };
            self.doubts.extend(next.map(|_| doubt()));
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
        self.doubts.extend(
            next.map(|_| unfinished("Other records may mention it", in_every_record(text))),
        );
        self.is_loose |= self.addresses().is_empty() || texts.first() != texts.last();
        self.records.extend(items);
        Ok(Some(text))
    }
}
