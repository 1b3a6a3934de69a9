//! How the store's own statements are planned once the tables are large.

use crate::store::postgres::sql;
use crate::testing::postgres::Schema;

/// 100,000 records, a second apart, and their keys. A third are on one busy account, one in ten is
/// a refund, and one in ten an open hold.
const FILL: &str = "
    INSERT INTO accounts (id, currency, scale, due_at, due_grant)
    SELECT n, 'USD', 2, to_timestamp(n), md5(n::text) FROM generate_series(0, 4999) n;
    INSERT INTO payments (id, key_space, idempotency_key, fingerprint, kind, first_status, status,
        account, amount, currency, scale, balance_change, held_change, parent, expires_at,
        created_by, request_id, created_at)
    SELECT md5(n::text), 'api:default', n, '', kind, status, status,
        CASE n % 3 WHEN 0 THEN 0 ELSE n % 5000 END, 0, 'USD', 2, 0, 0,
        CASE kind WHEN 'refund' THEN md5((n - 1)::text) END,
        CASE kind WHEN 'hold' THEN to_timestamp(n) END, '', '', to_timestamp(n)
    FROM generate_series(1, 100000) n,
        LATERAL (SELECT CASE n % 10 WHEN 0 THEN 'refund' WHEN 1 THEN 'hold' ELSE 'debit' END,
                        CASE n % 10 WHEN 1 THEN 'held' ELSE 'succeeded' END) AS _ (kind, status);
    INSERT INTO idempotency (id, key_space, idempotency_key, state, owner, outcome, keep_until)
    SELECT id, key_space, idempotency_key, 'completed', '', id, created_at FROM payments
    ORDER BY created_at;
    INSERT INTO parked SELECT id, '', '', '', '', created_at, created_at, 0 FROM payments LIMIT 5000;
    INSERT INTO outgoing_events (id, account, created_at, event, format, due_at)
    SELECT id, account, created_at, '{}', 2, expires_at FROM payments ORDER BY created_at LIMIT 20000;
    ANALYZE accounts, payments, idempotency, parked, outgoing_events";

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn paying_listing_and_sweeping_use_indexes_among_100_000_records() {
    let schema = Schema::applied().await;
    schema.sql(FILL).await;
    assert_eq!(schema.sql("SELECT count(*) FROM payments").await, ["100000"]);

    let whole_history = "'0', 'epoch', '', '9999-01-01', 'z', 51";
    let all_are_due = "'9999-01-01', 'epoch', '', 101";
    for (statement, arguments, index) in [
        (sql::KEYS, "ARRAY['a']", "idempotency_pkey"),
        (sql::TAKE_OVER, "'a', '', now(), now(), 1, '', now()", "idempotency_pkey"),
        (sql::RELEASE_KEY, "'a', ''", "idempotency_pkey"),
        (sql::LOCK_ACCOUNTS, "'{0, 1}'", "accounts_"),
        (sql::LOCK_ONE_ACCOUNT, "'0'", "accounts_"),
        (sql::CHANGE_ACCOUNTS, "'{0}', '{0}', '{0}', '{1}', NULL, NULL", "accounts_"),
        (sql::CHANGE_ONE_ACCOUNT, "'0', 0, 0, 1, NULL, NULL", "accounts_"),
        (sql::AMEND_ACCOUNTS, "'{0}', '{true}', NULL, NULL", "accounts_"),
        (sql::CHANGE_GRANTS_AND_THRESHOLDS, "'{0}', NULL, NULL, NULL, NULL, NULL", "accounts_"),
        (sql::LOCK_FREE_ACCOUNTS, "'{0, 1}'", "accounts_"),
        (sql::EXISTING_ACCOUNTS, "'{0, 1}'", "accounts_"),
        (sql::SOME_ACCOUNTS, "'{0, 1}'", "accounts_"),
        (sql::LOCK_FREE_RECORDS, "'{a, b}'", "payments_pkey"),
        (sql::LOCK_RECORDS, "'{a, b}'", "payments_pkey"),
        (
            sql::UPDATE_RECORDS,
            "'{a}', '{captured}', '{0}', '{0}', NULL, NULL, '{1}'",
            "payments_pkey",
        ),
        (sql::RECORD, "'a'", "payments_pkey"),
        (sql::SOME_RECORDS, "'{a, b}'", "payments_pkey"),
        (sql::RECORDS_OF_KEYS, "'{api:default}', '{7}'", "payments_one_per_key"),
        (sql::ALL_ACCOUNTS, "'', 51", "accounts_"),
        (sql::ALL_RECORDS, "'', 1001", "payments_pkey"),
        (sql::AMENDMENTS, whole_history, "payments_by_amended_account"),
        (sql::HISTORY_NEWEST_FIRST, whole_history, "payments_by_account"),
        (sql::HISTORY_OLDEST_FIRST, whole_history, "payments_by_account"),
        (sql::CHILDREN, "md5('9'), 'epoch', '', 51", "payments_by_parent"),
        (sql::RECORDS_OF_PROVIDER_ID, "'pi_1', 'epoch', '', 51", "payments_by_provider_id"),
        (sql::DUE_HOLDS, all_are_due, "payments_open_holds"),
        (sql::DUE_ACCOUNTS, all_are_due, "accounts_by_due"),
        (sql::DUE_PARKED, all_are_due, "parked_by_next_try"),
        (sql::EVENT, "'a'", "outgoing_events_pkey"),
        (sql::SAVE_DISPATCH, "'a', NULL, NULL, 1", "outgoing_events_pkey"),
        (sql::ALL_EVENTS, "'9999-01-01', 'z', 51", "outgoing_events_by_time"),
        (sql::EVENTS_OF_ACCOUNT, "'0', '9999-01-01', 'z', 51", "outgoing_events_by_"),
        (sql::DUE_EVENTS, all_are_due, "outgoing_events_by_due"),
        (sql::DELETE_OLD_EVENTS, "'9999-01-01', 1000", "outgoing_events_by_time"),
        (sql::DELETE_EXPIRED_KEYS, "'9999-01-01', 1000", "idempotency_by_expiry"),
    ] {
        let explain =
            format!("PREPARE it AS {statement}; EXPLAIN EXECUTE it({arguments}); DEALLOCATE it");
        let plan = schema.sql(&explain).await.join("\n");
        // A page that has to be sorted is read whole first.
        let sorts_a_list = plan.contains("Sort") && statement.contains("LIMIT");
        let reads_all = plan.contains("Seq Scan") || sorts_a_list;
        assert!(plan.contains(index) && !reads_all, "{statement}\n{plan}");
    }

    // Of the busy account's 33,000 records, a total reads its period's, and at most its limit.
    for (from, limit, read) in [(99_700, 5_000, 101), (0, 500, 500)] {
        let arguments = format!(
            "'0', to_timestamp({from}), '', '9999-01-01', 'z', {limit}, true, true, true, '{{}}'"
        );
        let statement = sql::TOTALS;
        let explain = format!(
            "PREPARE it AS {statement}; EXPLAIN ANALYZE EXECUTE it({arguments}); DEALLOCATE it"
        );
        let plan = schema.sql(&explain).await;
        let scan = plan.iter().find(|line| line.contains("payments_by_account"));
        let actual = scan.and_then(|scan| scan.split_once("(actual")).unwrap_or_default().1;
        assert!(actual.contains(&format!("rows={read}")), "{}", plan.join("\n"));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_plan_that_is_kept_from_an_empty_table_reads_no_whole_table() {
    let schema = Schema::applied().await;
    schema.sql("VACUUM ANALYZE idempotency").await;
    let scans =
        "SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relid = 'idempotency'::regclass";
    let before = schema.sql(&format!("BEGIN; {scans}")).await;

    let claimed = schema.sql(
        "SELECT id FROM payonce_claim_keys('{a}', '{b}', ARRAY[now()], ARRAY[now()], '{1}', '{c}', '{d}')",
    );
    assert_eq!(claimed.await, ["a"]);
    schema.sql("SELECT payonce_complete_keys('{a}', '{b}')").await;

    assert_eq!(schema.sql(scans).await, before);
}
