//! Signing in, the cookie, and what keeps other sites out.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, Request};
use serde_json::json;

use super::{ALICE, KEY, OWN_PAGE, Person, REASON, settings};
use crate::api::ConnectionStanding;
use crate::clock::Clock;
use crate::console::session;
use crate::settings::ApiKey;
use crate::testing::{Fault, TestApp};

const HOUR: Duration = Duration::from_secs(60 * 60);

async fn is_signed_in(person: &Person) -> bool {
    person.get("/console").await.status == 200
}

#[tokio::test(start_paused = true)]
async fn only_a_key_with_the_permission_signs_in() {
    let (app, _) = TestApp::tapped().await;
    let stranger = Person::stranger(&app, &settings(["read", "manage", "operate"]));
    for (key, why) in
        [(KEY, "lacks the permission"), ("another-long-key", "No client"), ("", "No client")]
    {
        let refused = stranger.post("/console/sign-in", &[("key", key)]).await.expect(403);
        assert!(!refused.says(&[why]).lacks(&[KEY]).headers.contains_key("set-cookie"));
    }
    let bearer = format!("Bearer {KEY}");
    let allowed = Person::stranger(&app, &settings(["console"]));
    allowed.send("/console", &[("authorization", &bearer)], None).await.expect(303);
    assert!(is_signed_in(&allowed.signed_in().await).await);
}

