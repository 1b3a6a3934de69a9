//! Error replies, as RFC 9457 problems.

use std::fmt::Display;

use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use serde::{Serialize, Serializer};
use strum::{IntoEnumIterator, VariantArray};
use utoipa::ToSchema;

use super::access::Needs;
use super::reply;
use super::trail::Trail;
use super::view::{ReachedLimitView, RecordView};
use crate::input::Invalid;
use crate::ledger::operations::Rejection;
use crate::ledger::{AccountId, DeclineCode, Kind};
use crate::store::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub(super) enum Code {
    IdempotencyKeyMissing,
    IdempotencyKeyInvalid,
    InvalidRequest,
    CurrencyMismatch,
    Unauthorized,
    InvalidSignature,
    #[strum(disabled)]
    Declined(DeclineCode),
    Forbidden,
    AccountNotFound,
    NotFound,
    MethodNotAllowed,
    AccountExists,
    RequestInProgress,
    TooLarge,
    IdempotencyKeyReused,
    Internal,
    Unavailable,
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl Code {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        Self::iter().chain(DeclineCode::VARIANTS.iter().copied().map(Self::Declined))
    }

    pub(super) fn invites_retry(self) -> bool {
        matches!(self, Self::RequestInProgress | Self::Unavailable)
    }

    pub(super) fn status(self) -> StatusCode {
        self.status_and_name().0
    }

    pub(super) fn as_str(self) -> &'static str {
        self.status_and_name().1
    }

    fn status_and_name(self) -> (StatusCode, &'static str) {
        use StatusCode as S;
        match self {
            Self::IdempotencyKeyMissing => (S::BAD_REQUEST, "idempotency_key_missing"),
            Self::IdempotencyKeyInvalid => (S::BAD_REQUEST, "idempotency_key_invalid"),
            Self::InvalidRequest => (S::BAD_REQUEST, "invalid_request"),
            Self::CurrencyMismatch => (S::BAD_REQUEST, "currency_mismatch"),
            Self::Unauthorized => (S::UNAUTHORIZED, "unauthorized"),
            Self::InvalidSignature => (S::UNAUTHORIZED, "invalid_signature"),
            Self::Declined(code) => (S::PAYMENT_REQUIRED, code.into_str()),
            Self::Forbidden => (S::FORBIDDEN, "forbidden"),
            Self::AccountNotFound => (S::NOT_FOUND, "account_not_found"),
            Self::NotFound => (S::NOT_FOUND, "not_found"),
            Self::MethodNotAllowed => (S::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::AccountExists => (S::CONFLICT, "account_exists"),
            Self::RequestInProgress => (S::CONFLICT, "request_in_progress"),
            Self::TooLarge => (S::PAYLOAD_TOO_LARGE, "too_large"),
            Self::IdempotencyKeyReused => (S::UNPROCESSABLE_ENTITY, "idempotency_key_reused"),
            Self::Internal => (S::INTERNAL_SERVER_ERROR, "internal"),
            Self::Unavailable => (S::SERVICE_UNAVAILABLE, "unavailable"),
        }
    }
}

#[derive(Debug)]
pub(super) struct Problem {
    code: Code,
    /// Says what to do.
    detail: String,
    field: Option<String>,
    payment: Option<Box<RecordView>>,
    /// For the log line only.
    cause: Option<String>,
}

/// An RFC 9457 problem.
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub(super) struct ProblemBody<'a> {
    /// The path at which this service explains `code`.
    #[serde(rename = "type")]
    #[schema(format = "uri-reference", examples("/problems/insufficient_funds"))]
    link: String,
    title: &'static str,
    status: u16,
    /// Stable, and what programs should branch on.
    code: Code,
    /// What to do about it. The wording may change.
    detail: &'a str,
    /// The field or parameter at fault, where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    field: Option<&'a str>,
    /// On the 402 of a transfer or of its refund: the account that declined it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    account: Option<&'a AccountId>,
    /// On `limit_exceeded`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    limit: Option<&'a ReachedLimitView>,
    /// On a 402: the declined record.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(schema_with = super::view::movement)]
    payment: Option<&'a RecordView>,
}

