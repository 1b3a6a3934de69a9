//! `payonce webhook send` and `payonce parked`, against a running server.

use serde_json::{Value, json};

use crate::support::stores::on_every_store;
use crate::support::{Finished, KEY, Sandbox, Server};

fn sample(name: &str) -> String {
    format!("{}/events/webhooks/{name}.json", env!("CARGO_MANIFEST_DIR"))
}

fn send(sandbox: &Sandbox, server: &Server, source: &str, file: &str) -> Finished {
    sandbox.run(&["webhook", "send", source, file, "--url", &server.url])
}

/// Sends again after a 409 or a 503, as a provider would on a loaded machine.
fn deliver(sandbox: &Sandbox, server: &Server, source: &str, file: &str) -> Value {
    let mut tries = (0..5).map(|_| send(sandbox, server, source, file));
    serde_json::from_str(&tries.find(|sent| sent.code == Some(0)).unwrap().stdout).unwrap()
}

fn with_stripe(sandbox: Sandbox, secret: &str) -> Sandbox {
    let stripe = json!({"provider": "stripe", "secrets": [secret]});
    let settings = json!({"api_key": KEY, "webhooks": {"cards": stripe}});
    let file = sandbox.write("settings.json", settings.to_string());
    sandbox.with("PAYONCE_SETTINGS", file.to_str().unwrap())
}

#[tokio::test]
async fn with_nothing_configured_a_sample_sent_twice_is_applied_once() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&["serve"]);
    let keyless = r#"{"type": "payment.requested",
        "data": {"account": "demo", "amount": 1, "currency": "USD"}}"#;
    sandbox.write("keyless.json", keyless);

    for file in [&sample("standard-payment"), &sample("standard-deposit"), "keyless.json"] {
        let first = deliver(&sandbox, &server, "demo", file);
        let second = deliver(&sandbox, &server, "demo", file);
        assert_eq!(second, json!({"result": "duplicate", "payment": first["payment"]}));
    }
    assert_eq!(server.api().balance("demo").await, 10_000 - 750 + 2_000 - 1);
}

#[test]
fn a_delivery_that_fails_says_why_and_shows_no_secret() {
    let ours = with_stripe(Sandbox::new(), "whsec_ours");
    let theirs = with_stripe(Sandbox::new(), "whsec_theirs");
    ours.run(&["init"]).expect(0);
    let (server, file) = (ours.start(&["serve"]), sample("stripe-payment"));

    assert!(send(&theirs, &server, "cards", &file).expect(1).stdout.contains("invalid_signature"));
    assert!(send(&ours, &server, "card", &file).expect(2).stderr.contains(r#"["cards"]"#));
    assert!(send(&ours, &server, "cards", "absent.json").expect(2).stderr.contains("absent.json"));
    let log = server.log_with("no signature matches any secret");
    let checked = ours.run(&["settings", "check"]).expect(0).stdout;
    assert!(checked.contains("source cards: stripe at /webhooks/cards, 1 secret(s)"), "{checked}");
    assert!(!log.contains("whsec_") && !log.contains("v1=") && !checked.contains("whsec_"));
}

async fn an_operator_lists_retries_and_dismisses_parked_events(sandbox: Sandbox) {
    let sandbox = with_stripe(sandbox, "whsec_ours");
    sandbox.run(&["init"]).expect(0);
    let server = sandbox.start(&["serve"]);
    sandbox.write("junk.json", "\u{1b}[2J");
    let [payment, refund, junk] =
        [&sample("stripe-payment"), &sample("stripe-refund"), "junk.json"]
            .map(|file| deliver(&sandbox, &server, "cards", file)["parked"].clone())
            .map(|id| id.as_str().unwrap().to_owned());
    let parked = |arguments: &[&str]| sandbox.run(&[&["parked"], arguments].concat());

    let table = parked(&["list"]).expect(0).stdout;
    for text in [&payment, "paid:pi_sample_1", "payment of 20.00 USD to demo", "no account `demo`"]
    {
        assert!(table.contains(text), "{table}");
    }
    for filter in ["--account=demo", "--provider-id=pi_sample_1"] {
        let found = parked(&["list", filter]).expect(0).stdout;
        assert!(found.contains(&payment) && !found.contains(&junk), "{found}");
    }
    let lines = parked(&["list", "--json"]).expect(0).stdout;
    let mut rows = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(rows.find(|row| row["id"] == junk).unwrap()["body"], "\u{1b}[2J");
    assert!(!lines.contains('\u{1b}'));

    assert!(parked(&["retry", &payment]).expect(1).stderr.contains("no account `demo`"));
    let account = json!({"id": "alice", "currency": "USD"});
    server.api().post("/api/accounts", "unused", account).await.expect(201);
    let retried = parked(&["retry", &payment, "--account", "alice", "--amount", "1000"]);
    assert!(retried.expect(0).stdout.contains("a deposit of 10.00 USD on `alice`"));
    assert!(parked(&["retry", &payment]).expect(2).stderr.contains("is not parked"));

    parked(&["dismiss", &junk, "--reason", " "]).expect(2);
    let void = parked(&["dismiss", &junk, "--reason", "Noise", "--by", "sam", "--json"]).expect(0);
    let void: Value = serde_json::from_str(&void.stdout).unwrap();
    assert_eq!([&void["status"], &void["created_by"]], ["void", "operator:sam"]);

    assert!(parked(&["list"]).expect(0).stdout.contains(&refund));
    sandbox.run(&["sweep"]).expect(0);
    assert_eq!(parked(&["list"]).expect(0).stdout, "");
    assert_eq!(server.api().balance("alice").await, 750);
    assert!(sandbox.run(&["show", "re_sample_1"]).expect(0).stdout.contains("provider_refund"));
    sandbox.run(&["audit"]).expect(0);
}

on_every_store!(an_operator_lists_retries_and_dismisses_parked_events);
