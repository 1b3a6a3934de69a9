//! The rules by which a line moves an account's grants.
//!
//! After every record, an account's ordinary balance is negative only if no grant can pay.

use crate::clock::Timestamp;
use crate::ledger::{
    AccountRefusal, Funding, Grant, GrantChange, Grants, Minor, Movement, RecordId,
};

/// An account's grants while one line is applied.
pub(super) struct GrantsDraft {
    grants: Vec<Grant>,
    at: Timestamp,
    /// What the line has done to each grant, in the order in which it reached them.
    line: Vec<GrantChange>,
}

impl GrantsDraft {
    pub(super) fn new(grants: &Grants, at: Timestamp) -> Self {
        let mut draft = Self { grants: grants.to_vec(), at, line: Vec::new() };
        draft.mark_expired();
        draft
    }

    fn mark_expired(&mut self) {
        self.grants.iter_mut().for_each(|grant| grant.expired = grant.has_expired(self.at));
    }

    pub(super) fn lists_as_expired(&self, id: RecordId) -> bool {
        self.grants.iter().any(|grant| grant.id == id && grant.expired)
    }

    pub(super) fn can_pay(&self) -> bool {
        self.grants.iter().any(can_pay)
    }

    /// Of all the grants, expired or not.
    pub(super) fn unheld(&self) -> i64 {
        self.grants.iter().map(|grant| grant.unheld.get()).sum()
    }

    /// As much of `amount` as is unheld of this grant.
    pub(super) fn part_in(&self, id: RecordId, amount: Minor) -> Minor {
        let grant = self.grants.iter().find(|grant| grant.id == id);
        grant.map_or(Minor::ZERO, |grant| grant.unheld.min(amount))
    }

    /// Ends a grant, and returns what is unheld of it. A grant that is used up has left the list.
    pub(super) fn end(&mut self, id: RecordId) -> Minor {
        let Some(grant) = self.grants.iter_mut().find(|grant| grant.id == id) else {
            return Minor::ZERO;
        };
        if !grant.expired {
            (grant.expired, grant.rules.expires_at) = (true, Some(self.at));
        }
        grant.unheld
    }

    /// Moves the grants' part of `moved`. Whatever this leaves over is ordinary money.
    pub(super) fn fund(&mut self, moved: &Movement, how: &Funding) -> Result<(), AccountRefusal> {
        match how {
            Funding::Ordinary | Funding::Transfer => Ok(()),
            Funding::GrantsFirst if moved.held_change > Minor::ZERO => {
                self.take_in_order(moved.held_change.get(), |part| (0, part))
            }
            Funding::GrantsFirst => self.spend(-moved.balance_change.get()),
            Funding::EndsHold(reserved) => self.end_hold(moved, reserved),
            Funding::NewGrant(_) if self.unexpired() >= Grants::MOST_FOR_A_NEW_ONE => {
                Err(AccountRefusal::GrantLimit)
            }
            Funding::NewGrant(grant) => self.put_into(grant, moved.amount),
            Funding::BackInto(parts) => {
                parts.iter().try_for_each(|(grant, part)| self.put_into(grant, *part))
            }
            Funding::OwnGrantFirst { grant, .. } => match self.part_in(*grant, moved.amount) {
                Minor::ZERO => Ok(()),
                part => self.change(*grant, -part.get(), 0),
            },
            Funding::Expires { .. } if moved.amount == Minor::ZERO => Ok(()),
            Funding::Expires { grant, .. } => self.change(*grant, -moved.amount.get(), 0),
        }
    }

    /// Only these count against the limit on new grants, so that a late sweep cannot block one.
    fn unexpired(&self) -> usize {
        self.grants.iter().filter(|grant| !grant.expired).count()
    }

    fn spend(&mut self, amount: i64) -> Result<(), AccountRefusal> {
        self.take_in_order(amount, |part| (-part, 0))
    }

    /// Takes as much of `amount` as the grants can pay. `effect` turns one grant's part into the
    /// changes to its balance and to its held sum.
    fn take_in_order(
        &mut self,
        mut amount: i64,
        effect: impl Fn(i64) -> (i64, i64),
    ) -> Result<(), AccountRefusal> {
        while let Some(grant) = self.grants.iter().find(|grant| amount > 0 && can_pay(grant)) {
            let part = amount.min(grant.unheld.get());
            let (balance, held) = effect(part);
            self.change(grant.id, balance, held)?;
            amount -= part;
        }
        Ok(())
    }

    /// Takes from what the hold reserved, in that order and expired or not, and frees the rest.
    fn end_hold(
        &mut self,
        moved: &Movement,
        reserved: &[GrantChange],
    ) -> Result<(), AccountRefusal> {
        let (taken, whole_hold) = (-moved.balance_change.get(), -moved.held_change.get());
        let mut to_take = taken;
        for GrantChange { id, held_change, .. } in reserved {
            let part = to_take.min(held_change.get()).max(0);
            self.change(*id, -part, -held_change.get())?;
            to_take -= part;
        }
        self.spend(taken - whole_hold)
    }

    /// Adds to a grant, which joins the list if it is new or was used up.
    fn put_into(&mut self, grant: &Grant, amount: Minor) -> Result<(), AccountRefusal> {
        if self.grants.iter().all(|listed| listed.id != grant.id) {
            if self.grants.len() >= Grants::MOST {
                return Err(AccountRefusal::GrantLimit);
            }
            self.grants.push(grant.clone());
        }
        self.change(grant.id, amount.get(), 0)?;
        self.grants = Grants::of(std::mem::take(&mut self.grants)).into();
        Ok(())
    }

    /// Pays whatever the ordinary balance is below zero, as far as the grants can. Returns the
    /// grants, and all that the line did to them. `balance` is the account's, after the line.
    pub(super) fn finish(
        mut self,
        balance: Minor,
    ) -> Result<(Grants, Vec<GrantChange>), AccountRefusal> {
        // A grant that a refund has brought back may be past its time.
        self.mark_expired();
        let granted: i64 = self.grants.iter().map(Grant::balance).sum();
        self.spend(granted - balance.get())?;
        self.line.retain(|it| (it.balance_change, it.held_change) != (Minor::ZERO, Minor::ZERO));
        Ok((Grants::of(self.grants), self.line))
    }

    /// The only place where a grant's sums change.
    fn change(&mut self, id: RecordId, balance: i64, held: i64) -> Result<(), AccountRefusal> {
        let add = |sum: Minor, change: i64| Minor::try_from(sum.get() + change).ok();
        let add_to_part = |sum, change| add(sum, change).filter(|new| *new >= Minor::ZERO);
        let mismatch = || AccountRefusal::GrantMismatch(id);

        let grant = self.grants.iter_mut().find(|grant| grant.id == id).ok_or_else(mismatch)?;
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
}

fn can_pay(grant: &Grant) -> bool {
    !grant.expired && grant.unheld > Minor::ZERO
}
