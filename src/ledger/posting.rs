//! What one operation asks to have written, before its accounts have had their say.

use serde_json::Value;

use super::operations::{SetAllowance, SetLimits};
use super::{
    AccountId, Amendment, Crossing, DeclineCode, Entry, Event, EventType, Grant, GrantRules, Minor,
    Note, PaidPeriod, Part, Prepaid, Progress, Record, RecordId, Reservation, Shortfall, SideKey,
    SideRow,
};

/// Written whole or not at all. Its lines may name an account any number of times.
#[derive(Clone, Debug)]
pub(crate) struct Posting {
    /// Its entry becomes the key's outcome.
    pub(crate) keyed: Line,
    pub(crate) others: Vec<Line>,
    /// Earlier records, with their new progress.
    pub(crate) updates: Vec<Record>,
    /// New bodies for side rows that the operation has read, present or absent.
    pub(crate) side_rows: Vec<(SideKey, Value)>,
}

/// A new record, and the rule by which its account accepts it.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) entry: Entry,
    /// `None` for a decline or a void, which asks nothing of any account.
    pub(crate) rule: Option<Rule>,
    pub(crate) funding: Funding,
    /// The event to write with it, for a record that no API call is waiting for.
    pub(super) announced_as: Option<EventType>,
    /// Set by the plan, if the record takes its account across the threshold.
    pub(super) crossing: Option<Crossing>,
    /// Set by the plan, if the record makes its account ask for a top-up.
    pub(super) shortfall: Option<Shortfall>,
    /// Set by the plan: the counters of its spenders, as it leaves them.
    pub(super) counters: Vec<SideRow>,
    /// Kept out of the entry until its account has accepted it, so that a decline shows none of it.
    inherited: Option<Note>,
}

impl Posting {
    pub(crate) fn new(keyed: Entry, rule: Rule) -> Self {
        Self::of(Line::new(keyed, Some(rule)))
    }

    fn of(keyed: Line) -> Self {
        Self { keyed, others: Vec::new(), updates: Vec::new(), side_rows: Vec::new() }
    }

    /// A deposit that makes a grant.
    pub(crate) fn granting(mut deposit: Entry, rules: GrantRules) -> Self {
        let grant = Grant::empty(&deposit, rules.clone());
        deposit.details.grant = Some(Box::new(rules));
        Self::new(deposit, Rule::Always).funded(Funding::NewGrant(Box::new(grant)))
    }

    /// Touches no account: a decline or a void.
    pub(crate) fn record_only(keyed: Entry) -> Self {
        Self::of(Line::new(keyed, None))
    }

    pub(crate) fn decline(attempt: Entry, code: DeclineCode) -> Self {
        Self::record_only(attempt.declined(code))
    }

    pub(crate) fn and(mut self, other: Entry, rule: Rule) -> Self {
        self.others.push(Line::new(other, Some(rule)));
        self
    }

    /// Says which money the line that was added last moves. Without this it is cash.
    pub(crate) fn funded(mut self, funding: Funding) -> Self {
        self.others.last_mut().unwrap_or(&mut self.keyed).funding = funding;
        self
    }

    /// Also writes an event about the key's record, unless that is declined.
    pub(crate) fn announced_as(mut self, kind: EventType) -> Self {
        self.keyed.announced_as = Some(kind);
        self
    }

    /// Each line so far gets whatever it lacks of this record's note, unless it is declined.
    pub(crate) fn inheriting_note_of(mut self, earlier: &Entry) -> Self {
        let (description, metadata) = (earlier.description.clone(), earlier.metadata.clone());
        let note = Note { description, metadata, ..Note::default() };
        self.lines_mut().for_each(|line| line.inherited = Some(note.clone()));
        self
    }

    /// The line that was added last gets the keys that it lacks of this record's metadata.
    pub(crate) fn inheriting_metadata_of(mut self, earlier: &Entry) -> Self {
        let note = Note { metadata: earlier.metadata.clone(), ..Note::default() };
        self.others.last_mut().unwrap_or(&mut self.keyed).inherited = Some(note);
        self
    }

    /// Also changes the progress of an earlier record, which the operation has read.
    pub(crate) fn updating(mut self, earlier: &Record, change: impl FnOnce(&mut Progress)) -> Self {
        let mut updated = earlier.clone();
        updated.progress.version = earlier.progress.version.saturating_add(1);
        change(&mut updated.progress);
        self.updates.push(updated);
        self
    }

