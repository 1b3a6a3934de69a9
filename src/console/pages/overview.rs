//! What needs a person, and the list of accounts.

use askama::Template;

use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Heading, Link, Table};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths};
use crate::inbox::listing::ParkedFilter;
use crate::ledger::Permission;
use crate::store::StoreError;

const ROWS_OF_TROUBLE: usize = 5;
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
    let page =
        parked_money::matching(visit, &ParkedFilter::default(), None, ROWS_OF_TROUBLE).await?;
    let more = page.next.map(|_| Link::new("All parked events", paths::PARKED));
    let table = lists::parked(&page.items, visit.now()).with_more(more);
    Ok(Some(table.or_saying("Nothing is parked.")))
}

async fn failing(visit: &Visit) -> Result<Option<Table>, StoreError> {
    if !visit.may(Permission::Read) {
        return Ok(None);
    }
    let page = visit.service.failing_events(None, ROWS_OF_TROUBLE).await?;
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
    let after = visit.cursor()?;
    let none = if after.is_some() { "There are no more accounts." } else { NO_ACCOUNTS };
    let mut page = visit.service.accounts().after(after).page(ROWS_PER_PAGE).await?;
    page.items.sort_by(|one, other| one.id.cmp(&other.id));
    let table = lists::accounts(&page.items, visit.now()).with_more(visit.next_page(page.next));
    let heading = Heading::new("Accounts", "To go straight to one, search for its id.");
    Ok(Reply::page(heading, &table.or_saying(none)))
}
