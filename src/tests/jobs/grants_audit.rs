//! Damage to grants, and what the audit says about it.

use serde_json::{Value, json};

use super::{alter, audited, delete, edit, id_of, transfer};
use crate::testing::{Tap, TestApp, on_every_store, usd};

const CHANGES: &str = "/entry/M/details/M/grant_changes/L";

/// Leaves alice with no cash, and these grants in this order:
///
/// | grant | amount | balance | held | expired |
/// |---|---|---|---|---|
/// | `ended` | 500 | 40 | 40 | 360 |
/// | `promo` | 1,000 | 630 | 200 | |
/// | `pack` | 2,000 | 2,000 | | |
///
/// The grant `spent` has left the account.
async fn use_grants(app: &TestApp) {
    app.fund("alice", 100).await;
    app.fund("bob", 0).await;
    let post = async |path: &str, key, body| app.settle(&format!("/api/{path}"), key, body).await;
    let act = async |noun: &str, parent, action: &str, key, body| {
        post(&format!("{noun}/{}/{action}", id_of(parent)), key, body).await
    };
    for (key, amount, rules) in [
        ("spent", 300, json!({"priority": 0})),
        ("ended", 500, json!({"priority": 1})),
        ("promo", 1_000, json!({"label": "promo", "expires_in": 999})),
        ("pack", 2_000, json!({})),
    ] {
        let mut deposit = usd("alice", amount);
        deposit["grant"] = rules;
        post("deposits", key, deposit).await.expect(201);
    }
    post("payments", "first", usd("alice", 400)).await.expect(201);
    post("holds", "stuck", usd("alice", 40)).await.expect(201);
    act("deposits", "ended", "expire", "end", json!({})).await.expect(201);
    act("deposits", "ended", "expire", "end-again", json!({})).await.expect(402);
    post("payments", "paid", usd("alice", 250)).await.expect(201);
    act("payments", "paid", "refunds", "refund", json!({"amount": 50})).await.expect(201);
    for (key, amount) in [("open", 200), ("taken", 90), ("dropped", 10)] {
        post("holds", key, usd("alice", amount)).await.expect(201);
    }
    act("holds", "taken", "capture", "capture", json!({"amount": 60})).await.expect(201);
    act("holds", "dropped", "release", "release", json!({})).await.expect(201);
    post("transfers", "sent", transfer("alice", "bob", 100)).await.expect(201);
    post("payments", "declined", usd("alice", 99_999)).await.expect(402);
    let mut fee = usd("alice", -110);
    fee["description"] = "a fee".into();
    post("adjustments", "fee", fee).await.expect(201);
}

async fn a_ledger_that_used_grants_in_every_way_is_clean(app: TestApp) {
    use_grants(&app).await;

    let report = audited(&app).await;

    assert!(report.is_clean(), "{report:?}");
    assert_eq!((report.records, app.balance("alice").await), (20, 2_670));
}

on_every_store!(a_ledger_that_used_grants_in_every_way_is_clean);

/// Each discrepancy as `key: problem`, with the keys of records in place of their ids. One that
/// names no record starts with its account.
async fn findings_after(damage: impl FnOnce(&Tap)) -> Vec<String> {
    let (app, tap) = TestApp::tapped().await;
    use_grants(&app).await;
    let records = app.list("/api/payments?account=alice").await;
    damage(&tap);

    let report = audited(&app).await;

    assert!(report.too_busy.is_empty(), "{report:?}");
    let findings = report.discrepancies.into_iter().map(|found| {
        let subject = found.record.map_or(found.account.unwrap().to_string(), |id| id.to_string());
        records.iter().fold(format!("{subject}: {}", found.problem), |text, record| {
            text.replace(
                record["id"].as_str().unwrap(),
                record["idempotency_key"].as_str().unwrap(),
            )
        })
    });
    let mut findings: Vec<_> = findings.collect();
    findings.sort();
    findings
}

async fn assert_found(finding: &str, damage: impl FnOnce(&Tap)) {
    let found = findings_after(damage).await;
    assert!(found.iter().any(|it| it == finding), "no `{finding}` in {found:#?}");
}

fn edit_grants(tap: &Tap, change: impl FnOnce(&mut Vec<Value>)) {
    edit(tap, "accounts", "alice", |item| change(item["grants"]["L"].as_array_mut().unwrap()));
}

/// Gives a record other grant changes: each a grant's key, and what its balance and held gain.
fn set_changes(tap: &Tap, key: &str, changes: &[(&str, i64, i64)]) {
    let changes = changes.iter().map(|(grant, balance, held)| {
        json!({"M": {
            "id": {"S": id_of(grant)},
            "balance_change": {"N": balance.to_string()},
            "held_change": {"N": held.to_string()},
        }})
    });
    let list = json!({"L": changes.collect::<Vec<_>>()});
    edit(tap, "payments", id_of(key), |it| {
        it["entry"]["M"]["details"]["M"]["grant_changes"] = list
    });
}

