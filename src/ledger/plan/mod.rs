//! The plan: requests and the rows that they need in, one commit out. It is pure, and it is the only
//! home of the account rules.
//!
//! Requests are decided in order, each against the rows as the earlier ones left them. So a plan of
//! many gives just what the same requests would give one after another. The commit checks every row
//! that the plan used, so it does not matter how long ago or in what order those were read.

mod account;
mod commit;
mod earlier;
mod funds;
mod grants;
mod limits;
mod reminders;
mod renewal;
mod shortcut;
mod step;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::commit::{Capacity, Change, Commit, PlainPayments, Verdict};
use self::earlier::Earlier;
pub(crate) use self::reminders::reminders;
pub(crate) use self::shortcut::shortcut;
use self::step::Step;
use super::operations::{Expiration, Rejection, Stamp};
use super::{
    AccountId, AccountRefusal, Entry, Line, Posting, ReadSet, RecordId, RowKey, Versioned,
};
use crate::clock::Timestamp;

/// Rows that must be read before the first request can be planned.
#[derive(Debug)]
pub(crate) struct Unread(pub(crate) Vec<RowKey>);

/// Plans as many of the requests as can share a commit, from the first. It stops at one that needs a
/// row which `read` lacks. Before a request come the renewals of its accounts, and the commit may have
/// room for only those.
pub(crate) fn plan(
    requests: &[Stamp<'_>],
    read: &ReadSet,
    capacity: Capacity,
) -> Result<Commit, Unread> {
    let mut requests = requests.iter().peekable();
    Planner::run(read, capacity, |planner| {
        let Some(request) = requests.peek() else { return Ok(None) };
        let step =
            planner.step_for(&Stamp { at: request.at.max(planner.earliest), ..**request }, true)?;
        requests.next_if(|_| step.verdict.is_some());
        Ok(Some(step))
    })
}

/// What the account's allowances have due, or as much of it as can share a commit.
pub(crate) fn upkeep(
    id: &AccountId,
    (now, request_id): (Timestamp, &str),
    read: &ReadSet,
    capacity: Capacity,
) -> Result<Result<Commit, Rejection>, Unread> {
    let mut fault = None;
    let commit = Planner::run(read, capacity, |planner| {
        planner.upkeep_of(id, now.max(planner.earliest), request_id)?.or_else(|why| {
            fault = Some(why);
            Ok(None)
        })
    })?;
    // The steps before a fault are committed first, and the next call meets it again.
    Ok(match fault {
        Some(why) if commit.is_empty() => Err(why),
        _ => Ok(commit),
    })
}

/// Every account that a plan of this request can touch, or add to the history of.
pub(crate) fn accounts_of(request: &Stamp<'_>, rows: &ReadSet) -> BTreeSet<AccountId> {
    let operation = request.request.operation;
    let mut accounts = BTreeSet::from_iter(operation.may_touch(rows));
    if let Ok(posting) = request.decide(rows) {
        accounts.extend(posting.lines().filter_map(Line::account).cloned());
    }
    // A decline that follows from the parent alone, such as a refund of too much, asks nothing of the
    // account. It still goes into that account's history.
    let parent = operation.parent().and_then(|id| rows.record(id)?.entry.movement.as_ref());
    accounts.extend(parent.map(|moved| moved.account.clone()));
    accounts
}

struct Planner {
    /// As the requests so far have left them.
    rows: ReadSet,
    /// The rows that the verdicts rest on, each with the time of its last change in this plan.
    used: BTreeMap<RowKey, Option<Timestamp>>,
    /// The ids of the new records, each with the place of the verdict that holds it.
    created: BTreeMap<RecordId, Option<usize>>,
    /// Keeps what follows a renewal after it in the account's history.
    earliest: Timestamp,
    text_bytes: usize,
    commit: Commit,
}

impl Planner {
    fn run(
        read: &ReadSet,
        capacity: Capacity,
        mut next: impl FnMut(&Self) -> Result<Option<Step>, Unread>,
    ) -> Result<Commit, Unread> {
        let mut planner = Self {
            rows: read.clone(),
            used: BTreeMap::new(),
            created: BTreeMap::new(),
            earliest: Timestamp::EPOCH,
            text_bytes: 0,
            commit: Commit::default(),
        };
        loop {
            match next(&planner) {
                Ok(Some(step)) if planner.has_room_for(&step, capacity) => planner.take(step),
                Err(Unread(keys))
                    if planner.commit.verdicts.is_empty()
                        && !keys.iter().any(|key| planner.creates(key)) =>
                {
                    return Err(Unread(keys));
                }
                _ => return Ok(planner.finish(read)),
            }
        }
    }

    /// The next thing that the account's allowances have due. A renewal comes before the expiration of
    /// what it has cut, so that the balance does not dip in between.
    fn upkeep_of(
        &self,
        id: &AccountId,
        at: Timestamp,
        request_id: &str,
    ) -> Result<Result<Option<Step>, Rejection>, Unread> {
        let Some(account) = self.rows.account(id) else { return Ok(Ok(None)) };
        if account.needs_renewal(at) {
            let (mut account, mut step) =
                (account.clone(), Step { at: Some(at), ..Step::default() });
            let renewed = step.add_renewal(&mut account, request_id);
            step.used.insert(RowKey::Account(id.clone()));
            step.changed.push(account.into());
            return Ok(renewed.map(|()| Some(step)));
        }
        let Some(grant) = account.lapsed_grant() else { return Ok(Ok(None)) };
        let (expiration, key) = Expiration::due(account, grant);
        let request = renewal::request(key, &expiration, request_id);
        let mut step = self.step_for(&Stamp::new(&request, at), false)?;
        Ok(match step.verdict.take() {
            Some(Verdict::New(entry)) => Ok(Some(Step { keyless: vec![entry], ..step })),
            Some(Verdict::Rejected(why)) => Err(why),
            _ => Err(Rejection::Damaged(format!("the expiration of {} exists already", grant.id))),
        })
    }

    /// The request's own step, or with `after_upkeep` one that its accounts have due first.
    fn step_for(&self, request: &Stamp<'_>, after_upkeep: bool) -> Result<Step, Unread> {
        if let Some(entry) = self.record_under(request.id) {
            return Ok(Step::of(Verdict::Taken(entry.clone()), BTreeSet::new()));
        }
        let earlier = Earlier::new(&self.rows, request.reads(&self.rows));
        let posting = request.decide(&self.rows);
        let accounts = posting.iter().flat_map(Posting::lines).filter_map(Line::account);
        let mut used = BTreeSet::from_iter(accounts.cloned().map(RowKey::Account));
        if matches!(posting, Err(Rejection::Outdated)) {
            // It may be the plan's account that is out of date, which only a check of that shows.
            used.extend(
                request.request.operation.may_touch(&self.rows).into_iter().map(RowKey::Account),
            );
        }
        let request_id = request.request.request_id;
        let mut fault = None;
        for key in used.iter().filter(|_| after_upkeep) {
            let RowKey::Account(id) = key else { continue };
            match self.upkeep_of(id, request.at, request_id)? {
                Ok(Some(step)) => return Ok(step),
                // Lapsed credit pays nothing, so it can wait for the sweep to report what is wrong.
                Err(why)
                    if self.rows.account(id).is_some_and(|it| it.needs_renewal(request.at)) =>
                {
                    fault = Some(why);
                }
                Ok(None) | Err(_) => {}
            }
        }
        let posting = fault.map_or(posting, Err);
        let outcome = posting.and_then(|it| self.accepted_or_declined(request, it, &earlier));
        used.append(&mut earlier.into_keys());
        let unread = Vec::from_iter(used.iter().filter(|key| !self.can_use(key)).cloned());
        if !unread.is_empty() {
            return Err(Unread(unread));
        }
        let step = outcome.map(|(posting, accounts)| Step::posting(posting, accounts));
        let step = step.and_then(|step| step.with_renewals(request_id));
        Ok(match step.and_then(Step::within_limit) {
            Ok(step) => Step { used, ..step },
            Err(rejection) => {
                // A rejection says that nothing has happened under the key, so that must be true.
                used.insert(RowKey::Record(request.id));
                Step::of(Verdict::Rejected(rejection), used)
            }
        })
    }

    fn record_under(&self, id: RecordId) -> Option<&Entry> {
        match self.created.get(&id) {
            Some(place) => self.commit.verdicts.get((*place)?)?.new_record(),
            None => self.rows.record(id).map(|record| &record.entry),
        }
    }

    /// A commit cannot both create a record and depend on it. And after earlier requests, one may
    /// need a row that nobody has read, as when a second refund reaches back to another grant.
    fn can_use(&self, key: &RowKey) -> bool {
        !self.creates(key) && self.rows.has_read(key)
    }

    fn creates(&self, key: &RowKey) -> bool {
        matches!(key, RowKey::Record(id) if self.created.contains_key(id))
    }

    /// The posting with the accounts that it leaves, or the decline that takes its place.
    fn accepted_or_declined(
        &self,
        request: &Stamp<'_>,
        mut posting: Posting,
        earlier: &Earlier<'_>,
    ) -> Result<(Posting, Vec<Versioned>), Rejection> {
        let operation = request.request.operation;
        let mut attempt = posting.keyed.entry.clone();
        let (id, why) = match self.offer_to_accounts(&mut posting, earlier) {
            Ok(accounts) => {
                return request.complete(&mut posting, &self.rows).map(|()| (posting, accounts));
            }
            Err(refusal) => refusal,
        };
        attempt.details.declined_by = operation.names_who_declines().then(|| id.clone());
        let mut decline = Posting::decline(attempt, operation.refused(why.clone())?);
        let changed = match self.rows.account(&id) {
            Some(account) => account::decline(account, &mut decline.keyed, why, earlier),
            None => Ok(None),
        };
        let changed = changed.or_else(|why| operation.refused(why).map(|_| None))?;
        Ok((decline, Vec::from_iter(changed.map(Versioned::from))))
    }

    /// The posting's accounts after all its lines, or the foremost refusal and whose it is.
    fn offer_to_accounts(
        &self,
        posting: &mut Posting,
        earlier: &Earlier<'_>,
    ) -> Result<Vec<Versioned>, (AccountId, AccountRefusal)> {
        let (mut accounts, mut refusals, mut updates) = (BTreeMap::new(), Vec::new(), Vec::new());
        for line in posting.lines_mut() {
            let Some(id) = line.account().cloned() else { continue };
            let account =
                accounts.entry(id.clone()).or_insert_with(|| self.rows.account(&id).cloned());
            match account::apply(&id, account, line, earlier) {
                Ok(changed) => updates.extend(changed),
                Err(why) => refusals.push((id, why)),
            }
        }
        posting.updates.extend(updates);
        match refusals.into_iter().min_by_key(|(_, why)| why.precedence()) {
            Some(foremost) => Err(foremost),
            None => Ok(accounts.into_values().flatten().map(Versioned::from).collect()),
        }
    }

    /// A posting is never cut in two, so the first always goes in.
    fn has_room_for(&self, step: &Step, capacity: Capacity) -> bool {
        let so_far = self.used.len() + self.created.len() + self.commit.events.len();
        let newly_used = step.used.iter().filter(|key| !self.used.contains_key(key));
        let more = newly_used.count() + step.new_records().count() + step.events.len();
        so_far == 0 || capacity.holds(so_far + more, self.text_bytes + step.text_bytes())
    }

    fn take(&mut self, step: Step) {
        let (at, own) = (step.at, step.verdict.as_ref().and_then(Verdict::new_record));
        self.created.extend(own.map(|entry| (entry.id, Some(self.commit.verdicts.len()))));
        self.created.extend(step.keyless.iter().map(|entry| (entry.id, None)));
        let follows_a_renewal = self.earliest > Timestamp::EPOCH && own.is_some();
        if follows_a_renewal || step.keyless.iter().any(|entry| entry.key.is_some()) {
            self.earliest = at.map_or(self.earliest, |at| at.plus(Timestamp::TICK));
        }
        self.text_bytes += step.text_bytes();
        for key in step.used {
            self.used.entry(key).or_default();
        }
        for row in step.changed {
            self.used.insert(row.key(), at);
            self.rows.put(row);
        }
        self.commit.verdicts.extend(step.verdict);
        self.commit.keyless.extend(step.keyless);
        self.commit.events.extend(step.events);
    }

    fn finish(self, read: &ReadSet) -> Commit {
        let change = |(key, changed_at): (&RowKey, &Option<Timestamp>)| {
            let read = read.row(key).cloned();
            match changed_at.zip(self.rows.row(key)) {
                Some((at, row)) => Change::writing(read, row.clone(), at),
                None => Change { key: key.clone(), read, written: None },
            }
        };
        // That a new record was absent is checked by writing it.
        let changes = self.used.iter().filter(|(key, _)| !self.creates(key)).map(change).collect();
        Commit { changes, ..self.commit }
    }
}
