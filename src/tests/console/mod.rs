//! The console through its real router, beside the API on the same store. `.ci/console` adds a
//! real browser.

mod actions;
mod explaining;
mod finding;
mod once;
mod pages;
mod parked;
mod permissions;
mod reviews;
mod sessions;

use axum::body::Body;
use http::Request;
use serde_json::{Value, json};
use strum::VariantArray;

use super::webhooks::payloads::stripe;
use super::webhooks::support::Hook;
use crate::console::Console;
use crate::ledger::Permission;
use crate::settings::{LiveSettings, Settings};
use crate::testing::{Answer, Receiver, TestApp, usd};

const KEY: &str = "the-key-of-support";
const OWN_PAGE: (&str, &str) = ("sec-fetch-site", "same-origin");
const REASON: (&str, &str) = ("reason", "Ticket 812");

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn settings(allow: impl serde::Serialize) -> Value {
    json!({"clients": {"support": {"keys": [KEY], "allow": allow}},
        "destinations": {"app": Receiver::destination("app"), "mail": Receiver::destination("mail")}})
}

/// A browser, and the instance of the console that it reaches.
#[derive(Clone)]
struct Person {
    console: TestApp,
    cookie: String,
}

impl Person {
    fn stranger(app: &TestApp, settings: &Value) -> Self {
        let settings = Settings::parse(settings.to_string().as_bytes()).unwrap();
        let router = Console::new(app.service.clone(), LiveSettings::fixed(settings)).router();
        Self { console: TestApp { router, ..app.clone() }, cookie: String::new() }
    }

    async fn with_everything(app: &TestApp) -> Self {
        Self::stranger(app, &settings(Permission::VARIANTS)).signed_in().await
    }

    async fn allowed(app: &TestApp, permissions: &[&str]) -> Self {
        Self::stranger(app, &settings([permissions, &["console"]].concat())).signed_in().await
    }

    async fn signed_in(self) -> Self {
        let answer = self.post("/console/sign-in", &[("key", KEY)]).await.expect(200);
        let cookie = answer.header("set-cookie").split(';').next().unwrap().to_owned();
        Self { cookie, ..self }
    }

    async fn send(&self, target: &str, headers: Pairs<'_>, form: Option<Pairs<'_>>) -> Answer {
        let request = if form.is_some() { Request::post(target) } else { Request::get(target) };
        let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
        let mut body = form_urlencoded::Serializer::new(String::new());
        let body = Body::from(body.extend_pairs(form.unwrap_or_default()).finish());
        self.console.send(request.header("cookie", &self.cookie).body(body).unwrap()).await
    }

    async fn get(&self, target: &str) -> Answer {
        self.send(target, &[], None).await
    }

    async fn post(&self, target: &str, form: Pairs<'_>) -> Answer {
        self.send(target, &[OWN_PAGE], Some(form)).await
    }

    /// Where `target` leads, after any redirect.
    async fn visit(&self, target: &str) -> Answer {
        let answer = self.get(target).await;
        if answer.status == 303 { self.get(answer.header("location")).await } else { answer }
    }

    /// The address of a new form, with its key.
    async fn open(&self, form: &str) -> String {
        self.get(form).await.expect(303).header("location").to_owned()
    }

    async fn review(&self, form: &str, typed: Pairs<'_>) -> Answer {
        self.post(form, &[typed, &[("step", "review")]].concat()).await
    }

    /// Presses the main button of a page that carries its values in hidden fields.
    async fn submit(&self, form: &str, page: &Answer) -> Answer {
        let hidden = page.html().split("<input type=\"hidden\" name=\"").skip(1);
        let hidden = hidden.map(|it| it.split_once("\" value=\"").unwrap());
        let mut sent: Vec<_> = hidden.map(|(n, it)| (n, it.split('"').next().unwrap())).collect();
        if !sent.iter().any(|(name, _)| *name == "step") {
            sent.push(("step", "confirm"));
        }
        self.post(form, &sent).await
    }

    /// Takes a new form through every step, and gives its review and its result.
    async fn carry_out(&self, form: &str, typed: Pairs<'_>) -> (Answer, Answer) {
        let form = self.open(form).await;
        self.get(&form).await.expect(200);
        let review = self.review(&form, &[typed, &[REASON]].concat()).await.expect(200);
        let sent = self.submit(&form, &review).await.expect(303);
        (review, self.get(sent.header("location")).await.expect(200))
    }
}

impl Answer {
    fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    fn html(&self) -> &str {
        self.body.as_str().unwrap()
    }

    /// The page without its tags.
    fn words(&self) -> String {
        let pieces = self.html().split('<').map(|it| it.split_once('>').map_or(it, |(_, it)| it));
        pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn says(self, texts: &[&str]) -> Self {
        let words = self.words();
        for text in texts {
            assert!(words.contains(text), "no {text:?} in: {words}");
        }
        self
    }

    #[track_caller]
    fn lacks(self, texts: &[&str]) -> Self {
        for text in texts {
            assert!(!self.html().contains(text), "{text:?} is in: {}", self.html());
        }
        self
    }
}

/// One of each thing that a form acts on, by its page. `alice` has 100.00 USD, less what these take.
struct Ledger {
    hook: Hook,
    /// Of 12.00, of which the grant `promo` paid 5.00.
    payment: String,
    /// Of 3.00.
    hold: String,
    /// Of 4.00, and untouched.
    grant: String,
    /// 6.00 to `bob` and 2.00 to `fees`.
    split: String,
    /// A payment of 20.00 EUR to `alice`.
    parked: String,
    event: String,
}

const ALICE: &str = "/console/accounts/alice";

impl Ledger {
    /// What `alice` has once it is filled.
    const BALANCE: i64 = 8_900;

    async fn fill(app: &TestApp) -> Self {
        let record = async |path: &str, key: &str, body| {
            let made = app.post(&format!("/api/{path}"), key, body).await.expect(201);
            format!("/console/records/{}", made.id())
        };
        let granting = |amount, label: &str| {
            let mut deposit = usd("alice", amount);
            deposit["grant"] = json!({"label": label});
            deposit
        };
        for account in ["alice", "bob", "fees"] {
            app.fund(account, 0).await;
        }
        let hook = Hook::on(app, "stripe", json!({}));
        hook.expect(&stripe::payment("pi_paid", Some("alice"), 10_000), "applied").await;
        let mut in_euros = stripe::payment("pi_euros", Some("alice"), 2_000);
        in_euros["data"]["object"]["currency"] = "eur".into();
        let parked = hook.expect_parked(&in_euros, "no exact equal").await;
        record("deposits", "promo", granting(500, "promo")).await;
        let legs = json!([{"to": "bob", "amount": 600}, {"to": "fees", "amount": 200}]);
        let split = json!({"from": "alice", "currency": "USD", "legs": legs});
        let event = app.get("/api/events").await.body["data"][0]["id"].clone();
        Self {
            payment: record("payments", "order-1", usd("alice", 1_200)).await,
            hold: record("holds", "hold", usd("alice", 300)).await,
            grant: record("deposits", "spare", granting(400, "spare")).await,
            split: record("transfers", "split", split).await,
            parked: format!("/console/parked/{}", parked.id),
            event: format!("/console/events/{}", event.as_str().unwrap()),
            hook,
        }
    }
}
