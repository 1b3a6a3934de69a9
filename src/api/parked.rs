//! Routes by which an operator sees, retries and dismisses parked events.
//!
//! They take no idempotency key. The event's payment knows what is posted, so that happens once.

use axum::response::Response;
use http::StatusCode;

use super::call::ApiCall;
use super::page::fitting;
use super::problem::{Code, Problem};
use super::query::Query;
use super::reply;
use super::view::{ParkedList, ParkedView};
use super::webhooks::WebhookResult;
use crate::inbox::Receipt;
use crate::inbox::listing::{self, ParkedFilter};
use crate::inbox::operator::{self, Correction, Operator, OperatorError};
use crate::input::schema::described;
use crate::input::{limited, request};
use crate::ledger::operations::Rejection;
use crate::ledger::schemas::free_text;
use crate::ledger::{AccountId, Permission, ProviderId, SignedAmount};

pub(super) const PARAMETERS: &[&str] = &["account", "provider_id", "limit", "cursor"];
pub(crate) const PARKED_EVENTS_NEED: Permission = Permission::Operate;

request! {
    /// `account` and `amount` replace the event's, and need the permission `adjust`.
    #[schema(examples(json!({"account": "demo", "description": "Misspelt at checkout"})))]
    pub(super) struct ParkedRetry {
        account: Option<AccountId>,
        /// What the account gets or loses, in its own minor units. It is negative only to take
        /// money for an event whose direction is unknown.
        amount: Option<SignedAmount>,
        /// The provider's id of its payment. An event that does not show its payment needs it.
        provider_id: Option<ProviderId>,
        description: Option<Reason>,
        /// With `account` and `amount`: post it although it disagrees with a record.
        despite_conflict: bool = false,
    }
}

request! {
    #[schema(examples(json!({"description": "Credited by hand"})))]
    pub(super) struct ParkedDismissal {
        description: Reason,
    }
}

limited!(Reason(String) if operator::reason);

described! {
    Reason => free_text().min_length(Some(1)).description(Some("Why, for the record.")),
}

pub(super) async fn list(call: ApiCall) -> Result<Response, Problem> {
    const LIST: &str = "parked events";
    let mut query = Query::of(&call.parts.uri)?;
    let filter = ParkedFilter {
        account: query.optional("account")?,
        provider_id: query.optional("provider_id")?,
    };
    let (limit, after) = (query.limit()?, query.cursor(LIST)?);
    query.finish()?;

    let page = listing::list(&call.service, &filter, after, limit).await?;
    let (data, next_cursor) =
        fitting(page, LIST, |it| it.row.id, |it| Ok(ParkedView::without_body(it)))?;
    Ok(reply::json(StatusCode::OK, &ParkedList { data, next_cursor }))
}

pub(super) async fn get(call: ApiCall) -> Result<Response, Problem> {
    let event = listing::find(&call.service, call.path_id().ok_or_else(unknown)?).await?;
    Ok(reply::json(StatusCode::OK, &ParkedView::with_body(event.ok_or_else(unknown)?)))
}

pub(super) async fn retry(call: ApiCall) -> Result<Response, Problem> {
    let id = call.path_id().ok_or_else(unknown)?;
    let ParkedRetry { account, amount, provider_id, description, despite_conflict } =
        call.fields()?.whole()?;
    let (amount, reason) = (amount.map(|it| it.0), description.map(|it| it.0));
    let correction = Correction { account, amount, provider_id, reason, despite_conflict };
    call.require(correction.is_an_adjustment().then_some(Permission::Adjust))?;

    let receipt = match operator::retry(&call.service, id, operator_of(&call), &correction).await {
        Ok(settlement) => Receipt::Settled(Box::new(settlement)),
        Err(OperatorError::StaysParked(reason)) => Receipt::Parked { id, reason },
        Err(error) => return Err(error.into()),
    };
    Ok(WebhookResult::from(receipt).into_reply())
}

pub(super) async fn dismiss(call: ApiCall) -> Result<Response, Problem> {
    let id = call.path_id().ok_or_else(unknown)?;
    let ParkedDismissal { description: Reason(reason) } = call.fields()?.whole()?;

    let settlement = operator::dismiss(&call.service, id, operator_of(&call), reason).await?;
    Ok(WebhookResult::of_dismissal(settlement).into_reply())
}

fn operator_of(call: &ApiCall) -> Operator<'_> {
    Operator::of(&call.caller.client, &call.request_id)
}

fn unknown() -> Problem {
    let detail = "No parked event has this id. If one had, it has been applied or dismissed since, \
        so its money may have moved. Look for its record, by its `provider_id` or its account, \
        before you adjust the account.";
    Problem::new(Code::NotFound, detail)
}

impl From<OperatorError> for Problem {
    fn from(error: OperatorError) -> Self {
        match error {
            OperatorError::NotParked(_) => unknown(),
            OperatorError::Unfit(why) => {
                Self::new(Code::InvalidRequest, format!("This does not fit the event: {why}."))
            }
            OperatorError::OverMaxAmount(why) => Rejection::OverMaxAmount(why).into(),
            // A retry answers this as a result. Whoever dismisses must not take it for a success.
            OperatorError::StaysParked(why) => {
                Self::new(Code::InvalidRequest, format!("It stays parked: {why}."))
            }
            OperatorError::Unsettled(error) => error.into(),
            OperatorError::Store(error) => error.into(),
        }
    }
}
