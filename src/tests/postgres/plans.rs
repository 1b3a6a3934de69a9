//! How the store's own statements are planned once the tables are large.

use serde_json::json;

use crate::store::postgres::sql;
use crate::testing::postgres::{Schema, app_at};
use crate::testing::usd;

/// 100,000 records, a second apart. A third are on one busy account, one in ten is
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
    INSERT INTO side_rows SELECT account, id, 1, '{}', 3 FROM payments LIMIT 20000;
    INSERT INTO parked SELECT id, '', '', '', '', created_at, created_at, 0 FROM payments LIMIT 5000;
    INSERT INTO outgoing_events (id, account, created_at, event, format, due_at)
    SELECT id, account, created_at, '{}', 2, expires_at FROM payments ORDER BY created_at LIMIT 20000;
    ANALYZE accounts, payments, side_rows, parked, outgoing_events";

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn reading_listing_and_sweeping_use_indexes_among_100_000_records() {
    let schema = Schema::applied().await;
    schema.sql(FILL).await;
    assert_eq!(schema.sql("SELECT count(*) FROM payments").await, ["100000"]);

    let whole_history = "'0', 'epoch', '', '9999-01-01', 'z', 51";
    let all_are_due = "'9999-01-01', 'epoch', '', 101";
    for (statement, arguments, index) in [
        (sql::SOME_ACCOUNTS, "'{0, 1}'", "accounts_"),
        (sql::SOME_RECORDS, "'{a, b}'", "payments_pkey"),
        (sql::SOME_SIDE_ROWS, "'{0, 1}', '{a, b}'", "side_rows_pkey"),
        (sql::ALL_SIDE_ROWS, "'', '', 51", "side_rows_pkey"),
        (sql::ALL_ACCOUNTS, "'', 51", "accounts_"),
        (sql::ALL_RECORDS, "'', 1001", "payments_pkey"),
        (sql::AMENDMENTS, whole_history, "payments_by_amended_account"),
        (sql::HISTORY_NEWEST_FIRST, whole_history, "payments_by_account"),
        (sql::HISTORY_OLDEST_FIRST, whole_history, "payments_by_account"),
        (sql::FIRST_RECORDS, "'{1, 2}', 20", "payments_by_account"),
        (sql::FIRST_CHILDREN, "'{a, b}', 20", "payments_by_parent"),
        (sql::CHILDREN, "md5('9'), 'epoch', '', 51", "payments_by_parent"),
        (sql::RECORDS_OF_PROVIDER_ID, "'pi_1', 'epoch', '', 51", "payments_by_provider_id"),
        (sql::RECORDS_OF_REFERENCE, "'7', 'epoch', '', 51", "payments_by_reference"),
        (sql::ACCOUNTS_BY_PREFIX, "'1', '', 51", "accounts_by_prefix"),
        (
            sql::HISTORY_BY_KIND,
            "'0', 'epoch', '', '9999-01-01', 'z', '{adjustment}', '{succeeded}', 201",
            "payments_by_kind",
        ),
        (sql::DUE_HOLDS, all_are_due, "payments_open_holds"),
        (sql::DUE_ACCOUNTS, all_are_due, "accounts_by_due"),
        (sql::DUE_PARKED, all_are_due, "parked_by_next_try"),
        (sql::SOME_EVENTS, "'{a, b}'", "outgoing_events_pkey"),
        (sql::SAVE_DISPATCHES, "'{a}', '{NULL}', '{NULL}', '{1}'", "outgoing_events_pkey"),
        (sql::ALL_EVENTS, "'9999-01-01', 'z', 51", "outgoing_events_by_time"),
        (sql::EVENTS_OF_ACCOUNT, "'0', '9999-01-01', 'z', 51", "outgoing_events_by_"),
        (sql::DUE_EVENTS, all_are_due, "outgoing_events_by_due"),
        (sql::DELETE_OLD_EVENTS, "'9999-01-01', 1000", "outgoing_events_by_time"),
    ] {
        let explain =
            format!("PREPARE it AS {statement}; EXPLAIN EXECUTE it({arguments}); DEALLOCATE it");
        let plan = schema.sql(&explain).await.join("\n");
        // A page that has to be sorted is read whole first.
        let is_a_page = statement.contains("LIMIT") && !statement.contains("LATERAL");
        let sorts_a_list = plan.contains("Sort") && is_a_page;
        let reads_all = plan.contains("Seq Scan") || sorts_a_list;
        assert!(plan.contains(index) && !reads_all, "{statement}\n{plan}");
    }

    // Of the busy account's 33,000 records, a total reads its period's, and at most its limit.
    for (from, limit, read) in [(99_700, 5_000, 101), (0, 500, 500)] {
        let arguments = format!(
            "'0', to_timestamp({from}), '', '9999-01-01', 'z', {limit}, true, true, true, '{{}}', '{{member}}', '{{epoch}}', '{{0}}'"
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
async fn a_page_of_history_is_not_sorted_before_its_table_is_analysed() {
    let schema = Schema::applied().await;
    schema.sql("ALTER TABLE payments SET (autovacuum_enabled = off)").await;
    schema
        .sql(&FILL.split("INSERT INTO side_rows").next().unwrap().replace("100000", "20000"))
        .await;

    for begin in [sql::BEGIN_PAGE, sql::BEGIN_SNAPSHOT] {
        for statement in [sql::HISTORY_NEWEST_FIRST, sql::HISTORY_OLDEST_FIRST] {
            let explain = format!(
                "{begin}; PREPARE it AS {statement};
                EXPLAIN EXECUTE it('0', 'epoch', '', '9999-01-01', 'z', 51); DEALLOCATE it; COMMIT"
            );
            let plan = schema.sql(&explain).await.join("\n");
            assert!(plan.contains("payments_by_account") && !plan.contains("Sort"), "{plan}");
        }
    }
}

/// The one session plans the commit's statements while the tables are empty, and keeps those plans.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_commit_that_was_planned_on_empty_tables_reads_few_rows_of_full_ones() {
    let schema = Schema::applied().await;
    let never_analysed = "ALTER TABLE accounts SET (autovacuum_enabled = off);
        ALTER TABLE payments SET (autovacuum_enabled = off);
        ANALYZE accounts, payments;
        CREATE TABLE rows_read (count bigint);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO rows_read SELECT sum(seq_tup_read + idx_tup_fetch)
            FROM pg_stat_xact_user_tables WHERE relid = ANY ('{accounts, payments}'::regclass[]);
            RETURN NULL;
        END $$;
        CREATE TRIGGER noted AFTER UPDATE ON payments FOR EACH STATEMENT EXECUTE FUNCTION note()";
    schema.sql(never_analysed).await;
    let app = app_at(&format!("{}&pool_size=1", schema.url));
    app.fund("alice", 100).await;
    let hold_and_capture = async |key: &str| {
        let hold = app.post("/api/holds", key, usd("alice", 1)).await.expect(201);
        let capture = format!("/api/holds/{}/capture", hold.id());
        app.post(&capture, &format!("capture {key}"), json!({})).await.expect(201);
    };
    hold_and_capture("while empty").await;
    let fill = FILL.split("INSERT INTO side_rows").next().unwrap().replace("100000", "5000");
    schema.sql(&fill).await;

    hold_and_capture("when full").await;

    let most: u32 = schema.sql("SELECT max(count) FROM rows_read").await[0].parse().unwrap();
    assert!((1..200).contains(&most), "{most}");
}
