//! The console: server-rendered pages and forms for support and finance staff.
//!
//! It keeps nothing between requests, so any instance can answer any of them. A session is in its
//! cookie, and a form's idempotency key in its address. The templates are in `templates/console`.
//!
//! Each group of modules imports only from the groups above it.

mod amount;
mod calendar;
mod paths;
mod values;

mod origin;
pub(crate) mod session;

mod draft;

mod parts;

mod action;
mod sent;
mod words;

mod story;

mod reply;

mod trouble;

mod visit;

mod parked_money;
mod way_out;

mod lists;

mod forms;

mod pages;

mod envelope;

mod router;

pub(crate) use router::Console;
