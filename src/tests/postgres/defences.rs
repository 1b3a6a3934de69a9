//! What the database refuses by itself, to someone with a SQL prompt.

use serde_json::{Value, json};

use crate::testing::postgres::Schema;
use crate::testing::usd;

/// With a deposit, a debit that is partly refunded, and a released hold.
async fn ledger() -> Schema {
    let schema = Schema::applied().await;
    let app = schema.app();
    app.fund("alice", 1_000).await;
    let debit = app.pay("debit", "alice", 300).await.expect(201);
    let refunds = format!("/api/payments/{}/refunds", debit.id());
    app.post(&refunds, "refund", json!({"amount": 100})).await.expect(201);
    let hold = app.post("/api/holds", "hold", usd("alice", 50)).await.expect(201);
    app.post(&format!("/api/holds/{}/release", hold.id()), "release", json!({})).await.expect(201);
    schema
}

/// The constraint that refused the statement, or else the message.
async fn refusal(schema: &Schema, sql: &str) -> String {
    let error = schema.client.batch_execute(sql).await.expect_err(sql);
    let error = error.as_db_error().unwrap();
    error.constraint().unwrap_or(error.message()).to_owned()
}

/// Inserts the debit again as a new record, with these columns changed.
fn copy_of_debit(changes: &Value) -> String {
    format!(
        "INSERT INTO payments SELECT copy.* FROM payments, jsonb_populate_record(payments, \
         '{{\"id\": \"copy\", \"idempotency_key\": \"copy\"}}'::jsonb || '{changes}') copy \
         WHERE payments.idempotency_key = 'debit'"
    )
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_record_cannot_be_changed_or_deleted() {
    let schema = ledger().await;
    let update = |key: &str, change: &str| {
        format!(
            "UPDATE payments SET version = version + 1, {change} WHERE idempotency_key = '{key}'"
        )
    };
    for sql in [
        update("debit", "amount = 200, balance_change = -200"),
        update("debit", "currency = 'EUR'"),
        update("debit", "account = 'bob'"),
        update("debit", "idempotency_key = 'other'"),
        update("debit", "created_at = 'epoch'"),
        update("debit", "amount_refunded = 0"),
        update("hold", "held_change = 0"),
        update("hold", "status = 'held'"),
        "UPDATE payments SET amount_refunded = 200 WHERE idempotency_key = 'debit'".to_owned(),
        "DELETE FROM payments WHERE idempotency_key = 'refund'".to_owned(),
        "TRUNCATE payments CASCADE".to_owned(),
        "TRUNCATE accounts CASCADE".to_owned(),
    ] {
        assert_eq!(refusal(&schema, &sql).await, "a record in payments is permanent", "{sql}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn an_impossible_record_is_refused() {
    let schema = ledger().await;
    let too_large = 1_000_000_000_000_000_i64;
    for (changes, constraint) in [
        (json!({"idempotency_key": "debit"}), "one_per_key"),
        (json!({"idempotency_key": null}), "have_a_key"),
        (json!({"account": "nobody"}), "account_fkey"),
        (json!({"scale": 6}), "account_fkey"),
        (json!({"currency": null}), "account_fkey"),
        (json!({"parent": "nothing", "held_change": -1}), "parent_fkey"),
        (json!({"kind": "gift", "balance_change": 300}), "kind_is_known"),
        (json!({"status": "held", "first_status": "held"}), "status_is_possible"),
        (json!({"decline_code": "account_frozen"}), "declines_say_why"),
        (json!({"status": "void", "first_status": "void"}), "only_voids_and_amendments_lack_money"),
        (json!({"balance_change": null}), "only_voids_and_amendments_lack_money"),
        (json!({"amount": too_large, "balance_change": -too_large}), "sums_are_in_range"),
        (json!({"kind": "reversal", "amount": -300}), "sums_are_in_range"),
        (json!({"balance_change": 300}), "balance_change_follows_from_kind"),
        (json!({"held_change": -300}), "held_change_follows_from_kind"),
        (json!({"amount_refunded": 301}), "refunds_fit"),
        (json!({"counterparty": "alice"}), "have_what_their_kind_needs"),
    ] {
        let refused_by = refusal(&schema, &copy_of_debit(&changes)).await;
        assert_eq!(refused_by, format!("payments_{constraint}"), "{changes}");
    }
    schema.sql(&copy_of_debit(&json!({}))).await;
}

/// What turns the debit into each record that format 2 added.
fn records_of_format_2(parent: &str) -> [Value; 6] {
    [
        json!({
            "kind": "amendment", "amended_account": "alice", "details": {}, "account": null,
            "amount": null, "currency": null, "scale": null, "balance_change": null,
            "held_change": null,
        }),
        json!({"kind": "expiration", "parent": parent}),
        json!({"kind": "transfer_refund_in", "parent": parent, "balance_change": 300}),
        json!({
            "kind": "transfer_refund_out", "parent": parent, "key_space": null,
            "idempotency_key": null, "fingerprint": null,
        }),
        json!({"kind": "transfer_out", "details": {}}),
        json!({"kind": "deposit", "balance_change": 300, "details": {}}),
    ]
    .map(|record| with(&record, json!({"format": 2, "amount_refunded": 0})))
}

fn with(record: &Value, changes: Value) -> Value {
    let mut record = record.clone();
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_record_with_details_is_accepted_only_if_it_is_whole() {
    let schema = ledger().await;
    let parent = schema.sql("SELECT id FROM payments WHERE kind = 'deposit'").await.remove(0);
    let records = records_of_format_2(&parent);
    let [amendment, expiration, refund_in, refund_out, split, grant] = &records;

    for (record, changes, constraint) in [
        (amendment, json!({"details": null}), "amendments_say_what_changed"),
        (amendment, json!({"amended_account": null}), "amendments_say_what_changed"),
        (amendment, json!({"amended_account": "nobody"}), "amended_account_fkey"),
        (amendment, json!({"amount": 0}), "only_voids_and_amendments_lack_money"),
        (expiration, json!({"parent": null}), "have_what_their_kind_needs"),
        (expiration, json!({"balance_change": 300}), "balance_change_follows_from_kind"),
        (expiration, json!({"amount_expired": 1}), "only_deposits_expire"),
        (expiration, json!({"expired_at": "epoch"}), "only_deposits_expire"),
        (refund_in, json!({"fingerprint": null}), "have_a_key"),
        (refund_in, json!({"balance_change": -300}), "balance_change_follows_from_kind"),
        (refund_out, json!({"fingerprint": ""}), "have_a_key"),
        (refund_out, json!({"parent": null}), "have_what_their_kind_needs"),
        (split, json!({"amount_refunded": 301}), "refunds_fit"),
        (split, json!({"amended_account": "alice"}), "amendments_say_what_changed"),
        (grant, json!({"amount_expired": 301}), "only_deposits_expire"),
        (grant, json!({"details": []}), "details_are_an_object"),
    ] {
        let refused_by = refusal(&schema, &copy_of_debit(&with(record, changes.clone()))).await;
        assert_eq!(refused_by, format!("payments_{constraint}"), "{record} with {changes}");
    }
    for record in &records {
        schema.sql(&format!("BEGIN; {}; ROLLBACK", copy_of_debit(record))).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn what_has_expired_or_been_refunded_stays_so() {
    let [.., split, grant] = records_of_format_2("");
    for (record, forward, back) in [
        (&split, "amount_refunded = 300", "amount_refunded = 299"),
        (&grant, "amount_expired = 300", "amount_expired = 299"),
        (&grant, "expired_at = now()", "expired_at = NULL"),
    ] {
        let schema = ledger().await;
        let update = |change| {
            format!("UPDATE payments SET version = version + 1, {change} WHERE id = 'copy'")
        };
        schema.sql(&copy_of_debit(record)).await;
        schema.sql(&update(forward)).await;
        assert_eq!(refusal(&schema, &update(back)).await, "a record in payments is permanent");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn accounts_cannot_contradict_the_records() {
    let schema = ledger().await;
    for (sql, constraint) in [
        ("DELETE FROM accounts", "payments_account_fkey"),
        ("UPDATE accounts SET currency = 'EUR'", "payments_account_fkey"),
        ("UPDATE accounts SET held = -1", "accounts_sums_are_in_range"),
        ("UPDATE accounts SET balance = 1000000000000000", "accounts_sums_are_in_range"),
        ("UPDATE accounts SET grants = '{}', format = 2", "accounts_grants_are_a_list"),
    ] {
        assert_eq!(refusal(&schema, sql).await, constraint, "{sql}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_row_that_cannot_be_read_is_an_error_and_moves_no_money() {
    let schema = ledger().await;
    let (app, alice) = (schema.app(), "alice".parse().unwrap());
    for (damage, complaint) in [
        ("metadata = '[1]'", "a stored account (alice) cannot be read: `metadata`"),
        ("created_at = 'infinity', metadata = '{}'", "cannot be read: `created_at`"),
        ("format = 99", "has format version 99, and this payonce reads up to"),
    ] {
        schema.sql(&format!("UPDATE accounts SET {damage}")).await;
        let error = app.service.account(&alice).await.unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
        app.pay("order-1", "alice", 1).await.expect_problem(500, "internal");
        assert_eq!(schema.sql("SELECT balance FROM accounts").await, ["800"]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_audit_names_an_account_that_its_table_s_owner_has_damaged() {
    for damage in [
        "DELETE FROM payments WHERE kind = 'debit'",
        "UPDATE payments SET amount = amount + 1, balance_change = balance_change - 1 WHERE kind = 'debit'",
        "UPDATE accounts SET balance = balance + 1 WHERE id = 'bob'",
        "DELETE FROM payments WHERE kind = 'transfer_in'",
    ] {
        let schema = Schema::applied().await;
        let app = schema.app();
        app.fund("alice", 1_000).await;
        app.fund("bob", 0).await;
        let moved = json!({"from": "alice", "to": "bob", "amount": 500, "currency": "USD"});
        app.settle("/api/transfers", "moved", moved).await.expect(201);
        app.settle("/api/payments", "paid", usd("bob", 100)).await.expect(201);
        schema.sql(&format!("SET session_replication_role = replica; {damage}")).await;

        let report = crate::jobs::audit::audit(&app.service, &|_| ()).await.unwrap();

        assert!(format!("{:?}", report.discrepancies).contains("bob"), "{damage}: {report:?}");
    }
}
