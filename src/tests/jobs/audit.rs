//! Damage to a quiet ledger, and what the audit says about it.

use serde_json::json;

use super::{alter, audited, delete, edit, empty_index, id_of, use_every_operation};
use crate::jobs::audit::audit;
use crate::testing::{Fault, Tap, TestApp, on_every_store};
use crate::tests::webhooks::payloads::stripe;
use crate::tests::webhooks::support::Hook;

const MOVEMENT: &str = "/entry/M/movement/M";

async fn a_ledger_that_used_every_operation_is_clean(app: TestApp) {
    use_every_operation(&app).await;

    let report = audited(&app).await;

    assert!(report.is_clean(), "{report:?}");
    assert_eq!((report.accounts, report.records), (3, 15));
}

async fn returns_beyond_their_deposit_and_reversals_and_voids_are_clean(app: TestApp) {
    app.fund("alice", 0).await;
    let hook = Hook::on(&app, "stripe", json!({}));
    for event in [
        stripe::payment("pi_1", Some("alice"), 1_000),
        stripe::refund("re_1", "pi_1", 1_000, "succeeded"),
        stripe::dispute("dp_1", "pi_1", 1_000, "withdrawn"),
        stripe::dispute("dp_2", "pi_1", 300, "withdrawn"),
        stripe::dispute("dp_2", "pi_1", 300, "reinstated"),
    ] {
        hook.outcome(&event).await;
    }
    hook.dismiss(&hook.expect_parked(&stripe::payment("pi_2", None, 5), "").await).await;

    let report = audited(&app).await;

    assert!(report.is_clean(), "{report:?}");
    assert_eq!((report.records, app.balance("alice").await), (6, -1_000));
}

on_every_store!(
    a_ledger_that_used_every_operation_is_clean,
    returns_beyond_their_deposit_and_reversals_and_voids_are_clean,
);

/// Each discrepancy as `account: problem`, with the ids of records left out.
async fn findings_after(damage: impl FnOnce(&Tap)) -> Vec<String> {
    let (app, tap) = TestApp::tapped().await;
    use_every_operation(&app).await;
    damage(&tap);

    let report = audited(&app).await;

    assert!(report.too_busy.is_empty(), "{report:?}");
    let findings = report.discrepancies.into_iter().map(|found| {
        let words = found.problem.split(' ').filter(|word| !word.starts_with("pay_"));
        format!("{}: {}", found.account.unwrap(), words.collect::<Vec<_>>().join(" "))
    });
    findings.collect()
}

