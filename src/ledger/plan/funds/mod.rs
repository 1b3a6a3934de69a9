//! The rules by which a line moves an account's cash and grants.
//!
//! Every unit that is spent is noted with its source, and a refund returns it there. That is what
//! keeps credit from becoming cash, and cash from becoming credit. After every line, an account has
//! overage only if no grant can pay it.

mod giving_back;

use std::collections::BTreeMap;

use super::earlier::Earlier;
use super::grants::{GrantsDraft, take};
use crate::ledger::{
    Account, AccountRefusal, Allowance, Entry, Funding, Grant, Grants, Minor, Movement, Part,
    Record, RecordId, Repayments, Reservation, Source,
};

type Accepted<T = ()> = Result<T, AccountRefusal>;

/// An account's money while one line is applied.
#[derive(Clone)]
pub(super) struct Funds<'a> {
    grants: GrantsDraft,
    cash: i64,
    overage: i64,
    repayments: Repayments,
    /// What the line has spent, if it is one that can be refunded.
    spending: Vec<Part>,
    earlier: &'a Earlier<'a>,
    /// Those whose progress the line has changed.
    deposits: BTreeMap<RecordId, Record>,
    refunds_a_return: bool,
}

impl<'a> Funds<'a> {
    pub(super) fn new(account: &Account, entry: &Entry, earlier: &'a Earlier<'a>) -> Self {
        Self {
            grants: GrantsDraft::new(account, entry.created_at),
            cash: account.cash(),
            overage: account.details.overage.get(),
            repayments: account.details.repayments.clone(),
            spending: Vec::new(),
            earlier,
            deposits: BTreeMap::new(),
            refunds_a_return: false,
        }
    }

    /// Moves what was asked, and returns what has moved. That differs if it depends on a grant.
    pub(super) fn fund(
        &mut self,
        asked: Movement,
        funding: &Funding,
        entry: &mut Entry,
    ) -> Accepted<Movement> {
        let (taken, held) = (-asked.balance_change.get(), asked.held_change.get());
        match funding {
            Funding::Cash => self.cash -= taken,
            Funding::GrantsFirst if held > 0 => self.reserve(held)?,
            Funding::GrantsFirst => self.spend(taken, 0)?,
            Funding::CashFirst => self.spending = self.spend_cash(taken),
            Funding::AddsToHold(hold) => {
                self.reserve(held)?;
                if let Some(first_expiry) = self.grants.first_expiry(hold) {
                    let latest = first_expiry.plus(Reservation::LONGEST).max(hold.expires_at);
                    entry.expires_at = entry.expires_at.map(|asked| asked.min(latest));
                }
            }
            Funding::FromHold(hold) => self.take_from_hold(hold, taken, -held)?,
            Funding::NewGrant(grant) => {
                let is_renewal = grant.rules.period.is_some();
                if !is_renewal && self.grants.unexpired() >= Grants::MOST_FOR_A_NEW_ONE {
                    return Err(AccountRefusal::GrantLimit);
                }
                let most = if is_renewal { Grants::MOST_FOR_A_RENEWAL } else { Grants::MOST };
                self.grants.insert(*grant.clone(), most)?;
                self.grants.change(grant.id, asked.amount.get(), 0)?;
            }
            Funding::NewPeriod(period) => {
                let allowances = &mut self.grants.allowances;
                let rules = Allowance::credit(allowances, entry.id, period, entry.created_at)?;
                self.grants.insert(Grant::empty(entry, rules.clone()), Grants::MOST)?;
                self.grants.change(entry.id, asked.amount.get(), 0)?;
                entry.details.grant = Some(Box::new(rules));
            }
            Funding::Withholds(deposit) => {
                let amount = entry.details.amount_scheduled;
                if !Allowance::withhold(&mut self.grants.allowances, *deposit, amount) {
                    return Err(AccountRefusal::Mismatch(*deposit));
                }
            }
            Funding::Restores(prepaid) => {
                Allowance::restore(&mut self.grants.allowances, entry.id, prepaid)?;
            }
            Funding::Refunds(parts) => self.give_back(parts)?,
            Funding::Returns(grant) => return self.take_return(*grant, &asked, entry),
            Funding::Reverses { grant, amount, others } => {
                self.give_back(others)?;
                return self.reverse_return(*grant, *amount, &asked, entry);
            }
            Funding::Expires { grant, is_early } => {
                let amount = self.expire(*grant, *is_early)?;
                return Ok(Movement::debit(&asked.account, amount, &asked.currency));
            }
        }
        Ok(asked)
    }

