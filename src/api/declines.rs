//! What a 402 says about its cause. The words follow from the decline's record alone, so that a
//! replay has the same ones.

use super::problem::Problem;
use super::view::RecordView;
use crate::ledger::{DeclineCode, Entry, HoldEnd, Kind, Record, Status};

pub(super) fn created_or_declined(outcome: Entry) -> Result<RecordView, Problem> {
    let Some(code) = outcome.decline_code else { return Ok(Record::from(outcome).into()) };
    let cause = match code {
        DeclineCode::InsufficientFunds if outcome.details.is_beside_credit => {
            "The account has less cash than the amount, and its grants cannot leave the account"
        }
        DeclineCode::InsufficientFunds if outcome.kind == Kind::Withdrawal => {
            "The account has less withdrawable than the amount"
        }
        DeclineCode::InsufficientFunds => "The account has less available than the amount",
        DeclineCode::LimitExceeded => "The amount is more than a spending limit has left",
        DeclineCode::AccountFrozen => "The account is frozen",
        DeclineCode::BalanceLimit => "The balance would pass 999999999999999 in size",
        DeclineCode::RefundExceedsPayment => "That much of the payment is not left to refund",
        DeclineCode::NotRefundable => "Only a payment that succeeded can be refunded",
        DeclineCode::HoldNotOpen => &why_not_open(outcome.details.hold_end),
        DeclineCode::CaptureExceedsHold => "The amount is more than the hold reserves",
        DeclineCode::GrantLimit => "The account has as many grants as it can take",
        DeclineCode::GrantNotOpen => "The grant has expired already",
    };
    let why = format!("{cause}. This is final{}.", way_on(code, &outcome));
    Err(Problem::declined(code, &why, Record::from(outcome).into()))
}

/// A new key helps only if the cause can pass.
fn way_on(code: DeclineCode, Entry { kind, details, .. }: &Entry) -> &'static str {
    let was_captured = details.hold_end.is_some_and(|end| end.status == Status::Captured);
    match (code, kind) {
        (DeclineCode::HoldNotOpen, Kind::Debit) if !was_captured => {
            ", under any key: to charge for the work, make a payment, with `overdraw` if it is done already"
        }
        (DeclineCode::HoldNotOpen, Kind::TransferOut) if !was_captured => {
            ", under any key: to pay the legs, make a transfer"
        }
        (DeclineCode::HoldNotOpen, Kind::HoldExtension) => {
            ", under any key: to reserve more, make a new hold"
        }
        (DeclineCode::HoldNotOpen | DeclineCode::NotRefundable | DeclineCode::GrantNotOpen, _) => {
            ", under any key"
        }
        (DeclineCode::CaptureExceedsHold, _) => {
            ": under a new idempotency key, capture less, or extend the hold first"
        }
        (DeclineCode::RefundExceedsPayment, _) => {
            ": to refund what is left, if anything, use a new idempotency key"
        }
        _ => ": to try again, use a new idempotency key",
    }
}

/// Records of format 1 say neither why they were declined, nor when a hold was closed.
fn why_not_open(end: Option<HoldEnd>) -> String {
    let Some(HoldEnd { status, at }) = end else {
        return "The hold is captured, released, expired or declined".to_owned();
    };
    let when = at.map_or("already".to_owned(), |at| format!("at {at}"));
    match status {
        Status::Held => {
            format!("The hold expired {when}; its status is `held` until the sweep frees its funds")
        }
        Status::Expired => format!("The hold expired {when}"),
        _ => format!("The hold was {status} {when}"),
    }
}
