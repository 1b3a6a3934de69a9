//! What a history keeps of outgoing events, read with none of the product's types.

use std::fmt;
use std::ops::RangeInclusive;

use http::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::history::{Record, short};

/// The stored form of an event.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Event {
    pub(super) id: String,
    pub(super) kind: String,
    pub(super) account: String,
    /// In microseconds.
    pub(super) created_at: i64,
    pub(super) record: Option<Record>,
    pub(super) crossing: Option<Crossing>,
    pub(super) grant: Option<GrantLeft>,
    pub(super) shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Shortfall {
    pub(super) available: i64,
    pub(super) low_balance: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Crossing {
    pub(super) balance: i64,
    pub(super) low_balance: i64,
    pub(super) sequence: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct GrantLeft {
    pub(super) id: String,
    pub(super) unheld: i64,
    pub(super) held: i64,
}

/// How far an event has got to one destination, in the table and in the API alike.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Delivery {
    pub(super) destination: String,
    pub(super) status: String,
    pub(super) attempts: u32,
}

/// A post that has left its sender.
#[derive(Clone)]
pub(super) struct Post {
    pub(super) destination: &'static str,
    pub(super) headers: HeaderMap,
    pub(super) body: Vec<u8>,
    /// By a true clock, in microseconds.
    pub(super) sent_at: i64,
    pub(super) writes_before: usize,
    /// The destination took it, and its 2xx got back.
    pub(super) is_acknowledged: bool,
}

impl Post {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(super) fn event(&self) -> &str {
        self.header("webhook-id")
    }
}

/// All that `GET /api/events` gave, at a time when nothing else was running.
pub(super) struct Listing {
    pub(super) writes_before: usize,
    pub(super) events: Vec<Value>,
}

/// A sweep that met no fault, and so must have done all that was due.
pub(super) struct CalmSweep {
    /// The numbers of writes before and after it.
    pub(super) writes: RangeInclusive<usize>,
    /// What its clock read when it began, in microseconds.
    pub(super) began_at: i64,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.record.as_ref().map(|record| &record.id);
        let cause = cause.or(self.grant.as_ref().map(|grant| &grant.id)).map_or("", |id| short(id));
        write!(f, "{} {} on {} for {cause}", short(&self.id), self.kind, self.account)?;
        self.crossing.iter().try_for_each(|crossing| write!(f, ": {crossing:?}"))
    }
}

impl fmt::Display for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} at try {}", self.destination, self.status, self.attempts)
    }
}
