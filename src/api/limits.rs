//! Routes that set and read spenders' limits.

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::changes::{change, key_and_note};
use super::problem::Problem;
use super::query::{Query, cursor};
use super::reply;
use super::view::{LimitsList, LimitsView, RestrictedLimits};
use crate::ledger::operations::SetLimits;
use crate::ledger::{AccountId, NewLimits, Permission, Spender};

pub(super) async fn set(call: ApiCall) -> Result<Response, Problem> {
    let (account, spender) = named_by(&call)?;
    // An empty body would remove every limit, and is more often a mistake.
    let mut fields = call.required_fields()?;
    let key_and_note = key_and_note(&call, &mut fields)?;
    let operation = SetLimits { account, spender, limits: fields.whole::<NewLimits>()?.into() };
    let shown = show(&call, &operation.account, &operation.spender);
    Ok(change(&call, key_and_note, &operation, shown).await)
}

pub(super) async fn get(call: ApiCall) -> Result<Response, Problem> {
    let (account, spender) = named_by(&call)?;
    show(&call, &account, &spender).await
}

pub(super) async fn list(call: ApiCall) -> Result<Response, Problem> {
    let id: AccountId = call.path_id().ok_or_else(Problem::no_such_account)?;
    let list = format!("limits of {id}");
    let (limit, after) = Query::of(&call.parts.uri)?.finish_with_page(&list)?;

    let account = call.service.account(&id).await?.ok_or_else(Problem::no_such_account)?;
    let page = call.service.usages(&account, after, limit).await?;
    let data = page.items.into_iter().map(LimitsView::from).collect();
    let next_cursor = page.next.map(|after| cursor(&list, after));
    Ok(reply::json(StatusCode::OK, &LimitsList { data, next_cursor }))
}

fn named_by(call: &ApiCall) -> Result<(AccountId, Spender), Problem> {
    Ok((call.path_id().ok_or_else(Problem::no_such_account)?, call.path_part("spender")?))
}

async fn show(call: &ApiCall, id: &AccountId, spender: &Spender) -> Result<Response, Problem> {
    if !call.may(Permission::Read) {
        return Ok(reply::json(StatusCode::OK, &RestrictedLimits { spender: spender.clone() }));
    }
    let usage = call.service.usage(id, spender).await?.ok_or_else(Problem::no_such_account)?;
    Ok(reply::json(StatusCode::OK, &LimitsView::from(usage)))
}
