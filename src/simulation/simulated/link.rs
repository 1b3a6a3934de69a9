//! One process's connection to the store, where the faults strike.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::dynamo::{Dynamo, announces_a_crossing, error, outcome_in};
use crate::simulation::history::{Fault, Write};
use crate::simulation::world::World;
use crate::store::Limits;
use crate::store::embedded::{Call, Lost, Reply, Wire};
use crate::testing::COMMIT;

/// No late call and no freeze lasts longer.
pub(super) const LONGEST_DELAY_MS: u64 = 12_000;

pub(super) struct Link {
    world: Arc<World>,
    dynamo: Arc<Dynamo>,
    instance: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    crashed: bool,
    frozen_until: Option<Instant>,
    spell: Option<Spell>,
}

/// A fault that lasts for 3 to 5 s, so that a request uses up its budget and has to give up.
struct Spell {
    fault: Fault,
    /// Every operation, when absent.
    operation: Option<String>,
    until: Instant,
}

impl Link {
    pub(super) fn new(world: Arc<World>, dynamo: Arc<Dynamo>, instance: usize) -> Arc<Self> {
        Arc::new(Self { world, dynamo, instance, state: Mutex::default() })
    }

    /// The tasks of a crashed process run on, but nothing that they do gets out.
    pub(super) fn has_crashed(&self) -> bool {
        self.state.lock().unwrap().crashed
    }

    pub(super) fn kill(&self) {
        self.state.lock().unwrap().crashed = true;
    }

    pub(super) fn freeze(&self) {
        let until = Instant::now() + self.world.millis(5_500..=LONGEST_DELAY_MS);
        self.state.lock().unwrap().frozen_until = Some(until);
    }

    /// Nothing enters or leaves a frozen process before then.
    pub(super) async fn thawed(&self) {
        while !self.frozen_for().is_zero() {
            sleep(self.frozen_for()).await;
        }
    }

    fn frozen_for(&self) -> Duration {
        let until = self.state.lock().unwrap().frozen_until;
        until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }

    /// Also says whether the fault is part of a spell.
    fn fault_for(&self, call: &Call) -> Option<(Fault, bool)> {
        let (world, state) = (&self.world, &mut *self.state.lock().unwrap());
        if !world.is_stormy() {
            return None;
        }
        if let Some(Spell { fault, operation, until }) = &state.spell
            && Instant::now() < *until
            && operation.as_ref().is_none_or(|operation| *operation == call.operation)
        {
            return Some((*fault, true));
        }
        if let Some(fault) = self.aimed_fault(call) {
            return Some((fault, false));
        }
        // A sweep makes 16 queries at once, and any that fails repeats them all.
        let spared = call.operation == "Query" && world.percent(98);
        if spared || !world.percent(world.weather.percent_of_calls) {
            return None;
        }
        let fault = world.pick(&world.weather.on_calls)?;
        let can_last = [Fault::RequestLost, Fault::ReplyLost, Fault::LateRequest, Fault::Throttled];
        let lasts = can_last.contains(&fault) && world.percent(25);
        if lasts {
            let operation = world.percent(70).then(|| call.operation.clone());
            let until = Instant::now() + world.millis(3_000..=5_000);
            state.spell = Some(Spell { fault, operation, until });
        }
        Some((fault, lasts))
    }

    /// Amendments and batches are few, so they get more of the faults that could upset their order.
    /// A crossing is often slow, so that other records land after its plan has seen the account.
    fn aimed_fault(&self, call: &Call) -> Option<Fault> {
        let world = &self.world;
        let body = (call.operation == COMMIT).then(|| serde_json::from_slice(&call.body))?.unwrap();
        let outcome = outcome_in(COMMIT, &body)?;
        if announces_a_crossing(COMMIT, &body) && world.percent(50) {
            return Some(Fault::SlowCall);
        }
        let by_same_request = |write: &Write| {
            matches!(write, Write::Records(records) if records[0].request_id == outcome.request_id
                && records[0].id != outcome.id)
        };
        let is_batch = world.history().possible_authors(&outcome).any(|it| it.batch.is_some());
        if is_batch && world.history().writes.iter().any(by_same_request) && world.percent(10) {
            return Some(Fault::CrashWithinBatch);
        }
        let chance = if outcome.kind == "amendment" { 40 } else { 15 * u32::from(is_batch) };
        world.pick(&[Fault::LateRequest, Fault::ReplyLost]).filter(|_| world.percent(chance))
    }

