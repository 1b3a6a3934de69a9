//! Applying `schema.sql`.

use futures_util::future::try_join_all;
use strum::VariantArray;

use crate::ledger::{Kind, Status};
use crate::store::postgres::migrations::LATEST;
use crate::testing::postgres::{Schema, store_at};

const SCHEMA: &str = include_str!("../../../schema.sql");

#[test]
fn the_schema_names_every_kind_and_status() {
    let words: Vec<_> = SCHEMA.split(|c: char| !c.is_ascii_lowercase() && c != '_').collect();
    let kinds = Kind::VARIANTS.iter().map(|kind| kind.into_str());
    for name in kinds.chain(Status::VARIANTS.iter().map(|status| status.into_str())) {
        assert!(words.contains(&name), "schema.sql does not admit `{name}`");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn applying_the_schema_several_times_at_once_and_again_later_loses_nothing() {
    let schema = Schema::empty().await;
    let stores: Vec<_> = (0..6).map(|_| store_at(&schema.url)).collect();
    try_join_all(stores.iter().map(|store| store.apply_schema())).await.unwrap();
    let app = schema.app();
    app.fund("alice", 1_000).await;

    stores[0].apply_schema().await.unwrap();
    schema.sql(SCHEMA).await;

    assert_eq!(schema.sql("SELECT version FROM payonce_schema").await, [LATEST.to_string()]);
    assert_eq!(app.balance("alice").await, 1_000);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn another_programs_table_is_never_taken_for_ours() {
    let schema = Schema::empty().await;
    schema.sql("CREATE TABLE accounts (email text)").await;

    let error = store_at(&schema.url).apply_schema().await.unwrap_err().to_string();

    assert!(error.contains("give payonce a database or a schema of its own"), "{error}");
    let tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()";
    assert_eq!(schema.sql(tables).await, ["accounts"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_file_refuses_a_newer_database() {
    for table in ["payonce_schema", "payonce_migrations"] {
        let schema = Schema::applied().await;
        schema.sql(&format!("INSERT INTO {table} VALUES ({})", LATEST + 1)).await;
        let error = schema.client.batch_execute(SCHEMA).await.unwrap_err();
        assert!(error.as_db_error().unwrap().message().contains("newer schema"), "{error:?}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn a_later_migration_stops_this_release() {
    let schema = Schema::applied().await;
    let (store, next) = (store_at(&schema.url), LATEST + 1);

    schema.sql(&format!("INSERT INTO payonce_schema VALUES ({next})")).await;
    for refused in [store.check_schema().await, store.apply_schema().await] {
        assert!(refused.unwrap_err().to_string().contains("upgrade payonce"));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_tables_are_found_anywhere_on_the_search_path() {
    let (ledger, first) = (Schema::applied().await, Schema::empty().await);
    let name = first.sql("SELECT current_schema()").await.remove(0);
    let url = ledger.url.replace("search_path%3D", &format!("search_path%3D{name},"));

    assert_eq!(store_at(&url).check_schema().await, Ok(()));
    assert!(store_at(&first.url).check_schema().await.is_err());
}

#[tokio::test]
#[ignore = "needs PostgreSQL: .ci/run postgres"]
async fn the_roles_that_supabase_serves_over_http_get_no_right_on_a_new_or_migrated_ledger() {
    let earlier = include_str!("../compatibility/format-1/postgres.sql");
    for before in ["", earlier] {
        let schema = Schema::empty().await;
        let defaults = "DO $$ BEGIN
            BEGIN CREATE ROLE anon; EXCEPTION WHEN duplicate_object THEN END;
            EXECUTE format('ALTER DEFAULT PRIVILEGES IN SCHEMA %I GRANT ALL ON TABLES TO anon', current_schema());
        END $$; CREATE TABLE another ()";
        schema.sql(&format!("{defaults}; {before}")).await;

        crate::testing::postgres::store_at(&schema.url).apply_schema().await.unwrap();

        let open = "SELECT DISTINCT table_name FROM information_schema.table_privileges
            WHERE grantee = 'anon' AND table_schema = current_schema()";
        assert_eq!(schema.sql(open).await, ["another"]);
    }
}