    /// Complete only once the accounts have accepted the lines.
    pub(super) fn events(&self) -> impl Iterator<Item = Event> {
        self.lines().flat_map(Line::events)
    }

    pub(super) fn lines_mut(&mut self) -> impl Iterator<Item = &mut Line> {
        std::iter::once(&mut self.keyed).chain(&mut self.others)
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = &Line> {
        std::iter::once(&self.keyed).chain(&self.others)
    }
}

impl Line {
    fn new(entry: Entry, rule: Option<Rule>) -> Self {
        Self {
            entry,
            rule,
            funding: Funding::Cash,
            announced_as: None,
            crossing: None,
            shortfall: None,
            counters: Vec::new(),
            inherited: None,
        }
    }

    /// For a line that its account has accepted.
    pub(super) fn inherit_note(&mut self) {
        let Some(Note { description, metadata, .. }) = self.inherited.take() else { return };
        self.entry.description = self.entry.description.take().or(description);
        self.entry.metadata = std::mem::take(&mut self.entry.metadata).over(metadata);
    }

    fn events(&self) -> impl Iterator<Item = Event> {
        let of_record = self.announced_as.and_then(|kind| Event::caused_by(&self.entry, kind));
        let of_crossing = self.crossing.and_then(|crossing| {
            let event = Event::caused_by(&self.entry, crossing.event_type())?;
            Some(Event { crossing: Some(crossing), ..event })
        });
        let of_shortfall = self.shortfall.and_then(|shortfall| {
            let event = Event::caused_by(&self.entry, EventType::TopUpDue)?;
            Some(Event { shortfall: Some(shortfall), ..event })
        });
        [of_record, of_crossing, of_shortfall].into_iter().flatten()
    }

    /// The account that has to accept this line, if any does.
    pub(super) fn account(&self) -> Option<&AccountId> {
        match self.rule.as_ref()? {
            Rule::Amend(account, _) => Some(account),
            Rule::SetAllowance(change) => Some(&change.account),
            Rule::SetLimits(change) => Some(&change.account),
            _ => self.entry.movement.as_ref().map(|moved| &moved.account),
        }
    }
}

/// What an account must satisfy, beyond having the currency and staying within the largest balance.
#[derive(Clone, Debug)]
pub(crate) enum Rule {
    /// It is not frozen, and has the funds. A payment or a hold must also be within its spending limits.
    Spend,
    /// It is not frozen, and has the cash without its overdraft.
    Withdraw,
    /// It is not frozen.
    Overdraw,
    /// It exists.
    Always,
    /// It does not exist, and is opened by this line.
    Open { frozen: bool, overdraft_limit: Minor },
    /// It exists, and this line changes its settings and none of its money.
    Amend(AccountId, Amendment),
    /// It exists, and this line changes one of its allowances.
    SetAllowance(Box<SetAllowance>),
    /// It exists, and this line changes the limits of one of its spenders.
    SetLimits(Box<SetLimits>),
}

/// Which of an account's money a line moves: its grants, or cash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Funding {
    /// Cash that comes in, goes out or is held, and that is not spent. No grant pays a debt from this.
    Cash,
    /// Spends or reserves what the grants can pay, in spending order, and then cash.
    GrantsFirst,
    /// Spends cash. Grants pay only the overage that this leaves.
    CashFirst,
    /// Reserves more for a hold, as `GrantsFirst` does.
    AddsToHold(Reservation),
    /// Spends what a hold has reserved. A line that frees the whole hold gives the rest back.
    FromHold(Reservation),
    NewGrant(Box<Grant>),
    /// A new grant for a subscription's period, or for the first of its instalments.
    NewPeriod(Box<PaidPeriod>),
    /// Takes the line's `amount_scheduled` off the last instalments of this deposit.
    Withholds(RecordId),
    /// Undoes `Withholds`.
    Restores(Box<Prepaid>),
    /// Undoes these parts of earlier spending, in this order.
    Refunds(Vec<Part>),
    /// Takes what is unheld of this grant, expired or not. What has expired of it then counts as taken
    /// already, and comes off the line's amount. The rest is spent as by `CashFirst`.
    Returns(RecordId),
    /// Undoes returns of a grant by `amount`, from their last step to their first.
    Reverses {
        grant: RecordId,
        amount: Minor,
        /// What a return of format 2 took elsewhere.
        others: Vec<Part>,
    },
    /// Ends the grant and takes what is unheld of it, which becomes the line's amount.
    Expires {
        grant: RecordId,
        /// A client ends it, which needs a grant that is still open, but not that it has anything.
        is_early: bool,
    },
}
