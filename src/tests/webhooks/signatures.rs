//! Signatures and the reading of events, with no store behind them.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::payloads::adyen::{batch, item};
use super::payloads::with;
use super::support::{PROVIDERS, SECRET, parse, sample, signed, source};
use crate::clock::Timestamp;
use crate::providers::{Delivery, Draft, Event, SignatureError};

const BODY: &str = r#"{"a":"é₹"}"#;
const STANDARD: &str = "v1,PocoNyi45QnsIjzNJJpZXVznwDTy1eGyMkDR3pgnE00=";
const STRIPE: &str = "782e6135c29e0f5f9d7712d352abfb5c89310a7ee8296c7518798897e544a182";
const PADDLE: &str = "8204b0985e6a2dade3569ea1a82b2474173812a0de1692b7c06e128a0fcd0446";
const RAZORPAY: &str = "147d7ace3405520cfb9fa0350162ddca879c7cea573ad4c7638e747e0f4fd4b5";
const SQUARE: &str = "rczLPQTnIxr/ywUBMBUPDcnxyCSEmLycRnwozeu7rBM=";

fn signing_time() -> Timestamp {
    Timestamp::EPOCH.plus(Duration::from_secs(1_700_000_000))
}

fn open(source: &Value, draft: &Draft) -> Result<Vec<Event>, SignatureError> {
    let delivery = Delivery { headers: &draft.headers, body: &draft.body, now: draft.now };
    Ok(parse(source).open(&delivery)?.into_iter().map(|reading| reading.event).collect())
}

fn draft(headers: &[(&str, &str)], body: &str) -> Draft {
    let header = |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    let headers = headers.iter().map(header).collect::<HeaderMap>();
    Draft { headers, body: body.into(), message_id: String::new(), now: signing_time() }
}

fn custom(auth: Value, secret: &str) -> Value {
    source("custom", json!({"auth": auth, "secrets": [secret]}))
}

/// Every scheme that signs the whole body.
fn signing_sources() -> Vec<Value> {
    let auth = json!({"scheme": "hmac", "header": "x-s", "hash": "sha512", "encoding": "base64"});
    let plain = PROVIDERS.into_iter().filter(|name| *name != "adyen");
    let others = [custom(auth, "test-key"), custom(json!({"scheme": "standard"}), SECRET)];
    plain.map(|name| source(name, json!({}))).chain(others).collect()
}

/// Each provider's own Python library accepts these.
#[test]
fn known_signatures_are_both_made_and_accepted() {
    let (stripe, paddle) =
        (format!("t=1700000000,v1={STRIPE}"), format!("ts=1700000000;h1={PADDLE}"));
    let standard = [
        ("webhook-id", "msg_1"),
        ("webhook-timestamp", "1700000000"),
        ("webhook-signature", STANDARD),
    ];
    let vectors: [(_, &[_]); 5] = [
        ("standard", &standard),
        ("stripe", &[("stripe-signature", &*stripe)]),
        ("paddle", &[("paddle-signature", &*paddle)]),
        ("razorpay", &[("x-razorpay-signature", RAZORPAY)]),
        ("square", &[("x-square-hmacsha256-signature", SQUARE)]),
    ];
    for (provider, headers) in vectors {
        let (source, known) = (source(provider, json!({})), draft(headers, BODY));
        assert!(open(&source, &known).is_ok(), "{provider}");
        assert_eq!(signed(&source, "msg_1", BODY.as_bytes(), known.now).headers, known.headers);
    }
}

#[test]
fn adyens_known_signature_is_accepted_with_null_or_nothing_for_an_empty_field() {
    let mut item = json!({"pspReference": "P1", "merchantAccountCode": "M",
        "merchantReference": "a:é", "amount": {"value": 100, "currency": "EUR"},
        "eventCode": "AUTHORISATION", "success": "true",
        "additionalData": {"hmacSignature": "PCYPgbZCzWKLlxe99nyQyNtrz6zXM6+Dg5gpj8AyKNM="}});
    for _ in 0..2 {
        let known = draft(&[], &batch([item.clone()]).to_string());
        assert!(open(&source("adyen", json!({})), &known).is_ok());
        item["originalReference"] = Value::Null;
    }
}

#[test]
fn while_secrets_rotate_any_signature_may_match_any_secret() {
    let other = "00".repeat(32);
    let standard = format!("v1a,AAAA v1,AAAA {STANDARD} v1,!");
    let stripe = format!("v0={other}, t=1700000000, v1={STRIPE}, v1={other}, junk");
    let paddle = format!("ts=1700000000;h1={PADDLE};h1={other}");
    let svix =
        [("svix-id", "msg_1"), ("svix-timestamp", "1700000000"), ("svix-signature", &*standard)];
    let cases: [(_, _, &[_]); 3] = [
        ("standard", "dGVzdC1rZXk", &svix),
        ("stripe", SECRET, &[("stripe-signature", &*stripe)]),
        ("paddle", "test-key", &[("paddle-signature", &*paddle)]),
    ];
    for (provider, secret, headers) in cases {
        let source = source(provider, json!({"secrets": ["bmV3", secret, "b2xk"]}));
        assert!(open(&source, &draft(headers, BODY)).is_ok(), "{provider}");
    }
    let test_mode = format!("t=1700000000,v0={STRIPE}");
    let refused =
        open(&source("stripe", json!({})), &draft(&[("stripe-signature", &test_mode)], BODY));
    assert_eq!(refused.unwrap_err(), SignatureError::NoMatch);
}

