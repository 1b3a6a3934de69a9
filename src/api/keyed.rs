//! What every route with an idempotency key shares: finding the key, and answering an outcome.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::value::to_raw_value;
use tokio::time::timeout;

use super::actions::Action;
use super::call::ApiCall;
use super::declines::created_or_declined;
use super::prefer::Preferences;
use super::problem::{Code, Problem};
use super::reply;
use super::trail::Trail;
use crate::idempotency::{Outcome, Settled};
use crate::input::{Fields, Invalid};
use crate::ledger::operations::OwnedRequest;
use crate::ledger::{AccountId, Entry, IdempotencyKey, Permission, RecordId, Status};

pub(super) const KEY_FIELD: &str = "idempotency_key";
const BALANCE: HeaderName = HeaderName::from_static("payonce-balance");
const AVAILABLE: HeaderName = HeaderName::from_static("payonce-available");
/// The longest that a finished payment's reply waits for its balance.
const BALANCE_READ: Duration = Duration::from_millis(500);

impl ApiCall {
    /// Reads one operation with its key, from a route's request or from a part of a batch.
    /// `parent` is `None` if it names no earlier record, or if that id is malformed.
    pub(super) fn request(
        &self,
        action: &Action,
        parent: Option<RecordId>,
        headers: &HeaderMap,
        fields: Fields<'_>,
    ) -> Result<OwnedRequest, Problem> {
        // Declared first, because `fields` comes to borrow it.
        let id;
        let mut fields = fields;
        let key = key_if_any(headers, &mut fields)?.ok_or_else(missing_key)?;
        if let Some(name) = action.parent {
            let parent = parent.ok_or_else(Problem::no_such_record)?;
            id = to_raw_value(&parent).map_err(|error| Problem::internal(&error))?;
            fields.add(name, &id)?;
        }
        let (operation, note) = (action.read)(self, &mut fields)?;
        fields.finish()?;

        let client = &self.caller.client;
        Ok(OwnedRequest {
            key: client.key_space.key(key.to_string()),
            operation,
            note,
            created_by: client.name.clone(),
            request_id: self.request_id.clone(),
            max_amount: client.max_amount.clone(),
        })
    }

    /// Reads an operation from the body, and settles it under the request's key.
    pub(super) async fn settle(self, action: &Action) -> Result<Response, Problem> {
        let request = self.request(action, self.path_id(), &self.parts.headers, self.fields()?)?;
        let request = request.borrowed();
        let prefer = Preferences::of(&self.parts.headers);
        let Settled { outcome, exit } = self.service.settle_waiting(&request, prefer.wait).await;
        let mut response = match recorded(outcome) {
            Ok(outcome) => self.answer(outcome, &prefer).await,
            Err(problem) => problem.into_response(),
        };
        let trail = Trail::of(&mut response);
        (trail.payment, trail.exit) = (Some(request.key.record_id()), Some(exit));
        Ok(response)
    }

    async fn answer(
        &self,
        Recorded { entry, is_replay }: Recorded,
        prefer: &Preferences,
    ) -> Response {
        let balance = match &entry.movement {
            Some(moved) if prefer.balance && self.may(Permission::Read) => {
                self.balance_headers(&moved.account).await
            }
            _ => HeaderMap::new(),
        };
        let location = format!("/api/payments/{}", entry.id);
        let mut response = match created_or_declined(entry) {
            Ok(record) => reply::created(location, &record),
            Err(decline) => decline.into_response(),
        };
        response.headers_mut().extend(balance);
        if is_replay {
            mark_as_replay(&mut response);
        }
        response
    }

    /// The outcome is already stored, so a read that fails costs the client only these headers.
    async fn balance_headers(&self, id: &AccountId) -> HeaderMap {
        let cause = match timeout(BALANCE_READ, self.service.account(id)).await {
            Ok(Ok(Some(account))) => {
                let available = account.available_at(self.service.clock().now());
                let sums = [(BALANCE, account.balance.get()), (AVAILABLE, available)];
                return sums.into_iter().map(|(name, sum)| (name, sum.into())).collect();
            }
            Ok(Ok(None)) => "the account does not exist".to_owned(),
            Ok(Err(error)) => error.to_string(),
            Err(elapsed) => elapsed.to_string(),
        };
        tracing::warn!(request_id = self.request_id, ?cause, "a reply goes without its balance");
        HeaderMap::new()
    }
}

pub(super) fn invalid_key(invalid: &Invalid) -> Problem {
    Problem::invalid(Code::IdempotencyKeyInvalid, invalid)
}

fn missing_key() -> Problem {
    let detail = "Send a key that is unique to this operation, in the Idempotency-Key header or as \
        `idempotency_key` in the body.";
    Problem::new(Code::IdempotencyKeyMissing, detail).at(Some(KEY_FIELD))
}

pub(super) fn key_if_any(
    headers: &HeaderMap,
    body: &mut Fields<'_>,
) -> Result<Option<IdempotencyKey>, Problem> {
    let in_header = key_in_header(headers).map_err(|why| invalid_key(&why.within(KEY_FIELD)))?;
    match (in_header, body.optional(KEY_FIELD).map_err(|why| invalid_key(&why))?) {
        (Some(header), Some(body)) if header != body => {
            let cause = "differs from the Idempotency-Key header; send one key";
            Err(invalid_key(&Invalid::new(cause).within(KEY_FIELD)))
        }
        (header, body) => Ok(header.or(body)),
    }
}

fn key_in_header(headers: &HeaderMap) -> Result<Option<IdempotencyKey>, Invalid> {
    let mut values = headers.get_all("idempotency-key").iter();
    let Some(value) = values.next() else { return Ok(None) };
    if values.next().is_some() {
        return Err(Invalid::new("must be sent in one header, not several"));
    }
    let text = String::from_utf8_lossy(value.as_bytes().trim_ascii());
    let quoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.unwrap_or(&text).parse().map(Some)
}

/// A key's stored outcome, which answers this request.
pub(super) struct Recorded {
    pub(super) entry: Entry,
    /// An earlier request stored it.
    pub(super) is_replay: bool,
}

pub(super) fn recorded(outcome: Outcome) -> Result<Recorded, Problem> {
    match outcome {
        Outcome::Stored(entry) => Ok(Recorded { entry, is_replay: false }),
        // A void answers every request under its key, but a 201 would say that money had moved.
        Outcome::Replayed(entry) if entry.status == Status::Void => Err(Problem::new(
            Code::IdempotencyKeyReused,
            "An operator has closed this idempotency key, and nothing can be posted under it.",
        )),
        Outcome::Replayed(entry) => Ok(Recorded { entry, is_replay: true }),
        Outcome::Reused { field, .. } => {
            let difference = field.map(|name| format!(", with another `{name}`"));
            let detail = format!(
                "This idempotency key was used for another request{}. That outcome stands. \
                 Give each operation a key of its own.",
                difference.unwrap_or_default()
            );
            Err(Problem::new(Code::IdempotencyKeyReused, detail).at(field))
        }
        Outcome::InProgress => Err(Problem::in_progress()),
        Outcome::Rejected(rejection) => Err(rejection.into()),
        Outcome::Failed(error) => Err(error.into()),
    }
}

pub(super) fn mark_as_replay(response: &mut Response) {
    response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
}
