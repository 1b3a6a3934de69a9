//! Where log lines go, and in what shape.

use std::borrow::Cow;
use std::str::FromStr;
use std::time::Duration;

use http::{HeaderMap, Method, Uri};
use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

/// How many bytes are logged of the parts that a caller chooses. The method and the path get the
/// fewest, because anyone can send them.
const LOGGED_OF_METHOD: usize = 16;
const LOGGED_OF_PATH: usize = 256;
const LOGGED_OF_NOTE: usize = 2048;

/// One JSON object a line, which CloudWatch Logs and other collectors index by field.
pub(crate) fn as_json(out: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .with_writer(out)
        .flatten_event(true)
        .with_current_span(false)
        .with_span_list(false)
        .with_target(false);
    tracing_subscriber::registry().with(targets()).with(lines).init();
}

/// Readable lines. `out` leads to standard error, so that standard output has only a command's
/// result.
#[cfg(feature = "cli")]
pub(crate) fn as_text(out: impl for<'a> MakeWriter<'a> + Send + Sync + 'static) {
    use std::io::{IsTerminal, stderr};

    let lines = tracing_subscriber::fmt::layer()
        .with_writer(out)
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

pub(crate) fn method(method: &Method) -> Cow<'_, str> {
    cut_short(method.as_str(), LOGGED_OF_METHOD)
}

/// Beyond ASCII there are characters that steer a terminal, and JSON does not escape them.
pub(crate) fn path(uri: &Uri) -> String {
    cut_short(&Cow::from(utf8_percent_encode(uri.path(), CONTROLS)), LOGGED_OF_PATH).into_owned()
}

/// The account in a path of the API or the console.
pub(crate) fn account_in<Id: FromStr>(uri: &Uri) -> Option<Id> {
    let id = uri.path().split_once("/accounts/")?.1.split('/').next()?;
    percent_decode_str(id).decode_utf8().ok()?.parse().ok()
}

pub(crate) fn ms(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}

/// From W3C Trace Context's `traceparent`. Anything malformed is left out, as that standard asks.
pub(crate) fn trace_id(headers: &HeaderMap) -> Option<String> {
    let mut parts = headers.get("traceparent")?.to_str().ok()?.split('-');
    let mut digits = |count| {
        let is_hex = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        parts.next().filter(|part| part.len() == count && part.bytes().all(is_hex))
    };
    let [version, trace, parent, _flags] = [digits(2)?, digits(32)?, digits(16)?, digits(2)?];
    let is_zero = |id: &str| id.bytes().all(|digit| digit == b'0');
    (version != "ff" && !is_zero(trace) && !is_zero(parent)).then(|| trace.to_owned())
}

pub(crate) fn note(note: &str) -> Cow<'_, str> {
    cut_short(note, LOGGED_OF_NOTE)
}

/// For text whose length a caller chooses, so that nobody can fill a disk through the log.
fn cut_short(text: &str, most_bytes: usize) -> Cow<'_, str> {
    if text.len() <= most_bytes {
        return text.into();
    }
    format!("{}… ({} bytes)", &text[..text.floor_char_boundary(most_bytes)], text.len()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_between_characters_and_says_how_long_it_was() {
        assert_eq!(cut_short("café", 5), "café");
        assert_eq!(cut_short("café", 4), "caf… (5 bytes)");
    }
}
