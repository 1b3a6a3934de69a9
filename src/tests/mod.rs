//! Tests through the real router and the real store code. Those of the programs are in `tests/`.

mod acceptance;
mod deployment;
mod faults;
mod jobs;
mod postgres;
mod webhooks;
