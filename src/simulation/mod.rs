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
//! `runs/phases.rs` tells what happens in one, and `docs/simulation.md` how to run them.
//!
//! # Layers
//!
//! Each imports only from those above it, and no files import each other in a circle.
//!
//! | Layer | What it has |
//! |---|---|
//! | `history` | the vocabulary: requests, providers' facts, records, events, commits and faults |
//! | `checker` | the promises, and a model of a ledger by which it judges a history |
//! | `world` | one history's dice, weather and log, and the trait `Deployment` |
//! | `simulated` | the deployment in simulated time: DynamoDB, links, instances and a receiver |
//! | `workload` | what the clients ask for |
//! | `actors` | clients, scenes, subscribers, jobs, senders and operators, on any deployment |
//! | `runs` | the phases of a history, its verdict, and the tally of many |
//! | `postgres` | the deployment of real servers on PostgreSQL, and its tests |
//! | `tests`, `busy_account` | the tests in simulated time |
//!
//! # Adding to it
//!
//! - **An operation:** an `Ask` with its route and its form in a batch in `history/request.rs`, a draw
//!   in `workload/requests.rs`, its rule in `checker/model/rules.rs`, its effect on cash and grants in
//!   `checker/model/purse.rs`, and its outcomes in `runs/tally.rs`. One that chance seldom reaches
//!   gets a step in `actors/scenes.rs`.
//! - **A provider's fact:** a `News` with its event in `history/fact.rs`, its place in
//!   `workload/stories.rs`, and its rule and type of outgoing event in `checker/facts`.
//! - **A type of outgoing event:** its cause in `checker/events.rs`, any new field in
//!   `history/outgoing.rs` and `checker/posts.rs`, and its name in `runs/tally.rs`.
//! - **A fault:** a `Fault` in `history/fault.rs`, its weight in `world/weather.rs`, and its effect in
//!   `simulated/link.rs`. A post's has both in `simulated/receiver.rs`, and a real server's in
//!   `postgres/faults.rs`.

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
