//! An account's records, with filters, and the changes to its settings.

use askama::Template;
use askama::filters::HtmlSafe;
use strum::VariantArray;

use crate::console::calendar::Day;
use crate::console::lists::{self, ROWS_PER_PAGE};
use crate::console::parts::{Heading, Link, Table};
use crate::console::reply::Reply;
use crate::console::trouble::Trouble;
use crate::console::values::Values;
use crate::console::visit::Visit;
use crate::console::{paths, words};
use crate::input::Invalid;
use crate::jobs::Period;
use crate::ledger::{AccountId, Status};
use crate::service::{Search, listed_kinds};
use crate::store::{Direction, History};

#[derive(Template)]
#[template(path = "console/parts/filters.html")]
pub(super) struct Filters<'a> {
    action: String,
    chosen: &'a Values,
    /// Each as its value and its words.
    kinds: Vec<(&'static str, &'static str)>,
    statuses: Vec<(&'static str, &'static str)>,
}

impl HtmlSafe for Filters<'_> {}

impl<'a> Filters<'a> {
    pub(super) fn of(account: &AccountId, chosen: &'a Values) -> Self {
        // A void is on no account.
        let statuses = Status::VARIANTS.iter().filter(|status| **status != Status::Void);
        Self {
            action: paths::records_of(account),
            chosen,
            kinds: listed_kinds().map(|kind| (kind.into_str(), words::kind(kind))).collect(),
            statuses: statuses.map(|it| (it.into_str(), words::status(*it).1)).collect(),
        }
    }
}

#[derive(Template)]
#[template(source = "<section>{{ filters }}{{ table }}</section>", ext = "html")]
struct Filtered<'a> {
    filters: Filters<'a>,
    table: Table,
}

/// From the start of the day `from` to the end of the day `to`, as a person means a period.
pub(super) fn period(query: &Values) -> Result<Period, Invalid> {
    let (from, to) = (query.optional::<Day>("from")?, query.optional::<Day>("to")?);
    if from.zip(to).is_some_and(|(from, to)| to < from) {
        return Err(Invalid::new("the last day is before the first"));
    }
    Ok(Period { from: from.map(Day::start), to: to.map(Day::end) })
}

fn search_in(account: &AccountId, query: &Values) -> Result<Search, Invalid> {
    let Period { from, to } = period(query)?;
    Ok(Search {
        history: History { account: account.clone(), direction: Direction::NewestFirst, from, to },
        kinds: query.optional("kind")?.map(|kind| vec![kind]),
        statuses: query.optional("status")?.map(|status| vec![status]),
        text: query.optional("search")?,
    })
}

pub(in crate::console) async fn records(visit: Visit) -> Result<Reply, Trouble> {
    let id = visit.account().await?.id;
    let heading =
        Heading::new("Records", "Newest first.").under(Link::new(&id, paths::account(&id)));
    let filters = Filters::of(&id, &visit.query);
    let search = match search_in(&id, &visit.query) {
        Ok(search) => search,
        Err(why) => {
            let table = lists::records(&[], None, visit.now())
                .or_saying(&words::sentence(&why.to_string()));
            let page = Reply::page(heading, &Filtered { filters, table });
            return Ok(page.with_status(http::StatusCode::BAD_REQUEST, None));
        }
    };
    let page = visit.service.search(&search, visit.cursor()?, ROWS_PER_PAGE).await?;
    let (records, next) = page.map(|page| (page.items, page.next)).unwrap_or_default();
    let none = match next {
        Some(_) => "The time ran out before any was found. The next page looks further back.",
        None => "No record matches.",
    };
    let table = lists::records(&records, Some(&id), visit.now()).with_more(visit.other_pages(next));
    Ok(Reply::page(heading, &Filtered { filters, table: table.or_saying(none) }))
}

pub(in crate::console) async fn changes(visit: Visit) -> Result<Reply, Trouble> {
    let account = visit.account().await?;
    let page = visit.service.amendments(&account.id, visit.cursor()?, ROWS_PER_PAGE).await?;
    let (records, next) = page.map(|page| (page.items, page.next)).unwrap_or_default();
    let table = lists::changes(&records, &account.currency).with_more(visit.other_pages(next));
    let heading = Heading::new("Changes", "Who changed this account’s settings, and why.");
    let up = Link::new(&account.id, paths::account(&account.id));
    Ok(Reply::page(heading.under(up), &table.or_saying("There are no more changes.")))
}
