//! When an account asks for a top-up. The application answers by charging a card, so it asks sparingly.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Account, Entry, Kind, Minor, is_default};
use crate::clock::Timestamp;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An account just after the record that made it ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shortfall {
    pub(crate) available: i64,
    pub(crate) low_balance: Minor,
}

/// What an account remembers of its asking.
#[serde_with::apply(_ => #[serde(skip_serializing_if = "is_default")])]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TopUps {
    /// How often it has asked since its last purchase.
    unanswered: u32,
    /// Unless a purchase comes first. A bank debit takes days, and a declined card stays declined.
    quiet_until: Option<Timestamp>,
    /// For declines above the threshold. No purchase may be large enough for what they want.
    declines_quiet_until: Option<Timestamp>,
    /// A provider has returned money since the last purchase, so the card must be left alone.
    follows_a_return: bool,
}

impl TopUps {
    /// Takes in a posted record. An account does so even without a threshold, since it may get one.
    pub(super) fn note(&mut self, entry: &Entry) {
        let price = entry.details.price.as_ref();
        let is_bought = entry.provider.is_some() || price.is_some_and(|it| it.amount > Minor::ZERO);
        match entry.kind {
            Kind::Deposit if entry.details.grant.is_none() || is_bought => {
                *self = Self { declines_quiet_until: self.declines_quiet_until, ..Self::default() };
            }
            Kind::ProviderRefund | Kind::Chargeback if !entry.details.is_for_unused_time => {
                self.follows_a_return = true;
            }
            _ => {}
        }
    }
}

impl Account {
    /// Starts what today's rules remember, on an account of format 1 or 2. Its row does not say why it
    /// is low or in debt, and that may be a chargeback.
    pub(super) fn upgrade(&mut self, now: Timestamp) {
        if self.details.audited_from.is_none() {
            let is_low = self.low_balance.is_some_and(|threshold| self.balance <= threshold);
            self.details.top_ups.follows_a_return = is_low || self.cash() < 0;
            self.details.audited_from = Some(now);
        }
    }

    /// Asks if that is due, after a record that it has accepted or has declined for funds.
    pub(super) fn ask_for_top_up(&mut self, entry: &Entry) -> Option<Shortfall> {
        let (low_balance, now) = (self.low_balance?, entry.created_at);
        self.upgrade(now);
        let available = self.spendable_at(now);
        let state = &mut self.details.top_ups;
        let has_passed = |until: Option<Timestamp>| until.is_none_or(|until| until <= now);
        if !entry.is_use()
            || self.frozen
            || state.follows_a_return
            || !has_passed(state.quiet_until)
        {
            return None;
        }
        if available > low_balance.get() {
            if entry.decline_code.is_none() || !has_passed(state.declines_quiet_until) {
                return None;
            }
            state.declines_quiet_until = Some(now.plus(DAY));
        }
        state.quiet_until =
            Some(now.plus(DAY.saturating_mul(2_u32.saturating_pow(state.unanswered))));
        state.unanswered = state.unanswered.saturating_add(1);
        Some(Shortfall { available, low_balance })
    }
}
