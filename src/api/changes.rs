//! Routes that change an account's settings and allowances, and list those changes.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use serde_json::json;
use strum::VariantArray;

use super::call::ApiCall;
use super::keyed::{key_if_any, mark_as_replay, recorded};
use super::page::fitting;
use super::prefer::Preferences;
use super::problem::Problem;
use super::query::Query;
use super::reply;
use super::trail::Trail;
use super::view::{ChangeList, ChangeView, Setting, VisibleAccount};
use crate::idempotency::Settled;
use crate::input::{Fields, Invalid};
use crate::ledger::operations::{AmendAccount, Operation, Request, SetAllowance};
use crate::ledger::{
    AccountId, Amendment, Description, IdempotencyKey, KeySpace, NewAllowance, Note,
};

pub(super) async fn amend(call: ApiCall) -> Result<Response, Problem> {
    let account = call.path_id().ok_or_else(Problem::no_such_account)?;
    let mut fields = call.fields()?;
    let (key, note) = key_and_note(&call, &mut fields)?;
    let amendment = fields.whole::<Amendment>()?;
    call.require(amendment.also_needs())?;
    let known: &[_] = match call.may(Amendment::SETTINGS_NEED) {
        true => Setting::VARIANTS,
        false => &[Setting::Frozen],
    };
    if key.is_none() && note == Note::default() && amendment == Amendment::default() {
        return show(&call, &account, known).await;
    }
    let operation = AmendAccount { account: account.clone(), amendment };
    Ok(change(&call, (key, note), &operation, show(&call, &account, known)).await)
}

pub(super) async fn set_allowance(call: ApiCall) -> Result<Response, Problem> {
    change_allowance(call, |fields| fields.whole().map(Some)).await
}

pub(super) async fn remove_allowance(call: ApiCall) -> Result<Response, Problem> {
    change_allowance(call, |fields| fields.finish().map(|()| None)).await
}

async fn change_allowance(
    call: ApiCall,
    read: fn(Fields<'_>) -> Result<Option<NewAllowance>, Invalid>,
) -> Result<Response, Problem> {
    let account = call.path_id().ok_or_else(Problem::no_such_account)?;
    let (name, mut fields) = (call.path_part("name")?, call.fields()?);
    let key_and_note = key_and_note(&call, &mut fields)?;
    let operation = SetAllowance { account, name, asked: read(fields)? };
    Ok(change(&call, key_and_note, &operation, show(&call, &operation.account, &[])).await)
}

/// In these bodies `metadata` is the account's, so the record's note is the description alone.
pub(super) fn key_and_note(
    call: &ApiCall,
    fields: &mut Fields<'_>,
) -> Result<(Option<IdempotencyKey>, Note), Problem> {
    let key = key_if_any(&call.parts.headers, fields)?;
    let description = fields.optional("description")?.map(|Description(text)| text);
    Ok((key, Note { description, ..Note::default() }))
}

/// Settles the operation, and then answers with `shown`.
pub(super) async fn change(
    call: &ApiCall,
    (key, note): (Option<IdempotencyKey>, Note),
    operation: &dyn Operation,
    shown: impl Future<Output = Result<Response, Problem>>,
) -> Response {
    let client = &call.caller.client;
    let request = Request {
        key: match key {
            Some(key) => client.key_space.key(key.to_string()),
            // Our own retry after a lost reply must not apply the change a second time, since
            // someone else may have changed the account in between.
            None => KeySpace::system().key(format!("amend:{}", call.request_id)),
        },
        operation,
        note,
        created_by: &client.name,
        request_id: &call.request_id,
        max_amount: client.max_amount.as_ref(),
    };
    let wait = Preferences::of(&call.parts.headers).wait;
    let Settled { outcome, exit } = call.service.settle_waiting(&request, wait).await;
    let mut response = match recorded(outcome) {
        Ok(outcome) => {
            let mut response = shown.await.into_response();
            if outcome.is_replay {
                mark_as_replay(&mut response);
            } else if let Some(change) = ChangeView::of(&outcome.entry) {
                // If the account could not be read back, the note already says why.
                Trail::of(&mut response).note.get_or_insert(json!(change.changes).to_string());
            }
            response
        }
        Err(problem) => problem.into_response(),
    };
    let trail = Trail::of(&mut response);
    (trail.payment, trail.exit) = (Some(request.key.record_id()), Some(exit));
    response
}

pub(super) async fn list(call: ApiCall) -> Result<Response, Problem> {
    let account: AccountId = call.path_id().ok_or_else(Problem::no_such_account)?;
    let list = format!("changes of {account}");
    let mut query = Query::of(&call.parts.uri)?;
    let (limit, after) = (query.limit()?, query.cursor(&list)?);
    query.finish()?;

    let page = call.service.amendments(&account, after, limit).await?;
    let page = page.ok_or_else(Problem::no_such_account)?;
    let (data, next_cursor) = fitting(
        page,
        &list,
        |it| it.entry.position(),
        |record| {
            let damaged =
                || Problem::internal(&format!("{} does not say what it changed", record.entry.id));
            ChangeView::of(&record.entry).ok_or_else(damaged)
        },
    )?;
    Ok(reply::json(StatusCode::OK, &ChangeList { data, next_cursor }))
}

/// The account as it is now. A client without `read` sees only the `known` settings.
async fn show(call: &ApiCall, id: &AccountId, known: &[Setting]) -> Result<Response, Problem> {
    let account = call.service.account(id).await?.ok_or_else(Problem::no_such_account)?;
    let now = call.service.clock().now();
    let shown = VisibleAccount::to(&call.caller.client, account, known, now);
    Ok(reply::json(StatusCode::OK, &shown))
}
