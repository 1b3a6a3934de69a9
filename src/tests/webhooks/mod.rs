//! Webhooks, from signed bytes to balances.

mod adyen;
mod instructions;
mod operator;
mod paddle;
mod parking;
mod partial;
pub(crate) mod payloads;
mod razorpay;
mod route;
mod settings;
mod signatures;
mod square;
mod stories;
mod stripe;
pub(crate) mod support;
