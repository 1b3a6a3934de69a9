//! The dynoxide engine. No other module names it.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use dynoxide::actions::put_item::PutItemRequest;
use dynoxide::actions::transact_write_items::TransactWriteItemsRequest;
use dynoxide::{Database, DynoxideError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::directory::{Directory, Tenancy};
use super::{Call, Lost, Reply, Wire};
use crate::store::dynamodb::{self, Tables};
use crate::store::{Limits, StoreError};

/// The engine runs one call at a time, so a second thread only has the next one ready.
const THREADS: usize = 2;

#[derive(Clone)]
pub(crate) struct Engine {
    database: Database,
    /// The same database, perhaps through a connection that does not wait for the disk. A claim
    /// that a crash loses only frees its key.
    for_claims: Database,
    /// Two connections that met in SQLite would sleep there, for a millisecond or more.
    turn: Arc<Mutex<()>>,
    threads: Arc<Semaphore>,
    /// Declared last, so that the database is closed before its lock or directory goes.
    tenancy: Arc<Tenancy>,
}

impl Engine {
    fn new(database: Database, tenancy: Tenancy) -> Self {
        Self {
            for_claims: database.clone(),
            database,
            turn: Arc::default(),
            threads: Arc::new(Semaphore::new(THREADS)),
            tenancy: Arc::new(tenancy),
        }
    }

    pub(crate) fn in_memory() -> Result<Self, StoreError> {
        let engine = Database::memory().map(|database| Self::new(database, Tenancy::Nothing));
        engine.map_err(|error| StoreError::Fatal(format!("cannot start the engine: {error}")))
    }

    pub(crate) fn exists_in(directory: &Path) -> bool {
        Directory(directory.into()).has_a_store()
    }

    /// Creates the directory and the file if they are missing.
    pub(crate) fn in_directory(directory: &Path) -> Result<Self, StoreError> {
        let directory = Directory(directory.into());
        let file = directory.file()?;
        let engine = Self::open(&directory, &file, directory.lock_to_write()?)?;
        // This is the engine's only way to `synchronous = NORMAL`. With it, a power cut can lose
        // what was written since the other connection's last commit, but damages nothing.
        let for_claims = Database::new(&file).and_then(|it| it.disable_bulk_loading().map(|()| it));
        Ok(Self { for_claims: for_claims.map_err(|error| directory.cannot_open(error))?, ..engine })
    }

    /// The same, but no other process may write to it meanwhile.
    pub(crate) fn for_a_copy(directory: &Path) -> Result<Self, StoreError> {
        let directory = Directory(directory.into());
        Self::open(&directory, &directory.file()?, directory.lock_to_copy()?)
    }

    /// For a store that exists, and may be read-only.
    pub(crate) fn for_reading(directory: &Path) -> Result<Self, StoreError> {
        let directory = Directory(directory.into());
        // Even to read, SQLite makes two files beside the database unless they are there.
        Self::open(&directory, &directory.file()?, Tenancy::Nothing).or_else(|_| {
            let (file, tenancy) = directory.without_writing()?;
            Self::open(&directory, &file, tenancy)
        })
    }

    fn open(directory: &Directory, file: &str, tenancy: Tenancy) -> Result<Self, StoreError> {
        let database = Database::new(file).map_err(|error| directory.cannot_open(error))?;
        Ok(Self::new(database, tenancy))
    }

    /// The store as it is now, in a temporary file. Blocks on SQLite, and holds up no other process.
    pub(crate) fn snapshot(&self) -> Result<Self, StoreError> {
        let (private, tenancy) = Directory::temporary()?;
        self.database.vacuum_into(&private.file()?).map_err(|error| {
            let place = private.0.display();
            StoreError::Fatal(format!("cannot write a snapshot to {place}: {error}; check TMPDIR"))
        })?;
        self.tenancy.check()?;
        Self::open(&private, &private.file()?, tenancy)
    }

    /// Serves DynamoDB's protocol, without authentication, until `stop` completes.
    pub(crate) async fn serve(
        self,
        listener: TcpListener,
        stop: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), StoreError> {
        dynoxide::server::serve_with_shutdown(listener, self.database, stop)
            .await
            .map_err(StoreError::Fatal)
    }

    /// Blocks on SQLite.
    pub(crate) fn answer(&self, call: &Call) -> Reply {
        let (db, body) = (&self.database, call.body.as_slice());
        let answer = match call.operation.as_str() {
            "BatchGetItem" => self.run(body, |request| db.batch_get_item(request)),
            "CreateTable" => self.run(body, |request| db.create_table(request)),
            "DeleteItem" => self.run(body, |request| db.delete_item(request)),
            "DescribeTable" => self.run(body, |request| db.describe_table(request)),
            "DescribeTimeToLive" => self.run(body, |request| db.describe_time_to_live(request)),
            "GetItem" => self.run(body, |request| db.get_item(request)),
            "PutItem" => self.run(body, |request: PutItemRequest| {
                let is_claim = Tables::is_idempotency(&request.table_name);
                if is_claim { &self.for_claims } else { db }.put_item(request)
            }),
            "Query" => self.run(body, |request| db.query(request)),
            "Scan" => self.run(body, |request| db.scan(request)),
            "TransactWriteItems" => self.run(body, |mut request: TransactWriteItemsRequest| {
                // No token is ever resent, and the engine walks all recent ones on each call.
                request.client_request_token = None;
                db.transact_write_items(request)
            }),
            "UpdateItem" => self.run(body, |request| db.update_item(request)),
            "UpdateTable" => self.run(body, |request| db.update_table(request)),
            "UpdateTimeToLive" => self.run(body, |request| db.update_time_to_live(request)),
            other => Err(DynoxideError::ValidationException(format!("{other} is not supported"))),
        };
        let changed = |error: StoreError| DynoxideError::ValidationException(error.to_string());
        match self.tenancy.check().map_err(changed).and(answer) {
            Ok(body) => Reply { status: 200, body },
            Err(error) => Reply { status: error.status_code(), body: error.to_json() },
        }
    }

    fn run<Request: DeserializeOwned, Response: Serialize>(
        &self,
        body: &[u8],
        action: impl FnOnce(Request) -> Result<Response, DynoxideError>,
    ) -> Result<String, DynoxideError> {
        let request = serde_json::from_slice(body)
            .map_err(|error| DynoxideError::ValidationException(error.to_string()))?;
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let response = action(request)?;
        drop(turn);
        serde_json::to_string(&response)
            .map_err(|error| DynoxideError::InternalServerError(error.to_string()))
    }
}

#[async_trait]
impl Wire for Engine {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        // A call that is dropped while it waits here never runs.
        let thread = Arc::clone(&self.threads).acquire_owned().await.map_err(|_| Lost)?;
        let engine = self.clone();
        // SQLite must not hold up the threads that run timeouts.
        let answer = tokio::task::spawn_blocking(move || {
            let _thread = thread;
            engine.answer(&call)
        });
        answer.await.map_err(|_| Lost)
    }

    /// Few enough that a call which queues behind all the others is still answered in time.
    fn limits(&self) -> Limits {
        Limits { requests: 32, spare_calls: 2, groups: 2, slow_group: None, ..dynamodb::LIMITS }
    }

    fn runs_ttl(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::store::dynamodb::TablePrefix;
    use crate::store::embedded::store_over;

    #[tokio::test]
    async fn only_a_claim_goes_through_the_connection_that_does_not_wait_for_the_disk() {
        let prefix: TablePrefix = "my-idempotency".parse().unwrap();
        // A call that reaches this empty database fails.
        let engine =
            Engine { for_claims: Database::memory().unwrap(), ..Engine::in_memory().unwrap() };
        store_over(Arc::new(engine.clone()), &prefix).create_tables().await.unwrap();
        let status = |operation: &str, body: serde_json::Value| {
            engine
                .answer(&Call { operation: operation.into(), body: body.to_string().into() })
                .status
        };
        let put = |table: &str| json!({"TableName": table, "Item": {"id": {"S": "a"}}});
        let Tables { accounts, payments, idempotency, parked, events, .. } = Tables::named(&prefix);

        assert_eq!(status("PutItem", put(&idempotency)), 400);
        for table in [accounts, payments, parked, events] {
            assert_eq!(status("PutItem", put(&table)), 200, "{table}");
        }
        let commit = json!({"TransactItems": [{"Put": put(&idempotency)}]});
        assert_eq!(status("TransactWriteItems", commit), 200);
    }
}
