//! The plan: many requests and their accounts in, one commit out. It is pure, every store uses it,
//! and it is the only home of the account rules.
//!
//! Requests are decided in order, each against the records and accounts as the earlier ones left
//! them. So a plan of many gives just what the same requests would give one after another. Every
//! account has a single draft, which is why a commit cannot change an account twice.
//!
//! A store that cannot read inside its transaction may plan without having seen an account. The
//! plan then assumes that the account accepts, and says in [`Conditions`] what it relied on.

mod commit;
mod draft;
mod grants;
mod grants_change;
mod reminders;
mod sight;
mod sum;
mod threshold;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::commit::{Commit, Conditions, NetChange, Sums, Verdict};
use self::draft::{Draft, Stop};
pub(crate) use self::grants_change::{GrantsChange, Touch};
pub(crate) use self::reminders::Reminders;
pub(crate) use self::sight::{Guess, Hint, MustSee, Seen, Sight};
pub(crate) use self::sum::Range;
use super::operations::{Rejection, Stamp};
use super::{AccountId, AccountRefusal, Line, Posting, RecordId, RecordUpdate, Records, Rule};

/// How much one transaction can hold. A posting is never cut in two, so the first always goes in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capacity {
    /// Records, new or updated, accounts and events.
    pub(crate) items: usize,
    /// How many of those items a key's claim takes.
    pub(crate) items_per_key: usize,
    /// Of descriptions and metadata, the only parts of a record that can be large.
    pub(crate) text_bytes: usize,
}

impl Capacity {
    pub(crate) const UNLIMITED: Self =
        Self { items: usize::MAX, items_per_key: 0, text_bytes: usize::MAX };
}

