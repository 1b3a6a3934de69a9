//! A store as one end of a copy.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::clock::Timestamp;
use crate::jobs::copy::{CopyError, CopyReport, Likeness, Source, Stage, Watcher, copy, promote};
use crate::ledger::{Account, Record, SideKey, SideRow};
use crate::service::WritableRows;
use crate::store::copy::Fence;
use crate::store::copy::{CopyStep, ReadRows, Receipt, Row, Snapshot, Table, WriteRows};
use crate::store::dynamodb::{DynamoStore, TablePrefix};
use crate::store::embedded::{Engine, store_over};
#[cfg(feature = "postgres")]
use crate::store::postgres::PostgresStore;
use crate::store::{Outgoing, Page, Parked, StateRow, Store, StoreError};
use crate::testing::dynamodb::{fresh_dynamodb, fresh_engine};
use crate::testing::{Tap, TestApp};

pub(in crate::tests) struct End {
    pub(in crate::tests) app: TestApp,
    pub(super) rows: Arc<dyn WriteRows>,
    kind: Kind,
    identity: String,
}

enum Kind {
    DynamoDb(Arc<DynamoStore>),
    Embedded(Engine),
    #[cfg(feature = "postgres")]
    Postgres(Arc<PostgresStore>),
}

/// A ledger as the product's own lists show it, and so without any of the copy's code.
#[derive(Debug, PartialEq)]
pub(super) struct Contents {
    pub(super) accounts: Vec<Account>,
    pub(super) records: Vec<Record>,
    pub(super) side_rows: Vec<(SideKey, Value)>,
    pub(super) parked: Vec<Parked>,
    pub(super) events: Vec<Outgoing>,
    /// The sweep's four queues, in order.
    pub(super) due: [Vec<String>; 4],
}

pub(super) struct Unwatched;

impl Watcher for Unwatched {
    fn begin(&self, _: Stage, _: Option<u64>) {}
    fn advance(&self, _: usize) {}
}

impl End {
    fn new(store: Arc<impl Store + WriteRows + 'static>, kind: Kind) -> Self {
        let identity = uuid::Uuid::new_v4().to_string();
        Self { app: TestApp::on(store.clone()), rows: store, kind, identity }
    }

    pub(in crate::tests) async fn embedded() -> Self {
        Self::on_engine(fresh_engine().await)
    }

    pub(super) fn on_engine(engine: Engine) -> Self {
        let store = store_over(Arc::new(engine.clone()), &TablePrefix::default());
        Self::new(Arc::new(store), Kind::Embedded(engine))
    }

    /// It has no snapshots.
    pub(in crate::tests) async fn dynamodb() -> Self {
        let store = Arc::new(fresh_dynamodb().await);
        Self::new(store.clone(), Kind::DynamoDb(store))
    }

    pub(in crate::tests) fn on_tap(tap: &Arc<Tap>) -> Self {
        let store = Arc::new(store_over(tap.clone(), &TablePrefix::default()));
        Self::new(store.clone(), Kind::DynamoDb(store))
    }

    #[cfg(feature = "postgres")]
    pub(in crate::tests) async fn postgres() -> Self {
        Self::in_schema(&crate::testing::postgres::Schema::applied().await)
    }

    #[cfg(feature = "postgres")]
    pub(in crate::tests) fn in_schema(schema: &crate::testing::postgres::Schema) -> Self {
        let store = Arc::new(crate::testing::postgres::store_at(&schema.url));
        Self::new(store.clone(), Kind::Postgres(store))
    }

    /// An engine that stands in for DynamoDB.
    pub(super) fn without_snapshots(self) -> Self {
        let Kind::Embedded(engine) = self.kind else { return self };
        let store = store_over(Arc::new(engine), &TablePrefix::default());
        Self { kind: Kind::DynamoDb(Arc::new(store)), ..self }
    }

    /// The same ledger as `earlier`, at a later time.
    pub(super) fn succeeding(self, earlier: &Self) -> Self {
        Self { identity: earlier.identity.clone(), ..self }
    }

    /// Takes its snapshot now.
    pub(super) async fn source(&self) -> Source {
        let snapshot: Option<Snapshot> = match &self.kind {
            Kind::DynamoDb(_) => None,
            Kind::Embedded(engine) => {
                let snapshot = Arc::new(engine.snapshot().unwrap());
                Some(Arc::new(store_over(snapshot, &TablePrefix::default())))
            }
            #[cfg(feature = "postgres")]
            Kind::Postgres(store) => Some(store.snapshot().await.unwrap()),
        };
        let service = &self.app.service;
        let (live, snapshot) =
            (service.rows(self.rows.clone()), snapshot.map(|it| service.rows(it)));
        Source { identity: self.identity.clone(), live, snapshot, opened_at: service.clock().now() }
    }

    pub(super) async fn try_copy_to(&self, to: &Self) -> Result<CopyReport, CopyError> {
        self.copy_watched(to, to.rows.clone(), &Unwatched).await
    }

