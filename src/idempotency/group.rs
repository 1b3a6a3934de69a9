//! One try to decide and commit a group of requests in one transaction. A single request is a group
//! of one.

use std::collections::{BTreeMap, BTreeSet};

use super::member::{Ending, Member};
use super::rejections::Doubtful;
use super::setback::Setback;
use super::{Budget, Protocol};
use crate::clock::Timestamp;
use crate::ledger::operations::{Rejection, Request, Stamp};
use crate::ledger::plan::{Seen, Sight, accounts_in};
use crate::ledger::{AccountId, RecordId, Records};
use crate::store::{KeyState, KeyTaken, Proposal, Refusal, StoreError, Verdicts};
use crate::telemetry::Metric;

/// A store's first plans may rest on wrong assumptions, which is no reason to wait. Once it has
/// corrected itself this often, the accounts are changing under us, and a pause helps.
const CORRECTIONS_WITHOUT_A_PAUSE: u32 = 2;

/// Ends the members that it can, and returns the others in their order.
pub(super) async fn try_to_commit(protocol: Protocol, mut members: Vec<Member>) -> Vec<Member> {
    let Some(budget) = members.iter().map(|member| member.budget).reduce(Budget::longer) else {
        return members;
    };
    // Members read their records at different times, so a group of several reads them all again.
    let mut records = match members.as_mut_slice() {
        [alone] => std::mem::take(&mut alone.records),
        _ => Records::default(),
    };
    members.iter_mut().for_each(|member| member.records = Records::default());

    let owned: Vec<_> = members.iter().map(|member| member.request.clone()).collect();
    let requests: Vec<_> = owned.iter().map(|request| request.borrowed()).collect();
    let endings = vec![None; members.len()];
    let mut group = Group { protocol: &protocol, members, requests: &requests, budget, endings };
    let setback = group.commit(&mut records).await.err();
    let (mut unfinished, doubtful) = group.part(setback.as_ref());
    if let Some(setback) = setback {
        setback.befall(&mut unfinished, &*protocol.clock);
    }
    doubtful.confirm(&protocol, budget).await;
    unfinished
}

struct Group<'a> {
    protocol: &'a Protocol,
    members: Vec<Member>,
    requests: &'a [Request<'a>],
    budget: Budget,
    /// `None` for a member that is still to be committed.
    endings: Vec<Option<Ending>>,
}

impl<'a> Group<'a> {
    /// The loop ends, because each turn either learns something new of an account, which can happen
    /// only twice for each, or uses up a correction.
    async fn commit(&mut self, records: &mut Records) -> Result<(), Setback> {
        self.protocol.read_for(self.requests, records, self.budget).await?;
        if self.end_those_with_records(records) || self.end_those_without_a_turn(records) {
            return Ok(());
        }
        let (mut seen, mut corrections) = (Seen::new(), 0);
        while corrections <= CORRECTIONS_WITHOUT_A_PAUSE {
            match self.propose(records, &seen).await? {
                Ok(verdicts) => return Ok(self.end_first(verdicts, records).await?),
                Err(Refusal::Keys(taken)) => {
                    taken.into_iter().for_each(|(id, taken)| self.end_taken(id, &taken));
                    return Err(Setback::KeysTaken);
                }
                Err(Refusal::Contended(accounts)) if self.needs_any_of(&accounts) => {
                    self.protocol.metrics.count(Metric::Conflicts);
                    return Err(Setback::Contended(accounts));
                }
                Err(Refusal::Contended(_) | Refusal::RecordChanged) => break,
                Err(Refusal::Accounts(sights)) => {
                    corrections += u32::from(!learn(&mut seen, sights));
                }
            }
        }
        self.protocol.metrics.count(Metric::Conflicts);
        Err(StoreError::Busy.into())
    }

    fn needs_any_of(&self, accounts: &BTreeSet<AccountId>) -> bool {
        self.members.iter().flat_map(|member| &member.accounts).any(|id| accounts.contains(id))
    }

    /// A key's own record may be among those read, as when a refund reuses its payment's key.
    /// One transaction cannot both add and update that record, so the store must not be asked.
    fn end_those_with_records(&mut self, records: &Records) -> bool {
        for (member, ending) in std::iter::zip(&self.members, &mut self.endings) {
            *ending = records.get(member.id).map(|record| Ending::exists(&record.entry));
        }
        self.endings.iter().any(Option::is_some)
    }

    /// A batch learns an operation's accounts from its parent. A parent that has appeared since may
    /// lead to others, on which the operation would take effect out of order. So it does not count.
    fn end_those_without_a_turn(&mut self, records: &Records) -> bool {
        for (index, (member, request)) in std::iter::zip(&self.members, self.requests).enumerate() {
            if member.batch.is_none() || request.operation.parent().is_none() {
                continue;
            }
            let stamp = member.stamp(request, member.earliest);
            if !accounts_in(&[stamp], records).iter().all(|id| member.accounts.contains(id)) {
                self.endings[index] = stamp.decide(&Records::default()).err().map(Ending::Rejected);
            }
        }
        self.endings.iter().any(Option::is_some)
    }

