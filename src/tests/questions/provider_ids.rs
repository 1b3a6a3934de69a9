//! Finding records by a provider's id, and by their parent.

use serde_json::{Value, json};

use crate::jobs::Period;
use crate::jobs::export::{Dating, Export};
use crate::store::embedded::Reply;
use crate::testing::{Fault, TestApp, on_every_store, usd};
use crate::tests::webhooks::payloads::{adyen, dated, paddle, stripe, with};
use crate::tests::webhooks::support::Hook;

const ALICE: Option<&str> = Some("alice");

/// Each record's kind and status, which must not depend on the size of a page.
async fn found(app: &TestApp, query: &str) -> Vec<String> {
    let records = app.list(&format!("/api/payments?{query}")).await;
    assert_eq!(app.list(&format!("/api/payments?{query}&limit=1")).await, records);
    let text = |record: &Value, field: &str| record[field].as_str().unwrap().to_owned();
    records.iter().map(|it| format!("{} {}", text(it, "kind"), text(it, "status"))).collect()
}

async fn a_providers_id_finds_its_records_oldest_first(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    for event in [
        stripe::payment("pi_1", ALICE, 1_000),
        stripe::refund("re_1", "pi_1", 100, "succeeded"),
        stripe::dispute("dp_1", "pi_1", 400, "withdrawn"),
        stripe::partly_reinstated("dp_1", "pi_1", 400, &[50]),
        stripe::partly_reinstated("dp_1", "pi_1", 400, &[50, 70]),
    ] {
        hook.expect(&event, "applied").await;
    }

    assert_eq!(found(&app, "provider_id=pi_1").await, ["deposit succeeded"]);
    assert_eq!(found(&app, "provider_id=re_1").await, ["provider_refund succeeded"]);
    let mut dispute = found(&app, "provider_id=dp_1").await;
    dispute.retain(|record| !record.ends_with("void"));
    assert_eq!(dispute, ["chargeback succeeded", "reversal succeeded", "reversal succeeded"]);
    assert_eq!(found(&app, "provider_id=pi_2").await, [""; 0]);
    assert_eq!(found(&app, "idempotency_key=paid:pi_1").await, [""; 0]);
}

async fn a_record_whose_key_is_not_made_from_its_id_is_found(app: TestApp) {
    let hook = Hook::for_alice(&app, "paddle", json!({})).await;
    hook.expect(&paddle::transaction("paid", "txn_1", 1_000, 0), "applied").await;
    hook.expect(&paddle::adjustment("chargeback", "adj_1", "txn_1", 300, "approved"), "applied")
        .await;
    let hook = Hook::on(&app, "adyen", json!({}));
    let row = hook.expect_parked(&adyen::event("REFUND_WITH_DATA", "R1", "", 300), "").await;
    hook.retry_under("R1", &row, ALICE, Some(70)).await.unwrap();

    assert_eq!(found(&app, "provider_id=txn_1").await, ["deposit succeeded"]);
    assert_eq!(found(&app, "provider_id=adj_1").await, ["chargeback succeeded"]);
    assert_eq!(found(&app, "provider_id=R1").await, ["provider_refund succeeded"]);
}

async fn an_invoice_finds_its_deposit_and_a_dismissed_payment_its_dismissal(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({"subscriptions": true})).await;
    let invoice = stripe::invoice("in_1", json!({"account": "alice"}), 900, 1_900_000_000);
    hook.expect(&stripe::in_older_shape(invoice, "pi_1"), "applied").await;
    hook.dismiss(&hook.expect_parked(&stripe::payment("pi_2", Some("bob"), 5), "").await).await;

    for id in ["in_1", "pi_1"] {
        let records = found(&app, &format!("provider_id={id}")).await;
        assert_eq!(records, ["deposit succeeded"], "{id}");
    }
    assert_eq!(found(&app, "provider_id=pi_2").await, ["deposit void"]);
}

