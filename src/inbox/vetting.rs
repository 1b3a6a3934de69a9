//! Doubts that come from the account, and not from the event: its balance may hold the money already.

use super::case::Case;
use super::history::search;
use super::kept::STUCK_AFTER;
use super::obstacle::Stop;
use super::{Inbox, earlier};
use crate::clock::Timestamp;
use crate::ledger::operations::Opening;
use crate::ledger::{Account, AccountId, Entry, Kind, Minor, RecordId};
use crate::providers::Effect;
use crate::store::{Direction, History};

impl Inbox<'_> {
    /// `deposit` is what it would credit, if that is a deposit. `since` is when the event, or another
    /// about the same money, was first parked.
    pub(super) async fn vet(
        &self,
        case: &Case<'_>,
        account: &Account,
        deposit: Option<Minor>,
        since: Option<Timestamp>,
    ) -> Result<(), Stop> {
        if case.correction().is_some() {
            return Ok(());
        }
        case.doubt(self.doubt_of_import(case, account).await?)?;
        // Only the parked table knows of an instruction, or of an event from before an upgrade.
        let is_instruction = matches!(case.fact.effect, Effect::Instructed { .. });
        let may_be_unlisted = is_instruction
            && (deposit.is_some() || account.details.last_adjustment.is_some())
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
        case.doubt(earlier::doubt_of(self.service, case.fact, account, since).await?)?;
        let Some((due, since)) = deposit.zip(since) else { return Ok(()) };
        case.doubt(self.doubt_of_deposit(&account.id, due, since).await?)
    }

    /// For a deposit that has waited for so long that someone may have made it through the API. A
    /// shorter wait is usual, and so is a deposit meanwhile, such as a new account's bonus.
    async fn doubt_of_deposit(
        &self,
        account: &AccountId,
        due: Minor,
        since: Timestamp,
    ) -> Result<Option<String>, Stop> {
        if self.service.clock().now().since(since) < STUCK_AFTER {
            return Ok(None);
        }
        // This may be only the first of an invoice's lines or months, so a larger sum counts too.
        let may_cover_it = |entry: &Entry| {
            let is_enough = entry.movement.as_ref().is_some_and(|it| it.balance_change >= due);
            let is_by_a_client = entry.key.as_ref().is_some_and(|key| key.space.is_of_api());
            (entry.kind == Kind::Deposit && is_enough && is_by_a_client)
                .then(|| format!("may have had this money already, as {}", entry.id))
        };
        // The application may have heard of the payment a little before payonce did.
        let whole = History::whole(account.clone(), Direction::OldestFirst);
        let history = History { from: Some(since.minus(STUCK_AFTER)), ..whole };
        let too_long = "has too many records to tell whether it has had this money already";
        let found = search(self.service, history, may_cover_it, too_long);
        Ok(found.await?.map(|found| {
            format!("`{account}` {found}; dismiss it if it was credited, and otherwise retry it")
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
