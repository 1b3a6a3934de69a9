//! The ledger that a history makes, for tests that need one with everything in it.

use axum::body::Body;
use serde_json::Value;

use super::phases::play;
use super::single::{in_simulated_time, set_up};
use crate::simulation::history::Request;
use crate::store::embedded::{Call, Engine};

/// A short history, since each of many tests reads its ledger several times.
const ROUNDS: u64 = 4;

pub(crate) struct Ledgers {
    /// When the faults end, with holds, grants, parked events and deliveries still open.
    pub(crate) midway: Engine,
    /// Over a month later, when all of that is settled or deleted.
    pub(crate) at_the_end: Engine,
    outcomes: Vec<(Request, u16, Value)>,
}

impl Ledgers {
    /// Of the first history with enough in it, since any change to the protocol changes what a seed does.
    /// It needs a thread that is outside any runtime.
    pub(crate) fn of_a_busy_history() -> Self {
        let is_busy = |it: &Self| {
            let [midway, at_the_end] = [&it.midway, &it.at_the_end].map(records_in);
            it.outcomes.len() >= 20 && midway >= 20 && at_the_end > midway + 2
        };
        (0..50).map(Self::of_history).find(is_busy).unwrap()
    }

    fn of_history(seed: u64) -> Self {
        in_simulated_time(async {
            let (fleet, dynamo) = set_up(seed, None).await;
            let mut midway = None;
            let played = play(&fleet, ROUNDS..=ROUNDS, || midway = Some(dynamo.snapshot())).await;
            assert!(played.is_ok(), "seed {seed} breaks a promise");

            let mut outcomes: Vec<(Request, u16, Value)> = Vec::new();
            for exchange in &fleet.world.history().exchanges {
                if let (request @ Request::Keyed { .. }, Some(answer)) =
                    (&exchange.request, &exchange.answer)
                    && [201, 402].contains(&answer.status)
                    && outcomes.iter().all(|(earlier, ..)| earlier != request)
                {
                    outcomes.push((request.clone(), answer.status, answer.record().clone()));
                }
            }
            Self { midway: midway.unwrap(), at_the_end: dynamo.snapshot(), outcomes }
        })
    }

    /// Each request that got an outcome, with the status and the record of its reply.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = (http::Request<Body>, u16, &Value)> {
        self.outcomes.iter().map(|(request, status, record)| (request.to_http(0), *status, record))
    }
}

fn records_in(ledger: &Engine) -> usize {
    let body = br#"{"TableName": "payonce-payments"}"#.to_vec();
    let reply = ledger.answer(&Call { operation: "Scan".to_owned(), body });
    serde_json::from_str::<Value>(&reply.body).unwrap()["Items"].as_array().unwrap().len()
}
