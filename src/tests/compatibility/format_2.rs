//! Carrying on with what format 2 added: amendments, grants, splits, events, wider account ids,
//! and subscriptions and partial reversals.

use serde_json::{Value, json};

use super::{Recorded, format_1};
use crate::testing::{TestApp, usd};
use crate::tests::webhooks::payloads::{paddle, stripe};
use crate::tests::webhooks::support::Hook;

pub(super) fn kinds() -> String {
    format!("{} amendment expiration transfer_refund_in transfer_refund_out", format_1::KINDS)
}

pub(super) async fn carries_on(ledger: Recorded) {
    ledger.opens_whole(&kinds(), format_1::STATUSES).await;
    serves_for_forty_days(&ledger).await;
}

pub(super) async fn serves_for_forty_days(ledger: &Recorded) {
    let app = &ledger.app;
    takes_more_amendments(app).await;
    spends_its_grants(ledger).await;
    refunds_the_rest_of_its_split(ledger).await;
    keeps_its_threshold_and_events(app).await;
    ends_its_disputes(app).await;
    app.pay("wide", "auth0|a+b", 90).await.expect(201);

    format_1::serves_for_forty_days(ledger).await;

    // Those sweeps found the one grant that has expired meanwhile.
    assert_eq!(grants(app).await, [[20, 0], [300, 0]]);
    assert_eq!(app.balance("dana").await, 1_320);
    assert_eq!(record(ledger, "welcome").await["amount_expired"], 400);
    assert_eq!(app.balance("gil").await, 900 + 1_000, "the parked invoice has found its payment");
    let parked = Hook::on(app, "standard", json!({})).parked().await;
    let with_a_grant = parked.iter().filter(|row| row.event.contains(r#""grant":{"#));
    assert_eq!(with_a_grant.count(), 1);
}

async fn ends_its_disputes(app: &TestApp) {
    let hook = Hook::on(app, "stripe", json!({}));
    hook.expect(&stripe::invoice_payment("in_2", "pi_5", 1_000), "applied").await;
    // All that is left of this one had expired, and so was never taken.
    hook.expect(&stripe::dispute("dp_4", "pi_4", 1_000, "reinstated"), "applied").await;
    assert_eq!(app.balance("gil").await, 200);

    let hook = Hook::on(app, "paddle", json!({}));
    for (action, balance) in [("chargeback_warning_reverse", 200), ("chargeback_reverse", 900)] {
        hook.expect(&paddle::adjustment(action, action, "txn_1", 700, "approved"), "applied").await;
        assert_eq!(app.balance("gil").await, balance);
    }
}

async fn keeps_its_threshold_and_events(app: &TestApp) {
    app.post("/api/deposits", "recovers-again", usd("fay", 6)).await.expect(201);

    let listed = app.list("/api/events?account=fay").await;
    // A later format has this too.
    let told = listed.iter().filter(|it| it["type"] != "top_up.due").map(|it| {
        let statuses = [0, 1].map(|n| &it["deliveries"][n]["status"]);
        json!([it["type"], it["data"]["sequence"], statuses])
    });
    let expected = json!([
        ["balance.recovered", 3, [null, null]],
        ["balance.low", 2, [null, null]],
        ["balance.recovered", 1, ["delivered", "pending"]],
    ]);
    assert_eq!(Value::from_iter(told), expected);
}

async fn takes_more_amendments(app: &TestApp) {
    let lowered = json!({"overdraft_limit": 0, "idempotency_key": "ticket-9"});
    app.amend("dana", lowered).await.expect(200);

    let listed = app.list("/api/accounts/dana/changes?").await;
    let expected = [
        json!({"overdraft_limit": {"old": 25, "new": 0}}),
        json!({
            "frozen": {"old": true, "new": false}, "overdraft_limit": {"old": 0, "new": 25},
            "metadata": {"keys": ["plan"]},
        }),
        json!({"frozen": {"old": false, "new": true}}),
    ];
    assert_eq!(Vec::from_iter(listed.iter().map(|change| change["changes"].clone())), expected);
    assert_eq!(listed[2]["description"], "Card reported stolen");
}

async fn spends_its_grants(ledger: &Recorded) {
    let app = &ledger.app;
    assert_eq!(grants(app).await, [[400, 150], [300, 0]]);
    for (key, expired) in [("brief", 50), ("ended", 40)] {
        assert_eq!(record(ledger, key).await["amount_expired"], expired, "{key}");
    }

    app.pay("from-one-grant", "dana", 30).await.expect(201);
    let capture = format!("/api/holds/{}/capture", ledger.id_of("held-from-grants").await);
    app.post(&capture, "from-the-hold", json!({"amount": 70})).await.expect(201);
    let refund = format!("/api/payments/{}/refunds", ledger.id_of("paid-from-grants").await);
    app.post(&refund, "into-grants", json!({})).await.expect(201);

    // The refund has brought back the grant that was used up.
    assert_eq!(grants(app).await, [[20, 0], [400, 0], [300, 0]]);
}

async fn refunds_the_rest_of_its_split(ledger: &Recorded) {
    let app = &ledger.app;
    let refunds = format!("/api/transfers/{}/refunds", ledger.id_of("split").await);
    app.post(&refunds, "overdrawn", json!({"overdraw": true})).await.expect(201);

    for (account, balance) in [("buyer", 500), ("seller", -269), ("fees", 0)] {
        assert_eq!(app.balance(account).await, balance);
    }
}

/// The balance and the held sum of each of Dana's grants, in spending order.
async fn grants(app: &TestApp) -> Vec<[i64; 2]> {
    let sums = |grant: &Value| ["balance", "held"].map(|sum| grant[sum].as_i64().unwrap());
    app.account("dana").await["grants"].as_array().unwrap().iter().map(sums).collect()
}

async fn record(ledger: &Recorded, key: &str) -> Value {
    ledger.app.get(&format!("/api/payments/{}", ledger.id_of(key).await)).await.expect(200).body
}
