//! What an operator can do with a parked event.

pub(crate) use super::case::Correction;
use super::case::{Case, Will};
use super::kept::Kept;
use super::obstacle::{Cause, Stop};
use super::{Inbox, Settlement, Unsettled};
use crate::idempotency::Budget;
use crate::input::Invalid;
use crate::ledger::{MaxAmount, Minor, Note, ParkedId};
use crate::service::Service;
use crate::settings::Client;
use crate::store::StoreError;

/// Ends the reason of a retry that met a conflict.
pub(crate) const HINT_AT_CONFLICT: &str = "; to post it all the same, give an account, an amount \
    and `despite_conflict` (on the command line, --despite-conflict)";

/// Who acts, and in which request or run of a command.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operator<'a> {
    pub(crate) name: &'a str,
    pub(crate) request_id: &'a str,
    /// Nothing is to be written. The settlement shows what would be.
    pub(crate) is_rehearsing: bool,
    pub(crate) max_amount: Option<&'a MaxAmount>,
}

impl<'a> Operator<'a> {
    /// One who acts in earnest, and may move any sum.
    pub(crate) const fn new(name: &'a str, request_id: &'a str) -> Self {
        Self { name, request_id, is_rehearsing: false, max_amount: None }
    }

    pub(crate) fn of(client: &'a Client, request_id: &'a str) -> Self {
        Self { max_amount: client.max_amount.as_ref(), ..Self::new(&client.name, request_id) }
    }
}

/// Checks an operator's reason, which is kept for good.
pub(crate) fn reason(text: &str) -> Result<String, Invalid> {
    if text.trim().is_empty() {
        return Err(Invalid::new("must say why"));
    }
    Note::described(Some(text.to_owned())).map(|_| text.to_owned())
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum OperatorError {
    #[error("{0} is not parked; it may have been applied or dismissed since it was listed")]
    NotParked(ParkedId),
    /// The correction does not fit the event.
    #[error("{0}")]
    Unfit(String),
    #[error("{0}")]
    OverMaxAmount(String),
    #[error("it stays parked: {0}")]
    StaysParked(String),
    #[error("{0}; it is safe to run the same command again")]
    Unsettled(#[from] Unsettled),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Posts what the event's payment is due, so that its refunds and redeliveries find it. If it turns
/// out to be settled already, returns the record that settled it instead.
pub(crate) async fn retry(
    service: &Service,
    id: ParkedId,
    by: Operator<'_>,
    correction: &Correction,
) -> Result<Settlement, OperatorError> {
    if correction.amount == Some(Minor::ZERO) {
        return Err(OperatorError::Unfit("the amount must not be zero; dismiss it".to_owned()));
    }
    if correction.despite_conflict && (correction.account.is_none() || correction.amount.is_none())
    {
        let why = "to post it despite a conflict, give both an account and an amount";
        return Err(OperatorError::Unfit(why.to_owned()));
    }
    settle(service, id, by, Will::Retry(correction)).await
}

/// Writes a void, so that no redelivery can apply or park the event. If it turns out to be
/// settled already, returns the record that settled it instead.
pub(crate) async fn dismiss(
    service: &Service,
    id: ParkedId,
    by: Operator<'_>,
    reason: String,
) -> Result<Settlement, OperatorError> {
    settle(service, id, by, Will::Dismiss(&reason)).await
}

async fn settle(
    service: &Service,
    id: ParkedId,
    by: Operator<'_>,
    will: Will<'_>,
) -> Result<Settlement, OperatorError> {
    let row = service.parked_event(id).await?.ok_or(OperatorError::NotParked(id))?;
    let case = Case { fact: &Kept::read(&row)?.fact, id, parked_at: Some(row.parked_at), will };
    let (one_try, created_by) =
        (service.at_most(Budget::request()), format!("operator:{}", by.name));
    let inbox = Inbox {
        is_rehearsal: by.is_rehearsing,
        max_amount: by.max_amount,
        ..Inbox::new(&one_try, &created_by, by.request_id)
    };
    let settlement = inbox.apply(&case).await?;
    if !by.is_rehearsing {
        service.unpark(id).await.map_err(Unsettled::from)?;
    }
    Ok(settlement)
}

impl From<Stop> for OperatorError {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Blocked(it) if it.cause == Cause::Conflict => {
                Self::StaysParked(it.reason + HINT_AT_CONFLICT)
            }
            Stop::Blocked(obstacle) => Self::StaysParked(obstacle.reason),
            Stop::Unfit(why) => Self::Unfit(why),
            Stop::OverMaxAmount(why) => Self::OverMaxAmount(why),
            Stop::Outdated => Unsettled::InProgress.into(),
            Stop::Unsettled(error) => error.into(),
        }
    }
}
