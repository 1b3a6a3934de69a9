//! Applying `schema.sql`, and checking that a database has it.

use super::{PostgresStore, Statement, Transaction, rows, sql};
use crate::store::StoreError;

const SCHEMA: &str = include_str!("../../../schema.sql");
/// The version that [`SCHEMA`] records.
const VERSION: i32 = 1;

impl PostgresStore {
    /// Leaves a current schema alone: even a `CREATE` that finds nothing to do locks out payments.
    pub(crate) async fn apply_schema(&self) -> Result<(), StoreError> {
        if self.schema_version().await?.is_none_or(|found| found < VERSION) {
            Transaction::whole(&self.pool, SCHEMA).await?;
        }
        self.check_schema().await
    }

    pub(crate) async fn check_schema(&self) -> Result<(), StoreError> {
        Err(StoreError::Fatal(match self.schema_version().await? {
            Some(VERSION) => return Ok(()),
            Some(found) if found > VERSION => format!(
                "the database has schema version {found}, and this payonce knows up to {VERSION}; \
                 upgrade payonce"
            ),
            _ => format!(
                "the database lacks payonce's schema (version {VERSION}); check --store, or run \
                 `payonce init`"
            ),
        }))
    }

    async fn schema_version(&self) -> Result<Option<i32>, StoreError> {
        if self.run(sql::BEGIN_READ, Statement::new(sql::HAS_SCHEMA)).await?.is_empty() {
            return Ok(None);
        }
        self.find(Statement::new(sql::SCHEMA_VERSION), rows::schema_version).await
    }
}
