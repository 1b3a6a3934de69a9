//! One request's way through claim, commit and release.

use std::sync::Arc;

use futures_util::future::join;

use super::admission::{Demand, Pass, Waiter};
use super::member::{Ending, Member, replay, weight_of, wrote};
use super::reading::unread_by;
use super::{Budget, Exit, Outcome, Protocol, Settled};
use crate::ledger::operations::{Request, Stamp};
use crate::ledger::plan::accounts_of;
use crate::ledger::{Entry, ReadSet, RowKey};
use crate::store::{Claim, Lease, Owner, StoreError};

pub(super) struct Attempt<'a> {
    protocol: &'a Protocol,
    stamp: Stamp<'a>,
    claim: Claim,
    /// For the claim and the commit.
    work: Budget,
    /// For the release.
    whole: Budget,
}

/// What a request finds when it comes to its key.
#[expect(clippy::large_enum_variant, reason = "there is one to a request")]
enum KeyState {
    /// It is this request's to commit. These rows have been read for that.
    Free(ReadSet),
    Processing,
    Completed(Entry),
}

impl<'a> Attempt<'a> {
    pub(super) fn new(protocol: &'a Protocol, request: &'a Request<'a>, budget: Budget) -> Self {
        let stamp = Stamp::new(request, protocol.clock.now());
        let owner = Owner(format!("{:032x}", protocol.clock.random()));
        let claim = Claim { key: request.key.clone(), id: stamp.id, owner };
        Self { protocol, stamp, claim, work: budget.before_release(), whole: budget }
    }

    pub(super) async fn run(self, waiter: Option<&Waiter>) -> Settled {
        let demand = || Demand::default().and(accounts_of(&self.stamp, &ReadSet::default()));
        let mut pass = match self.protocol.admit(demand, self.whole, waiter).await {
            Ok(pass) => pass,
            Err(error) => {
                return Settled { outcome: Outcome::Failed(error), exit: Exit::NotAdmitted };
            }
        };
        let mut backoff = self.work.backoff(&*self.protocol.clock);
        loop {
            // Waiting for another request is no work for the store, so only the first try has a pass.
            let (outcome, exit) = self.settle(std::mem::take(&mut pass)).await;
            let waits = matches!(outcome, Outcome::InProgress) && self.work.is_patient();
            if !(waits && backoff.pause().await) {
                return Settled { outcome, exit };
            }
        }
    }

    async fn settle(&self, pass: Pass) -> (Outcome, Exit) {
        let running = self.protocol.running_keys.start(self.stamp.id);
        let state = match running {
            Some(_) => self.claim_and_read().await,
            None => {
                let record = self.record(self.work).await;
                record.map(|it| it.map_or(KeyState::Processing, KeyState::Completed))
            }
        };
        match state {
            Ok(KeyState::Free(rows)) => self.commit(rows, pass).await,
            Ok(KeyState::Processing) => (Outcome::InProgress, Exit::KeyProcessing),
            Ok(KeyState::Completed(entry)) => (self.replay(entry), Exit::KeyCompleted),
            // An unanswered claim may have landed.
            Err(error) => self.give_up(error, Exit::ClaimFailed).await,
        }
    }

    /// A claim stays after its commit, so only the record tells a finished key from an abandoned one.
    async fn claim_and_read(&self) -> Result<KeyState, StoreError> {
        let (mut in_the_way, rows) = join(self.claim(None), self.read_ahead()).await;
        if let Some(record) = rows.as_ref().ok().and_then(|rows| rows.record(self.stamp.id)) {
            return Ok(KeyState::Completed(record.entry.clone()));
        }
        while let Some(lease) = in_the_way? {
            if let Some(entry) = self.record(self.work).await? {
                return Ok(KeyState::Completed(entry));
            }
            if lease.is_live(self.protocol.clock.now()) {
                return Ok(KeyState::Processing);
            }
            in_the_way = self.claim(Some(&lease.owner)).await;
        }
        rows.map(KeyState::Free)
    }

