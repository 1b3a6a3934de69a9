//! Migrating a ledger from the first schema.

use std::time::Duration;

use futures_util::future::try_join_all;

use crate::store::postgres::migrations::{LATEST, MIGRATIONS};
use crate::testing::postgres::{Schema, app_at, store_at};
use crate::tests::compatibility::fixture;

const SCHEMA: &str = include_str!("../../../schema.sql");

/// A line for everything in the current schema. The order of columns is left out, since a migration
/// can only add them at the end.
const CATALOG: &str = r"
    WITH relations AS (SELECT * FROM pg_class WHERE relnamespace = current_schema()::regnamespace)
    SELECT regexp_replace(replace(line, current_schema() || '.', ''), '\s+', ' ', 'g') FROM (
        SELECT concat_ws(' ', 'relation', relname, relkind, relpersistence, reloptions) FROM relations
        UNION ALL
        SELECT concat_ws(' ', 'column', relname, attname, format_type(atttypid, atttypmod),
            attcollation::regcollation, attnotnull, attgenerated, pg_get_expr(adbin, adrelid))
        FROM relations JOIN pg_attribute ON attrelid = relations.oid
            LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT concat_ws(' ', 'constraint', relname, conname, convalidated,
            pg_get_constraintdef(pg_constraint.oid, true))
        FROM relations JOIN pg_constraint ON conrelid = relations.oid
        UNION ALL
        SELECT concat_ws(' ', 'index', indisvalid, pg_get_indexdef(indexrelid))
        FROM relations JOIN pg_index ON indrelid = relations.oid
        UNION ALL
        SELECT concat_ws(' ', 'trigger', tgenabled, pg_get_triggerdef(pg_trigger.oid))
        FROM relations JOIN pg_trigger ON tgrelid = relations.oid WHERE NOT tgisinternal
        UNION ALL
        SELECT 'function ' || pg_get_functiondef(oid)
        FROM pg_proc WHERE pronamespace = current_schema()::regnamespace
        UNION ALL
        SELECT 'version ' || max(version) FROM payonce_schema
        UNION ALL
        SELECT concat_ws(' ', 'migration', number, finished_at IS NOT NULL) FROM payonce_migrations
    ) AS catalog (line) ORDER BY 1";

/// The writes of a deposit, as payonce 0.1 makes them.
const DEPOSIT: &str = "
    UPDATE accounts SET balance = balance + 1, posted = posted + 1 WHERE id = 'alice';
    INSERT INTO payments (id, key_space, idempotency_key, fingerprint, kind, first_status, status,
        account, amount, currency, scale, balance_change, held_change, created_by, request_id)
    VALUES (gen_random_uuid(), 'api:default', gen_random_uuid(), '', 'deposit', 'succeeded',
        'succeeded', 'alice', 1, 'USD', 2, 1, 0, '', '')";

async fn in_format_1() -> Schema {
    let schema = Schema::empty().await;
    schema.sql(&std::fs::read_to_string(fixture(1, "postgres.sql")).unwrap()).await;
    schema
}

fn steps() -> Vec<&'static str> {
    MIGRATIONS.iter().flat_map(|migration| migration.steps()).collect()
}

async fn assert_is_current(schema: &Schema) {
    let (found, wanted) = (schema.sql(CATALOG).await, Schema::applied().await.sql(CATALOG).await);
    let only_in = |one: &[String], other: &[String]| -> Vec<String> {
        one.iter().filter(|line| !other.contains(line)).cloned().collect()
    };
    assert_eq!(only_in(&found, &wanted), only_in(&wanted, &found), "migrated, and schema.sql");
}

/// Returns once a session of this test waits for a lock in this mode.
async fn await_request_for(schema: &Schema, mode: &str) {
    let waiting = format!(
        "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
         WHERE application_name = current_schema() AND mode = '{mode}' AND NOT granted"
    );
    let seen = async { while schema.sql(&waiting).await.is_empty() {} };
    tokio::time::timeout(Duration::from_secs(60), seen).await.expect(mode);
}

