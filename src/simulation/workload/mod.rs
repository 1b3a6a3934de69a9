//! What the clients ask for. They share their keys and accounts, so that they get in each other's
//! way. Everything here is drawn from the dice, and nothing is sent.
//!
//! They send copies at once, reuse keys, race each other and overlap their batches. Grants expire,
//! allowances renew, limits pass midnight and accounts change time zones while the faults last, so
//! instances whose clocks differ disagree about them.
//!
//! No history reaches the limits on the number of grants, or changes the settings.

mod allowances;
mod bursts;
mod holds;
mod limits;
mod memory;
mod requests;
mod splits;
mod stories;
mod thresholds;

pub(crate) use self::allowances::{ALLOWANCE_NAMES, allowance_patch};
pub(crate) use self::requests::Workload;
pub(crate) use self::stories::{late_disputes, plan_story};
