//! One box for whatever a customer quotes: an account, a reference, a key, any id, or other text.

use super::matches::{self, Matches, in_every_record};
use super::overview::Sections;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Heading, Link, Searchable};
use crate::console::paths;
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::ledger::Permission;
use crate::store::Page;

const WHAT_IT_TAKES: &str = "Search for the start of an account’s id, for a reference, a key or any id, \
    or for words of a description.";

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let typed = visit.query.text("q");
    if typed.is_empty() {
        return Ok(Reply::message(Heading::new("Search", WHAT_IT_TAKES)));
    }
    let (found, text) = matches::find(&visit, typed).await?;
    if let Some(address) = found.only_address() {
        return Ok(Reply::see(&address));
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
        let title = if doubts.is_empty() { "Nothing found" } else { "Nothing found yet" };
        let summary = format!("Nothing matches “{text}”. {WHAT_IT_TAKES}{}", unseen_by(&visit));
        (Heading::new(title, summary), Link::new("Browse the accounts", paths::ACCOUNTS))
    } else {
        (Heading::new("Search", format!("What matches “{text}”.")), in_every_record(text))
    };
    let actions = Vec::from_iter(visit.may(Permission::Read).then_some(further));
    Ok(Reply::page(Heading { notices: doubts, actions, ..heading }, &Sections { sections }))
}

fn unseen_by(visit: &Visit) -> &'static str {
    match (visit.may(Permission::Read), visit.may(Permission::Operate)) {
        (true, true) => "",
        (true, false) => " It could still be a parked event, which your key cannot see.",
        (false, _) => " Your key cannot see accounts or records.",
    }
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
        name: "search",
        label: "Text",
        value: visit.query.text("search"),
        table,
    };
    Ok(Reply::page(Heading::new("All records", about), &page))
}
