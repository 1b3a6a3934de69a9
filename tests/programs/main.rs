//! Tests of the built programs, as their users run them.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod commands;
mod console;
mod containers;
mod crash;
mod credentials;
mod demo;
mod events;
mod function;
mod mistakes;
mod postgres;
mod serve;
mod support;
mod watching;
mod webhooks;
