//! One box for an account id, a record id, an idempotency key, a provider's id or an event's id.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;

use super::overview::Sections;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Heading, Link, Notice, Tone};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths};
use crate::inbox::listing::{self, ParkedEvent, ParkedFilter};
use crate::inbox::lookup::records_under;
use crate::ledger::{Account, KeySpace, Permission, Record};
use crate::service::KeyLookup;
use crate::store::{Outgoing, StoreError};

const WHAT_IT_TAKES: &str = "Search for the whole of an account’s id, a record’s id, an \
    idempotency key or a provider’s id. Capitals matter.";

#[derive(Default)]
struct Matches {
    accounts: Vec<Account>,
    records: Vec<Record>,
    parked: Vec<ParkedEvent>,
    events: Vec<Outgoing>,
    /// Why more might match.
    doubts: Vec<Notice>,
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let text = visit.query.text("q");
    if text.is_empty() {
        return Ok(Reply::message(Heading::new("Search", WHAT_IT_TAKES)));
    }
    let mut found = Matches::default();
    // Parked events come first. One that is posted between the two searches is then found in the
    // ledger, where the other order would miss it in both.
    if visit.may(Permission::Operate) {
        found.add_parked(&visit, text).await?;
    }
    if visit.may(Permission::Read) {
        found.add_from_ledger(&visit, text).await?;
    }
    if let ([only], []) = (found.addresses().as_slice(), found.doubts.as_slice()) {
        return Ok(Reply::see(only));
    }

    let Matches { accounts, records, parked, events, doubts } = found;
    let mut sections = vec![
        ("Accounts", lists::accounts(&accounts, visit.now())),
        ("Records", lists::records(&records, None)),
        ("Parked events", lists::parked(&parked, visit.now())),
        ("Outgoing events", lists::events(&events)),
    ];
    sections.retain(|(_, table)| !table.is_empty());
    let heading = if sections.is_empty() {
        let unseen = match (visit.may(Permission::Read), visit.may(Permission::Operate)) {
            (true, true) => "",
            (true, false) => " It could still be a parked event, which your key cannot see.",
            (false, _) => " Your key cannot see accounts or records.",
        };
        Heading::new("Nothing found", format!("Nothing matches “{text}”. {WHAT_IT_TAKES}{unseen}"))
    } else {
        Heading::new("Search", format!("What matches “{text}”."))
    };
    Ok(Reply::page(Heading { notices: doubts, ..heading }, &Sections { sections }))
}

impl Matches {
    fn addresses(&self) -> Vec<String> {
        let accounts = self.accounts.iter().map(|account| paths::account(&account.id));
        let records = self.records.iter().map(|record| paths::record(record.entry.id));
        let parked = self.parked.iter().map(|event| paths::parked(event.row.id));
        let events = self.events.iter().map(|outgoing| paths::event(outgoing.event.id));
        accounts.chain(records).chain(parked).chain(events).collect()
    }

    async fn add_parked(&mut self, visit: &Visit, text: &str) -> Result<(), StoreError> {
        if let Ok(id) = text.parse() {
            self.parked.extend(listing::find(&visit.service, id).await?);
        }
        let nothing = ParkedFilter::default;
        let filters = [
            text.parse().map(|id| ("account", ParkedFilter { account: Some(id), ..nothing() })),
            text.parse().map(|id| ("id", ParkedFilter { provider_id: Some(id), ..nothing() })),
        ];
        let filters: Vec<_> = filters.into_iter().flatten().collect();
        let look = |filter| parked_money::matching(visit, filter, None, ROWS_PER_PAGE);
        let pages = try_join_all(filters.iter().map(|(_, filter)| look(filter))).await?;
        let mut unfinished = Vec::new();
        for ((name, _), page) in filters.iter().zip(pages) {
            let href = paths::with_query(paths::PARKED, [(*name, text)]);
            unfinished.extend(page.next.map(|_| Link::new(format!("Go on by {name}"), href)));
            self.parked.extend(page.items);
        }
        if !unfinished.is_empty() {
            let why = "There are too many to look through at once.";
            let doubt = Notice::new(Tone::Warning, "More parked events may match", why);
            self.doubts.push(doubt.with_links(unfinished));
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
            self.parked.retain(|event| event.row.account.as_ref() != Some(&account.id));
        }
        if let Ok(id) = text.parse() {
            self.events.extend(service.event(id).await?);
        }
        if let Ok(id) = text.parse() {
            self.records = records_under(service, &id, None, ROWS_PER_PAGE).await?.items;
        }

        let spaces = [KeySpace::api_default(), KeySpace::system()];
        let spaces = visit.settings.key_spaces().into_iter().chain(spaces);
        let ids = spaces.map(|space| space.key(text).record_id()).chain(text.parse());
        let lookups = BTreeSet::from_iter(ids).into_iter().map(|id| service.look_up_key(id));
        for lookup in try_join_all(lookups).await? {
            match lookup {
                KeyLookup::Recorded(record) => self.records.insert(0, *record),
                KeyLookup::Claimed { .. } => self.doubts.push(Notice::new(
                    Tone::Warning,
                    "A request with this key has no outcome yet",
                    "It may still move money. Search again in a moment.",
                )),
                KeyLookup::Unused => {}
            }
        }
        self.records.sort_by_key(|record| record.entry.position());
        self.records.dedup_by_key(|record| record.entry.id);
        Ok(())
    }
}
