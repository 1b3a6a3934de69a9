//! Accounts.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{
    AccountLimits, Allowance, Amendment, Currency, Grant, Grants, Metadata, Minor, Position,
    Repayments, TopUps, Zone, is_default,
};
use crate::clock::Timestamp;
use crate::input::{Invalid, Text, is_made_of};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub(crate) struct AccountId(Arc<str>);

impl AccountId {
    pub(crate) const MAX_CHARS: usize = 128;

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for AccountId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let valid = is_made_of(text, Self::MAX_CHARS, b"_.:@|+-")
            && text.starts_with(|first: char| first.is_ascii_alphanumeric());
        valid.then(|| Self(text.into())).ok_or_else(|| {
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Account {
    pub(crate) id: AccountId,
    pub(crate) currency: Currency,
    pub(crate) balance: Minor,
    pub(crate) held: Minor,
    pub(crate) overdraft_limit: Minor,
    pub(crate) grants: Grants,
    /// The threshold: a record that takes the balance across it is announced.
    pub(crate) low_balance: Option<Minor>,
    pub(crate) frozen: bool,
    pub(crate) metadata: Metadata,
    pub(crate) created_at: Timestamp,
    /// The client or command that opened it. Accounts from format 1 do not say.
    pub(crate) created_by: Option<String>,
    /// Rises with every change. It is 0 for a row that has none yet, having come from an earlier
    /// format or from a copy.
    pub(crate) version: u64,
    /// How many records have changed this account. Declines do not count.
    pub(crate) posted: u64,
    /// The position of the record that was committed last. Clocks differ, so another record may have
    /// a later position.
    pub(crate) last_posted: Option<Position>,
    pub(crate) details: AccountDetails,
}

/// What the rules remember of an account. Stores keep it whole, so a new field needs no store code.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AccountDetails {
    /// The part of its debt that a grant would pay. The rest is *cash debt*.
    pub(crate) overage: Minor,
    pub(crate) repayments: Repayments,
    /// The part of what is held that will leave as a transfer.
    pub(crate) escrow: Minor,
    pub(crate) top_ups: TopUps,
    pub(crate) allowances: Vec<Allowance>,
    pub(crate) limits: AccountLimits,
    /// Read it through [`Account::zone`].
    pub(crate) time_zone: Option<Zone>,
    /// The inbox looks at it, since an adjustment may have made up for a parked event.
    pub(crate) last_adjustment: Option<Position>,
    /// Formats 1 and 2 let a grant pay any debt. The audit holds no record before this to today's rules.
    pub(crate) audited_from: Option<Timestamp>,
}

impl Account {
    pub(crate) fn empty(id: AccountId, currency: Currency, created_at: Timestamp) -> Self {
        Self {
            id,
            currency,
            balance: Minor::ZERO,
            held: Minor::ZERO,
            overdraft_limit: Minor::ZERO,
            grants: Grants::default(),
            low_balance: None,
            frozen: false,
            metadata: Metadata::default(),
            created_at,
            created_by: None,
            version: 0,
            posted: 0,
            last_posted: None,
            details: AccountDetails { audited_from: Some(Timestamp::EPOCH), ..Default::default() },
        }
    }

    pub(crate) fn amended(&self, amendment: &Amendment) -> Self {
        let mut account = self.clone();
        account.overdraft_limit =
            amendment.overdraft_limit.map_or(self.overdraft_limit, |new| new.0);
        account.low_balance = amendment.low_balance.map_or(self.low_balance, |new| new.0);
        account.frozen = amendment.frozen.unwrap_or(self.frozen);
        account.metadata = amendment.metadata.clone().map_or(account.metadata, |new| new.0);
        account.details.time_zone = amendment.time_zone.clone().or(account.details.time_zone);
        account
    }

    pub(crate) fn zone(&self) -> Zone {
        self.details.time_zone.clone().unwrap_or_default()
    }

    pub(crate) fn unheld(&self) -> i64 {
        self.balance.get() - self.held.get()
    }

    /// The part of the balance that is in no grant. Below zero it is a debt.
    pub(crate) fn cash(&self) -> i64 {
        self.balance.get() - self.grants.iter().map(Grant::balance).sum::<i64>()
    }

    pub(crate) fn unheld_cash(&self) -> i64 {
        self.unheld() - self.grants.iter().map(|grant| grant.unheld.get()).sum::<i64>()
    }

    /// The most that a transfer can take.
    pub(crate) fn transferable(&self) -> i64 {
        self.unheld_cash() + self.overdraft_limit.get()
    }

    pub(crate) fn withdrawable(&self) -> i64 {
        self.unheld_cash().max(0)
    }

    /// What its grants can pay. Expired credit stays in the balance until the sweep comes.
    pub(crate) fn credit_at(&self, now: Timestamp) -> i64 {
        let usable = self.grants.iter().filter(|grant| !grant.has_expired(now));
        usable.map(|grant| grant.usable().get()).sum()
    }

    /// What is unheld in its grants, and can pay nothing any more.
    pub(crate) fn expired_credit_at(&self, now: Timestamp) -> i64 {
        self.unheld() - self.unheld_cash() - self.credit_at(now)
    }

    /// The most that a payment can take, from an account whose allowances are up to date.
    pub(super) fn spendable_at(&self, now: Timestamp) -> i64 {
        let credit = self.credit_at(now);
        // No grant pays a cash debt. If it lowered what grants can pay, it would do so in every period.
        // Escrow that has lost its cash is such a debt too, as soon as it is captured.
        let cash_debt = self.details.escrow.get() - self.cash() - self.details.overage.get();
        let beyond_overdraft = (cash_debt - self.overdraft_limit.get()).max(0);
        self.transferable() + if credit > 0 { credit + beyond_overdraft } else { 0 }
    }

    /// The first field of a request to open `self` that `existing` does not match.
    pub(crate) fn difference_from(&self, existing: &Self) -> Option<&'static str> {
        // Clients that open accounts "just in case" keep working when someone sets a threshold or a zone.
        let has_other_threshold =
            self.low_balance.is_some() && self.low_balance != existing.low_balance;
        let has_other_zone = self.details.time_zone.is_some() && self.zone() != existing.zone();
        (self.currency != existing.currency)
            .then_some("currency")
            .or((self.overdraft_limit != existing.overdraft_limit).then_some("overdraft_limit"))
            .or((self.metadata != existing.metadata).then_some("metadata"))
            .or(has_other_threshold.then_some("low_balance"))
            .or(has_other_zone.then_some("time_zone"))
    }
}