/// Plans as many of the requests as can share a commit, from the first. `records` holds whatever
/// their operations asked to read.
pub(crate) fn plan(
    requests: &[Stamp<'_>],
    records: &Records,
    seen: &Seen,
    guess: Guess<'_>,
    capacity: Capacity,
) -> Result<Commit, MustSee> {
    let mut planner = Planner {
        seen,
        guess,
        capacity,
        records: records.clone(),
        drafts: BTreeMap::new(),
        updates: BTreeMap::new(),
        written: BTreeSet::new(),
        text_bytes: 0,
        commit: Commit::default(),
    };
    // Planning goes on past an unseen account, so that the store can look at all of them at once.
    let mut must_see = BTreeSet::new();
    for request in requests {
        match planner.take(request) {
            // What looks like damage may be a stale read. That request is then decided again, so
            // none that follows it may be committed first.
            Ok(true) if planner.has_just_met_damage() => break,
            Ok(true) => {}
            Ok(false) => break,
            Err(MustSee(accounts)) => must_see.extend(accounts),
        }
    }
    if must_see.is_empty() { Ok(planner.finish()) } else { Err(MustSee(Vec::from_iter(must_see))) }
}

/// Every account that a plan of these requests can touch, or add to the history of.
pub(crate) fn accounts_in(requests: &[Stamp<'_>], records: &Records) -> BTreeSet<AccountId> {
    let mut accounts = BTreeSet::new();
    for request in requests {
        let operation = request.request.operation;
        if let Ok(posting) = request.decide(records) {
            accounts.extend(posting.lines().filter_map(Line::account).cloned());
        }
        // A decline that follows from the parent alone, such as a refund of too much, asks nothing of
        // the account. It still goes into that account's history.
        let parent = operation.parent().and_then(|id| records.get(id)?.entry.movement.as_ref());
        accounts.extend(parent.map(|moved| moved.account.clone()));
        accounts.extend(operation.may_touch(records));
    }
    accounts
}

type RefusedBy = (AccountId, AccountRefusal);

struct Planner<'a> {
    seen: &'a Seen,
    guess: Guess<'a>,
    capacity: Capacity,
    /// As the requests so far have left them.
    records: Records,
    /// Of the accounts that the commit writes.
    drafts: BTreeMap<AccountId, Draft<'a>>,
    updates: BTreeMap<RecordId, RecordUpdate>,
    /// The ids of the new records.
    written: BTreeSet<RecordId>,
    text_bytes: usize,
    commit: Commit,
}

impl<'a> Planner<'a> {
    /// Gives the request its verdict, or returns `false` if it must wait for the next commit.
    fn take(&mut self, request: &Stamp<'_>) -> Result<bool, MustSee> {
        let operation = request.request.operation;
        if self.written.contains(&request.id) {
            // A rejection is confirmed by looking for the key's record, which then answers it.
            let cause = "an earlier request in the same commit has its key".to_owned();
            return Ok(self.reject(Rejection::NotApplicable(cause)));
        }
        // A transaction cannot both create a record and depend on it. And after earlier requests, it
        // may need a record that nobody has read, as a second refund reaches back to another grant.
        let is_out_of_reach = |id: &RecordId| {
            self.written.contains(id) || !(self.written.is_empty() || self.records.has_read(*id))
        };
        if operation.reads(&self.records).iter().any(is_out_of_reach) {
            return Ok(false);
        }
        let mut posting = match request.decide(&self.records) {
            Ok(posting) => posting,
            Err(rejection) => return Ok(self.reject(rejection)),
        };
        if !self.written.is_empty() && !self.has_room_for(&posting) {
            return Ok(false);
        }

        let mut attempt = posting.keyed.entry.clone();
        let finished = match self.offer_to_accounts(&mut posting)? {
            // Only now is it known which of its records cross a threshold, and so add an event.
            Ok(_) if !self.written.is_empty() && !self.has_room_for(&posting) => return Ok(false),
            Ok(drafts) => operation.complete(&mut posting).map(|()| {
                self.drafts.extend(drafts);
                posting
            }),
            Err((account, why)) => {
                attempt.details.declined_by = operation.names_who_declines().then_some(account);
                // What the account refused was decided from records that were read before it was
                // seen. A decline is final, so it stands only if those are still as they were.
                let read = posting.updates.iter().filter_map(|update| self.records.get(update.id));
                let decline = operation.refused(why).map(|code| Posting::decline(attempt, code));
                decline.map(|decline| read.fold(decline, Posting::relying_on))
            }
        };
        match finished {
            Ok(posting) => self.write(posting),
            Err(rejection) => return Ok(self.reject(rejection)),
        }
        Ok(true)
    }

    fn reject(&mut self, rejection: Rejection) -> bool {
        self.commit.verdicts.push(Err(rejection));
        true
    }

    fn has_just_met_damage(&self) -> bool {
        matches!(self.commit.verdicts.last(), Some(Err(Rejection::Damaged(_))))
    }

    fn has_room_for(&self, posting: &Posting) -> bool {
        let accounts = posting.lines().filter_map(Line::account);
        let new_accounts = accounts.filter(|id| !self.drafts.contains_key(id)).count();
        let keys = self.written.len() - self.commit.keyless.len() + 1;
        let items = (self.written.len() + posting.lines().count())
            + (self.updates.len() + posting.updates.len())
            + (self.drafts.len() + new_accounts)
            + (self.commit.events.len() + posting.events().count())
            + keys * self.capacity.items_per_key;
        items <= self.capacity.items
            && self.text_bytes + self.text_bytes_of(posting) <= self.capacity.text_bytes
    }

    fn text_bytes_of(&self, posting: &Posting) -> usize {
        let updated = posting.updates.iter().filter_map(|update| self.records.get(update.id));
        let entries = posting.lines().map(|line| &line.entry);
        let in_records =
            entries.chain(updated.map(|record| &record.entry)).map(|it| it.text_bytes());
        let in_events = posting.events().filter_map(|event| Some(event.record?.text_bytes()));
        in_records.chain(in_events).sum()
    }

    /// The drafts of the posting's accounts with every line added, or the foremost refusal.
    fn offer_to_accounts(
        &mut self,
        posting: &mut Posting,
    ) -> Result<Result<BTreeMap<AccountId, Draft<'a>>, RefusedBy>, MustSee> {
        let mut copies: BTreeMap<AccountId, Draft<'a>> = BTreeMap::new();
        let (mut refusals, mut must_see) = (Vec::new(), Vec::new());
        for line in posting.lines_mut() {
            let Some(id) = line.account().cloned() else { continue };
            let copy = copies.entry(id.clone()).or_insert_with(|| self.draft_of(&id));
            match copy.add(line) {
                Ok(()) => {}
                Err(Stop::Refused(why)) => refusals.push((id, why)),
                Err(Stop::MustSee) => must_see.push(id),
            }
        }
        let foremost = refusals.into_iter().min_by_key(|(_, why)| why.precedence());
        if let Some((_, why)) = &foremost {
            let in_doubt = posting.lines().filter(|line| self.could_outrank(line, why));
            must_see.extend(in_doubt.filter_map(Line::account).cloned());
        }
        if !must_see.is_empty() {
            return Err(MustSee(must_see));
        }

        let Some(refusal) = foremost else { return Ok(Ok(copies)) };
        // Earlier lines of this commit may have caused the refusal, so what it relied on joins the
        // conditions of their accounts. An account that the commit does not change needs none: it
        // would have refused when it was seen, and that was during the request.
        for (id, copy) in &copies {
            if let Some(draft) = self.drafts.get_mut(id) {
                draft.rely_on_the_same_as(copy);
            }
        }
        Ok(Err(refusal))
    }

    /// Whether the line's account, which is only assumed to accept, might give a refusal that would
    /// be reported in place of this one.
    fn could_outrank(&self, line: &Line, refusal: &AccountRefusal) -> bool {
        let gravest = match line.rule {
            Some(Rule::Spend | Rule::Overdraw) => AccountRefusal::Frozen,
            _ => AccountRefusal::BalanceLimit,
        };
        line.account().is_some_and(|id| match self.seen.get(id) {
            // It may be missing, which outranks everything.
            None => true,
            // It accepted an earlier plan, perhaps thanks to a request that is now declined.
            Some(Sight::Exists(_)) => gravest.precedence() <= refusal.precedence(),
            Some(Sight::Missing | Sight::Whole(_)) => false,
        })
    }

    fn draft_of(&self, id: &AccountId) -> Draft<'a> {
        self.drafts
            .get(id)
            .cloned()
            .unwrap_or_else(|| Draft::new(id, self.seen.get(id), self.guess))
    }

    fn write(&mut self, posting: Posting) {
        self.text_bytes += self.text_bytes_of(&posting);
        self.written.extend(posting.lines().map(|line| line.entry.id));
        self.commit.events.extend(posting.events());
        for update in posting.updates {
            self.records.set_progress(update.id, update.to);
            // The store checks the version that was read, and writes the last progress.
            let to = update.to;
            self.updates.entry(update.id).or_insert(update).to = to;
        }
        self.commit.keyless.extend(posting.others.into_iter().map(|line| line.entry));
        self.commit.verdicts.push(Ok(posting.keyed.entry));
    }

    fn finish(self) -> Commit {
        let mut commit = Commit { updates: self.updates.into_values().collect(), ..self.commit };
        self.drafts.into_values().for_each(|draft| draft.finish(&mut commit));
        commit
    }
}
