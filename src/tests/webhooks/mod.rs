//! Webhooks, from signed bytes to balances.

mod adyen;
mod by_hand;
mod captures;
mod cost;
mod disputes;
mod grants;
mod import;
mod instructions;
mod late_news;
mod once;
mod operator;
mod paddle;
mod parking;
mod partial;
pub(crate) mod payloads;
mod plans;
mod razorpay;
mod route;
mod settings;
mod signatures;
mod silence;
mod square;
mod stories;
mod stripe;
mod subscriptions;
mod sums;
pub(crate) mod support;