#[test]
fn every_file_is_listed_under_its_number_and_no_statement_is_outside_a_step() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/migrations")).unwrap();
    let mut files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    files.sort();
    assert_eq!(files.len(), MIGRATIONS.len());
    assert!(MIGRATIONS.iter().map(|migration| migration.number).eq(2..=LATEST));

    let code = |sql: &'static str| sql.lines().filter(|it| !it.is_empty() && !it.starts_with("--"));
    for (file, migration) in files.iter().zip(MIGRATIONS) {
        let name = file.file_name().unwrap().to_str().unwrap();
        assert!(name.starts_with(&format!("{:04}-", migration.number)), "{name}");
        assert_eq!(std::fs::read_to_string(file).unwrap(), migration.file);
        assert!(migration.steps().flat_map(code).eq(code(migration.file)), "{name}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn racing_inits_give_the_schema_of_a_new_database_and_rewrite_no_table() {
    let schema = in_format_1().await;
    let files = "SELECT pg_relation_filenode(unnest('{accounts, payments}'::regclass[]))";
    let before = schema.sql(files).await;
    let stores: Vec<_> = (0..3).map(|_| store_at(&format!("{}&pool_size=1", schema.url))).collect();

    try_join_all(stores.iter().map(|store| store.apply_schema())).await.unwrap();

    assert_is_current(&schema).await;
    assert_eq!(schema.sql(files).await, before);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn after_an_interruption_at_any_step_payments_go_on_and_init_finishes() {
    for done in 0..steps().len() {
        let schema = in_format_1().await;
        for step in &steps()[..done] {
            schema.sql(step).await;
        }
        schema.sql(DEPOSIT).await;

        let store = store_at(&schema.url);
        let refused = store.check_schema().await.unwrap_err().to_string();
        assert!(refused.contains("run `payonce init`"), "{refused}");
        let refused = Schema::at(&schema.url).await.client.batch_execute(SCHEMA).await.unwrap_err();
        assert!(refused.as_db_error().unwrap().message().contains("run `payonce init`"));

        store.apply_schema().await.unwrap();
        assert_is_current(&schema).await;
    }
}

/// An open write keeps the build waiting until its timeout cancels it.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn an_index_whose_build_was_cancelled_is_built_again() {
    let (schema, steps) = (in_format_1().await, steps());
    let builds = |step: &&str| step.starts_with("CREATE INDEX CONCURRENTLY");
    for step in steps.iter().copied().take_while(|step| !builds(step)) {
        schema.sql(step).await;
    }
    let (writer, builder) = (Schema::at(&schema.url).await, Schema::at(&schema.url).await);
    writer.sql(&format!("BEGIN; {DEPOSIT}")).await;
    builder.sql("SET lock_timeout = '10ms'").await;
    for step in steps.iter().copied().filter(builds) {
        builder.client.batch_execute(step).await.unwrap_err();
    }
    writer.sql("COMMIT").await;
    let catalog = schema.sql(CATALOG).await;
    assert_eq!(catalog.iter().filter(|line| line.starts_with("index f")).count(), 6);
    // By default psql goes on after an error, to the next step and to the next file.
    for step in steps.iter().rev().take_while(|step| !builds(step)) {
        let refused = Schema::at(&schema.url).await.client.batch_execute(step).await.unwrap_err();
        assert!(refused.as_db_error().unwrap().message().contains("did not finish"));
    }

    store_at(&schema.url).apply_schema().await.unwrap();

    assert_is_current(&schema).await;
}

/// A report has read `payments` and stays open. The migration queues behind it, and a deposit behind
/// the migration. The report ends only after the deposit, so the migration has to give way.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_migration_that_cannot_get_its_lock_lets_payments_pass() {
    let schema = in_format_1().await;
    let (store, report) = (store_at(&schema.url), Schema::at(&schema.url).await);
    report.sql("BEGIN; SELECT count(*) FROM payments").await;

    let (migrated, ()) = tokio::join!(store.apply_schema(), async {
        await_request_for(&schema, "AccessExclusiveLock").await;
        schema.sql(&format!("BEGIN; SET LOCAL lock_timeout = '4s'; {DEPOSIT}; COMMIT")).await;
        report.sql("COMMIT").await;
    });

    migrated.unwrap();
    assert_is_current(&schema).await;
}