    /// The call travels in a task of its own, since its sender cannot call it back.
    fn dispatch(&self, call: Call, delay: Duration) -> JoinHandle<Reply> {
        let latency = || self.world.millis(self.world.weather.latency_ms.clone());
        let arrives = Instant::now() + self.frozen_for() + delay + latency();
        let (dynamo, way_back) = (Arc::clone(&self.dynamo), latency());
        tokio::spawn(async move {
            sleep_until(arrives).await;
            let reply = dynamo.execute(call).await;
            sleep(way_back).await;
            reply
        })
    }

    /// The ways of not knowing what became of a call. A spell is silent, which spares the
    /// simulator dozens of quick retries.
    async fn leave_in_doubt(&self, in_spell: bool) -> Result<Reply, Lost> {
        match self.world.number(..if in_spell { 1 } else { 3 }) {
            0 => pending().await,
            1 => Err(Lost),
            _ => Ok(error(500, "InternalServerError")),
        }
    }

    fn crash(&self) -> Result<Reply, Lost> {
        self.kill();
        // An error that is not retried ends the dead process's task soonest.
        Ok(error(400, "Crashed"))
    }
}

#[async_trait]
impl Wire for Link {
    fn limits(&self) -> Limits {
        self.world.weather.limits
    }

    async fn send(&self, call: Call) -> Result<Reply, Lost> {
        let world = &self.world;
        if self.has_crashed() {
            return self.crash();
        }
        let Some((fault, in_spell)) = self.fault_for(&call) else {
            return Ok(self.dispatch(call, Duration::ZERO).await.unwrap());
        };
        let target = format!("{} of instance {}", call.operation, self.instance);
        if !matches!(fault, Fault::Throttled | Fault::RowVanished) {
            world.struck(fault, &target);
        }
        match fault {
            Fault::SlowCall => Ok(self.dispatch(call, world.millis(50..=700)).await.unwrap()),
            Fault::RequestLost => self.leave_in_doubt(in_spell).await,
            Fault::ReplyLost => {
                self.dispatch(call, Duration::ZERO).await.unwrap();
                self.leave_in_doubt(in_spell).await
            }
            Fault::LateRequest => {
                // Any delay is late for a sender whose connection has broken.
                let longest = world.pick(&[100, 4_000, LONGEST_DELAY_MS]).unwrap();
                // Those of a spell land just after their request has given up.
                self.dispatch(
                    call,
                    world.millis(if in_spell { 4_000..=5_000 } else { 1..=longest }),
                );
                self.leave_in_doubt(in_spell).await
            }
            Fault::Throttled => {
                sleep(world.millis(if in_spell { 300..=600 } else { 1..=20 })).await;
                Ok(self.dynamo.throttle(&call, &target))
            }
            Fault::CrashBeforeCall | Fault::CrashWithinBatch => self.crash(),
            Fault::CrashAfterCall => {
                self.dispatch(call, Duration::ZERO);
                self.crash()
            }
            Fault::Freeze => {
                self.freeze();
                Ok(self.dispatch(call, Duration::ZERO).await.unwrap())
            }
            Fault::RowVanished => {
                self.dynamo.lose_a_claim(&call);
                Ok(self.dispatch(call, Duration::ZERO).await.unwrap())
            }
            other => panic!("{other:?} does not strike a call"),
        }
    }
}
