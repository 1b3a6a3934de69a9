//! What the clients ask for. They share their keys and accounts, so that they get in each other's
//! way. Everything here is drawn from the dice, and nothing is sent.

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
pub(crate) use self::stories::late_disputes;
