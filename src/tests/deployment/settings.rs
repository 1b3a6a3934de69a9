//! Settings from a secret or a file: the first read, rotation, and reads that fail.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::support::{SECRET_ARN, Secret, SecretState};
use crate::clock::SystemClock;
use crate::console::Console;
use crate::settings::{ApiKey, LiveSettings, Origin};
use crate::telemetry::Metric;
use crate::testing::{API_KEY, TestApp};

const OLD_KEY: &str = "the-key-before-rotation";
const NEW_KEY: &str = "the-key-after-rotation";
const MINUTE: Duration = Duration::from_secs(60);

fn with_key(key: &str) -> SecretState {
    SecretState::holding(&json!({"api_key": key}))
}

async fn following(origin: Origin) -> TestApp {
    let (app, _) = TestApp::tapped().await;
    app.with_live_settings(LiveSettings::follow(origin, &*app.clock).await.unwrap())
}

async fn accepts(app: &TestApp, key: &str) -> bool {
    let bearer = format!("Bearer {key}");
    app.call("GET", "/api/accounts", &[("authorization", &bearer)], ()).await.status == 200
}

async fn failure_to_start(origin: Origin) -> String {
    LiveSettings::follow(origin, &SystemClock).await.err().unwrap().to_string()
}

fn settings_errors(app: &TestApp) -> u64 {
    app.protocol.metrics.drain().remove(&Metric::SettingsErrors).unwrap_or(0)
}

#[tokio::test(start_paused = true)]
async fn a_rotated_secret_takes_effect_within_a_minute_for_one_more_call() {
    let secret = Secret::new(with_key(OLD_KEY));
    let app = following(secret.origin()).await;
    secret.set([with_key(NEW_KEY)]);
    assert!(accepts(&app, OLD_KEY).await && !accepts(&app, NEW_KEY).await);

    app.clock.advance(MINUTE);

    let (old, new) = tokio::join!(accepts(&app, OLD_KEY), accepts(&app, NEW_KEY));
    assert_eq!((old, new), (false, true));
    assert_eq!(secret.take_calls().len(), 2);
}

#[tokio::test]
async fn a_changed_file_takes_effect_within_a_minute() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let write = |key| std::fs::write(&file, json!({"api_key": key}).to_string()).unwrap();
    write(OLD_KEY);
    let app = following(Origin::File(file.path().into())).await;

    write(NEW_KEY);
    app.clock.advance(MINUTE);

    assert!(!accepts(&app, OLD_KEY).await && accepts(&app, NEW_KEY).await);
}

