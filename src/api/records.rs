//! Routes that find records.

use std::str::FromStr;

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::keyed::invalid_key;
use super::page::{Fitted, fitting};
use super::problem::Problem;
use super::query::Query;
use super::reply;
use super::view::{RecordList, RecordView};
use crate::inbox::lookup::records_under;
use crate::input::Invalid;
use crate::ledger::operations::Rejection;
use crate::ledger::{IdempotencyKey, Kind, Position, ProviderId, Record, RecordId, Reference};
use crate::service::{KeyLookup, Search, is_listed, listed_kinds};
use crate::store::{Direction, History, Page};

pub(super) const PARAMETERS: &[&str] = &[
    "account",
    "idempotency_key",
    "provider_id",
    "parent",
    "reference",
    "search",
    "kind",
    "status",
    "from",
    "to",
    "limit",
    "cursor",
];

pub(super) async fn get(call: ApiCall) -> Result<Response, Problem> {
    let record = call.service.record(call.path_id().ok_or_else(Problem::no_such_record)?).await?;
    let record = record.filter(is_listed).ok_or_else(Problem::no_such_record)?;
    Ok(reply::json(StatusCode::OK, &RecordView::from(record)))
}

pub(super) async fn find(call: ApiCall) -> Result<Response, Problem> {
    let mut query = Query::of(&call.parts.uri)?;
    let key = query.optional("idempotency_key").map_err(|why| invalid_key(&why))?;
    let (data, next_cursor) = if let Some(key) = key {
        by_key(&call, &key, query).await?
    } else if let Some(id) = query.optional("provider_id")? {
        by_provider_id(&call, &id, query).await?
    } else if let Some(parent) = query.optional("parent")? {
        by_parent(&call, parent, query).await?
    } else if let Some(reference) = query.optional("reference")? {
        by_reference(&call, &reference, query).await?
    } else {
        by_account(&call, query).await?
    };
    Ok(reply::json(StatusCode::OK, &RecordList { data, next_cursor }))
}

async fn by_key(call: &ApiCall, key: &IdempotencyKey, mut query: Query) -> Result<Fitted, Problem> {
    // A client's paging loop may send a limit, though there is never a second page.
    query.limit()?;
    query.finish()?;

    let id = call.caller.client.key_space.key(key.to_string()).record_id();
    let record = match call.service.look_up_key(id).await? {
        KeyLookup::Recorded(record) => Some(*record).filter(is_listed),
        KeyLookup::Claimed { is_live: true } => return Err(Problem::in_progress()),
        KeyLookup::Claimed { is_live: false } | KeyLookup::Unused => None,
    };
    fitting_records(Page { items: Vec::from_iter(record), next: None }, "")
}

async fn by_provider_id(call: &ApiCall, id: &ProviderId, query: Query) -> Result<Fitted, Problem> {
    let list = format!("payments with the provider's id {id}");
    let (limit, after) = query.finish_with_page(&list)?;

    let page = records_under(&call.service, id, after, limit).await?;
    fitting_records(page, &list)
}

async fn by_parent(call: &ApiCall, parent: RecordId, query: Query) -> Result<Fitted, Problem> {
    let list = format!("children of {parent}");
    let (limit, after) = query.finish_with_page(&list)?;

    let page = call.service.page_of_children(parent, after, limit).await?;
    let page = page.ok_or_else(|| Problem::no_such_record().at(Some("parent")))?;
    fitting_records(page, &list)
}

async fn by_reference(
    call: &ApiCall,
    reference: &Reference,
    query: Query,
) -> Result<Fitted, Problem> {
    let list = format!("payments with the reference {reference}");
    let (limit, after) = query.finish_with_page(&list)?;

    fitting_records(call.service.records_of_reference(reference, after, limit).await?, &list)
}

async fn by_account(call: &ApiCall, mut query: Query) -> Result<Fitted, Problem> {
    let missing = || {
        Invalid::new("is required, or `idempotency_key`, `reference`, `provider_id` or `parent`")
            .within("account")
    };
    let history = History {
        account: query.optional("account")?.ok_or_else(missing)?,
        direction: Direction::NewestFirst,
        from: query.optional("from")?,
        to: query.optional("to")?,
    };
    let list = format!("payments of {}", history.account);
    let search = Search {
        history,
        kinds: query
            .optional("kind")?
            .map(|AnyOf(kinds)| kinds.into_iter().map(|ListedKind(kind)| kind).collect()),
        statuses: query.optional("status")?.map(|AnyOf(statuses)| statuses),
        text: query.optional("search")?,
    };
    let (limit, after) = query.finish_with_page(&list)?;

    let page = call.service.search(&search, after, limit).await?;
    let page = page.ok_or(Rejection::AccountNotFound(search.history.account))?;
    fitting_records(page, &list)
}

fn fitting_records(page: Page<Record, Position>, list: &str) -> Result<Fitted, Problem> {
    fitting(page, list, |record| record.entry.position(), |record| Ok(RecordView::from(record)))
}

/// A kind that a list of records can hold.
struct ListedKind(Kind);

impl FromStr for ListedKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        listed_kinds().find(|kind| kind.into_str() == text).map(Self).ok_or_else(|| {
            let names = Vec::from_iter(listed_kinds().map(|kind| kind.into_str()));
            format!("must be one of: {}", names.join(", "))
        })
    }
}

/// Several names with commas between them.
struct AnyOf<T>(Vec<T>);

impl<T: FromStr> FromStr for AnyOf<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.split(',').map(|name| name.trim().parse()).collect::<Result<_, _>>().map(Self)
    }
}
