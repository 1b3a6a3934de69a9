//! What a history runs on: simulated instances on DynamoDB, or real servers on PostgreSQL.

use std::time::Duration;

use async_trait::async_trait;
use axum::body::Body;
use serde_json::{Value, json};

use super::shared::World;
use crate::clock::Timestamp;
use crate::outbox::Outbox;
use crate::settings::Settings;
use crate::simulation::history::{
    Request, client_settings, destination_settings, webhook_settings,
};
use crate::testing::{self, API_KEY, TestApp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Table {
    Accounts,
    Payments,
    Idempotency,
    Parked,
    Events,
    SideRows,
}

/// payonce as a job runs it: a sweep, a sender, an import, an audit or an operator's command.
#[derive(Clone)]
pub(crate) struct Process {
    pub(crate) app: TestApp,
    pub(crate) outbox: Outbox,
}

pub(crate) struct Reply {
    pub(crate) http: testing::Answer,
    /// What the instance's clock read before and after.
    pub(crate) clock: [Timestamp; 2],
    /// A real server's is unknown: its client cannot tell that from the time that it was frozen.
    pub(crate) took: Option<Duration>,
}

#[async_trait(?Send)]
pub(crate) trait Deployment {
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

/// `url_of` gives a destination's URL from its name.
pub(crate) fn settings_document(url_of: impl Fn(&str) -> String) -> Value {
    let destinations = destination_settings(url_of);
    json!({"api_key": API_KEY, "clients": client_settings(), "webhooks": webhook_settings(),
        "destinations": destinations})
}

/// Now and then a client offers to wait for the outcome of a duplicate.
pub(crate) fn http_request(
    request: &Request,
    now: Timestamp,
    world: &World,
) -> http::Request<Body> {
    let mut request = request.to_http(now.seconds());
    if world.is_stormy() && world.percent(15) {
        request.headers_mut().insert("prefer", "wait=1".parse().unwrap());
    }
    request
}