#[tokio::test(start_paused = true)]
async fn a_bad_or_failed_read_keeps_the_last_good_settings_and_is_counted() {
    let not_json = SecretState::Holds(format!(r#"{{"api_key": "{OLD_KEY}",}}"#));
    let misspelt = SecretState::holding(&json!({"apikey": OLD_KEY}));
    let denied = SecretState::Refuses("AccessDeniedException");
    for trouble in [not_json, misspelt, denied, SecretState::Silent] {
        let secret = Secret::new(with_key(OLD_KEY));
        let app = following(secret.origin()).await;
        secret.set([trouble.clone()]);
        app.clock.advance(MINUTE);

        let started = Instant::now();
        assert!(accepts(&app, OLD_KEY).await && accepts(&app, OLD_KEY).await, "{trouble:?}");
        assert!(started.elapsed() < Duration::from_millis(1_100), "{trouble:?}");
        assert_eq!(settings_errors(&app), 1, "{trouble:?}");

        secret.set([with_key(NEW_KEY)]);
        app.clock.advance(MINUTE);
        assert!(accepts(&app, NEW_KEY).await, "{trouble:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn settings_that_stay_unreadable_stop_every_key_until_they_can_be_read() {
    let secret = Secret::new(with_key(API_KEY));
    let (app, _) = TestApp::tapped().await;
    let settings = LiveSettings::follow(secret.origin(), &*app.clock).await.unwrap();
    let router = Console::new(app.service.clone(), settings.clone()).router();
    let (console, app) = (TestApp { router, ..app.clone() }, app.with_live_settings(settings));
    secret.set([SecretState::Refuses("AccessDeniedException")]);
    // The time runs from the first failure, so one failed read after a long sleep stops nothing.
    for minutes in [60, 14] {
        app.clock.advance(minutes * MINUTE);
        assert!(accepts(&app, API_KEY).await);
    }

    app.clock.advance(MINUTE);

    app.pay("k", "alice", 1).await.expect_problem(503, "unavailable");
    app.call("POST", "/webhooks/any", &[], "{}").await.expect(503);
    console.get("/console").await.expect(503);
    app.get("/ready").await.expect(503);
    app.get("/health").await.expect(200);
    secret.set([with_key(API_KEY)]);
    app.clock.advance(MINUTE);
    assert!(accepts(&app, API_KEY).await);
}

#[tokio::test(start_paused = true)]
async fn a_key_stops_working_however_it_is_taken_away() {
    let shop = |shop: Value| json!({"clients": {"shop": shop}});
    // Beside each is whether a new process would start with it.
    let revocations = [
        (shop(json!({"keys": [], "allow": ["read"]})), true),
        (shop(json!({"keys": []})), true),
        (shop(json!({"keys": [""], "allow": ["read"]})), false),
        (shop(json!({"allow": ["read"]})), false),
        (json!({"clients": {}}), false),
        (json!({"api_key": null}), false),
        (json!({"api_key": ""}), false),
        (json!({}), false),
    ];
    for (revocation, starts) in revocations {
        let secret = Secret::new(with_key(OLD_KEY));
        let app = following(secret.origin()).await;
        secret.set([SecretState::holding(&revocation)]);
        app.clock.advance(MINUTE);

        assert!(!accepts(&app, OLD_KEY).await && !accepts(&app, "").await, "{revocation}");
        assert_eq!(settings_errors(&app), u64::from(!starts), "{revocation}");
        let started = LiveSettings::follow(secret.origin(), &SystemClock).await;
        assert_eq!(started.is_ok(), starts, "{revocation}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_mistake_in_the_same_edit_keeps_only_the_keys_that_are_still_there() {
    let shop = |keys: &str| {
        SecretState::Holds(format!(
            r#"{{"clients": {{"shop": {{"allow": ["read"], "keys": [{keys}]}}}}}}"#
        ))
    };
    for edit in [
        format!(r#""{NEW_KEY}","#),
        format!(r#""{NEW_KEY}"], "alow": ["#),
        format!("\"{NEW_KEY}\",\n  // \"{OLD_KEY}\"\n"),
        format!("\"{NEW_KEY}\" // was \"{OLD_KEY}\"\n"),
        format!("/* a/b\n \"{OLD_KEY}\", */ \"{NEW_KEY}\""),
        format!(r#""{NEW_KEY}", "{OLD_KEY}-revoked"""#),
    ] {
        let secret = Secret::new(shop(&format!(r#""{OLD_KEY}", "{NEW_KEY}""#)));
        let app = following(secret.origin()).await;
        secret.set([shop(&edit)]);
        app.clock.advance(MINUTE);

        assert!(!accepts(&app, OLD_KEY).await && accepts(&app, NEW_KEY).await, "{edit}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_published_key_that_is_added_later_opens_no_live_ledger() {
    for published in ["local-dev-key".to_owned(), ApiKey::hashing("local-dev-key").settings_entry()]
    {
        let secret = Secret::new(with_key(OLD_KEY));
        let app = following(secret.origin()).await;
        let shop = json!({"keys": [published, NEW_KEY], "allow": ["read"]});
        secret.set([SecretState::holding(&json!({"clients": {"shop": shop}}))]);
        app.clock.advance(MINUTE);

        assert!(!accepts(&app, "local-dev-key").await && accepts(&app, NEW_KEY).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_whose_secrets_are_taken_away_refuses_every_delivery() {
    let with_secrets = |secrets: Value| {
        let fields = json!({"type": "/type", "key": "/id", "account": "/a", "amount": "/n", "currency": "USD"});
        SecretState::holding(&json!({"webhooks": {"billing": {
            "provider": "custom", "key_space": "billing", "auth": {"scheme": "bearer"},
            "events": {"used": "payment"}, "fields": fields, "secrets": secrets,
        }}}))
    };
    for (secrets, errors) in [(json!([]), 0), (json!([""]), 1), (Value::Null, 1)] {
        let secret = Secret::new(with_secrets(json!([OLD_KEY])));
        let app = following(secret.origin()).await;
        let deliver = async |secret: &str| {
            let headers = [("authorization", &*format!("Bearer {secret}"))];
            app.call("POST", "/webhooks/billing", &headers, r#"{"type": "other"}"#).await
        };
        deliver(OLD_KEY).await.expect(200);

        secret.set([with_secrets(secrets)]);
        app.clock.advance(MINUTE);

        deliver(OLD_KEY).await.expect_problem(401, "invalid_signature");
        deliver("").await.expect_problem(401, "invalid_signature");
        assert_eq!(settings_errors(&app), errors);
    }
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_died_while_the_sandbox_was_frozen_raises_no_alarm() {
    let secret = Secret::new(with_key(OLD_KEY));
    let app = following(secret.origin()).await;
    secret.set([SecretState::Silent, with_key(NEW_KEY)]);
    app.clock.advance(MINUTE);

    assert!(accepts(&app, NEW_KEY).await);
    assert_eq!(settings_errors(&app), 0);
}

#[tokio::test(start_paused = true)]
async fn without_valid_settings_nothing_starts_and_the_error_shows_no_secret() {
    let cases = [
        (with_key("private"), "api_key"),
        (SecretState::holding(&json!({"clients": {}})), "`clients` is required"),
        (SecretState::Holds("private".to_owned()), "not valid"),
        (SecretState::Refuses("ResourceNotFoundException"), "ResourceNotFoundException"),
        (SecretState::Silent, "no answer"),
    ];
    for (state, cause) in cases {
        let error = failure_to_start(Secret::new(state).origin()).await;
        assert!(error.contains(SECRET_ARN) && error.contains(cause), "{error}");
        assert!(!error.contains("private"), "{error}");
    }
}

#[tokio::test]
async fn settings_given_in_place_of_their_location_are_refused_and_not_repeated() {
    let error =
        failure_to_start(Origin::File(json!({"api_key": OLD_KEY}).to_string().into())).await;
    assert!(
        error.contains("a file's path or a secret's ARN") && !error.contains(OLD_KEY),
        "{error}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_read_in_the_region_of_its_arn() {
    let secret = Secret::new(with_key(OLD_KEY));
    following(secret.origin()).await;
    assert!(secret.take_calls()[0].authorization.contains("/eu-west-1/secretsmanager/"));
}
