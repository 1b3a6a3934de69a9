//! Credit never becomes cash, and cash is never lost to credit.

use serde_json::{Value, json};

use super::{Alice, HOUR, changes};
use crate::jobs::audit::audit;
use crate::ledger::Grants;
use crate::testing::{Answer, TestApp, on_every_store, usd};
use crate::tests::batches::{operation, results, statuses};
use crate::tests::webhooks::payloads::stripe::{dispute, payment, refund};
use crate::tests::webhooks::payloads::with;
use crate::tests::webhooks::support::Hook;

on_every_store!(
    no_grant_pays_for_a_card_payment_that_was_sent_on_and_refunded,
    a_dispute_that_is_won_after_a_grant_gives_no_cash,
    refunding_a_negative_adjustment_gives_back_what_it_took,
    no_grant_pays_for_a_transfer_on_the_overdraft,
    a_refund_of_overage_goes_back_to_whatever_paid_it_latest_first,
    a_refund_finds_repayments_that_the_account_no_longer_keeps,
    credit_that_comes_back_into_a_returned_pack_gives_back_the_cash_that_it_cost,
    a_pack_that_has_paid_for_its_own_return_still_gives_back_a_small_sum,
    a_cash_debt_costs_nothing_of_a_year_of_grants,
    escrow_that_has_lost_its_cash_costs_nothing_of_a_grant,
    overage_is_paid_once_in_a_year_of_grants,
);

impl Alice {
    async fn card(&self, settings: Value) -> Hook {
        let hook = Hook::on(&self.app, "stripe", settings);
        hook.expect(&payment("pi_1", Some("alice"), 1_000), "applied").await;
        hook
    }

    async fn overdraw(&self, amount: i64) -> Answer {
        self.post("/api/payments", with(usd("alice", amount), "/overdraw", true)).await.expect(201)
    }

    async fn adjust(&self, amount: i64) -> Answer {
        let body = with(usd("alice", amount), "/description", "A mistake");
        self.post("/api/adjustments", body).await.expect(201)
    }

    async fn send_to_bob(&self, amount: i64) {
        self.app.open(json!({"id": "bob", "currency": "USD"})).await;
        let body = json!({"from": "alice", "to": "bob", "amount": amount, "currency": "USD", "overdraw": true});
        self.succeeds("/api/transfers", body).await;
    }

    async fn overage(&self) -> i64 {
        self.app.account("alice").await["overage"].as_i64().unwrap()
    }
}

async fn no_grant_pays_for_a_card_payment_that_was_sent_on_and_refunded(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let grant = alice.grant(1_000, json!({})).await;
    let card = alice.card(json!({})).await;
    alice.send_to_bob(1_000).await;

    card.expect(&refund("re_1", "pi_1", 1_000, "succeeded"), "applied").await;

    assert_eq!((alice.cash().await, alice.overage().await), (-1_000, 0));
    assert_eq!(alice.grants().await, json!([[grant, 1_000, 0]]));
    assert_eq!(alice.sums().await, [0, 0, 1_000]);
    alice.expect_clean_audit().await;
}

async fn a_dispute_that_is_won_after_a_grant_gives_no_cash(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let card = alice.card(json!({})).await;
    alice.pay(1_000).await.expect(201);
    card.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    let grant = alice.grant(1_000, json!({})).await;

    card.expect(&dispute("dp_1", "pi_1", 1_000, "reinstated"), "applied").await;

    assert_eq!((alice.cash().await, alice.grants().await), (0, json!([[grant, 1_000, 0]])));
    alice.expect_clean_audit().await;
}

