//! Rejections, and which of an account's refusals are declines instead.

use crate::input::Invalid;
use crate::ledger::{
    AccountId, AccountLimits, AccountRefusal, Allowance, Currency, DeclineCode, Grants, Kind,
    Permission,
};

/// A refusal that stores nothing and leaves the key free.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Rejection {
    #[error("there is no account `{0}`")]
    AccountNotFound(AccountId),
    #[error("the account `{0}` already exists")]
    AccountExists(AccountId),
    #[error("the account `{0}` is in {1}")]
    CurrencyMismatch(AccountId, Currency),
    #[error("there is no {0} with that id")]
    ParentNotFound(Kind),
    #[error("there is no grant with that id")]
    GrantNotFound,
    #[error("a {0} is not refunded as a payment is")]
    RefundedElsewhere(Kind),
    /// It is called for by the kind of the parent, so only the plan can tell.
    #[error("this needs the permission `{0}`")]
    Lacks(Permission),
    #[error("{0}")]
    OverMaxAmount(String),
    /// The fault is in the account that this field of a leg names.
    #[error("`{0}`: {1}")]
    InLeg(String, Box<Self>),
    /// A fault that depends on the time or on earlier records. A replay is never refused for it.
    #[error("{0}")]
    Invalid(#[from] Invalid),
    /// For work that nobody waits on, and that therefore stores no decline.
    #[error("{0}")]
    NotApplicable(String),
    #[error("what it was worked out from has changed")]
    Outdated,
    #[error("{0}; run `payonce audit`")]
    Damaged(String),
}

/// What a refusal means for most operations.
pub(super) fn declined_or_rejected(why: AccountRefusal) -> Result<DeclineCode, Rejection> {
    match why {
        AccountRefusal::Missing(id) => Err(Rejection::AccountNotFound(id)),
        AccountRefusal::Exists(id) => Err(Rejection::AccountExists(id)),
        AccountRefusal::OtherCurrency(id, its) => Err(Rejection::CurrencyMismatch(id, its)),
        AccountRefusal::Frozen => Ok(DeclineCode::AccountFrozen),
        AccountRefusal::OverLimit(_) => Ok(DeclineCode::LimitExceeded),
        AccountRefusal::InsufficientFunds { .. } => Ok(DeclineCode::InsufficientFunds),
        AccountRefusal::BalanceLimit => Ok(DeclineCode::BalanceLimit),
        AccountRefusal::GrantLimit => Ok(DeclineCode::GrantLimit),
        AccountRefusal::NothingToExpire => Ok(DeclineCode::GrantNotOpen),
        AccountRefusal::RefundTooWide => {
            let most = Grants::MOST_REFUNDED;
            let cause = format!("would go back into more than {most} grants; refund in parts");
            Err(Rejection::Invalid(Invalid::new(cause).within("amount")))
        }
        AccountRefusal::AllowanceLimit => {
            let most = Allowance::MOST_SCHEDULES;
            let cause = format!(
                "is one too many: an account has at most {most} allowances, and a removed one counts until its period ends"
            );
            Err(Rejection::Invalid(Invalid::new(cause).within("name")))
        }
        AccountRefusal::TooManyDefaults => {
            let most = AccountLimits::MOST_DEFAULTS;
            let cause =
                format!("is one too many: an account has defaults for at most {most} types");
            Err(Rejection::Invalid(Invalid::new(cause).within("spender")))
        }
        AccountRefusal::DamagedCounter(spender) => Err(Rejection::Damaged(format!(
            "the counter of `{spender}` does not match its records"
        ))),
        AccountRefusal::Mismatch(id) => {
            Err(Rejection::Damaged(format!("the record {id} does not match its account")))
        }
        AccountRefusal::RepaymentsMissing => {
            Err(Rejection::Damaged("the account does not show what paid its overage".to_owned()))
        }
    }
}
