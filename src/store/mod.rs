//! What the ledger needs from a database, and the databases that provide it.
//!
//! Each method is one attempt with no time limit of its own: the caller's budget retries and
//! times out. Any call may be dropped half-way, and may still take effect afterwards.

mod claims;
mod commit;
pub(crate) mod copy;
pub(crate) mod dynamodb;
#[cfg(feature = "embedded")]
pub(crate) mod embedded;
mod error;
mod events;
mod formats;
mod ledger_state;
mod limits;
mod lists;
mod parking;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;

pub(crate) use claims::{Claim, Claims, Lease, Owner};
pub(crate) use commit::{Commits, Committed, Locks, Proposal, Refusal};
pub(crate) use error::StoreError;
pub(crate) use events::{Delivery, DeliveryStatus, Dispatch, Events, Outgoing};
pub(crate) use formats::FORMAT;
pub(crate) use ledger_state::{LedgerState, StateRow};
pub(crate) use limits::Limits;
pub(crate) use lists::{AccountAtInstant, Direction, History, Inspected, Lists, Page};
pub(crate) use parking::{Parked, Parking};

pub(crate) trait Store: Commits + Lists + Parking + Events + Send + Sync {}

impl<T: Commits + Lists + Parking + Events + Send + Sync> Store for T {}
