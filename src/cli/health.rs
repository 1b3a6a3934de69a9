//! `payonce health`

use std::io::{Write, stdout};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use clap::Args;
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode};

use super::address::ServerAddress;
use super::output::root_cause;
use super::{FOUND_A_FAULT, Finished, ending_with};

/// Under the `Dockerfile`'s own timeout, so that the cause is printed.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Ask a running server whether it is up, for an image without a shell. Exits 1 if it is not
#[derive(Args)]
#[command(after_help = "Example:\n  payonce health --listen 127.0.0.1:8080")]
pub(super) struct Health {
    #[command(flatten)]
    address: ServerAddress,
}

impl Health {
    pub(super) async fn run(self) -> Finished {
        let url = format!("http://{}/health", reachable(self.address.resolve().await?));
        let client = Client::builder().timeout(TIMEOUT).redirect(Policy::none());
        let client = client.no_proxy().tls_certs_only([]).build()?;
        let (is_up, outcome) = match client.get(&url).send().await.map(|reply| reply.status()) {
            Ok(status) => (status == StatusCode::OK, format!("answered {status}")),
            Err(error) => (false, format!("gave no reply: {}", root_cause(error))),
        };
        ending_with(if is_up { 0 } else { FOUND_A_FAULT }, writeln!(stdout(), "{url} {outcome}"))
    }
}

/// A server that listens on every interface is asked on loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    address
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unspecified_address_becomes_loopback() {
        for (listening, asked) in [
            ("0.0.0.0:80", "127.0.0.1:80"),
            ("[::]:80", "[::1]:80"),
            ("192.0.2.1:80", "192.0.2.1:80"),
        ] {
            assert_eq!(reachable(listening.parse().unwrap()).to_string(), asked);
        }
    }
}
