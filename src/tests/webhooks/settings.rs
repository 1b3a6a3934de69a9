//! Each source's own settings.

use serde_json::{Value, json};

use super::payloads::with;
use super::support::{PROVIDERS, source};
use crate::input::Invalid;
use crate::settings::Settings;

fn parse(webhooks: Value) -> Result<Settings, Invalid> {
    Settings::parse(json!({"webhooks": webhooks}).to_string().as_bytes())
}

#[test]
fn sources_need_no_client_and_show_no_secret() {
    let hidden = json!({"secrets": ["abcdef12"]});
    let sources = PROVIDERS.map(|name| (name.to_owned(), source(name, hidden.clone())));
    let settings = parse(Value::Object(sources.into_iter().collect())).unwrap();

    let spaces = settings.key_spaces();
    let spaces: Vec<_> = spaces.iter().map(|space| space.as_str()).take(3).collect();
    assert_eq!(spaces, ["api:billing", "api:default", "provider:adyen"]);
    let shown = format!("{settings:?}");
    assert!(!shown.contains("abcdef12") && !shown.contains("97, 98, 99"), "{shown}");
}

#[test]
fn a_mistake_names_its_field_and_quotes_no_value() {
    const SECRET: &str = "hunter2!";
    let cases = [
        ("stripe", "/provider", json!(SECRET), "provider"),
        ("stripe", "/secrets", Value::Null, "secrets"),
        ("stripe", "/secrets", json!(SECRET), "secrets"),
        ("stripe", "/secrets", json!([SECRET, ""]), "secrets.1"),
        ("stripe", "/secrets", json!([format!("{SECRET}\n")]), "secrets.0"),
        ("stripe", "/live", json!(SECRET), "live"),
        ("stripe", "/unreferenced", json!(SECRET), "unreferenced"),
        ("stripe", "/account_field", json!(""), "account_field"),
        ("stripe", "/key_space", json!("shop"), "key_space"),
        ("stripe", "/amount", json!(SECRET), "amount"),
        ("stripe", "/subscriptions", json!(SECRET), "subscriptions"),
        ("stripe", "/subscription_grant", json!({}), "subscription_grant"),
        ("stripe", "/connected_accounts", json!(["acct_1", SECRET]), "connected_accounts.1"),
        ("stripe", "/grant", json!({"priority": 101}), "grant.priority"),
        ("adyen", "/grant", json!({"expires_at": "2030-01-01T00:00:00Z"}), "grant.expires_at"),
        ("paddle", "/grant", json!({"expires_in": 0}), "grant.expires_in"),
        ("paddle", "/subscriptions", json!(true), "subscriptions"),
        ("square", "/account_field", json!(SECRET), "account_field"),
        ("razorpay", "/products", json!([SECRET]), "products.0"),
        ("standard", "/grant", json!({}), "grant"),
        ("standard", "/secrets", json!([SECRET]), "secrets.0"),
        ("standard", "/secrets", json!(["whsec_"]), "secrets.0"),
        ("standard", "/allow", json!(["manage"]), "allow.0"),
        ("adyen", "/secrets", json!([SECRET]), "secrets.0"),
        ("adyen", "/capture", Value::Null, "capture"),
        ("adyen", "/capture", json!("manual"), "capture"),
        ("adyen", "/account_field", json!("user"), "account_field"),
        ("square", "/url", Value::Null, "url"),
        ("square", "/url", json!("example.com/hook"), "url"),
        ("razorpay", "/credit_field", json!("credits"), "credit_field"),
        ("paddle", "/credit_field", json!("credits"), "credit_field"),
        ("razorpay", "/subscription_grant", json!({}), "subscription_grant"),
        ("paddle", "/prices", json!({"p": {"credits": -1}}), "prices.p.credits"),
        ("paddle", "/prices", json!({"p": {"credits": 1, "per": "monthly"}}), "prices.p.per"),
        ("paddle", "/prices", json!({"p": {"credits": 1, "every": "month"}}), "prices.p.every"),
        ("paddle", "/subscription_grant", json!({"grace": "3d"}), "subscription_grant.grace"),
        (
            "paddle",
            "/subscription_grant",
            json!({"expires_in": 9, "rollover": 1}),
            "subscription_grant.rollover",
        ),
        ("square", "/prices", json!({}), "prices"),
        ("paddle", "/amount", Value::Null, "amount"),
        ("custom", "/key_space", Value::Null, "key_space"),
        ("custom", "/auth/header", json!("a b"), "auth.header"),
        ("custom", "/auth/hash", json!("md5"), "auth.hash"),
        ("custom", "/auth/prefix", json!(" sha256="), "auth.prefix"),
        ("custom", "/auth/prefix", json!("sha256=\n"), "auth.prefix"),
        ("custom", "/auth/prefix", json!("v1\u{a0}"), "auth.prefix"),
        ("custom", "/auth/scheme", json!("bearer"), "auth.header"),
        ("custom", "/auth", json!({"scheme": "basic"}), "secrets.0"),
        ("custom", "/events", json!({}), "events"),
        ("custom", "/events", json!({"a": "transfer"}), "events.a"),
        ("custom", "/fields/type", json!("event_type"), "fields.type"),
        ("custom", "/fields/key", json!("data.id"), "fields.key"),
        ("custom", "/fields/currency", json!("dollars"), "fields.currency"),
    ];
    for (provider, pointer, value, field) in cases {
        let error = parse(json!({"hook": with(source(provider, json!({})), pointer, value)}));
        let error = error.unwrap_err();
        assert_eq!(error.field, Some(format!("webhooks.hook.{field}")), "{provider}: {error}");
        assert!(!error.to_string().contains(SECRET), "{error}");
    }
    let misnamed = parse(json!({"a/b": source("stripe", json!({}))})).unwrap_err();
    assert_eq!(misnamed.field.unwrap(), "webhooks.<hidden>");
}

#[test]
fn a_source_that_sells_credits_by_subscription_is_told_to_list_its_prices() {
    let has_caveat = |extra| super::support::parse(&source("stripe", extra)).caveat().is_some();
    let unpriced = json!({"subscriptions": true, "credit_field": "credits"});

    assert!(has_caveat(unpriced.clone()));
    assert!(!has_caveat(super::payloads::with(unpriced, "/prices", json!({"p": {"credits": 1}}))));
    assert!(!has_caveat(json!({"credit_field": "credits"})));
}
