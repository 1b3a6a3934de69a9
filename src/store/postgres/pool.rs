//! The store is a pool of connections. The other files give it its traits.

use std::time::Duration;

use deadpool_postgres::{Manager, Pool, QueueMode, Runtime};
use tokio::sync::Semaphore;
use tokio_postgres::Row;

use super::address::Address;
use super::statement::Statement;
use super::transaction::Transaction;
use crate::store::StoreError;

/// Under a store call's limit, so that a full pool reads as busy and not as an unknown outcome.
const WAIT_FOR_CONNECTION: Duration = Duration::from_millis(500);
/// Long enough for a hosted database to wake.
const TIME_TO_CONNECT: Duration = Duration::from_secs(8);

pub(crate) struct PostgresStore {
    pub(super) pool: Pool,
    /// Commits that may wait for a lock. However many accounts are locked, half the pool stays free.
    pub(super) lock_waits: Semaphore,
}

impl PostgresStore {
    /// Connects only when first used.
    pub(crate) fn new(address: &Address) -> Result<Self, StoreError> {
        let pool = Pool::builder(Manager::new(address.config.clone(), address.tls.connector()?))
            .max_size(address.pool_size())
            // The connection that was used last has warm caches, on both ends.
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(WAIT_FOR_CONNECTION))
            .create_timeout(Some(TIME_TO_CONNECT))
            .build()
            .map_err(|error| StoreError::Fatal(format!("cannot make a pool: {error}")))?;
        let lock_waits = Semaphore::new(address.pool_size().div_ceil(2));
        Ok(Self { pool, lock_waits })
    }

    /// Runs one statement as a transaction of its own, in one round trip.
    pub(super) async fn run(
        &self,
        begin: &'static str,
        statement: Statement,
    ) -> Result<Vec<Row>, StoreError> {
        let transaction = Transaction::begin(&self.pool, begin).await?;
        Ok(transaction.commit(vec![statement]).await?.pop().unwrap_or_default())
    }
}
