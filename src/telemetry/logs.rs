//! Where log lines go, and in what shape.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// One JSON object a line on standard output, which CloudWatch Logs indexes by field.
pub(crate) fn as_json() {
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_current_span(false)
        .with_span_list(false)
        .with_target(false);
    tracing_subscriber::registry().with(targets()).with(lines).init();
}

/// Readable lines on standard error, which leaves standard output to a command's result.
#[cfg(feature = "cli")]
pub(crate) fn for_terminal() {
    use std::io::{IsTerminal, stderr};

    let lines = tracing_subscriber::fmt::layer()
        .with_writer(stderr)
        .with_ansi(stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
        .with_target(false);
    tracing_subscriber::registry().with(targets()).with(lines).init();
}

/// Fixed, because the libraries' debug lines hold whole requests, secrets included, and the
/// embedded engine warns about every replay.
fn targets() -> Targets {
    Targets::new()
        .with_target("payonce", LevelFilter::INFO)
        .with_target("lambda_runtime", LevelFilter::ERROR)
}
