//! Request bodies, by themselves and through their routes.

use std::fmt::Debug;

use serde_json::{Value, json};

use super::fuzz;
use super::mutator::{nodes, reordered};
use crate::input::{Fields, FromFields, Invalid};
use crate::ledger::operations::*;
use crate::ledger::{Amendment, KeySpace, Minor, NewAccount, NewAllowance, NewLimits, RecordId};
use crate::testing::{Answer, TestApp};

const SUMS: [&str; 6] = ["amount", "tax", "overdraft_limit", "rollover", "day", "total"];

struct Sample {
    method: &'static str,
    path: String,
    body: Value,
    /// The field that names it in a batch, and its id.
    parent: Option<(&'static str, RecordId)>,
    batch_type: Option<&'static str>,
    /// Gives an operation's fingerprint, and all the fields of anything else.
    read: fn(&[u8]) -> Result<String, Invalid>,
}

impl Sample {
    fn with_parent(&self) -> Value {
        let mut body = self.body.clone();
        self.parent.inspect(|(name, id)| body[*name] = json!(id));
        body
    }

    fn address(&self) -> String {
        self.parent.map_or(self.path.clone(), |(_, id)| self.path.replace("{id}", &id.to_string()))
    }
}

/// [`ledger`] makes the parents, most under their field's name as the key.
fn id_of(key: &str) -> RecordId {
    KeySpace::api_default().key(key).record_id()
}

fn operation<T: Declared>(mut body: Value) -> Sample {
    (body["description"], body["reference"]) = ("Café".into(), "order-7".into());
    body["metadata"] = json!({"model": "large"});
    let parent = T::PARENT.map(|name| (name, id_of(name)));
    let path = T::PATH.to_owned();
    let read = |body: &[u8]| {
        let mut fields = Fields::parse(body)?;
        let (operation, note) = T::read_with_note(&mut fields)?;
        fields.finish().map(|()| format!("{:?}", operation.terms().with_note(&note).fingerprint()))
    };
    Sample { method: "POST", path, body, parent, batch_type: T::BATCH_TYPES.first().copied(), read }
}

fn setting<T: FromFields + Debug>(method: &'static str, path: &str, body: Value) -> Sample {
    let read = |body: &[u8]| Ok(format!("{:?}", Fields::parse(body)?.whole::<T>()?));
    Sample {
        method,
        path: format!("/api/accounts{path}"),
        body,
        parent: None,
        batch_type: None,
        read,
    }
}

#[rustfmt::skip]
fn samples() -> Vec<Sample> {
    let (soon, later) = ("2027-01-01T00:00:00Z", "2027-06-30T00:00:00+02:00");
    let price = json!({"amount": 1200, "currency": "EUR", "tax": 200});
    let legs = json!([{"to": "bob", "amount": 60, "description": "Fee"}, {"to": "eve", "amount": 40, "metadata": {"a": "b"}}]);
    vec![
        operation::<Debit>(json!({"account": "alice", "amount": 100, "currency": "USD", "overdraw": true, "spenders": ["member:7", "key:a"]})),
        operation::<Deposit>(json!({"account": "alice", "amount": 9000, "currency": "USD", "price": price, "grant": {"label": "promo", "priority": 9, "expires_at": later, "remind_at": soon}})),
        operation::<Deposit>(json!({"account": "bob", "amount": "100", "currency": "usd", "grant": {"expires_in": 60}})),
        operation::<Hold>(json!({"account": "alice", "amount": 9000, "currency": "USD", "expires_in": 600, "spenders": ["member:7"]})),
        operation::<Hold>(json!({"account": "alice", "amount": 9000, "currency": "USD", "cash_only": true})),
        operation::<Transfer>(json!({"from": "alice", "legs": legs, "currency": "USD", "overdraw": false})),
        operation::<Transfer>(json!({"from": "alice", "to": "bob", "amount": 100, "currency": "USD"})),
        operation::<Withdrawal>(json!({"account": "alice", "amount": 100, "currency": "USD"})),
        operation::<Adjustment>(json!({"account": "alice", "amount": -70, "currency": "USD"})),
        operation::<Extension>(json!({"amount": 10, "expires_in": 900})),
        operation::<Capture>(json!({"amount": 10, "final": false, "overdraw": true})),
        Sample { parent: Some(("hold", id_of("escrow"))), ..operation::<Capture>(json!({"legs": legs, "final": false})) },
        operation::<Release>(json!({})),
        operation::<Expiration>(json!({})),
        operation::<Refund>(json!({"amount": 10})),
        operation::<WithdrawalRefund>(json!({"amount": 10})),
        operation::<TransferRefund>(json!({"amount": 10, "overdraw": true})),
        operation::<TransferRefund>(json!({"legs": [{"id": id_of("transfer").leg(1), "amount": 5}]})),
        setting::<NewAccount>("POST", "", json!({"id": "zoe", "currency": "CREDIT/0", "overdraft_limit": 5, "low_balance": 10, "metadata": {"a": "b"}, "time_zone": "Europe/Paris"})),
        setting::<Amendment>("PATCH", "/alice", json!({"frozen": false, "overdraft_limit": 5, "low_balance": 10, "metadata": {"a": "b"}, "time_zone": "Asia/Tokyo"})),
        setting::<NewAllowance>("PUT", "/alice/allowances/plan", json!({"amount": 100, "every": "month", "starts_at": "2026-01-31T00:00:00Z", "until": later, "rollover": 50, "priority": 3, "price": price})),
        setting::<NewLimits>("PUT", "/alice/limits/member:7", json!({"day": 50_000, "week": 60_000, "month": 70_000, "total": 80_000})),
    ]
}

/// Three accounts, and a record of each kind that can be a parent.
pub(super) async fn ledger() -> TestApp {
    let ((app, _), samples) = (TestApp::tapped().await, samples());
    for (account, balance) in [("alice", 1_000_000), ("bob", 0), ("eve", 0)] {
        app.fund(account, balance).await;
    }
    for (key, place) in [
        ("payment", 0),
        ("grant", 1),
        ("hold", 3),
        ("escrow", 4),
        ("transfer", 5),
        ("withdrawal", 7),
    ] {
        app.post(&samples[place].path, key, samples[place].body.clone()).await.expect(201);
    }
    app
}

#[test]
fn an_accepted_body_has_its_sums_in_range_and_means_the_same_in_any_order() {
    let samples = samples();
    fuzz(|round| {
        round.run(1000, async |mutator| {
            let (sample, donor) = (mutator.pick(&samples), mutator.pick(&samples));
            let body = mutator.json(&sample.with_parent(), &donor.body);
            let Ok(meaning) = (sample.read)(&body) else { return false };
            let body = reordered(&body);
            assert_eq!((sample.read)(body.as_bytes()), Ok(meaning));

            let most = Minor::MAX.get() as f64;
            let least = if sample.path.ends_with("adjustments") { -most } else { 0.0 };
            for (at, sum) in nodes(&body.parse().unwrap()) {
                let is_a_sum = SUMS.contains(&at.rsplit('/').next().unwrap());
                if is_a_sum && !at.contains("metadata") && !sum.is_null() {
                    let sum: f64 = sum.to_string().trim_matches('"').parse().unwrap();
                    assert!((least..=most).contains(&sum) && sum.fract() == 0.0, "{at}");
                }
            }
            true
        });
    });
}

/// The status and the id of each operation, in a batch or alone.
fn outcomes(answer: &Answer) -> Vec<(u64, &Value)> {
    match answer.body["results"].as_array() {
        Some(all) => {
            all.iter().map(|it| (it["status"].as_u64().unwrap(), &it["body"]["id"])).collect()
        }
        None => vec![(answer.status.into(), &answer.body["id"])],
    }
}

#[test]
fn no_body_fails_the_server_or_the_audit_and_a_reordered_one_is_a_replay() {
    let samples = samples();
    fuzz(|round| {
        let app = round.wait(ledger());
        round.run(30, async |mutator| {
            let (sample, donor) = (mutator.pick(&samples), mutator.pick(&samples));
            let key = format!("key-{}", mutator.rng.u64(..));
            let (method, path, body) = if mutator.rng.u8(..4) == 0 {
                let batched = [(sample, "a"), (donor, "b")].map(|(sample, end)| {
                    let mut body = sample.with_parent();
                    body["type"] = json!(sample.batch_type);
                    body["idempotency_key"] = format!("{key}{end}").into();
                    body
                });
                ("POST", "/api/batches".to_owned(), json!({"operations": batched}))
            } else {
                (sample.method, sample.address(), sample.body.clone())
            };
            let (body, key) = (mutator.json(&body, &donor.body), [("idempotency-key", &*key)]);
            let first = app.call(method, &path, &key, body.clone()).await;
            assert!(outcomes(&first).iter().all(|(status, _)| *status < 500), "{path} {first:?}");
            if first.status >= 300 {
                return false;
            }
            let again = app.call(method, &path, &key, reordered(&body)).await;
            assert!(
                again.is_replay() || ["/api/accounts", "/api/batches"].contains(&&*path),
                "{again:?}"
            );
            for (first, again) in outcomes(&first).into_iter().zip(outcomes(&again)) {
                assert!(
                    first.0 >= 300 || (again.0 < 300 && first.1 == again.1),
                    "{path} {again:?}"
                );
            }
            true
        });
        round.wait(app.expect_clean_audit());
    });
}
