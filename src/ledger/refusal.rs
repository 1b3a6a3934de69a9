//! Why an account does not accept a line.

use super::{AccountId, Currency, ReachedLimit, RecordId, Spender};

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
