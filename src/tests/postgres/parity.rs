//! One random sequence of requests gets the same replies from DynamoDB and from PostgreSQL.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use strum::VariantArray;

use crate::jobs::audit::audit;
use crate::jobs::sweep::sweep;
use crate::ledger::{DeclineCode, Minor};
use crate::testing::postgres::Schema;
use crate::testing::{TestApp, dynamodb, usd};

const SEEDS: [u64; 4] = [1, 2, 3, 4];
const STEPS: usize = 500;
/// An account refuses one more, which the random requests alone would never show.
const GRANTS_AT_ONCE: usize = 50;
/// They sort differently bytewise and in most locales.
const ACCOUNTS: [&str; 4] = ["alice", "Bob", "a-b", "a.b@c"];
/// It alone gets grants, and it gets no holds. A sweep ends holds and grants in no fixed order, and
/// on one account that order would decide which expirations there are.
const GRANTEE: &str = ACCOUNTS[2];
const HOUR: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
struct Call {
    method: &'static str,
    path: String,
    key: String,
    body: Value,
}

struct Run {
    apps: [TestApp; 2],
    rng: Rng,
    sent: Vec<Call>,
    records: Vec<Value>,
    /// Every code and kind in a reply, to show that the sequence went everywhere.
    seen: BTreeSet<String>,
}

impl Run {
    fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.rng.usize(..among.len())].clone()
    }

    /// Usually the id of a recent record of this kind, and sometimes that of any.
    fn record(&mut self, kind: &str) -> String {
        let any = self.rng.u8(..10) == 0;
        let fitting = self.records.iter().rev().filter(|record| any || record["kind"] == kind);
        let recent: Vec<_> = fitting.take(4).filter_map(|record| record["id"].as_str()).collect();
        self.rng.choice(recent).unwrap_or("pay_00000000000000000000000000000000").to_owned()
    }

    fn next_call(&mut self) -> Call {
        let (account, other) = (self.pick(&ACCOUNTS), self.pick(&ACCOUNTS));
        let currency = if self.rng.u8(..20) == 0 { "USD/6" } else { "USD" };
        let amount = if self.rng.u8(..25) == 0 { Minor::MAX.get() } else { self.rng.i64(1..400) };
        let text = self.pick(&["", "'; --", "\\u0000 \"é\" 💶", "$1"]);
        let metadata = json!({"zz": text, "b": "1e3", "Ä": ""});
        let money = json!({"account": account, "amount": amount, "currency": currency});
        let with = |name: &str, value: Value| {
            let mut body = money.clone();
            body[name] = value;
            body
        };
        let part = self.pick(&[json!({}), json!({"amount": amount / 2 + 1})]);
        let (hold, debit) = (self.record("hold"), self.record("debit"));
        let mut method = "POST";
        let (path, body) = match self.rng.u8(..36) {
            0 | 1 => ("accounts".into(), json!({"id": account, "currency": "USD"})),
            2..=4 => ("deposits".into(), with("metadata", metadata)),
            5..=7 => ("payments".into(), with("description", text.into())),
            8 => ("payments".into(), with("overdraw", true.into())),
            9 | 10 if account != GRANTEE => {
                ("holds".into(), with("expires_in", self.pick(&[json!(3600), json!(null)])))
            }
            9 | 10 | 21 => return self.new_grant(amount),
            22 | 23 => (format!("deposits/{}/expire", self.record("deposit")), json!({})),
            11 | 12 => (format!("holds/{hold}/capture"), part),
            27 | 28 => {
                (format!("holds/{hold}/extend"), json!({"amount": amount, "expires_in": 60}))
            }
            29 => (format!("holds/{hold}/capture"), json!({"amount": amount, "final": false})),
            30 | 31 => ("withdrawals".into(), money.clone()),
            32 => (format!("withdrawals/{}/refunds", self.record("withdrawal")), part),
            33 | 34 => ("payments".into(), with("spenders", json!(["member:1", "key:a"]))),
            35 => {
                method = "PUT";
                let spender = self.pick(&["member:*", "key:a"]);
                (format!("accounts/{account}/limits/{spender}"), json!({"total": amount / 2}))
            }
            13 => (format!("holds/{hold}/release"), json!({})),
            14 | 15 => (format!("payments/{debit}/refunds"), part),
            16 | 17 => {
                let body =
                    json!({"from": account, "to": other, "amount": amount, "currency": currency});
                ("transfers".into(), body)
            }
            18 => {
                let mut body = with("amount", (amount * self.pick(&[1, -1])).into());
                body["description"] = "a correction".into();
                ("adjustments".into(), body)
            }
            19 => {
                method = "PATCH";
                let frozen = self.rng.u8(..3) == 0;
                let limit = self.rng.i64(0..500);
                let body =
                    json!({"frozen": frozen, "overdraft_limit": limit, "metadata": metadata});
                (format!("accounts/{account}"), body)
            }
            20 => {
                method = "GET";
                let by_key =
                    format!("payments?idempotency_key=key-{}", self.rng.usize(..=self.sent.len()));
                let paths = [by_key, format!("payments/{hold}"), format!("accounts/{account}")];
                (self.pick(&paths), Value::Null)
            }
            _ => match self.rng.choice(&self.sent) {
                Some(earlier) => return earlier.clone(),
                None => ("payments".into(), money),
            },
        };
        let reuses_key = self.rng.u8(..15) == 0;
        let number = if reuses_key { self.rng.usize(..=self.sent.len()) } else { self.sent.len() };
        Call { method, path: format!("/api/{path}"), key: format!("key-{number}"), body }
    }

    fn new_grant(&mut self, amount: i64) -> Call {
        let mut body = usd(GRANTEE, amount);
        body["grant"] = json!({
            "label": self.pick(&[None, Some("'; -- 💶")]),
            "priority": self.pick(&[0, 50, 100]),
            "expires_in": self.pick(&[None, Some(3_600)]),
        });
        let key = format!("key-{}", self.sent.len());
        Call { method: "POST", path: "/api/deposits".to_owned(), key, body }
    }

    async fn send(&mut self, call: Call) {
        let mut replies = Vec::new();
        for app in &self.apps {
            let headers = [("idempotency-key", call.key.as_str())];
            let answer = app.call(call.method, &call.path, &headers, call.body.to_string()).await;
            replies.push((answer.status, answer.is_replay(), comparable(answer.body)));
        }
        let step = self.sent.len();
        assert_eq!(replies[0], replies[1], "step {step}: {} {}", call.path, call.body);

        let (status, replayed, body) = replies.remove(0);
        assert!(status < 500, "{body}");
        let names = ["code", "kind"].into_iter().filter_map(|field| body[field].as_str());
        self.seen.extend(names.map(str::to_owned));
        let record = body.get("payment").unwrap_or(&body);
        if record.get("kind").is_some() && !replayed {
            self.records.push(record.clone());
        }
        self.sent.push(call);
    }

    /// Too coarse for the real time that each store takes to decide whether a hold has expired.
    async fn pass_time(&mut self) {
        let (time, sweeps) = (self.pick(&[2 * HOUR, 2 * HOUR, 31 * 24 * HOUR]), self.rng.bool());
        let mut expired = Vec::new();
        for app in &self.apps {
            app.clock.advance(time);
            if sweeps {
                let report = sweep(&app.service).await;
                expired.push((report.holds_expired, report.grants_expired, report.errors));
            }
        }
        assert_eq!(expired.first(), expired.last());
    }
}

