//! How long a period's credit lasts, and what it carries over.

use serde_json::json;

use super::*;
use crate::testing::{API_KEY, on_every_store};

fn month(name: &str, period: [&str; 2]) -> Value {
    paid(name, &[line("small", 2000, period)])
}

async fn credit_lasts_until_the_renewal_is_credited(app: TestApp) {
    let hook = selling(&app, json!({"label": "plan", "priority": 10, "rollover": 1000})).await;
    hook.expect(&month("1", DECEMBER), "applied").await;
    let granted = &app.account("alice").await["grants"][0];
    let shown = json!([granted["label"], granted["priority"], granted["expires_at"]]);
    assert_eq!(shown, json!(["plan", 10, "2027-01-28T09:00:00.000Z"]));

    hook.wait_until("2027-01-26");
    hook.spend(100).await;
    hook.expect(&month("2", JANUARY), "applied").await;

    hook.expect_days(&[("2027-01-26", 4100), ("2027-02-27", 4100)]).await;
}

async fn a_renewal_that_comes_early_ends_nothing_early(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.settle(&[month("2", JANUARY), month("1", DECEMBER)]).await;

    hook.expect_days(&[("2027-01-24", 6200), ("2027-01-25", 3100), ("2027-02-28", 0)]).await;
}

async fn what_could_roll_over_waits_thirty_days_for_a_late_renewal(app: TestApp) {
    let hook = selling(&app, json!({"rollover": 1000, "grace": 86_400})).await;
    hook.expect(&month("1", DECEMBER), "applied").await;
    hook.expect_days(&[("2027-01-25", 3100), ("2027-01-26", 1000), ("2027-02-20", 1000)]).await;

    hook.expect(&month("2", JANUARY), "applied").await;

    hook.expect_days(&[("2027-02-25", 4100), ("2027-03-27", 1000), ("2027-03-28", 0)]).await;
}

async fn a_yearly_plan_gives_a_month_at_a_time(app: TestApp) {
    let hook = selling(&app, json!({"rollover": 500})).await;
    hook.expect(&paid("1", &[line("small", 20_000, YEAR), one_off("pack", 900)]), "applied").await;
    let deposits = app.list("/api/payments?provider_id=pi_1").await;
    let sums =
        Vec::from_iter(deposits.iter().map(|it| json!([it["amount"], it["amount_scheduled"]])));
    assert_eq!(json!(sums), json!([[500, null], [3100, 11 * 3100]]));

    hook.spend(3000).await;
    hook.expect_days(&[("2027-01-24", 600), ("2027-01-25", 3700), ("2027-11-01", 4100)]).await;
    hook.expect_days(&[("2027-12-27", 4100), ("2027-12-28", 1000), ("2028-02-01", 500)]).await;

    let given = app.list("/api/payments?account=alice&kind=deposit").await;
    assert_eq!(given.iter().map(|it| it["amount"].as_i64().unwrap()).sum::<i64>(), 500 + 12 * 3100);
}

async fn a_prorated_year_starts_with_a_part_of_a_month(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.wait_until("2027-01-15");
    hook.expect(&paid("1", &[proration("small", 4000, ["2027-01-15", "2027-03-25"])]), "applied")
        .await;

    hook.expect_days(&[
        ("2027-01-24", 1000),
        ("2027-01-25", 3100),
        ("2027-03-27", 3100),
        ("2027-03-28", 0),
    ])
    .await;
}

async fn a_proration_of_the_last_period_joins_the_new_one(app: TestApp) {
    let hook = selling(&app, json!({})).await;
    hook.expect(&month("1", DECEMBER), "applied").await;
    hook.spend(2500).await;
    hook.wait_until("2027-01-25");

    let changed =
        [proration("small", -645, LAST_TEN_DAYS), proration("large", 1935, LAST_TEN_DAYS)];
    hook.expect(&paid("2", &[&changed[..], &[line("large", 6000, JANUARY)]].concat()), "applied")
        .await;

    // Of the 1,000 that go back, 600 had been left to expire.
    hook.expect_days(&[("2027-02-20", 9300 + 3000 - 400), ("2027-02-28", 0)]).await;
}

on_every_store!(
    credit_lasts_until_the_renewal_is_credited,
    a_renewal_that_comes_early_ends_nothing_early,
    what_could_roll_over_waits_thirty_days_for_a_late_renewal,
    a_yearly_plan_gives_a_month_at_a_time,
    a_prorated_year_starts_with_a_part_of_a_month,
    a_proration_of_the_last_period_joins_the_new_one,
);

#[tokio::test(start_paused = true)]
async fn an_operators_max_amount_counts_all_the_deposits_of_an_invoice() {
    let (app, _) = TestApp::tapped().await;
    let hook = Hook::on(
        &app,
        "stripe",
        json!({"subscriptions": true, "prices": prices(), "subscription_grant": {}}),
    );
    let invoice = paid("1", &[line("small", 20_000, YEAR), one_off("pack", 900)]);
    let retry =
        format!("/api/parked/{}/retry", hook.expect_parked(&invoice, "no account").await.id);
    app.fund("alice", 0).await;
    let whole = 12 * 3100 + 500;
    for (most, status, balance) in [(500, 403, 0), (whole - 1, 403, 0), (whole, 200, 3600)] {
        let client = json!({"keys": [API_KEY], "allow": ["operate"], "max_amount": {"USD": most}});
        let capped = app.with_settings(&json!({"clients": {"support": client}}));
        capped.post(&retry, "unused", json!({})).await.expect(status);
        assert_eq!(app.balance("alice").await, balance);
    }
}
