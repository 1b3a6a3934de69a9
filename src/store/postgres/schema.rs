//! Bringing a database to the schema in `schema.sql`, and checking that it has it.

use super::migrations::{LATEST, MIGRATIONS};
use super::pool::PostgresStore;
use super::transaction::Transaction;
use crate::store::StoreError;

const SCHEMA: &str = include_str!("../../../schema.sql");

impl PostgresStore {
    /// Leaves a current schema alone: even a `CREATE` that finds nothing to do locks out payments.
    pub(crate) async fn apply_schema(&self) -> Result<(), StoreError> {
        match self.last_migration().await? {
            None => Transaction::run_script(&self.pool, SCHEMA).await?,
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

    pub(crate) async fn needs_migrating(&self) -> Result<bool, StoreError> {
        Ok(self.last_migration().await?.is_some_and(|last| last < LATEST))
    }
}
