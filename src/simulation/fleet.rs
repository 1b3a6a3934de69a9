//! A client's way to the instances of payonce, whichever deployment they are in.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::checker::Tables;
use super::deployment::{Deployment, Process, Table};
use super::fault::Fault;
use super::history::{Answer, Exchange, Logged};
use super::request::{Ask, Request};
use super::world::World;
use super::{fact, receiver};
use crate::clock::Timestamp;
use crate::settings::Settings;
use crate::testing::API_KEY;

/// How long a client waits for a reply.
const PATIENCE: Duration = Duration::from_secs(15);

/// `url_of` gives a destination's URL from its name.
pub(super) fn settings_document(url_of: impl Fn(&str) -> String) -> Value {
    let destinations = receiver::destinations(url_of);
    json!({"api_key": API_KEY, "webhooks": fact::sources(), "destinations": destinations})
}

/// Now and then a client offers to wait for the outcome of a duplicate.
pub(super) fn http_request(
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

pub(super) struct Fleet {
    pub(super) world: Arc<World>,
    pub(super) deployment: Box<dyn Deployment>,
}

impl Fleet {
    pub(super) fn new(world: Arc<World>, deployment: impl Deployment + 'static) -> Self {
        Self { world, deployment: Box::new(deployment) }
    }

    pub(super) fn any_instance(&self) -> usize {
        self.world.number(..self.deployment.instances() as u64).try_into().unwrap()
    }

    pub(super) fn any_process(&self) -> Process {
        self.deployment.process(self.any_instance())
    }

    pub(super) fn settings(&self) -> Arc<Settings> {
        Arc::new(self.deployment.settings())
    }

    /// The checker's clock, as read when something has just ended.
    pub(super) async fn writes_so_far(&self) -> usize {
        self.deployment.catch_up().await;
        self.world.history().writes.len()
    }

    pub(super) async fn tables(&self) -> Tables {
        Tables {
            accounts: self.deployment.scan(Table::Accounts).await,
            payments: self.deployment.scan(Table::Payments).await,
            parked: self.deployment.scan(Table::Parked).await,
        }
    }

    /// A parked event, or a grant that is to expire.
    pub(super) async fn has_work_for_a_sweep(&self) -> bool {
        !self.parked_ids().await.is_empty() || self.has_rows_that_fall_due(Table::Accounts).await
    }

    pub(super) async fn has_work_for_a_sender(&self) -> bool {
        self.has_rows_that_fall_due(Table::Events).await
    }

    async fn has_rows_that_fall_due(&self, table: Table) -> bool {
        self.deployment.scan(table).await.iter().any(|row| row["due"].is_string())
    }

    pub(super) async fn parked_ids(&self) -> Vec<String> {
        let rows = self.deployment.scan(Table::Parked).await;
        rows.iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
    }

    /// Moves every wall clock on. No timer notices, and no row is deleted.
    pub(super) async fn skip_days(&self, days: u64) {
        // A write is dated when it is entered.
        self.deployment.catch_up().await;
        self.deployment.advance_clocks(self.world.skip_days(days));
    }

    /// Sends one request that is no batch.
    pub(super) async fn send(&self, instance: usize, request: &Request) -> Option<Answer> {
        self.exchange(instance, request).await?.pop()
    }

    /// Gives an answer for each part of the request, and enters both in the history.
    pub(super) async fn exchange(&self, instance: usize, request: &Request) -> Option<Vec<Answer>> {
        let (world, parts) = (&self.world, request.parts());
        let indexes = {
            let mut history = world.history();
            let (first, writes_before) = (history.exchanges.len(), history.writes.len());
            let indexes = first..first + parts.len();
            for part in parts {
                let batch = matches!(request, Request::Batch(_)).then(|| indexes.clone());
                let sent = Exchange { request: part, batch, instance, writes_before, answer: None };
                history.exchanges.push(sent);
            }
            indexes
        };
        indexes.clone().for_each(|index| world.log(Logged::Sent(index)));

        let hangs_up = world.is_stormy() && world.percent(5);
        let patience = if hangs_up { world.millis(1..=60) } else { PATIENCE };
        let reply = timeout(patience, self.deployment.call(instance, request)).await;
        if hangs_up && reply.is_err() {
            world.struck(Fault::HangUp, format!("request {}", indexes.start));
        }
        let each = |whole: Answer| Vec::from_iter((0..indexes.len()).map(|at| whole.result(at)));
        let answers = match reply.ok().flatten() {
            Some(reply) => Some(each(Answer::new(reply, self.writes_so_far().await))),
            None => None,
        };
        for (position, index) in indexes.enumerate() {
            let answer = answers.as_ref().map(|answers| answers[position].clone());
            world.history().exchanges[index].answer = answer;
            world.log(Logged::Ended(index));
        }
        answers
    }

    /// Sends what is left of a batch again after each wait. Gives the answers that settled.
    pub(super) async fn send_batch(
        &self,
        instance: impl Fn() -> usize,
        mut operations: Vec<(String, Ask)>,
        waits: &[u64],
    ) -> Vec<Answer> {
        let (mut settled, mut waits) = (Vec::new(), waits.iter());
        loop {
            if let Some(answers) =
                self.exchange(instance(), &Request::Batch(operations.clone())).await
            {
                let mut answered = answers.iter();
                operations.retain(|_| answered.next().unwrap().invites_retry());
                settled.extend(answers.into_iter().filter(|answer| !answer.invites_retry()));
            }
            match waits.next().filter(|_| !operations.is_empty()) {
                Some(wait) => sleep(Duration::from_secs(*wait)).await,
                None => return settled,
            }
        }
    }

    /// Sends the request again after each wait, while it has no answer, a 409 or a 5xx.
    pub(super) async fn send_retrying(
        &self,
        instance: impl Fn() -> usize,
        request: &Request,
        waits: &[u64],
    ) -> Option<Answer> {
        self.send_until(instance, request, waits, |answer| !answer.invites_retry()).await
    }

    pub(super) async fn send_until(
        &self,
        instance: impl Fn() -> usize,
        request: &Request,
        waits: &[u64],
        is_final: impl Fn(&Answer) -> bool,
    ) -> Option<Answer> {
        let mut waits = waits.iter();
        loop {
            match self.send(instance(), request).await {
                Some(answer) if is_final(&answer) => return Some(answer),
                _ => sleep(Duration::from_secs(*waits.next()?)).await,
            }
        }
    }
}
