//! Why an account does not accept a line.

use serde::{Deserialize, Serialize};

use super::{AccountId, Currency, Minor, ReachedLimit, RecordId, Spender, is_default};

/// What an account had when it declined for funds. A balance alone does not explain such a decline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FundsAtDecline {
    /// The most that the request could have taken.
    pub(crate) available: i64,
    pub(crate) balance: Minor,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) held: Minor,
    /// Unheld credit that had expired, or that was of no use because only cash would do.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) unusable_credit: i64,
}

/// In order of precedence: when several accounts refuse a posting, the earliest here is reported.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum AccountRefusal {
    Missing(AccountId),
    Exists(AccountId),
    OtherCurrency(AccountId, Currency),
    Frozen,
    OverLimit(Box<ReachedLimit>),
    InsufficientFunds {
        /// Only cash would do, and the account has credit.
        is_beside_credit: bool,
        funds: Box<FundsAtDecline>,
    },
    BalanceLimit,
    GrantLimit,
    AllowanceLimit,
    TooManyDefaults,
    /// It would go back to more than [`super::Grants::MOST_REFUNDED`] earlier records.
    RefundTooWide,
    /// The sweep finds nothing unheld, or a client would end a grant that has expired already.
    NothingToExpire,
    /// The account and this record, which is most often a grant's deposit, do not agree.
    Mismatch(RecordId),
    /// More overage is refunded than the account has had.
    RepaymentsMissing,
    /// It cannot be read, or has less than a record gives back to it.
    DamagedCounter(Spender),
}

impl AccountRefusal {
    pub(super) fn precedence(&self) -> u8 {
        match self {
            Self::Missing(_) => 0,
            Self::Exists(_) => 1,
            Self::OtherCurrency(..) => 2,
            Self::Frozen => 3,
            Self::OverLimit(_) => 4,
            Self::InsufficientFunds { .. } => 5,
            Self::BalanceLimit => 6,
            Self::GrantLimit | Self::AllowanceLimit | Self::TooManyDefaults => 7,
            Self::RefundTooWide => 8,
            Self::NothingToExpire => 9,
            Self::Mismatch(_) | Self::RepaymentsMissing | Self::DamagedCounter(_) => 10,
        }
    }
}
