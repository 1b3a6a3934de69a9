//! A record as it is stored, read with none of the product's types.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::accounts::SUBSCRIBERS;
use super::allowances::Terms;
use super::limits::{Limits, Window};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Record {
    pub(crate) id: String,
    pub(crate) kind: String,
    pub(crate) status: String,
    #[serde(default)]
    pub(crate) movement: Movement,
    pub(crate) parent: Option<String>,
    pub(crate) decline_code: Option<String>,
    pub(crate) key: Option<Key>,
    pub(crate) provider: Option<Reported>,
    pub(crate) created_by: String,
    pub(crate) request_id: String,
    /// In microseconds, as is `expires_at`.
    pub(crate) created_at: i64,
    pub(crate) expires_at: Option<i64>,
    description: Option<String>,
    #[serde(default)]
    pub(crate) details: Details,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Details {
    pub(crate) amended: Option<Amended>,
    pub(crate) grant: Option<GrantRules>,
    #[serde(default)]
    pub(crate) grant_changes: Vec<GrantChange>,
    pub(crate) declined_by: Option<String>,
    #[serde(default)]
    legs: Vec<Value>,
    expired_part: Option<Sum>,
    #[serde(default)]
    pub(crate) cash_only: bool,
    #[serde(default)]
    pub(crate) spenders: Vec<String>,
    pub(crate) limit: Option<ReachedLimit>,
    pub(crate) reference: Option<String>,
    price: Option<Sum>,
    /// What a deposit leaves for later periods, a return takes from those, or a reversal gives back.
    #[serde(default)]
    pub(crate) amount_scheduled: i64,
    #[serde(default)]
    pub(crate) is_correction: bool,
    /// Only the tally reads these two.
    #[serde(default)]
    pub(crate) overage_change: i64,
    pub(crate) repayments: Option<Value>,
}

/// What a provider said.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Reported {
    id: String,
    pub(crate) amount: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Sum {
    amount: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct GrantRules {
    pub(crate) priority: u8,
    pub(crate) expires_at: Option<i64>,
    pub(crate) remind_at: Option<i64>,
    pub(crate) period: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Period {
    pub(crate) ends_at: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GrantChange {
    pub(crate) id: String,
    pub(crate) balance_change: i64,
    pub(crate) held_change: i64,
}

/// The settings whose values an amendment changed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Amended {
    pub(crate) account: String,
    pub(crate) frozen: Option<OldAndNew<bool>>,
    pub(crate) overdraft_limit: Option<OldAndNew<i64>>,
    pub(crate) low_balance: Option<OldAndNew<Option<i64>>>,
    pub(crate) time_zone: Option<OldAndNew<String>>,
    pub(crate) allowance: Option<AllowanceChange>,
    pub(crate) limits: Option<LimitsChange>,
    #[serde(default)]
    pub(crate) metadata_keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct OldAndNew<T> {
    pub(crate) old: T,
    pub(crate) new: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct AllowanceChange {
    pub(crate) name: String,
    pub(crate) terms: OldAndNew<Option<Terms>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct LimitsChange {
    pub(crate) spender: String,
    pub(crate) limits: OldAndNew<Limits>,
}

/// As a decline's record has it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct ReachedLimit {
    pub(crate) spender: String,
    pub(crate) window: Window,
    pub(crate) limit: i64,
    pub(crate) remaining: i64,
    /// In microseconds.
    pub(crate) resets_at: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Movement {
    pub(crate) account: String,
    pub(crate) amount: i64,
    pub(crate) balance_change: i64,
    pub(crate) held_change: i64,
}

/// The workload uses no name in two key spaces.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Key {
    pub(crate) name: String,
}

impl Record {
    pub(crate) fn key(&self) -> &str {
        self.key.as_ref().map_or("", |key| &key.name)
    }

    /// Empty for a void.
    pub(crate) fn account(&self) -> &str {
        self.details.amended.as_ref().map_or(&self.movement.account, |amended| &amended.account)
    }

    /// Neither a decline, a void nor an amendment.
    pub(crate) fn is_posted(&self) -> bool {
        self.decline_code.is_none() && !self.movement.account.is_empty()
    }

    pub(crate) fn provider_id(&self) -> Option<&str> {
        self.provider.as_ref().map(|reported| &*reported.id)
    }

    pub(crate) fn is_of_a_subscriber(&self) -> bool {
        SUBSCRIBERS.contains(&self.account())
    }

    /// The provider's id of such a return is an invoice's, with the number of its line.
    pub(crate) fn is_for_unused_time(&self) -> bool {
        self.is_return() && self.provider_id().is_some_and(|id| id.contains('/'))
    }

    pub(crate) fn is_return(&self) -> bool {
        matches!(&*self.kind, "provider_refund" | "chargeback")
    }

    pub(crate) fn is_dismissal(&self) -> bool {
        self.status == "void" && self.provider.is_none()
    }

    /// The index of the operator's act that gave it its reason.
    pub(crate) fn act(&self) -> Option<usize> {
        self.description.as_ref()?.strip_prefix("act ")?.parse().ok()
    }

    /// What a return or a reversal did not move, because that had expired.
    pub(crate) fn expired_part(&self) -> i64 {
        self.details.expired_part.as_ref().map_or(0, |part| part.amount)
    }

    /// What the customer paid for a deposit.
    pub(crate) fn price(&self) -> Option<i64> {
        self.details.price.as_ref().map(|price| price.amount)
    }

    pub(crate) fn share(&self) -> i64 {
        self.movement.amount + self.expired_part()
    }

    /// Of the patch that an amendment comes from.
    pub(crate) fn serial(&self) -> Option<&str> {
        self.details.amended.as_ref().and(self.description.as_deref())
    }

    /// Such as `debit`, `capture` or `insufficient_funds`.
    pub(crate) fn outcome(&self) -> String {
        let is_capture = self.kind == "debit" && self.parent.is_some();
        match (&self.decline_code, self.key()) {
            (Some(code), _) if is_capture && code == "account_frozen" => {
                "account_frozen for a capture".to_owned()
            }
            (Some(code), _) if self.kind == "transfer_refund_in" => {
                format!("{code} for a transfer's refund")
            }
            (Some(code), _) => code.clone(),
            _ if self.kind == "transfer_out" && self.parent.is_some() => {
                "capture of escrow".to_owned()
            }
            _ if self.details.cash_only && self.kind == "hold" => "escrow".to_owned(),
            _ if self.kind == "transfer_out" && !self.details.legs.is_empty() => "split".to_owned(),
            _ if self.status == "void" => "void".to_owned(),
            (_, key) if self.kind == "expiration" && !key.starts_with("expire:") => {
                "early end".to_owned()
            }
            _ if self.is_renewal() => "renewal".to_owned(),
            _ if self.is_by_an_allowance() => "cut".to_owned(),
            _ if self.kind == "expiration" => "expiration".to_owned(),
            _ if self.details.grant.is_some() => "grant".to_owned(),
            (_, key) if key.starts_with("expire:") => "expiry".to_owned(),
            (_, key) if key.starts_with("paid:") => "provider payment".to_owned(),
            (_, key) if key.starts_with("amend:") => "amendment without a key".to_owned(),
            _ if is_capture && self.movement.amount == 0 => "capture of 0".to_owned(),
            _ if is_capture => "capture".to_owned(),
            _ => self.kind.clone(),
        }
    }

    pub(crate) fn is_renewal(&self) -> bool {
        self.is_by_an_allowance() && self.kind == "deposit"
    }

    pub(crate) fn is_by_an_allowance(&self) -> bool {
        self.created_by == "allowance"
    }

    pub(crate) fn gives_missed_periods(&self) -> bool {
        let ends_at = self.details.grant.and_then(|rules| rules.expires_at);
        self.is_renewal() && ends_at <= Some(self.created_at)
    }
}

/// Enough of an id or a token to follow it through one history.
pub(crate) fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Movement { account, balance_change, held_change, .. } = &self.movement;
        write!(f, "{} [{}] {}", short(&self.id), self.key(), self.outcome())?;
        if let (Some(amended), Some(serial)) = (&self.details.amended, self.serial()) {
            return write!(f, " from patch {serial}: {amended:?}");
        }
        write!(f, " on {account}: balance {balance_change:+}, held {held_change:+}")?;
        for GrantChange { id, balance_change, held_change } in &self.details.grant_changes {
            write!(f, " ({} {balance_change:+}, held {held_change:+})", short(id))?;
        }
        Ok(())
    }
}
