//! Why a try at a fact ends without settling it.

use crate::ledger::AccountId;
use crate::ledger::operations::Rejection;
use crate::store::StoreError;

/// Only another try can tell what became of the event.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Unsettled {
    #[error("another request is working on this event; try again")]
    InProgress,
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub(super) enum Stop {
    Blocked(Obstacle),
    /// An operator's correction does not fit the event.
    Unfit(String),
    OverMaxAmount(String),
    /// Another request has changed the rows since they were read.
    Outdated,
    Unsettled(Unsettled),
}

pub(super) struct Obstacle {
    pub(super) cause: Cause,
    pub(super) reason: String,
    /// The account that the event would change, which need not exist.
    pub(super) account: Option<AccountId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// Something is missing, such as an account, a payment or an operator's word.
    Waiting,
    /// Its payment is missing, and the source's settings expect that. It raises no alarm.
    Foreign,
    /// It contradicts what is known.
    Conflict,
}

impl Obstacle {
    pub(super) fn new(cause: Cause, reason: impl Into<String>) -> Self {
        Self { cause, reason: reason.into(), account: None }
    }
}

impl Stop {
    pub(super) fn waiting(reason: impl Into<String>) -> Self {
        Obstacle::new(Cause::Waiting, reason).into()
    }

    pub(super) fn conflict(reason: impl Into<String>) -> Self {
        Obstacle::new(Cause::Conflict, reason).into()
    }

    /// For a try that no operator asked for.
    pub(super) fn into_obstacle(self) -> Result<Obstacle, Unsettled> {
        match self {
            Self::Blocked(obstacle) => Ok(obstacle),
            Self::Unfit(why) | Self::OverMaxAmount(why) => Ok(Obstacle::new(Cause::Waiting, why)),
            Self::Outdated => Err(Unsettled::InProgress),
            Self::Unsettled(error) => Err(error),
        }
    }
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(obstacle)
    }
}

impl From<Rejection> for Stop {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Outdated => Self::Outdated,
            Rejection::OverMaxAmount(why) => Self::OverMaxAmount(why),
            rejection => Self::waiting(rejection.to_string()),
        }
    }
}

impl<E: Into<Unsettled>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Unsettled(error.into())
    }
}
