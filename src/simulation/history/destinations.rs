//! The three destinations of outgoing events.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

pub(crate) struct Destination {
    pub(crate) name: &'static str,
    pub(crate) secrets: &'static [&'static str],
    /// `None` for every type.
    pub(crate) events: Option<&'static [&'static str]>,
}

/// It refuses every post in some histories, even after the faults have stopped.
pub(crate) const NEGLECTED: &str = "neglected";
/// In the order of their names. Some types go to one of them, and some to two.
pub(crate) const DESTINATIONS: [Destination; 3] = [
    Destination { name: "app", secrets: &["the old secret of app", "its new one"], events: None },
    Destination { name: "mailer", secrets: &["the mailer's own"], events: Some(&["balance.low"]) },
    Destination {
        name: NEGLECTED,
        secrets: &["one that nobody remembers"],
        events: Some(&["grant.*", "provider.reversed"]),
    },
];

/// The `destinations` section of the settings.
pub(crate) fn destination_settings(url_of: impl Fn(&str) -> String) -> Value {
    let entry = |Destination { name, secrets, events }| {
        let secrets = secrets.iter().map(|it| format!("whsec_{}", BASE64_STANDARD.encode(it)));
        let (url, secrets) = (url_of(name), Vec::from_iter(secrets));
        (name.to_owned(), json!({"url": url, "secrets": secrets, "events": events}))
    };
    Value::Object(DESTINATIONS.into_iter().map(entry).collect())
}
