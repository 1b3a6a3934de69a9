//! The dynoxide engine, which nothing outside the embedded store names.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use dynoxide::actions::create_table::CreateTableRequest;
use dynoxide::actions::transact_write_items::TransactWriteItemsRequest;
use dynoxide::{Database, DynoxideError};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::Semaphore;

use super::creation::{undo_if_cut_short, while_creating};
use super::directory::{Directory, Tenancy};
use super::files::Files;
use super::{Call, Lost, Reply, Wire};
use crate::store::dynamodb::{self, FENCED, FILE_FAULT, LocalFiles, TablePrefix};
use crate::store::{Limits, StoreError};

/// The engine runs one call at a time, so a second thread only has the next one ready.
const THREADS: usize = 2;
const WRITES: [&str; 5] =
    ["BatchWriteItem", "DeleteItem", "PutItem", "TransactWriteItems", "UpdateItem"];

#[derive(Clone)]
pub(crate) struct Engine {
    database: Database,
    /// The check of the fence and the write that follows it are one turn.
    turn: Arc<Mutex<()>>,
    threads: Arc<Semaphore>,
    /// `None` in memory.
    directory: Option<Directory>,
    files: Option<Arc<Files>>,
    /// Declared last, so that the database is closed before its lock or directory goes.
    tenancy: Arc<Tenancy>,
}

impl Engine {
    fn new(database: Database, tenancy: Tenancy) -> Self {
        Self {
            database,
            turn: Arc::default(),
            threads: Arc::new(Semaphore::new(THREADS)),
            directory: None,
            files: None,
            tenancy: Arc::new(tenancy),
        }
    }

    pub(crate) fn in_memory() -> Result<Self, StoreError> {
        let engine = Database::memory().map(|database| Self::new(database, Tenancy::Nothing));
        engine.map_err(|error| StoreError::Fatal(format!("cannot start the engine: {error}")))
    }

    /// For whoever may create the store, so that none of them takes a half-made one for damaged.
    pub(crate) fn turn_to_create(directory: &Path) -> Result<std::fs::File, StoreError> {
        Directory(directory.into()).turn_to_create()
    }

    /// Fails if there is a file that has lost its contents.
    pub(crate) fn exists_in(directory: &Path) -> Result<bool, StoreError> {
        let directory = Directory(directory.into());
        directory.refuse_if_emptied().map(|()| directory.has_a_store())
    }

    /// Stops its writes once a move has retired the ledger that has this prefix.
    pub(crate) fn behind_fence(self, prefix: &TablePrefix) -> Result<Self, StoreError> {
        self.with_files(prefix, Files::behind_fence)
    }

    /// For whoever puts the fence up or takes it down, and so is not stopped by it.
    pub(crate) fn keeping_fence(self, prefix: &TablePrefix) -> Result<Self, StoreError> {
        self.with_files(prefix, Files::keeping_fence)
    }

    fn with_files(
        self,
        prefix: &TablePrefix,
        open: fn(&Directory, &TablePrefix) -> Result<Files, StoreError>,
    ) -> Result<Self, StoreError> {
        let files = self.directory.as_ref().map(|it| open(it, prefix)).transpose()?;
        Ok(Self { files: files.map(Arc::new), ..self })
    }

