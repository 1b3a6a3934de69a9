//! Events: what the application is told without having asked.
//!
//! An event is written in the commit of its cause, and never changes.

use serde::{Deserialize, Serialize};

use super::{Account, AccountId, Currency, Entry, EventId, Grant, Minor, Position, Shortfall};
use crate::clock::Timestamp;
use crate::input::{Invalid, Text, one_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[derive(serde_with::SerializeDisplay, serde_with::DeserializeFromStr)]
#[strum(const_into_str, parse_err_ty = Invalid, parse_err_fn = one_of::<Self>)]
pub(crate) enum EventType {
    #[strum(serialize = "balance.low")]
    BalanceLow,
    #[strum(serialize = "balance.recovered")]
    BalanceRecovered,
    #[strum(serialize = "grant.expiring")]
    GrantExpiring,
    #[strum(serialize = "grant.expired")]
    GrantExpired,
    #[strum(serialize = "hold.expired")]
    HoldExpired,
    #[strum(serialize = "limit.reached")]
    LimitReached,
    #[strum(serialize = "provider.deposited")]
    ProviderDeposited,
    #[strum(serialize = "provider.returned")]
    ProviderReturned,
    #[strum(serialize = "provider.reversed")]
    ProviderReversed,
    #[strum(serialize = "top_up.due")]
    TopUpDue,
}

impl Text for EventType {}

#[serde_with::apply(Option => #[serde(skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Event {
    pub(crate) id: EventId,
    pub(crate) kind: EventType,
    pub(crate) account: AccountId,
    pub(crate) currency: Currency,
    pub(crate) created_at: Timestamp,
    /// The record that caused it. Only a reminder has none.
    pub(crate) record: Option<Box<Entry>>,
    pub(crate) crossing: Option<Crossing>,
    /// On a reminder: the grant as it was then.
    pub(crate) grant: Option<Grant>,
    pub(crate) shortfall: Option<Shortfall>,
}

/// An account just after a record has taken its balance across its threshold, either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Crossing {
    pub(crate) balance: i64,
    pub(crate) low_balance: Minor,
    /// How many records have changed the account, this one included.
    pub(crate) sequence: u64,
}

impl Crossing {
    pub(super) fn event_type(self) -> EventType {
        let is_low = self.balance <= self.low_balance.get();
        if is_low { EventType::BalanceLow } else { EventType::BalanceRecovered }
    }
}

impl Event {
    /// `None` for a record that is on no account.
    pub(super) fn caused_by(record: &Entry, kind: EventType) -> Option<Self> {
        let moved = record.movement.as_ref()?;
        Some(Self {
            id: EventId::of(record.id, kind.into_str()),
            kind,
            account: moved.account.clone(),
            currency: moved.currency.clone(),
            created_at: record.created_at,
            record: Some(Box::new(record.clone())),
            crossing: None,
            shortfall: None,
            grant: None,
        })
    }

    pub(super) fn reminder(account: &Account, grant: &Grant, now: Timestamp) -> Self {
        let kind = EventType::GrantExpiring;
        Self {
            id: EventId::of(grant.id, kind.into_str()),
            kind,
            account: account.id.clone(),
            currency: account.currency.clone(),
            created_at: now,
            record: None,
            crossing: None,
            shortfall: None,
            grant: Some(grant.clone()),
        }
    }

    pub(crate) fn position(&self) -> Position {
        self.id.at(self.created_at)
    }
}
