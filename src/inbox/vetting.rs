//! Doubts that come from the account, and not from the event: its balance may hold the money already.

use super::case::Case;
use super::obstacle::Stop;
use super::{Inbox, earlier};
use crate::clock::Timestamp;
use crate::ledger::operations::Opening;
use crate::ledger::{Account, RecordId};
use crate::providers::Effect;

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