async fn a_parent_lists_its_children_oldest_first(app: TestApp) {
    app.fund("alice", 1_000).await;
    let paid = app.pay("order", "alice", 100).await;
    let children = format!("parent={}", paid.id());
    assert_eq!(found(&app, &children).await, [""; 0]);

    for (key, amount) in [("a", 60), ("b", 60), ("c", 40)] {
        let refunds = format!("/api/payments/{}/refunds", paid.id());
        app.settle(&refunds, key, json!({"amount": amount})).await;
    }

    let refunds = ["refund succeeded", "refund declined", "refund succeeded"];
    assert_eq!(found(&app, &children).await, refunds);
    let unknown = app.get(&format!("/api/payments?parent=pay_{:032}", 0)).await;
    assert_eq!(unknown.expect_problem(404, "not_found").body["field"], "parent");
}

async fn an_export_can_go_by_the_providers_time(app: TestApp) {
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    let on_30_november = -25 * 24 * 60 * 60;
    hook.expect(&dated(stripe::payment("pi_1", ALICE, 1_000), on_30_november), "applied").await;
    app.post("/api/payments", "order", usd("alice", 10)).await.expect(201);

    let kinds = async |from: &str, to: &str, dating| {
        let period = Period { from: from.parse().ok(), to: to.parse().ok() };
        let (mut export, mut kinds) = (Export::start(&app.service, period, dating), Vec::new());
        while let Some(records) = export.next(&|_| ()).await.unwrap() {
            kinds.extend(records.iter().map(|record| record.entry.kind.into_str()));
        }
        kinds.sort_unstable();
        kinds
    };
    assert_eq!(kinds("2026-11-01", "2026-12-01", Dating::Occurred).await, ["deposit"]);
    assert_eq!(kinds("2026-12-01", "2027-01-01", Dating::Occurred).await, ["debit"]);
    assert_eq!(kinds("2026-12-01", "2027-01-01", Dating::Created).await, ["debit", "deposit"]);
}

async fn every_id_of_an_event_finds_it_while_it_is_parked_and_then_its_record(app: TestApp) {
    let hook = Hook::on(&app, "stripe", json!({"subscriptions": true}));
    for (number, settled_as) in [(1, "deposit void"), (2, "deposit succeeded")] {
        let [intent, charge, invoice, session, event] =
            ["pi", "ch", "in", "cs", "evt"].map(|it| format!("{it}_{number}"));
        let period = stripe::invoice(&invoice, json!({"account": "alice"}), 900, 1_900_000_000);
        let row = hook.expect_parked(&with(period, "/id", &*event), "").await;
        for event in [
            stripe::subscribed(&session, &invoice, json!({"account": "alice"}), 900),
            with(stripe::payment(&intent, None, 900), "/data/object/latest_charge", &*charge),
            stripe::invoice_payment(&invoice, &intent, 900),
        ] {
            hook.outcome(&event).await;
        }
        let ids = [(&intent, 3), (&invoice, 3), (&charge, 1), (&session, 1), (&event, 1)];
        for (id, count) in ids {
            let parked = app.list(&format!("/api/parked?limit=2&provider_id={id}")).await;
            assert_eq!(
                Vec::from_iter(parked.iter().map(|it| &it["payment"])),
                vec![&json!(intent); count],
                "{id}"
            );
        }

        match number {
            1 => drop(hook.dismiss(&row).await),
            _ => app.fund("alice", 0).await,
        }
        hook.settle([]).await;
        for (id, _) in ids {
            assert_eq!(found(&app, &format!("provider_id={id}")).await, [settled_as], "{id}");
        }
    }
}

on_every_store!(
    every_id_of_an_event_finds_it_while_it_is_parked_and_then_its_record,
    a_providers_id_finds_its_records_oldest_first,
    a_record_whose_key_is_not_made_from_its_id_is_found,
    an_invoice_finds_its_deposit_and_a_dismissed_payment_its_dismissal,
    a_parent_lists_its_children_oldest_first,
    an_export_can_go_by_the_providers_time,
);

#[tokio::test(start_paused = true)]
async fn a_payment_is_found_before_the_index_has_it() {
    let (app, tap) = TestApp::tapped().await;
    let hook = Hook::for_alice(&app, "stripe", json!({})).await;
    hook.expect(&stripe::payment("pi_1", ALICE, 1_000), "applied").await;

    let nothing = Reply { status: 200, body: json!({"Items": []}).to_string() };
    tap.always("Query", Fault::Answer(nothing));

    assert_eq!(found(&app, "provider_id=pi_1").await, ["deposit succeeded"]);
}
