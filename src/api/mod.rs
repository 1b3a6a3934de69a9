//! The HTTP API: one router for Lambda, `payonce serve` and the tests.
//!
//! Each group of modules imports only from the groups above it.

mod connection_standing;
mod invocation;
pub(crate) mod query;
mod reply;
mod running;
mod store_check;
mod trail;
pub(crate) mod view;

mod log_line;
mod problem;
pub(crate) mod published;

mod access;
pub(crate) mod body;
mod declines;
mod page;
mod prefer;

mod arrival;

mod call;

mod actions;

mod keyed;

// The handlers.
mod accounts;
mod batches;
mod changes;
mod events;
mod explanations;
mod meta;
mod records;
mod totals;
mod webhooks;

// Handlers too, which use those above.
mod limits;
mod parked;

pub(crate) mod route;

pub(crate) mod routes;

mod memory;

mod envelope;
mod openapi;

mod router;

pub(crate) use connection_standing::ConnectionStanding;
pub(crate) use events::RESENDING_NEEDS;
pub(crate) use invocation::Invocation;
pub(crate) use log_line::LogLine;
pub(crate) use parked::PARKED_EVENTS_NEED;
pub(crate) use router::Api;
pub(crate) use running::Running;
pub(crate) use trail::Trail;
