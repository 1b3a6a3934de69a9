//! Where each unit of an account's money goes: the rules of `docs/credit.md`, written a second
//! time. It forgets nothing, and so needs none of the product's ways of keeping an account small.

use std::collections::BTreeMap;

use super::allowances::{Allowance, Current};
use super::grants::{Grant, Grants, take};
use super::line::Line;
use crate::simulation::history::{GrantRules, Record};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pocket<'a> {
    /// With the number of its allowance's boundaries that it had passed when the credit left it.
    Grant(&'a str, u32),
    Cash,
    Overage,
}

type Parts<'a> = Vec<(Pocket<'a>, i64)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Purse<'a> {
    pub(crate) grants: Grants<'a>,
    pub(crate) allowances: Vec<Allowance<'a>>,
    pub(crate) zone: Option<&'a str>,
    pub(crate) cash: i64,
    pub(crate) overage: i64,
    /// What has paid overage, oldest first.
    repaid: Parts<'a>,
    /// What each payment and negative adjustment has taken, and has not had refunded.
    spent: BTreeMap<&'a str, Parts<'a>>,
    /// What each hold has reserved of each grant, after each number of boundaries.
    reserved: BTreeMap<&'a str, BTreeMap<(&'a str, u32), i64>>,
}

/// What a record needs to know of those before it.
#[derive(Clone, Copy)]
pub(crate) struct Lineage<'a> {
    pub(crate) parent: Option<&'a Record>,
    /// If that is a hold: all that it reserves.
    pub(crate) amount_held: i64,
}

impl<'a> Purse<'a> {
    /// The expiry of each grant that the hold has reserved. Credit that is still there only because it
    /// was held counts from the end of its own period.
    pub(crate) fn expiries_in(&self, hold: &str) -> impl Iterator<Item = Option<i64>> {
        let reserved = self.reserved.get(hold).into_iter().flatten();
        reserved.filter(|(_, sum)| **sum > 0).map(|((id, boundaries), _)| {
            let grant = self.grants.find(id).unwrap();
            let is_overdue = *boundaries < grant.boundaries && self.allowance_of(grant).is_some();
            if is_overdue { grant.period_ends_at() } else { grant.expires_at }
        })
    }

