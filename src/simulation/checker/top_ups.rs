//! When an account should ask for a top-up: that part of `docs/events.md`, written a second time.

use super::model::Account;
use crate::simulation::history::{DAY, Record, Shortfall};

/// One account's purchases, returns and asking, oldest first.
#[derive(Clone, Default)]
pub(super) struct TopUps {
    asked_since_a_purchase: Vec<i64>,
    asked_above_the_threshold: Option<i64>,
    has_a_return: bool,
}

impl TopUps {
    pub(super) fn note(&mut self, posted: &Record) {
        let is_paid_for =
            posted.details.grant.is_none() || posted.provider.is_some() || posted.price() > Some(0);
        if posted.kind == "deposit" && is_paid_for {
            self.asked_since_a_purchase.clear();
            self.has_a_return = false;
        }
        self.has_a_return |= posted.is_return();
    }

    /// `account` is as the record leaves it.
    pub(super) fn due(&self, record: &Record, account: &Account<'_>) -> Option<Shortfall> {
        let (now, low_balance) = (record.created_at, account.low_balance?);
        let available = account.available(now);
        let is_use = ["debit", "hold", "hold_extension"].contains(&&*record.kind);
        let is_short = match record.decline_code.as_deref() {
            None => available <= low_balance,
            Some("insufficient_funds") => {
                available <= low_balance
                    || self.asked_above_the_threshold.is_none_or(|at| at + DAY <= now)
            }
            Some(_) => false,
        };
        let asked = &self.asked_since_a_purchase;
        let has_waited = asked.last().is_none_or(|at| at + (DAY << (asked.len() - 1)) <= now);
        let may_ask = !account.frozen && !self.has_a_return && !record.details.cash_only;
        (is_use && is_short && has_waited && may_ask)
            .then_some(Shortfall { available, low_balance })
    }

    pub(super) fn asked(&mut self, Shortfall { available, low_balance }: Shortfall, now: i64) {
        self.asked_since_a_purchase.push(now);
        if available > low_balance {
            self.asked_above_the_threshold = Some(now);
        }
    }
}
