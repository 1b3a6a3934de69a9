//! What a sweep did.

use std::ops::AddAssign;

use serde::Serialize;

use crate::outbox::DeliveryReport;

/// Of a whole sweep, or of one of its steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct SweepReport {
    /// Parked events that are now settled, by this sweep or by another.
    pub(crate) events_cleared: u64,
    /// Parked events that were tried and stay parked.
    pub(crate) events_waiting: u64,
    /// Those of them that need an operator.
    pub(crate) events_stuck: u64,
    pub(crate) events_dropped: u64,
    pub(crate) holds_expired: u64,
    /// Grants that allowances have given.
    pub(crate) allowances_renewed: u64,
    /// Expirations. A grant has another each time that credit is freed into it.
    pub(crate) grants_expired: u64,
    /// Grants that were announced as expiring.
    pub(crate) grants_reminded: usize,
    /// Outgoing events, counted once for each destination.
    pub(crate) outgoing_delivered: u64,
    /// Tries that failed, and will be repeated.
    pub(crate) outgoing_postponed: u64,
    pub(crate) outgoing_failed: u64,
    /// Events that were past their 30 days.
    pub(crate) outgoing_deleted: usize,
    /// Each is logged, and left for the next sweep.
    pub(crate) errors: u64,
    /// Time ran out with work left, or more was due than one sweep takes on.
    pub(crate) unfinished: bool,
}

impl AddAssign for SweepReport {
    fn add_assign(&mut self, step: Self) {
        // Every field is named, so that a new one cannot be left out.
        *self = Self {
            events_cleared: self.events_cleared + step.events_cleared,
            events_waiting: self.events_waiting + step.events_waiting,
            events_stuck: self.events_stuck + step.events_stuck,
            events_dropped: self.events_dropped + step.events_dropped,
            holds_expired: self.holds_expired + step.holds_expired,
            allowances_renewed: self.allowances_renewed + step.allowances_renewed,
            grants_expired: self.grants_expired + step.grants_expired,
            grants_reminded: self.grants_reminded + step.grants_reminded,
            outgoing_delivered: self.outgoing_delivered + step.outgoing_delivered,
            outgoing_postponed: self.outgoing_postponed + step.outgoing_postponed,
            outgoing_failed: self.outgoing_failed + step.outgoing_failed,
            outgoing_deleted: self.outgoing_deleted + step.outgoing_deleted,
            errors: self.errors + step.errors,
            unfinished: self.unfinished || step.unfinished,
        };
    }
}

impl From<DeliveryReport> for SweepReport {
    fn from(
        DeliveryReport { delivered, postponed, failed, errors, unfinished }: DeliveryReport,
    ) -> Self {
        Self {
            outgoing_delivered: delivered,
            outgoing_postponed: postponed,
            outgoing_failed: failed,
            errors,
            unfinished,
            ..Self::default()
        }
    }
}