    fn pocket_of(&self, grant: &'a str) -> Pocket<'a> {
        Pocket::Grant(grant, self.grants.find(grant).unwrap().boundaries)
    }

    /// In spending order, and of each grant the earliest reserved first.
    fn reserved_by(&self, hold: &str) -> Vec<(&'a str, u32)> {
        let reserved = || self.reserved.get(hold).into_iter().flat_map(BTreeMap::keys).copied();
        self.grants.listed().flat_map(|it| reserved().filter(|(id, _)| *id == it.id)).collect()
    }

    /// Moves the money of the line with this id. Returns the part of a return or a reversal that falls
    /// on expired credit, and so is not moved.
    pub(crate) fn post(
        &mut self,
        id: &'a str,
        line: &Line<'_>,
        from: Lineage<'a>,
        now: i64,
    ) -> i64 {
        let (amount, change) = (line.movement.amount, line.movement.balance_change);
        let parent = from.parent.map(|parent| &*parent.id);
        let returned = match line.kind {
            "reversal" => from.parent.and_then(|undone| undone.parent.as_deref()),
            _ => parent,
        };
        let returned = returned.filter(|deposit| self.grants.find(deposit).is_some());
        let mut expired = 0;
        match (line.kind, parent, returned, line.grant) {
            ("deposit", _, _, Some(rules)) => {
                let allowance = rules.period.map(|_| self.allowance_for(id, rules));
                self.grants.open(id, rules, allowance, amount, now);
            }
            ("debit", None, ..) => {
                let parts = self.spend(Vec::new(), amount, 0, now);
                self.spent.insert(id, parts);
            }
            ("adjustment", ..) if amount < 0 => {
                let parts = self.spend_cash(-amount);
                self.spent.insert(id, parts.to_vec());
            }
            ("hold" | "hold_extension", ..) if !line.cash_only => {
                for (grant, share) in self.grants.shares_of(&mut { amount }, now) {
                    self.grants.get(grant).held += share;
                    let sums = self.reserved.entry(parent.unwrap_or(id)).or_default();
                    *sums.entry((grant, self.grants.get(grant).boundaries)).or_default() += share;
                }
            }
            ("debit" | "release", Some(hold), ..) => {
                let parts = self.capture(hold, -change, from.amount_held, now);
                self.spent.insert(id, parts);
                if line.movement.held_change == -from.amount_held {
                    self.release(hold);
                }
            }
            ("refund", Some(payment), ..) => {
                let mut rest = amount;
                while rest > 0 {
                    let (pocket, part) = pop(self.spent.get_mut(payment).unwrap(), &mut rest);
                    self.give_back(pocket, part);
                }
            }
            ("expiration", Some(grant), ..) => {
                self.grants.get(grant).balance -= amount;
                self.grants.get(grant).expired += amount;
                self.grants.get(grant).lapsed = 0;
            }
            ("provider_refund" | "chargeback", _, Some(grant), _) => {
                expired = self.take_return(grant, amount + line.expired_part);
            }
            ("reversal", _, Some(grant), _) => {
                expired = self.reverse(grant, amount + line.expired_part);
            }
            _ => self.cash += change,
        }
        self.pay_overage(now);
        expired
    }

    fn spend(
        &mut self,
        mut parts: Parts<'a>,
        mut amount: i64,
        held_cash: i64,
        now: i64,
    ) -> Parts<'a> {
        for (grant, share) in self.grants.shares_of(&mut amount, now) {
            self.grants.get(grant).balance -= share;
            let is_its =
                |(it, _): &(Pocket<'_>, i64)| matches!(it, Pocket::Grant(id, _) if *id == grant);
            let place = parts.iter().rposition(is_its).map_or(parts.len(), |last| last + 1);
            parts.insert(place, (self.pocket_of(grant), share));
        }
        [parts, self.spend_cash(amount + held_cash).to_vec()].concat()
    }

    fn spend_cash(&mut self, amount: i64) -> [(Pocket<'a>, i64); 2] {
        self.cash -= amount;
        let below_zero = (-self.cash).clamp(0, amount);
        self.overage += below_zero;
        [(Pocket::Cash, amount - below_zero), (Pocket::Overage, below_zero)]
    }

    fn capture(&mut self, hold: &'a str, amount: i64, amount_held: i64, now: i64) -> Parts<'a> {
        let (mut of_hold, mut parts) = (amount.min(amount_held), Vec::new());
        for (id, boundaries) in self.reserved_by(hold) {
            let sum = self.reserved.get_mut(hold).unwrap().get_mut(&(id, boundaries)).unwrap();
            let (part, grant) = (take(&mut of_hold, *sum), self.grants.get(id));
            (*sum, grant.balance, grant.held) =
                (*sum - part, grant.balance - part, grant.held - part);
            parts.extend((part > 0).then_some((Pocket::Grant(id, boundaries), part)));
        }
        self.spend(parts, (amount - amount_held).max(0), of_hold, now)
    }

    fn release(&mut self, hold: &str) {
        let (in_order, reserved) =
            (self.reserved_by(hold), self.reserved.remove(hold).unwrap_or_default());
        for (id, boundaries) in in_order {
            let (sum, grant) = (reserved[&(id, boundaries)], self.grants.get(id));
            (grant.balance, grant.held) = (grant.balance - sum, grant.held - sum);
            self.give_back(Pocket::Grant(id, boundaries), sum);
        }
    }

    fn give_back(&mut self, pocket: Pocket<'a>, mut amount: i64) {
        match pocket {
            Pocket::Cash => self.cash += amount,
            Pocket::Overage => {
                let unpaid = take(&mut amount, self.overage);
                (self.overage, self.cash) = (self.overage - unpaid, self.cash + unpaid);
                while amount > 0 {
                    let (payer, part) = pop(&mut self.repaid, &mut amount);
                    self.give_back(payer, part);
                }
            }
            Pocket::Grant(id, boundaries) => {
                let grant = self.grants.get(id);
                let overage = take(&mut grant.returned_overage, amount);
                let cash = take(&mut grant.returned_cash, amount - overage);
                grant.balance += amount - overage - cash;
                self.keep_within_room(id, boundaries, amount - overage - cash);
                self.give_back(Pocket::Overage, overage);
                self.give_back(Pocket::Cash, cash);
            }
        }
    }

    fn take_return(&mut self, id: &'a str, mut share: i64) -> i64 {
        let grant = self.grants.get(id);
        grant.balance -= take(&mut share, grant.unheld());
        grant.lapsed = grant.lapsed.min(grant.unheld());
        let expired = take(&mut share, grant.expired - grant.counted);
        grant.counted += expired;
        let [(_, cash), (_, overage)] = self.spend_cash(share);
        self.grants.get(id).returned_cash += cash;
        self.grants.get(id).returned_overage += overage;
        expired
    }

    fn reverse(&mut self, id: &'a str, share: i64) -> i64 {
        let grant = self.grants.get(id);
        let beyond_spending = (share - grant.returned_cash - grant.returned_overage).max(0);
        let expired = take(&mut grant.counted, beyond_spending);
        self.give_back(Pocket::Grant(id, 0), share - expired);
        expired
    }

    fn pay_overage(&mut self, now: i64) {
        let cash_debt = -self.cash - self.overage;
        self.repaid.push((Pocket::Cash, take(&mut self.overage, (-cash_debt).max(0))));
        for (grant, share) in self.grants.shares_of(&mut self.overage, now) {
            self.grants.get(grant).balance -= share;
            self.cash += share;
            self.repaid.push((self.pocket_of(grant), share));
        }
        self.repaid.retain(|(_, sum)| *sum > 0);
    }

    /// The allowance of a new grant that has a period: the one that owes it, or else a subscription's.
    fn allowance_for(&mut self, deposit: &'a str, rules: GrantRules) -> &'a str {
        if let Some(owing) = self.allowances.iter_mut().find(|it| it.owed > 0) {
            owing.owed = 0;
            return owing.id;
        }
        let (ends_at, priority) = (rules.expires_at.unwrap(), rules.priority);
        let current = Some(Current { ends_at, priority, gives: None });
        self.allowances.push(Allowance { id: deposit, schedule: None, current, owed: 0, room: 0 });
        deposit
    }

    /// For credit that has come back into a grant, and that left it when it had passed this many boundaries.
    fn keep_within_room(&mut self, id: &str, left_after: u32, amount: i64) {
        let grant = self.grants.get(id);
        if left_after < grant.boundaries && !grant.has_expired(0) {
            let allowance = self.allowances.iter_mut().find(|it| Some(it.id) == grant.allowance);
            grant.lapsed += amount - allowance.map_or(0, |it| take(&mut it.room, amount));
        }
    }

    pub(crate) fn allowance_of(&self, grant: &Grant<'_>) -> Option<&Allowance<'a>> {
        self.allowances.iter().find(|it| Some(it.id) == grant.allowance)
    }

    /// Carried credit has the priority and the expiry of the current period.
    pub(crate) fn update_periods(&mut self) {
        let allowances = &self.allowances;
        self.grants.update_periods(|id| {
            let current = allowances.iter().find(|it| it.id == id)?.current?;
            Some((current.priority, current.ends_at))
        });
    }
}

/// Takes as much of `amount` as it can off the last part.
fn pop<'a>(parts: &mut Parts<'a>, amount: &mut i64) -> (Pocket<'a>, i64) {
    let (pocket, sum) = parts.pop().expect("more is refunded than was spent");
    let taken = take(amount, sum);
    parts.extend((taken < sum).then_some((pocket, sum - taken)));
    (pocket, taken)
}
