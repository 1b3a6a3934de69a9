//! Which limits apply, and what a decline says.

use super::*;
use crate::testing::on_every_store;

on_every_store!(
    a_decline_is_stored_and_names_the_limit_that_resets_last,
    a_spenders_own_limits_replace_its_types_default,
    a_limit_ranks_after_a_freeze_and_before_funds,
    a_limit_is_announced_once_in_a_window_and_again_if_it_changes,
);

async fn a_decline_is_stored_and_names_the_limit_that_resets_last(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 10, "month": 30})).await;
    org.limit("account", json!({"week": 20})).await;
    org.limit("key:a1", json!({"total": 40})).await;
    org.pay(&[MEMBER, "key:a1"], 4).await.expect(201);

    for (amount, spender, per, limit, resets_at) in [
        (7, MEMBER, "day", 10, json!("2026-12-26T00:00:00.000Z")),
        (17, "account", "week", 20, json!("2026-12-28T00:00:00.000Z")),
        (27, MEMBER, "month", 30, json!("2027-01-01T00:00:00.000Z")),
        (37, "key:a1", "total", 40, Value::Null),
    ] {
        let declined = app.post("/api/payments", per, by(&[MEMBER, "key:a1"], amount)).await;
        let expected = json!({
            "spender": spender, "per": per, "limit": limit, "remaining": limit - 4,
            "resets_at": resets_at,
        });
        assert_eq!(declined.expect_problem(402, "limit_exceeded").body["limit"], expected);
    }

    org.wait(1);
    let replay = app.post("/api/payments", "day", by(&[MEMBER, "key:a1"], 7)).await.expect(402);
    assert_eq!(replay.body["limit"]["remaining"], 6);
    assert_eq!((org.used(MEMBER).await, app.balance("org").await), ([0, 0, 4, 4, 4], 9_996));
    app.expect_clean_audit().await;
}

async fn a_spenders_own_limits_replace_its_types_default(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 10})).await;
    assert_eq!(org.limit(MEMBER, json!({"month": 500})).await["uses_default"], false);
    org.pay(&[MEMBER], 400).await.expect(201);
    org.pay(&["key:7"], 400).await.expect(201);

    assert_eq!(org.limit(MEMBER, json!({})).await["uses_default"], true);
    org.expect_left_today(MEMBER, 0).await;
    org.limit("member:*", json!({})).await;
    org.pay(&[MEMBER], 400).await.expect(201);
}

async fn a_limit_ranks_after_a_freeze_and_before_funds(app: TestApp) {
    let org = Org::limiting(&app, MEMBER, json!({"day": 10})).await;
    app.amend("org", json!({"low_balance": 0})).await.expect(200);
    org.pay(&[MEMBER], 20_000).await.expect_problem(402, "limit_exceeded");
    assert!(app.list("/api/events?type=top_up.due").await.is_empty());
    app.amend("org", json!({"frozen": true})).await.expect(200);
    org.pay(&[MEMBER], 20_000).await.expect_problem(402, "account_frozen");
}

async fn a_limit_is_announced_once_in_a_window_and_again_if_it_changes(app: TestApp) {
    let org = Org::limiting(&app, "member:*", json!({"day": 10})).await;
    let first = org.pay(&[MEMBER], 11).await.expect(402).body;
    org.hold(&[MEMBER], 12).await.expect(402);
    let events = org.events().await;
    let [event] = events.as_slice() else { panic!("{events:?}") };
    assert_eq!(
        (&event["data"]["limit"], &event["data"]["payment"]),
        (&first["limit"], &first["payment"])
    );

    org.pay(&["member:8"], 11).await.expect(402);
    org.wait(1);
    org.pay(&[MEMBER], 11).await.expect(402);
    org.limit(MEMBER, json!({"day": 20})).await;
    org.pay(&[MEMBER], 21).await.expect(402);
    org.pay(&[MEMBER], 21).await.expect(402);
    assert_eq!(org.events().await.len(), 4);
    app.expect_clean_audit().await;
}
