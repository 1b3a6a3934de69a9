//! What providers' payments are worth: their tax, their lines and their returns.

use serde_json::json;

use super::*;
use crate::testing::{on_every_store, usd};
use crate::tests::questions::revenue::{between, so_far};
use crate::tests::webhooks::payloads::stripe::{dispute, payment, refund, session};
use crate::tests::webhooks::payloads::{dated, paddle};

/// Its payments say how many credits they buy.
async fn selling_packs(app: &TestApp, grant: Value) -> Hook {
    Hook::for_alice(app, "stripe", json!({"credit_field": "credits", "grant": grant})).await
}

fn of_credits(event: Value, credits: i64) -> Value {
    with(event, "/data/object/metadata/credits", credits.to_string())
}

fn taxed(session: Value, tax: i64) -> Value {
    changed(session, json!({"total_details": {"amount_tax": tax}}))
}

async fn record_of(app: &TestApp, id: &str) -> Value {
    app.list(&format!("/api/payments?provider_id={id}")).await.remove(0)
}

async fn tax_that_a_later_event_shows_is_booked_then_and_once(app: TestApp) {
    for (id, grant) in [("pi_cash", Value::Null), ("pi_grant", json!({}))] {
        let hook = Hook::on(&app, "stripe", json!({"credit_field": "credits", "grant": grant}));
        app.fund(id, 0).await;
        let start = app.clock.now();
        hook.expect(&of_credits(payment(id, Some(id), 1_200), 100), "applied").await;
        app.pay(id, id, 25).await.expect(201);
        let close = app.clock.now();
        let closed = between(&app, start, close).await;
        assert!(closed.contains("sold 1200 recognised 300"), "{closed}");
        assert_eq!(record_of(&app, id).await.get("provider_tax"), None);

        for _ in 0..2 {
            hook.expect(&taxed(of_credits(session(id, Some(id), 1_200), 100), 200), "duplicate")
                .await;
        }

        let deposit = record_of(&app, id).await;
        assert_eq!([&deposit["provider_tax"], &deposit["price"]["tax"]], [200, 200]);
        assert_eq!(between(&app, start, close).await, closed);
        let later = between(&app, close, app.clock.now()).await;
        assert!(
            later.contains("sold -200 recognised -50") && later.ends_with("tax 200"),
            "{later}"
        );
    }
    assert_eq!(so_far(&app).await, "USD sold 2000 recognised 500 closing 1500 tax 400");
    app.expect_clean_audit().await;
}

