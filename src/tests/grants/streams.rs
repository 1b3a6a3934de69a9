//! Holds that are extended, and captured in parts.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Alice, HOUR, changes};
use crate::clock::Timestamp;
use crate::jobs::sweep::sweep;
use crate::testing::{Answer, TestApp, on_every_store, usd};
use crate::tests::batches::{operation, settled, statuses};
use crate::tests::webhooks::payloads::with;

on_every_store!(
    an_extension_reserves_as_a_hold_would_and_a_capture_takes_in_spending_order,
    an_extension_moves_the_expiry_only_forward_and_the_sweep_follows,
    no_hold_outlasts_its_grant_by_more_than_thirty_days,
    an_extension_races_the_sweep_and_one_of_them_wins,
    two_of_six_captures_of_300_fit_a_hold_of_700,
    a_batch_extends_and_captures_in_order,
    a_refund_shows_under_its_payments_metadata_in_totals,
);

impl Alice {
    async fn hold_for(&self, amount: i64, seconds: u64) -> String {
        self.succeeds("/api/holds", with(usd("alice", amount), "/expires_in", seconds)).await
    }

    async fn extend(&self, hold: &str, body: Value) -> Answer {
        self.post(&format!("/api/holds/{hold}/extend"), body).await
    }

    async fn capture(&self, hold: &str, body: Value) -> Answer {
        self.post(&format!("/api/holds/{hold}/capture"), body).await
    }

    async fn read(&self, id: &str) -> Value {
        self.app.get(&format!("/api/payments/{id}")).await.expect(200).body
    }

    async fn state_of(&self, hold: &str) -> Value {
        let hold = self.read(hold).await;
        json!([hold["status"], hold["amount_held"]])
    }
}

fn time(text: &Value) -> Timestamp {
    text.as_str().unwrap().parse().unwrap()
}

async fn an_extension_reserves_as_a_hold_would_and_a_capture_takes_in_spending_order(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let plan = alice.grant(50, json!({})).await;
    let hold = alice.hold(80).await;
    let promo = alice.grant(30, json!({"priority": 0})).await;

    let more = alice.extend(&hold, json!({"amount": 40})).await.expect(201);
    assert_eq!(
        (&more.body["kind"], changes(&more)),
        (&json!("hold_extension"), json!([[promo, 0, 30]]))
    );
    alice.extend(&hold, json!({"amount": 61})).await.expect_problem(402, "insufficient_funds");
    assert_eq!(
        (alice.state_of(&hold).await, alice.sums().await),
        (json!(["held", 120]), [180, 120, 60])
    );

    let part = alice.capture(&hold, json!({"amount": 40, "final": false})).await.expect(201);
    assert_eq!(changes(&part), json!([[promo, -30, -30], [plan, -10, -10]]));
    let beyond = json!({"amount": 81, "final": false, "overdraw": true});
    alice.capture(&hold, beyond).await.expect_problem(402, "capture_exceeds_hold");
    assert_eq!(
        (alice.state_of(&hold).await, alice.sums().await),
        (json!(["held", 80]), [140, 80, 60])
    );

    // It is still open with nothing left, and can be filled again.
    alice.capture(&hold, json!({"final": false})).await.expect(201);
    assert_eq!(alice.state_of(&hold).await, json!(["held", 0]));
    alice.extend(&hold, json!({"amount": 25})).await.expect(201);
    alice.capture(&hold, json!({"amount": 5})).await.expect(201);
    assert_eq!(
        (alice.state_of(&hold).await, alice.sums().await),
        (json!(["captured", 0]), [55, 0, 55])
    );
    alice.extend(&hold, json!({"amount": 1})).await.expect_problem(402, "hold_not_open");
    alice.expect_clean_audit().await;
}

async fn an_extension_moves_the_expiry_only_forward_and_the_sweep_follows(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let asked = with(usd("alice", 100), "/expires_in", 3_600);
    let first = alice.app.post("/api/holds", "hold", asked.clone()).await.expect(201);
    let hold = first.id();
    assert_eq!(alice.extend(hold, json!({})).await.expect(400).body["field"], "amount");
    let shorter = alice.extend(hold, json!({"expires_in": 60})).await.expect(201).body;
    assert_eq!(shorter["expires_at"], first.body["expires_at"]);

    alice.app.amend("alice", json!({"frozen": true})).await.expect(200);
    alice
        .extend(hold, json!({"amount": 1, "expires_in": 99_999}))
        .await
        .expect_problem(402, "account_frozen");
    let longer = alice.extend(hold, json!({"expires_in": 7_200})).await.expect(201).body;
    assert_eq!(time(&longer["expires_at"]).since(time(&longer["created_at"])), 2 * HOUR);
    assert_eq!(alice.read(hold).await["expires_at"], longer["expires_at"]);
    assert_eq!(alice.app.post("/api/holds", "hold", asked).await.body, first.body);

    for due in [json!(["held", 100]), json!(["expired", 0])] {
        alice.app.clock.advance(HOUR);
        alice.sweep().await;
        assert_eq!(alice.state_of(hold).await, due);
    }
    let late = alice.capture(hold, json!({})).await.expect_problem(402, "hold_not_open").body;
    let detail = late["detail"].as_str().unwrap();
    assert!(detail.contains(longer["expires_at"].as_str().unwrap()), "{detail}");
    assert!(
        detail.contains("make a payment") && !detail.contains("new idempotency key"),
        "{detail}"
    );
    alice.expect_clean_audit().await;
}