#[tokio::test(start_paused = true)]
async fn a_deleted_record_is_named_by_its_account() {
    assert_eq!(
        findings_after(|tap| delete(tap, "payments", id_of("fee"))).await,
        [
            "alice: it counts 10 posted record(s), but 9 exist",
            "alice: the balance is 71.00, but its records add up to 72.00",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn an_altered_amount_is_found_whether_or_not_its_effect_was_altered_to_match() {
    let set = |tap: &Tap, field: &str| {
        alter(tap, "payments", id_of("fund-carol"), &format!("{MOVEMENT}/{field}/N"), 900);
    };
    assert_eq!(
        findings_after(|tap| set(tap, "amount")).await,
        ["carol: a succeeded deposit of 9.00 cannot change the balance by 1.00 and held by 0.00"]
    );
    assert_eq!(
        findings_after(|tap| ["amount", "balance_change"].iter().for_each(|f| set(tap, f))).await,
        ["carol: the balance is 1.00, but its records add up to 9.00"]
    );
}

#[tokio::test(start_paused = true)]
async fn each_altered_total_of_an_account_is_found() {
    let cases = [
        ("balance", "alice: the balance is 0.07, but its records add up to 71.00"),
        ("held", "alice: held is 0.07, but its records add up to 4.00"),
        ("plain_funds", "alice: its stored `plain_funds` does not fit the rest"),
        ("posted", "alice: it counts 7 posted record(s), but 10 exist"),
    ];
    for (field, finding) in cases {
        let path = format!("/{field}/N");
        let found = findings_after(|tap| alter(tap, "accounts", "alice", &path, 7)).await;
        assert!(found.contains(&finding.to_owned()), "{found:?}");
        assert!(found.iter().all(|finding| finding.starts_with("alice: ")), "{found:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_missing_half_of_a_transfer_names_both_accounts() {
    assert_eq!(
        findings_after(|tap| delete(tap, "payments", id_of("sent").leg(0))).await,
        [
            "alice: the other half of this transfer, on bob, is missing",
            "bob: it counts 1 posted record(s), but 0 exist",
            "bob: the balance is 5.00, but its records add up to 0.00",
        ]
    );
    assert_eq!(
        findings_after(|tap| delete(tap, "payments", id_of("sent"))).await,
        [
            "alice: it counts 10 posted record(s), but 9 exist",
            "alice: the balance is 71.00, but its records add up to 76.00",
            "bob: the other half of this transfer, on alice, is missing",
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn money_made_by_raising_one_half_of_a_transfer_and_its_account_is_found() {
    let found = findings_after(|tap| {
        for field in ["amount", "balance_change"] {
            let path = format!("{MOVEMENT}/{field}/N");
            alter(tap, "payments", id_of("sent").leg(0), &path, 900);
        }
        for field in ["balance", "plain_funds"] {
            alter(tap, "accounts", "bob", &format!("/{field}/N"), 900);
        }
    });
    assert_eq!(
        found.await,
        [
            "alice: its leg on bob is not as it lists it",
            "bob: this transfer_in disagrees with its parent, the succeeded transfer_out"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn records_without_their_account_or_in_another_currency_are_reported_once() {
    assert_eq!(
        findings_after(|tap| delete(tap, "accounts", "alice")).await,
        ["alice: it has records, but does not exist"]
    );
    assert_eq!(
        findings_after(|tap| alter(tap, "accounts", "alice", "/currency/S", "EUR/2")).await,
        ["alice: it is in EUR, but has records in USD"]
    );
}

/// Its totals then match every record up to its last position, and only later ones give it away.
#[tokio::test(start_paused = true)]
async fn an_account_restored_from_an_older_backup_is_found() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 1_000).await;
    let backup = tap.items("accounts").remove(0);
    app.pay("order-1", "alice", 300).await.expect(201);
    tap.put("accounts", &backup);

    let report = audited(&app).await;

    let problem = "the balance is 10.00, but its records add up to 7.00";
    assert!(report.discrepancies.iter().any(|found| found.problem == problem), "{report:?}");
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_disagrees_with_its_children_is_found() {
    let set = |key: &'static str, changes: &'static [(&str, &str)]| {
        findings_after(move |tap| {
            changes.iter().for_each(|(path, to)| alter(tap, "payments", id_of(key), path, to));
        })
    };
    assert_eq!(
        set("paid", &[("/amount_refunded/N", "400")]).await,
        ["alice: the amount refunded is 4.00, but its records add up to 3.00"]
    );
    assert_eq!(
        set("paid", &[("/amount_refunded/N", "0"), ("/version/N", "0")]).await,
        ["alice: this refund disagrees with its parent, the succeeded debit"]
    );
    assert_eq!(
        set("taken", &[("/status/S", "held"), ("/version/N", "0")]).await,
        ["alice: this debit disagrees with its parent, the held hold"]
    );
    assert_eq!(
        set("open", &[("/status/S", "released"), ("/version/N", "1")]).await,
        [
            "alice: it counts 1 posted record(s), but 0 exist",
            "alice: the change in what it holds is -4.00, but its records add up to 0.00"
        ]
    );
    assert_eq!(
        set("open", &[("/status/S", "released")]).await,
        [
            "alice: it cannot have gone from held to released in 0 step(s)",
            "alice: the change in what it holds is -4.00, but its records add up to 0.00"
        ]
    );
    assert_eq!(
        set("fund-carol", &[("/amount_refunded/N", "1")]).await,
        ["carol: it shows 0.01 as refunded, of 0.00 refundable"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_record_that_no_longer_guards_its_key_is_found() {
    assert_eq!(
        findings_after(|tap| alter(tap, "payments", id_of("fee"), "/entry/M/key/M/name/S", "x"))
            .await,
        ["alice: its id does not follow from its key"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_index_that_never_catches_up_causes_no_alarm_and_hides_no_damage() {
    let (app, tap) = TestApp::tapped().await;
    use_every_operation(&app).await;
    tap.always("Query", empty_index());
    tap.take_calls();

    let report = audited(&app).await;

    assert!(report.is_clean(), "{report:?}");
    let scans = tap.take_operations().into_iter().filter(|operation| operation == "Scan");
    assert_eq!(
        scans.count(),
        4,
        "one of the accounts, one of the side rows, and two of the records for all doubts"
    );

    delete(&tap, "payments", id_of("fund-carol"));
    let found = audited(&app).await.discrepancies;
    assert_eq!(found.len(), 2);
    assert!(found.iter().all(|found| found.account == "carol".parse().ok()));
}

#[tokio::test(start_paused = true)]
async fn a_passing_failure_is_retried_and_a_lasting_one_gives_no_verdict() {
    let (app, tap) = TestApp::tapped().await;
    use_every_operation(&app).await;
    for operation in ["Scan", "Query", "GetItem"] {
        tap.once(operation, Fault::error(400, "ThrottlingException"));
        tap.once(operation, Fault::LoseReply);
    }
    assert!(audited(&app).await.is_clean());

    tap.always("Query", Fault::error(403, "AccessDeniedException"));
    assert!(audit(&app.service, &|_| ()).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_change_must_name_its_account_and_move_no_money() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 100).await;
    for key in ["nameless", "moving"] {
        app.amend("alice", json!({"frozen": true, "idempotency_key": key})).await.expect(200);
    }
    let records = tap.items("payments");
    let deposit = records.iter().find(|item| item["id"]["S"] == id_of("fund-alice").to_string());
    let movement = deposit.unwrap()["entry"]["M"]["movement"].clone();
    edit(&tap, "payments", id_of("moving"), |item| item["entry"]["M"]["movement"] = movement);
    edit(&tap, "payments", id_of("nameless"), |item| {
        item["entry"]["M"]["details"]["M"] = json!({})
    });

    let found = audited(&app).await.discrepancies.into_iter();

    let mut found: Vec<_> = found.map(|it| it.problem).collect();
    found.sort();
    assert_eq!(found, ["it is a change to an account, but moves money", "it names no account"]);
}

#[tokio::test(start_paused = true)]
async fn a_change_is_checked_but_not_counted() {
    let (app, tap) = TestApp::tapped().await;
    app.fund("alice", 0).await;
    let change = json!({"frozen": true, "idempotency_key": "ticket-7"});
    app.amend("alice", change).await.expect(200);
    let report = audited(&app).await;
    assert_eq!((report.is_clean(), report.records), (true, 0));

    alter(&tap, "payments", id_of("ticket-7"), "/entry/M/key/M/name/S", "ticket-8");
    delete(&tap, "accounts", "alice");

    let found = audited(&app).await.discrepancies.into_iter();
    let found: Vec<_> =
        found.map(|it| format!("{}: {}", it.account.unwrap(), it.problem)).collect();
    assert_eq!(
        found,
        ["alice: it has records, but does not exist", "alice: its id does not follow from its key"]
    );
}
