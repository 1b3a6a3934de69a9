//! The forms. Each goes through the same steps, at one address that holds its idempotency key:
//!
//! ```text
//! fill in ─► review the effect ─► confirm ─┬─ done, now or before ─► the result's page
//!    ▲            │                        ├─ unknown ─► send the same again
//!    └─ refused ──┴────────────────────────┘
//! ```
//!
//! Pages are never cached, so a key in a hidden field would be new after every reload or step back.
//! In the address it stays the same, and the form can tell that it has been sent.

mod field;
mod key;

mod task;

mod effect;
mod parked_effect;

mod keyed;

mod on_account;
mod on_allowance;
mod on_event;
mod on_limits;
mod on_parked;
mod on_record;

mod steps;

pub(super) use steps::serve;
