//! An account's list of grants, while one line changes it.

use std::collections::BTreeMap;

use crate::clock::Timestamp;
use crate::ledger::{
    Account, AccountRefusal, Allowance, Grant, GrantChange, Grants, Minor, Part, RecordId,
    Reservation, Source,
};

#[derive(Clone)]
pub(super) struct GrantsDraft {
    /// In spending order. One that this line has used up stays until the line is done.
    grants: Vec<Grant>,
    pub(super) allowances: Vec<Allowance>,
    at: Timestamp,
    /// What the line has done to each grant, in the order in which it reached them.
    changes: Vec<GrantChange>,
    /// The carried credit that the line has spent or reserved.
    pub(super) carried: Vec<Part>,
}

impl GrantsDraft {
    pub(super) fn new(account: &Account, at: Timestamp) -> Self {
        let (mut grants, allowances) =
            (account.grants.to_vec(), account.details.allowances.clone());
        grants.iter_mut().for_each(|grant| grant.expired = grant.has_expired(at));
        Self { grants, allowances, at, changes: Vec::new(), carried: Vec::new() }
    }

    pub(super) fn find(&mut self, id: RecordId) -> Option<&mut Grant> {
        self.grants.iter_mut().find(|grant| grant.id == id)
    }

    /// Only these count against the limit on new grants, so that a late sweep cannot block one.
    pub(super) fn unexpired(&self) -> usize {
        self.grants.iter().filter(|grant| !grant.expired && grant.rules.period.is_none()).count()
    }

    /// Lists a grant that is new, or that was used up and may be past its time.
    pub(super) fn insert(&mut self, mut grant: Grant, most: usize) -> Result<(), AccountRefusal> {
        let is_alike = |it: &&Grant| it.rules.period.is_some() == grant.rules.period.is_some();
        if self.grants.iter().filter(is_alike).count() >= most {
            return Err(AccountRefusal::GrantLimit);
        }
        grant.expired = grant.has_expired(self.at);
        self.grants.push(grant);
        self.allowances.iter().for_each(|allowance| allowance.update(&mut self.grants));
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
        let shares = self.grants.iter().map(|it| (it.id, take(&mut amount, it.usable().get())));
        shares.filter(|(_, share)| *share > 0).collect()
    }

    /// When the grant was last carried over, if its period has closed.
    pub(super) fn carried_at(&self, id: RecordId) -> Option<Timestamp> {
        let grant = self.grants.iter().find(|grant| grant.id == id)?;
        self.allowances.iter().find(|allowance| allowance.has_closed(grant))?.closed_at
    }

    /// This much of what the grant can pay now.
    pub(super) fn part_of(&self, id: RecordId, amount: i64) -> Option<Part> {
        Part::of(Source::Grant(id), amount).map(|it| Part { carried_at: self.carried_at(id), ..it })
    }

    /// Notes that the line takes or reserves this much of what the grant can pay.
    pub(super) fn note_use(&mut self, id: RecordId, amount: i64) {
        self.carried.extend(self.part_of(id, amount).filter(|part| part.carried_at.is_some()));
    }

    /// How much of the grant these parts have taken since it was last carried over.
    pub(super) fn carried_in(&self, id: RecordId, parts: &[Part]) -> i64 {
        let Some(at) = self.carried_at(id) else { return 0 };
        let is_carried = |it: &&Part| it.grant() == Some(id) && it.carried_at == Some(at);
        parts.iter().filter(is_carried).map(|part| part.amount.get()).sum()
    }

    /// For credit that has come back, and that was away when its period closed.
    pub(super) fn keep_within_room(&mut self, id: RecordId, amount: i64) {
        let Some(grant) = self.grants.iter_mut().find(|it| it.id == id && !it.expired) else {
            return;
        };
        let (Some(period), amount) = (grant.rules.period, Minor::clamped(amount.max(0))) else {
            return;
        };
        match self.allowances.iter_mut().find(|allowance| allowance.id == period.allowance) {
            Some(allowance) if allowance.has_closed(grant) => allowance.carry(grant, amount),
            Some(_) => {}
            None => grant.lapse(amount),
        }
    }

    /// For carried credit that a provider takes back, as if that had been before its period closed.
    pub(super) fn make_room(&mut self, id: RecordId, amount: i64) {
        let Some(grant) = self.grants.iter().find(|grant| grant.id == id) else { return };
        for allowance in self.allowances.iter_mut().filter(|it| it.has_closed(grant)) {
            allowance.room =
                allowance.room.saturating_add(Minor::clamped(amount).min(grant.usable()));
        }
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

    /// The first expiry among the hold's grants, and those that the line has reached.
    pub(super) fn first_expiry(&self, hold: &Reservation) -> Option<Timestamp> {
        let expiry = |grant: &Grant| match (hold.grants.get(&grant.id), grant.rules.period) {
            // Being held is what has kept it from being cut.
            (Some(sum), Some(period))
                if self.carried_at(grant.id).is_some()
                    && self.carried_in(grant.id, &hold.carried) < sum.get() =>
            {
                Some(period.ends_at)
            }
            (None, _) if self.changes.iter().all(|change| change.id != grant.id) => None,
            _ => grant.rules.expires_at,
        };
        self.grants.iter().filter_map(expiry).min()
    }

    /// What the line has taken so far.
    pub(super) fn taken(&self) -> impl Iterator<Item = Part> {
        self.changes.iter().flat_map(|change| {
            let (id, carried) = (change.id, self.carried_in(change.id, &self.carried));
            let rest = Part::of(Source::Grant(id), -change.balance_change.get() - carried);
            rest.into_iter().chain(self.part_of(id, carried))
        })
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
        grant.lapsed = grant.lapsed.min(grant.unheld);

        if self.changes.iter().all(|change| change.id != id) {
            let (balance_change, held_change) = (Minor::ZERO, Minor::ZERO);
            self.changes.push(GrantChange { id, balance_change, held_change });
        }
        for change in self.changes.iter_mut().filter(|change| change.id == id) {
            change.balance_change = add(change.balance_change, balance).ok_or_else(mismatch)?;
            change.held_change = add(change.held_change, held).ok_or_else(mismatch)?;
        }
        Ok(())
    }

    /// Writes the grants into the account, and gives all that the line did to them.
    pub(super) fn finish(mut self, account: &mut Account) -> Vec<GrantChange> {
        self.changes.retain(|it| (it.balance_change, it.held_change) != (Minor::ZERO, Minor::ZERO));
        (account.grants, account.details.allowances) = (Grants::of(self.grants), self.allowances);
        self.changes
    }
}

/// Takes as much as it can, up to `most`.
pub(super) fn take(from: &mut i64, most: i64) -> i64 {
    let taken = most.min(*from).max(0);
    *from -= taken;
    taken
}
