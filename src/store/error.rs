//! How a store call can fail.

use std::error::Error;
use std::fmt::Display;

use super::formats::FORMAT;

/// The text is for logs and operators. It never reaches a client, and never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum StoreError {
    /// Contention or throttling. The only error which proves that nothing was written.
    #[error("the store is busy")]
    Busy,
    /// The call may have taken effect, or may yet. Worth another try.
    #[error("no answer from the store: {0}")]
    Unknown(String),
    /// Trying again will not help until someone has mended something.
    #[error("{0}")]
    Fatal(String),
    /// The ledger is a copy or is retired. Another may take the request.
    #[error("{0}")]
    Closed(String),
}

impl StoreError {
    pub(crate) fn is_worth_a_retry(&self) -> bool {
        matches!(self, Self::Busy | Self::Unknown(_))
    }

    pub(crate) fn no_time_left() -> Self {
        Self::Unknown("no time was left to ask it".to_owned())
    }

    pub(crate) fn unreadable(what: &str, cause: impl Display) -> Self {
        Self::Fatal(format!("a stored {what} cannot be read: {cause}"))
    }

    pub(crate) fn check_format(what: &str, format: u32) -> Result<(), Self> {
        if format > FORMAT {
            return Err(Self::Fatal(format!(
                "a stored {what} has format version {format}, and this payonce reads up to \
                 {FORMAT}; upgrade payonce"
            )));
        }
        Ok(())
    }
}

/// An error and all that lies behind it, on one line.
pub(super) fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
