//! Bringing a database to the schema in `schema.sql`, and checking that it has it.

use tokio_postgres::types::FromSqlOwned;

use super::errors::Failure;
use super::migrations::{LATEST, MIGRATIONS};
use super::pool::PostgresStore;
use super::sql;
use super::statement::Statement;
use super::transaction::Transaction;
use crate::store::StoreError;

const SCHEMA: &str = include_str!("../../../schema.sql");

/// No row if there is no ledger on the search path. Otherwise, whether it has had a migration.
const HAS_MIGRATIONS: &str = "
    SELECT to_regclass(relnamespace::regnamespace || '.payonce_migrations') IS NOT NULL
    FROM pg_class WHERE oid = to_regclass('payonce_schema')";
const VERSION: &str = "SELECT coalesce(max(version), 1) FROM payonce_schema";
const LAST_FINISHED: &str =
    "SELECT coalesce(max(number), 1) FROM payonce_migrations WHERE finished_at IS NOT NULL";

impl PostgresStore {
    /// Leaves a current schema alone: even a `CREATE` that finds nothing to do locks out payments.
    pub(crate) async fn apply_schema(&self) -> Result<(), StoreError> {
        match self.last_migration().await? {
            None => Transaction::whole(&self.pool, SCHEMA).await?,
            Some(last) => {
                for migration in MIGRATIONS.iter().filter(|migration| migration.number > last) {
                    self.migrate(migration).await?;
                }
            }
        }
        self.check_schema().await
    }

    pub(crate) async fn check_schema(&self) -> Result<(), StoreError> {
        Err(StoreError::Fatal(match self.last_migration().await? {
            Some(last) if last >= LATEST => return Ok(()),
            Some(last) => format!(
                "the database has schema version {last}, and this payonce needs {LATEST}; run \
                 `payonce init`"
            ),
            None => "the database lacks payonce's schema; check --store, or run `payonce init`"
                .to_owned(),
        }))
    }

    /// `None` if there is no ledger. Fails if a later payonce has begun to migrate it.
    async fn last_migration(&self) -> Result<Option<i32>, StoreError> {
        let Some(has_migrations) = self.value(HAS_MIGRATIONS).await? else { return Ok(None) };
        let version: Option<i32> = self.value(VERSION).await?;
        if let Some(version) = version.filter(|version| *version > LATEST) {
            return Err(StoreError::Fatal(format!(
                "the database has schema version {version}, and this payonce knows up to {LATEST}; \
                 upgrade payonce"
            )));
        }
        if has_migrations { self.value(LAST_FINISHED).await } else { Ok(Some(1)) }
    }

    /// The first column of the first row.
    async fn value<T: FromSqlOwned>(&self, query: &'static str) -> Result<Option<T>, StoreError> {
        let rows = self.run(sql::BEGIN_READ, Statement::new(query)).await?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose().map_err(Failure::from)?)
    }
}