#[tokio::test(start_paused = true)]
async fn a_grant_that_differs_from_its_records_is_named() {
    assert_eq!(
        findings_after(|tap| alter(tap, "accounts", "alice", "/grants/L/1/M/unheld/N", 400)).await,
        ["alice: the grant promo has 6.00, but its records add up to 6.30"]
    );
    assert_eq!(
        findings_after(|tap| {
            alter(tap, "accounts", "alice", "/grants/L/1/M/unheld/N", 440);
            alter(tap, "accounts", "alice", "/grants/L/1/M/held/N", 190);
        })
        .await,
        ["alice: the grant promo holds 1.90, but its records add up to 2.00"]
    );
    assert_found("alice: the grant pack has 0.00, but its records add up to 20.00", |tap| {
        edit_grants(tap, |grants| drop(grants.pop()));
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_payment_booked_to_the_wrong_grant_is_found_though_every_total_agrees() {
    assert_eq!(
        findings_after(|tap| set_changes(tap, "first", &[("spent", -299, 0), ("ended", -101, 0)]))
            .await,
        [
            "alice: the grant ended has 0.40, but its records add up to 0.39",
            "alice: the grant spent has 0.00, but its records add up to 0.01",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_grant_that_differs_from_its_deposit_is_named() {
    for (path, value, field) in [
        ("rules/M/label/S", "other", "label"),
        ("rules/M/priority/N", "49", "priority"),
        ("rules/M/expires_at/N", "1900000000000000", "expiry"),
        ("granted_at/N", "1", "time of granting"),
    ] {
        let finding = format!("promo: the account and the deposit differ on this grant's {field}");
        let path = format!("/grants/L/1/M/{path}");
        assert_found(&finding, |tap| alter(tap, "accounts", "alice", &path, value)).await;
    }
    assert_found("pack: the account and the deposit differ on this grant's reminder", |tap| {
        edit_grants(tap, |grants| grants[2]["M"]["rules"]["M"]["remind_at"] = json!({"N": "1"}));
    })
    .await;
    assert_found("pack: the account lists this grant, but has no such deposit", |tap| {
        delete(tap, "payments", id_of("pack"));
    })
    .await;
    for (index, expired, finding) in [
        (0, false, "ended: this grant has an expiration, but the account would spend it"),
        (2, true, "pack: the account takes this grant as expired, but it has no expiry"),
    ] {
        let flip = |grants: &mut Vec<Value>| grants[index]["M"]["expired"]["BOOL"] = expired.into();
        assert_found(finding, |tap| edit_grants(tap, flip)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_unit_that_is_both_left_and_expired_is_found() {
    assert_found("ended: this grant has 0.40 left and 4.61 expired, of 5.00 granted", |tap| {
        alter(tap, "payments", id_of("ended"), "/amount_expired/N", 461);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_deposit_that_disagrees_with_its_expirations_is_found() {
    for (path, value, finding) in [
        (
            "/amount_expired/N",
            370,
            "ended: the amount expired is 3.70, but its records add up to 3.60",
        ),
        ("/amount_expired/N", 501, "ended: it shows 5.01 as expired, of 5.00 granted"),
        ("/version/N", 2, "ended: it counts 2 posted record(s), but 1 exist"),
        ("/version/N", 0, "ended: it has expired, but counts no expiration"),
    ] {
        assert_found(finding, |tap| alter(tap, "payments", id_of("ended"), path, value)).await;
    }
    assert_found(
        "end: this expiration disagrees with its parent, the succeeded deposit ended",
        |tap| {
            edit(tap, "payments", id_of("ended"), |item| {
                item.as_object_mut().unwrap().retain(|name, _| !name.contains("expired"));
                item["version"]["N"] = "0".into();
            });
        },
    )
    .await;
    for (key, name, value, problem) in [
        ("fund-alice", "amount_expired", "1", "it shows 0.01 as expired, of 0.00 granted"),
        ("fund-alice", "expired_at", "1", "it has expired, but is no grant"),
        ("spent", "version", "1", "it counts an expiration, but does not say when it expired"),
    ] {
        let set = |item: &mut Value| item[name] = json!({"N": value});
        assert_found(&format!("{key}: {problem}"), |tap| edit(tap, "payments", id_of(key), set))
            .await;
    }
    let late = findings_after(|tap| {
        edit(tap, "payments", id_of("ended"), |item| {
            item["entry"]["M"]["details"]["M"]["grant"]["M"]["expires_at"] = json!({"N": "0"});
        });
    });
    assert!(late.await[0].ends_with("but was granted only until 1970-01-01T00:00:00.000Z"));
}

#[tokio::test(start_paused = true)]
async fn grant_changes_that_a_kind_of_record_cannot_make_are_found() {
    let cases: [(&str, &str, &[_]); 16] = [
        ("end", "succeeded expiration", &[("ended", -350, 0)]),
        ("end", "succeeded expiration", &[("promo", -360, 0)]),
        ("sent", "succeeded transfer_out", &[("promo", -100, 0)]),
        ("fund-alice", "succeeded deposit", &[("promo", 100, 0)]),
        ("pack", "succeeded deposit", &[("promo", 2_000, 0)]),
        ("pack", "succeeded deposit", &[("pack", 2_001, 0)]),
        ("paid", "succeeded debit", &[("promo", -251, 0)]),
        ("paid", "succeeded debit", &[("promo", -200, 0), ("promo", -50, 0)]),
        ("paid", "succeeded debit", &[("promo", -260, 0), ("pack", 10, 0)]),
        ("fee", "succeeded adjustment", &[("promo", -111, 0)]),
        ("refund", "succeeded refund", &[("promo", 51, 0)]),
        ("open", "held hold", &[("promo", 0, 201)]),
        ("open", "held hold", &[("promo", -1, 200)]),
        ("release", "succeeded release", &[("promo", -11, -10)]),
        ("capture", "succeeded debit", &[("promo", -60, -91)]),
        ("declined", "declined debit", &[("promo", -1, 0)]),
    ];
    for (key, what, changes) in cases {
        let finding = format!("{key}: its grant changes do not fit a {what}");
        assert_found(&finding, |tap| {
            edit(tap, "payments", id_of(key), |item| item["format"]["N"] = "2".into());
            set_changes(tap, key, changes);
        })
        .await;
    }
    assert_found("paid: a debit cannot be a grant", |tap| {
        let rules = json!({"M": {"priority": {"N": "1"}}});
        edit(tap, "payments", id_of("paid"), |it| {
            it["entry"]["M"]["details"]["M"]["grant"] = rules
        });
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_child_that_moves_another_grant_than_its_parent_did_is_found() {
    for (key, kind, parent) in [
        ("refund", "refund", "succeeded debit paid"),
        ("capture", "debit", "captured hold taken"),
        ("release", "release", "released hold dropped"),
    ] {
        let finding = format!("{key}: this {kind} disagrees with its parent, the {parent}");
        let path = format!("{CHANGES}/0/M/id/S");
        assert_found(&finding, |tap| alter(tap, "payments", id_of(key), &path, id_of("pack")))
            .await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_of_grants_that_no_record_could_leave_is_found() {
    type Damage = fn(&mut Vec<Value>);
    let cases: [(&str, Damage); 4] = [
        ("its grants are not in spending order", |grants| grants.swap(1, 2)),
        ("it lists the grant pack twice", |grants| grants.push(grants[2].clone())),
        ("it lists the grant pack, which is empty", |grants| {
            grants[2]["M"]["unheld"]["N"] = "0".into()
        }),
        ("its grants hold 2.41, but it holds only 2.40", |grants| {
            grants[2]["M"]["held"]["N"] = "1".into()
        }),
    ];
    for (problem, change) in cases {
        assert_found(&format!("alice: {problem}"), |tap| edit_grants(tap, change)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_account_that_the_sweep_would_miss_or_the_shortcut_would_spend_is_found() {
    for name in ["due", "shard"] {
        let remove = |item: &mut Value| drop(item.as_object_mut().unwrap().remove(name));
        assert_eq!(
            findings_after(|tap| edit(tap, "accounts", "alice", remove)).await,
            [format!("alice: its stored `{name}` does not fit the rest")]
        );
    }
    assert_eq!(
        findings_after(
            |tap| edit(tap, "accounts", "alice", |it| it["plain_funds"] = json!({"N": "1"}))
        )
        .await,
        ["alice: its stored `plain_funds` does not fit the rest"]
    );
}

#[cfg(feature = "postgres")]
mod postgres {
    use super::*;

    #[tokio::test]
    #[ignore = "needs PostgreSQL: .ci/run postgres"]
    async fn a_row_that_the_sweep_would_miss_is_found() {
        let schema = crate::testing::postgres::Schema::applied().await;
        let app = schema.app();
        use_grants(&app).await;
        schema.sql("UPDATE accounts SET due_at = NULL, due_grant = NULL WHERE id = 'alice'").await;

        let found = audited(&app).await.discrepancies.into_iter().map(|found| found.problem);

        assert_eq!(
            found.collect::<Vec<_>>(),
            ["due_at", "due_grant"]
                .map(|name| format!("its stored `{name}` does not fit the rest"))
        );
    }
}
