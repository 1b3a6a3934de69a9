//! What a history keeps of outgoing events, read with none of the product's types.

use std::fmt;

use http::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::record::{Record, short};

/// The stored form of an event.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Event {
    pub(crate) id: String,
    pub(crate) kind: String,
    pub(crate) account: String,
    /// In microseconds.
    pub(crate) created_at: i64,
    pub(crate) record: Option<Record>,
    pub(crate) crossing: Option<Crossing>,
    pub(crate) grant: Option<GrantLeft>,
    pub(crate) shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Shortfall {
    pub(crate) available: i64,
    pub(crate) low_balance: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Crossing {
    pub(crate) balance: i64,
    pub(crate) low_balance: i64,
    pub(crate) sequence: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct GrantLeft {
    pub(crate) id: String,
    pub(crate) unheld: i64,
    pub(crate) held: i64,
}

/// How far an event has got to one destination, in the table and in the API alike.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Delivery {
    pub(crate) destination: String,
    pub(crate) status: String,
    pub(crate) attempts: u32,
}

/// A post that has left its sender.
#[derive(Clone)]
pub(crate) struct Post {
    pub(crate) destination: &'static str,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
    /// By a true clock, in microseconds.
    pub(crate) sent_at: i64,
    pub(crate) writes_before: usize,
    /// The destination took it, and its 2xx got back.
    pub(crate) is_acknowledged: bool,
}

impl Post {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub(crate) fn event(&self) -> &str {
        self.header("webhook-id")
    }
}

/// All that `GET /api/events` gave, at a time when nothing else was running.
#[derive(Clone)]
pub(crate) struct Listing {
    pub(crate) writes_before: usize,
    pub(crate) events: Vec<Value>,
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
