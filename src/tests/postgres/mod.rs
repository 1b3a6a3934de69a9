//! What is particular to PostgreSQL. Its share of the common suite is every `on_postgres` module.

#![cfg(feature = "postgres")]

mod connections;
mod defences;
mod duplicates;
mod isolation;
mod migrations;
mod parity;
mod plans;
mod poolers;
mod queues;
mod schema;
mod servers;
mod sweeping;
mod transaction_timeout;
mod urls;
