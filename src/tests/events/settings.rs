//! Destinations in the settings. These URLs are only parsed.

use serde_json::{Value, json};
use strum::VariantArray;

use super::parse;
use crate::ledger::EventType;
use crate::testing::Receiver;

fn with(field: &str, value: Value) -> Value {
    let mut destination = Receiver::destination("app.example.com");
    destination[field] = value;
    json!({"app": destination})
}

#[test]
fn a_url_is_https_or_on_loopback_and_only_its_origin_is_shown() {
    for (url, origin) in [
        ("https://app.example.com", "https://app.example.com"),
        ("https://hush:hush@app.example.com:8443/hush?hush=hush", "https://app.example.com:8443"),
        ("https://hush%2F@app.example.com/hush%40hush", "https://app.example.com"),
        ("http://localhost:8080/hush", "http://localhost:8080"),
        ("http://127.0.0.1/hush", "http://127.0.0.1"),
        ("http://[::1]:8080/hush", "http://[::1]:8080"),
    ] {
        let settings = parse(with("url", json!(url))).unwrap();
        assert_eq!(settings.destinations["app"].url.origin, origin);
        assert!(!format!("{settings:?}").contains("hush"));
    }
}

#[test]
fn a_fault_names_its_field_and_never_its_value() {
    let urls = [
        "http://hush.example.com",
        "http://127.0.0.1.hush.example.com",
        "http://localhost@hush.example.com",
        "http://hush.example.com\\@localhost",
        "http://hush.example.com#@localhost",
        "ftp://localhost/hush",
        "https://example.com:hush",
        "https://example.com:99999/hush",
        "https:///hush",
        "/hush",
        "https:hush.example.com",
        "https://hush/x@app.example.com/",
        "https://hush:1234/hush@app.example.com/",
        "https://hush?x@app.example.com/",
        "https://hush#x@app.example.com/",
        "https://999.999.999.999/hush",
        "https://[zzz]/hush",
        "http://[127.0.0.1]/hush",
        "https://example.com:0/hush",
    ];
    let others = [
        ("url", Value::Null),
        ("secrets", Value::Null),
        ("secrets", json!([])),
        ("secrets", json!(["hush!"])),
        ("events", json!([])),
        ("events", json!(["hush.*"])),
        ("events", json!(["balance"])),
        ("events", json!(["balance.l*"])),
        ("unknown", json!("hush")),
    ];
    for (field, value) in urls.map(|url| ("url", json!(url))).into_iter().chain(others) {
        let error = parse(with(field, value.clone())).expect_err(&value.to_string());
        assert!(error.starts_with(&format!("`destinations.app.{field}")), "{error}");
        assert!(!error.contains("hush"), "{error}");
    }
    assert!(parse(json!({"two words": Receiver::destination("app")})).is_err());
}

#[test]
fn a_url_in_the_place_of_a_name_is_not_echoed() {
    let url = "https://user:hush@app.example.com/hush";
    for (destinations, field) in [
        (json!({url: Receiver::destination("app")}), "`destinations.<hidden>` needs a name"),
        (json!({url: "no object"}), "`destinations.<hidden>` must be"),
        (with(url, json!(1)), "`destinations.app.<hidden>` is not a known field"),
    ] {
        let error = parse(destinations).unwrap_err();
        assert!(error.starts_with(field) && !error.contains("hush"), "{error}");
    }
}

#[test]
fn events_default_to_all() {
    for all in [Value::Null, json!(["*"])] {
        assert_eq!(
            parse(with("events", all)).unwrap().destinations["app"].events,
            EventType::VARIANTS
        );
    }
}
