//! Telling this machine's own addresses from any other.

use url::{Host, Url};

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// For a `Host` header. A web page can make its own name lead to a loopback address, but the browser
/// then sends that name.
pub(crate) fn is_local_host(host: &[u8]) -> bool {
    let url = str::from_utf8(host).ok().and_then(|host| Url::parse(&format!("http://{host}")).ok());
    url.is_some_and(|url| is_loopback(&url))
}
