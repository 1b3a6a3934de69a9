//! Providers' events that could not be posted, each with its reason and the way out.

use askama::Template;

use crate::console::action::Action;
use crate::console::calendar::second;
use crate::console::forms::Sent;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Cell, Facts, Heading, Link, Notice, Table, Tone};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::visit::Visit;
use crate::console::{parked_money, paths, words};
use crate::inbox::listing::{self, ParkedFilter};
use crate::inbox::lookup::records_under;
use crate::ledger::Permission;

#[derive(Template)]
#[template(path = "console/parked.html")]
struct ParkedPage<'a> {
    facts: Facts,
    /// Those with the same provider's id, which the event may repeat or contradict.
    records: Table,
    body: &'a str,
}

pub(in crate::console) async fn list(visit: Visit) -> Result<Reply, Trouble> {
    let query = &visit.query;
    let filter =
        ParkedFilter { account: query.optional("account")?, provider_id: query.optional("id")? };
    let after = visit.cursor()?;
    let page = parked_money::matching(&visit, &filter, after, ROWS_PER_PAGE).await?;
    let wanted = [query.text("account"), query.text("id")].concat();
    let (summary, none) = match wanted.as_str() {
        "" => (
            "A provider has reported these, and payonce could not post them. Their money is in no \
             balance yet."
                .to_owned(),
            "Nothing is parked.",
        ),
        _ => (format!("Those that name {wanted}."), "No parked event matches."),
    };
    let none = match (page.next, after) {
        (Some(_), _) => "None of these events matches, but later ones may.",
        (None, Some(_)) => "There are no more.",
        (None, None) => none,
    };
    let table = lists::parked(&page.items, visit.now()).with_more(visit.next_page(page.next));
    let notices = Vec::from_iter(Sent::in_query(query).map(Sent::notice));
    let heading = Heading { notices, ..Heading::new("Parked events", summary) };
    Ok(Reply::page(heading, &table.or_saying(none)))
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let (service, may_read) = (&visit.service, visit.may(Permission::Read));
    let gone = || Trouble::NotFound(parked_money::GONE);
    let event = listing::find(service, visit.id().ok_or_else(gone)?).await?.ok_or_else(gone)?;
    let (row, fact) = (&event.row, event.fact.as_ref());
    let provider_id = fact.and_then(|fact| fact.report.as_ref()).map(|report| &report.id);
    let records = match provider_id.and_then(|id| id.parse().ok()).filter(|_| may_read) {
        Some(id) => records_under(service, &id, None, ROWS_PER_PAGE).await?.items,
        None => Vec::new(),
    };
    let account = match &row.account {
        Some(id) if may_read && service.account(id).await?.is_some() => lists::account_link(id),
        Some(id) => Cell::text(id),
        None => Cell::styled("quiet", "Unknown"),
    };

    let actions = [Action::Retry, Action::Dismiss].into_iter().filter(|_| fact.is_some());
    let summary = format!("The source “{}” reported this, and it has not been posted.", row.source);
    let way_out = parked_money::way_out(&event);
    let heading = Heading {
        badges: vec![Cell::badge(Tone::Warning, "Parked")],
        actions: actions.filter_map(|action| visit.offer(action, &row.id)).collect(),
        notices: vec![Notice::new(Tone::Warning, words::sentence(&row.reason), way_out)],
        ..Heading::new(words::parked(&event), summary)
    };
    let facts = Facts::default()
        .with("Account", account)
        .with("Provider’s id", provider_id.map(Cell::code))
        .with(
            "Payment",
            event.payment.as_ref().filter(|id| provider_id != Some(id)).map(Cell::code),
        )
        .with("Parked on", Cell::text(second(row.parked_at)))
        .with("Event id", Cell::code(row.id));
    let page = ParkedPage { facts, records: lists::records(&records, None), body: &row.body };
    Ok(Reply::page(heading.under(Link::new("Parked events", paths::PARKED)), &page))
}
