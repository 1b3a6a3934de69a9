//! The courier that really posts.

use std::error::Error;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use http::header::RETRY_AFTER;
use reqwest::Client;
use reqwest::redirect::Policy;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc2822;

use super::courier::{Courier, Undelivered};
use crate::clock::Timestamp;
use crate::providers::Draft;
use crate::settings::DestinationUrl;

const USER_AGENT: &str = concat!("payonce/", env!("CARGO_PKG_VERSION"));
const MAX_ERROR_CHARS: usize = 200;

/// Each client is built when it is first needed, since loading the root certificates takes time.
#[derive(Default)]
pub(crate) struct HttpCourier {
    https: OnceLock<Result<Client, Undelivered>>,
    loopback: OnceLock<Result<Client, Undelivered>>,
}

#[async_trait]
impl Courier for HttpCourier {
    async fn post(&self, url: &DestinationUrl, message: Draft) -> Result<(), Undelivered> {
        let request = self.client_for(url)?.post(url.expose());
        let reply = request.headers(message.headers).body(message.body).send().await;
        let reply = reply.map_err(without_url)?;
        if reply.status().is_success() {
            return Ok(());
        }
        // The body is never read. It could be endless, and an error page often quotes the URL.
        let retry_after = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Err(Undelivered {
            retry_after: retry_after.and_then(|value| wait_in(value, message.now)),
            ..Undelivered::answered(reply.status())
        })
    }
}

impl HttpCourier {
    fn client_for(&self, url: &DestinationUrl) -> Result<Client, Undelivered> {
        let builder = || Client::builder().redirect(Policy::none()).user_agent(USER_AGENT);
        let client = if url.is_https() {
            self.https.get_or_init(|| builder().build().map_err(without_url))
        } else {
            // Plain text must not leave this machine, as it would through a proxy.
            let local = || builder().no_proxy().tls_certs_only([]).build().map_err(without_url);
            self.loopback.get_or_init(local)
        };
        client.clone()
    }
}

/// Only the innermost cause, such as "Connection refused".
fn without_url(error: reqwest::Error) -> Undelivered {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let cause = causes.last().unwrap_or(&error).to_string();
    let printable = cause.chars().filter(|character| !character.is_control());
    Undelivered::because(format!(
        "no reply: {}",
        String::from_iter(printable.take(MAX_ERROR_CHARS))
    ))
}

/// `Retry-After` is a number of seconds or a date.
fn wait_in(value: &str, now: Timestamp) -> Option<Duration> {
    let until_date =
        || Some(Timestamp::from(OffsetDateTime::parse(value, &Rfc2822).ok()?).since(now));
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |value| wait_in(value, "2026-12-25T09:30:00Z".parse().unwrap());
        assert_eq!(wait("120"), Some(Duration::from_secs(120)));
        assert_eq!(wait("Fri, 25 Dec 2026 09:40:00 GMT"), Some(Duration::from_secs(600)));
        assert_eq!(wait("Fri, 25 Dec 2026 09:00:00 GMT"), Some(Duration::ZERO));
        assert_eq!([wait("-1"), wait("soon"), wait("")], [None; 3]);
    }
}