    async fn propose(
        &mut self,
        records: &Records,
        seen: &Seen,
    ) -> Result<Result<Verdicts, Refusal>, StoreError> {
        let requests = self.stamps(records);
        let claims: Vec<_> = self.members.iter().flat_map(|member| &member.claim).collect();
        let wait_for = self.account_to_wait_for();
        let proposal = Proposal { requests: &requests, claims: &claims, records, seen, wait_for };
        let result = self.protocol.once(self.budget, self.protocol.store.commit(&proposal)).await;
        if matches!(result, Err(StoreError::Unknown(_))) {
            self.members.iter_mut().for_each(|member| member.tries.in_doubt = true);
        }
        result
    }

    /// Waiting for an account is fair only if every member needs it.
    fn account_to_wait_for(&self) -> Option<&AccountId> {
        let first = self.members.first()?;
        let mut accounts = self.members.iter().flat_map(|member| &member.accounts);
        let only = accounts.next().filter(|only| accounts.all(|other| other == *only));
        first.tries.contended.as_ref().or(only)
    }

    /// In an account's history, requests keep their order, and a record follows those that it
    /// depends on, whatever the clocks that stamped them said.
    fn stamps(&self, records: &Records) -> Vec<Stamp<'a>> {
        let mut next = self.protocol.clock.now();
        let stamp = |(member, request): (&Member, &'a Request<'a>)| {
            let earliest = next.max(member.earliest);
            next = earliest.plus(Timestamp::TICK);
            let read = request.operation.reads(records).into_iter();
            let times = read.filter_map(|id| records.get(id)).map(|record| record.entry.created_at);
            let at = times.map(|at| at.plus(Timestamp::TICK)).fold(earliest, Timestamp::max);
            member.stamp(request, at)
        };
        std::iter::zip(&self.members, self.requests).map(stamp).collect()
    }

    /// Ends the members that have a verdict, which are the first ones in the group.
    async fn end_first(&mut self, verdicts: Verdicts, read: &Records) -> Result<(), StoreError> {
        let mut damaged = Vec::new();
        for (index, verdict) in verdicts.into_iter().enumerate() {
            match verdict {
                Err(damage @ Rejection::Damaged(_)) => damaged.push((index, damage)),
                verdict => {
                    let ending = verdict.map_or_else(Ending::Rejected, Ending::Committed);
                    self.endings[index] = Some(ending);
                }
            }
        }
        for (index, damage) in damaged {
            if self.is_still_as_read(&self.requests[index], read).await? {
                self.endings[index] = Some(Ending::Rejected(damage));
            }
        }
        Ok(())
    }

    /// An account may have been seen later than a record was read, and so disagree with it: a hold
    /// that looked open had been captured. That is damage only if the record is still as it was.
    async fn is_still_as_read(
        &self,
        request: &Request<'_>,
        read: &Records,
    ) -> Result<bool, StoreError> {
        let mut ids = request.operation.reads(read);
        ids.retain(|id| read.has_read(*id));
        let mut now = Records::default();
        self.protocol.read(&ids, &mut now, self.budget).await?;
        Ok(ids.iter().all(|id| now.get(*id) == read.get(*id)))
    }

    fn end_taken(&mut self, id: RecordId, taken: &KeyTaken) {
        // Two members can share a key, and one may hold the very claim that the other has lost.
        let holder = match taken {
            KeyTaken::ClaimLost(KeyState::Processing { owner, .. }) => Some(owner),
            _ => None,
        };
        for (member, ending) in std::iter::zip(&self.members, &mut self.endings) {
            let is_holder = member.claim.as_ref().is_some_and(|claim| Some(&claim.owner) == holder);
            if member.id == id && !is_holder {
                ending.get_or_insert_with(|| Ending::Taken(taken.clone()));
            }
        }
    }

    /// Answers the members that have ended. Returns those that need another try, and the rejected.
    fn part(self, setback: Option<&Setback>) -> (Vec<Member>, Doubtful) {
        let is_alone = self.members.len() == 1;
        let (mut unfinished, mut doubtful) = (Vec::new(), Doubtful::default());
        let is_given = |index: &usize| matches!(self.endings[*index], Some(Ending::Committed(_)));
        let given = (0..self.members.len()).filter(is_given);
        let given: BTreeMap<_, _> = given.map(|index| (self.members[index].id, index)).collect();
        for (index, (member, ending)) in std::iter::zip(self.members, self.endings).enumerate() {
            // A key that a later member has just been given was free when this one was rejected.
            let was_free = given.get(&member.id).is_some_and(|to| *to > index);
            match (ending, setback) {
                (Some(Ending::Rejected(why)), _) if !was_free => {
                    doubtful.add(member, why);
                }
                (Some(ending), _) => member.end(ending),
                (None, Some(Setback::Failed(error @ StoreError::Fatal(_)))) if is_alone => {
                    member.end(Ending::Failed(error.clone()));
                }
                (None, _) => unfinished.push(member),
            }
        }
        (unfinished, doubtful)
    }
}

/// Adds to what was seen. Says whether that showed some account for the first time, or for the first
/// time in full.
fn learn(seen: &mut Seen, sights: Seen) -> bool {
    let mut is_news = false;
    for (id, sight) in sights {
        is_news |= match seen.get(&id) {
            None => true,
            Some(Sight::Exists(_)) => matches!(sight, Sight::Whole(_)),
            Some(Sight::Missing | Sight::Whole(_)) => false,
        };
        sight.add_to(seen, id);
    }
    is_news
}
