//! Facts into postings: apply, park, retry and dismiss.
//!
//! ```text
//! fact ─merge─► what is known of its payment ─► what is due ─less what is posted─► records
//! ```
//!
//! What is known and what is posted lie in one side row, which changes in the commit that moves the
//! money. So two events of one payment cannot miss each other, and their order does not matter.
//!
//! A receipt means that the event is applied, was applied before, moves no money, or is parked
//! durably. Anything less is an error, so that the provider delivers it again.

mod apply;
pub(crate) mod audit;
mod case;
mod earlier;
mod finding;
mod history;
mod instruction;
mod kept;
pub(crate) mod listing;
pub(crate) mod lookup;
mod merge;
mod obstacle;
pub(crate) mod operator;
pub(crate) mod retry;
mod rows;
mod state;
mod vetting;
mod whole_sum;

use self::case::{Case, Will};
pub(crate) use self::merge::{NEEDS_AN_AMOUNT, NEEDS_ITS_PAYMENT, PAYMENT_DISMISSED};
pub(crate) use self::obstacle::Unsettled;
use self::obstacle::{Cause, Obstacle};
use crate::ledger::operations::is_dismissal;
use crate::ledger::{Entry, MaxAmount, ParkedId, Status};
use crate::providers::{Effect, Event, Fact, Reading};
use crate::service::{Preview, Service};
use crate::store::Parked;
use crate::telemetry::Metric;

/// One delivery's or one retry's access to the ledger.
pub(crate) struct Inbox<'a> {
    /// For a delivery or a retry, all its calls share one request's budget.
    service: &'a Service,
    /// A source's name, or an operator's.
    created_by: &'a str,
    request_id: &'a str,
    /// Nothing is written, and a try ends at its first record.
    is_rehearsal: bool,
    /// The most that the operator may move, if one is acting.
    max_amount: Option<&'a MaxAmount>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Settlement {
    /// The record that stands for the event, which may be a decline or a void. An event that has
    /// moved no money may have none.
    pub(crate) record: Option<Entry>,
    /// This try has written that record, or has told the ledger something new.
    pub(crate) is_new: bool,
    /// In a rehearsal: what writing that record would do.
    pub(crate) preview: Option<Box<Preview>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Receipt {
    Settled(Box<Settlement>),
    Parked { id: ParkedId, reason: String },
    Ignored(String),
}

impl<'a> Inbox<'a> {
    pub(crate) fn new(service: &'a Service, created_by: &'a str, request_id: &'a str) -> Self {
        Self { service, created_by, request_id, is_rehearsal: false, max_amount: None }
    }

    pub(crate) async fn receive(
        &self,
        Reading { event, text }: Reading<'_>,
    ) -> Result<Receipt, Unsettled> {
        let mut receipts = Vec::new();
        for part in event.into_parts() {
            receipts.push(match part {
                Event::Fact(fact) => self.receive_fact(&fact, text).await?,
                Event::Subscriber { space, subscription, account } => Receipt::Settled(Box::new(
                    self.note_subscriber(space, &subscription, &account).await?,
                )),
                Event::Ignored(reason) => Receipt::Ignored(reason),
                Event::Several(_) => continue,
            });
        }
        // The first that is about money stands for the event.
        let first = receipts.into_iter().min_by_key(|it| matches!(it, Receipt::Ignored(_)));
        Ok(first.unwrap_or(Receipt::Ignored(String::new())))
    }

    async fn receive_fact(&self, fact: &Fact, text: &[u8]) -> Result<Receipt, Unsettled> {
        let case = Case { fact, id: kept::id_of(fact), parked_at: None, will: Will::Apply };
        let Obstacle { cause, reason, account } = match self.apply(&case).await {
            Ok(settlement) => return Ok(Receipt::Settled(Box::new(settlement))),
            Err(stop) => stop.into_obstacle()?,
        };
        let row = Parked {
            reason,
            account,
            ..kept::new_row(fact, self.created_by, text, self.service.clock().now())?
        };
        let is_new = self.service.park(&row).await?;
        if is_new && cause != Cause::Foreign {
            self.service.metrics().count(Metric::EventsParked);
        }
        // The sweep keeps other events' reasons up to date, but never tries an instruction.
        if !is_new
            && matches!(fact.effect, Effect::Instructed { .. })
            && let Some(old) = self.service.parked_event(row.id).await?
            && old.reason != row.reason
        {
            self.service.repark(Parked { reason: row.reason.clone(), ..old }).await?;
        }
        Ok(Receipt::Parked { id: row.id, reason: row.reason })
    }
}

/// Why a record moved no money, if it is a void or a decline.
pub(crate) fn why_nothing_moved(record: &Entry) -> Option<String> {
    match record.status {
        _ if is_dismissal(record) => Some("an operator dismissed it".to_owned()),
        Status::Void => Some("it only notes what the provider said".to_owned()),
        _ => record.decline_code.map(|code| code.to_string()),
    }
}

/// What a record did, for an operator.
pub(crate) fn describe(record: &Entry) -> String {
    if let Some(amended) = &record.details.amended {
        return format!("a change to the account `{}`", amended.account);
    }
    match (&record.movement, record.decline_code) {
        (_, Some(code)) => format!("a decline, for {code}"),
        (Some(moved), None) => {
            let sum = moved.currency.in_major_units(moved.amount.get());
            format!("a {} of {sum} {} on `{}`", record.kind, moved.currency, moved.account)
        }
        (None, None) if is_dismissal(record) => "a dismissal".to_owned(),
        (None, None) => "a void".to_owned(),
    }
}
