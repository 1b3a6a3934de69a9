//! A request and its answer, as the client saw them.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use serde_json::Value;

use super::clients::MAX_AMOUNT;
use super::request::Request;

/// One HTTP request, or one operation of a batch, as its client saw it.
#[derive(Clone)]
pub(crate) struct Exchange {
    pub(crate) request: Request,
    /// The indexes of its batch's exchanges, which are in the order given.
    pub(crate) batch: Option<Range<usize>>,
    /// The client with a `max_amount` sent it.
    pub(crate) is_capped: bool,
    pub(crate) instance: usize,
    pub(crate) writes_before: usize,
    pub(crate) answer: Option<Answer>,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub(crate) status: u16,
    pub(crate) body: Value,
    pub(crate) replayed: bool,
    pub(crate) request_id: String,
    /// From the router's first sight of the request to its reply.
    pub(crate) took: Option<Duration>,
    /// What the instance's clock read at those two moments, in microseconds.
    pub(crate) clock: [i64; 2],
    pub(crate) writes_before: usize,
    /// The exit and cause from the log line, for the reader only.
    pub(crate) trail: String,
}

impl Exchange {
    pub(crate) fn is_over_its_max_amount(&self) -> bool {
        self.is_capped && self.request.stated_sum() > Some(MAX_AMOUNT)
    }
}

impl Answer {
    /// The answer to one operation of a batch.
    pub(crate) fn result(&self, position: usize) -> Self {
        // A batch that fails as a whole gives every operation that answer.
        let Some(results) = self.body["results"].as_array() else { return self.clone() };
        let result = &results[position];
        Self {
            status: result["status"].as_u64().unwrap().try_into().unwrap(),
            body: result["body"].clone(),
            replayed: result["replayed"].as_bool().unwrap(),
            request_id: self.request_id.clone(),
            trail: String::new(),
            ..*self
        }
    }

    /// Whether a client should send the request again.
    pub(crate) fn invites_retry(&self) -> bool {
        self.status == 409 || self.status >= 500
    }

    /// The record in a 201 or a 402.
    pub(crate) fn record(&self) -> &Value {
        self.body.get("payment").unwrap_or(&self.body)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let telling = ["code", "result", "id"].iter().find_map(|name| self.body[name].as_str());
        let replayed = if self.replayed { " replayed" } else { "" };
        write!(f, "{} {}{replayed} {}", self.status, telling.unwrap_or_default(), self.trail)
    }
}
