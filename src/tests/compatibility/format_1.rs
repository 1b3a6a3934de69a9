//! Carrying on with what format 1 can hold. The recording of every later format has this too.

use serde_json::json;

use super::{DAY, Recorded};
use crate::tests::webhooks::support::Hook;

/// Spelled out, because the ledger's own lists grow with later formats.
pub(super) const KINDS: &str = "debit deposit refund hold release transfer_out transfer_in \
                                adjustment opening provider_refund chargeback reversal";
pub(super) const STATUSES: &str = "succeeded declined void held captured released expired";

pub(super) async fn carries_on(ledger: Recorded) {
    ledger.opens_whole(KINDS, STATUSES).await;
    finds_every_record_by_its_providers_id(&ledger).await;
    serves_for_forty_days(&ledger).await;
}

async fn finds_every_record_by_its_providers_id(Recorded { app, .. }: &Recorded) {
    let mut records = app.service.records().collect().await.unwrap();
    records.retain(|record| record.entry.provider.is_some());
    assert!(records.len() >= 4);
    for entry in records.into_iter().map(|record| record.entry) {
        let id = entry.provider.unwrap().id;
        let found = app.list(&format!("/api/payments?provider_id={id}")).await;
        assert!(found.iter().any(|it| it["id"] == entry.id.to_string()), "{id}: {found:?}");
    }
}

pub(super) async fn serves_for_forty_days(ledger: &Recorded) {
    let app = &ledger.app;
    let rest = format!("/api/payments/{}/refunds", ledger.id_of("paid").await);
    assert_eq!(app.post(&rest, "rest", json!({})).await.expect(201).body["amount"], 700);
    let capture = format!("/api/holds/{}/capture", ledger.id_of("open").await);
    assert_eq!(app.post(&capture, "late", json!({})).await.expect(201).body["amount"], 400);
    app.pay("frozen", "bob", 1).await.expect_problem(402, "account_frozen");
    app.amend("bob", json!({"frozen": false})).await.expect(200);
    let back = format!("/api/transfers/{}/refunds", ledger.id_of("moved").await);
    app.post(&back, "back", json!({"amount": 200})).await.expect(201);

    // The claims expire, and the records answer in their place.
    app.clock.advance(40 * DAY);
    ledger.replay().await;

    // The hold that was left open expires, and the parked events find their account.
    app.fund("carol", 0).await;
    let hook = Hook::on(app, "stripe", json!({"subscriptions": true}));
    assert_eq!(hook.sweep().await.holds_expired, 1);
    hook.sweep().await;
    assert_eq!(app.balance("carol").await, 900 - 150);
    assert_eq!(app.account("alice").await["held"], 0);
    assert_eq!(app.balance("alice").await, 10_000 - 250 - 400 - 500 + 200 - 70 + 2_000 - 300 - 25);
    hook.expect_clean_audit().await;
}
