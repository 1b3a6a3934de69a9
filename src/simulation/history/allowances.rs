//! An allowance, as a request sets it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::clock::Timestamp;

/// A `PUT` of an allowance, or without terms a `DELETE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AllowanceSetting {
    pub(crate) name: &'static str,
    pub(crate) terms: Option<Terms>,
    /// Otherwise the request leaves out the terms' `starts_at`.
    pub(crate) states_its_start: bool,
}

/// As an amendment's record has them. Times are in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(crate) struct Terms {
    pub(crate) amount: i64,
    pub(crate) every: Every,
    pub(crate) starts_at: i64,
    pub(crate) until: Option<i64>,
    #[serde(default)]
    pub(crate) rollover: i64,
    #[serde(default = "default_priority")]
    pub(crate) priority: u8,
}

fn default_priority() -> u8 {
    50
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Every {
    Day,
    Week,
    Month,
    Year,
}

impl AllowanceSetting {
    pub(crate) fn removing(name: &'static str) -> Self {
        Self { name, terms: None, states_its_start: false }
    }

    pub(crate) fn method(&self) -> &'static str {
        if self.terms.is_some() { "PUT" } else { "DELETE" }
    }

    pub(crate) fn body(&self, description: &str) -> Value {
        let Some(terms) = self.terms else { return json!({"description": description}) };
        let text = |micros| Timestamp::try_from(micros).unwrap().to_string();
        json!({
            "amount": terms.amount,
            "every": terms.every,
            "starts_at": self.states_its_start.then(|| text(terms.starts_at)),
            "until": terms.until.map(text),
            "rollover": terms.rollover,
            "priority": terms.priority,
            "description": description,
        })
    }
}
