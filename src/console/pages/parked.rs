//! Providers' events that could not be posted, each with its reason and the way out.

use askama::Template;

use crate::console::action::Action;
use crate::console::calendar::second;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parked_money::{self, ParkedPayment};
use crate::console::parts::{Cell, Facts, Heading, Link, Notice, Table, Tone};
use crate::console::reply::Reply;
use crate::console::sent::Sent;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{paths, way_out, words};
use crate::inbox::listing::{self, ParkedFilter};
use crate::ledger::{ParkedId, Permission, Position};
use crate::store::Page;

/// More are shown in parts, each sorted and added up by itself.
const MOST_SORTED: usize = if cfg!(test) { 70 } else { 5_000 };
/// The parameter that says where a part starts.
const PART: &str = "part";

#[derive(Template)]
#[template(path = "console/parked.html")]
struct ParkedPage<'a> {
    facts: Facts,
    others: Table,
    /// Those of its payment, which the event may repeat or contradict.
    records: Table,
    body: &'a str,
}

pub(in crate::console) async fn list(visit: Visit) -> Result<Reply, Trouble> {
    let query = &visit.query;
    let filter =
        ParkedFilter { account: query.optional("account")?, provider_id: query.optional("id")? };
    let (part, after) = (query.optional(PART)?, visit.cursor::<Position>()?);
    let Page { items: mut payments, next: next_part } =
        parked_money::matching(&visit, &filter, part, MOST_SORTED).await?;
    let total = parked_money::total(&payments);
    let (summary, none) = match [query.text("account"), query.text("id")].concat().as_str() {
        "" => (
            format!("Providers have reported what payonce could not post: {total}."),
            "Nothing is parked.",
        ),
        wanted => (format!("Those that name {wanted}: {total}."), "No parked event matches."),
    };
    let none = if after.is_some() || part.is_some() { "There are no more." } else { none };
    let summary = if payments.is_empty() { String::new() } else { summary };

    payments.retain(|it| after.is_none_or(|seen| it.last_parked < seen));
    let next = payments
        .get(ROWS_PER_PAGE - 1)
        .filter(|_| payments.len() > ROWS_PER_PAGE)
        .map(|it| it.last_parked);
    payments.truncate(ROWS_PER_PAGE);
    let table = lists::parked(&payments, visit.now()).with_more(visit.other_pages(next));

    let in_parts = (part.is_some() || next_part.is_some()).then(|| only_a_part(query, next_part));
    let notices = Sent::in_query(query).map(Sent::notice).into_iter().chain(in_parts).collect();
    let heading = Heading { notices, ..Heading::new("Parked events", summary) };
    Ok(Reply::page(heading, &table.or_saying(none)))
}

fn only_a_part(query: &Values, next_part: Option<ParkedId>) -> Notice {
    let link = next_part.map(|start| {
        let start = start.to_string();
        let pairs = [("account", query.text("account")), ("id", query.text("id")), (PART, &start)];
        Link::new("Next part", paths::with_query(paths::PARKED, pairs))
    });
    let text =
        "Too many are parked to sort at once, so the order and the total are of this part alone.";
    Notice::new(Tone::Warning, "This is only a part", text).with_links(link)
}

pub(in crate::console) async fn show(visit: Visit) -> Result<Reply, Trouble> {
    let (service, may_read) = (&visit.service, visit.may(Permission::Read));
    let id = visit.id().ok_or(Trouble::NotFound(parked_money::GONE))?;
    let Some(event) = listing::find(service, id).await? else {
        return Err(parked_money::gone(&visit, id).await?);
    };
    let row = &event.row;
    let account = match &row.account {
        Some(id) => service.account(id).await?,
        None => None,
    };
    let (others, records) = tokio::try_join!(
        parked_money::others_of(&visit, &event),
        parked_money::posted_already(&visit, &event),
    )?;
    let way_out = way_out::of(&visit, &event, account.as_ref(), &others).await?;

    let actions = [Action::Retry, Action::Dismiss].into_iter().filter(|_| event.fact.is_some());
    let summary = format!("The source “{}” reported this, and it has not been posted.", row.source);
    let heading = Heading {
        badges: vec![Cell::badge(Tone::Warning, "Parked")],
        actions: actions.filter_map(|action| visit.offer(action, &row.id)).collect(),
        notices: vec![Notice::new(Tone::Warning, way_out.reason, way_out.advice)],
        ..Heading::new(words::parked(&event), summary)
    };
    let account = match &row.account {
        Some(id) if may_read && account.is_some() => lists::account_link(id),
        Some(id) => Cell::text(id),
        None => Cell::styled("quiet", "Unknown"),
    };
    let payment = event.payment.as_deref().filter(|id| event.provider_id() != Some(id));
    let facts = Facts::default()
        .with("Account", account)
        .with("Provider’s id", event.provider_id().map(Cell::code))
        .with("Payment", payment.map(Cell::code))
        .with("Parked on", Cell::text(second(row.parked_at)))
        .with("Event id", Cell::code(row.id));
    let others = Vec::from_iter(others.into_iter().map(ParkedPayment::from));
    let (others, records) =
        (lists::parked(&others, visit.now()), lists::records(&records, None, visit.now()));
    let page = ParkedPage { facts, others, records, body: &row.body };
    Ok(Reply::page(heading.under(Link::new("Parked events", paths::PARKED)), &page))
}
