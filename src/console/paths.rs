//! The console's addresses.

use std::fmt::Display;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::ledger::{AccountId, EventId, ParkedId, RecordId};

pub(super) const HOME: &str = "/console";
pub(super) const SIGN_IN: &str = "/console/sign-in";
pub(super) const SEARCH: &str = "/console/search";
pub(super) const ACCOUNTS: &str = "/console/accounts";
pub(super) const RECORDS: &str = "/console/records";
pub(super) const PARKED: &str = "/console/parked";
pub(super) const EVENTS: &str = "/console/events";
pub(super) const STYLESHEET: &str = "/console/style.css";
pub(super) const ICON: &str = "/console/icon.svg";
/// Follows an account's address.
pub(super) const STATEMENT: &str = "/statement";
/// The parameter with which an account's page also fetches its statement.
pub(super) const DOWNLOAD: &str = "download";

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

pub(super) fn within(list: &str, id: &impl Display) -> String {
    format!("{list}/{}", utf8_percent_encode(&id.to_string(), ESCAPED))
}

pub(super) fn account(id: &AccountId) -> String {
    within(ACCOUNTS, id)
}

pub(super) fn records_of(id: &AccountId) -> String {
    format!("{}/records", account(id))
}

pub(super) fn limits_of(id: &AccountId) -> String {
    format!("{}/limits", account(id))
}

pub(super) fn record(id: RecordId) -> String {
    within(RECORDS, &id)
}

pub(super) fn parked(id: ParkedId) -> String {
    within(PARKED, &id)
}

pub(super) fn event(id: EventId) -> String {
    within(EVENTS, &id)
}

pub(super) fn failing_events() -> String {
    with_query(EVENTS, [("show", "failing")])
}

/// Parameters without a value are left out.
pub(super) fn with_query<'a>(
    path: &str,
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// `target` if it is a page of the console, so that no link can send a person elsewhere.
pub(super) fn own_or_home(target: &str) -> &str {
    let rest = target.strip_prefix(HOME).filter(|rest| rest.starts_with(['/', '?']));
    let is_own = rest.is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_graphic()));
    if is_own { target } else { HOME }
}

/// These are the same for everyone, and so need no session.
pub(super) fn is_asset(path: &str) -> bool {
    [STYLESHEET, ICON].contains(&path)
}
