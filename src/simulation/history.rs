//! Everything that happened under one seed, in order.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::allowances::AllowanceChange;
use super::deployment::Reply;
use super::fault::Fault;
use super::limits::{LimitsChange, ReachedLimit};
use super::operators::Act;
use super::outgoing::{CalmSweep, Delivery, Event, Listing, Post};
use super::request::{Account, Request};
use crate::clock::Timestamp;

#[derive(Default)]
pub(super) struct History {
    pub(super) exchanges: Vec<Exchange>,
    /// In the order in which they took effect. A count of these is the checker's only clock.
    pub(super) writes: Vec<Write>,
    /// The indexes of the writes that each call made at once.
    pub(super) calls: Vec<Range<usize>>,
    pub(super) acts: Vec<Act>,
    pub(super) posts: Vec<Post>,
    pub(super) listings: Vec<Listing>,
    pub(super) calm_sweeps: Vec<CalmSweep>,
    /// The account whose holds are all released, spending refunded and grants ended.
    pub(super) wound_up: Option<Account>,
    pub(super) log: Vec<(Duration, Logged)>,
}

pub(super) enum Logged {
    /// An index into the exchanges.
    Sent(usize),
    Ended(usize),
    /// An index into the writes.
    Wrote(usize),
    /// An index into the posts.
    Posted(usize),
    Acknowledged(usize),
    Fault(Fault, String),
    Note(String),
}

/// One HTTP request, or one operation of a batch, as its client saw it.
pub(super) struct Exchange {
    pub(super) request: Request,
    /// The indexes of its batch's exchanges, which are in the order given.
    pub(super) batch: Option<Range<usize>>,
    pub(super) instance: usize,
    pub(super) writes_before: usize,
    pub(super) answer: Option<Answer>,
}

#[derive(Clone)]
pub(super) struct Answer {
    pub(super) status: u16,
    pub(super) body: Value,
    pub(super) replayed: bool,
    pub(super) request_id: String,
    /// From the router's first sight of the request to its reply.
    pub(super) took: Option<Duration>,
    /// What the instance's clock read at those two moments, in microseconds.
    pub(super) clock: [i64; 2],
    pub(super) writes_before: usize,
    /// The exit and cause from the log line, for the reader only.
    pub(super) trail: String,
}

impl History {
    /// The outgoing events, in the order in which they were stored.
    pub(super) fn events(&self) -> impl Iterator<Item = &Event> {
        self.writes.iter().filter_map(|write| match write {
            Write::Announced(event) => Some(&**event),
            _ => None,
        })
    }

    /// The requests under the record's key that may have written it: by their answers' request id,
    /// or because they have had no answer.
    pub(super) fn possible_authors<'h>(
        &'h self,
        record: &'h Record,
    ) -> impl Iterator<Item = &'h Exchange> + Clone {
        self.exchanges.iter().filter(|exchange| {
            matches!(&exchange.request, Request::Keyed { key, .. } if key == record.key())
                && exchange.answer.as_ref().is_none_or(|it| it.request_id == record.request_id)
        })
    }

    /// The operations of its batch, itself included. None for a single request.
    pub(super) fn batch_of(&self, exchange: &Exchange) -> &[Exchange] {
        &self.exchanges[exchange.batch.clone().unwrap_or_default()]
    }
}

