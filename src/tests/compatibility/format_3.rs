//! Carrying on with what format 3 added: allowances, limits, longer holds, escrow, withdrawals, the two
//! kinds of debt, prices, references, and the state of each provider's payment.

use serde_json::{Value, json};

use super::{Recorded, format_1, format_2};
use crate::testing::{TestApp, usd};
use crate::tests::webhooks::payloads::{dated, stripe};
use crate::tests::webhooks::support::Hook;

pub(super) async fn carries_on(ledger: Recorded) {
    let kinds = format!("{} hold_extension withdrawal withdrawal_refund", format_2::kinds());
    ledger.opens_whole(&kinds, format_1::STATUSES).await;
    renews_its_allowance_and_its_limits(&ledger).await;
    ends_its_escrow_and_its_withdrawal(&ledger).await;
    tells_its_debts_apart(&ledger).await;
    follows_its_provider(&ledger).await;

    format_2::serves_for_forty_days(&ledger).await;

    let app = &ledger.app;
    assert_eq!(app.balance("ivy").await, 900 + 100 + 300, "cash, the rollover and today's credit");
    assert_eq!(app.balance("kim").await, 100, "the year's second month");
}

async fn renews_its_allowance_and_its_limits(ledger: &Recorded) {
    let app = &ledger.app;
    let ivy = app.account("ivy").await;
    assert_eq!(ivy["allowances"][0]["renews_at"], "2026-12-26T18:30:00.000Z");
    assert_eq!(ivy["available"], 550 + 80 + 300, "unheld cash, what was carried, and a new day");

    // The rollover has room for 20 of the 50 that this frees.
    follow_up(ledger, "holds", "stream", "release").await;
    assert_eq!(app.account("ivy").await["available"], 550 + 100 + 300);

    let mut payment = usd("ivy", 200);
    payment["spenders"] = json!(["member:1"]);
    app.post("/api/payments", "next-day", payment.clone()).await.expect(201);
    app.post("/api/payments", "too-much", payment).await.expect_problem(402, "limit_exceeded");
    for (spender, spent) in [("member:1", 350), ("member:2", 20), ("account", 370)] {
        let limits = app.get(&format!("/api/accounts/ivy/limits/{spender}")).await.expect(200).body;
        assert_eq!([&limits["total"]["spent"], &limits["held"]], [spent, 0], "{spender}");
    }
}

async fn ends_its_escrow_and_its_withdrawal(ledger: &Recorded) {
    let app = &ledger.app;
    follow_up(ledger, "holds", "escrow", "release").await;
    assert_eq!(follow_up(ledger, "withdrawals", "withdrawn", "refunds").await["amount"], 150);
    assert_eq!(app.account("ivy").await["withdrawable"], 900);

    let found = app.list("/api/payments?reference=order-7").await;
    assert_eq!(found[0]["price"], json!({"amount": 1_200, "currency": "USD", "tax": 200}));
}

async fn tells_its_debts_apart(ledger: &Recorded) {
    let app = &ledger.app;
    follow_up(ledger, "payments", "overage", "refunds").await;
    assert_eq!(sums(app, "lou").await, json!({"balance": 60, "withdrawable": 30, "overage": 0}));

    let mut grant = usd("max", 100);
    grant["grant"] = json!({});
    app.post("/api/deposits", "beside-a-cash-debt", grant).await.expect(201);
    assert_eq!(app.account("max").await["grants"][0]["balance"], 100);
    assert_eq!(app.balance("max").await, 60);
}

async fn follows_its_provider(ledger: &Recorded) {
    let (app, hook) = (&ledger.app, Hook::on(&ledger.app, "stripe", json!({})));
    hook.expect(&dated(stripe::refund("re_6", "pi_6", 3_000, "failed"), 1), "applied").await;
    let of_refund = app.list("/api/payments?provider_id=re_6").await;
    assert_eq!(
        Value::from_iter(of_refund.iter().map(|it| it["amount_scheduled"].clone())),
        json!([300, 300])
    );

    // What comes back into a grant that was charged back first repays what the chargeback spent.
    assert_eq!(sums(app, "ned").await, json!({"balance": -400, "withdrawable": 0, "overage": 400}));
    follow_up(ledger, "payments", "used-pack", "refunds").await;
    assert_eq!(sums(app, "ned").await, json!({"balance": 0, "withdrawable": 0, "overage": 0}));
}

/// Does all that is left of `action` to the record under `key`, and gives the new record.
async fn follow_up(ledger: &Recorded, route: &str, key: &str, action: &str) -> Value {
    let path = format!("/api/{route}/{}/{action}", ledger.id_of(key).await);
    ledger.app.post(&path, &format!("{key}-{action}"), json!({})).await.expect(201).body
}

async fn sums(app: &TestApp, account: &str) -> Value {
    let account = app.account(account).await;
    Value::from_iter(["balance", "withdrawable", "overage"].map(|sum| (sum, account[sum].clone())))
}
