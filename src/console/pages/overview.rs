//! What needs a person, and the list of accounts.

use askama::Template;

use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Heading, Link, Searchable, Table};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths};
use crate::inbox::listing::ParkedFilter;
use crate::ledger::Permission;
use crate::store::{Page, StoreError};

const ROWS_OF_TROUBLE: usize = 5;
const MOST_PARKED_READ: usize = 200;
const ROWS_OF_ACCOUNTS: usize = 15;
const NO_ACCOUNTS: &str = "No account has been opened yet.";

/// Tables under their titles.
#[derive(Template)]
#[template(path = "console/sections.html")]
pub(super) struct Sections {
    pub(super) sections: Vec<(&'static str, Table)>,
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let (parked, failing, accounts) =
        tokio::try_join!(parked(&visit), failing(&visit), first_accounts(&visit))?;
    let all = [("Parked events", parked), ("Failing deliveries", failing), ("Accounts", accounts)];
    let sections: Vec<_> = all.into_iter().filter_map(|(title, it)| Some((title, it?))).collect();
    let summary = match sections.is_empty() {
        true => "Your key can sign in, but needs the permission “read” or “operate” to see more.",
        false => "What needs a person. To answer a customer, search for their account or payment.",
    };
    Ok(Reply::page(Heading::new("Overview", summary), &Sections { sections }))
}

async fn parked(visit: &Visit) -> Result<Option<Table>, StoreError> {
    if !visit.may(Permission::Operate) {
        return Ok(None);
    }
    let Page { items, next } =
        parked_money::matching(visit, &ParkedFilter::default(), None, MOST_PARKED_READ).await?;
    let all = match next {
        Some(_) => "All parked events, of which these are some".to_owned(),
        None => format!("All parked events: {}", parked_money::total(&items)),
    };
    let more = items.first().map(|_| Link::new(all, paths::PARKED));
    let table =
        lists::parked(items.get(..ROWS_OF_TROUBLE).unwrap_or(&items), visit.now()).with_more(more);
    Ok(Some(table.or_saying("Nothing is parked.")))
}

async fn failing(visit: &Visit) -> Result<Option<Table>, StoreError> {
    if !visit.may(Permission::Read) {
        return Ok(None);
    }
    let page = visit.service.glancing().failing_events(None, ROWS_OF_TROUBLE).await?;
    let more = page.next.map(|_| Link::new("Look for more", paths::failing_events()));
    let none = match more {
        Some(_) => "None of the latest events is failing.",
        None => "No delivery is failing.",
    };
    Ok(Some(lists::events(&page.items).with_more(more).or_saying(none)))
}

async fn first_accounts(visit: &Visit) -> Result<Option<Table>, StoreError> {
    if !visit.may(Permission::Read) {
        return Ok(None);
    }
    let mut page = visit.service.accounts().page(ROWS_OF_ACCOUNTS).await?;
    page.items.sort_by(|one, other| one.id.cmp(&other.id));
    let more = page.next.map(|_| Link::new("All accounts", paths::ACCOUNTS));
    Ok(Some(lists::accounts(&page.items, visit.now()).with_more(more).or_saying(NO_ACCOUNTS)))
}

pub(in crate::console) async fn accounts(visit: Visit) -> Result<Reply, Trouble> {
    let (after, prefix) = (visit.cursor()?, visit.query.text("search"));
    let is_first = after.is_none();
    let mut page = match prefix {
        "" => visit.service.accounts().after(after).page(ROWS_PER_PAGE).await?,
        _ => visit.service.accounts_starting_with(prefix, after, ROWS_PER_PAGE).await?,
    };
    page.items.sort_by_cached_key(|account| account.id.as_str().to_ascii_lowercase());
    let none = match (&page.next, is_first, prefix) {
        (Some(_), ..) => "The time ran out before any was found. The next page looks further.",
        (None, false, _) => "There are no more accounts.",
        (None, true, "") => NO_ACCOUNTS,
        (None, true, _) => "No account’s id starts like that.",
    };
    let table = lists::accounts(&page.items, visit.now()).with_more(visit.other_pages(page.next));
    let page = Searchable {
        action: paths::ACCOUNTS,
        name: "search",
        label: "Id starts with",
        value: prefix,
        table: table.or_saying(none),
    };
    Ok(Reply::page(Heading::new("Accounts", ""), &page))
}
