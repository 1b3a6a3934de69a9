//! Adding a fact to what is known of its payment. Nothing here does I/O.
//!
//! A fact that cannot be added leaves the rows as they were, and is parked.

mod by_hand;
mod deposited;
mod sale;
mod statement;

pub(super) use self::sale::worth;
use super::case::{Case, Will};
use super::kept;
use super::obstacle::{Cause, Stop};
use super::rows::Rows;
use super::state::{NewRecord, Payment};
use crate::ledger::operations::Rejection;
use crate::ledger::{Account, AccountId, Kind, RecordId};
use crate::providers::{Effect, Fact, Gist};

/// Ends the reason of an event that does not show its payment.
pub(crate) const NEEDS_ITS_PAYMENT: &str = "; to retry it, give its payment's id as `provider_id`";
/// Ends the reason of a return whose share cannot be worked out.
pub(crate) const NEEDS_AN_AMOUNT: &str = "; retry it with an amount";

/// Starts the reason of a return that will never have a deposit.
pub(crate) const PAYMENT_DISMISSED: &str = "its payment was dismissed";

#[expect(clippy::large_enum_variant, reason = "there is one to a try")]
pub(super) enum Merged {
    /// It changes nothing that is due. The record is given if its payment does not show it.
    Known(Option<RecordId>),
    /// Its returns may now differ from their records.
    Heard {
        is_news: bool,
    },
    Post(NewRecord),
}

struct Merge<'m, 'a> {
    case: &'m Case<'a>,
    rows: &'m mut Rows,
}

pub(super) fn merge(case: &Case<'_>, rows: &mut Rows) -> Result<Merged, Stop> {
    let mut changed = rows.clone();
    let merged = Merge { case, rows: &mut changed }.fact();
    match (merged, case.will) {
        (Err(Stop::Blocked(it)), _)
            if it.cause == Cause::Conflict && case.is_despite_conflict() =>
        {
            Merge { case, rows }.despite_conflict().map(Merged::Post)
        }
        (Ok(Merged::Heard { .. } | Merged::Post(_)) | Err(_), Will::Dismiss(_)) => {
            Merge { case, rows }.dismissal().map(Merged::Post)
        }
        (merged, _) => merged.inspect(|_| *rows = changed),
    }
}

impl Merge<'_, '_> {
    fn fact(&mut self) -> Result<Merged, Stop> {
        let fact = self.case.fact;
        let ids = [self.case.id, kept::id_of(fact), kept::former_id_of(fact)];
        let marks =
            self.rows.states().flat_map(|state| ids.iter().filter_map(|id| state.settled.get(id)));
        if let Some(record) = marks.max() {
            return Ok(Merged::Known(*record));
        }
        match &fact.effect {
            Effect::Paid(sale) => self.sale(Some(sale)),
            Effect::Linked(_) => self.check_link(),
            Effect::Uncollected => self.uncollected(),
            Effect::Returned(said) => self.statement(said, false),
            Effect::Unclear { gist: Gist { kind: Kind::Deposit, .. }, .. } => self.sale(None),
            Effect::Unclear { gist: gist @ Gist { of: Some(of), .. }, .. } => {
                self.unclear_return(gist, of)
            }
            Effect::Unclear { .. } | Effect::Instructed { .. } => self.adjustment(),
        }
    }

    fn uncollected(&mut self) -> Result<Merged, Stop> {
        let payment = self.payment()?;
        if let Some(deposit) = payment.deposits.first() {
            let record = deposit.record;
            return Err(Stop::conflict(format!(
                "it says that nothing was captured, yet {record} was credited"
            )));
        }
        Ok(Merged::Heard { is_news: !std::mem::replace(&mut payment.is_uncollected, true) })
    }

    /// The fact's one payment.
    fn payment(&mut self) -> Result<&mut Payment, Stop> {
        let reason = match self.case.fact {
            fact if fact.unused_time().is_some() => {
                "no invoice that has been applied is known to have bought this time"
            }
            Fact { invoice: Some(_), .. } => "its invoice has not been applied",
            _ => "it names no payment",
        };
        let id =
            self.rows.payment_ids.first().cloned().ok_or_else(|| self.without_payment(reason))?;
        Ok(&mut self.rows.state_mut(&id).payment)
    }

    fn without_payment(&self, reason: &str) -> Stop {
        let reason = self.case.fact.awaits_operator.as_deref().unwrap_or(reason);
        Stop::waiting(format!("{reason}{NEEDS_ITS_PAYMENT}"))
    }

    fn account(&self, id: Option<&AccountId>) -> Result<&Account, Stop> {
        let reason = self.case.fact.awaits_operator.as_deref().unwrap_or(
            match self.case.fact.subscription {
                Some(_) => "it names no account, and no Checkout Session of its subscription has",
                None => "it names no account",
            },
        );
        let id = id.ok_or_else(|| Stop::waiting(reason))?;
        Ok(self.rows.account(id).ok_or_else(|| Rejection::AccountNotFound(id.clone()))?)
    }

    /// Notes an operator's word on the event itself, which then stands for it.
    fn mark_settled(&mut self, record: Option<RecordId>) {
        let Case { fact, id, .. } = *self.case;
        self.rows
            .state_mut(self.case.anchor())
            .settled
            .extend([id, kept::id_of(fact)].map(|id| (id, record)));
    }

    /// For an unclear event, about money that has a record already.
    fn may_repeat(&self, record: Option<RecordId>) -> Stop {
        let why = self.case.fact.awaits_operator.as_deref().unwrap_or("it is unclear");
        let record = record.map_or("an earlier event".to_owned(), |record| record.to_string());
        Stop::conflict(format!("{why}; it may repeat {record}"))
    }
}

/// The reason for parking a fact whose money an operator may have settled in another way.
fn settled_by_hand(record: RecordId) -> String {
    format!(
        "what may be the same money was dismissed or posted as {record}; see whether that has settled this too"
    )
}