#[tokio::test(start_paused = true)]
async fn the_cookie_is_secure_unless_the_browser_itself_is_on_loopback() {
    let (app, _) = TestApp::tapped().await;
    let stranger = Person::stranger(&app, &settings(["console"]));
    for (origin, is_secure) in [
        ("http://127.0.0.1:3000", false),
        ("http://localhost:3000", false),
        ("http://[::1]:3000", false),
        ("https://pay.example.com", true),
        ("http://127.0.0.1.example.com", true),
        ("http://192.0.2.1", true),
    ] {
        // As behind a proxy on the same machine.
        let headers = [OWN_PAGE, ("origin", origin), ("host", "127.0.0.1:3000")];
        let answer = stranger.send("/console/sign-in", &headers, Some(&[("key", KEY)])).await;
        let flags: Vec<_> = answer.header("set-cookie").split("; ").collect();
        for flag in ["HttpOnly", "SameSite=Strict", "Path=/console", "Max-Age=43200"] {
            assert!(flags.contains(&flag), "{flags:?}");
        }
        assert_eq!(flags.contains(&"Secure"), is_secure, "{origin}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_works_on_any_instance_until_its_key_or_permission_goes() {
    let (app, _) = TestApp::tapped().await;
    let cookie = Person::allowed(&app, &[]).await.cookie;
    let hashed = ApiKey::hashing(KEY).settings_entry();
    for (name, keys, allow, works) in [
        ("support", json!([KEY]), "console", true),
        ("support", json!(["a-newer-key-of-support", hashed]), "console", true),
        ("support", json!(["a-newer-key-of-support"]), "console", false),
        ("support", json!([]), "console", false),
        ("support", json!([KEY]), "read", false),
        ("finance", json!([KEY]), "console", false),
    ] {
        let settings = json!({"clients": {name: {"keys": keys, "allow": [allow]}}});
        let person = Person { cookie: cookie.clone(), ..Person::stranger(&app, &settings) };
        assert_eq!(is_signed_in(&person).await, works, "{settings}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_ends_after_12_hours_and_cannot_be_stretched() {
    let (app, _) = TestApp::tapped().await;
    let person = Person::allowed(&app, &[]).await;
    app.clock.advance(12 * HOUR - Duration::from_secs(5));
    assert!(is_signed_in(&person).await);
    app.clock.advance(Duration::from_secs(5));
    assert!(!is_signed_in(&person).await);

    let [name, _, sealed] = person.cookie.split('~').collect::<Vec<_>>()[..] else { panic!() };
    for cookie in [format!("{name}~99999999999~{sealed}"), format!("{name}~99999999999~AAAA")] {
        assert!(!is_signed_in(&Person { cookie, ..person.clone() }).await);
    }
}

#[tokio::test(start_paused = true)]
async fn the_cookie_hides_the_key_and_means_nothing_to_the_api() {
    let (app, _) = TestApp::tapped().await;
    let cookie = Person::allowed(&app, &["read"]).await.cookie;
    let sealed = URL_SAFE_NO_PAD.decode(cookie.rsplit('~').next().unwrap()).unwrap();
    assert!(!cookie.contains(KEY) && !String::from_utf8_lossy(&sealed).contains(KEY));

    let api = app.with_settings(&settings(["console", "read"]));
    let bearer = format!("Bearer {}", cookie.split_once('=').unwrap().1);
    for authorization in ["", &bearer] {
        let headers = [("authorization", authorization), ("cookie", &cookie)];
        api.call("GET", "/api/accounts", &headers, ()).await.expect(401);
    }
}

#[tokio::test(start_paused = true)]
async fn one_clients_key_makes_no_session_for_another() {
    let (app, _) = TestApp::tapped().await;
    let mut both = settings(["console"]);
    both["clients"]["finance"] = json!({"keys": ["the-key-of-finance"], "allow": ["console"]});
    for (name, works) in [("support", true), ("finance", false)] {
        let made = session::start(name, KEY, app.clock.now(), &HeaderMap::new()).unwrap();
        let cookie = made.split(';').next().unwrap().to_owned();
        assert_eq!(is_signed_in(&Person { cookie, ..Person::stranger(&app, &both) }).await, works);
    }
}

#[tokio::test(start_paused = true)]
async fn signing_in_leads_back_to_the_page_asked_for_and_never_off_the_console() {
    let (app, _) = TestApp::tapped().await;
    let stranger = Person::stranger(&app, &settings(["console"]));
    let sign_in = stranger.open("/console/accounts/a%2Bb?x=1").await;
    assert!(stranger.get(&sign_in).await.html().contains("\"/console/accounts/a%2Bb?x=1\""));
    let linked = stranger.send(&sign_in, &[("sec-fetch-site", "cross-site")], None).await;
    assert_eq!(linked.header("refresh"), "0; url=/console/accounts/a%2Bb?x=1");
    let linked = stranger.send(ALICE, &[("sec-fetch-site", "cross-site")], None).await;
    let in_firefox =
        stranger.send(linked.header("location"), &[("sec-fetch-site", "none")], None).await;
    assert_eq!(in_firefox.header("refresh"), format!("0; url={ALICE}"));

    for (next, led_to) in [
        (ALICE, ALICE),
        ("//example.com/console/", "/console"),
        ("https://example.com/", "/console"),
        ("/console@example.com", "/console"),
        ("/console/\r\nx: y", "/console"),
    ] {
        let answer = stranger.post("/console/sign-in", &[("key", KEY), ("next", next)]).await;
        assert_eq!(answer.header("refresh"), format!("0; url={led_to}"));
    }
    let out = stranger.post("/console/sign-out", &[]).await.expect(303);
    assert!(out.header("set-cookie").contains("Max-Age=0"));
}

#[tokio::test(start_paused = true)]
async fn a_post_from_another_origin_or_from_none_is_refused() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let person = Person::with_everything(&app).await;
    let form = person.open(&format!("{ALICE}/adjust")).await;
    let sent = [("direction", "add"), ("amount", "1"), ("step", "confirm"), REASON, ("key", KEY)];
    let (host, own) = (("host", "pay.example.com"), ("origin", "https://pay.example.com"));
    for headers in [
        &[host][..],
        &[host, ("origin", "https://other.example.com")],
        &[host, ("origin", "https://pay.example.com:8443")],
        &[host, ("origin", "null")],
        &[host, own, ("sec-fetch-site", "same-site")],
        &[host, own, ("sec-fetch-site", "cross-site")],
    ] {
        for target in [&form, "/console/sign-in", "/console/sign-out"] {
            person.send(target, headers, Some(&sent)).await.expect(403);
        }
    }
    assert_eq!(app.balance("alice").await, 0);
    person.send(&form, &[host, own], Some(&sent)).await.expect(303);
    assert_eq!(app.balance("alice").await, 100);
}

#[tokio::test(start_paused = true)]
async fn every_reply_forbids_scripts_frames_and_caching() {
    let (app, _) = TestApp::tapped().await;
    app.fund("alice", 1).await;
    let person = Person::with_everything(&app).await;
    let stranger = Person { cookie: String::new(), ..person.clone() };
    for (answer, status) in [
        (person.get(ALICE).await, 200),
        (person.get("/console/no/such/page").await, 404),
        (person.post(ALICE, &[]).await, 405),
        (person.send(ALICE, &[], Some(&[])).await, 403),
        (stranger.get(ALICE).await, 303),
        (stranger.get("/console/sign-in").await, 200),
    ] {
        let answer = answer.expect(status).lacks(&["<script", " style=", "//"]);
        let policy = answer.header("content-security-policy");
        assert!(policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
        assert_eq!(answer.header("cache-control"), "no-store");
    }
}

#[tokio::test(start_paused = true)]
async fn only_a_session_keeps_its_connection_from_counting_as_a_strangers() {
    let (app, _) = TestApp::tapped().await;
    let person = Person::allowed(&app, &[]).await;
    let made_up = "payonce_console=support~99999999999~AAAA";
    for (cookie, is_known) in [("", false), (made_up, false), (&person.cookie, true)] {
        let standing = ConnectionStanding::default();
        let request = Request::get("/console").header("cookie", cookie).extension(standing.clone());
        person.console.send(request.body(Body::empty()).unwrap()).await;
        assert_eq!(standing.last_verified().is_some(), is_known, "{cookie}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_strangers_form_is_bounded_in_size_time_and_the_buffers_that_it_keeps() {
    let (app, _) = TestApp::tapped().await;
    let stranger = Person::stranger(&app, &settings(["console"]));
    for (padding, status) in [(31 * 1024, 200), (32 * 1024, 400)] {
        let form = [("key", KEY), ("padding", &"x".repeat(padding))];
        stranger.post("/console/sign-in", &form).await.expect(status);
    }

    let buffer: Arc<[u8]> = Arc::from(*b"x");
    let drip = stream::iter(0..100).map(move |_| {
        assert!(Arc::strong_count(&buffer) <= 2, "earlier pieces are kept");
        Ok::<_, Infallible>(Bytes::from_owner(Arc::clone(&buffer)))
    });
    let stalled = Body::from_stream(drip.chain(stream::pending()));
    let request = Request::post("/console/sign-in").header(OWN_PAGE.0, OWN_PAGE.1);
    let answer = stranger.console.send(request.body(stalled).unwrap()).await;
    answer.expect(400).says(&["did not arrive"]);
}

#[tokio::test(start_paused = true)]
async fn signing_out_ends_every_copy_of_that_cookie_and_no_other_session() {
    let (app, _) = TestApp::tapped().await;
    let (first, other) = (Person::allowed(&app, &[]).await, Person::allowed(&app, &[]).await);
    let copied = Person { cookie: first.cookie.clone(), ..other.clone() };

    first.post("/console/sign-out", &[]).await.expect(303);

    assert!(!is_signed_in(&copied).await && is_signed_in(&other).await);
    for _ in 0..100 {
        tokio::time::sleep(Duration::from_secs(1)).await;
        other.clone().signed_in().await.post("/console/sign-out", &[]).await.expect(303);
    }
    assert!(!is_signed_in(&copied).await && is_signed_in(&other.signed_in().await).await);
}

#[tokio::test(start_paused = true)]
async fn a_session_that_cannot_be_checked_sees_nothing_and_moves_nothing() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 4_321).await;
    let person = Person::with_everything(&app).await;
    let form = person.open(&format!("{ALICE}/withdraw")).await;
    let review = person.review(&form, &[("amount", "12"), REASON]).await.expect(200);

    tap.always_with("GetItem", "signed out", Fault::error(400, "AccessDeniedException"));
    tap.take_calls();

    person.get(ALICE).await.expect(503).lacks(&["43.21"]);
    person.submit(&form, &review).await.expect(503);
    assert_eq!(tap.take_operations(), ["GetItem"; 2]);
}
