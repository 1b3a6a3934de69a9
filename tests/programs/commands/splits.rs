//! Splits in `show`, `statement` and `export`.

use serde_json::json;

use super::{columns, created, imported, json_lines};
use crate::support::Sandbox;
use crate::support::stores::on_every_store;

async fn a_split_appears_with_its_legs_and_refunds(sandbox: Sandbox) {
    imported(&sandbox);
    let server = sandbox.start(&["serve"]);
    let api = server.api();
    created(&api, "/api/accounts", "open", json!({"id": "shop", "currency": "USD"})).await;
    let legs = json!([
        {"to": "shop", "amount": 900, "description": "Lamp"}, {"to": "shop", "amount": 100},
    ]);
    let body = json!({"from": "alice", "currency": "USD", "legs": legs});
    let paid = created(&api, "/api/transfers", "order", body).await;
    let refunds = format!("/api/transfers/{}/refunds", paid["id"].as_str().unwrap());
    let back = created(&api, &refunds, "back", json!({"amount": 50})).await;
    drop(server);
    let printed = |arguments: &[&str]| sandbox.run(arguments).expect(0).stdout;

    let shown = printed(&["show", "order"]);
    let rows = Vec::from_iter(shown.lines().map(|row| Vec::from_iter(row.split_whitespace())));
    let [lamp, refund] = [&paid["legs"][0]["id"], &back["id"]].map(|id| id.as_str().unwrap());
    assert!(rows.contains(&vec![lamp, "shop", "9.00", "0.45", "Lamp"]), "{shown}");
    let children = Vec::from_iter(rows.iter().filter(|row| row.first() == Some(&"child")));
    assert!(
        matches!(children[..], [only] if only[1..3] == [refund, "transfer_refund_in"]),
        "{shown}"
    );
    let family = &json_lines(&printed(&["show", "back", "--json"]))[0];
    assert_eq!(
        [&family["parent"]["id"], &family["legs"][0]["parent"]],
        [&paid["id"], &json!(lamp)]
    );

    let statement = printed(&["statement", "shop", "--csv"]);
    let lines = columns(&statement, &["kind", "balance"]);
    assert_eq!((lines.len(), &*lines[4]), (6, "transfer_refund_out|9.50"));
    let exported = columns(&printed(&["export"]), &["kind", "balance_change", "refund", "legs"]);
    assert!(exported.contains(&format!("transfer_refund_out|-45|{refund}|")), "{exported:?}");
    assert!(exported.contains(&format!("transfer_out|-1000||{}", paid["legs"])), "{exported:?}");
}

on_every_store!(a_split_appears_with_its_legs_and_refunds);
