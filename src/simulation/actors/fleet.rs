//! A client's way to the instances of payonce, whichever deployment they are in.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::clock::Timestamp;
use crate::settings::Settings;
use crate::simulation::checker::Tables;
use crate::simulation::history::{Answer, Ask, Exchange, Fault, Logged, Request};
use crate::simulation::world::{Deployment, Process, Reply, Table, World};

/// How long a client waits for a reply.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Fleet {
    pub(crate) world: Arc<World>,
    pub(crate) deployment: Box<dyn Deployment>,
}

impl Fleet {
    pub(crate) fn new(world: Arc<World>, deployment: impl Deployment + 'static) -> Self {
        Self { world, deployment: Box::new(deployment) }
    }

    pub(crate) fn any_instance(&self) -> usize {
        self.world.index(self.deployment.instances())
    }

    pub(crate) fn any_process(&self) -> Process {
        self.deployment.process(self.any_instance())
    }

    pub(crate) fn settings(&self) -> Arc<Settings> {
        Arc::new(self.deployment.settings())
    }

    /// The checker's clock, as read when something has just ended.
    pub(crate) async fn writes_so_far(&self) -> usize {
        self.deployment.catch_up().await;
        self.world.history().writes.len()
    }

    pub(crate) async fn tables(&self) -> Tables {
        Tables {
            accounts: self.deployment.scan(Table::Accounts).await,
            payments: self.deployment.scan(Table::Payments).await,
            parked: self.deployment.scan(Table::Parked).await,
        }
    }

    /// A parked event, or a grant that is to expire.
    pub(crate) async fn has_work_for_a_sweep(&self) -> bool {
        !self.parked_ids().await.is_empty() || self.has_rows_that_fall_due(Table::Accounts).await
    }

    pub(crate) async fn has_work_for_a_sender(&self) -> bool {
        self.has_rows_that_fall_due(Table::Events).await
    }

    async fn has_rows_that_fall_due(&self, table: Table) -> bool {
        self.deployment.scan(table).await.iter().any(|row| row["due"].is_string())
    }

    pub(crate) async fn parked_ids(&self) -> Vec<String> {
        let rows = self.deployment.scan(Table::Parked).await;
        rows.iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
    }

    /// Moves every wall clock on. No timer notices, and no row is deleted.
    pub(crate) async fn skip_days(&self, days: u64) {
        // A write is dated when it is entered.
        self.deployment.catch_up().await;
        self.deployment.advance_clocks(self.world.skip_days(days));
    }

    /// Sends one request that is no batch.
    pub(crate) async fn send(&self, instance: usize, request: &Request) -> Option<Answer> {
        self.exchange(instance, request).await?.pop()
    }

    /// Gives an answer for each part of the request, and enters both in the history.
    pub(crate) async fn exchange(&self, instance: usize, request: &Request) -> Option<Vec<Answer>> {
        let (world, parts) = (&self.world, request.parts());
        let fits_the_capped_client = parts.iter().all(|part| part.stated_sum().is_some());
        let is_capped = fits_the_capped_client && world.is_stormy() && world.percent(12);
        let indexes = {
            let mut history = world.history();
            let (first, writes_before) = (history.exchanges.len(), history.writes.len());
            let indexes = first..first + parts.len();
            for part in parts {
                let batch = matches!(request, Request::Batch(_)).then(|| indexes.clone());
                let sent = Exchange {
                    request: part,
                    batch,
                    is_capped,
                    instance,
                    writes_before,
                    answer: None,
                };
                history.exchanges.push(sent);
            }
            indexes
        };
        indexes.clone().for_each(|index| world.log(Logged::Sent(index)));

        let hangs_up = world.is_stormy() && world.percent(5);
        let patience = if hangs_up { world.millis(1..=60) } else { PATIENCE };
        let sent = if is_capped { &Request::Capped(Box::new(request.clone())) } else { request };
        let reply = timeout(patience, self.deployment.call(instance, sent)).await;
        if hangs_up && reply.is_err() {
            world.struck(Fault::HangUp, format!("request {}", indexes.start));
        }
        let each = |whole: Answer| Vec::from_iter((0..indexes.len()).map(|at| whole.result(at)));
        let answers = match reply.ok().flatten() {
            Some(reply) => Some(each(answer_in(reply, self.writes_so_far().await))),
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
    pub(crate) async fn send_batch(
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
    pub(crate) async fn send_retrying(
        &self,
        instance: impl Fn() -> usize,
        request: &Request,
        waits: &[u64],
    ) -> Option<Answer> {
        self.send_until(instance, request, waits, |answer| !answer.invites_retry()).await
    }

    pub(crate) async fn send_until(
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

fn answer_in(Reply { http: reply, clock, took }: Reply, writes_before: usize) -> Answer {
    let exit = reply.trail.exit.map(|exit| format!("({exit:?}) "));
    Answer {
        status: reply.status,
        replayed: reply.is_replay(),
        request_id: reply.headers["x-request-id"].to_str().unwrap().to_owned(),
        took,
        clock: clock.map(Timestamp::micros),
        writes_before,
        trail: exit.into_iter().chain(reply.trail.note).collect(),
        body: reply.body,
    }
}
