//! A `postgres://` URL, as hosted databases print it. The driver reads all but our own parameters.
//!
//! No message here repeats any part of the URL that could be a password.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::tls::{Mode, Tls};
use crate::input::Invalid;
use crate::store::error::causes;

/// Several processes fit within PostgreSQL's default of 100 connections.
const DEFAULT_POOL_SIZE: NonZeroU16 = NonZeroU16::new(16).unwrap();
const DEFAULT_PORT: u16 = 5432;

#[derive(Clone)]
pub(crate) struct Address {
    pub(super) config: Config,
    pub(super) tls: Tls,
    pool_size: NonZeroU16,
}

impl Address {
    pub(crate) fn pool_size(&self) -> usize {
        self.pool_size.get().into()
    }

    pub(crate) fn is_on_this_machine(&self) -> bool {
        is_on_this_machine(&self.config)
    }
}

impl FromStr for Address {
    type Err = Invalid;

    fn from_str(url: &str) -> Result<Self, Invalid> {
        // A bare delimiter in a password would move the rest of it into the host, which is logged.
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let (credentials, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        if credentials.contains(['@', '/', '?']) {
            return Err(Invalid::new(
                "is ambiguous; in a user name, password or parameter write @ as %40, / as %2F and \
                 ? as %3F",
            ));
        }
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut servers, database) = rest.split_once('/').unwrap_or((rest, ""));
        let parameters = query.split('&').filter(|parameter| !parameter.is_empty());
        let parameters = parameters.map(|parameter| parameter.split_once('='));
        let mut parameters = parameters.collect::<Option<Vec<_>>>().ok_or_else(unexplained)?;
        // The driver gives each server before the path a host and a port, even if it names only one.
        if parameters.iter().any(|(name, _)| ["host", "port"].contains(&&*decoded(name))) {
            let (host, port) = match servers.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                Some(ipv6) if !ipv6.contains(',') => (ipv6, ""),
                _ => servers.split_once(':').unwrap_or((servers, "")),
            };
            let named = [("host", host), ("port", port)];
            parameters.extend(named.into_iter().filter(|(_, value)| !value.is_empty()));
            servers = "";
        }

        let (mut tls, mut pool_size) = (Tls::default(), DEFAULT_POOL_SIZE);
        let (mut for_driver, mut application) = (Vec::new(), "payonce".to_owned());
        let mut seen = BTreeSet::new();
        for (escaped_name, escaped) in parameters {
            let (name, value) = (decoded(escaped_name), decoded(escaped));
            match (&*name, &*value) {
                // libpq would call only the last, and the driver would try the first.
                ("host" | "hostaddr" | "port", _) if !seen.insert(name.clone()) => {
                    return Err(Invalid::new(format!("names its {name} twice; keep one")));
                }
                ("sslmode", mode) => tls.mode = Some(mode.parse().map_err(within("sslmode"))?),
                ("ssl", "true") => tls.mode = Some(Mode::Require),
                ("sslrootcert", file) => tls.roots = Some(file.into()),
                ("sslcert", file) => tls.certificate = Some(file.into()),
                ("sslkey", file) => tls.key = Some(file.into()),
                ("pool_size", size) => {
                    let invalid = |_| Invalid::new("has a pool_size that is not 1 to 65535");
                    pool_size = size.parse().map_err(invalid)?;
                }
                ("fallback_application_name", name) => application = name.to_owned(),
                // Hints that a pooler stands between, for drivers that need to be told.
                ("pgbouncer" | "supa", _) => {}
                ("gssencmode", mode) if mode != "require" => {}
                ("client_encoding", it) if it.replace('-', "").eq_ignore_ascii_case("utf8") => {}
                // To libpq this is the system's default, and the driver would fail to connect.
                ("keepalives_count", "0") => {}
                ("keepalives_count", _) => for_driver.push(format!("keepalives_retries={escaped}")),
                // A primary that takes no writes would be of no use.
                ("target_session_attrs", "primary") => {
                    for_driver.push(format!("{name}=read-write"))
                }
                ("host", _) => for_driver.extend(escaped.split(',').map(|it| format!("host={it}"))),
                _ => for_driver.push(format!("{escaped_name}={escaped}")),
            }
        }

        let at = if credentials.is_empty() { "" } else { "@" };
        let query = for_driver.join("&");
        let for_driver = format!("postgres://{credentials}{at}{servers}/{database}?{query}");
        let mut config: Config = for_driver.parse().map_err(|error| {
            // An unknown parameter may be the tail of a password with a bare `&` in it.
            if url.contains("password=") {
                return unexplained();
            }
            Invalid::new(format!("is not a valid URL: {}", causes(&error)))
        })?;
        check_servers(&config)?;
        // Whoever names roots wants the server checked, even on this machine.
        if is_on_this_machine(&config) && tls.roots.is_none() {
            tls.mode.get_or_insert(Mode::Prefer);
        }
        config.ssl_mode(tls.negotiation()?);
        if config.get_application_name().is_none() {
            config.application_name(application);
        }
        let address = Self { config, tls, pool_size };
        // A mistyped separator has put the password into a part that is logged.
        if address.to_string().contains("password=") {
            return Err(Invalid::new(
                "is ambiguous; start the parameters with ? and join them with &",
            ));
        }
        Ok(address)
    }
}

fn is_on_this_machine(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name.eq_ignore_ascii_case("localhost")
                || name.parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

fn within(parameter: &str) -> impl Fn(Invalid) -> Invalid {
    move |cause| Invalid::new(format!("has an {parameter} that {cause}"))
}

fn unexplained() -> Invalid {
    Invalid::new("is not a valid URL; check its port and parameters, and write & as %26")
}

/// The driver would find these faults only on connecting, where they look like an outage.
fn check_servers(config: &Config) -> Result<(), Invalid> {
    let (hosts, addresses) = (config.get_hosts(), config.get_hostaddrs());
    let (servers, ports) = (hosts.len().max(addresses.len()), config.get_ports().len());
    if servers == 0 || (addresses.is_empty() && hosts.contains(&Host::Tcp(String::new()))) {
        return Err(Invalid::new("names no host; write postgres://USER@HOST/DATABASE"));
    }
    if ![0, servers].contains(&hosts.len()) || ![0, servers].contains(&addresses.len()) {
        return Err(Invalid::new("needs one hostaddr for each host"));
    }
    if ports > 1 && ports != servers {
        return Err(Invalid::new(format!(
            "has {ports} ports for {servers} host(s); give one port, or one for each host"
        )));
    }
    Ok(())
}

/// The user, the servers that are called and the database, and nothing else.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let config = &self.config;
        let user = config.get_user().map(|user| format!("{user}@")).unwrap_or_default();
        let hosts: Vec<_> = match config.get_hostaddrs() {
            [] => config.get_hosts().iter().map(name_of).collect(),
            addresses => addresses.iter().map(ToString::to_string).collect(),
        };
        let ports = config.get_ports().iter().cycle().chain(std::iter::repeat(&DEFAULT_PORT));
        let servers = hosts.iter().zip(ports).map(|(host, port)| match host.contains(':') {
            true => format!("[{host}]:{port}"),
            false => format!("{host}:{port}"),
        });
        let servers = servers.collect::<Vec<_>>().join(",");
        write!(f, "postgres://{user}{servers}/{}", config.get_dbname().unwrap_or_default())
    }
}

fn name_of(host: &Host) -> String {
    match host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(directory) => directory.display().to_string(),
    }
}
