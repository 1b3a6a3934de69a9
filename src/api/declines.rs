//! What a 402 says about its cause. The words follow from the decline's record alone, so that a
//! replay has the same ones.

use super::problem::Problem;
use super::view::RecordView;
use crate::ledger::{DeclineCode, Entry, HoldEnd, Record, Status};

pub(super) fn created_or_declined(outcome: Entry) -> Result<RecordView, Problem> {
    let Some(code) = outcome.decline_code else { return Ok(Record::from(outcome).into()) };
    let cause = match code {
        DeclineCode::InsufficientFunds => "The account has less available than the amount",
        DeclineCode::AccountFrozen => "The account is frozen",
        DeclineCode::BalanceLimit => "The balance would pass 999999999999999 in size",
        DeclineCode::RefundExceedsPayment => "That much of the payment is not left to refund",
        DeclineCode::NotRefundable => "Only a payment that succeeded can be refunded",
        DeclineCode::HoldNotOpen => &why_not_open(outcome.details.hold_end),
        DeclineCode::CaptureExceedsHold => "The amount is more than the hold",
        DeclineCode::GrantLimit => "The account has as many grants as it can take",
        DeclineCode::GrantNotOpen => "The grant has expired already",
    };
    Err(Problem::declined(code, cause, Record::from(outcome).into()))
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
