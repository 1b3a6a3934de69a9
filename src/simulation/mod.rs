//! A deterministic simulator: the real router, protocol and DynamoDB store, under faults.
//!
//! ```text
//! workload ─► instance ─► router ─► protocol ─► store ─► SDK ─► link ─► dynamo ─► engine
//!    │                                                        (faults)    │
//!    └─ requests and answers ─────► history ◄───── writes that landed ────┘
//!                                      └─► checker ◄── the tables at the end
//! ```
//!
//! Senders take the stored events through the same link, and post them to the receiver, which has
//! faults of its own and enters each post in the history.
//!
//! A history runs on one thread and tokio's paused clock, and draws everything from its seed.
//! The module `postgres` plays the same histories on real servers.
//! `docs/simulation.md` says how to run it and how to add an operation.

mod actors;
mod busy_account;
mod checker;
mod history;
#[cfg(feature = "postgres")]
mod postgres;
mod runs;
mod simulated;
mod tests;
mod workload;
mod world;

pub(crate) use runs::Ledgers;
