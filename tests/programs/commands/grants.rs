//! Grants in `statement`, `export` and `show`.

use serde_json::json;

use super::{HOSTILE, columns, created, imported, json_lines};
use crate::support::stores::on_every_store;
use crate::support::{Sandbox, usd};

const ESCAPED: &str = r"=1+1\u{1b}[2J\u{9b}";

/// Alice uses up a grant of 5.00 that has a hostile label. Of a grant of 9.00 with no label she
/// spends 3.00 and holds 1.00, and then it is ended. Returns the ids of the two.
async fn with_two_grants(sandbox: &Sandbox) -> [String; 2] {
    imported(sandbox);
    let server = sandbox.start(&["serve"]);
    let post = async |path: &str, key, body| {
        created(&server.api(), path, key, body).await["id"].as_str().unwrap().to_owned()
    };
    let (mut promo, mut pack) = (usd("alice", 500), usd("alice", 900));
    promo["grant"] = json!({"label": HOSTILE, "priority": 7, "expires_at": "2100-01-01T00:00:00Z"});
    pack["grant"] = json!({});
    let promo = post("/api/deposits", "promo", promo).await;
    let pack = post("/api/deposits", "pack", pack).await;
    post("/api/payments", "order", usd("alice", 800)).await;
    post("/api/holds", "ride", usd("alice", 100)).await;
    post(&format!("/api/deposits/{pack}/expire"), "end", json!({})).await;
    [promo, pack]
}

fn printed(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let printed = sandbox.run(arguments).expect(0).stdout;
    assert!(!printed.contains(|c: char| c.is_control() && c != '\n'), "{printed:?}");
    printed
}

async fn a_statement_follows_the_grants_beside_the_balance(sandbox: Sandbox) {
    let [_, pack] = with_two_grants(&sandbox).await;

    let csv = printed(&sandbox, &["statement", "alice", "--csv"]);

    let released =
        "created_at,id,kind,balance_change,balance,held,currency,idempotency_key,description,";
    assert!(csv.starts_with(released), "{csv}");
    assert_eq!(
        columns(&csv, &["kind", "balance", "grant_balance_change", "grant_balance", "grants"]),
        [
            "opening_balance|0.00|0.00|0.00|".to_owned(),
            "opening|1234.50|0.00|0.00|".to_owned(),
            format!("deposit|1239.50|5.00|5.00|'{ESCAPED}"),
            format!("deposit|1248.50|9.00|14.00|{pack}"),
            format!("debit|1240.50|-8.00|6.00|'{ESCAPED}, {pack}"),
            format!("hold|1240.50|0.00|6.00|{pack}"),
            format!("expiration|1235.50|-5.00|1.00|{pack}"),
            "closing_balance|1235.50|0.00|1.00|".to_owned(),
        ]
    );
    assert!(printed(&sandbox, &["statement", "alice"]).contains(&format!("{ESCAPED}, {pack}")));
    let line = &json_lines(&printed(&sandbox, &["statement", "alice", "--json"]))[2];
    assert_eq!((&line["grant_balance"], &line["grant"]["label"]), (&json!(500), &json!(HOSTILE)));
}

async fn an_export_has_a_column_for_each_part_of_a_grant(sandbox: Sandbox) {
    let [promo, pack] = with_two_grants(&sandbox).await;

    let csv = printed(&sandbox, &["export"]);

    let released = "id,created_at,kind,status,account,currency,amount,balance_change,held_change,\
        amount_refunded,amount_major,balance_change_major,parent,counterparty,decline_code,\
        expires_at,key_space,idempotency_key,created_by,request_id,provider_id,provider_amount,\
        provider_currency,occurred_at,description,metadata,";
    assert!(csv.starts_with(released), "{csv}");
    let cells = |key: &str, names: &[&str]| {
        let rows = columns(&csv, &[&["idempotency_key"], names].concat());
        rows.iter().find_map(|row| Some(row.strip_prefix(&format!("{key}|"))?.to_owned())).unwrap()
    };
    let rules = ["grant_label", "grant_priority", "grant_expires_at", "amount_expired"];
    assert_eq!(cells("promo", &rules), format!("'{ESCAPED}|7|2100-01-01T00:00:00.000Z|0"));
    assert_eq!(cells("pack", &rules), "|50||500");
    assert_eq!(cells("pack", &["grant_expired_at"]), cells("end", &["created_at"]));
    assert_eq!(cells("open:bob", &["grant_balance_change", "grant_changes"]), "0|");
    assert_eq!(cells("order", &["grant_balance_change"]), "-800");
    assert_eq!(
        json_lines(&cells("order", &["grant_changes"])),
        [json!([
            {"id": promo, "balance_change": -500, "held_change": 0},
            {"id": pack, "balance_change": -300, "held_change": 0},
        ])]
    );
}

async fn show_says_which_grants_paid_and_what_is_left_of_one(sandbox: Sandbox) {
    let [promo, pack] = with_two_grants(&sandbox).await;
    let assert_shows = |key, expected: &[&str]| {
        let shown = printed(&sandbox, &["show", key]);
        let one_space = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
        for line in expected {
            assert!(shown.lines().any(|it| one_space(it) == *line), "no `{line}` in\n{shown}");
        }
    };

    assert_shows(
        "order",
        &[&format!("{promo} -5.00 0.00 {ESCAPED}"), &format!("{pack} -3.00 0.00")],
    );
    let label = format!("grant_label {ESCAPED}");
    assert_shows("promo", &[&label, "grant_priority 7", "grant_balance 0.00 USD"]);
    assert_shows(
        "pack",
        &["amount_expired 5.00 USD", "grant_balance 1.00 USD", "grant_held 1.00 USD"],
    );
    let grant = &json_lines(&printed(&sandbox, &["show", "pack", "--json"]))[0]["grant"];
    assert_eq!((&grant["id"], &grant["balance"]), (&json!(pack), &json!(100)));
    assert!(!printed(&sandbox, &["show", "open:bob"]).contains("grant"));
}

on_every_store!(
    a_statement_follows_the_grants_beside_the_balance,
    an_export_has_a_column_for_each_part_of_a_grant,
    show_says_which_grants_paid_and_what_is_left_of_one,
);
