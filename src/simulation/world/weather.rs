//! How often things go wrong in one history, and how slow and small its store is.

use std::ops::RangeInclusive;

use fastrand::Rng;

use crate::simulation::history::{Fault, NEGLECTED};
use crate::store::Limits;
use crate::store::dynamodb::LIMITS;

/// One history's conditions. Each seed leaves some faults out, since one fault can hide another.
#[derive(Clone, Debug)]
pub(crate) struct Weather {
    /// What can strike a store call, each as often as it is listed.
    pub(crate) on_calls: Vec<Fault>,
    pub(crate) percent_of_calls: u32,
    pub(crate) percent_of_posts: u32,
    /// One destination refuses every event, for good.
    pub(crate) has_dead_destination: bool,
    /// How many send events at once while the faults last.
    pub(crate) senders: usize,
    /// One way between an instance and the store.
    pub(crate) latency_ms: RangeInclusive<u64>,
    /// How long a transaction holds its items.
    pub(crate) transaction_ms: RangeInclusive<u64>,
    pub(crate) longest_index_lag_ms: u64,
    pub(crate) greatest_skew_ms: u64,
    /// This many instances commit in groups, as `payonce serve` does. The others are as Lambdas.
    pub(crate) servers: usize,
    /// Mostly small, so that a few requests fill a server, and a short batch takes several commits.
    pub(crate) limits: Limits,
    /// The records a second that one account's partition of the index takes.
    pub(crate) index_rate: Option<u32>,
}

impl Weather {
    pub(crate) fn draw(rng: &mut Rng) -> Self {
        let weights = [
            (Fault::SlowCall, 6),
            (Fault::RequestLost, 3),
            (Fault::ReplyLost, 4),
            (Fault::LateRequest, 5),
            (Fault::Throttled, 3),
            (Fault::CrashBeforeCall, 1),
            (Fault::CrashAfterCall, 1),
            (Fault::Freeze, 1),
            (Fault::RowVanished, 3),
        ];
        let places = [1, 4, LIMITS.requests][rng.usize(..3)];
        let chosen = weights.into_iter().filter(|_| rng.u8(..5) != 0);
        Self {
            on_calls: chosen.flat_map(|(fault, weight)| [fault].repeat(weight)).collect(),
            percent_of_calls: rng.u32(5..=30),
            percent_of_posts: rng.u32(20..=60),
            has_dead_destination: rng.bool(),
            senders: 2,
            latency_ms: 1..=rng.u64(2..=30),
            transaction_ms: 5..=rng.u64(10..=80),
            longest_index_lag_ms: rng.u64(500..=20_000),
            // Seconds of skew stretch a lease, and minutes of it void one.
            greatest_skew_ms: [0, 8_000, 240_000, 240_000][rng.usize(..4)],
            servers: rng.usize(..=3),
            limits: Limits {
                requests: places,
                waiting: [4, LIMITS.waiting][rng.usize(..2)],
                groups: [1, 2, LIMITS.groups][rng.usize(..3)],
                group_size: [2, 3, LIMITS.group_size][rng.usize(..3)],
                ..LIMITS
            },
            index_rate: None,
        }
    }

    pub(crate) fn is_dead(&self, destination: &str) -> bool {
        destination == NEGLECTED && self.has_dead_destination
    }
}