impl Problem {
    pub(super) fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), field: None, payment: None, cause: None }
    }

    pub(super) fn at(self, field: Option<&str>) -> Self {
        Self { field: field.map(str::to_owned), ..self }
    }

    pub(super) fn because(self, cause: &dyn Display) -> Self {
        Self { cause: Some(cause.to_string()), ..self }
    }

    pub(super) fn code(&self) -> Code {
        self.code
    }

    pub(super) fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    pub(super) fn body(&self) -> ProblemBody<'_> {
        let (status, code) = self.code.status_and_name();
        ProblemBody {
            link: format!("/problems/{code}"),
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: self.code,
            detail: &self.detail,
            field: self.field.as_deref(),
            account: self.payment.as_ref().and_then(|payment| payment.declined_by.as_ref()),
            limit: self.payment.as_ref().and_then(|payment| payment.limit.as_ref()),
            payment: self.payment.as_deref(),
        }
    }

    pub(super) fn invalid(code: Code, invalid: &Invalid) -> Self {
        let subject = if invalid.field.is_some() { "" } else { "The body " };
        Self::new(code, format!("{subject}{invalid}.")).at(invalid.field.as_deref())
    }

    pub(super) fn internal(cause: &dyn Display) -> Self {
        let detail = "Something failed on our side, and the outcome is unknown. \
            Send the same request again, with the same idempotency key.";
        Self::new(Code::Internal, detail).because(cause)
    }

    pub(super) fn unavailable(cause: &dyn Display) -> Self {
        let detail = "The request could not be finished, and the outcome is unknown. \
            Send the same request again, with the same idempotency key.";
        Self::new(Code::Unavailable, detail).because(cause)
    }

    pub(super) fn left_out_of_reply() -> Self {
        let detail = "The batch's reply has no room for this outcome. \
            Send this operation again, with the same idempotency key, to see it.";
        Self::new(Code::Unavailable, detail).because(&"the reply was too large")
    }

    pub(super) fn no_such_account() -> Self {
        Self::new(Code::AccountNotFound, "No account has this id. Check the id, or open it.")
    }

    pub(super) fn no_such_record() -> Self {
        Self::new(Code::NotFound, "No record has this id. Check the id.")
    }

    pub(super) fn in_progress() -> Self {
        let detail = "A request with this idempotency key is still running. Send this one again.";
        Self::new(Code::RequestInProgress, detail)
    }

    pub(super) fn declined(code: DeclineCode, why: &str, payment: RecordView) -> Self {
        let detail = match &payment.declined_by {
            Some(account) => format!("`{account}` declined it. {why}"),
            None => why.to_owned(),
        };
        Self { payment: Some(Box::new(payment)), ..Self::new(Code::Declined(code), detail) }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        Self::invalid(Code::InvalidRequest, &invalid)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Busy | StoreError::Unknown(_) => Self::unavailable(&error),
            StoreError::Closed(_) => {
                let detail = "This ledger is a copy or has moved, and takes no writes. \
                    Send the same request again, with the same idempotency key, to the live one.";
                Self::new(Code::Unavailable, detail).because(&error)
            }
            StoreError::Fatal(_) => Self::internal(&error),
        }
    }
}

impl From<Rejection> for Problem {
    fn from(rejection: Rejection) -> Self {
        match &rejection {
            Rejection::AccountNotFound(id) => Self::new(
                Code::AccountNotFound,
                format!("There is no account `{id}`. Open it, then send the same request again."),
            ),
            Rejection::CurrencyMismatch(id, currency) => Self::new(
                Code::CurrencyMismatch,
                format!("The account `{id}` is in {currency}. Send the amount in that currency."),
            )
            .at(Some("currency")),
            Rejection::ParentNotFound(kind) => Self::new(
                Code::NotFound,
                format!("No record of the kind `{kind}` has this id. Check the id."),
            ),
            Rejection::GrantNotFound => Self::new(
                Code::NotFound,
                "No grant has this id. Give the id of a deposit that was made with `grant`.",
            ),
            Rejection::RefundedElsewhere(kind) => {
                let name = if *kind == Kind::Withdrawal { "withdrawal" } else { "transfer" };
                let detail = format!(
                    "This id is a {name}'s, and not a debit's. Refund it at \
                     /api/{name}s/{{id}}/refunds, or in a batch with `{name}` in place of `payment`."
                );
                Self::new(Code::NotFound, detail)
            }
            Rejection::Lacks(permission) => Self::new(
                Code::Forbidden,
                format!("This record needs the permission {}.", Needs::from(*permission).as_text()),
            ),
            Rejection::OverMaxAmount(why) => {
                Self::new(Code::Forbidden, format!("Nothing was done: {why}."))
            }
            Rejection::InLeg(field, fault) => match &**fault {
                Rejection::CurrencyMismatch(id, currency) => Self::new(
                    Code::CurrencyMismatch,
                    format!(
                        "The account `{id}` is in {currency}. Name one in the transfer's currency."
                    ),
                ),
                other => other.clone().into(),
            }
            .at(Some(field)),
            Rejection::Invalid(invalid) => invalid.clone().into(),
            // No operation that the API offers is rejected in these ways, unless data is damaged.
            Rejection::AccountExists(_)
            | Rejection::NotApplicable(_)
            | Rejection::Outdated
            | Rejection::Damaged(_) => Self::internal(&rejection),
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let (status, code) = self.code.status_and_name();
        let mut response = reply::json(status, &self.body());
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
        headers.extend(match self.code {
            code if code.invites_retry() => Some((RETRY_AFTER, 1.into())),
            Code::Unauthorized => Some((WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            _ => None,
        });
        *Trail::of(&mut response) =
            Trail { code: Some(code), note: self.cause, ..Trail::default() };
        response
    }
}