async fn a_chargeback_reverses_the_revenue_of_its_pack_and_the_next_pays_for_what_was_used(
    app: TestApp,
) {
    let hook = selling_packs(&app, json!({})).await;
    hook.expect(&taxed(of_credits(session("pi_1", Some("alice"), 1_200), 100), 200), "applied")
        .await;
    hook.spend(40).await;

    hook.expect(&dispute("dp_1", "pi_1", 1_200, "withdrawn"), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 1000 returned 1000");

    hook.expect(&of_credits(payment("pi_2", Some("alice"), 3_000), 100), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 4000 recognised 1200 returned 1000 closing 1800");

    hook.expect(&dated(dispute("dp_1", "pi_1", 1_200, "reinstated"), 1), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 4000 recognised 400 closing 3600 tax 200");
}

async fn a_late_tax_leaves_the_totals_that_an_early_one_would(app: TestApp) {
    let hook = selling_packs(&app, Value::Null).await;
    let buy = async |id, cost| {
        hook.expect(&of_credits(payment(id, Some("alice"), cost), 100), "applied").await
    };
    let tax = async |id, cost| {
        hook.expect(
            &taxed(of_credits(session(id, Some("alice"), cost), 100), cost / 6),
            "duplicate",
        )
        .await
    };
    buy("pi_1", 1_200).await;
    let spent = app.pay("all", "alice", 100).await.expect(201);
    buy("pi_2", 6_000).await;
    app.settle("/api/withdrawals", "half", usd("alice", 50)).await.expect(201);

    tax("pi_2", 6_000).await;
    assert_eq!(
        so_far(&app).await,
        "USD sold 6200 recognised 1200 moved -2500 closing 2500 tax 1000"
    );
    tax("pi_1", 1_200).await;
    app.settle(&format!("/api/payments/{}/refunds", spent.id()), "back", json!({}))
        .await
        .expect(201);

    assert_eq!(so_far(&app).await, "USD sold 6000 moved -2500 closing 3500 tax 1200");
}

async fn a_dispute_that_is_won_leaves_the_figures_as_they_were(app: TestApp) {
    let hook = selling_packs(&app, Value::Null).await;
    hook.expect(&of_credits(payment("pi_1", Some("alice"), 1_000), 100), "applied").await;
    hook.spend(100).await;
    hook.expect(&of_credits(payment("pi_2", Some("alice"), 5_000), 60), "applied").await;
    let before = so_far(&app).await;

    hook.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    hook.expect(&dated(dispute("dp_1", "pi_1", 1_000, "reinstated"), 1), "applied").await;

    assert_eq!([before, so_far(&app).await], ["USD sold 6000 recognised 1000 closing 5000"; 2]);
}

async fn a_chargeback_of_money_that_was_paid_out_and_its_write_off_touch_no_revenue(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&payment("pi_1", Some("alice"), 1_000), "applied").await;
    hook.spend(100).await;
    app.settle("/api/withdrawals", "out", usd("alice", 900)).await.expect(201);

    hook.expect(&dispute("dp_1", "pi_1", 1_000, "withdrawn"), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 1000 returned 1000");

    let mut forgiven = usd("alice", 1_000);
    forgiven["description"] = "Written off".into();
    app.settle("/api/adjustments", "forgiven", forgiven).await.expect(201);
    assert_eq!(so_far(&app).await, "USD sold 1000 returned 1000");

    hook.expect(&dated(dispute("dp_1", "pi_1", 1_000, "reinstated"), 1), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 1000 recognised 100 moved 100 closing 1000");
}

async fn a_refund_of_less_than_one_credit_lowers_what_is_deferred(app: TestApp) {
    app.fund("alice", 0).await;
    for (id, grant) in [("pi_cash", Value::Null), ("pi_grant", json!({}))] {
        let hook = Hook::on(&app, "stripe", json!({"credit_field": "credits", "grant": grant}));
        hook.expect(&of_credits(payment(id, Some("alice"), 10_000), 10), "applied").await;
        hook.expect(&refund(&format!("re_{id}"), id, 500, "succeeded"), "applied").await;
    }
    assert_eq!(so_far(&app).await, "USD sold 20000 returned 1000 closing 19000");

    app.pay("all", "alice", 20).await.expect(201);
    assert_eq!(so_far(&app).await, "USD sold 20000 recognised 19000 returned 1000");
}

async fn a_deposit_that_its_invoice_replaces_is_sold_once(app: TestApp) {
    let hook =
        Hook::for_alice(&app, "stripe", json!({"subscriptions": true, "subscription_grant": {}}))
            .await;

    hook.settle(&[
        payment("pi_1", Some("alice"), 1_000),
        paid("1", &[line("small", 1_000, DECEMBER)]),
    ])
    .await;

    assert_eq!(app.list("/api/payments?account=alice&kind=provider_refund").await.len(), 1);
    assert_eq!(so_far(&app).await, "USD sold 1000 closing 1000");
}

async fn a_bill_whose_lines_show_no_money_still_has_its_price(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({"prices": prices()})).await;
    let bought = with(
        paddle::transaction("completed", "txn_1", 4_800, 800),
        "/data/details/totals/tax",
        "800",
    );
    let items = json!([{"price": {"id": "pack"}, "quantity": 1}]);

    hook.expect(&with(bought, "/data/items", items), "applied").await;

    assert_eq!(so_far(&app).await, "USD sold 4000 closing 4000 tax 800");
}

async fn a_refund_of_expired_credit_reverses_its_breakage(app: TestApp) {
    let hook = selling_packs(&app, json!({"expires_in": 60})).await;
    hook.expect(&of_credits(payment("pi_1", Some("alice"), 1_000), 100), "applied").await;
    hook.wait_until("2026-12-26");
    hook.sweep().await;

    hook.expect(&refund("re_1", "pi_1", 600, "succeeded"), "applied").await;

    assert_eq!(so_far(&app).await, "USD sold 1000 breakage 400 returned 600");
}

async fn a_refund_of_cash_returns_its_own_price_and_the_providers_sum(app: TestApp) {
    let hook = selling_packs(&app, Value::Null).await;
    for (id, cost) in [("pi_1", 1_000), ("pi_2", 10_000)] {
        hook.expect(&of_credits(payment(id, Some("alice"), cost), 10), "applied").await;
    }

    // It is worth one credit and a half, and takes one.
    hook.expect(&refund("re_1", "pi_2", 1_500, "succeeded"), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 11000 returned 1500 closing 9500");

    hook.expect(&refund("re_2", "pi_2", 8_500, "succeeded"), "applied").await;
    assert_eq!(so_far(&app).await, "USD sold 11000 returned 10000 closing 1000");
}

async fn a_yearly_plan_is_sold_when_it_is_paid_and_deferred_until_its_months_end(app: TestApp) {
    let hook = selling(&app, json!({"grace": 0})).await;
    hook.expect(&paid("1", &[line("small", 12_000, YEAR)]), "applied").await;
    hook.spend(1_550).await;
    assert_eq!(so_far(&app).await, "USD sold 12000 recognised 500 closing 11500");

    hook.wait_until("2027-03-01");
    hook.spend(3_100).await;
    assert_eq!(so_far(&app).await, "USD sold 12000 recognised 1500 breakage 1500 closing 9000");

    let before = app.clock.now();
    hook.expect(&refund("re_1", "pi_1", 8_000, "succeeded"), "applied").await;
    hook.wait_until("2028-01-01");
    hook.sweep().await;
    let rest = between(&app, before, app.clock.now()).await;
    assert_eq!(rest, "USD opening 9000 breakage 1000 returned 8000");
}

async fn each_line_has_its_own_price_and_one_that_gives_no_credit_has_none(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    let lines = [line("small", 1_000, DECEMBER), one_off("pack", 5_000), one_off("metered", 4_000)];
    let with_tax = json!({"total": 12_000, "amount_due": 12_000, "amount_paid": 12_000});
    hook.expect(&changed(paid("1", &lines), with_tax), "applied").await;

    hook.spend(3_100 + 100).await;

    assert_eq!(so_far(&app).await, "USD sold 6000 recognised 2000 closing 4000 tax 1200");
    assert_eq!(record_of(&app, "pi_1").await["provider_tax"], 2_000);
}

async fn an_upgrade_returns_the_unused_time_and_sells_the_new_plan_whole(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.settle(&[first_month()]).await;
    hook.wait_until("2027-01-15");

    hook.settle(&[upgrade()]).await;

    assert_eq!(so_far(&app).await, "USD sold 6100 returned 1000 closing 5100");
}

async fn tax_is_no_revenue_whether_or_not_the_account_gets_it(app: TestApp) {
    app.fund("alice", 0).await;
    for basis in ["total", "before_tax"] {
        let hook = Hook::on(&app, "paddle", json!({"amount": basis}));
        hook.expect(&paddle::transaction("completed", basis, 1_200, 200), "applied").await;
        assert_eq!(record_of(&app, basis).await["provider_tax"], 200);
    }
    let refund = paddle::adjustment("refund", "adj_1", "total", 600, "approved");
    let hook = Hook::on(&app, "paddle", json!({}));
    hook.expect(&with(refund, "/data/totals/tax", "100"), "applied").await;

    hook.spend(1_600).await;

    assert_eq!(record_of(&app, "adj_1").await["provider_tax"], 100);
    assert_eq!(so_far(&app).await, "USD sold 2000 recognised 1500 returned 500 tax 300");
}

on_every_store!(
    tax_that_a_later_event_shows_is_booked_then_and_once,
    a_chargeback_reverses_the_revenue_of_its_pack_and_the_next_pays_for_what_was_used,
    a_late_tax_leaves_the_totals_that_an_early_one_would,
    a_dispute_that_is_won_leaves_the_figures_as_they_were,
    a_chargeback_of_money_that_was_paid_out_and_its_write_off_touch_no_revenue,
    a_refund_of_less_than_one_credit_lowers_what_is_deferred,
    a_deposit_that_its_invoice_replaces_is_sold_once,
    a_bill_whose_lines_show_no_money_still_has_its_price,
    a_refund_of_expired_credit_reverses_its_breakage,
    a_refund_of_cash_returns_its_own_price_and_the_providers_sum,
    a_yearly_plan_is_sold_when_it_is_paid_and_deferred_until_its_months_end,
    each_line_has_its_own_price_and_one_that_gives_no_credit_has_none,
    an_upgrade_returns_the_unused_time_and_sells_the_new_plan_whole,
    tax_is_no_revenue_whether_or_not_the_account_gets_it,
);
