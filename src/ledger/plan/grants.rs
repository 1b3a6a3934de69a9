//! An account's list of grants, while one line changes it.

use std::collections::BTreeMap;

use crate::clock::Timestamp;
use crate::ledger::{AccountRefusal, Grant, GrantChange, Grants, Minor, Part, RecordId, Source};

#[derive(Clone)]
pub(super) struct GrantsDraft {
    /// In spending order. One that this line has used up stays until the line is done.
    grants: Vec<Grant>,
    at: Timestamp,
    /// What the line has done to each grant, in the order in which it reached them.
    line: Vec<GrantChange>,
}

impl GrantsDraft {
    pub(super) fn new(grants: &Grants, at: Timestamp) -> Self {
        let mut grants = grants.to_vec();
        grants.iter_mut().for_each(|grant| grant.expired = grant.has_expired(at));
        Self { grants, at, line: Vec::new() }
    }

    pub(super) fn find(&mut self, id: RecordId) -> Option<&mut Grant> {
        self.grants.iter_mut().find(|grant| grant.id == id)
    }

    /// Only these count against the limit on new grants, so that a late sweep cannot block one.
    pub(super) fn unexpired(&self) -> usize {
        self.grants.iter().filter(|grant| !grant.expired).count()
    }

    /// Lists a grant that is new, or that was used up and may be past its time.
    pub(super) fn list(&mut self, mut grant: Grant) -> Result<(), AccountRefusal> {
        if self.grants.len() >= Grants::MOST {
            return Err(AccountRefusal::GrantLimit);
        }
        grant.expired = grant.has_expired(self.at);
        self.grants.push(grant);
        self.grants.sort_by_key(Grant::spending_order);
        Ok(())
    }

    /// Ends a grant, and returns what is unheld of it. A grant that is used up has left the list.
    pub(super) fn end(&mut self, id: RecordId) -> Minor {
        let at = self.at;
        let Some(grant) = self.find(id) else { return Minor::ZERO };
        if !grant.expired {
            (grant.expired, grant.rules.expires_at) = (true, Some(at));
        }
        grant.unheld
    }

    /// As much of `amount` as the grants can pay, shared among them in spending order.
    pub(super) fn shares_of(&self, mut amount: i64) -> Vec<(RecordId, i64)> {
        let usable = self.grants.iter().filter(|grant| !grant.expired);
        let shares = usable.map(|grant| (grant.id, take(&mut amount, grant.unheld.get())));
        shares.filter(|(_, share)| *share > 0).collect()
    }

    /// A hold's sums, in spending order.
    pub(super) fn in_order(
        &self,
        reserved: &BTreeMap<RecordId, Minor>,
    ) -> Result<Vec<(RecordId, i64)>, AccountRefusal> {
        let with_place = |(id, sum): (&RecordId, &Minor)| {
            let place = self.grants.iter().position(|grant| grant.id == *id);
            Ok((place.ok_or(AccountRefusal::Mismatch(*id))?, (*id, sum.get())))
        };
        let sorted: Result<BTreeMap<_, _>, _> = reserved.iter().map(with_place).collect();
        Ok(sorted?.into_values().collect())
    }

    /// The first expiry among these grants, and those that the line has reached.
    pub(super) fn first_expiry(&self, reserved: &BTreeMap<RecordId, Minor>) -> Option<Timestamp> {
        let is_reached = |id| reserved.contains_key(&id) || self.line.iter().any(|it| it.id == id);
        let reached = self.grants.iter().filter(|grant| is_reached(grant.id));
        reached.filter_map(|grant| grant.rules.expires_at).min()
    }

    /// What the line has taken so far.
    pub(super) fn taken(&self) -> impl Iterator<Item = Part> {
        self.line.iter().filter_map(|it| Part::of(Source::Grant(it.id), -it.balance_change.get()))
    }

    /// The only place where a grant's sums change.
    pub(super) fn change(
        &mut self,
        id: RecordId,
        balance: i64,
        held: i64,
    ) -> Result<(), AccountRefusal> {
        if (balance, held) == (0, 0) {
            return Ok(());
        }
        let add = |sum: Minor, change: i64| Minor::try_from(sum.get() + change).ok();
        let add_to_part = |sum, change| add(sum, change).filter(|new| *new >= Minor::ZERO);
        let mismatch = || AccountRefusal::Mismatch(id);

        let grant = self.find(id).ok_or_else(mismatch)?;
        grant.unheld = add_to_part(grant.unheld, balance - held).ok_or_else(mismatch)?;
        grant.held = add_to_part(grant.held, held).ok_or_else(mismatch)?;

        if self.line.iter().all(|change| change.id != id) {
            let (balance_change, held_change) = (Minor::ZERO, Minor::ZERO);
            self.line.push(GrantChange { id, balance_change, held_change });
        }
        for change in self.line.iter_mut().filter(|change| change.id == id) {
            change.balance_change = add(change.balance_change, balance).ok_or_else(mismatch)?;
            change.held_change = add(change.held_change, held).ok_or_else(mismatch)?;
        }
        Ok(())
    }

    /// The grants, and all that the line did to them.
    pub(super) fn finish(mut self) -> (Grants, Vec<GrantChange>) {
        self.line.retain(|it| (it.balance_change, it.held_change) != (Minor::ZERO, Minor::ZERO));
        (Grants::of(self.grants), self.line)
    }
}

/// Takes as much as it can, up to `most`.
pub(super) fn take(from: &mut i64, most: i64) -> i64 {
    let taken = most.min(*from).max(0);
    *from -= taken;
    taken
}
