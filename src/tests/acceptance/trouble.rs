//! Trouble that is made outside a store, and knows nothing of how the store claims or commits.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::watch;

use crate::store::Limits;
use crate::store::dynamodb::{self, TablePrefix};
use crate::store::embedded::{Call, Engine, Lost, Reply, Wire, store_over};
use crate::testing::dynamodb::fresh_engine;
#[cfg(feature = "postgres")]
use crate::testing::postgres::{Relay, Schema, app_at};
use crate::testing::{COMMIT, TestApp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trouble {
    /// The next commit lands, and nothing more is heard from the store.
    SilenceAfterCommit,
    /// Commits wait.
    Stall,
    /// Commits fail, and write nothing.
    Failure,
}

/// Trouble lasts until it is healed.
pub(super) trait Saboteur {
    async fn cause(&self, trouble: Trouble);
    async fn heal(&self);
}

/// The wire to DynamoDB's engine.
pub(super) struct Link {
    engine: Engine,
    is_embedded: bool,
    state: watch::Sender<LinkState>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum LinkState {
    Sound,
    Troubled(Trouble),
    Down,
}

impl Link {
    /// As the Lambda function runs.
    pub(super) async fn to_dynamodb() -> (TestApp, Arc<Self>) {
        Self::to(fresh_engine().await, false)
    }

    /// As `payonce serve` runs.
    pub(super) async fn to_embedded() -> (TestApp, Arc<Self>) {
        let (app, link) = Self::to(fresh_engine().await, true);
        (app.grouping(), link)
    }

    fn to(engine: Engine, is_embedded: bool) -> (TestApp, Arc<Self>) {
        let link =
            Arc::new(Self { engine, is_embedded, state: watch::Sender::new(LinkState::Sound) });
        (TestApp::on(Arc::new(store_over(link.clone(), &TablePrefix::default()))), link)
    }
}

#[async_trait]
impl Wire for Link {
    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        let state = *self.state.borrow();
        match state {
            LinkState::Down => Err(Lost),
            LinkState::Troubled(trouble) if call.operation == COMMIT => match trouble {
                Trouble::SilenceAfterCommit => {
                    self.engine.answer(&call);
                    self.state.send_replace(LinkState::Down);
                    Err(Lost)
                }
                Trouble::Stall => {
                    self.state.subscribe().wait_for(|now| *now != state).await.unwrap();
                    Ok(self.engine.answer(&call))
                }
                Trouble::Failure => {
                    let kind = "com.amazonaws.dynamodb.v20120810#InternalServerError";
                    Ok(Reply { status: 500, body: json!({"__type": kind}).to_string() })
                }
            },
            _ => Ok(self.engine.answer(&call)),
        }
    }

    fn limits(&self) -> Limits {
        if self.is_embedded { self.engine.limits() } else { dynamodb::LIMITS }
    }

    fn keeps_claims(&self) -> bool {
        !self.is_embedded
    }
}

impl Saboteur for Arc<Link> {
    async fn cause(&self, trouble: Trouble) {
        self.state.send_replace(LinkState::Troubled(trouble));
    }

    async fn heal(&self) {
        self.state.send_replace(LinkState::Sound);
    }
}

/// An operator's session, and the relay between `payonce serve` and PostgreSQL.
#[cfg(feature = "postgres")]
pub(super) struct Database {
    schema: Schema,
    relay: Relay,
}

#[cfg(feature = "postgres")]
impl Database {
    pub(super) async fn relayed() -> (TestApp, Self) {
        let schema = Schema::applied().await;
        let relay = Relay::to(&schema.url).await;
        (app_at(&relay.url).grouping(), Self { schema, relay })
    }

    /// A deferred trigger runs inside the commit, after the client has sent all that it needs to.
    async fn raise_in_each_commit(&self, what: &str) {
        let trigger = format!(
            "CREATE FUNCTION trouble() RETURNS trigger LANGUAGE plpgsql
                 AS $$ BEGIN RAISE {what}; RETURN NULL; END $$;
             CREATE CONSTRAINT TRIGGER trouble AFTER INSERT ON payments INITIALLY DEFERRED
                 FOR EACH ROW EXECUTE FUNCTION trouble()"
        );
        self.schema.sql(&trigger).await;
    }
}

#[cfg(feature = "postgres")]
impl Saboteur for Database {
    async fn cause(&self, trouble: Trouble) {
        match trouble {
            Trouble::SilenceAfterCommit => {
                self.raise_in_each_commit("NOTICE 'it is committing'").await;
                self.relay.go_down_at("it is committing");
            }
            Trouble::Stall => {
                drop(self.schema.sql("BEGIN; SELECT id FROM accounts FOR UPDATE").await)
            }
            Trouble::Failure => self.raise_in_each_commit("disk_full").await,
        }
    }

    async fn heal(&self) {
        self.relay.heal();
        self.schema.sql("ROLLBACK; DROP FUNCTION IF EXISTS trouble CASCADE").await;
    }
}
