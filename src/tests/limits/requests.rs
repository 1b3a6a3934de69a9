//! The routes, and bad input.

use super::*;
use crate::testing::on_every_store;

on_every_store!(
    a_change_is_listed_and_its_replay_changes_nothing,
    the_list_has_the_account_its_defaults_and_its_spenders_at_any_page_size,
);

async fn a_change_is_listed_and_its_replay_changes_nothing(app: TestApp) {
    let org = Org::new(&app).await;
    let first = json!({"day": 5, "total": "70", "idempotency_key": "k", "description": "Trial"});
    let shown = org.limit(MEMBER, first.clone()).await;
    let day =
        json!({"limit": 5, "spent": 0, "remaining": 5, "resets_at": "2026-12-26T00:00:00.000Z"});
    assert_eq!((&shown["spender"], &shown["day"]), (&json!(MEMBER), &day));
    assert_eq!([&shown["week"]["limit"], &shown["week"]["remaining"]], [&Value::Null; 2]);

    org.limit(MEMBER, json!({"week": 0})).await;
    assert_eq!(org.limit(MEMBER, first).await["week"]["limit"], 0);
    org.put(MEMBER, json!({"day": 6, "idempotency_key": "k"})).await.expect(422);
    org.limit(MEMBER, json!({"week": 0})).await;

    let changes = app.list("/api/accounts/org/changes?limit=50").await;
    let change = |old, new| json!({"limits": {"spender": MEMBER, "old": old, "new": new}});
    let trial = json!({"day": 5, "total": 70});
    assert_eq!(
        Vec::from_iter(changes.iter().map(|it| it["changes"].clone())),
        [json!({}), change(trial.clone(), json!({"week": 0})), change(json!({}), trial)]
    );
}

async fn the_list_has_the_account_its_defaults_and_its_spenders_at_any_page_size(app: TestApp) {
    let org = Org::new(&app).await;
    assert!(app.list("/api/accounts/org/limits?limit=1").await.is_empty());
    app.fund("org2", 5).await;
    let mut elsewhere = by(&["member:9"], 1);
    elsewhere["account"] = "org2".into();
    org.post("/api/payments", elsewhere).await.expect(201);
    org.pay(&["member:a+b@example.com", "key:Z"], 1).await.expect(201);
    for spender in ["member:*", "key:a", "account", "key:*"] {
        org.limit(spender, json!({"day": 9})).await;
    }

    for size in 1..=7 {
        let all = app.list(&format!("/api/accounts/org/limits?limit={size}")).await;
        let names = Vec::from_iter(all.iter().map(|it| it["spender"].as_str().unwrap()));
        assert_eq!(
            names,
            ["account", "key:*", "member:*", "key:Z", "key:a", "member:a+b@example.com"]
        );
        assert_eq!(all[5], org.shown("member%3Aa%2Bb@example.com").await);
        assert_eq!(all[5]["day"]["remaining"], 8);
    }
}

#[tokio::test(start_paused = true)]
async fn bad_input_is_refused_with_its_field() {
    let (app, _) = TestApp::tapped().await;
    let org = Org::new(&app).await;
    let long = format!("member:{}", "a".repeat(129));
    for (spenders, field) in [
        (&["member"][..], "spenders.0"),
        (&["account"], "spenders.0"),
        (&["member:*"], "spenders.0"),
        (&["member:"], "spenders.0"),
        (&[":7"], "spenders.0"),
        (&["member: 7"], "spenders.0"),
        (&[&long], "spenders.0"),
        (&["member:1", "member:2"], "spenders.1"),
        (&["a:1", "b:1", "c:1", "d:1"], "spenders"),
    ] {
        assert_eq!(org.pay(spenders, 1).await.expect(400).body["field"], field, "{spenders:?}");
    }
    let mut escrow = by(&[MEMBER], 1);
    escrow["cash_only"] = true.into();
    assert_eq!(org.post("/api/holds", escrow).await.expect(400).body["field"], "spenders");

    for kind in ["a", "b", "c", "d", "e"] {
        org.limit(&format!("{kind}:*"), json!({"day": 1})).await;
    }
    for (spender, limits, field) in [
        ("f:*", json!({"day": 1}), "spender"),
        ("member", json!({}), "spender"),
        (MEMBER, json!({"day": -1}), "day"),
        (MEMBER, json!({"month": 1.5}), "month"),
        (MEMBER, json!({"year": 1}), "year"),
    ] {
        assert_eq!(org.put(spender, limits).await.expect(400).body["field"], field);
    }
    app.call("PUT", &path_of("a:*"), &[], ()).await.expect(400);
    org.limit("a:*", json!({})).await;
    org.limit("f:*", json!({"day": 1})).await;

    for path in ["/api/accounts/nobody/limits", "/api/accounts/nobody/limits/account"] {
        app.get(path).await.expect_problem(404, "account_not_found");
    }
    app.call("PUT", "/api/accounts/nobody/limits/key:1", &[], "{}").await.expect(404);
}

#[tokio::test(start_paused = true)]
async fn a_client_without_read_sets_limits_and_sees_no_sums() {
    let (app, _) = TestApp::tapped().await;
    let org = Org::new(&app).await;
    let shown = Org(app.allowing(&["limit"])).limit(MEMBER, json!({"day": 5})).await;
    assert_eq!(shown, json!({"spender": MEMBER}));
    org.expect_left_today(MEMBER, 5).await;
}
