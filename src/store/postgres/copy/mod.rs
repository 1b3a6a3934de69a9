//! The rows of a copy, and the snapshot that they are read from.

mod read;
mod sql;
mod write;

use super::pool::PostgresStore;
use super::rows;
use super::sql::BEGIN_READ;
use super::statement::Statement;
use crate::store::StoreError;
use crate::store::copy::{ReadRows, Receipt};

impl PostgresStore {
    pub(crate) async fn holds_unfinished_copy(&self) -> Result<bool, StoreError> {
        Ok(Receipt::is_unfinished(self.receipt().await?.as_ref()))
    }

    pub(crate) async fn has_a_ledger(&self) -> Result<bool, StoreError> {
        Ok(!self.run(BEGIN_READ, Statement::new(sql::HAS_A_LEDGER)).await?.is_empty())
    }

    /// Only an owner can put up a fence, and a move must know that before it retires anything.
    pub(crate) async fn check_ownership(&self) -> Result<(), StoreError> {
        if self.run(BEGIN_READ, Statement::new(sql::IS_OWNER)).await?.is_empty() {
            let cause = "this role does not own the tables; use the one that runs `payonce init`";
            return Err(StoreError::Fatal(cause.to_owned()));
        }
        Ok(())
    }

    /// The same for every URL that leads to this ledger.
    pub(crate) async fn identity(&self) -> Result<String, StoreError> {
        let found = self.run(BEGIN_READ, Statement::new(sql::IDENTITY)).await?;
        Ok(rows::first_value(&found)?.unwrap_or_default())
    }
}
