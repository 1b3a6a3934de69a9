//! What a history runs on: simulated instances on DynamoDB, or real servers on PostgreSQL.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::request::Request;
use crate::clock::Timestamp;
use crate::outbox::Outbox;
use crate::settings::Settings;
use crate::testing::{self, TestApp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Table {
    Accounts,
    Payments,
    Idempotency,
    Parked,
    Events,
    SideRows,
}

/// payonce as a job runs it: a sweep, a sender, an import, an audit or an operator's command.
#[derive(Clone)]
pub(super) struct Process {
    pub(super) app: TestApp,
    pub(super) outbox: Outbox,
}

pub(super) struct Reply {
    pub(super) http: testing::Answer,
    /// What the instance's clock read before and after.
    pub(super) clock: [Timestamp; 2],
    /// A real server's is unknown: its client cannot tell that from the time that it was frozen.
    pub(super) took: Option<Duration>,
}

#[async_trait(?Send)]
pub(super) trait Deployment {
    fn instances(&self) -> usize;

    fn settings(&self) -> Settings;

    /// Starts the instance, if it is not running.
    fn process(&self, instance: usize) -> Process;

    /// `None` if the client gets no answer.
    async fn call(&self, instance: usize, request: &Request) -> Option<Reply>;

    /// Every row, as the plain JSON of its item on DynamoDB.
    async fn scan(&self, table: Table) -> Vec<Value>;

    /// Enters in the history every write that has landed.
    async fn catch_up(&self);

    /// Causes the faults that strike between calls, until the storm ends.
    async fn cause_faults(&self);

    /// Returns once no fault is felt any more.
    async fn recover(&self);

    /// Ends whatever works by itself, so that only the history's own jobs write from now on.
    async fn stop_servers(&self);

    /// Not while a real server runs, since that reads the machine's clock.
    fn can_advance_clocks(&self) -> bool;

    fn advance_clocks(&self, by: Duration);
}