async fn no_hold_outlasts_its_grant_by_more_than_thirty_days(app: TestApp) {
    let (alice, month) = (Alice::with(app, 10).await, 30 * 24 * HOUR);
    let hold = alice.hold(10).await;
    let grant = alice.grant_for_an_hour(5).await;
    alice.extend(&hold, json!({"amount": 5})).await.expect(201);
    alice.app.clock.advance(5 * HOUR);
    let for_a_month = json!({"expires_in": month.as_secs()});

    let capped = alice.extend(&hold, for_a_month.clone()).await.expect(201).body;
    assert_eq!(
        time(&capped["expires_at"]),
        time(&alice.read(&grant).await["grant"]["expires_at"]).plus(month)
    );

    alice.capture(&hold, json!({"amount": 5, "final": false})).await.expect(201);
    let free = alice.extend(&hold, for_a_month).await.expect(201).body;
    assert_eq!(time(&free["expires_at"]), time(&free["created_at"]).plus(month));
    alice.expect_clean_audit().await;
}

/// The sweep's clock is ahead, so it finds each hold due while the other server finds it open.
async fn an_extension_races_the_sweep_and_one_of_them_wins(app: TestApp) {
    let (alice, ahead) =
        (Alice::with(app.clone(), 100).await, TestApp::on(app.protocol.store.clone()));
    ahead.clock.advance(2 * HOUR);
    let mut open = 0;
    for _ in 0..8 {
        let hold = alice.hold_for(5, 3_600).await;
        let more = json!({"amount": 2, "expires_in": 86_400});

        let (extension, swept) = tokio::join!(alice.extend(&hold, more), sweep(&ahead.service));

        let is_extended = extension.status == 201;
        let due = if is_extended { json!(["held", 7]) } else { json!(["expired", 0]) };
        assert_eq!(
            (alice.state_of(&hold).await, swept.holds_expired, swept.errors),
            (due, u64::from(!is_extended), 0)
        );
        open += i64::from(is_extended);
    }
    assert_eq!(alice.sums().await[1], 7 * open);
    alice.expect_clean_audit().await;
}

async fn two_of_six_captures_of_300_fit_a_hold_of_700(app: TestApp) {
    let alice = Alice::with(app, 2_000).await;
    alice.grant(400, json!({})).await;
    let hold = alice.hold(700).await;

    let racing = (0..6).map(|_| alice.capture(&hold, json!({"amount": 300, "final": false})));
    let mut codes = Vec::from_iter(
        join_all(racing).await.into_iter().map(|it| (it.status, it.body["code"].to_string())),
    );

    codes.sort();
    let (won, lost) = ((201, "null".to_owned()), (402, "\"capture_exceeds_hold\"".to_owned()));
    assert_eq!(codes, [vec![won; 2], vec![lost; 4]].concat());
    assert_eq!(
        (alice.state_of(&hold).await, alice.sums().await),
        (json!(["held", 100]), [1_800, 100, 1_700])
    );
    alice.expect_clean_audit().await;
}

async fn a_batch_extends_and_captures_in_order(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let hold = alice.hold(10).await;
    let batch = [
        operation("capture", "a", json!({"hold": hold, "amount": 30, "final": false})),
        operation("extend", "b", json!({"hold": hold, "amount": 40})),
        operation("capture", "c", json!({"hold": hold, "amount": 30, "final": false})),
        operation("release", "d", json!({"hold": hold})),
        operation("extend", "e", json!({"hold": hold, "amount": 1})),
    ];

    let results = settled(&alice.app, &batch).await;

    assert_eq!(statuses(&results), [402, 201, 201, 201, 402]);
    assert_eq!((&results[3]["body"]["amount"], alice.sums().await), (&json!(20), [70, 0, 70]));
    alice.expect_clean_audit().await;
}

async fn a_refund_shows_under_its_payments_metadata_in_totals(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let asked = with(usd("alice", 50), "/metadata", json!({"model": "large", "member": "7"}));
    let hold = alice.succeeds("/api/holds", asked).await;
    let paid = alice.capture(&hold, json!({"metadata": {"tokens": "900"}})).await.expect(201);

    let refund = alice.refund(&paid, json!({"amount": 20, "metadata": {"tokens": "0"}})).await;

    assert_eq!(refund.body["metadata"], json!({"model": "large", "member": "7", "tokens": "0"}));
    let totals =
        alice.app.list("/api/accounts/alice/totals?group_by=metadata.model,metadata.member").await;
    let group = json!({"metadata.model": "large", "metadata.member": "7"});
    assert_eq!((&totals[1]["group"], &totals[1]["balance_change"]), (&group, &json!(-30)));
}

#[tokio::test(start_paused = true)]
async fn a_hold_that_is_extended_a_thousand_times_costs_no_more_at_the_end() {
    let (app, meter) = TestApp::metered().await;
    let alice = Alice::with(app, 2_000).await;
    alice.grant(600, json!({})).await;
    let hold = alice.hold(1).await;
    let more = json!({"hold": hold, "amount": 1, "expires_in": 2_592_000});
    let measured = async || {
        let (answer, cost) =
            meter.measure(alice.extend(&hold, json!({"amount": 1, "expires_in": 2_592_000}))).await;
        answer.expect(201);
        (cost.calls, cost.write_units)
    };

    let first = measured().await;
    let batch = Vec::from_iter(
        (0..998).map(|number| operation("extend", &number.to_string(), more.clone())),
    );
    assert_eq!(statuses(&settled(&alice.app, &batch).await), [201; 998]);

    let last = measured().await;
    assert!(last.0 <= first.0 && last.1 <= first.1, "{first:?}, and then {last:?}");
    assert_eq!(alice.state_of(&hold).await, json!(["held", 1_001]));
    alice.expect_clean_audit().await;
}