    /// Creates the directory and the file if they are missing.
    pub(crate) fn in_directory(directory: &Path) -> Result<Self, StoreError> {
        let directory = Directory(directory.into());
        Self::open(&directory, &directory.file()?, directory.lock_to_write()?)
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
        let database = Database::new(file).map_err(|error| match error.to_string() {
            // The engine takes any file that it cannot read for an encrypted one.
            cause if cause.contains("encrypt") => directory.damaged("is no database"),
            cause => StoreError::Fatal(directory.fault(cause)),
        })?;
        if matches!(tenancy, Tenancy::Lock(_) | Tenancy::Nothing) {
            undo_if_cut_short(directory, &database)?;
        }
        Ok(Self { directory: Some(directory.clone()), ..Self::new(database, tenancy) })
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

    /// Blocks on SQLite.
    pub(crate) fn answer(&self, call: &Call) -> Reply {
        let db = &self.database;
        let answer = match call.operation.as_str() {
            "BatchGetItem" => self.run(call, |request| db.batch_get_item(request)),
            "BatchWriteItem" => self.run(call, |request| db.batch_write_item(request)),
            "CreateTable" => self.run(call, |request| self.create_table(request)),
            "DeleteItem" => self.run(call, |request| db.delete_item(request)),
            "DeleteTable" => self.run(call, |request| db.delete_table(request)),
            "DescribeTable" => self.run(call, |request| db.describe_table(request)),
            "DescribeTimeToLive" => self.run(call, |request| db.describe_time_to_live(request)),
            "GetItem" => self.run(call, |request| db.get_item(request)),
            "ListTables" => self.run(call, |request| db.list_tables(request)),
            "PutItem" => self.run(call, |request| db.put_item(request)),
            "Query" => self.run(call, |request| db.query(request)),
            "Scan" => self.run(call, |request| db.scan(request)),
            "TransactGetItems" => self.run(call, |request| db.transact_get_items(request)),
            "TransactWriteItems" => self.run(call, |mut request: TransactWriteItemsRequest| {
                // No token is ever resent, and the engine walks all recent ones on each call.
                request.client_request_token = None;
                db.transact_write_items(request)
            }),
            "UpdateItem" => self.run(call, |request| db.update_item(request)),
            "UpdateTable" => self.run(call, |request| db.update_table(request)),
            "UpdateTimeToLive" => self.run(call, |request| db.update_time_to_live(request)),
            other => Err(self
                .refusal(DynoxideError::ValidationException(format!("{other} is not supported")))),
        };
        match self.tenancy.check().map_err(|error| fault(400, FILE_FAULT, error)).and(answer) {
            Ok(body) => Reply { status: 200, body },
            Err(refusal) => refusal,
        }
    }

    fn create_table(&self, request: CreateTableRequest) -> Result<impl Serialize, DynoxideError> {
        let table = request.table_name.clone();
        let create = || self.database.create_table(request);
        let Some(directory) = &self.directory else { return create() };
        while_creating(directory, &table, create)
            .map_err(|error| DynoxideError::InternalServerError(error.to_string()))?
    }

    fn run<Request: DeserializeOwned, Response: Serialize>(
        &self,
        call: &Call,
        action: impl FnOnce(Request) -> Result<Response, DynoxideError>,
    ) -> Result<String, Reply> {
        let request = serde_json::from_slice(&call.body)
            .map_err(|error| self.refusal(DynoxideError::ValidationException(error.to_string())))?;
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let response = match self.files.as_ref().filter(|_| WRITES.contains(&&*call.operation)) {
            Some(files) => self.write(files, || action(request))?,
            None => action(request).map_err(|error| self.refusal(error))?,
        };
        drop(turn);
        serde_json::to_string(&response).map_err(|error| fault(500, FILE_FAULT, error))
    }

    fn write<T>(
        &self,
        files: &Files,
        action: impl FnOnce() -> Result<T, DynoxideError>,
    ) -> Result<T, Reply> {
        let written = files.unless_fenced(action).map_err(|error| fault(500, FILE_FAULT, error))?;
        let written = written.ok_or_else(|| fault(400, FENCED, "the ledger has been retired"))?;
        if written.is_ok() {
            files.note_failure(None);
        } else if let Some(cause) = written.as_ref().err().and_then(|it| self.lasting_fault(it)) {
            files.note_failure(Some(cause));
        }
        written.map_err(|error| self.refusal(error))
    }

    /// A damaged file or a full disk. Only a file that another process has locked is worth a retry.
    fn lasting_fault(&self, error: &DynoxideError) -> Option<String> {
        let (directory, cause) = (self.directory.as_ref()?, error.to_string());
        let cause = cause.trim_start_matches("Internal error: ");
        (error.status_code() == 500 && !cause.contains("locked")).then(|| directory.fault(cause))
    }

    /// Names the file, where DynamoDB's own error would only be retried and blamed on AWS.
    fn refusal(&self, error: DynoxideError) -> Reply {
        match (self.lasting_fault(&error), &self.directory) {
            (Some(cause), _) => fault(400, FILE_FAULT, cause),
            (None, Some(directory)) if error.status_code() == 500 => {
                fault(500, FILE_FAULT, directory.fault(error))
            }
            _ => Reply { status: error.status_code(), body: error.to_json() },
        }
    }
}

fn fault(status: u16, code: &str, message: impl ToString) -> Reply {
    Reply { status, body: json!({"__type": code, "message": message.to_string()}).to_string() }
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
        Limits {
            requests: 128,
            spare_calls: 2,
            groups: 2,
            slow_group: None,
            lists_lag: false,
            ..dynamodb::LIMITS
        }
    }

    /// A claim would cost more than its payment, and a server knows its own requests.
    fn keeps_claims(&self) -> bool {
        false
    }

    fn files(&self) -> Option<Arc<dyn LocalFiles>> {
        Some(Arc::new(self.files.clone()?))
    }
}
