//! One try to commit a group of requests in one transaction: read, plan, and write if unchanged. A
//! single request is a group of one.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::time::Instant;

use super::member::{Ending, Member, only_account};
use super::reading::unread_by;
use super::setback::Setback;
use super::writing::{REPLANS_WITHOUT_A_PAUSE, release_locks};
use super::{Budget, Protocol};
use crate::clock::Timestamp;
use crate::ledger::operations::{Request, Stamp};
use crate::ledger::plan::{Commit, Unread, Verdict, accounts_of, plan};
use crate::ledger::{AccountId, ReadSet, RowKey, Versioned};
use crate::store::{Committed, Locks, Proposal, Refusal, StoreError};
use crate::telemetry::Metric;

/// Ends the members that it can, and returns the others in their order.
pub(super) async fn try_to_commit(protocol: Protocol, mut members: Vec<Member>) -> Vec<Member> {
    let Some(budget) = members.iter().map(|member| member.budget).reduce(Budget::longer) else {
        return members;
    };
    let mut rows = ReadSet::default();
    members.iter_mut().for_each(|member| rows.merge(std::mem::take(&mut member.rows)));
    // An account that was read before a shortcut is out of date, and so has left the process's memory.
    rows.forget(|row| row.account().is_some() && protocol.recent.get(&row.key()).is_none());
    let is_fresh = members.len() == 1;
    let contended = members.iter().find_map(|member| member.tries.contended.clone());
    let mut group =
        Group { protocol: &protocol, members, budget, rows, is_fresh, contended, locks: None };

    let committed = group.commit().await;
    let unlocked = group.unlock().await;
    match committed.and(unlocked.map_err(Setback::from)) {
        Ok(()) => group.members,
        Err(setback) => setback.prepare_retry(group.members, &*protocol.clock),
    }
}

struct Group<'a> {
    protocol: &'a Protocol,
    /// Those that have not ended.
    members: Vec<Member>,
    budget: Budget,
    rows: ReadSet,
    /// Every row was read after every member had arrived.
    is_fresh: bool,
    /// The account that another process held at the last try, until this one has waited for it.
    contended: Option<AccountId>,
    locks: Option<Box<dyn Locks + 'a>>,
}

impl<'a> Group<'a> {
    /// The loop ends, because each turn ends a member or uses up a replan.
    async fn commit(&mut self) -> Result<(), Setback> {
        let mut replans = 0;
        while let Some(commit) = self.plan().await? {
            let size = self.members.len();
            match self.write(&commit).await? {
                Ok(()) => {
                    self.end_first(commit.verdicts);
                    break;
                }
                Err(Refusal::Stale { rows, locks }) => {
                    self.rows.update(rows);
                    self.locks = locks;
                    self.end_those_with_records();
                }
                Err(Refusal::KeysRunning(ids)) => {
                    // One with an unanswered commit may be meeting that very commit.
                    self.end_some(|member, _| {
                        let is_sure = member.batch.is_none() && !member.tries.may_hold_its_key;
                        (is_sure && ids.contains(&member.id)).then_some(Ending::KeyRunning)
                    });
                }
                Err(Refusal::Contended(accounts)) => return Err(self.conflict(accounts)),
            }
            replans += u32::from(self.members.len() == size);
            if replans > REPLANS_WITHOUT_A_PAUSE {
                return Err(self.conflict(BTreeSet::new()));
            }
        }
        Ok(())
    }

    /// `None` once every member has ended.
    async fn plan(&mut self) -> Result<Option<Commit>, StoreError> {
        self.members.iter_mut().for_each(Member::begin_try);
        loop {
            self.end_those_out_of_time();
            let owned =
                Vec::from_iter(self.members.iter().map(|member| Arc::clone(&member.request)));
            let requests = Vec::from_iter(owned.iter().map(|request| request.borrowed()));
            if requests.is_empty() {
                return Ok(None);
            }
            if let Some(commit) = self.shortcut(&requests) {
                return Ok(Some(commit));
            }
            self.read(&requests).await?;
            self.wait_for_a_change().await?;
            self.end_those_with_records();
            self.end_those_without_a_turn();
            if self.members.len() < requests.len() {
                continue;
            }
            let capacity = self.protocol.store.limits().capacity;
            let mut commit = match plan(&self.stamps(&requests), &self.rows, capacity) {
                Ok(commit) => commit,
                Err(Unread(keys)) => {
                    self.read_rows(&keys).await?;
                    continue;
                }
            };
            if self.is_fresh {
                commit.skip_lone_check(self.protocol.clock.now());
            }
            return Ok(Some(commit));
        }
    }

