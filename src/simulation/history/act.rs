//! An operator's command on a parked event, and how it ended.

use super::fact::Fact;

pub(crate) const OPERATOR: &str = "ops";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Deed {
    /// The account and the payment's id, if they are named, are the right ones.
    Retry {
        names_account: bool,
        names_payment: bool,
        amount: Option<i64>,
    },
    Dismiss,
}

impl Deed {
    pub(crate) const AS_IT_IS: Self =
        Self::Retry { names_account: false, names_payment: false, amount: None };
}

/// One command. Its reason is its index in the history, so that its record shows whose it is.
#[derive(Clone)]
pub(crate) struct Act {
    pub(crate) fact: Fact,
    pub(crate) deed: Deed,
    /// The sweeps had done all that they could.
    pub(crate) is_last_resort: bool,
    pub(crate) writes_before: usize,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Settled { writes_before: usize },
    Refused,
    Unknown,
}