    fn reserve(&mut self, amount: i64) -> Accepted {
        for (grant, share) in self.grants.shares_of(amount) {
            self.grants.change(grant, 0, share)?;
            self.grants.note_use(grant, share);
        }
        self.spending = self.grants.carried.clone();
        Ok(())
    }

    /// Spends `amount` of grants and then cash, and beside that `held_cash`.
    fn spend(&mut self, mut amount: i64, held_cash: i64) -> Accepted {
        for (grant, share) in self.grants.shares_of(amount) {
            self.grants.change(grant, -share, 0)?;
            self.grants.note_use(grant, share);
            amount -= share;
        }
        let of_cash = self.spend_cash(amount + held_cash);
        self.spending = self.grants.taken().chain(of_cash).collect();
        Ok(())
    }

    fn spend_cash(&mut self, amount: i64) -> Vec<Part> {
        let covered = self.cash.min(amount).max(0);
        self.cash -= amount;
        self.overage += amount - covered;
        let parts = [Part::of(Source::Cash, covered), Part::of(Source::Overage, amount - covered)];
        parts.into_iter().flatten().collect()
    }

    /// A grant pays what was reserved of it even if it has expired since.
    fn take_from_hold(&mut self, hold: &Reservation, taken: i64, freed: i64) -> Accepted {
        let mut excess = taken;
        let mut within_hold = take(&mut excess, hold.amount.get());
        let mut rests = Vec::new();
        for (grant, reserved) in self.grants.in_order(&hold.grants)? {
            let part = take(&mut within_hold, reserved);
            self.grants.change(grant, -part, -part)?;
            let carried = self.grants.carried_in(grant, &hold.carried);
            let carried_rest = carried.min(reserved - part);
            self.grants.note_use(grant, carried - carried_rest);
            rests.push((grant, reserved - part, carried_rest));
        }
        self.spend(excess, within_hold)?;
        if freed < hold.amount.get() {
            return Ok(());
        }
        rests.into_iter().try_for_each(|(grant, rest, carried)| self.free(grant, rest, carried))
    }

    fn expire(&mut self, grant: RecordId, is_early: bool) -> Accepted<Minor> {
        // The deposit does not show that a server whose clock is ahead has found it expired.
        let had_expired = self.grants.find(grant).is_some_and(|listed| listed.expired);
        let unheld = match self.grants.find(grant) {
            Some(listed) if !is_early && !had_expired && listed.rules.period.is_some() => {
                std::mem::take(&mut listed.lapsed)
            }
            _ => self.grants.end(grant),
        };
        let is_too_late = if is_early { had_expired } else { unheld == Minor::ZERO };
        if is_too_late {
            return Err(AccountRefusal::NothingToExpire);
        }
        self.grants.change(grant, -unheld.get(), 0)?;
        Ok(unheld)
    }

    /// Cash that has come in pays a cash debt first, and then overage. Grants pay what is left of that.
    fn repay_overage(&mut self) -> Accepted {
        let by_cash = self.overage - self.overage.min(-self.cash).max(0);
        self.overage -= by_cash;
        let mut repaid = Vec::from_iter(Part::of(Source::Cash, by_cash));
        for (grant, share) in self.grants.shares_of(self.overage) {
            self.grants.change(grant, -share, 0)?;
            self.overage -= share;
            repaid.extend(self.grants.part_of(grant, share));
        }
        repaid.into_iter().for_each(|part| self.repayments.add(part));
        Ok(())
    }

    /// Writes the result into the account and the line's record, which has its movement by now. Returns
    /// the deposits that have changed.
    pub(super) fn finish(
        mut self,
        account: &mut Account,
        entry: &mut Entry,
    ) -> Accepted<Vec<Record>> {
        self.repay_overage()?;
        let sum = |sum: i64| Minor::try_from(sum).map_err(|_| AccountRefusal::BalanceLimit);
        entry.details.overage_change = sum(self.overage - account.details.overage.get())?;
        account.details.overage = sum(self.overage)?;
        entry.details.refunds_a_return = self.refunds_a_return;
        self.repayments.shed_into(entry);
        account.details.repayments = self.repayments;
        entry.details.grant_changes = self.grants.finish(account);
        if entry.spending() != self.spending {
            entry.details.spending = self.spending;
        }
        Ok(self.deposits.into_values().collect())
    }
}