async fn refunding_a_negative_adjustment_gives_back_what_it_took(app: TestApp) {
    let alice = Alice::with(app, 200).await;
    let grant = alice.grant(1_000, json!({})).await;
    let mistake = alice.adjust(-1_000).await;
    assert_eq!(changes(&mistake), json!([[grant, -800, 0]]));

    assert_eq!(
        changes(&alice.refund(&mistake, json!({"amount": 700})).await),
        json!([[grant, 700, 0]])
    );
    assert_eq!(alice.refund(&mistake, json!({})).await.body["amount"], 300);

    assert_eq!((alice.cash().await, alice.grants().await), (200, json!([[grant, 1_000, 0]])));
    let again = alice.post(&format!("/api/payments/{}/refunds", mistake.id()), json!({})).await;
    again.expect_problem(402, "refund_exceeds_payment");
    let gift = format!("/api/payments/{}/refunds", alice.adjust(5).await.id());
    alice.post(&gift, json!({})).await.expect_problem(404, "not_found");
    alice.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn a_refund_needs_the_permission_for_what_it_undoes() {
    let alice = Alice::with(TestApp::tapped().await.0, 100).await;
    let (paid, taken) = (alice.pay(10).await, alice.adjust(-10).await);
    for (permission, due) in
        [("refund", [201, 403]), ("adjust", [403, 201]), ("manage", [403, 201])]
    {
        let client = alice.app.allowing(&[permission]);
        let mut batch = Vec::new();
        for (parent, status) in [&paid, &taken].into_iter().zip(due) {
            let (path, key) =
                (format!("/api/payments/{}/refunds", parent.id()), format!("{permission}{status}"));
            client.post(&path, &key, json!({"amount": 1})).await.expect(status);
            batch.push(operation(
                "refund",
                &format!("{key}b"),
                json!({"payment": parent.id(), "amount": 1}),
            ));
        }
        assert_eq!(statuses(&results(&client, &batch).await), due.map(u64::from));
    }
    assert_eq!(alice.cash().await, 86);
}

async fn no_grant_pays_for_a_transfer_on_the_overdraft(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    alice.app.amend("alice", json!({"overdraft_limit": 1_000})).await.expect(200);
    let held = alice.grant(1_000, json!({})).await;
    let hold = alice.hold(1_000).await;
    alice.send_to_bob(1_000).await;

    alice.succeeds(&format!("/api/holds/{hold}/release"), json!({})).await;
    let later = alice.grant(1_000, json!({})).await;

    assert_eq!(alice.grants().await, json!([[held, 1_000, 0], [later, 1_000, 0]]));
    assert_eq!((alice.cash().await, alice.sums().await), (-1_000, [1_000, 0, 2_000]));
    alice.expect_clean_audit().await;
}

async fn a_refund_of_overage_goes_back_to_whatever_paid_it_latest_first(app: TestApp) {
    let alice = Alice::with(app, 100).await;
    let paid = alice.overdraw(1_100).await;
    alice.send_to_bob(50).await;
    let grant = alice.grant(400, json!({})).await;
    // It pays the cash debt first, and then 300 of overage.
    alice.succeeds("/api/deposits", usd("alice", 350)).await;
    assert_eq!((alice.cash().await, alice.overage().await), (-300, 300));

    for (amount, cash, of_grant) in
        [(200, -100, 0), (300, 200, 0), (300, 300, 200), (300, 400, 400)]
    {
        alice.refund(&paid, json!({"amount": amount})).await;
        assert_eq!((alice.cash().await, alice.sums().await[0]), (cash, cash + of_grant));
    }
    assert_eq!(alice.grants().await, json!([[grant, 400, 0]]));
    alice.expect_clean_audit().await;
}

async fn a_refund_finds_repayments_that_the_account_no_longer_keeps(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let paid = alice.overdraw(120).await;
    let mut grants = Vec::new();
    for _ in 0..12 {
        grants.push(json!([alice.grant(7, json!({})).await, 7, 0]));
        alice.succeeds("/api/deposits", usd("alice", 3)).await;
    }
    let stored = alice.app.service.account(&"alice".parse().unwrap()).await.unwrap().unwrap();
    assert!(stored.details.repayments.latest.len() <= 4, "{stored:?}");

    alice.refund(&paid, json!({"amount": 55})).await;
    assert_eq!(alice.cash().await, 18);
    alice.refund(&paid, json!({})).await;

    assert_eq!((alice.cash().await, alice.grants().await), (36, json!(grants)));
    alice.expect_clean_audit().await;
}

#[tokio::test(start_paused = true)]
async fn a_refund_that_reaches_too_far_back_works_in_parts_and_a_release_is_never_stopped() {
    let alice = Alice::with(TestApp::tapped().await.0, 0).await;
    let many = i64::try_from(Grants::MOST_REFUNDED).unwrap() + 1;
    let card = alice.card(json!({"grant": {}})).await;
    let hold = alice.hold(1_000).await;
    card.expect(&refund("re_1", "pi_1", many, "succeeded"), "applied").await;
    let paid = alice.overdraw(many).await;
    for _ in 0..2 * many {
        alice.grant(1, json!({})).await;
    }

    let whole = alice.post(&format!("/api/payments/{}/refunds", paid.id()), json!({})).await;
    assert!(whole.expect(400).body["detail"].as_str().unwrap().contains("refund in parts"));
    alice.refund(&paid, json!({"amount": many / 2})).await;
    alice.refund(&paid, json!({})).await;
    alice.succeeds(&format!("/api/holds/{hold}/release"), json!({})).await;

    assert_eq!((alice.cash().await, alice.sums().await), (0, [1_000 + many, 0, 1_000 + many]));
    alice.expect_clean_audit().await;
}

async fn credit_that_comes_back_into_a_returned_pack_gives_back_the_cash_that_it_cost(
    app: TestApp,
) {
    let alice = Alice::with(app, 1_000).await;
    let card = alice.card(json!({"grant": {"expires_in": HOUR.as_secs()}})).await;
    let (paid, released, captured) =
        (alice.pay(500).await, alice.hold(300).await, alice.hold(200).await);
    card.expect(&refund("re_1", "pi_1", 1_000, "succeeded"), "applied").await;
    assert_eq!(alice.cash().await, 0);

    alice.succeeds(&format!("/api/holds/{released}/release"), json!({})).await;
    assert_eq!(alice.cash().await, 300);
    alice.app.clock.advance(HOUR);
    let capture =
        alice.post(&format!("/api/holds/{captured}/capture"), json!({"amount": 50})).await;
    assert_eq!(alice.cash().await, 450);
    for spent in [paid, capture] {
        alice.refund(&spent, json!({})).await;
    }

    alice.sweep().await;
    assert_eq!((alice.sums().await, alice.grants().await), ([1_000, 0, 1_000], json!([])));
    alice.expect_clean_audit().await;
}

async fn a_pack_that_has_paid_for_its_own_return_still_gives_back_a_small_sum(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let large = alice.overdraw(998).await;
    let card = alice.card(json!({"grant": {}})).await;
    let (small, hold) = (alice.pay(1).await, alice.hold(1).await);
    alice.succeeds("/api/deposits", usd("alice", 2)).await;
    card.expect(&refund("re_1", "pi_1", 1_000, "succeeded"), "applied").await;

    alice.refund(&large, json!({})).await;
    alice.succeeds(&format!("/api/holds/{hold}/release"), json!({})).await;
    alice.refund(&small, json!({})).await;

    assert_eq!((alice.cash().await, alice.grants().await), (2, json!([])));
    alice.expect_clean_audit().await;
}

async fn escrow_that_has_lost_its_cash_costs_nothing_of_a_grant(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let card = alice.card(json!({})).await;
    let escrow = alice.succeeds("/api/holds", with(usd("alice", 1_000), "/cash_only", true)).await;
    card.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;

    alice.grant(700, json!({})).await;
    assert_eq!(alice.sums().await, [700, 1_000, 700]);
    alice.succeeds(&format!("/api/holds/{escrow}/release"), json!({})).await;
    assert_eq!(alice.sums().await, [700, 0, 700]);
    alice.expect_clean_audit().await;
}

/// Gives 1,000 in each month, and spends all that is available. Returns what was spent in each.
async fn live_a_year(alice: &Alice) -> Vec<i64> {
    let (month, mut spent) = (30 * 24 * HOUR, Vec::new());
    for _ in 0..12 {
        alice.grant(1_000, json!({"expires_in": month.as_secs()})).await;
        let available = alice.sums().await[2].max(0);
        alice.pay(available + 1).await.expect_problem(402, "insufficient_funds");
        if available > 0 {
            alice.pay(available).await.expect(201);
        }
        spent.push(available);
        alice.app.clock.advance(month);
        alice.sweep().await;
    }
    alice.expect_clean_audit().await;
    spent
}

async fn a_cash_debt_costs_nothing_of_a_year_of_grants(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    alice.app.amend("alice", json!({"overdraft_limit": 200})).await.expect(200);
    alice.send_to_bob(1_500).await;

    assert_eq!(live_a_year(&alice).await, [1_000; 12]);
    assert_eq!(alice.sums().await, [-1_500, 0, -1_300]);
}

async fn overage_is_paid_once_in_a_year_of_grants(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    alice.send_to_bob(300).await;
    alice.overdraw(1_500).await;

    assert_eq!(live_a_year(&alice).await, [&[0, 500][..], &[1_000; 10]].concat());
    assert_eq!((alice.cash().await, alice.overage().await), (-300, 0));
}

/// The refund is rewritten as 0.2 would have made it, with the account to match.
#[tokio::test(start_paused = true)]
async fn the_audit_finds_cash_that_never_came_in_unless_an_earlier_format_made_it() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    let paid = alice.overdraw(1_000).await;
    alice.grant(1_000, json!({})).await;
    let refund = alice.refund(&paid, json!({})).await;
    let mut record =
        tap.items("payments").into_iter().find(|it| it["id"]["S"] == refund.id()).unwrap();
    record["entry"]["M"].as_object_mut().unwrap().remove("details");
    tap.put("payments", &record);
    let mut account = tap.items("accounts").remove(0);
    account.as_object_mut().unwrap().remove("grants");
    tap.put("accounts", &account);
    let findings = async || {
        let found = audit(&alice.app.service, &|_| ()).await.unwrap().discrepancies;
        Vec::from_iter(found.into_iter().map(|it| (it.record.unwrap().to_string(), it.problem)))
    };
    let problem = "after this record, the account had 10.00 more cash than had come in";
    let due = [(refund.id().to_owned(), problem.to_owned())];
    assert_eq!(findings().await, due);

    // Spending it later does not hide it.
    alice.app.clock.advance(HOUR);
    alice.pay(1_000).await.expect(201);
    assert_eq!(findings().await, due);

    let mut account = tap.items("accounts").remove(0);
    account["details"]["M"].as_object_mut().unwrap().remove("audited_from");
    account.as_object_mut().unwrap().remove("plain_funds");
    tap.put("accounts", &account);
    alice.app.clock.advance(HOUR);
    alice.succeeds("/api/deposits", usd("alice", 1)).await;
    assert_eq!(findings().await, []);
}

#[tokio::test(start_paused = true)]
async fn the_audit_finds_overage_that_the_records_do_not_show() {
    let (app, tap) = TestApp::tapped().await;
    let alice = Alice::with(app, 0).await;
    alice.grant(10, json!({})).await;
    alice.send_to_bob(100).await;
    let mut account =
        tap.items("accounts").into_iter().find(|it| it["id"]["S"] == "alice").unwrap();
    account["details"]["M"]["overage"] = json!({"N": "101"});
    tap.put("accounts", &account);

    let report = format!("{:?}", audit(&alice.app.service, &|_| ()).await.unwrap());

    for problem in [
        "its overage is 1.01, but it owes 1.00",
        "it owes 1.01, which the grant",
        "the overage is 1.01, but its records add up to 0.00",
    ] {
        assert!(report.contains(problem), "{report}");
    }
}
