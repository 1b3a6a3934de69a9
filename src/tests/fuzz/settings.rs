//! The settings, none of whose secrets may be shown.

use serde_json::json;

use super::events::{signed, sources};
use super::fuzz;
use super::mutator::reordered;
use crate::clock::Timestamp;
use crate::providers::{Delivery, Draft};
use crate::settings::Settings;
use crate::tests::webhooks::support::sample;

/// Every key and secret below holds it, and it is valid as hex and as Base64.
const SECRET: &str = "5ec2e75ec2e7";

#[test]
fn no_error_shows_a_secret_and_accepted_settings_can_be_used() {
    let documents = Vec::from_iter(sources().into_iter().map(|mut source| {
        let prefix = if source["provider"] == "adyen" { "" } else { "whsec_" };
        source["secrets"] = json!([format!("{prefix}{SECRET}"), format!("{prefix}{SECRET}0000")]);
        let client = json!({"keys": [format!("payonce_{SECRET}"), format!("sha256:{SECRET:0<64}")],
            "allow": ["pay", "read"], "key_space": "shop", "max_amount": {"USD": 5000}});
        let destination = json!({"url": format!("https://me:{SECRET}@example.com:8443/{SECRET}"),
            "secrets": [format!("whsec_{}", SECRET.repeat(3))], "events": ["grant.*"]});
        json!({"api_key": SECRET, "clients": {"shop": client}, "webhooks": {"hook": source},
            "destinations": {"app": destination}})
    }));
    fuzz(|round| {
        round.run(200, async |mutator| {
            let (valid, donor) = (mutator.pick(&documents), mutator.pick(&documents));
            let document = mutator.json(valid, donor);
            let settings = match Settings::parse(&document) {
                Ok(settings) => settings,
                Err(invalid) => {
                    assert!(!invalid.to_string().contains(SECRET), "{invalid}");
                    return false;
                }
            };
            let again = Settings::parse(reordered(&document).as_bytes()).unwrap();
            assert_eq!(format!("{again:?}"), format!("{settings:?}"));
            for destination in settings.destinations.values() {
                assert!(!destination.url.origin.contains('@') && !destination.events.is_empty());
            }
            for source in settings.sources.values().filter(|it| it.secret_count() > 0) {
                let (body, now) = (sample(source.provider_name), Timestamp::EPOCH);
                let Draft { headers, body, .. } = &signed(source, body, now).unwrap();
                assert_eq!(source.open(&Delivery { headers, body, now }).err(), None);
            }
            true
        });
    });
}
