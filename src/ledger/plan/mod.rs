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
mod reminders;
mod shortcut;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::commit::{Capacity, Change, Commit, PlainPayments, Verdict};
use self::earlier::Earlier;
pub(crate) use self::reminders::reminders;
pub(crate) use self::shortcut::shortcut;
use super::operations::{Rejection, Stamp};
use super::{
    AccountId, AccountRefusal, Entry, Event, Line, Posting, ReadSet, RecordId, RowKey, SideRow,
    Versioned,
};
use crate::clock::Timestamp;
use crate::input::Invalid;

/// In the records and events of one request. A transaction on DynamoDB holds 4 MB.
const MOST_TEXT_BYTES: usize = 3_500_000;

/// Rows that must be read before the first request can be planned.
#[derive(Debug)]
pub(crate) struct Unread(pub(crate) Vec<RowKey>);

/// Plans as many of the requests as can share a commit, from the first. It stops at one that needs a
/// row which `read` lacks.
pub(crate) fn plan(
    requests: &[Stamp<'_>],
    read: &ReadSet,
    capacity: Capacity,
) -> Result<Commit, Unread> {
    let mut planner = Planner {
        rows: read.clone(),
        used: BTreeMap::new(),
        created: BTreeMap::new(),
        text_bytes: 0,
        commit: Commit::default(),
    };
    for request in requests {
        let step = match planner.step_for(request) {
            Ok(step) => step,
            Err(unread) if planner.commit.verdicts.is_empty() => return Err(unread),
            Err(_) => break,
        };
        if !planner.has_room_for(&step, capacity) {
            break;
        }
        planner.take(step, request.at);
    }
    Ok(planner.finish(read))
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
    /// The ids of the new records, each with the place of its request's verdict.
    created: BTreeMap<RecordId, usize>,
    text_bytes: usize,
    commit: Commit,
}

/// What one request adds to a commit.
struct Step {
    verdict: Verdict,
    keyless: Vec<Entry>,
    events: Vec<Event>,
    used: BTreeSet<RowKey>,
    changed: Vec<Versioned>,
}

impl Step {
    fn of(verdict: Verdict, used: BTreeSet<RowKey>) -> Self {
        Self { verdict, used, keyless: Vec::new(), events: Vec::new(), changed: Vec::new() }
    }

    fn posting(posting: Posting, mut changed: Vec<Versioned>) -> Self {
        let events = posting.events().collect();
        let Posting { keyed, others, updates, side_rows } = posting;
        changed.extend(updates.into_iter().map(Versioned::from));
        let with_body = |(key, body)| Versioned::from(SideRow { key, version: 0, body });
        changed.extend(side_rows.into_iter().map(with_body));
        let keyless = others.into_iter().map(|line| line.entry).collect();
        Self { verdict: Verdict::New(keyed.entry), keyless, events, used: BTreeSet::new(), changed }
    }

    /// Only inherited metadata, copied into many legs, can get this far.
    fn within_limit(self) -> Result<Self, Rejection> {
        if self.text_bytes() > MOST_TEXT_BYTES {
            let cause = "is too much to copy into every leg, with what they inherit; send less";
            return Err(Invalid::new(cause).within("metadata").into());
        }
        Ok(self)
    }

    fn new_records(&self) -> impl Iterator<Item = &Entry> {
        self.verdict.new_record().into_iter().chain(&self.keyless)
    }

    fn text_bytes(&self) -> usize {
        let changed = self.changed.iter().filter_map(Versioned::record).map(|it| &it.entry);
        let in_events = self.events.iter().filter_map(|event| event.record.as_deref());
        self.new_records().chain(changed).chain(in_events).map(Entry::text_bytes).sum()
    }
}

impl Planner {
    fn step_for(&self, request: &Stamp<'_>) -> Result<Step, Unread> {
        if let Some(entry) = self.record_under(request.id) {
            return Ok(Step::of(Verdict::Taken(entry.clone()), BTreeSet::new()));
        }
        let earlier = Earlier::new(&self.rows, request.reads(&self.rows));
        let posting = request.decide(&self.rows);
        let accounts = posting.iter().flat_map(Posting::lines).filter_map(Line::account);
        let mut used = BTreeSet::from_iter(accounts.cloned().map(RowKey::Account));
        let outcome = posting.and_then(|it| self.accepted_or_declined(request, it, &earlier));
        used.append(&mut earlier.into_keys());
        let unread = Vec::from_iter(used.iter().filter(|key| !self.can_use(key)).cloned());
        if !unread.is_empty() {
            return Err(Unread(unread));
        }
        let step = outcome.map(|(posting, accounts)| Step::posting(posting, accounts));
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
            Some(place) => self.commit.verdicts.get(*place)?.new_record(),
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
            Ok(accounts) => return operation.complete(&mut posting).map(|()| (posting, accounts)),
            Err(refusal) => refusal,
        };
        let mut short_of_funds = None;
        if let AccountRefusal::InsufficientFunds { is_beside_credit } = why {
            attempt.details.is_beside_credit = is_beside_credit;
            short_of_funds = self.rows.account(&id).cloned();
        }
        attempt.details.declined_by = operation.names_who_declines().then_some(id);
        let mut decline = Posting::decline(attempt, operation.refused(why)?);
        // A decline changes its account only if that must remember having asked for a top-up.
        let asking = short_of_funds.and_then(|mut account| {
            decline.keyed.shortfall = Some(account.ask_for_top_up(&decline.keyed.entry)?);
            Some(Versioned::from(account))
        });
        Ok((decline, Vec::from_iter(asking)))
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

    fn take(&mut self, step: Step, at: Timestamp) {
        let place = self.commit.verdicts.len();
        self.created.extend(step.new_records().map(|entry| (entry.id, place)));
        self.text_bytes += step.text_bytes();
        for key in step.used {
            self.used.entry(key).or_default();
        }
        for row in step.changed {
            self.used.insert(row.key(), Some(at));
            self.rows.put(row);
        }
        self.commit.verdicts.push(step.verdict);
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
