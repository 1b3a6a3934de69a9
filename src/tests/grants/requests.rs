//! Reading `grant`, and telling a retry from another request.

use serde_json::json;

use super::{Alice, HOUR, granting};
use crate::inbox::operator::{self, Correction};
use crate::testing::{TestApp, on_every_store, usd};
use crate::tests::webhooks::support::{Hook, SAM};

async fn a_grant_shows_its_rules_on_the_deposit_and_on_the_account(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let grant = json!({
        "label": "Café ☕", "priority": 7,
        "expires_at": "2027-02-01T01:00:00+01:00", "remind_at": "2027-01-25T00:00:00Z",
    });
    let deposit = alice.post("/api/deposits", granting(50, grant)).await.expect(201);

    let (id, expires_at) = (deposit.id(), "2027-02-01T00:00:00.000Z");
    let rules = json!({
        "label": "Café ☕", "priority": 7, "expires_at": expires_at,
        "remind_at": "2027-01-25T00:00:00.000Z", "expired_at": null,
    });
    assert_eq!((&deposit.body["grant"], &deposit.body["amount_expired"]), (&rules, &json!(0)));
    assert_eq!(alice.app.get(&format!("/api/payments/{id}")).await.body, deposit.body);
    let on_account = json!([{
        "id": id, "label": "Café ☕", "priority": 7, "expires_at": expires_at,
        "balance": 50, "held": 0,
    }]);
    assert_eq!(alice.app.account("alice").await["grants"], on_account);
}

async fn an_invalid_grant_is_refused_by_its_field_and_leaves_the_key_free(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let next_year = "2027-12-01T00:00:00Z";
    for (grant, field) in [
        (json!(true), "grant"),
        (json!({"expires": 60}), "grant.expires"),
        (json!({"expires_at": "2026-12-25T09:29:59Z"}), "grant.expires_at"),
        (json!({"expires_at": "2027-12-01"}), "grant.expires_at"),
        (json!({"expires_at": 1_900_000_000}), "grant.expires_at"),
        (json!({"expires_at": next_year, "expires_in": 60}), "grant.expires_in"),
        (json!({"expires_in": 0}), "grant.expires_in"),
        (json!({"expires_in": 1.5}), "grant.expires_in"),
        (json!({"expires_in": u64::MAX}), "grant.expires_in"),
        (json!({"priority": -1}), "grant.priority"),
        (json!({"priority": 101}), "grant.priority"),
        (json!({"label": "x".repeat(41)}), "grant.label"),
        (json!({"label": "a\0b"}), "grant.label"),
        (json!({"remind_at": next_year}), "grant.remind_at"),
        (json!({"remind_at": next_year, "expires_at": next_year}), "grant.remind_at"),
        (json!({"remind_at": next_year, "expires_in": 60}), "grant.remind_at"),
    ] {
        let answer = alice.app.post("/api/deposits", "key", granting(5, grant)).await;
        assert_eq!(answer.expect_problem(400, "invalid_request").body["field"], field);
    }
    let ordinary = alice.app.settle("/api/deposits", "key", granting(5, json!(null))).await;
    assert_eq!((ordinary.expect(201).body.get("grant"), alice.grants().await), (None, json!([])));
}

async fn a_deposit_replays_however_late_it_is_retried(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let grants = [json!({"expires_at": "2026-12-25T09:45:00Z"}), json!({"expires_in": 60})];
    for (key, grant) in std::iter::zip(["at", "in"], grants) {
        let deposit = || alice.app.settle("/api/deposits", key, granting(50, grant.clone()));
        let first = deposit().await.expect(201);
        // The second wait outlasts the key's claim.
        for wait in [HOUR, HOUR * 24 * 40] {
            alice.app.clock.advance(wait);
            alice.sweep().await;
            let again = deposit().await.expect(201);
            assert_eq!((again.is_replay(), &again.body), (true, &first.body));
        }
    }
    assert_eq!(alice.sums().await, [0, 0, 0]);
}

async fn a_key_is_reused_by_another_grant_but_not_by_a_default_spelt_out(app: TestApp) {
    let alice = Alice::with(app, 0).await;
    let deposit = |key, grant| alice.app.settle("/api/deposits", key, granting(5, grant));
    deposit("grant", json!({"expires_in": 60})).await.expect(201);
    deposit("plain", json!(null)).await.expect(201);

    assert!(deposit("grant", json!({"expires_in": 60, "priority": 50})).await.is_replay());
    let longer = deposit("grant", json!({"expires_in": 61})).await.expect(422);
    assert_eq!(longer.body["field"], "grant.expires_in");
    deposit("grant", json!({"expires_in": 60, "label": "promo"})).await.expect(422);
    alice.app.settle("/api/deposits", "grant", usd("alice", 5)).await.expect(422);
    assert_eq!(deposit("plain", json!({})).await.expect(422).body["field"], "grant");
}

async fn a_standard_source_makes_a_grant_even_after_it_was_parked(app: TestApp) {
    let hook = Hook::on(&app, "standard", json!({"allow": ["deposit"]}));
    let body = granting(50, json!({"label": "promo", "expires_in": 86_400}));
    let mut event = json!({"type": "deposit.requested", "data": body});
    event["data"]["idempotency_key"] = "bonus".into();

    let parked = hook.expect_parked(&event, "no account").await;
    let alice = Alice::with(app, 0).await;
    operator::retry(&alice.app.service, parked.id, SAM, &Correction::default()).await.unwrap();

    let same = alice.app.settle("/api/deposits", "bonus", body).await.expect(201);
    assert_eq!((same.is_replay(), alice.grants().await), (true, json!([[same.id(), 50, 0]])));
}

on_every_store!(
    a_grant_shows_its_rules_on_the_deposit_and_on_the_account,
    an_invalid_grant_is_refused_by_its_field_and_leaves_the_key_free,
    a_deposit_replays_however_late_it_is_retried,
    a_key_is_reused_by_another_grant_but_not_by_a_default_spelt_out,
    a_standard_source_makes_a_grant_even_after_it_was_parked,
);
