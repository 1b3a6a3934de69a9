//! Running the files in `migrations/` without holding up a server that is still running.
//!
//! A file can be repeated from the top wherever it stopped, so that is the only recovery: after a
//! crash, and after a step gave up a lock to let payments through.

use std::time::Duration;

use deadpool_postgres::{ClientWrapper, Object, Pool};
use tokio_postgres::types::FromSqlOwned;

use super::errors::Failure;
use super::pool::PostgresStore;
use super::statement::Statement;
use super::transaction::Transaction;
use super::{rows, sql};
use crate::store::StoreError;

/// In order. Number 1 is the first schema, which has no file.
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration {
        number: 2,
        file: include_str!("../../../migrations/0002-amendments-grants-and-splits.sql"),
    },
    Migration {
        number: 3,
        file: include_str!("../../../migrations/0003-versions-and-side-rows.sql"),
    },
];
/// The migration that `schema.sql` includes last, and that this payonce needs.
pub(crate) const LATEST: i32 = MIGRATIONS[MIGRATIONS.len() - 1].number;

const MAX_TRIES: u32 = 300;
/// Much longer than a step may keep payments waiting, so that they catch up between tries.
const PAUSE: Duration = Duration::from_secs(1);

/// No row if there is no ledger on the search path. Otherwise, whether it has had a migration.
const HAS_MIGRATIONS: &str = "
    SELECT to_regclass(relnamespace::regnamespace || '.payonce_migrations') IS NOT NULL
    FROM pg_class WHERE oid = to_regclass('payonce_schema')";
const VERSION: &str = "SELECT coalesce(max(version), 1) FROM payonce_schema";
const LAST_FINISHED: &str =
    "SELECT coalesce(max(number), 1) FROM payonce_migrations WHERE finished_at IS NOT NULL";

pub(crate) struct Migration {
    pub(crate) number: i32,
    pub(crate) file: &'static str,
}

impl Migration {
    /// Each is sent by itself, because PostgreSQL runs what it gets together as one transaction,
    /// and `CREATE INDEX CONCURRENTLY` cannot be in one.
    pub(crate) fn steps(&self) -> impl Iterator<Item = &'static str> {
        let headed = self.file.split("\n-- Step ").skip(1);
        headed.filter_map(|step| step.split_once('\n')).map(|(_heading, sql)| sql)
    }
}

impl PostgresStore {
    pub(super) async fn migrate(&self, migration: &Migration) -> Result<(), StoreError> {
        let number = migration.number;
        for tries in 0..MAX_TRIES {
            match self.try_migration(migration).await {
                Err(Failure::Contention) if tries == 0 => tracing::warn!(
                    "migration {number} is waiting for a long transaction, or for another \
                     `payonce init`"
                ),
                Err(Failure::Contention) => {}
                finished => return Ok(finished?),
            }
            tokio::time::sleep(PAUSE).await;
        }
        Err(StoreError::Fatal(format!(
            "migration {number} did not get its locks in {MAX_TRIES} tries; look in \
             pg_stat_activity for a long transaction, a backup or another `payonce init`, and run \
             `payonce init` again when it has ended"
        )))
    }

    async fn try_migration(&self, migration: &Migration) -> Result<(), Failure> {
        let turn = Turn::take(&self.pool).await?;
        // Another `init` may have had its turn, and gone on to migrations that this one cannot follow.
        if self.last_migration().await? < Some(migration.number) {
            for step in migration.steps() {
                Transaction::run_script(&self.pool, step).await?;
            }
        }
        turn.end().await
    }

    /// `None` if there is no ledger. Fails if a later payonce has begun to migrate it.
    pub(super) async fn last_migration(&self) -> Result<Option<i32>, StoreError> {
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

    async fn value<T: FromSqlOwned>(&self, query: &'static str) -> Result<Option<T>, StoreError> {
        rows::first_value(&self.run(sql::BEGIN_READ, Statement::new(query)).await?)
    }
}

/// The right to migrate. Without it, two index builds could deadlock and undo each other's work.
///
/// It is a lock in an open transaction on a connection of its own. A session's lock would stay
/// behind in a pooler, whereas this one ends with the connection when it is dropped.
struct Turn(ClientWrapper);

impl Turn {
    /// It never waits for the lock: a waiting statement holds a snapshot, and an index build waits
    /// for every snapshot. An idle transaction in READ COMMITTED holds none.
    const TAKE: &str = "
        BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL idle_in_transaction_session_timeout = 0;
        DO $$ BEGIN
            IF current_setting('transaction_timeout', true) IS NOT NULL THEN
                SET LOCAL transaction_timeout = 0;
            END IF;
            IF NOT pg_try_advisory_xact_lock(
                hashtext('payonce migration'), 'payonce_schema'::regclass::oid::integer)
            THEN
                RAISE lock_not_available;
            END IF;
        END $$";

    async fn take(pool: &Pool) -> Result<Self, Failure> {
        // Out of the pool, which may have room for only one.
        let connection = Object::take(pool.get().await.map_err(StoreError::from)?);
        connection.batch_execute(Self::TAKE).await?;
        Ok(Self(connection))
    }

    async fn end(self) -> Result<(), Failure> {
        Ok(self.0.batch_execute("ROLLBACK").await?)
    }
}
