//! The pages that change nothing in the ledger.

mod chart;
mod matches;

pub(super) mod account;
pub(super) mod assets;
pub(super) mod events;
pub(super) mod history;
pub(super) mod limits;
pub(super) mod overview;
pub(super) mod parked;
pub(super) mod record;
pub(super) mod search;
pub(super) mod sign_in;
pub(super) mod statement;
