//! Opening the two ends of a copy or a move.

use std::path::Path;
use std::sync::Arc;

use super::{App, InvalidStore, StoreChoice, refuse_if_unfinished, service_of};
use crate::clock::{Clock, SystemClock, Timestamp};
use crate::idempotency::Budget;
use crate::jobs::copy::{CopyError, OnSide, Source};
use crate::service::WritableRows;
use crate::store::copy::{ReadRows, Receipt, Snapshot, WriteRows};
use crate::store::dynamodb::{DynamoStore, TablePrefix};
use crate::store::embedded::{Engine, store_over};
#[cfg(feature = "postgres")]
use crate::store::postgres::PostgresStore;
use crate::store::{Store, StoreError};

impl App {
    /// `store` is a value of `--to`.
    pub(crate) fn destination(store: &str, prefix: TablePrefix) -> Result<Self, String> {
        let store = store.parse().map_err(|InvalidStore(cause)| format!("--to {cause}"))?;
        Ok(Self::new(store, prefix))
    }

    /// Takes the snapshot, where the store has them. It writes nothing to the store.
    pub(crate) async fn open_source(&self) -> Result<Source, StoreError> {
        let now = SystemClock.now();
        match &self.store {
            StoreChoice::DynamoDb => {
                let store = checked(self.dynamodb().await).await?;
                Ok(source(self.dynamodb_identity(), store, None, now))
            }
            StoreChoice::Embedded(directory) => {
                self.require_store_in(directory)?;
                let engine = Engine::for_reading(directory)?;
                let store = checked(store_over(Arc::new(engine.clone()), &self.prefix)).await?;
                let snapshot = store_over(Arc::new(engine.snapshot()?), &self.prefix);
                Ok(source(embedded_identity(directory), store, Some(Arc::new(snapshot)), now))
            }
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                let store = PostgresStore::new(address)?;
                Budget::job_step().limit(store.check_schema()).await?;
                let identity = Budget::job_step().limit(store.identity()).await?;
                let snapshot = Budget::job_step().limit(store.snapshot()).await?;
                Ok(source(identity, store, Some(snapshot), now))
            }
        }
    }

    /// Tells this ledger from others, and holds no secret.
    pub(crate) async fn identity(&self) -> Result<String, StoreError> {
        match &self.store {
            StoreChoice::DynamoDb => Ok(self.dynamodb_identity()),
            StoreChoice::Embedded(directory) => Ok(embedded_identity(directory)),
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                Budget::job_step().limit(PostgresStore::new(address)?.identity()).await
            }
        }
    }

    /// For changing its state, while other processes may have it open.
    pub(crate) async fn open_for_a_move(&self) -> Result<WritableRows, StoreError> {
        let ledger = match &self.store {
            StoreChoice::DynamoDb => destination(checked(self.dynamodb().await).await?),
            StoreChoice::Embedded(directory) => {
                self.require_store_in(directory)?;
                let engine = Engine::in_directory(directory)?.keeping_fence(&self.prefix)?;
                destination(checked(store_over(Arc::new(engine), &self.prefix)).await?)
            }
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                let store = PostgresStore::new(address)?;
                Budget::job_step().limit(store.check_schema()).await?;
                Budget::job_step().limit(store.check_ownership()).await?;
                destination(store)
            }
        };
        refuse_if_unfinished(Receipt::is_unfinished(ledger.rows.receipt().await?.as_ref()))?;
        Ok(ledger)
    }

    /// Creates it if it is given the identity of a source to fill it from. It may hold an unfinished copy.
    pub(crate) async fn open_destination(
        &self,
        source: Option<&str>,
    ) -> Result<WritableRows, CopyError> {
        let refuse_the_source = |identity: String| match source {
            Some(source) if source == identity => Err(CopyError::SameLedger),
            _ => Ok(()),
        };
        let store = match &self.store {
            StoreChoice::DynamoDb => {
                refuse_the_source(self.dynamodb_identity())?;
                self.dynamodb().await
            }
            StoreChoice::Embedded(directory) => {
                refuse_the_source(embedded_identity(directory))?;
                if source.is_none() {
                    self.require_store_in(directory).at_destination()?;
                }
                let engine =
                    Engine::for_a_copy(directory).and_then(|it| it.keeping_fence(&self.prefix));
                let engine = engine.at_destination()?;
                store_over(Arc::new(engine), &self.prefix)
            }
            #[cfg(feature = "postgres")]
            StoreChoice::Postgres(address) => {
                let store = PostgresStore::new(address).at_destination()?;
                // A ledger that exists is never migrated: it may be live, and about to be refused.
                let has_a_ledger = Budget::job_step().limit(store.has_a_ledger()).await;
                if !has_a_ledger.at_destination()? && source.is_some() {
                    store.apply_schema().await.at_destination()?;
                }
                Budget::job_step().limit(store.check_schema()).await.at_destination()?;
                let identity = Budget::job_step().limit(store.identity()).await;
                refuse_the_source(identity.at_destination()?)?;
                return Ok(destination(store));
            }
        };
        if source.is_some() {
            store.create_tables().await.at_destination()?;
        }
        Ok(destination(store))
    }

    /// One process has one account and one region, so only the prefix can differ.
    fn dynamodb_identity(&self) -> String {
        format!("dynamodb:{}", self.prefix)
    }
}

/// The same for every path to one directory. A directory that does not exist yet cannot be the
/// source, so its path is kept as it was given.
fn embedded_identity(directory: &Path) -> String {
    let directory = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    format!("embedded:{}", directory.display())
}

async fn checked(store: DynamoStore) -> Result<DynamoStore, StoreError> {
    Budget::job_step().limit(store.check_tables()).await.map(|()| store)
}

fn source(
    identity: String,
    store: impl Store + ReadRows + 'static,
    snapshot: Option<Snapshot>,
    opened_at: Timestamp,
) -> Source {
    let store = Arc::new(store);
    let service = service_of(store.clone());
    Source {
        identity,
        live: service.rows(store),
        snapshot: snapshot.map(|it| service.rows(it)),
        opened_at,
    }
}

fn destination(store: impl Store + WriteRows + 'static) -> WritableRows {
    let store = Arc::new(store);
    service_of(store.clone()).writable_rows(store)
}
