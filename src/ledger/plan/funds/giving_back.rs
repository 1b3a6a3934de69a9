//! Undoing spending, and a provider's returns of a grant, which are spending that undoes itself.

use std::collections::BTreeSet;

use super::{Accepted, Funds};
use crate::ledger::plan::grants::take;
use crate::ledger::{
    AccountRefusal, Entry, ExpiredPart, Grant, Grants, Minor, Movement, Part, Progress, Record,
    RecordId, Source,
};

impl Funds<'_> {
    pub(super) fn give_back(&mut self, parts: &[Part]) -> Accepted {
        for part @ Part { source, amount, .. } in parts {
            match *source {
                Source::Cash => self.cash += amount.get(),
                Source::Overage => self.refund_overage(amount.get())?,
                Source::Grant(grant) => self.put_into(grant, *part)?,
            }
        }
        Ok(())
    }

    /// Cancels overage that is unpaid, and then goes back to whatever paid it, latest first.
    fn refund_overage(&mut self, mut amount: i64) -> Accepted {
        let cancelled = take(&mut amount, self.overage);
        (self.overage, self.cash) = (self.overage - cancelled, self.cash + cancelled);
        let mut visited = BTreeSet::new();
        while amount > 0 {
            self.ask_for_deposits(amount);
            match (self.repayments.latest.pop(), self.repayments.earlier) {
                (Some(last), _) if last.source != Source::Overage && last.amount > Minor::ZERO => {
                    let mut rest = last.amount.get() - self.cancel_against_returns(last)?;
                    let undone = take(&mut rest, amount);
                    self.repayments.latest.extend(last.resized(rest));
                    self.give_back(last.resized(undone).as_slice())?;
                    amount -= undone;
                }
                (None, Some(id)) if visited.insert(id) => {
                    let kept = self.earlier.record(id)?.entry.details.repayments.clone();
                    self.repayments = *kept.ok_or(AccountRefusal::Mismatch(id))?;
                }
                _ => return Err(AccountRefusal::RepaymentsMissing),
            }
        }
        Ok(())
    }

    /// So that they are read together, and not one after another.
    fn ask_for_deposits(&mut self, amount: i64) {
        let amount = Minor::try_from(amount).unwrap_or(Minor::MAX);
        let next = Part::undoing(&self.repayments.latest, Minor::ZERO, amount);
        let grants = next.iter().filter_map(Part::grant);
        self.earlier.ask_for(grants.filter(|grant| self.grants.find(*grant).is_none()));
    }

    /// A grant that has paid overage may also have left some, by being returned. Each unit that went
    /// back to it would refund that, and so go back to it again. This cancels the two at once.
    fn cancel_against_returns(&mut self, repayment: Part) -> Accepted<i64> {
        let Some(grant) = repayment.grant() else { return Ok(0) };
        if self.grants.find(grant).is_some_and(|listed| !listed.has_return_spending) {
            return Ok(0);
        }
        let spent = self.deposit(grant)?.progress.details.return_spending;
        let cancelled = spent.overage.min(repayment.amount).get().max(0);
        self.add_return_spending(grant, 0, -cancelled)?;
        self.refunds_a_return |= cancelled > 0;
        Ok(cancelled)
    }

    /// A grant that was used up comes back, with its expiry.
    fn put_into(&mut self, grant: RecordId, part: Part) -> Accepted {
        if self.grants.find(grant).is_none() {
            let empty = Grant::made_by(self.deposit(grant)?);
            self.grants.insert(empty.ok_or(AccountRefusal::Mismatch(grant))?, Grants::MOST)?;
        }
        let amount = part.amount.get();
        self.grants.change(grant, amount, 0)?;
        let taken = self.refund_returns(grant, amount)?;
        self.grants
            .keep_within_room(grant, amount - taken - self.grants.carried_in(grant, &[part]));
        Ok(())
    }

    /// Frees what a hold had reserved of a grant. Nothing may stop a hold from ending, so if a refund
    /// of the grant's returns would pass a limit, the credit stays where it is.
    pub(super) fn free(&mut self, grant: RecordId, amount: i64, carried: i64) -> Accepted {
        self.grants.change(grant, 0, -amount)?;
        let mut taken = 0;
        if self.has_return_spending(grant) {
            let mut refunded = self.clone();
            match refunded.refund_returns(grant, amount) {
                Ok(sum) => (*self, taken) = (refunded, sum),
                Err(AccountRefusal::GrantLimit | AccountRefusal::RefundTooWide) => {}
                Err(damage) => return Err(damage),
            }
        }
        self.grants.keep_within_room(grant, amount - taken - carried);
        Ok(())
    }

    fn has_return_spending(&mut self, grant: RecordId) -> bool {
        self.grants.find(grant).is_some_and(|listed| listed.has_return_spending)
    }

    /// This much has just come back into the grant. Its returns would have taken that if it had been
    /// there, so they take it now, and give back what they spent in its place. Returns what they took.
    fn refund_returns(&mut self, grant: RecordId, mut amount: i64) -> Accepted<i64> {
        if amount == 0 || !self.has_return_spending(grant) {
            return Ok(0);
        }
        self.refunds_a_return = true;
        let spent = self.deposit(grant)?.progress.details.return_spending;
        let overage = take(&mut amount, spent.overage.get());
        let cash = take(&mut amount, spent.cash.get());
        self.grants.change(grant, -overage - cash, 0)?;
        self.add_return_spending(grant, -cash, -overage)?;
        self.cash += cash;
        self.refund_overage(overage).map(|()| overage + cash)
    }

    pub(super) fn take_return(
        &mut self,
        grant: RecordId,
        asked: &Movement,
        entry: &mut Entry,
    ) -> Accepted<Movement> {
        // Credit that has expired is off the balance already, and only one return may count it.
        let Progress { amount_expired, amount_refunded, .. } = self.deposit(grant)?.progress;
        let (mut rest, uncounted) =
            (asked.amount.get(), amount_expired.get() - amount_refunded.get());
        // Unused time was given up before its period ended, however late it is billed.
        let early = if entry.details.is_for_unused_time { take(&mut rest, uncounted) } else { 0 };
        let left = take(&mut rest, self.grants.find(grant).map_or(0, |it| it.unheld.get()));
        self.grants.make_room(grant, left);
        self.grants.change(grant, -left, 0)?;
        let expired = early + take(&mut rest, uncounted - early);
        self.count_expired(grant, expired, entry)?;

        let overage_before = self.overage;
        self.spend_cash(rest);
        let overage = self.overage - overage_before;
        self.add_return_spending(grant, rest - overage, overage)?;
        Ok(Movement::debit(&asked.account, sum_of(grant, left + rest)?, &asked.currency))
    }

    /// What stays taken is what smaller returns would have taken.
    pub(super) fn reverse_return(
        &mut self,
        grant: RecordId,
        amount: Minor,
        asked: &Movement,
        entry: &mut Entry,
    ) -> Accepted<Movement> {
        let progress = &self.deposit(grant)?.progress;
        let mut beyond_spending = amount.get() - progress.details.return_spending.total();
        let expired = take(&mut beyond_spending, progress.amount_refunded.get());
        self.count_expired(grant, -expired, entry)?;
        self.give_back(Part::of(Source::Grant(grant), amount.get() - expired).as_slice())?;
        let given = sum_of(grant, asked.amount.get() - expired)?;
        Ok(Movement::credit(&asked.account, given, &asked.currency))
    }

    fn count_expired(&mut self, grant: RecordId, change: i64, entry: &mut Entry) -> Accepted {
        if change != 0 {
            let amount = sum_of(grant, change.abs())?;
            entry.details.expired_part = Some(ExpiredPart { grant, amount });
            let counted = &mut self.progress_to_change(grant)?.amount_refunded;
            *counted = sum_of(grant, counted.get() + change)?;
        }
        Ok(())
    }

    fn add_return_spending(&mut self, grant: RecordId, cash: i64, overage: i64) -> Accepted {
        if (cash, overage) == (0, 0) {
            return Ok(());
        }
        let add = |sum: Minor, change: i64| {
            Minor::try_from(sum.get() + change).map_err(|_| AccountRefusal::BalanceLimit)
        };
        let spent = &mut self.progress_to_change(grant)?.details.return_spending;
        (spent.cash, spent.overage) = (add(spent.cash, cash)?, add(spent.overage, overage)?);
        spent.changes = spent.changes.saturating_add(1);
        let has_any = spent.total() > 0;
        if let Some(listed) = self.grants.find(grant) {
            listed.has_return_spending = has_any;
        }
        Ok(())
    }

    fn deposit(&self, grant: RecordId) -> Accepted<&Record> {
        self.deposits.get(&grant).map_or_else(|| self.earlier.record(grant), Ok)
    }

    fn progress_to_change(&mut self, grant: RecordId) -> Accepted<&mut Progress> {
        let as_read = self.earlier.record(grant)?;
        let progress = &mut self.deposits.entry(grant).or_insert_with(|| as_read.clone()).progress;
        progress.version = progress.version.saturating_add(1);
        Ok(progress)
    }
}

/// For a sum that is within the grant's amount, unless its records are damaged.
fn sum_of(grant: RecordId, sum: i64) -> Accepted<Minor> {
    Minor::try_from(sum).map_err(|_| AccountRefusal::Mismatch(grant))
}
