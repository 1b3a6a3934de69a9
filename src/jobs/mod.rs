//! Work on the whole ledger. Jobs return data and never print.

pub(crate) mod sweep;
