//! The vocabulary of a history: what clients, providers and operators say, what is answered, what
//! is stored and posted, and what can go wrong. Nothing here draws a number or judges anything.

mod accounts;
mod act;
mod allowances;
mod clients;
mod commit;
mod destinations;
mod exchange;
mod fact;
mod fault;
mod limits;
mod outgoing;
mod plan;
mod record;
mod request;
mod time;
mod write;

use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

pub(crate) use self::accounts::{
    AccountId, FULL, GREATEST_BALANCE, IMPORTED_BALANCE, IN_EUROS, LATE, ORDINARY, SCRIPTED,
    SUBSCRIBERS, WITH_GRANTS,
};
pub(crate) use self::act::{Act, Deed, Ending, OPERATOR};
pub(crate) use self::allowances::{AllowanceSetting, Every, Terms};
pub(crate) use self::clients::{CAPPED_CLIENT, MAX_AMOUNT, client_settings};
pub(crate) use self::commit::{allowances_in, in_commit_order};
pub(crate) use self::destinations::{DESTINATIONS, Destination, NEGLECTED, destination_settings};
pub(crate) use self::exchange::{Answer, Exchange};
pub(crate) use self::fact::{
    ALLOWANCE_PRIORITY, Fact, News, Payment, Return, Sale, webhook_settings,
};
pub(crate) use self::fault::Fault;
pub(crate) use self::limits::{Limits, LimitsSetting, WHOLE_ACCOUNT, Window};
pub(crate) use self::outgoing::{Crossing, Delivery, Event, GrantLeft, Listing, Post, Shortfall};
pub(crate) use self::plan::{Invoice, InvoiceLine, Plan, ROLLOVER, months_after};
pub(crate) use self::record::{
    AllowanceChange, Amended, GrantChange, GrantRules, LimitsChange, Movement, OldAndNew, Period,
    ReachedLimit, Record, short,
};
pub(crate) use self::request::{Ask, Expiry, Extent, Patch, Request, Taking, reference_under};
pub(crate) use self::time::{DAY, SECOND};
pub(crate) use self::write::Write;

/// Everything that happened under one seed, in order.
#[derive(Clone, Default)]
pub(crate) struct History {
    pub(crate) exchanges: Vec<Exchange>,
    /// In the order in which they took effect. A count of these is the checker's only clock.
    pub(crate) writes: Vec<Write>,
    /// The indexes of the writes that each call made at once.
    pub(crate) calls: Vec<Range<usize>>,
    pub(crate) acts: Vec<Act>,
    pub(crate) posts: Vec<Post>,
    pub(crate) listings: Vec<Listing>,
    pub(crate) calm_sweeps: Vec<CalmSweep>,
    /// The account whose holds are all released, spending refunded and grants ended.
    pub(crate) wound_up: Option<AccountId>,
    pub(crate) log: Vec<(Duration, Logged)>,
}

/// A sweep that met no fault, and so must have done all that was due.
#[derive(Clone)]
pub(crate) struct CalmSweep {
    /// The numbers of writes before and after it.
    pub(crate) writes: RangeInclusive<usize>,
    /// What its clock read when it began, in microseconds.
    pub(crate) began_at: i64,
}

#[derive(Clone)]
pub(crate) enum Logged {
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

impl History {
    /// The outgoing events, in the order in which they were stored.
    pub(crate) fn events(&self) -> impl Iterator<Item = &Event> {
        self.writes.iter().filter_map(|write| match write {
            Write::Announced(event) => Some(&**event),
            _ => None,
        })
    }

    /// The requests under the record's key that may have written it: by their answers' request id,
    /// or because they have had no answer.
    pub(crate) fn possible_authors<'h>(
        &'h self,
        record: &'h Record,
    ) -> impl Iterator<Item = &'h Exchange> + Clone {
        self.exchanges.iter().filter(|exchange| {
            matches!(&exchange.request, Request::Keyed { key, .. } if key == record.key())
                && exchange.answer.as_ref().is_none_or(|it| it.request_id == record.request_id)
        })
    }

    /// The operations of its batch, itself included. None for a single request.
    pub(crate) fn batch_of(&self, exchange: &Exchange) -> &[Exchange] {
        &self.exchanges[exchange.batch.clone().unwrap_or_default()]
    }

    /// What the providers have sent, with its repeats, by the time of this many writes.
    pub(crate) fn facts_sent(&self, writes: usize) -> impl Iterator<Item = Fact> {
        let sent = self.exchanges.iter().filter(move |exchange| exchange.writes_before <= writes);
        sent.filter_map(
            |it| if let Request::Deliver(fact) = it.request { Some(fact) } else { None },
        )
    }

    /// Each fault, as often as it struck.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Fault> {
        self.log.iter().filter_map(|(_, logged)| match logged {
            Logged::Fault(fault, _) => Some(*fault),
            _ => None,
        })
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, logged) in &self.log {
            write!(f, "{:>8.3}  ", at.as_secs_f64())?;
            match logged {
                Logged::Sent(index) => {
                    let Exchange { request, instance, batch, is_capped, .. } =
                        &self.exchanges[*index];
                    let batch = batch.as_ref().map_or(String::new(), |it| format!(" of {it:?}"));
                    let by = if *is_capped { " by the capped client" } else { "" };
                    writeln!(f, "request {index}{batch}{by} to instance {instance}: {request:?}")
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