impl Answer {
    pub(super) fn new(Reply { http: reply, clock, took }: Reply, writes_before: usize) -> Self {
        let exit = reply.trail.exit.map(|exit| format!("({exit:?}) "));
        Self {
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

    /// The answer to one operation of a batch.
    pub(super) fn result(&self, position: usize) -> Self {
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
    pub(super) fn invites_retry(&self) -> bool {
        self.status == 409 || self.status >= 500
    }

    /// The record in a 201 or a 402.
    pub(super) fn record(&self) -> &Value {
        self.body.get("payment").unwrap_or(&self.body)
    }
}

/// A change to a table.
#[derive(Clone, Debug)]
pub(super) enum Write {
    /// The records of one request. Those of a group follow each other, in the order of the call.
    Records(Vec<Record>),
    Opened {
        account: String,
        currency: String,
        low_balance: Option<i64>,
    },
    /// The ids of an account's allowances, when they have changed. The row's version is at least
    /// its writer's time, in microseconds.
    Listed {
        account: String,
        allowances: Vec<String>,
        version: i64,
    },
    Claimed {
        row: String,
        owner: String,
    },
    Freed {
        row: String,
        owner: String,
    },
    Vanished {
        row: String,
    },
    Announced(Box<Event>),
    /// A sender's lease or note, or a resend. `at` is the true time, in microseconds.
    Dispatched {
        event: String,
        deliveries: Vec<Delivery>,
        at: i64,
    },
    Deleted {
        event: String,
        at: i64,
    },
}

impl Write {
    pub(super) fn records(&self) -> &[Record] {
        if let Self::Records(records) = self { records } else { &[] }
    }
}

/// The stored form of a record, read with none of the product's types.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Record {
    pub(super) id: String,
    pub(super) kind: String,
    pub(super) status: String,
    #[serde(default)]
    pub(super) movement: Movement,
    pub(super) parent: Option<String>,
    pub(super) decline_code: Option<String>,
    pub(super) key: Option<Key>,
    pub(super) provider: Option<Reported>,
    pub(super) created_by: String,
    pub(super) request_id: String,
    /// In microseconds, as is `expires_at`.
    pub(super) created_at: i64,
    pub(super) expires_at: Option<i64>,
    description: Option<String>,
    #[serde(default)]
    pub(super) details: Details,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) struct Details {
    pub(super) amended: Option<Amended>,
    pub(super) grant: Option<GrantRules>,
    #[serde(default)]
    pub(super) grant_changes: Vec<GrantChange>,
    pub(super) declined_by: Option<String>,
    #[serde(default)]
    legs: Vec<Value>,
    expired_part: Option<ExpiredPart>,
    #[serde(default)]
    pub(super) cash_only: bool,
    #[serde(default)]
    pub(super) spenders: Vec<String>,
    pub(super) limit: Option<ReachedLimit>,
    /// Only the tally reads these two.
    #[serde(default)]
    pub(super) overage_change: i64,
    pub(super) repayments: Option<Value>,
}

/// What a provider said.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Reported {
    id: String,
    pub(super) amount: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct ExpiredPart {
    amount: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct GrantRules {
    pub(super) priority: u8,
    pub(super) expires_at: Option<i64>,
    pub(super) remind_at: Option<i64>,
    pub(super) period: Option<Period>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Period {
    pub(super) ends_at: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct GrantChange {
    pub(super) id: String,
    pub(super) balance_change: i64,
    pub(super) held_change: i64,
}

/// The settings whose values an amendment changed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Amended {
    pub(super) account: String,
    pub(super) frozen: Option<OldAndNew<bool>>,
    pub(super) overdraft_limit: Option<OldAndNew<i64>>,
    pub(super) low_balance: Option<OldAndNew<Option<i64>>>,
    pub(super) time_zone: Option<OldAndNew<String>>,
    pub(super) allowance: Option<AllowanceChange>,
    pub(super) limits: Option<LimitsChange>,
    #[serde(default)]
    pub(super) metadata_keys: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct OldAndNew<T> {
    pub(super) old: T,
    pub(super) new: T,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(super) struct Movement {
    pub(super) account: String,
    pub(super) amount: i64,
    pub(super) balance_change: i64,
    pub(super) held_change: i64,
}

/// The workload uses no name in two key spaces.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub(super) struct Key {
    pub(super) name: String,
}

impl Record {
    pub(super) fn key(&self) -> &str {
        self.key.as_ref().map_or("", |key| &key.name)
    }

    /// Empty for a void.
    pub(super) fn account(&self) -> &str {
        self.details.amended.as_ref().map_or(&self.movement.account, |amended| &amended.account)
    }

    /// Neither a decline, a void nor an amendment.
    pub(super) fn is_posted(&self) -> bool {
        self.decline_code.is_none() && !self.movement.account.is_empty()
    }

    pub(super) fn provider_id(&self) -> Option<&str> {
        self.provider.as_ref().map(|reported| &*reported.id)
    }

    pub(super) fn is_return(&self) -> bool {
        matches!(&*self.kind, "provider_refund" | "chargeback")
    }

    pub(super) fn is_dismissal(&self) -> bool {
        self.status == "void" && self.provider.is_none()
    }

    /// The index of the operator's act that gave it its reason.
    pub(super) fn act(&self) -> Option<usize> {
        self.description.as_ref()?.strip_prefix("act ")?.parse().ok()
    }

    /// What a return or a reversal did not move, because that had expired.
    pub(super) fn expired_part(&self) -> i64 {
        self.details.expired_part.as_ref().map_or(0, |part| part.amount)
    }

    pub(super) fn share(&self) -> i64 {
        self.movement.amount + self.expired_part()
    }

    /// Of the patch that an amendment comes from.
    pub(super) fn serial(&self) -> Option<&str> {
        self.details.amended.as_ref().and(self.description.as_deref())
    }

    /// Such as `debit`, `capture` or `insufficient_funds`.
    pub(super) fn outcome(&self) -> String {
        let is_capture = self.kind == "debit" && self.parent.is_some();
        match (&self.decline_code, self.key()) {
            (Some(code), _) if is_capture && code == "account_frozen" => {
                "account_frozen for a capture".to_owned()
            }
            (Some(code), _) if self.kind == "transfer_refund_in" => {
                format!("{code} for a transfer's refund")
            }
            (Some(code), _) => code.clone(),
            _ if self.kind == "transfer_out" && self.parent.is_some() => {
                "capture of escrow".to_owned()
            }
            _ if self.details.cash_only && self.kind == "hold" => "escrow".to_owned(),
            _ if self.kind == "transfer_out" && !self.details.legs.is_empty() => "split".to_owned(),
            _ if self.status == "void" => "void".to_owned(),
            (_, key) if self.kind == "expiration" && !key.starts_with("expire:") => {
                "early end".to_owned()
            }
            _ if self.is_renewal() => "renewal".to_owned(),
            _ if self.is_by_an_allowance() => "cut".to_owned(),
            _ if self.kind == "expiration" => "expiration".to_owned(),
            _ if self.details.grant.is_some() => "grant".to_owned(),
            (_, key) if key.starts_with("expire:") => "expiry".to_owned(),
            (_, key) if key.starts_with("paid:") => "provider payment".to_owned(),
            (_, key) if key.starts_with("amend:") => "amendment without a key".to_owned(),
            _ if is_capture && self.movement.amount == 0 => "capture of 0".to_owned(),
            _ if is_capture => "capture".to_owned(),
            _ => self.kind.clone(),
        }
    }
}

/// Enough of an id or a token to follow it through one history.
pub(super) fn short(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Movement { account, balance_change, held_change, .. } = &self.movement;
        write!(f, "{} [{}] {}", short(&self.id), self.key(), self.outcome())?;
        if let (Some(amended), Some(serial)) = (&self.details.amended, self.serial()) {
            return write!(f, " from patch {serial}: {amended:?}");
        }
        write!(f, " on {account}: balance {balance_change:+}, held {held_change:+}")?;
        for GrantChange { id, balance_change, held_change } in &self.details.grant_changes {
            write!(f, " ({} {balance_change:+}, held {held_change:+})", short(id))?;
        }
        Ok(())
    }
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Records(records) => {
                let each: Vec<_> = records.iter().map(Record::to_string).collect();
                f.write_str(&each.join(" and "))
            }
            Self::Opened { account, currency, low_balance } => {
                write!(f, "{account} opened in {currency}, low at {low_balance:?}")
            }
            Self::Listed { account, allowances, .. } => {
                let ids = Vec::from_iter(allowances.iter().map(|id| short(id)));
                write!(f, "{account} has the allowances {ids:?}")
            }
            Self::Claimed { row, owner } => write!(f, "{} claimed by {}", short(row), short(owner)),
            Self::Freed { row, owner } => write!(f, "{} freed by {}", short(row), short(owner)),
            Self::Vanished { row } => write!(f, "{} loses its row", short(row)),
            Self::Announced(event) => write!(f, "{event}"),
            Self::Dispatched { event, deliveries, .. } => {
                let each: Vec<_> = deliveries.iter().map(Delivery::to_string).collect();
                write!(f, "{}: {}", short(event), each.join(", "))
            }
            Self::Deleted { event, .. } => write!(f, "{} deleted", short(event)),
        }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let telling = ["code", "result", "id"].iter().find_map(|name| self.body[name].as_str());
        let replayed = if self.replayed { " replayed" } else { "" };
        write!(f, "{} {}{replayed} {}", self.status, telling.unwrap_or_default(), self.trail)
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, logged) in &self.log {
            write!(f, "{:>8.3}  ", at.as_secs_f64())?;
            match logged {
                Logged::Sent(index) => {
                    let Exchange { request, instance, batch, .. } = &self.exchanges[*index];
                    let batch = batch.as_ref().map_or(String::new(), |it| format!(" of {it:?}"));
                    writeln!(f, "request {index}{batch} to instance {instance}: {request:?}")
                }
                Logged::Ended(index) => match &self.exchanges[*index].answer {
                    Some(answer) => writeln!(f, "request {index} gets {answer}"),
                    None => writeln!(f, "request {index} gets no answer"),
                },
                Logged::Wrote(index) => writeln!(f, "    write {index}: {}", self.writes[*index]),
                Logged::Posted(index) => {
                    let post = &self.posts[*index];
                    writeln!(f, "post {index}: {} to {}", short(post.event()), post.destination)
                }
                Logged::Acknowledged(index) => writeln!(f, "post {index} gets 2xx"),
                Logged::Fault(fault, target) => writeln!(f, "    ! {fault:?}: {target}"),
                Logged::Note(text) => writeln!(f, "-- {text}"),
            }?;
        }
        Ok(())
    }
}
