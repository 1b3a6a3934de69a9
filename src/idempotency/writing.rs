//! Handing a commit to the store.

use super::Protocol;
use crate::ledger::plan::Commit;
use crate::ledger::{Account, AccountId, RowKey};
use crate::store::{Committed, Locks, Proposal, Refusal, StoreError};

/// A first plan may rest on rows that were long out of date, which is no reason to wait. After this
/// many more, the rows are changing under us, and a pause helps.
pub(super) const REPLANS_WITHOUT_A_PAUSE: u32 = 2;

impl Protocol {
    /// One try, under the locks of an earlier refusal if there are any.
    pub(super) async fn write<'s>(
        &'s self,
        proposal: Proposal<'_>,
        locks: Option<Box<dyn Locks + 's>>,
    ) -> Committed<'s> {
        let result = match locks {
            Some(locks) => locks.commit(proposal).await?,
            None => {
                self.ledger_state().await?.admit_write()?;
                self.store.commit(proposal).await?
            }
        };
        match &result {
            Ok(()) => {
                self.recent.committed(proposal.commit);
                // Sending fails only if the process has no sender of events.
                for event in &proposal.commit.events {
                    drop(self.new_events.send(event.id));
                }
            }
            Err(Refusal::Stale { rows, .. }) => self.recent.corrected_by(rows),
            Err(Refusal::KeysRunning(_) | Refusal::Contended(_)) => {}
        }
        Ok(result)
    }

    /// One try at a commit that has no key and no account. Says whether it was written.
    pub(crate) async fn write_if_unchanged(&self, commit: &Commit) -> Result<bool, StoreError> {
        match self.write(Proposal::of(commit), None).await? {
            Ok(()) => Ok(true),
            Err(Refusal::Stale { locks, .. }) => release_locks(locks).await.map(|()| false),
            Err(Refusal::KeysRunning(_) | Refusal::Contended(_)) => Err(StoreError::Busy),
        }
    }

    /// One try at a change that has no key and needs one account. Returns what `plan` gave, once that
    /// is written, or else the account for which it gave nothing.
    pub(crate) async fn change_account(
        &self,
        id: &AccountId,
        plan: impl Fn(Option<&Account>) -> Option<Commit>,
    ) -> Result<Result<Commit, Option<Account>>, StoreError> {
        let (mut rows, mut locks) = (self.read(&[RowKey::Account(id.clone())]).await?, None);
        for _ in 0..=REPLANS_WITHOUT_A_PAUSE {
            let Some(commit) = plan(rows.account(id)) else {
                release_locks(locks).await?;
                return Ok(Err(rows.account(id).cloned()));
            };
            let proposal = Proposal { wait_for: Some(id), ..Proposal::of(&commit) };
            match self.write(proposal, locks.take()).await? {
                Ok(()) => return Ok(Ok(commit)),
                Err(Refusal::Stale { rows: now, locks: held }) => (rows, locks) = (now, held),
                Err(Refusal::KeysRunning(_) | Refusal::Contended(_)) => break,
            }
        }
        release_locks(locks).await.and(Err(StoreError::Busy))
    }
}

pub(super) async fn release_locks(locks: Option<Box<dyn Locks + '_>>) -> Result<(), StoreError> {
    match locks {
        Some(locks) => locks.release().await,
        None => Ok(()),
    }
}
