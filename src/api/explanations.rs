//! What each problem's `type` leads to. The service answers it, so it is right for this release.

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::response::Response;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use super::problem::{Code, Problem};
use super::reply;
use crate::ledger::DeclineCode;

/// What a problem's code means.
#[derive(Serialize, ToSchema)]
pub(super) struct Explanation {
    code: Code,
    /// Of the replies that have this code.
    status: u16,
    meaning: &'static str,
    /// Whether to send the request again, and under which idempotency key.
    retry: &'static str,
}

pub(super) async fn get(name: Result<Path<String>, PathRejection>) -> Result<Response, Problem> {
    let name = name.map(|Path(name)| name).unwrap_or_default();
    let code = Code::all().find(|code| code.as_str() == name).ok_or_else(|| {
        Problem::new(Code::NotFound, "No problem has this code. /openapi.json lists them all.")
    })?;
    let status = code.status().as_u16();
    let explanation = Explanation { code, status, meaning: meaning(code), retry: retry(code) };
    Ok(reply::json(StatusCode::OK, &explanation))
}

fn meaning(code: Code) -> &'static str {
    match code {
        Code::IdempotencyKeyMissing => {
            "This route needs a key, in the `Idempotency-Key` header or as `idempotency_key`."
        }
        Code::IdempotencyKeyInvalid => {
            "A key is 1 to 255 printable ASCII characters, with no comma and no outer spaces or \
             quotes. If both the header and the body have one, they must agree."
        }
        Code::InvalidRequest => "The body or a parameter is not valid. `field` names which.",
        Code::CurrencyMismatch => "The currency is not that of the account.",
        Code::Unauthorized => "The request has no valid API key in `Authorization: Bearer KEY`.",
        Code::InvalidSignature => "A provider's webhook is not signed as its source requires.",
        Code::Declined(code) => cause(code),
        Code::Forbidden => "The client's settings do not allow this. `detail` says what it lacks.",
        Code::AccountNotFound => "No account has this id. Check the id, or open the account.",
        Code::NotFound => "There is no such route, or nothing of the right kind has this id.",
        Code::MethodNotAllowed => "The path takes only the methods in the `Allow` header.",
        Code::AccountExists => "A different account has this id. `field` names the difference.",
        Code::RequestInProgress => "Another request with this idempotency key is still running.",
        Code::TooLarge => "The body is too long, or the batch has too many operations.",
        Code::IdempotencyKeyReused => {
            "The key belongs to a different request, whose outcome stands. `field` names a \
             difference, where the stored record shows one."
        }
        Code::Internal => "The service failed. Its log has the cause, under the `X-Request-Id`.",
        Code::Unavailable => "The service or its store is busy, down, or takes no writes.",
    }
}

fn cause(code: DeclineCode) -> &'static str {
    match code {
        DeclineCode::InsufficientFunds => "The account has too little that this request can take.",
        DeclineCode::AccountFrozen => "The account is frozen, so it can only receive money.",
        DeclineCode::BalanceLimit => "The balance would pass 999999999999999 in size.",
        DeclineCode::RefundExceedsPayment => "That much of the payment is not left to refund.",
        DeclineCode::NotRefundable => "Only a payment that succeeded can be refunded.",
        DeclineCode::HoldNotOpen => "The hold is captured, released, expired or declined.",
        DeclineCode::CaptureExceedsHold => "The amount is more than the hold reserves.",
        DeclineCode::GrantLimit => "The account has as many grants as it can take.",
        DeclineCode::GrantNotOpen => "The grant has expired already.",
        DeclineCode::LimitExceeded => "The amount is more than the limit in `limit` has left.",
    }
}

fn retry(code: Code) -> &'static str {
    match code {
        Code::Declined(_) => {
            "No money moved, and `payment` is the declined record. Its key always gets this \
             answer, so another attempt needs a new key."
        }
        Code::RequestInProgress | Code::Internal | Code::Unavailable => {
            "The outcome is unknown. Wait, and send the same request with the same key."
        }
        Code::IdempotencyKeyReused => "Give each operation a key of its own.",
        _ => "This request changed nothing. Mend the cause, and send it with the same key.",
    }
}