    pub(super) async fn copy_watched(
        &self,
        to: &Self,
        rows: Arc<dyn WriteRows>,
        watcher: &dyn Watcher,
    ) -> Result<CopyReport, CopyError> {
        let report =
            copy(self.source().await, &to.app.service.writable_rows(rows), watcher).await?;
        // These tests go on to use the copy.
        if !to.is_locked().await {
            promote(&to.writable()).await.unwrap();
        }
        Ok(report)
    }

    pub(super) fn writable(&self) -> WritableRows {
        self.app.service.writable_rows(self.rows.clone())
    }

    /// Runs `meddle` just before the copy's step with this number, counted from 0. Step 0 locks the
    /// destination. An error from `meddle` is the step's own.
    pub(super) async fn copy_meddling(
        &self,
        to: &Self,
        step: usize,
        meddle: impl Fn() -> BoxFuture<'static, Result<(), StoreError>> + Send + Sync + 'static,
    ) -> Result<CopyReport, CopyError> {
        let (rows, meddle) = (to.rows.clone(), Box::new(meddle));
        let meddler = Meddler { rows, step, steps: AtomicUsize::new(0), meddle };
        self.copy_watched(to, Arc::new(meddler), &Unwatched).await
    }

    /// Expects the two to be equal afterwards, by the copy's word and in fact.
    pub(in crate::tests) async fn copy_to(&self, to: &Self) -> CopyReport {
        let report = self.try_copy_to(to).await.unwrap();
        assert_eq!(report.result, Likeness::Equal);
        assert!(report.audit.as_ref().unwrap().is_clean(), "{report:?}");
        assert_eq!(to.contents().await, self.contents().await);
        assert!(!to.is_locked().await);
        report
    }

    /// As a starting server asks it.
    pub(super) async fn is_locked(&self) -> bool {
        let is_locked = match &self.kind {
            Kind::DynamoDb(store) => store.holds_unfinished_copy().await,
            Kind::Embedded(engine) => {
                let store = store_over(Arc::new(engine.clone()), &TablePrefix::default());
                store.holds_unfinished_copy().await
            }
            #[cfg(feature = "postgres")]
            Kind::Postgres(store) => store.holds_unfinished_copy().await,
        };
        is_locked.unwrap()
    }

    pub(super) async fn contents(&self) -> Contents {
        const ALL: usize = 100_000;
        fn names<Id: ToString, Cursor>(page: Result<Page<Id, Cursor>, StoreError>) -> Vec<String> {
            page.unwrap().items.iter().map(Id::to_string).collect()
        }
        let (service, store) = (&self.app.service, &self.app.protocol.store);
        let mut accounts = service.accounts().collect().await.unwrap();
        accounts.iter_mut().for_each(|account| account.version = 0);
        accounts.sort_by_key(|account| account.id.clone());
        let mut records = service.records_and_amendments().collect().await.unwrap();
        records.sort_by_key(|record| record.entry.id);
        let side_rows = service.side_rows().collect().await.unwrap().into_iter();
        let mut side_rows = Vec::from_iter(side_rows.map(|row| (row.key, row.body)));
        side_rows.retain(|(key, _)| *key != StateRow::key());
        side_rows.sort_by_key(|(key, _)| key.clone());
        let mut parked = service.parked_events().collect().await.unwrap();
        parked.sort_by_key(|parked| parked.id);
        let due = [
            names(store.due_holds(Timestamp::MAX, None, ALL).await),
            names(store.due_accounts(Timestamp::MAX, None, ALL).await),
            names(store.due_parked(Timestamp::MAX, None, ALL).await),
            names(store.due_events(Timestamp::MAX, None, ALL).await),
        ];
        let events = store.events(None, None, ALL).await.unwrap().items;
        Contents { accounts, records, side_rows, parked, events, due }
    }
}

struct Meddler {
    rows: Arc<dyn WriteRows>,
    step: usize,
    steps: AtomicUsize,
    meddle: Box<dyn Fn() -> BoxFuture<'static, Result<(), StoreError>> + Send + Sync>,
}

#[async_trait]
impl ReadRows for Meddler {
    async fn rows(
        &self,
        table: Table,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Page<Row, String>, StoreError> {
        self.rows.rows(table, after, limit).await
    }

    async fn rows_with_ids(&self, table: Table, ids: &[&str]) -> Result<Vec<Row>, StoreError> {
        self.rows.rows_with_ids(table, ids).await
    }

    async fn receipt(&self) -> Result<Option<Receipt>, StoreError> {
        self.rows.receipt().await
    }
}

#[async_trait]
impl WriteRows for Meddler {
    /// So that there is a step between any two rows.
    fn writes_per_step(&self) -> usize {
        1
    }

    async fn write_rows(&self, step: CopyStep<'_>) -> Result<bool, StoreError> {
        if self.steps.fetch_add(1, Ordering::Relaxed) == self.step {
            (self.meddle)().await?;
        }
        self.rows.write_rows(step).await
    }

    async fn put_state(&self, row: &SideRow) -> Result<(), StoreError> {
        self.rows.put_state(row).await
    }

    fn fences_at_once(&self) -> bool {
        self.rows.fences_at_once()
    }

    async fn fence(&self, fence: Fence, after: Option<&str>) -> Result<Option<String>, StoreError> {
        self.rows.fence(fence, after).await
    }
}