/// Without times and request ids.
fn comparable(mut value: Value) -> Value {
    match &mut value {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = comparable(item.take())),
        Value::Object(fields) => {
            for (name, field) in fields {
                let varies = ["created_at", "expires_at", "expired_at", "resets_at", "request_id"]
                    .contains(&name.as_str());
                *field = if varies { field.is_null().into() } else { comparable(field.take()) };
            }
        }
        // A problem's detail can hold a time too.
        Value::String(text) if text.starts_with("The hold ") => {
            text.retain(|character| !character.is_ascii_digit());
        }
        _ => {}
    }
    value
}

/// Every list through all its pages, with the accounts, and the records of each sweep, as sets.
async fn whole_ledger(app: &TestApp) -> Value {
    let mut lists = vec![app.list("/api/accounts?limit=3").await];
    lists[0].sort_by_key(|account| account["id"].to_string());
    for account in ACCOUNTS {
        for filter in ["limit=7", "limit=2&kind=hold,release", "status=declined"] {
            let mut list = app.list(&format!("/api/payments?account={account}&{filter}")).await;
            let by_the_sweep = |record: &Value| record["created_by"] == "sweep";
            for swept in list.chunk_by_mut(|one, next| by_the_sweep(one) && by_the_sweep(next)) {
                swept.sort_by_key(|record| record["id"].to_string());
            }
            lists.push(list);
        }
    }
    let report = audit(&app.service, &|_| ()).await.unwrap();
    assert!(report.is_clean(), "{report:?}");
    comparable(lists.into())
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn both_stores_give_the_same_replies_to_a_random_sequence_of_requests() {
    let mut seen = BTreeSet::new();
    for seed in SEEDS {
        eprintln!("seed {seed}");
        let apps = [TestApp::on(dynamodb::fresh_store().await), Schema::applied().await.app()];
        let mut run = Run { apps, rng: Rng::with_seed(seed), sent: vec![], records: vec![], seen };
        for _ in 0..STEPS {
            if run.rng.u8(..40) == 0 {
                run.pass_time().await;
            }
            let call = run.next_call();
            run.send(call).await;
        }
        for _ in 0..=GRANTS_AT_ONCE {
            let call = run.new_grant(1);
            run.send(call).await;
        }
        assert_eq!(whole_ledger(&run.apps[0]).await, whole_ledger(&run.apps[1]).await);
        seen = run.seen;
    }

    let kinds = ["debit", "deposit", "refund", "hold", "release", "transfer_out", "adjustment"];
    let errors = ["account_not_found", "currency_mismatch", "idempotency_key_reused", "not_found"];
    let declines = DeclineCode::VARIANTS.iter().map(|code| code.into_str());
    for name in kinds.into_iter().chain(errors).chain(declines) {
        assert!(seen.contains(name), "no request led to `{name}`");
    }
}
