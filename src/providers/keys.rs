//! The keys of a payment provider's records. They are permanent.
//!
//! A key is made from the provider's object and never from the event, so that every event about
//! one object meets one record.

use crate::ledger::{Key, KeySpace};

/// Of a payment's first deposit.
pub(crate) fn paid(space: &KeySpace, payment: &str) -> Key {
    space.key(format!("paid:{payment}"))
}

/// What an invoice is parked under, while its payment is unknown.
pub(crate) fn invoice(space: &KeySpace, id: &str) -> Key {
    space.key(format!("invoice:{id}"))
}

/// Of a return's first reversal.
pub(crate) fn undo(returned: &Key) -> Key {
    returned.space.key(format!("undo:{}", returned.name))
}

/// Of any other record of a payment, which has had `count` so far.
pub(crate) fn later(space: &KeySpace, payment: &str, count: usize) -> Key {
    space.key(format!("later:{count}:{payment}"))
}
