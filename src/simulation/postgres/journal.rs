//! Reading what PostgreSQL has committed into the history.
//!
//! Commits are entered in the order in which this reader sees them, and those that it sees at once
//! in the order of their last writes. Of two that needed the same lock, the first comes first either
//! way. The order of any others makes no difference to the model.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, NoTls, Row};

use crate::simulation::history::{Delivery, Event, Record, Write, allowances_in, in_commit_order};
use crate::simulation::world::{Table, World};

/// Far longer than a crashed database takes to come back.
const PATIENCE: Duration = Duration::from_secs(60);

/// A commit's changes are deleted only once they have been entered, in case the reply is lost.
const NEW_COMMITS: &str = "
    WITH entered AS (DELETE FROM journal WHERE id::text = ANY ($1))
    SELECT array_agg(id::text), jsonb_agg(change ORDER BY position) FROM journal
    WHERE id::text <> ALL ($1) GROUP BY xid ORDER BY max(position)";

/// As `journal.sql` notes it.
#[derive(Deserialize)]
enum Change {
    Opened { id: String, currency: String, low_balance: Option<i64> },
    Listed(Value),
    Recorded(Box<Record>),
    Announced { event: Box<Event> },
    Dispatched { id: String, dispatch: Dispatch },
    Deleted { id: String },
}

#[derive(Deserialize)]
struct Dispatch {
    #[serde(default)]
    deliveries: Vec<Delivery>,
}

pub(super) struct Journal {
    world: Arc<World>,
    /// Of the database itself, with no relay between.
    url: String,
    reader: Mutex<Reader>,
}

#[derive(Default)]
struct Reader {
    client: Option<Client>,
    /// A crash can bring back changes that were deleted.
    entered: HashSet<String>,
    to_delete: Vec<String>,
}

impl Journal {
    pub(super) async fn install(world: Arc<World>, url: String) -> Self {
        let script = concat!(include_str!("journal.sql"), "SET LOCAL synchronous_commit = on");
        connect(&url).await.unwrap().batch_execute(script).await.unwrap();
        Self { world, url, reader: Mutex::default() }
    }

    /// Waits for the database, if that is down. Returns the number of writes so far.
    pub(super) async fn catch_up(&self) -> usize {
        let reader = &mut *self.reader.lock().await;
        let entered = reader.to_delete.clone();
        let commits = self.query(reader, NEW_COMMITS, &[(&entered, Type::TEXT_ARRAY)]).await;
        reader.to_delete.clear();
        for commit in commits {
            let ids: Vec<String> = commit.get(0);
            if !reader.entered.contains(&ids[0]) {
                self.enter(serde_json::from_value(commit.get(1)).unwrap());
            }
            reader.entered.extend(ids.iter().cloned());
            reader.to_delete.extend(ids);
        }
        self.world.history().writes.len()
    }

    pub(super) async fn scan(&self, table: Table) -> Vec<Value> {
        let sql = match table {
            Table::Accounts => {
                "SELECT to_jsonb(a) || jsonb_build_object('due', due_at) FROM accounts a"
            }
            Table::Payments => {
                "SELECT to_jsonb(p) || jsonb_build_object('entry', entry(p)) FROM payments p"
            }
            Table::Idempotency => panic!("PostgreSQL keeps no claims"),
            Table::Parked => "SELECT to_jsonb(p) FROM parked p",
            Table::SideRows => "SELECT to_jsonb(s) FROM side_rows s",
            Table::Events => "SELECT jsonb_build_object('due', due_at) FROM outgoing_events",
        };
        let rows = self.query(&mut *self.reader.lock().await, sql, &[]).await;
        rows.iter().map(|row| row.get(0)).collect()
    }

    fn enter(&self, changes: Vec<Change>) {
        let at = self.world.true_time();
        let (mut others, mut records, mut to_events) = (Vec::new(), Vec::new(), Vec::new());
        let is_import = changes.iter().any(|change| matches!(change, Change::Recorded(_)));
        for change in changes {
            match change {
                // The model opens an imported account when it meets its record.
                Change::Opened { .. } if is_import => {}
                Change::Opened { id: account, currency, low_balance } => {
                    others.push(Write::Opened { account, currency, low_balance });
                }
                Change::Listed(account) => to_events.insert(0, allowances_in(&account)),
                Change::Recorded(record) => records.push(*record),
                Change::Announced { event } => to_events.push(Write::Announced(event)),
                Change::Dispatched { id: event, dispatch: Dispatch { deliveries } } => {
                    to_events.push(Write::Dispatched { event, deliveries, at });
                }
                Change::Deleted { id: event } => to_events.push(Write::Deleted { event, at }),
            }
        }
        let writes = in_commit_order(others, records, to_events);
        let first = self.world.history().writes.len();
        self.world.history().calls.push(first..first + writes.len());
        writes.into_iter().for_each(|write| self.world.enter_write(write));
    }

    async fn query(
        &self,
        reader: &mut Reader,
        sql: &str,
        parameters: &[(&(dyn ToSql + Sync), Type)],
    ) -> Vec<Row> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let rows = async {
                let client = match &mut reader.client {
                    Some(client) => client,
                    none => none.insert(connect(&self.url).await?),
                };
                client.query_typed(sql, parameters).await
            };
            match rows.await {
                Ok(rows) => return rows,
                Err(error) => assert!(Instant::now() < deadline, "{sql}: {error:?}"),
            }
            reader.client = None;
            sleep(Duration::from_millis(50)).await;
        }
    }
}

async fn connect(url: &str) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}
