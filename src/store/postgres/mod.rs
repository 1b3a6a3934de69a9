//! The ledger on PostgreSQL, as `schema.sql` defines it. Its statements are in [`sql`], apart from
//! those of [`copy`], [`migrations`], [`schema`] and the schema's functions.
//!
//! A payment on an account that this process has seen is one round trip, and a replay is two.
//! Nothing is kept in a session, so a pooler in transaction mode may stand between.

mod address;
mod arrays;
mod commit;
mod copy;
mod errors;
mod events;
mod lists;
pub(crate) mod migrations;
mod parking;
mod pool;
mod positions;
mod reads;
mod rows;
mod schema;
mod snapshot;
pub(crate) mod sql;
mod statement;
mod tls;
mod totals;
mod transaction;
mod writes;

pub(crate) use self::address::Address;
pub(crate) use self::pool::PostgresStore;
