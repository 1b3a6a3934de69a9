//! The embedded store: the DynamoDB store, unchanged, on the dynoxide engine in this process.
//!
//! The SDK's HTTP client is replaced by a [`Wire`], so no port is opened and no proxy is asked.
//! That wire is also where tests and `payonce demo` inject their faults.

mod creation;
mod directory;
mod engine;
mod files;
mod wire;

pub(crate) use engine::Engine;
pub(crate) use wire::{Call, Lost, Reply, Wire, store_over};
