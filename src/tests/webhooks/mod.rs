//! Webhooks, from signed bytes to balances.

pub(crate) mod payloads;
mod stripe;
pub(crate) mod support;