    /// Returns the lease that is in the way, unless the key is now ours.
    async fn claim(&self, replacing: Option<&Owner>) -> Result<Option<Lease>, StoreError> {
        let Protocol { store, clock, .. } = self.protocol;
        let Some(claims) = store.claims() else { return Ok(None) };
        let claim = || claims.claim(&self.claim, clock.now(), replacing);
        let in_the_way = self.protocol.retrying(self.work, claim).await?;
        // After a lost reply, the claim meets its own write.
        Ok(in_the_way.filter(|lease| lease.owner != self.claim.owner))
    }

    /// If it reads anything, it reads the key's record too, which saves a replay a call.
    async fn read_ahead(&self) -> Result<ReadSet, StoreError> {
        let with_accounts = self.protocol.reads_accounts_ahead(&self.stamp);
        let (mut rows, own) = (ReadSet::default(), RowKey::Record(self.stamp.id));
        loop {
            let mut keys = unread_by(&self.stamp, &rows, with_accounts);
            if keys.is_empty() || rows.row(&own).is_some() {
                return Ok(rows);
            }
            if !rows.has_read(&own) && !keys.contains(&own) {
                keys.push(own.clone());
            }
            let read = || self.protocol.read_with_others(&keys);
            rows.update(self.protocol.retrying(self.work, read).await?);
        }
    }

    async fn commit(&self, rows: ReadSet, pass: Pass) -> (Outcome, Exit) {
        let request = self.stamp.request;
        let (mut member, ending) = Member::new(Arc::new(request.into()), &self.stamp, self.work);
        member.accounts = Vec::from_iter(accounts_of(&self.stamp, &rows));
        self.protocol.effort.note_account(member.accounts.first());
        member.weight = weight_of(&self.stamp, &rows);
        (member.rows, member.pass) = (rows, pass);
        match self.protocol.commit(vec![member], ending.within(self.work)).await {
            Ending::Committed(entry) => (Outcome::Stored(entry), Exit::Committed),
            Ending::MetOwnCommit(entry) => (Outcome::Stored(entry), Exit::MetOwnCommit),
            Ending::Taken(entry) => (self.replay(entry), Exit::PaymentExists),
            Ending::KeyRunning => (Outcome::InProgress, Exit::KeyProcessing),
            Ending::Rejected(why) => (Outcome::Rejected(why), self.release(Exit::Rejected).await),
            Ending::Failed(error) => self.give_up(error, Exit::Released).await,
        }
    }

    /// Fails, unless the key turns out to have a record. Both calls go at once, since time is short.
    async fn give_up(&self, error: StoreError, exit: Exit) -> (Outcome, Exit) {
        let may_have_written = exit != Exit::ClaimFailed;
        let (record, exit) = join(self.record(self.whole), self.release(exit)).await;
        let outcome = match record {
            Ok(Some(entry)) if may_have_written && wrote(&self.stamp, &entry) => {
                Outcome::Stored(entry)
            }
            Ok(Some(entry)) => self.replay(entry),
            // The first error says more, and this one has been logged.
            Ok(None) | Err(_) => return (Outcome::Failed(error), exit),
        };
        (outcome, Exit::CompletedBeforeRelease)
    }

    /// Frees the key, so that a retry need not wait for the lease. Gives `exit` if that works.
    async fn release(&self, exit: Exit) -> Exit {
        let Some(claims) = self.protocol.store.claims() else { return exit };
        match self.protocol.retrying(self.whole, || claims.release(&self.claim)).await {
            Ok(()) => exit,
            Err(error) => {
                tracing::warn!(id = %self.claim.id, ?error, "a key is left to its lease");
                Exit::LeftToLease
            }
        }
    }

    async fn record(&self, budget: Budget) -> Result<Option<Entry>, StoreError> {
        let key = [RowKey::Record(self.stamp.id)];
        let rows = self.protocol.retrying(budget, || self.protocol.read(&key)).await?;
        Ok(rows.record(self.stamp.id).map(|record| record.entry.clone()))
    }

    fn replay(&self, stored: Entry) -> Outcome {
        replay(&self.stamp, stored)
    }
}
