//! A transaction on a pooled connection, which may be dropped at any await.
//!
//! The connection goes back to the pool only once the server has said that its transaction ended.
//! Otherwise it is closed, which rolls back whatever was not committed.

use std::time::Duration;

use deadpool_postgres::{Object, Pool};
use futures_util::FutureExt;
use futures_util::future::{join_all, ready};
use tokio_postgres::{Client, Row};

use super::errors::Failure;
use super::sql;
use super::statement::Statement;
use crate::store::StoreError;

/// When one connection fails, those unused for this long may have died with it, unnoticed. Finding
/// that out one by one would cost a timeout each.
const SUSPECT_AFTER: Duration = Duration::from_secs(1);

/// Each statement's rows, in order.
type Replies = Vec<Vec<Row>>;

pub(super) struct Transaction {
    /// `None` once it is back in the pool.
    connection: Option<Object>,
    /// Goes out with the first statements.
    begin: Option<Statement>,
    /// What is sent next ends the transaction, even if it fails: it is one statement with no BEGIN,
    /// or has the COMMIT. Some poolers never answer what follows that.
    ends_by_itself: bool,
}

impl Transaction {
    pub(super) async fn begin(pool: &Pool, begin: &'static str) -> Result<Self, StoreError> {
        let (connection, begin) = (Some(connect(pool).await?), Some(Statement::script(begin)));
        Ok(Self { connection, begin, ends_by_itself: false })
    }

    /// For one statement that sets its own limits.
    pub(super) async fn implicit(pool: &Pool) -> Result<Self, StoreError> {
        Ok(Self { connection: Some(connect(pool).await?), begin: None, ends_by_itself: true })
    }

    /// One round trip. An error ends the transaction.
    pub(super) async fn send(&mut self, statements: Vec<Statement>) -> Result<Replies, Failure> {
        let Some(client) = &self.connection else { return Err(Failure::Ended) };
        let begins = usize::from(self.begin.is_some());
        match pipeline(client, self.begin.take().into_iter().chain(statements)).await {
            Ok(mut replies) => Ok(replies.split_off(begins)),
            Err(failure) => {
                // After any other failure, a new connection may find a better server.
                let reusable = failure.is_conflict()
                    && (self.ends_by_itself
                        || Statement::script(sql::ROLLBACK).send(client).await.is_ok());
                if reusable {
                    self.connection = None;
                } else {
                    self.close();
                }
                Err(failure)
            }
        }
    }

    pub(super) async fn query(&mut self, query: Statement) -> Result<Vec<Row>, Failure> {
        Ok(self.send(vec![query]).await?.pop().unwrap_or_default())
    }

    /// Sends the last statements and the COMMIT together. If one fails, PostgreSQL rolls back.
    pub(super) async fn commit(mut self, mut last: Vec<Statement>) -> Result<Replies, Failure> {
        let count = last.len();
        last.extend((!self.ends_by_itself).then(|| Statement::script(sql::COMMIT)));
        self.ends_by_itself = true;
        let mut replies = self.end(last).await?;
        replies.truncate(count);
        Ok(replies)
    }

    pub(super) async fn roll_back(self) -> Result<(), Failure> {
        self.end(vec![Statement::script(sql::ROLLBACK)]).await.map(drop)
    }

    /// Runs a script that begins and ends a transaction of its own.
    pub(super) async fn run_script(pool: &Pool, script: &'static str) -> Result<(), Failure> {
        Self::begin(pool, script).await?.end(Vec::new()).await.map(drop)
    }

    async fn end(mut self, last: Vec<Statement>) -> Result<Replies, Failure> {
        let replies = self.send(last).await?;
        self.connection = None;
        Ok(replies)
    }

    fn close(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        if let Some(pool) = Object::pool(&connection) {
            pool.retain(|_, idle| idle.last_used() < SUSPECT_AFTER);
        }
        drop(Object::take(connection));
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        self.close();
    }
}

/// If no connection is idle, it goes on in a task of its own, so that one which takes longer than
/// one call serves the next.
async fn connect(pool: &Pool) -> Result<Object, StoreError> {
    let pool = pool.clone();
    let mut connecting = async move { pool.get().await }.boxed();
    let connection = match (&mut connecting).now_or_never() {
        Some(idle) => idle,
        None => tokio::spawn(connecting)
            .await
            .map_err(|error| StoreError::Unknown(format!("connecting was cut short: {error}")))?,
    };
    Ok(connection?)
}

/// Sends statements without waiting between them, and reports the first that failed.
async fn pipeline(
    client: &Client,
    statements: impl Iterator<Item = Statement>,
) -> Result<Replies, Failure> {
    let mut sent = Vec::new();
    for statement in statements {
        // The first poll sends it. One that could not be sent must not be followed by a COMMIT.
        let mut reply = statement.send(client).boxed();
        let at_once = (&mut reply).now_or_never();
        let is_unsent = matches!(&at_once, Some(Err(error)) if error.as_db_error().is_none());
        sent.push(at_once.map_or(reply, |result| ready(result).boxed()));
        if is_unsent {
            break;
        }
    }
    let (mut sent, mut replies) = (sent.into_iter(), Vec::new());
    while let Some(reply) = sent.next() {
        match reply.await.map_err(Failure::from) {
            Ok(rows) => replies.push(rows),
            // The connection will be used again, so nothing may still be under way on it.
            Err(failure) if failure.is_conflict() => {
                return join_all(sent).map(|_| Err(failure)).await;
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(replies)
}
