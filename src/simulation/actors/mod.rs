//! Those who play a history: clients, scenes, subscribers, jobs, senders of events and operators.
//! They reach payonce through the [`Fleet`], and so work alike on every deployment.

mod clients;
mod fleet;
mod jobs;
mod operators;
mod scenes;
mod senders;
mod subscribers;

pub(crate) use self::clients::{client, settle, settle_requests};
pub(crate) use self::fleet::Fleet;
pub(crate) use self::jobs::{import, jobs, run_audit, run_calm_sweep, settle_by_sweeps};
pub(crate) use self::operators::{clear_parked, operator};
pub(crate) use self::scenes::scenes;
pub(crate) use self::senders::{list_events, sender, settle_deliveries};
pub(crate) use self::subscribers::subscribers;