/// Each transaction is stopped before its COMMIT, and asked what it has locked and read.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn no_step_reads_a_table_while_it_keeps_payments_out() {
    let schema = in_format_1().await;
    let keeps_out = "SELECT mode FROM pg_locks WHERE pid = pg_backend_pid()
        AND relation = ANY ('{accounts, payments}'::regclass[])
        AND mode !~ '^(AccessShare|RowShare|RowExclusive|ShareUpdateExclusive)Lock'";
    let scans = "SELECT relname FROM pg_stat_xact_user_tables
        WHERE relid = ANY ('{accounts, payments}'::regclass[]) AND seq_scan + idx_scan > 0";
    let mut seen = Vec::new();
    for step in steps() {
        // A new session, whose counts start at zero.
        let session = Schema::at(&schema.url).await;
        let Some(open) = step.trim_end().strip_suffix("COMMIT;") else {
            assert!(!step.contains("ALTER") && !step.contains("INDEX IF"), "{step}");
            session.sql(step).await;
            continue;
        };
        session.sql(open).await;
        let locks = !session.sql(keeps_out).await.is_empty();
        seen.push((locks, !session.sql(scans).await.is_empty()));
        session.sql("COMMIT").await;
    }
    assert!(seen.contains(&(true, false)) && seen.contains(&(false, true)), "{seen:?}");
    assert!(!seen.contains(&(true, true)), "{seen:?}");
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_ledger_later_on_the_search_path_is_migrated_where_it_is() {
    let (ledger, first) = (in_format_1().await, Schema::empty().await);
    let name = first.sql("SELECT current_schema()").await.remove(0);
    let url = ledger.url.replace("search_path%3D", &format!("search_path%3D{name},"));

    store_at(&url).apply_schema().await.unwrap();

    assert_is_current(&ledger).await;
}

/// Default privileges would hold for other tests too. A function that is replaced keeps its
/// rights, which has the same effect.
#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn any_role_may_call_the_functions_where_new_ones_are_private() {
    let private = "
        CREATE FUNCTION payonce_lock_accounts(text[], text) RETURNS text[] LANGUAGE sql
            AS 'SELECT NULL::text[]';
        CREATE FUNCTION payonce_wait_for_disk() RETURNS void LANGUAGE sql AS '';
        REVOKE EXECUTE ON FUNCTION payonce_lock_accounts, payonce_wait_for_disk FROM PUBLIC";
    let may_call = "
        SELECT DISTINCT has_function_privilege('public', oid, 'EXECUTE')::text FROM pg_proc
        WHERE pronamespace = current_schema()::regnamespace AND proname ~ 'commit|lock|disk'";
    for schema in [Schema::empty().await, in_format_1().await] {
        schema.sql(private).await;
        assert_eq!(schema.sql(may_call).await, ["false"]);

        store_at(&schema.url).apply_schema().await.unwrap();

        assert_eq!(schema.sql(may_call).await, ["true"]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_role_that_could_serve_still_can() {
    let schema = in_format_1().await;
    let role = schema.sql("SELECT current_schema()").await.remove(0);
    let rights = format!(
        "CREATE ROLE {role}; GRANT USAGE ON SCHEMA {role} TO {role};
         GRANT SELECT ON payonce_schema TO {role};
         GRANT SELECT, INSERT, UPDATE ON accounts, payments TO {role};
         GRANT SELECT, INSERT, UPDATE, DELETE ON idempotency, parked TO {role}"
    );
    schema.sql(&rights).await;

    store_at(&schema.url).apply_schema().await.unwrap();

    let as_role = schema.url.replace("options=", &format!("options=-crole%3D{role}%20"));
    assert_eq!(store_at(&as_role).check_schema().await, Ok(()));
    let app = app_at(&as_role);
    app.fund("newcomer", 5).await;
    app.expect_clean_audit().await;
}
