//! Accounts.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Amendment, Currency, Format, Grants, Metadata, Minor, Position};
use crate::clock::Timestamp;
use crate::input::{Invalid, Text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct AccountId(String);

impl AccountId {
    pub(crate) const MAX_CHARS: usize = 128;

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Format 1 has no `|` or `+` in an id.
    pub(crate) fn format(&self) -> Format {
        if self.0.contains(['|', '+']) { Format::Second } else { Format::First }
    }

    /// The format of this account while it has these grants and this threshold. Format 1 has neither.
    pub(crate) fn format_with(&self, grants: &Grants, low_balance: Option<Minor>) -> Format {
        if grants.is_empty() && low_balance.is_none() { self.format() } else { Format::Second }
    }
}

impl FromStr for AccountId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let valid = text.len() <= Self::MAX_CHARS
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:@|+-".contains(&byte));
        valid.then(|| Self(text.to_owned())).ok_or_else(|| {
            Invalid::new(
                "must be a letter or digit, then up to 127 letters, digits or _ . : @ | + -",
            )
        })
    }
}

impl fmt::Display for AccountId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Text for AccountId {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Account {
    pub(crate) id: AccountId,
    pub(crate) currency: Currency,
    pub(crate) balance: Minor,
    pub(crate) held: Minor,
    pub(crate) overdraft_limit: Minor,
    /// Balance − held. Bounded like a balance, so that any open hold can still be captured.
    pub(crate) unheld: Minor,
    /// Unheld + overdraft limit, which can exceed [`Minor::MAX`]. Like `unheld` it is stored,
    /// because a DynamoDB condition cannot add; the audit checks both. It includes expired credit
    /// until the sweep takes that, so users are shown [`Self::available_at`].
    pub(crate) available: i64,
    pub(crate) grants: Grants,
    /// The threshold: a record that takes the balance across it is announced.
    pub(crate) low_balance: Option<Minor>,
    pub(crate) frozen: bool,
    pub(crate) metadata: Metadata,
    pub(crate) created_at: Timestamp,
    /// The client or command that opened it. Accounts from format 1 do not say.
    pub(crate) created_by: Option<String>,
    /// Counts the commits that changed its settings, so that DynamoDB can check that they are still
    /// as a plan saw them. PostgreSQL locks the account instead, and leaves this at 0.
    pub(crate) revision: u64,
    /// How many records have changed this account. Declines do not count.
    pub(crate) posted: u64,
    /// The position of the record that was committed last. Clocks differ, so another record may have
    /// a later position.
    pub(crate) last_posted: Option<Position>,
}

impl Account {
    pub(crate) fn empty(id: AccountId, currency: Currency, created_at: Timestamp) -> Self {
        Self {
            id,
            currency,
            balance: Minor::ZERO,
            held: Minor::ZERO,
            overdraft_limit: Minor::ZERO,
            unheld: Minor::ZERO,
            available: 0,
            grants: Grants::default(),
            low_balance: None,
            frozen: false,
            metadata: Metadata::default(),
            created_at,
            created_by: None,
            revision: 0,
            posted: 0,
            last_posted: None,
        }
    }

    pub(crate) fn amended(&self, amendment: &Amendment) -> Self {
        let mut account = self.clone();
        if let Some(limit) = amendment.overdraft_limit.map(|limit| limit.0) {
            account.overdraft_limit = limit;
            account.available = self.unheld.get() + limit.get();
        }
        account.low_balance = amendment.low_balance_after(self.low_balance);
        account.frozen = amendment.frozen.unwrap_or(self.frozen);
        account.metadata = amendment.metadata.clone().map_or(account.metadata, |new| new.0);
        account
    }

    /// The most that a payment can take.
    pub(crate) fn available_at(&self, now: Timestamp) -> i64 {
        let expired = self.grants.due_by(now).map(|grant| grant.unheld.get());
        self.available.saturating_sub(expired.sum())
    }

    /// The lowest format that can read it.
    pub(crate) fn format(&self) -> Format {
        self.id.format_with(&self.grants, self.low_balance)
    }

    /// The first field of a request to open `self` that `existing` does not match.
    pub(crate) fn difference_from(&self, existing: &Self) -> Option<&'static str> {
        // Clients that open accounts "just in case" keep working when someone sets a threshold.
        let has_other_threshold =
            self.low_balance.is_some() && self.low_balance != existing.low_balance;
        (self.currency != existing.currency)
            .then_some("currency")
            .or((self.overdraft_limit != existing.overdraft_limit).then_some("overdraft_limit"))
            .or((self.metadata != existing.metadata).then_some("metadata"))
            .or(has_other_threshold.then_some("low_balance"))
    }
}
