//! Which site a request comes from, by the headers that a page's script cannot set.

use http::HeaderMap;
use http::header::{HOST, ORIGIN};
use url::Url;

use crate::input;

const FETCH_SITE: &str = "sec-fetch-site";

fn header(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// Whether it comes from the console's own pages. One that does not say is taken to be foreign.
///
/// `Sec-Fetch-Site` decides if it is there, since it survives a proxy that rewrites `Host`.
pub(super) fn is_own(headers: &HeaderMap) -> bool {
    if let Some(site) = headers.get(FETCH_SITE) {
        return site == "same-origin";
    }
    let origin = header(headers, ORIGIN).and_then(|origin| origin.split_once("://"));
    origin.zip(header(headers, HOST)).is_some_and(|((_, it), host)| it.eq_ignore_ascii_case(host))
}

/// A link on another site led here, so the browser has held the session's cookie back.
pub(super) fn is_link_from_elsewhere(headers: &HeaderMap) -> bool {
    header(headers, FETCH_SITE) == Some("cross-site")
}

/// Whether the browser itself has the console on plain HTTP at a loopback address. It goes by
/// `Origin`, because a proxy on the same machine can make `Host` a loopback address.
pub(super) fn is_loopback(headers: &HeaderMap) -> bool {
    let origin = header(headers, ORIGIN).and_then(|origin| Url::parse(origin).ok());
    origin.is_some_and(|url| url.scheme() == "http" && input::is_loopback(&url))
}