#[test]
fn an_unsigned_message_id_cannot_give_a_signed_instruction_a_new_key() {
    let source = source("standard", json!({}));
    let body = json!({"type": "payment.requested", "data": crate::testing::usd("alice", 1)});
    let mut sent = signed(&source, "msg_1", body.to_string().as_bytes(), signing_time());
    for part in ["id", "timestamp", "signature"] {
        let value = sent.headers.remove(format!("webhook-{part}")).unwrap();
        sent.headers.insert(format!("svix-{part}").parse::<HeaderName>().unwrap(), value);
    }
    sent.headers.insert("webhook-id", HeaderValue::from_static("msg_2"));

    let events = open(&source, &sent).unwrap();
    assert!(matches!(&events[0], Event::Fact(fact) if fact.key().name == "msg_1"), "{events:?}");
}

#[test]
fn a_credential_must_be_the_whole_secret_under_its_own_scheme() {
    let cases = [
        (
            "bearer",
            "open sesame",
            "Bearer open sesame",
            ["Bearer open", "Basic open sesame", "Bearer"],
        ),
        (
            "basic",
            "user:pass",
            "Basic dXNlcjpwYXNz",
            ["Basic dXNlcjo=", "Bearer user:pass", "Basic !"],
        ),
    ];
    for (scheme, secret, right, wrong) in cases {
        let source = custom(json!({"scheme": scheme}), secret);
        let accepts = |value| open(&source, &draft(&[("authorization", value)], BODY)).is_ok();
        assert_eq!(signed(&source, "", b"", signing_time()).headers["authorization"], right);
        assert!(accepts(right) && !wrong.into_iter().any(accepts), "{scheme}");
    }
}

/// The pointer to every value in `json`.
fn pointers(json: &Value, prefix: &str) -> Vec<String> {
    let members: Vec<(String, &Value)> = match json {
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), value)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    let below = |(name, value): (String, &Value)| {
        let pointer = format!("{prefix}/{name}");
        pointers(value, &pointer).into_iter().chain([pointer])
    };
    members.into_iter().flat_map(below).collect()
}

fn any_value() -> impl Strategy<Value = Value> {
    prop_oneof![
        select(vec![json!(null), json!(true), json!([]), json!({}), json!(""), json!("\0")]),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        any::<String>().prop_map(Value::from),
    ]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_signed_verifies_for_five_minutes_either_way_until_one_bit_changes(
        source in select(signing_sources()),
        body in proptest::collection::vec(any::<u8>(), 1..200),
        id in "[!-~]{1,40}",
        skew in 0..=600_u64,
        byte in any::<Index>(),
        bit in 0..8_u8,
    ) {
        let mut sent = signed(&source, &id, &body, signing_time());
        sent.now = sent.now.minus(Duration::from_secs(300)).plus(Duration::from_secs(skew));
        prop_assert!(open(&source, &sent).is_ok());

        *byte.get_mut(&mut sent.body) ^= 1_u8 << bit;
        prop_assert_eq!(open(&source, &sent).unwrap_err(), SignatureError::NoMatch);
    }

    #[test]
    fn a_header_of_junk_is_refused_without_a_panic(
        source in select(signing_sources()),
        header in any::<Index>(),
        junk in "(t|ts|v1|h1|sha256|[=,; .:]|-?[0-9]{1,22}|[a-f0-9]{64}|[ -~é]){0,12}",
    ) {
        let mut sent = signed(&source, "message-one", BODY.as_bytes(), signing_time());
        let name = sent.headers.keys().nth(header.index(sent.headers.len())).unwrap().clone();
        sent.headers.insert(name, HeaderValue::from_bytes(junk.as_bytes()).unwrap());
        prop_assert!(open(&source, &sent).is_err());
    }

    #[test]
    fn adyen_verifies_any_merchant_reference_that_it_signs(reference in any::<String>()) {
        let source = source("adyen", json!({}));
        let body = batch([with(item("AUTHORISATION", "P1", "", 1), "/merchantReference", reference)]);
        let sent = signed(&source, "", body.to_string().as_bytes(), signing_time());
        prop_assert!(matches!(open(&source, &sent).as_deref(), Ok([Event::Fact(_)])));
    }

    /// Only a changed type or mode may make a payment into no payment.
    #[test]
    fn any_value_anywhere_in_a_payment_causes_no_panic_and_drops_no_money(
        provider in select(&PROVIDERS[..]),
        place in any::<Index>(),
        value in any_value(),
    ) {
        let source = source(provider, json!({}));
        let mut body: Value = serde_json::from_slice(&sample(provider)).unwrap();
        let pointer = place.get(&pointers(&body, "")).clone();
        *body.pointer_mut(&pointer).unwrap() = value;

        let mut sent = draft(&[], &body.to_string());
        // Adyen has no way to sign some of these, and they must then be refused.
        let is_signed = parse(&source).sign(&mut sent).is_ok();
        let Ok(events) = open(&source, &sent) else {
            prop_assert!(provider == "adyen");
            return Ok(());
        };
        let decides = ["type", "/event", "eventCode", "livemode"].map(|name| pointer.ends_with(name));
        prop_assert!(is_signed);
        prop_assert!(decides.contains(&true) || !matches!(events[..], [Event::Ignored(_)]), "{events:?}");
    }
}
