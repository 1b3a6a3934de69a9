//! The rows that bear on one fact: as they were read, and as a try would leave them.

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Closure, GivenInstalments, Payment, Purchase, Scope, State, Wait};
use crate::clock::Timestamp;
use crate::ledger::operations::{Money, SideChange};
use crate::ledger::{
    Account, AccountId, Entry, KeySpace, Kind, ParkedId, ReadSet, RecordId, RowKey, SideRow,
    Versioned,
};
use crate::providers::Fact;
use crate::service::Service;
use crate::store::StoreError;

/// The most parked events or records under one id, so that no provider can make a row too large.
const MOST_LISTED: usize = 500;

#[derive(Clone)]
pub(super) struct Rows {
    pub(super) space: KeySpace,
    read: ReadSet,
    states: BTreeMap<String, State>,
    /// The payments that the fact is about. Only an invoice can have several.
    pub(super) payment_ids: Vec<String>,
    /// The fact is the first to say which payment paid its invoice.
    pub(super) has_new_link: bool,
    pub(super) given: GivenInstalments,
}

impl Rows {
    pub(super) fn new(space: KeySpace) -> Self {
        Self {
            space,
            read: ReadSet::default(),
            states: BTreeMap::new(),
            payment_ids: Vec::new(),
            has_new_link: false,
            given: GivenInstalments::new(),
        }
    }

    /// Reads the states of `ids` and the other rows, in one call, unless it has them all.
    pub(super) async fn read(
        &mut self,
        service: &Service,
        ids: impl IntoIterator<Item = impl Into<String>>,
        others: impl IntoIterator<Item = RowKey>,
    ) -> Result<(), StoreError> {
        let mut ids = BTreeSet::from_iter(ids.into_iter().map(Into::into));
        ids.retain(|id| !self.states.contains_key(id));
        let keys = ids.iter().map(|id| State::row_key(&self.space, id)).chain(others);
        let unread = Vec::from_iter(keys.filter(|key| !self.read.has_read(key)));
        self.read.update(service.read(unread).await?);
        for id in ids {
            let state = State::among(&self.read, &State::row_key(&self.space, &id))?;
            self.states.insert(id, state.unwrap_or_default());
        }
        Ok(())
    }

    pub(super) async fn read_more(
        &mut self,
        service: &Service,
        keys: impl IntoIterator<Item = RowKey>,
    ) -> Result<(), StoreError> {
        self.read(service, None::<String>, keys).await
    }

    pub(super) fn account(&self, id: &AccountId) -> Option<&Account> {
        self.read.account(id)
    }

    pub(super) fn record(&self, id: RecordId) -> Option<&Entry> {
        self.read.record(id).map(|record| &record.entry)
    }

    pub(super) fn state(&self, id: &str) -> Option<&State> {
        self.states.get(id)
    }

    /// A state that was not read counts as empty, which its commit then checks.
    pub(super) fn state_mut(&mut self, id: &str) -> &mut State {
        self.states.entry(id.to_owned()).or_default()
    }

    pub(super) fn states(&self) -> impl Iterator<Item = &State> {
        self.states.values()
    }

    /// Leaves rows out of the try, so that it neither minds nor changes them.
    pub(super) fn retain(&mut self, keeps: impl Fn(&str, &State) -> bool) {
        self.states.retain(|id, state| keeps(id, state));
    }

    pub(super) fn payments(&self) -> impl Iterator<Item = &Payment> {
        self.payment_ids.iter().filter_map(|id| Some(&self.state(id)?.payment))
    }

    pub(super) fn awaits_replacement(&self) -> bool {
        self.payments().any(|payment| payment.awaits_replacement)
    }

    pub(super) fn first_payment(&self) -> Option<&Payment> {
        Some(&self.state(self.payment_ids.first()?)?.payment)
    }

    /// The account that the fact names, or else that its subscription's session did.
    pub(super) fn named_account<'a>(&'a self, fact: &'a Fact) -> Option<&'a AccountId> {
        fact.account
            .as_ref()
            .or_else(|| self.state(fact.subscription.as_ref()?)?.subscriber.as_ref())
    }

    /// What a fact about unused time gives back.
    pub(super) fn purchase_of(&self, fact: &Fact) -> Option<&Purchase> {
        self.state(&fact.unused_time()?.item.as_ref()?.name)?.purchase_of(fact.object_id())
    }

