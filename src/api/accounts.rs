//! Routes that open and read accounts.

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::page::fitting;
use super::problem::{Code, Problem};
use super::query::Query;
use super::reply;
use super::view::{AccountList, AccountView, Setting, VisibleAccount};
use crate::ledger::{Account, AccountId, NewAccount};
use crate::service::Opened;

pub(super) async fn open(call: ApiCall) -> Result<Response, Problem> {
    let (client, now) = (&call.caller.client, call.service.clock().now());
    let asked: NewAccount = call.fields()?.whole()?;
    call.require(asked.also_needs())?;
    let asked = Account { created_by: Some(client.name.clone()), ..asked.opened_at(now) };

    // These settings equal those in the request, so they tell the client nothing new.
    let mut known = vec![Setting::OverdraftLimit, Setting::Metadata];
    known.extend(asked.low_balance.map(|_| Setting::LowBalance));
    known.extend(asked.details.time_zone.as_ref().map(|_| Setting::TimeZone));
    let visible = |account| VisibleAccount::to(client, account, &known, now);
    match call.service.open_account(asked).await? {
        Opened::New(account) => Ok(reply::created(path_of(&account.id), &visible(account))),
        Opened::Existing(account) => Ok(reply::json(StatusCode::OK, &visible(account))),
        Opened::Conflict(field) => {
            let detail = format!("This account exists with another `{field}`. Choose another id.");
            Err(Problem::new(Code::AccountExists, detail).at(Some(field)))
        }
    }
}

pub(super) async fn get(call: ApiCall) -> Result<Response, Problem> {
    let id = call.path_id().ok_or_else(Problem::no_such_account)?;
    let account = call.service.account(&id).await?.ok_or_else(Problem::no_such_account)?;
    Ok(reply::json(StatusCode::OK, &AccountView::new(account, call.service.clock().now())))
}

pub(super) async fn list(call: ApiCall) -> Result<Response, Problem> {
    const LIST: &str = "accounts";
    let mut query = Query::of(&call.parts.uri)?;
    let (limit, after) = (query.limit()?, query.cursor::<AccountId>(LIST)?);
    // In a query a `+` stands for a space, which no id holds.
    let prefix = query.optional::<String>("search")?.map(|text| text.replace(' ', "+"));
    query.finish()?;

    let page = match prefix {
        Some(prefix) => call.service.accounts_starting_with(&prefix, after, limit).await?,
        None => call.service.accounts().after(after).page(limit).await?,
    };
    let now = call.service.clock().now();
    let (data, next_cursor) =
        fitting(page, LIST, |it| it.id.clone(), |it| Ok(AccountView::new(it, now)))?;
    Ok(reply::json(StatusCode::OK, &AccountList { data, next_cursor }))
}

/// A URL may not hold a `|`, and some clients and proxies take a `+` for a space.
fn path_of(id: &AccountId) -> String {
    format!("/api/accounts/{}", id.as_str().replace('|', "%7C").replace('+', "%2B"))
}
