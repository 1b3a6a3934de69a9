//! `payonce serve` is killed with SIGKILL while it takes payments.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde_json::Value;

use crate::support::{Api, Sandbox, usd};

const CLIENTS: usize = 8;
const KILLS: usize = 3;
const PAYMENTS_BETWEEN_KILLS: usize = 20;
const OPENING_BALANCE: i64 = 10_000;
const PRICE: i64 = 7;

/// Every key that was sent, with its 201's body if one came.
type Sent = RefCell<BTreeMap<String, Option<Value>>>;

async fn pay_until_the_server_dies(api: &Api, sent: &Sent, on_payment: impl Fn()) {
    loop {
        let key = format!("order-{}", sent.borrow().len());
        sent.borrow_mut().insert(key.clone(), None);
        let Ok(answer) = api.try_post("/api/payments", &key, usd("demo", PRICE)).await else {
            return;
        };
        // A loaded machine can make a request run out of time.
        if answer.status != 503 {
            sent.borrow_mut().insert(key, Some(answer.expect(201).body));
            on_payment();
        }
    }
}

#[tokio::test]
async fn every_acknowledged_payment_survives_sigkill_and_the_balance_adds_up() {
    let (sandbox, sent) = (Sandbox::new(), Sent::default());
    for kill in 1..=KILLS {
        let mut server = sandbox.start(&["serve"]);
        let api = server.api();
        let kill_when_due = || {
            if sent.borrow().values().flatten().count() >= kill * PAYMENTS_BETWEEN_KILLS {
                server.signal("KILL");
            }
        };
        join_all((0..CLIENTS).map(|_| pay_until_the_server_dies(&api, &sent, kill_when_due))).await;
        assert_eq!(server.wait().code(), None, "it was not the signal that ended it");
    }
    let sent = sent.into_inner();
    assert!(sent.values().flatten().count() >= KILLS * PAYMENTS_BETWEEN_KILLS);
    sandbox.run(&["audit"]).expect(0);

    let server = sandbox.start(&["serve"]);
    let api = server.api();
    for (key, acknowledged) in &sent {
        let answer = api.post("/api/payments", key, usd("demo", PRICE)).await.expect(201);
        if let Some(body) = acknowledged {
            assert!(answer.is_replay(), "{key} was paid anew");
            assert_eq!(answer.body, *body);
            assert_eq!(
                api.get(&format!("/api/payments/{}", body["id"].as_str().unwrap())).await.body,
                *body
            );
        }
    }
    let spent = PRICE * i64::try_from(sent.len()).unwrap();
    assert_eq!(api.balance("demo").await, OPENING_BALANCE - spent);
    sandbox.run(&["audit"]).expect(0);
}