    /// Not once an account has been read, which is also what a refused shortcut does.
    fn shortcut(&self, requests: &[Request<'_>]) -> Option<Commit> {
        let has_read_an_account = self.rows.keys().any(|key| matches!(key, RowKey::Account(_)));
        if has_read_an_account || !self.protocol.store.limits().has_shortcut {
            return None;
        }
        self.protocol.shortcut(&self.stamps(requests))
    }

    /// Reads until no request wants another row.
    async fn read(&mut self, requests: &[Request<'_>]) -> Result<(), StoreError> {
        loop {
            let mut keys = BTreeSet::new();
            for (member, request) in std::iter::zip(&self.members, requests) {
                // `end_those_without_a_turn` needs a parent's accounts. It ends a member with no commit
                // to check that its key is free, so that is read too.
                let has_parent = request.operation.parent().is_some();
                let stamp = member.stamp(request, member.earliest);
                keys.extend(unread_by(&stamp, &self.rows, has_parent));
                keys.extend(has_parent.then_some(RowKey::Record(member.id)));
                keys.extend(member.accounts.iter().cloned().map(RowKey::Account));
                keys.extend(stamp.counters(&self.rows));
            }
            self.recall(&keys);
            let keys = Vec::from_iter(keys.into_iter().filter(|key| !self.rows.has_read(key)));
            if keys.is_empty() {
                return Ok(());
            }
            self.read_rows(&keys).await?;
        }
    }

    async fn read_rows(&mut self, keys: &[RowKey]) -> Result<(), StoreError> {
        // The read needs a connection, and the locks may have the only one.
        self.unlock().await?;
        self.rows.update(self.protocol.once(self.budget, self.protocol.read(keys)).await?);
        Ok(())
    }

    /// After a conflict, reads the account until it changes. A plan made just after a commit is sent
    /// before another can end. One made at a random time is often stale when it arrives, and holds
    /// the account for a whole transaction all the same.
    async fn wait_for_a_change(&mut self) -> Result<(), StoreError> {
        let Some(id) = self.contended.take() else { return Ok(()) };
        let version = |rows: &ReadSet| rows.account(&id).map(|account| account.version);
        let (key, before) = ([RowKey::Account(id.clone())], version(&self.rows));
        for _ in 0..self.protocol.store.limits().reads_after_a_conflict {
            self.rows.update(self.protocol.once(self.budget, self.protocol.read(&key)).await?);
            if version(&self.rows) != before {
                break;
            }
        }
        Ok(())
    }

    /// Takes rows from the process's memory, unless a setback has shown that others change them.
    /// Version 0, which a migration or a copy leaves, says nothing about which state it stands for.
    fn recall(&mut self, keys: &BTreeSet<RowKey>) {
        if self.members.iter().any(|member| member.tries.pauses > 0) {
            return;
        }
        for key in keys {
            if let Some(recent) = self.protocol.recent.get(key)
                && self.rows.row(key).map_or(0, Versioned::version) < recent.version()
            {
                self.rows.put(recent);
                self.is_fresh = false;
            }
        }
    }

    /// In an account's history, requests keep their order, and a record follows those that it
    /// depends on, whatever the clocks that stamped them said.
    fn stamps<'r>(&self, requests: &'r [Request<'r>]) -> Vec<Stamp<'r>> {
        let mut next = self.protocol.clock.now();
        let stamp = |(member, request): (&Member, &'r Request<'r>)| {
            let earliest = next.max(member.earliest);
            next = earliest.plus(Timestamp::TICK);
            let read = request.operation.reads(&self.rows).into_iter();
            let times = read.filter_map(|id| self.rows.record(id)).map(|it| it.entry.created_at);
            let at = times.map(|at| at.plus(Timestamp::TICK)).fold(earliest, Timestamp::max);
            member.stamp(request, at)
        };
        std::iter::zip(&self.members, requests).map(stamp).collect()
    }

    async fn write(&mut self, commit: &Commit) -> Committed<'a> {
        if commit.is_empty() {
            return Ok(Ok(()));
        }
        let singles = self.members.iter().filter(|member| member.batch.is_none());
        let single_keys = &Vec::from_iter(singles.map(|member| member.id));
        let proposal =
            Proposal { commit, single_keys, wait_for: account_to_wait_for(&self.members) };
        let write = self.protocol.write(proposal, self.locks.take());
        let result = self.protocol.once(self.budget, write).await;
        if result.as_ref().is_err_and(|error| *error != StoreError::Busy) {
            let written = BTreeSet::from_iter(commit.outcomes().map(|entry| entry.id));
            for member in &mut self.members {
                member.tries.in_doubt |= written.contains(&member.id);
                member.tries.may_hold_its_key = true;
            }
        }
        result
    }

    async fn unlock(&mut self) -> Result<(), StoreError> {
        match self.locks.take() {
            None => Ok(()),
            locks => self.protocol.once(self.budget, release_locks(locks)).await,
        }
    }

    fn conflict(&self, held: BTreeSet<AccountId>) -> Setback {
        self.protocol.metrics.count(Metric::Conflicts);
        let mut needed = self.members.iter().flat_map(|member| &member.accounts);
        if needed.any(|id| held.contains(id)) {
            Setback::Contended(held)
        } else {
            StoreError::Busy.into()
        }
    }

    /// The members that have a verdict are the first ones.
    fn end_first(&mut self, verdicts: Vec<Verdict>) {
        for (member, verdict) in std::iter::zip(self.members.drain(..verdicts.len()), verdicts) {
            let ending = match verdict {
                Verdict::New(entry) => Ending::Committed(entry),
                Verdict::Taken(entry) => member.finding(entry),
                Verdict::Rejected(why) => member.rejection(why),
            };
            member.end(ending);
        }
    }

    fn end_some(&mut self, ending_of: impl Fn(&Member, &ReadSet) -> Option<Ending>) {
        let mut endings = Vec::new();
        let ended = self.members.extract_if(.., |member| {
            ending_of(member, &self.rows).map(|ending| endings.push(ending)).is_some()
        });
        let ended = Vec::from_iter(ended);
        std::iter::zip(ended, endings).for_each(|(member, ending)| member.end(ending));
    }

    /// They need not wait for the others' commit.
    fn end_those_with_records(&mut self) {
        self.end_some(|member, rows| Some(member.finding(rows.record(member.id)?.entry.clone())));
    }

    fn end_those_out_of_time(&mut self) {
        let now = Instant::now();
        self.end_some(|member, _| member.is_late(now).then(|| member.failure()));
    }

    /// A batch learns an operation's accounts from its parent. A parent that has appeared since may
    /// lead to others, on which the operation would take effect out of order. So it does not count.
    fn end_those_without_a_turn(&mut self) {
        self.end_some(|member, rows| {
            if member.batch.is_none() || member.request.operation.parent().is_none() {
                return None;
            }
            let request = member.request.borrowed();
            let stamp = member.stamp(&request, member.earliest);
            if accounts_of(&stamp, rows).iter().all(|id| member.accounts.contains(id)) {
                return None;
            }
            let without_parent = stamp.decide(&ReadSet::default());
            without_parent.err().map(|why| member.rejection(why))
        });
    }
}

/// Waiting for an account is fair only if every member needs it.
fn account_to_wait_for(members: &[Member]) -> Option<&AccountId> {
    members.first()?.tries.contended.as_ref().or(only_account(members))
}
