//! The unit that a commit takes whole or not at all.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Verdict;
use crate::clock::Timestamp;
use crate::input::Invalid;
use crate::ledger::operations::Rejection;
use crate::ledger::{Account, Entry, Event, Posting, RowKey, SideRow, Versioned};

/// In the records and events of one request. A transaction on DynamoDB holds 4 MB.
const MOST_TEXT_BYTES: usize = 3_500_000;

/// What one request adds to a commit, or one of the things that an allowance has due.
#[derive(Default)]
pub(super) struct Step {
    pub(super) verdict: Option<Verdict>,
    pub(super) at: Option<Timestamp>,
    pub(super) keyless: Vec<Entry>,
    pub(super) events: Vec<Event>,
    pub(super) used: BTreeSet<RowKey>,
    pub(super) changed: Vec<Versioned>,
}

impl Step {
    pub(super) fn of(verdict: Verdict, used: BTreeSet<RowKey>) -> Self {
        Self { verdict: Some(verdict), used, ..Self::default() }
    }

    pub(super) fn posting(posting: Posting, mut changed: Vec<Versioned>) -> Self {
        let events = posting.events().collect();
        let Posting { keyed, others, updates, side_rows } = posting;
        changed.extend(updates.into_iter().map(Versioned::from));
        let with_body = |(key, body)| Versioned::from(SideRow { key, version: 0, body });
        changed.extend(side_rows.into_iter().map(with_body));
        changed.extend(keyed.counters.into_iter().map(Versioned::from));
        let keyless = others.into_iter().map(|line| line.entry).collect();
        let (at, verdict) = (Some(keyed.entry.created_at), Some(Verdict::New(keyed.entry)));
        Self { verdict, at, keyless, events, used: BTreeSet::new(), changed }
    }

    pub(super) fn add_renewal(
        &mut self,
        account: &mut Account,
        request_id: &str,
    ) -> Result<(), Rejection> {
        let at = self.at.unwrap_or(Timestamp::EPOCH);
        if let Some(posting) = account.renew_once(at, request_id)? {
            self.events.extend(posting.events());
            self.keyless.push(posting.keyed.entry);
        }
        Ok(())
    }

    /// Adds what its request has made due, such as a new allowance's first grant.
    pub(super) fn with_renewals(mut self, request_id: &str) -> Result<Self, Rejection> {
        let mut changed = std::mem::take(&mut self.changed);
        for row in &mut changed {
            while let Versioned::Account(account) = row
                && self.at.is_some_and(|at| account.needs_renewal(at))
            {
                self.at = self.at.map(|at| at.plus(Timestamp::TICK));
                self.add_renewal(Arc::make_mut(account), request_id)?;
            }
        }
        Ok(Self { changed, ..self })
    }

    /// Only inherited metadata, copied into many legs, can get this far.
    pub(super) fn within_limit(self) -> Result<Self, Rejection> {
        if self.text_bytes() > MOST_TEXT_BYTES {
            let cause = "is too much to copy into every leg, with what they inherit; send less";
            return Err(Invalid::new(cause).within("metadata").into());
        }
        Ok(self)
    }

    pub(super) fn new_records(&self) -> impl Iterator<Item = &Entry> {
        self.verdict.iter().filter_map(Verdict::new_record).chain(&self.keyless)
    }

    pub(super) fn text_bytes(&self) -> usize {
        let changed = self.changed.iter().filter_map(Versioned::record).map(|it| &it.entry);
        let in_events = self.events.iter().filter_map(|event| event.record.as_deref());
        self.new_records().chain(changed).chain(in_events).map(Entry::text_bytes).sum()
    }
}
