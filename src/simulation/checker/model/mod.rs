//! A ledger in memory, with no keys, leases or retries: what each operation should do.
//!
//! `rules` judges a request, with `holds` and `splits`, against the `ledger`. That is made of
//! `account`s, each with a `purse` of cash, `grants` and `allowances`, and with `budgets`.

mod account;
mod allowances;
mod boundaries;
mod budgets;
mod grants;
mod holds;
mod ledger;
mod limits;
mod line;
mod periods;
mod purse;
mod rules;
mod splits;

pub(crate) use self::account::Account;
pub(crate) use self::ledger::Model;
pub(crate) use self::line::Line;
pub(crate) use self::purse::Purse;
