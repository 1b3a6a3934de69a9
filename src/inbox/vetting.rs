//! Doubts that come from the account, and not from the event: its balance may hold the money already.

use super::case::Case;
use super::history::search;
use super::kept::STUCK_AFTER;
use super::obstacle::Stop;
use super::{Inbox, earlier};
use crate::clock::Timestamp;
use crate::ledger::operations::{Change, Opening};
use crate::ledger::{Account, Entry, Kind, RecordId};
use crate::providers::Effect;
use crate::store::{Direction, History};

impl Inbox<'_> {
    /// `since` is when the event, or another about the same money, was first parked.
    pub(super) async fn vet(
        &self,
        case: &Case<'_>,
        account: &Account,
        since: Option<Timestamp>,
    ) -> Result<(), Stop> {
        if case.correction().is_some() {
            return Ok(());
        }
        case.doubt(self.doubt_of_import(case, account).await?)?;
        // Only the parked table knows of an instruction, or of an event from before an upgrade.
        let is_instruction = matches!(case.fact.effect, Effect::Instructed { .. });
        let may_be_unlisted = is_instruction && account.details.last_adjustment.is_some()
            || earlier::may_have_parked(case.fact, account);
        let since = match since {
            None if may_be_unlisted => {
                self.service.parked_event(case.id).await?.map(|row| row.parked_at)
            }
            since => since,
        };
        let adjustment =
            account.details.last_adjustment.filter(|it| since.is_some_and(|since| it.at >= since));
        case.doubt(adjustment.map(|it| earlier::adjusted(account, RecordId::from(it))))?;
        case.doubt(earlier::doubt_of(self.service, case.fact, account, since).await?)
    }

    /// Stops a deposit that has waited for so long that someone may have made it through the API. A
    /// shorter wait is usual, and so is a deposit meanwhile, such as a new account's bonus.
    pub(super) async fn vet_deposit(
        &self,
        case: &Case<'_>,
        change: &Change,
        since: Option<Timestamp>,
    ) -> Result<(), Stop> {
        let (Change::Deposit { movement: due, .. } | Change::Period { movement: due, .. }) = change
        else {
            return Ok(());
        };
        let has_waited = |since: &_| self.service.clock().now().since(*since) >= STUCK_AFTER;
        let Some(since) = since.filter(has_waited).filter(|_| case.correction().is_none()) else {
            return Ok(());
        };
        // This may be only the first of an invoice's lines or months, so a larger sum counts too.
        let may_cover_it = |entry: &Entry| {
            let is_enough =
                entry.movement.as_ref().is_some_and(|it| it.balance_change >= due.amount);
            let is_by_a_client = entry.key.as_ref().is_some_and(|key| key.space.is_of_api());
            (entry.kind == Kind::Deposit && is_enough && is_by_a_client)
                .then(|| format!("may have had this money already, as {}", entry.id))
        };
        // The application may have heard of the payment a little before payonce did.
        let whole = History::whole(due.account.clone(), Direction::OldestFirst);
        let history = History { from: Some(since.minus(STUCK_AFTER)), ..whole };
        let too_long = "has too many records to tell whether it has had this money already";
        let found = search(self.service, history, may_cover_it, too_long);
        case.doubt(found.await?.map(|found| {
            format!(
                "`{}` {found}; dismiss it if it was credited, and otherwise retry it",
                due.account
            )
        }))
    }

    /// Whole seconds are compared, since some providers give no more.
    async fn doubt_of_import(
        &self,
        case: &Case<'_>,
        account: &Account,
    ) -> Result<Option<String>, Stop> {
        let (at, opened_at) = (case.fact.occurred_at(), account.created_at);
        let Some(at) =
            at.filter(|at| case.fact.return_id().is_none() && at.seconds() < opened_at.seconds())
        else {
            return Ok(None);
        };
        let opening = self.service.record(Opening::key_of(&account.id).record_id()).await?;
        let verb = if case.fact.space.is_of_provider() { "paid" } else { "sent" };
        Ok(opening.filter(|opening| opening.entry.created_by == Opening::BY_IMPORT).map(|_| {
            format!(
                "it was {verb} at {at}, before the import of `{}` at {opened_at}; dismiss it if the \
                 imported balance holds it, and otherwise retry it",
                account.id
            )
        }))
    }
}