    /// The payment that an id is, or leads to.
    pub(super) fn payment_of(&self, id: &str) -> Option<String> {
        let state = self.state(id)?;
        if state.payment.is_known() {
            Some(id.to_owned())
        } else {
            state.leads.keys().next().cloned()
        }
    }

    /// Notes that a payment paid an invoice. True if that is new. Both rows must have been read.
    pub(super) fn link(&mut self, invoice: &str, payment: &str, paid: Option<Money>) -> bool {
        let is_new = self.state_mut(payment).invoices.insert(invoice.to_owned());
        let state = self.state_mut(invoice);
        let Some(record) = state.credited.filter(|_| !state.leads.contains_key(payment)) else {
            let known = state.leads.entry(payment.to_owned()).or_default();
            *known = known.take().or(paid);
            return is_new;
        };
        if is_new {
            // The invoice's credit has gone under other ids, so this payment must not get it again.
            let scope =
                Scope::Sale { invoice: Some(invoice.to_owned()), paid: paid.map(|it| it.amount) };
            self.state_mut(payment).closures.push(Closure::new(record, scope, true));
        }
        is_new
    }

    pub(super) fn closures(&self) -> impl Iterator<Item = &Closure> {
        self.states().flat_map(|state| &state.closures)
    }

    pub(super) fn waits(&self) -> impl Iterator<Item = (&ParkedId, &Wait)> {
        self.states().flat_map(|state| &state.waits)
    }

    /// When an event that may be the same money as one of this kind was first parked.
    pub(super) fn waiting_since(&self, kind: Kind) -> Option<Timestamp> {
        let alike = self.waits().filter(|(_, wait)| [kind, Kind::Adjustment].contains(&wait.kind));
        alike.map(|(_, wait)| wait.since).min()
    }

    /// Whether nothing shows that the payment is this ledger's business.
    pub(super) fn may_be_foreign(&self) -> bool {
        self.states().all(|state| state.payment.holder().is_none() && state.closures.is_empty())
            && self.waits().all(|(_, wait)| wait.kind != Kind::Deposit || wait.is_quiet)
    }

    pub(super) fn note_parked(&mut self, id: ParkedId, wait: Wait, under: impl Fn(&str) -> bool) {
        let since = self
            .waits()
            .filter(|(its, _)| **its == id)
            .map(|(_, its)| its.since)
            .fold(wait.since, Ord::min);
        for (_, state) in self.states.iter_mut().filter(|(id, _)| under(id)) {
            if state.waits.len() < MOST_LISTED || state.waits.contains_key(&id) {
                state.waits.insert(id, Wait { since, ..wait });
            }
        }
    }

    pub(super) fn note_settled(
        &mut self,
        id: ParkedId,
        record: Option<RecordId>,
        under: impl Fn(&str) -> bool,
    ) {
        for (own_id, state) in &mut self.states {
            state.waits.remove(&id);
            let has_room = state.records.len() < MOST_LISTED;
            state.records.extend(record.filter(|_| has_room && under(own_id)));
        }
    }

    /// One for each row, which is written if it has changed and otherwise checked.
    pub(super) fn changes(&self) -> Result<Vec<SideChange>, StoreError> {
        let change = |(id, state): (&String, &State)| {
            let body = serde_json::to_value(state).map_err(|cause| {
                StoreError::Fatal(format!("a payment cannot be written: {cause}"))
            })?;
            let stored = self.read.row(&State::row_key(&self.space, id));
            let read = stored.and_then(Versioned::side_row).map(|row| row.body.clone());
            let is_as_read = read.as_ref().map_or(*state == State::default(), |read| *read == body);
            Ok(SideChange {
                key: State::key(&self.space, id),
                read,
                written: (!is_as_read).then_some(body),
            })
        };
        self.states.iter().map(change).collect()
    }

    pub(super) fn has_changed(&self) -> Result<bool, StoreError> {
        Ok(self.changes()?.iter().any(|change| change.written.is_some()))
    }

    pub(super) fn as_read(&self) -> &ReadSet {
        &self.read
    }

    /// Takes the changes as stored. Their new versions are unknown, so a later write that is not
    /// part of a record's commit finds them outdated, and the try starts again.
    pub(super) fn committed(&mut self, changes: Vec<SideChange>) {
        for SideChange { key, written, .. } in changes {
            if let Some(body) = written {
                self.read.put(Versioned::from(SideRow { key, version: 0, body }));
            }
        }
    }
}
