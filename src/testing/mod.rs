//! What the tests share: an app around the real router, a clock, stores, and faults on the wire.

mod app;
mod clock;
pub(crate) mod counting;
pub(crate) mod description;
pub(crate) mod dynamodb;
mod meter;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod receiver;
mod stores;
mod tap;

pub(crate) use app::{API_KEY, Answer, TestApp, usd};
pub(crate) use clock::TestClock;
pub(crate) use meter::{Cost, Meter, billed};
pub(crate) use receiver::{Mood, Receiver};
pub(crate) use stores::on_every_store;
pub(crate) use tap::{COMMIT, Fault, Tap};
