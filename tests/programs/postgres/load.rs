//! Clients that follow the retry policy, and the checks that several tests end with.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::support::stores::sandbox_on;
use crate::support::{Answer, Api, Sandbox, usd};

/// Far longer than anything should take, so that a test fails where it would hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// With the account `demo`, which holds 10,000.
pub(super) fn initialised(url: &str) -> Sandbox {
    let sandbox = sandbox_on(url);
    sandbox.run(&["init", "--demo"]).expect(0);
    sandbox
}

/// Asks until there is an answer.
pub(super) async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let asking = async {
        loop {
            if let Some(answer) = ask().await {
                return answer;
            }
            sleep(Duration::from_millis(20)).await;
        }
    };
    timeout(PATIENCE, asking).await.unwrap()
}

/// Sends the same request again for as long as its outcome is open.
pub(super) async fn settle(api: &Api, path: &str, key: &str, body: Value) -> Answer {
    let is_settled = |answer: &Answer| ![409, 503].contains(&answer.status);
    eventually(async || Some(api.post(path, key, body.clone()).await).filter(is_settled)).await
}

/// Pays from `demo` once under each key, all at once, taking the servers in turn.
pub(super) async fn pay_at_once(apis: &[Api], keys: &[String], amount: i64) -> Vec<Answer> {
    let pay = |(key, api): (&String, &Api)| {
        let (key, api) = (key.clone(), api.clone());
        async move { settle(&api, "/api/payments", &key, usd("demo", amount)).await }
    };
    join_all(keys.iter().zip(apis.iter().cycle()).map(pay)).await
}

/// 60 payments of 300 race for a balance of 10,000.
pub(super) async fn assert_racing_payments_never_overdraw(apis: &[Api]) {
    let keys: Vec<_> = (0..60).map(|number| format!("race-{number}")).collect();
    let answers = pay_at_once(apis, &keys, 300).await;
    let count = |status| answers.iter().filter(|answer| answer.status == status).count();
    assert_eq!((count(201), count(402)), (33, 27));
    assert_eq!(apis[0].balance("demo").await, 100);
}

pub(super) async fn open_funded(api: &Api, account: &str, balance: i64) {
    api.post("/api/accounts", "-", json!({"id": account, "currency": "USD"})).await.expect(201);
    settle(api, "/api/deposits", account, usd(account, balance)).await.expect(201);
}
