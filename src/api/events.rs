//! Routes that list outgoing events, and resend one.

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::page::fitting;
use super::problem::{Code, Problem};
use super::query::Query;
use super::reply;
use super::view::{EventList, EventView, Resent};
use crate::ledger::Permission;
use crate::outbox;
use crate::service::EventFilter;

pub(crate) const RESENDING_NEEDS: Permission = Permission::Operate;

pub(super) const PARAMETERS: &[&str] = &["account", "type", "delivery", "limit", "cursor"];

pub(super) async fn list(call: ApiCall) -> Result<Response, Problem> {
    let mut query = Query::of(&call.parts.uri)?;
    let filter = EventFilter {
        account: query.optional("account")?,
        kind: query.optional("type")?,
        delivery: query.optional("delivery")?,
    };
    let list =
        filter.account.as_ref().map_or("all events".to_owned(), |id| format!("events of {id}"));
    let (limit, after) = query.finish_with_page(&list)?;

    let page = call.service.events(&filter, after, limit).await?;
    let page = page.ok_or_else(Problem::no_such_account)?;
    let (data, next_cursor) =
        fitting(page, &list, |it| it.event.position(), |it| Ok(EventView::from(it)))?;
    Ok(reply::json(StatusCode::OK, &EventList { data, next_cursor }))
}

pub(super) async fn get(call: ApiCall) -> Result<Response, Problem> {
    let event = call.service.event(call.path_id().ok_or_else(unknown)?).await?;
    Ok(reply::json(StatusCode::OK, &EventView::from(event.ok_or_else(unknown)?)))
}

pub(super) async fn resend(call: ApiCall) -> Result<Response, Problem> {
    let id = call.path_id().ok_or_else(unknown)?;
    // This route takes no fields, so a body that has any is refused.
    call.fields()?.finish()?;
    outbox::resend(&call.service, id).await?.ok_or_else(unknown)?;
    Ok(reply::json(StatusCode::ACCEPTED, &Resent { id }))
}

fn unknown() -> Problem {
    Problem::new(Code::NotFound, "No event has this id. Events are kept for 30 days.")
}
